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
    const struct jump *jumps; // NULL if the list is missing
    size_t count;
};

// Where a list lies: its offset in bytes from the start of its corner's table, so that both can lie
// in an image, times LIST_OFFSET_UNIT, plus one more than its count. 0 if it is missing.
typedef _Atomic int64_t list_place;
enum { LIST_OFFSET_UNIT = 1 << 16, ROOM_IN_CORNER = 12 };

// What a search reads of a corner. Most lists fit here, and so need no further cache miss.
struct corner {
    list_place successors[SUBGOAL_LIST]; // readers add lists, each after its box
    struct jump room[ROOM_IN_CORNER];
};

struct corner_details {
    list_place subgoals;
    struct box boxes[LISTS_PER_CORNER];
    uint8_t own_lists; // a bit for each that the index has allocated
};

struct corner_position {
    uint8_t x, y;         // within the chunk; x is NO_CORNER in a free slot
    uint16_t next_in_row; // 1 + a slot, or 0
};

enum { NO_CORNER = UINT8_MAX };

// A table has the corners of a chunk, then their details, then 1 + the first slot of each row, and
// then their positions. A corner keeps its slot for as long as it exists, since lists name it by
// that. A list is missing only from tables that the index owns.
struct corner_chunk {
    struct corner *table; // NULL if it never had a corner
    struct box reach;     // round the boxes of its lists
    uint32_t first_node;  // in a flood
    uint16_t slot_count;
    bool owns_table, owns_distances;
};

static inline struct corner_details *details_in_table(struct corner *table, uint32_t slot_count) {
    return (struct corner_details *)&table[slot_count];
}

static inline uint16_t *rows_in_table(struct corner *table, uint32_t slot_count) {
    return (uint16_t *)&details_in_table(table, slot_count)[slot_count];
}

static inline struct corner_position *positions_in_table(struct corner *table,
                                                         uint32_t slot_count) {
    return (struct corner_position *)&rows_in_table(table, slot_count)[CHUNK_SIDE];
}

struct corner_change {
    struct rect positions;
    bool is_opening;
};

struct corner_index {
    struct index_tables tables;
    const struct scan_kernels *scans;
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
    struct corner *table = index->chunks[chunk].table;
    if (!table)
        return NO_SLOT;
    const struct corner_position *positions =
        positions_in_table(table, index->chunks[chunk].slot_count);
    uint16_t next = rows_in_table(table, index->chunks[chunk].slot_count)[within_chunk(at.y)];
    while (next && positions[next - 1].x != within_chunk(at.x))
        next = positions[next - 1].next_in_row;
    return next ? next - 1 : NO_SLOT;
}

static inline struct corner *corner_of(const struct corner_index *index, struct jump jump) {
    return &index->chunks[jump.chunk].table[jump.slot];
}

static inline struct corner_details *details_of(const struct corner_index *index,
                                                struct jump jump) {
    const struct corner_chunk *chunk = &index->chunks[jump.chunk];
    return &details_in_table(chunk->table, chunk->slot_count)[jump.slot];
}

static inline list_place *place_of_list(const struct corner_index *index, struct jump corner,
                                        int list) {
    return list == SUBGOAL_LIST ? &details_of(index, corner)->subgoals
                                : &corner_of(index, corner)->successors[list];
}

static inline struct jump_list corner_list(const struct corner_index *index, struct jump corner,
                                           int list) {
    int64_t place = atomic_load_explicit(place_of_list(index, corner, list), memory_order_acquire);
    int64_t tail = place & (LIST_OFFSET_UNIT - 1);
    uintptr_t address = (uintptr_t)index->chunks[corner.chunk].table +
                        (uintptr_t)((place - tail) / LIST_OFFSET_UNIT);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the list may lie in another allocation
    return place ? (struct jump_list){(const struct jump *)address, (size_t)tail - 1}
                 : (struct jump_list){0};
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
