// A spatial index of circles: square cells, hashed into about as many buckets as there are circles.
// Building it takes time in proportion to the circles, whatever the size of the map.
#pragma once

#include "client/motion/fixed.h"

struct neighbour {
    int32_t x, y, radius; // fixed-point, and not negative
    uint32_t item;
};

// All zero is empty.
struct neighbours {
    struct {
        ARRAY_OF(struct neighbour);
    } added, sorted; // `sorted` by bucket
    struct {
        ARRAY_OF(uint32_t);
    } starts, found; // `starts` of each bucket in `sorted`, and then its end
    uint32_t bucket_mask, row_stride;
    int cell_shift;
};

// Makes room for this many circles, so that nothing below can fail. False when memory is short.
bool neighbours_reserve(struct neighbours *index, size_t count);
void neighbours_free(struct neighbours *index);

static inline void neighbours_add(struct neighbours *index, struct vector centre, int64_t radius,
                                  uint32_t item) {
    index->added.items[index->added.count++] =
        (struct neighbour){(int32_t)centre.x, (int32_t)centre.y, (int32_t)radius, item};
}

// Indexes the circles added since the last build, for searches that reach about so far.
void neighbours_build(struct neighbours *index, int64_t usual_reach);

// Fills `found` with the items that touch this circle, among those of a radius up to `largest`.
void neighbours_find(struct neighbours *index, struct vector centre, int64_t radius,
                     int64_t largest);
