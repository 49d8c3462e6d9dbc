// The moves that a mover can make inside the route search's window, worked out from the map's zones
// as the search comes near them. It is all inline, as it is compiled once for each instruction set.
#pragma once

#include <string.h>

#include "common/flags/rows.h"
#include "common/flags/step.h"

// In the order that breaks ties.
static const struct point MOVES[DIRECTION_COUNT] = {{-1, 0},  {1, 0},  {0, -1}, {0, 1},
                                                    {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

// Rows from `first` up to, but not including, `end`.
struct span {
    int first, end;
};

// Nothing is cleared between searches: only the rows of the two spans mean anything.
struct window {
    const struct flag_map *map;
    const struct flag_query *query;
    struct point origin; // the tile in column 0 of row 0
    struct span loaded, prepared;

    // When loaded:
    struct plane enterable[ENTRY_COUNT][4]; // see entry_side()
    struct plane seen, useful;              // empty, for the search to fill

    // When prepared: a bit for each move, in the column that it leaves and the row that it enters.
    struct plane moves[DIRECTION_COUNT];
};

ALWAYS_INLINE void window_open(struct window *window, const struct flag_map *map,
                               const struct flag_query *query) {
    window->map = map;
    window->query = query;
    window->origin.x = query->src.x - WINDOW_SIDE / 2;
    window->origin.y = (query->src.y & -ZONE_SIDE) - WINDOW_SIDE / 2 - WINDOW_MARGIN;
    int row = query->src.y - window->origin.y;
    window->loaded = (struct span){row & -ZONE_SIDE, row & -ZONE_SIDE};
    window->prepared = (struct span){row & -BLOCK_ROWS, row & -BLOCK_ROWS};
}

// Numbers the four sides, or the four corners, that an entry can be on, as MOVES does.
ALWAYS_INLINE int entry_side(struct point outward) {
    if (outward.x && outward.y)
        return (outward.x > 0) + 2 * (outward.y > 0);
    return outward.x ? outward.x > 0 : 2 + (outward.y > 0);
}

typedef uint8_t two_boards __attribute__((vector_size(16), aligned(8), may_alias));

// Turns two boards from each of eight neighbouring zones into two planes' rows of 64 tiles.
ALWAYS_INLINE void boards_to_rows(two_boards boards[8], uint64_t rows[2][ZONE_SIDE]) {
    UNROLLED for (int round = 0; round < 3; round++) {
        two_boards zipped[8];
        UNROLLED for (size_t i = 0; i < 4; i++) {
            zipped[2 * i] = __builtin_shufflevector(boards[i], boards[i + 4], 0, 16, 1, 17, 2, 18,
                                                    3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            zipped[2 * i + 1] = __builtin_shufflevector(boards[i], boards[i + 4], 8, 24, 9, 25, 10,
                                                        26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        }
        UNROLLED for (int i = 0; i < 8; i++) {
            boards[i] = zipped[i];
        }
    }
    UNROLLED for (int i = 0; i < 8; i++) {
        ((two_boards *)rows)[i] = boards[i];
    }
}

enum { WALL_PLANES = 8, SOLID_PLANE = WALL_PLANES, ZONES_ACROSS = WINDOW_SIDE / ZONE_SIDE };

// One row of zones. The window cuts a zone at each end, and the two parts share the first place.
struct band {
    uint64_t rows[2][WALL_PLANES + 2][ZONE_SIDE]; // west and east, for each wall and SOLID_PLANE
};

ALWAYS_INLINE void read_band(const struct window *window, int row, struct band *band) {
    const struct zone *zones[ZONES_ACROSS + 1];
    flag_map_zones_eastward(window->map, window->query->level,
                            (struct point){window->origin.x, window->origin.y + row}, zones,
                            COUNT_OF(zones));
    const uint64_t *walls[ZONES_ACROSS + 1];
    uint64_t solid[ZONES_ACROSS + 1];
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        walls[i] = wall_planes(zones[i], window->query->collision);
        solid[i] = zone_blocked(zones[i], FLAG_SOLID, window->query->collision);
    }

    uint64_t from_last = board_of_columns(window->origin.x & 7), ends[WALL_PLANES];
    for (int wall = 0; wall < WALL_PLANES; wall++)
        ends[wall] = (walls[0][wall] & ~from_last) | (walls[ZONES_ACROSS][wall] & from_last);
    walls[0] = ends;
    solid[0] = (solid[0] & ~from_last) | (solid[ZONES_ACROSS] & from_last);

    // The planes go in pairs. What is paired with the solid one is never read.
    for (int half = 0; half < 2; half++)
        UNROLLED for (int plane = 0; plane <= SOLID_PLANE; plane += 2) {
            two_boards boards[8];
            UNROLLED for (int i = 0; i < 8; i++) {
                int zone = 8 * half + i;
                boards[i] =
                    *(const two_boards *)(plane < SOLID_PLANE ? &walls[zone][plane] : &solid[zone]);
            }
            boards_to_rows(boards, &band->rows[half][plane]);
        }
}

// Four rows of a band, turned so that they begin at the window's first column.
ALWAYS_INLINE struct block band_block(const struct band *band, int plane, int row, int turn) {
    lanes west = *(const lanes *)&band->rows[0][plane][row];
    lanes east = *(const lanes *)&band->rows[1][plane][row];
    return (struct block){west >> turn | east << 1 << (63 - turn),
                          east >> turn | west << 1 << (63 - turn)};
}

// Tiles outside the window count as solid, which keeps the whole footprint inside.
ALWAYS_INLINE void load_band(struct window *window, int first_row, int32_t size) {
    struct band band;
    read_band(window, first_row, &band);
    int turn = window->origin.x & 7, lowest = WINDOW_MARGIN + (window->query->src.y & 7);
    for (int offset = 0; offset < ZONE_SIDE; offset += BLOCK_ROWS) {
        int row = first_row + offset;
        lanes inside = ((lanes){0, 1, 2, 3} + (uint64_t)(row - lowest)) / WINDOW_SIDE == 0;
        struct block open = block_minus((struct block){inside, inside},
                                        band_block(&band, SOLID_PLANE, offset, turn));
        struct block walls[WALL_PLANES];
        UNROLLED for (int wall = 0; wall < WALL_PLANES; wall++) {
            walls[wall] = band_block(&band, wall, offset, turn);
        }
        UNROLLED for (int entry = 0; entry < ENTRY_COUNT; entry++) {
            if (entry == (size == 1 ? ENTRY_EDGE : ENTRY_ALONE))
                continue;
            UNROLLED for (int side = 0; side < 4; side++) {
                uint32_t mask = walls_in_the_way(entry, MOVES[side + (entry == ENTRY_CORNER) * 4]);
                struct block enterable = open;
                UNROLLED for (int wall = 0; wall < WALL_PLANES; wall++) {
                    if (mask >> wall & 1)
                        enterable = block_minus(enterable, walls[wall]);
                }
                plane_write(&window->enterable[entry][side], row, enterable);
            }
        }
        plane_write(&window->seen, row, (struct block){0});
        plane_write(&window->useful, row, (struct block){0});
    }
}

ALWAYS_INLINE void prepare_block(struct window *window, int row, int32_t size) {
    UNROLLED for (int move = 0; move < DIRECTION_COUNT; move++) {
        struct entered parts[STEP_PARTS];
        step_parts(MOVES[move], size, parts);
        struct block allowed = {~(lanes){0}, ~(lanes){0}};
        UNROLLED for (int i = 0; i < STEP_PARTS; i++) {
            const struct plane *plane =
                &window->enterable[parts[i].entry][entry_side(parts[i].outward)];
            struct rect tiles = parts[i].tiles;
            for (int32_t z = tiles.y; z < tiles.y + tiles.height; z++)
                for (int32_t x = tiles.x; x < tiles.x + tiles.width; x++)
                    allowed = block_and(
                        allowed, block_looking(plane_read(plane, row - MOVES[move].y + z), x));
        }
        plane_write(&window->moves[move], row, allowed);
    }
}

// Widens `have` by `step` rows toward `wanted`, and gives the first new row. False once it covers
// it.
ALWAYS_INLINE bool span_widen(struct span *have, struct span wanted, int step, int *row) {
    if (have->first > wanted.first)
        *row = have->first -= step;
    else if (have->end < wanted.end)
        *row = (have->end += step) - step;
    else
        return false;
    return true;
}

// Prepares whole blocks of rows, and loads what their moves can touch.
ALWAYS_INLINE void window_prepare(struct window *window, struct span rows) {
    int32_t size = window->query->src.width;
    int row;
    while (span_widen(&window->loaded, (struct span){rows.first - 1, rows.end + size}, ZONE_SIDE,
                      &row))
        load_band(window, row, size);
    while (span_widen(&window->prepared, rows, BLOCK_ROWS, &row)) {
        if (size == 1)
            prepare_block(window, row, 1);
        else
            prepare_block(window, row, size);
    }
}
