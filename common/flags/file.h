// Flag files (.flags): a whole game's flags, in a form that is used where it is mapped.
// docs/tile-flags.md has the layout. It is stored data: every later release must read version 1.
#pragma once

#include "common/base/hash.h"
#include "common/flags/flag_map.h"

#define FLAG_FILE_EXTENSION ".flags"

// More than a file with flags in every zone takes.
#define MAX_FLAG_FILE_BYTES (INT64_C(5) << 30)

// The bytes of the map's file, from malloc(). The same flags give the same bytes.
void *flag_file_encode(const struct flag_map *map, size_t *size, struct problem *problem);

// Writes that file under another name, and then renames it.
bool flag_file_write(const struct flag_map *map, const char *path, struct problem *problem);

// Checks all of a file and makes a map that reads its zones in place. The bytes are any mapping
// made with mmap(). It belongs to the map from here on, which unmaps it, also on failure.
struct flag_map *flag_file_open(void *mapping, size_t size, struct problem *problem);

// Likewise for a private copy of a file, which nothing that happens to the file can harm. The
// problem starts with the path.
struct flag_map *flag_file_read(const char *path, struct problem *problem);

// Whether the path ends in FLAG_FILE_EXTENSION, in any letter case.
bool flag_file_is_named(const char *path);

// Whether the bytes begin as a flag file does.
bool flag_file_has_magic(const void *bytes, size_t size);

// The checksum of the file that a map was opened from, which names its content.
struct hash flag_file_hash(const struct flag_map *map);
