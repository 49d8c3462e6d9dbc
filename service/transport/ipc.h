// The files of ipc sockets. libzmq would bind by deleting whatever is at the path, even a live
// service's socket, and leave the file open to all and behind. So we make the socket ourselves.
#pragma once

#include <sys/stat.h>

#include "common/base/array.h"
#include "common/base/problem.h"

#define NO_GROUP ((gid_t)-1)

struct ipc_file {
    char path[108];
    gid_t group;
    dev_t device;
    ino_t inode;
};

struct ipc_files {
    ARRAY_OF(struct ipc_file);
};

bool ipc_check_path(const char *path, struct problem *problem);

// A listening descriptor that only this user can connect to, and `group` unless that is NO_GROUP;
// or -1. It replaces nothing but a socket that nobody listens on, and adds its file to `files`.
int ipc_listen(struct ipc_files *files, const char *path, gid_t group, struct problem *problem);

// Removes each file, unless something else has taken its place.
void ipc_files_free(struct ipc_files *files);
