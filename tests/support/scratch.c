#include "tests/support/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char folder[256];

static void require(bool succeeded, const char *path) {
    if (!succeeded) {
        perror(path);
        abort();
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    static char paths[8][PATH_MAX];
    static size_t next;
    if (!folder[0]) {
        const char *temporary = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/wend-XXXXXX", temporary ? temporary : "/tmp");
        require(mkdtemp(folder) && atexit(remove_folder) == 0, folder);
    }
    char *path = paths[next++ % 8];
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        require(mkdir(path, 0700) == 0 || errno == EEXIST, path);
    }
    return path;
}

const char *scratch_write(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    remove(path); // some file systems go to the disk for a file that is truncated
    FILE *file = fopen(path, "wbe");
    require(file && (!size || fwrite(bytes, size, 1, file) == 1) && fclose(file) == 0, path);
    return path;
}

const char *scratch_print(const char *name, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    require(length >= 0, name);
    const char *path = scratch_write(name, text, (size_t)length);
    free(text);
    return path;
}
