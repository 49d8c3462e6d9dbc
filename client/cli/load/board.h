// A map and a unit, as plainly as the rules can be put. The load tester picks its trips on one, and
// holds routes to one. It shares no logic with the service's search, on purpose.
#pragma once

#include <wend/wend.h>

#include "common/grid/profile.h"
#include "common/grid/tiles.h"

struct board {
    struct tiles tiles;
    struct rules rules;
};

// The world as it is now, for the unit of `view`. Free the board even if this fails.
bool board_from_world(struct board *board, const struct wend_world *world,
                      const struct wend_view *view, bool explosives, struct problem *problem);
void board_free(struct board *board);

// `at` is on the map.
static inline uint32_t board_index(const struct board *board, struct point at) {
    struct point local = tiles_to_local(&board->tiles, at);
    return (uint32_t)local.y * (uint32_t)board->tiles.bounds.width + (uint32_t)local.x;
}

static inline struct point board_point(const struct board *board, uint32_t index) {
    uint32_t width = (uint32_t)board->tiles.bounds.width;
    return tiles_from_local(&board->tiles,
                            (struct point){(int32_t)(index % width), (int32_t)(index / width)});
}

// What it costs to step into a position, or zeros if the unit can't stand there.
struct step_cost board_cost(const struct board *board, struct point at);

// The cost of one step from a position that the unit stands on, or 0 if it may not take it.
uint32_t board_step(const struct board *board, struct point from, int direction);
