#include "service/transport/ipc.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { LOCK_ATTEMPTS = 100, LOCK_PAUSE_US = 10000 };

bool ipc_check_path(const char *path, struct problem *problem) {
    size_t most = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    if (!*path || *path == '*' || *path == '@')
        return FAIL(problem, PROBLEM_INVALID,
                    "an ipc endpoint needs the path of a file, whose mode says who may connect");
    return strlen(path) <= most ||
           FAIL(problem, PROBLEM_INVALID, "a socket's path has at most %zu bytes", most);
}

// Two services that start at once must not both find the same socket dead. The lock is on its
// folder, so that a crash leaves nothing behind. Others may lock a folder too, so we don't insist.
static int lock_folder(const char *path) {
    char copy[sizeof(struct sockaddr_un)];
    snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; folder >= 0 && i < LOCK_ATTEMPTS && flock(folder, LOCK_EX | LOCK_NB) != 0; i++)
        usleep(LOCK_PAUSE_US);
    return folder;
}

static int open_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool clear_the_way(const struct sockaddr_un *address, struct problem *problem) {
    struct stat file;
    if (lstat(address->sun_path, &file) != 0)
        return true;
    if (!S_ISSOCK(file.st_mode))
        return FAIL(problem, PROBLEM_EXISTS, "a file that is not a socket is in the way");
    int probe = open_socket();
    bool connected =
        probe >= 0 && connect(probe, (const struct sockaddr *)address, sizeof *address) == 0;
    int error = errno;
    if (probe >= 0)
        close(probe);
    if (connected || error == EAGAIN)
        return FAIL(problem, PROBLEM_EXISTS, "it is in use: a service is running there already");
    if (error == ECONNREFUSED && unlink(address->sun_path) == 0)
        return true;
    return FAIL(problem, PROBLEM_EXISTS, "another socket is in the way: %s",
                strerror(error == ECONNREFUSED ? errno : error));
}

// Nobody can connect before listen(), so the mode is set in time.
static bool bind_and_listen(int descriptor, const struct sockaddr_un *address, gid_t group,
                            struct stat *file, struct problem *problem) {
    const char *path = address->sun_path;
    if (descriptor < 0 || bind(descriptor, (const struct sockaddr *)address, sizeof *address) != 0)
        return FAIL(problem, PROBLEM_DENIED, "%s",
                    errno == ENOENT ? "its folder does not exist" : strerror(errno));
    if (chown(path, (uid_t)-1, group) == 0 && chmod(path, group == NO_GROUP ? 0600 : 0660) == 0 &&
        lstat(path, file) == 0 && listen(descriptor, SOMAXCONN) == 0)
        return true;
    problem_set(problem, PROBLEM_DENIED, "can't set who may connect: %s", strerror(errno));
    unlink(path);
    return false;
}

int ipc_listen(struct ipc_files *files, const char *path, gid_t group, struct problem *problem) {
    if (!ARRAY_RESERVE(files, files->count + 1)) {
        (void)FAIL_NO_MEMORY(problem);
        return -1;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat made;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int folder = lock_folder(path), descriptor = open_socket();
    if (clear_the_way(&address, problem) &&
        bind_and_listen(descriptor, &address, group, &made, problem)) {
        struct ipc_file *file = &files->items[files->count++];
        *file = (struct ipc_file){.group = group, .device = made.st_dev, .inode = made.st_ino};
        snprintf(file->path, sizeof file->path, "%s", path);
    } else if (descriptor >= 0) {
        close(descriptor);
        descriptor = -1;
    }
    if (folder >= 0)
        close(folder);
    return descriptor;
}

void ipc_files_free(struct ipc_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        const struct ipc_file *file = &files->items[i];
        struct stat now;
        if (lstat(file->path, &now) == 0 && now.st_dev == file->device && now.st_ino == file->inode)
            unlink(file->path);
    }
    ARRAY_FREE(files);
}
