// The search tables of a map image, which follow its header and tiles.
#pragma once

#include <stddef.h>

#include "common/grid/profile.h"
#include "common/map/image_header.h"

enum stored_index { STORED_NONE, STORED_CORNERS, STORED_BLOCKS, STORED_INDEX_COUNT };

// A profile has two of these if the map has breakable obstacles: without and with explosives.
struct stored_profile {
    struct rules rules;
    uint64_t layer, tables; // offsets
    uint64_t index;         // an enum stored_index
};

struct stored_profiles {
    uint64_t count;
    struct stored_profile items[];
};

// The image is at least as large as its header.
static inline struct hash image_checksum(const void *image, size_t size) {
    size_t skipped = offsetof(struct image_header, version);
    return hash_bytes((const char *)image + skipped, size - skipped);
}
