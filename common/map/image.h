// The search tables of a map image, which follow its header and tiles. Offsets count bytes from
// the start of the image, and each is a multiple of IMAGE_ALIGNMENT.
#pragma once

#include <stddef.h>

#include "common/grid/profile.h"
#include "common/map/image_header.h"

enum { IMAGE_ALIGNMENT = 64 }; // a cache line

struct image_layer {
    uint64_t chunks; // all of them in order, each aligned
    uint64_t regions;
    uint64_t jump_slots, jump_slot_count; // a count of 0 means that there is no jump table
    uint64_t jump_landings, jump_landing_count;
};

struct image_profile {
    struct rules rules;           // with explosives, as the landmarks were measured
    struct image_layer layers[2]; // without and with explosives; the same if nothing is breakable
    uint64_t landmarks;
    uint64_t landmark_unit;
};

struct image_index {
    uint64_t profile_count;
    struct image_profile profiles[];
};

static inline uint64_t image_align(uint64_t offset) {
    return (offset + IMAGE_ALIGNMENT - 1) & -(uint64_t)IMAGE_ALIGNMENT;
}

// The image is at least as large as its header.
static inline struct hash image_checksum(const void *image, size_t size) {
    size_t skipped = offsetof(struct image_header, version);
    return hash_bytes((const char *)image + skipped, size - skipped);
}
