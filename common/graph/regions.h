// Regions are the connected components of a map: two positions are in the same one exactly if steps
// that can be taken both ways join them. Each chunk labels its own components, and union-find joins
// those across the chunks' edges. region_graph.h has the other ways between regions.
#pragma once

#include "common/base/progress.h"
#include "common/graph/chunk.h"

struct chunk_table {
    const struct tiles *base;
    const struct chunk *const *chunks;
};

// The table is an array of numbers. For each chunk it has the index, in the same array, of the
// region of its first border label. Those regions follow.
static inline uint32_t region_of_label(const uint32_t *table, uint32_t index,
                                       const struct chunk *chunk, uint32_t label) {
    if (label < chunk->border_label_count)
        return table[table[index] + label];
    return UINT32_C(1) << 31 | (index * MAX_CHUNK_RUNS + label); // it never leaves its chunk
}

// How many numbers the table has.
size_t regions_length(const struct chunk_table *map);

// Fills the table. `next_chunk` starts at 0, and keeps the place between slices.
enum progress regions_build(uint32_t *table, const struct chunk_table *map, uint32_t *next_chunk,
                            int64_t *budget);

// Whether a chunk joins its neighbours in the same way in both. If that holds for every chunk
// that differs, one table serves both: so it is after most edits.
bool regions_join_alike(const struct chunk_table *a, const struct chunk_table *b, uint32_t index);
