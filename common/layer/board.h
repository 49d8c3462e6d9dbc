// The map or world as one query sees it, laid out for the innermost loops. Coordinates are local.
// A board only borrows.
#pragma once

#include "common/layer/layer.h"

struct board {
    const struct tiles *base;
    const struct rules *rules;
    int32_t width, height, chunks_across;
    const struct chunk *const *chunks;
    const struct patch *const *patches; // by chunk, NULL where unedited; NULL if all are
    const uint32_t *regions;

    bool uniform;              // every position costs `cheapest`
    struct step_cost cheapest; // no position costs less, for a straight step or for a diagonal one
    uint32_t dearest;          // no step costs more
};

// A board with no edits. `terrains` has a bit for each terrain that may occur.
void board_init(struct board *board, const struct layer *layer, const struct rules *rules,
                uint64_t terrains);

// Whether the footprint can slide from one position to the other.
bool board_line_is_clear(const struct board *board, struct point from, struct point to);

// The same, and quicker, for a leg along a row, a column or a diagonal.
bool board_leg_is_clear(const struct board *board, struct point from, struct point to);

// Of a clear leg.
uint64_t board_leg_cost(const struct board *board, struct point from, struct point to);

// Regions, to ask whether a position is in any of them.
struct region_set {
    const uint32_t *regions;
    size_t count;
};

#define EVERY_REGION ((struct region_set){NULL, 0})

static inline bool region_set_has(struct region_set set, uint32_t region) {
    for (size_t i = 0; i < set.count; i++)
        if (set.regions[i] == region)
            return true;
    return !set.regions;
}

// Of the positions `wanted` in the row of a chunk that holds `at`, those in the regions.
uint64_t board_row_within(const struct board *board, struct point at, uint64_t wanted,
                          struct region_set set);

// Whether the chunk that holds `at` has any position in the regions.
bool board_chunk_meets(const struct board *board, struct point at, struct region_set set);

// Unless they say otherwise, these take positions on the map.

ALWAYS_INLINE uint32_t board_chunk_index(const struct board *board, struct point at) {
    return (uint32_t)((at.y >> CHUNK_SHIFT) * board->chunks_across + (at.x >> CHUNK_SHIFT));
}

ALWAYS_INLINE const struct chunk *board_chunk(const struct board *board, struct point at) {
    return board->chunks[board_chunk_index(board, at)];
}

ALWAYS_INLINE int32_t within_chunk(int32_t coordinate) {
    return coordinate & (CHUNK_SIDE - 1);
}

ALWAYS_INLINE bool board_contains(const struct board *board, struct point at) {
    return (uint32_t)at.x < (uint32_t)board->width && (uint32_t)at.y < (uint32_t)board->height;
}

// False off the map.
ALWAYS_INLINE bool board_is_open(const struct board *board, struct point at) {
    return board_contains(board, at) &&
           has_bit(chunk_row(board_chunk(board, at), within_chunk(at.y)), within_chunk(at.x));
}

ALWAYS_INLINE bool board_is_mixed(const struct board *board, struct point at) {
    return has_bit(board_chunk(board, at)->rows.mixed[within_chunk(at.y)], within_chunk(at.x));
}

// Of an open position.
static inline uint32_t board_region(const struct board *board, struct point at) {
    const struct chunk *chunk = board_chunk(board, at);
    return region_of_label(board->regions, board_chunk_index(board, at), chunk,
                           chunk_label(chunk, within_chunk(at.x), within_chunk(at.y)));
}

ALWAYS_INLINE uint8_t board_tile(const struct board *board, struct point at) {
    const struct patch *patch =
        board->patches ? board->patches[board_chunk_index(board, at)] : NULL;
    return *patch_tile(patch, board->base, at);
}

// Of a step into an open position.
ALWAYS_INLINE struct step_cost board_cost(const struct board *board, struct point at) {
    if (board->uniform)
        return board->cheapest;
    const struct rules *rules = board->rules;
    if (rules->size == 1)
        return rules->costs[tile_terrain(board_tile(board, at))];
    struct step_cost sum = {0, 0};
    for (int32_t y = at.y; y < at.y + (int32_t)rules->size; y++) {
        for (int32_t x = at.x; x < at.x + (int32_t)rules->size; x++) {
            struct step_cost tile =
                rules->costs[tile_terrain(board_tile(board, (struct point){x, y}))];
            sum.straight += tile.straight;
            sum.diagonal += tile.diagonal;
        }
    }
    return sum;
}

ALWAYS_INLINE uint32_t cost_toward(struct step_cost cost, int direction) {
    return direction % 2 ? cost.diagonal : cost.straight;
}

// Of covering these x and y distances with as many diagonal steps as fit.
ALWAYS_INLINE uint64_t cost_across(struct step_cost cost, struct point gap) {
    uint64_t diagonal = (uint32_t)MIN(gap.x, gap.y), steps = (uint32_t)MAX(gap.x, gap.y);
    return diagonal * cost.diagonal + (steps - diagonal) * cost.straight;
}

// What landmark tables count a position's own cost as: see landmarks.h.
ALWAYS_INLINE uint32_t potential_of(struct step_cost cost) {
    return MIN(cost.straight, cost.diagonal) / 2;
}

// Sets of directions have a bit for each.
enum { STRAIGHT_DIRECTIONS = 0x55, ALL_DIRECTIONS = 0xFF };

// The set turned clockwise by 0 to 8 eighths.
ALWAYS_INLINE unsigned directions_turned(unsigned directions, int eighths) {
    return (directions * 0x101 << eighths >> 8) & ALL_DIRECTIONS;
}

// The directions in which the next position is open.
ALWAYS_INLINE unsigned board_open_around(const struct board *board, struct point at) {
    int32_t x = within_chunk(at.x);
    if (x == 0 || x == CHUNK_SIDE - 1) {
        unsigned open = 0;
        for (int direction = 0; direction < DIRECTION_COUNT; direction++)
            open |= (unsigned)board_is_open(board, point_along(at, direction, 1)) << direction;
        return open;
    }
    const uint64_t *rows = &board_chunk(board, at)->rows.open[within_chunk(at.y)];
    unsigned above = rows[0] >> (x - 1) & 7, level = rows[1] >> (x - 1) & 7;
    unsigned below = rows[2] >> (x - 1) & 7;
    unsigned mirrored = 0x73516240U >> 4 * below & 7; // clockwise runs leftward along the bottom
    return level >> 2 | mirrored << SOUTH_EAST | (level & 1) << WEST | above << NORTH_WEST;
}

// The steps that may be taken, given the open directions: no diagonal cuts a corner.
ALWAYS_INLINE unsigned legal_moves(unsigned open) {
    return open & (STRAIGHT_DIRECTIONS | (directions_turned(open, 1) & directions_turned(open, 7)));
}

ALWAYS_INLINE unsigned board_moves(const struct board *board, struct point at) {
    return legal_moves(board_open_around(board, at)) &
           (board->rules->moves == 8 ? ALL_DIRECTIONS : STRAIGHT_DIRECTIONS);
}

// Tables with an entry a position are laid out in bands of 8 rows, column by column, so that
// positions close on the map share cache lines and pages. A band's length is odd, or the doors of
// a map drawn on a grid would all compete for a few sets of the cache.
static inline uint32_t cell_band(const struct tiles *base) {
    return (uint32_t)base->bounds.width * 8 + 1;
}

static inline size_t cell_count(const struct tiles *base) {
    return (size_t)cell_band(base) * (size_t)((base->bounds.height + 7) / 8);
}

ALWAYS_INLINE uint32_t cell_index(uint32_t band, struct point at) {
    return (uint32_t)(at.y >> 3) * band + (uint32_t)(at.x * 8 + (at.y & 7));
}
