// Spatial hashing of circles, after Teschner and others (2003): square cells, hashed into about as
// many buckets as there are circles. Building it takes time in proportion to the circles, whatever
// the size of the map. Ours files a circle under its centre alone, and hashes the cells row by row
// and not by primes, so that a row of cells is one run of memory.
#pragma once

#include <assert.h>

#include "client/motion/fixed.h"

struct hashed_circle {
    int32_t x, y, radius; // fixed-point, and not negative
    uint32_t item;
};

// All zero is empty.
struct spatial_hash {
    struct {
        ARRAY_OF(struct hashed_circle);
    } added, sorted; // `sorted` by bucket
    struct {
        ARRAY_OF(uint32_t);
    } starts, found; // `starts` of each bucket in `sorted`, and then its end
    uint32_t bucket_mask, row_stride;
    int cell_shift;
};

// Makes room for this many circles, so that nothing below can fail. False when memory is short.
bool spatial_hash_reserve(struct spatial_hash *index, size_t count);
void spatial_hash_free(struct spatial_hash *index);

static inline void spatial_hash_add(struct spatial_hash *index, struct vector centre,
                                    int64_t radius, uint32_t item) {
    assert(index->added.count < index->added.capacity && radius >= 0);
    index->added.items[index->added.count++] =
        (struct hashed_circle){(int32_t)centre.x, (int32_t)centre.y, (int32_t)radius, item};
}

// Indexes the circles added since the last build, for searches that reach about so far.
void spatial_hash_build(struct spatial_hash *index, int64_t usual_reach);

// Fills `found` with the items that touch this circle, among those of a radius up to `largest`.
void spatial_hash_find(struct spatial_hash *index, struct vector centre, int64_t radius,
                       int64_t largest);
