// A context's one copy of a flag file: the part of a shared map that a tile-flag world uses.
#pragma once

#include "common/flags/flag_map.h"

struct shared_map;

// All zero until something is known of the file.
struct shared_flags {
    struct flag_map *flags; // once it is whole
    char *download;         // until then, an anonymous mapping
    size_t size, done;
};

void shared_flags_free(struct shared_flags *shared);

// What the caller should do next: use the flags, fetch more, or wait for another fetcher.
struct flags_need {
    struct flag_map *flags;
    bool may_fetch;
    size_t offset, missing; // both 0 while the size is not known
};

struct flags_need shared_flags_need(struct shared_map *map, const void *fetcher, int64_t now);

// A reply to tile.file.
struct file_piece {
    size_t file_size;
    const char *image_path; // where the file may be mapped from, or NULL
    size_t offset;
    const char *bytes;
    size_t count;
};

// Ignores what the map has already. Refuses a broken piece, and at the end a broken file.
bool shared_flags_add(struct shared_map *map, const struct file_piece *piece,
                      struct problem *problem);
