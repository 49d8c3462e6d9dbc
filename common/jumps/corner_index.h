// The tables of the jump search: for each corner, what scans from it find and its distances to some
// landmarks. A change drops the lists whose scans looked at it, and they are made again on demand.
#pragma once

#include "common/index/index.h"
#include "common/index/landmarks.h"
#include "common/jumps/kernels.h"

extern const struct index_ops CORNER_INDEX;

// A corner has a list of successors for each heading, and then that of its subgoals.
enum { SUBGOAL_LIST = 4, LISTS_PER_CORNER };

enum { JUMPS_PER_WORK = 8 };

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
    uint8_t x, y; // within the chunk; x is NO_CORNER in a free slot
};

enum { NO_CORNER = UINT8_MAX };

// Finds a corner's slot by its rank, which is the number of corners before it, row by row.
struct corner_ranks {
    uint64_t rows[CHUNK_SIDE]; // a bit for each corner
    uint16_t first_in_row[CHUNK_SIDE];
    uint16_t slots[];
};

// A table has the corners of a chunk, then their details, their ranks and their positions. A corner
// keeps its slot for as long as it exists, since lists name it by that. A list is missing only from
// tables that the index owns.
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

static inline struct corner_ranks *ranks_in_table(struct corner *table, uint32_t slot_count) {
    return (struct corner_ranks *)&details_in_table(table, slot_count)[slot_count];
}

static inline struct corner_position *positions_in_table(struct corner *table,
                                                         uint32_t slot_count) {
    return (struct corner_position *)&ranks_in_table(table, slot_count)->slots[slot_count];
}

// Of a position within the chunk.
ALWAYS_INLINE int corner_rank(const struct corner_ranks *ranks, int32_t x, int32_t y) {
    return ranks->first_in_row[y] + count_bits(ranks->rows[y] & ~(UINT64_MAX << x));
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
ALWAYS_INLINE uint16_t corner_slot_at(const struct corner_chunk *chunk, struct point at) {
    if (!chunk->table)
        return NO_SLOT;
    const struct corner_ranks *ranks = ranks_in_table(chunk->table, chunk->slot_count);
    int32_t x = within_chunk(at.x), y = within_chunk(at.y);
    return has_bit(ranks->rows[y], x) ? ranks->slots[corner_rank(ranks, x, y)] : NO_SLOT;
}

static inline uint32_t slots_in(const struct corner_index *index, uint32_t chunk) {
    return index->chunks[chunk].slot_count;
}

static inline struct corner_position *positions_in(const struct corner_index *index,
                                                   uint32_t chunk) {
    return positions_in_table(index->chunks[chunk].table, slots_in(index, chunk));
}

// It names the corner, but lacks its position.
static inline struct jump in_slot(uint32_t chunk, uint32_t slot) {
    return (struct jump){.chunk = (uint16_t)chunk, .slot = slot & NO_SLOT};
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

// Keeps a resolved scan of the index's own graph as a corner's list. False when memory is short.
bool corner_index_add_list(struct corner_index *index, struct jump corner, int list,
                           const struct jump_scan *scan);

// The rest is for the index's writer. Those that return bool are false when memory is short.

// Makes the list if it is missing. It stays missing if it can't be made.
struct jump_list corner_index_need_list(struct corner_index *index, const struct graph *graph,
                                        struct jump corner, int list, int64_t *budget);

// Copies a chunk's distances if they are borrowed, so that they may be changed.
bool corner_index_own_distances(struct corner_index *index, uint32_t chunk);

// Makes a chunk's table have its present corners. New ones start with no lists and no distances.
bool corner_index_match_chunk(struct corner_index *index, const struct graph *graph,
                              uint32_t number);
