// An INI file as a list of entries that know their lines. It says nothing of what they mean.
#pragma once

#include "common/base/array.h"
#include "common/base/problem.h"

// A line "key = value", or a heading "[key]", whose value is NULL.
struct ini_entry {
    size_t line;
    char *key, *value;
};

struct ini_entries {
    ARRAY_OF(struct ini_entry);
};

// The problem starts with the path and the line. The caller frees the entries either way.
bool ini_file_read(const char *path, struct ini_entries *entries, struct problem *problem);
void ini_entries_free(struct ini_entries *entries);
