#include "common/wire/endpoint.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *endpoint_after_scheme(const char *endpoint, const char *scheme) {
    return strncmp(endpoint, scheme, strlen(scheme)) == 0 ? endpoint + strlen(scheme) : NULL;
}

static bool make_private_folder(const char *path, struct problem *problem) {
    struct stat folder;
    if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || lstat(path, &folder) != 0)
        return FAIL(problem, PROBLEM_INVALID, "can't make %s for the default socket: %s", path,
                    strerror(errno));
    if (!S_ISDIR(folder.st_mode) || folder.st_uid != geteuid() ||
        folder.st_mode & (S_IRWXG | S_IRWXO))
        return FAIL(problem, PROBLEM_DENIED,
                    "%s, for the default socket, must be a folder that only this user can open",
                    path);
    return true;
}

bool endpoint_default(char endpoint[ENDPOINT_SIZE], struct problem *problem) {
    const char *chosen = secure_getenv("WEND_ENDPOINT");
    if (chosen && *chosen)
        return snprintf(endpoint, ENDPOINT_SIZE, "%s", chosen) < ENDPOINT_SIZE ||
               FAIL(problem, PROBLEM_INVALID, "$WEND_ENDPOINT is too long");

    char folder[PATH_MAX];
    const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
    if (runtime && runtime[0] == '/')
        snprintf(folder, sizeof folder, "%s/wend", runtime);
    else
        snprintf(folder, sizeof folder, "/tmp/wend-%u", geteuid());
    if (snprintf(endpoint, ENDPOINT_SIZE, "ipc://%s/wend.sock", folder) >= ENDPOINT_SIZE)
        return FAIL(problem, PROBLEM_INVALID, "$XDG_RUNTIME_DIR is too long for a socket");
    return make_private_folder(folder, problem);
}
