// Regions: two positions are in the same one exactly if a route joins them. Each chunk labels its
// own parts; this joins the parts across the chunks' edges.
#pragma once

#include "common/base/progress.h"
#include "common/layer/chunk.h"

// A map's chunks, from wherever they are kept.
struct chunk_source {
    const struct tiles *base;
    const void *context;
    const struct chunk *(*get)(const void *context, uint32_t index);
};

// The table is an array of numbers. For each chunk it has the index, in the same array, of the
// region of its first linked label. Those regions follow.
static inline uint32_t region_of_label(const uint32_t *table, uint32_t index,
                                       const struct chunk *chunk, uint32_t label) {
    if (label < chunk->linked_count)
        return table[table[index] + label];
    return UINT32_C(1) << 31 | (index * MAX_CHUNK_RUNS + label); // it never leaves its chunk
}

// How many numbers the table has.
size_t regions_length(const struct chunk_source *source);

// Fills the table. `next_chunk` starts at 0, and keeps the place between slices.
enum progress regions_build(uint32_t *table, const struct chunk_source *source,
                            uint32_t *next_chunk, int64_t *budget);

// Whether a chunk joins its neighbours in the same way in both. If that holds for every chunk
// that differs, one table serves both: so it is after most edits.
bool regions_link_alike(const struct chunk_source *a, const struct chunk_source *b, uint32_t index);
