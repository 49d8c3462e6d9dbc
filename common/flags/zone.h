// Collision flags, and the zones of 8x8 tiles that hold them. docs/tile-rules.md has the rules.
//
// In this folder the `y` of a point or a rectangle is z, which grows northward.
#pragma once

#include "common/grid/geometry.h"

enum { FLAG_MAP_SIDE = 16384, FLAG_LEVELS = 4, MAX_FLAG_SIZE = 255 };

// Walls on a tile's edges and posts on its corners, clockwise, then scenery that fills it. These
// nine stop feet. They come twice more: at SHOT_SHIFT for projectiles and at ROUTE_SHIFT.
enum {
    FLAG_NW = 1 << 0,
    FLAG_N = 1 << 1,
    FLAG_NE = 1 << 2,
    FLAG_E = 1 << 3,
    FLAG_SE = 1 << 4,
    FLAG_S = 1 << 5,
    FLAG_SW = 1 << 6,
    FLAG_W = 1 << 7,
    FLAG_LOC = 1 << 8,
    FLAG_DECOR = 1 << 18,
    FLAG_NPC = 1 << 19,
    FLAG_PLAYER = 1 << 20,
    FLAG_FLOOR = 1 << 21,

    FLAG_WALLS = 0xFF,
    FLAG_OBSTACLES = FLAG_WALLS | FLAG_LOC,
    FLAG_SOLID = FLAG_LOC | FLAG_DECOR | FLAG_FLOOR,
    SHOT_SHIFT = 9,
    ROUTE_SHIFT = 22,
};
#define FLAG_ROOF (UINT32_C(1) << 31)

// Turns walls and posts clockwise, by eighths of a turn.
static inline uint32_t walls_turned(uint32_t walls, int eighths) {
    return (walls << eighths | walls >> (8 - eighths)) & FLAG_WALLS;
}

// The wall or post that a tile has toward its neighbour at `offset`.
static inline uint32_t wall_toward(struct point offset) {
    static const uint8_t WALLS[3][3] = {
        {FLAG_SW, FLAG_S, FLAG_SE}, {FLAG_W, 0, FLAG_E}, {FLAG_NW, FLAG_N, FLAG_NE}};
    return WALLS[offset.y + 1][offset.x + 1];
}

enum {
    SHAPE_CREATURE = -2,
    SHAPE_BARE_TILE = -1,
    SHAPE_WALL = 0,
    SHAPE_DIAGONAL_POST = 1,
    SHAPE_L_WALL = 2,
    SHAPE_SQUARE_POST = 3,
    SHAPE_DIAGONAL_DECOR = 6,
    SHAPE_DIAGONAL_DECOR_BEHIND = 7,
    SHAPE_DIAGONAL_DECOR_BOTH = 8,
    SHAPE_DIAGONAL_WALL = 9,
    SHAPE_SCENERY = 10,
    SHAPE_DIAGONAL_SCENERY = 11,
    SHAPE_GROUND_DECOR = 22,
};

// A bitboard is a set of a zone's tiles: bit 8 * z + x, counted from its south-west tile.
enum { ZONE_SHIFT = 3, ZONE_SIDE = 1 << ZONE_SHIFT, ZONE_PLANES = 32 };

// A bitboard for each flag, so that one operation edits or tests all 64 tiles.
struct zone {
    uint64_t planes[ZONE_PLANES];
};

extern const struct zone EMPTY_ZONE; // open ground
extern const struct zone VOID_ZONE;  // stands for a zone that is absent: every flag but the roof

// The tile's bit in the bitboards of its zone.
static inline uint64_t bitboard_of_tile(struct point tile) {
    return UINT64_C(1) << ((tile.y & 7) * ZONE_SIDE + (tile.x & 7));
}

// The first `count` columns, 0 to 8.
static inline uint64_t bitboard_of_columns(int count) {
    return ((UINT64_C(1) << count) - 1) * UINT64_C(0x0101010101010101);
}

// What a rectangle covers of the zone at `corner`.
static inline uint64_t bitboard_of_rect(struct rect rect, struct point corner) {
    struct rect part = rect_overlap(rect, (struct rect){corner.x, corner.y, ZONE_SIDE, ZONE_SIDE});
    if (rect_is_empty(part))
        return 0;
    return bitboard_of_columns(part.width) >>
           (ZONE_SIDE - part.height) * ZONE_SIDE
               << ((part.y - corner.y) * ZONE_SIDE + part.x - corner.x);
}

// The tiles that have any flag of the mask.
static inline uint64_t zone_having(const struct zone *zone, uint32_t mask) {
    uint64_t bitboard = 0;
    for (; mask; mask &= mask - 1)
        bitboard |= zone->planes[__builtin_ctz(mask)];
    return bitboard;
}

// All of one tile's flags.
static inline uint32_t zone_word(const struct zone *zone, struct point tile) {
    uint32_t word = 0;
    for (int flag = 0; flag < ZONE_PLANES; flag++)
        word |= (uint32_t)((zone->planes[flag] & bitboard_of_tile(tile)) != 0) << flag;
    return word;
}
