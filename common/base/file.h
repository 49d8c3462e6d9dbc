// Reading and writing the binary files that Wend stores.
#pragma once

#include <stdio.h>

#include "common/base/problem.h"

// Writes it under another name, syncs it and renames it, so that a crash leaves either the old file
// or the new. The problem starts with the path.
bool file_replace(const char *path, const void *bytes, size_t size, struct problem *problem);

// Likewise for a file that only this user may read.
bool file_replace_privately(const char *path, const void *bytes, size_t size,
                            struct problem *problem);

// For reading. NULL for anything but a regular file, since a pipe could block.
FILE *file_open_regular(const char *path, size_t *size, struct problem *problem);

// Its first `size` bytes.
bool file_read_start(FILE *file, void *bytes, size_t size, struct problem *problem);
