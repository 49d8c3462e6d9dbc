// A map and a unit, as plainly as the rules can be put. The load tester picks its trips on one, and
// holds routes to one. It shares no logic with the service's search, on purpose.
#pragma once

#include <assert.h>
#include <wend/wend.h>

#include "common/grid/profile.h"
#include "common/grid/tiles.h"

// One way of a link that the unit is small enough for.
struct reference_link {
    uint32_t from, to; // indexes of positions
    uint32_t cost;
};

struct reference_grid {
    struct tiles tiles;
    struct rules rules;
    uint8_t *stops; // by edge, as in fences.h: a bit for each direction. NULL without fences
    struct {
        ARRAY_OF(struct reference_link);
    } links; // by `from`
};

// Fills a zeroed grid with the world as it is now, for the unit of `view`. Free it even if this
// fails.
bool reference_grid_from_world(struct reference_grid *grid, const struct wend_world *world,
                               const struct wend_view *view, bool explosives,
                               struct problem *problem);
void reference_grid_free(struct reference_grid *grid);

// `at` is on the map.
static inline uint32_t reference_grid_index(const struct reference_grid *grid, struct point at) {
    assert(rect_contains(grid->tiles.bounds, at));
    struct point local = tiles_to_local(&grid->tiles, at);
    return (uint32_t)local.y * (uint32_t)grid->tiles.bounds.width + (uint32_t)local.x;
}

static inline struct point reference_grid_point(const struct reference_grid *grid, uint32_t index) {
    uint32_t width = (uint32_t)grid->tiles.bounds.width;
    return tiles_from_local(&grid->tiles,
                            (struct point){(int32_t)(index % width), (int32_t)(index / width)});
}

// What it costs to step into a position, or zeros if the unit can't stand there.
struct step_cost reference_grid_cost(const struct reference_grid *grid, struct point at);

// The cost of one step from a position that the unit stands on, or 0 if it may not take it.
uint32_t reference_grid_step(const struct reference_grid *grid, struct point from, int direction);

// Of the links that leave a position for one where the unit can stand, the first if `link` is NULL
// and else the next. NULL after the last.
const struct reference_link *reference_grid_link(const struct reference_grid *grid, uint32_t from,
                                                 const struct reference_link *link);
