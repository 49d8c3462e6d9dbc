// The tables of the jump search: for each corner, what scans from it find and its distances to some
// landmarks. A change drops the lists whose scans looked at it, and they are made again on demand.
#pragma once

#include "common/index/index.h"
#include "common/index/landmarks.h"
#include "common/jumps/kernels.h"

extern const struct index_ops CORNER_INDEX;

// A corner has a list of successors for each heading, and then that of its subgoals.
enum { SUBGOAL_LIST = 4, LISTS_PER_CORNER };

struct jump_list {
    uint64_t count;
    struct jump jumps[];
};

struct corner {
    // In bytes from the start of the page, so that both can lie in an image; 0 if there is none.
    // Readers add lists, each after its box.
    _Atomic int64_t lists[LISTS_PER_CORNER];
    struct box boxes[LISTS_PER_CORNER];
    uint8_t x, y;         // within the chunk
    uint16_t next_in_row; // 1 + a slot, or 0
    bool exists;          // else the slot is free
    uint8_t own_lists;    // a bit for each that isn't borrowed
};

// The corners of a chunk. Each keeps its slot for as long as it exists, since lists name it by
// that.
struct corner_page {
    uint32_t slot_count;
    uint16_t first_in_row[CHUNK_SIDE];
    struct corner corners[];
};

// A list is missing only from pages that the index owns.
struct corner_chunk {
    struct corner_page *page; // NULL if it never had a corner
    struct box reach;         // round the boxes of its lists
    uint32_t first_node;      // in a flood
    bool owns_page, owns_distances;
};

struct corner_change {
    struct rect positions;
    bool is_opening;
};

struct corner_index {
    struct index_tables tables;
    const struct jump_kernels *kernels;
    pthread_mutex_t adding_lock;         // of readers that add a list
    struct corner_distances **distances; // by chunk, and then by slot
    uint32_t chunk_count;

    // A repair or a build.
    struct {
        ARRAY_OF(struct corner_change);
    } changes;
    struct flood_queue flood;
    uint16_t *chunk_of_node;
    struct landmark_picker picker;
    struct jump_scan scan;
    struct {
        ARRAY_OF(int32_t);
    } gains;
    uint32_t phase, next, next_within;

    struct corner_chunk chunks[];
};

// NO_SLOT if the position is no corner.
static inline uint16_t corner_slot_at(const struct corner_index *index, uint32_t chunk,
                                      struct point at) {
    const struct corner_page *page = index->chunks[chunk].page;
    uint16_t next = page ? page->first_in_row[within_chunk(at.y)] : 0;
    while (next && page->corners[next - 1].x != within_chunk(at.x))
        next = page->corners[next - 1].next_in_row;
    return next ? next - 1 : NO_SLOT;
}

static inline struct corner *corner_of(const struct corner_index *index, struct jump jump) {
    return &index->chunks[jump.chunk].page->corners[jump.slot];
}

// NULL if it is missing.
static inline const struct jump_list *corner_list(const struct corner_index *index,
                                                  struct jump corner, int list) {
    int64_t offset =
        atomic_load_explicit(&corner_of(index, corner)->lists[list], memory_order_acquire);
    uintptr_t page = (uintptr_t)index->chunks[corner.chunk].page;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the list may lie in another allocation
    return offset ? (const struct jump_list *)(page + (uintptr_t)offset) : NULL;
}

// Fills in the slots of what a scan found.
void corner_index_resolve(const struct corner_index *index, struct jump_scan *scan);

// Keeps a resolved scan of the index's own graph as a corner's list. False when memory is short.
bool corner_index_add_list(struct corner_index *index, struct jump corner, int list,
                           const struct jump_scan *scan);

// The distances of any open position, by way of its subgoals. `scan` is overwritten.
enum engine_status corner_index_measure(const struct corner_index *index, const struct graph *graph,
                                        struct point at, struct jump_scan *scan, int64_t most_work,
                                        struct corner_distances *distances, int64_t *budget);
