#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Sets errno if it fails.
static bool write_new_file(const char *path, mode_t mode, const void *bytes, size_t size) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (!file) {
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    bool written =
        fwrite(bytes, 1, size, file) == size && fflush(file) == 0 && fsync(fileno(file)) == 0;
    return fclose(file) == 0 && written;
}

static bool replace(const char *path, mode_t mode, const void *bytes, size_t size,
                    struct problem *problem) {
    char *temporary;
    if (asprintf(&temporary, "%s.%d.part", path, (int)gettid()) < 0)
        return FAIL_NO_MEMORY(problem);
    unlink(temporary); // a crash may have left it
    bool written = write_new_file(temporary, mode, bytes, size) && rename(temporary, path) == 0;
    if (!written) {
        problem_set(problem, PROBLEM_INVALID, "%s: can't write it: %s", path, strerror(errno));
        unlink(temporary);
    }
    free(temporary);
    return written;
}

bool file_replace(const char *path, const void *bytes, size_t size, struct problem *problem) {
    return replace(path, DEFFILEMODE, bytes, size, problem);
}

bool file_replace_privately(const char *path, const void *bytes, size_t size,
                            struct problem *problem) {
    return replace(path, S_IRUSR | S_IWUSR, bytes, size, problem);
}

FILE *file_open_regular(const char *path, size_t *size, struct problem *problem) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        problem_set(problem, PROBLEM_INVALID, "not a regular file");
        return NULL;
    }
    FILE *file = fopen(path, "rbe");
    if (file && fstat(fileno(file), &status) == 0) {
        *size = (size_t)status.st_size;
        return file;
    }
    problem_set(problem, PROBLEM_INVALID, "%s", strerror(errno));
    if (file)
        fclose(file);
    return NULL;
}

bool file_read_start(FILE *file, void *bytes, size_t size, struct problem *problem) {
    rewind(file);
    return fread(bytes, 1, size, file) == size ||
           FAIL(problem, PROBLEM_INVALID, "%s",
                ferror(file) ? strerror(errno) : "it shrank while it was read");
}
