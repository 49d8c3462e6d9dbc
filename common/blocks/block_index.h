// The tables of the block search: each block's table of ways, built once the block has been swept
// often enough, and the distances between the sides and some landmarks.
#pragma once

#include "common/blocks/block.h"
#include "common/index/index.h"
#include "common/index/landmarks.h"

extern const struct index_ops BLOCK_INDEX;

// The most that one takes while it is built for an image.
size_t block_index_most_bytes(const struct tiles *tiles);

struct block_slot {
    _Atomic(const struct block_table *) table; // readers add these
    int32_t *records;                          // of its north side, and then of its west side
    _Atomic uint16_t sweeps, period;           // in that period of time
    bool is_own; // it differs from the parent's block, whose slot otherwise has the table
    bool owns_records, needs_repair;
};

struct block_index {
    struct index_tables tables;
    struct block_index *parent;
    const struct block_kernels *kernels;
    struct image image;   // in which some of a map's tables lie
    int32_t slots_across; // a column and a row more than there are blocks, for their last sides
    uint32_t slot_count;
    int columns; // of landmarks
    int shift;   // of prices in tables, at most
    enum { TABLES_WHEN_EARNED, TABLES_AT_ONCE, TABLES_NEVER } policy;
    int32_t *blank_records; // for sides that no landmark reaches

    // A repair or a build.
    struct {
        ARRAY_OF(uint32_t);
    } cheaper; // slots
    struct flood_queue flood;
    struct landmark_picker picker;
    uint32_t next_slot;
    int next_column;

    struct block_slot slots[];
};

static inline struct block_slot *block_slot_of(struct block_index *index, struct point block) {
    return &index->slots[block.y * index->slots_across + block.x];
}

static inline int32_t *side_record(struct block_index *index, struct point block, int side) {
    struct block_slot *slot = block_slot_of(index, side % 2 ? block_across(block, side) : block);
    return slot->records + (size_t)(side / 2) * side_record_length(index->columns);
}

// Counts `uses` of a block, builds its table if that has now earned it, and gives the table or
// NULL. The graph may avoid things or have a break cost, but not in this block.
const struct block_table *block_index_earn(struct block_index *index, const struct graph *graph,
                                           struct point block, uint16_t uses, int64_t *budget);

// Asks the processor for what expanding the block from a side reads first.
static inline void block_index_prefetch(struct block_index *index, struct point block, int side) {
    __builtin_prefetch(side_record(index, block, side));
    __builtin_prefetch(side_record(index, block, side) + MAX_LANDMARK_COLUMNS / 2);
    const struct block_table *table =
        atomic_load_explicit(&block_slot_of(index, block)->table, memory_order_relaxed);
    if (!table)
        return;
    __builtin_prefetch(&table->open_lanes);
    __builtin_prefetch(table->row_of_lane);
    __builtin_prefetch(&table->lane_prices[side * BLOCK_WIDTH]);
}

// The same for one use, and quicker where the table is there.
static inline const struct block_table *block_index_use(struct block_index *index,
                                                        const struct graph *graph,
                                                        struct point block, int64_t *budget) {
    const struct block_table *table =
        atomic_load_explicit(&block_slot_of(index, block)->table, memory_order_acquire);
    return table ? table : block_index_earn(index, graph, block, 1, budget);
}
