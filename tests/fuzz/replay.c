// Takes libFuzzer's place in an ordinary build: runs a target once on each file in a folder.
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

enum { MAX_OPEN_FOLDERS = 8 };

static int replayed;

static int replay(const char *path, const struct stat *status, int kind) {
    if (kind != FTW_F)
        return 0;
    FILE *file = fopen(path, "rb");
    if (!file)
        return -1;
    size_t size = (size_t)status->st_size;
    uint8_t *data = malloc(size ? size : 1); // no slack, so that a sanitizer sees any overrun
    bool loaded = data && fread(data, 1, size, file) == size;
    fclose(file);
    if (loaded) {
        fprintf(stderr, "%s\n", path);
        LLVMFuzzerTestOneInput(data, size);
        replayed++;
    }
    free(data);
    return loaded ? 0 : -1;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (ftw(argv[i], replay, MAX_OPEN_FOLDERS) != 0) {
            perror(argv[i]);
            return 1;
        }
    }
    printf("%d inputs replayed\n", replayed);
    return replayed ? 0 : 1;
}
