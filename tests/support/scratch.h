// Files for a test, in a temporary folder that goes when the program exits. Any failure aborts.
#pragma once

#include <stddef.h>

// The path of `name` in that folder, whose folders on the way are made. It lasts until 8 more have
// been asked for.
const char *scratch_path(const char *name);

// These return scratch_path(name).
const char *scratch_write(const char *name, const void *bytes, size_t size);
const char *scratch_print(const char *name, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
