// A map and a unit, as plainly as the rules can be put. The load tester picks its trips on one, and
// holds routes to one. It shares no logic with the service's search, on purpose.
#pragma once

#include <wend/wend.h>

#include "common/grid/profile.h"
#include "common/grid/tiles.h"

struct floor_plan {
    struct tiles tiles;
    struct rules rules;
};

// The world as it is now, for the unit of `view`. Free the floor plan even if this fails.
bool floor_plan_from_world(struct floor_plan *floor_plan, const struct wend_world *world,
                           const struct wend_view *view, bool explosives, struct problem *problem);
void floor_plan_free(struct floor_plan *floor_plan);

// `at` is on the map.
static inline uint32_t floor_plan_index(const struct floor_plan *floor_plan, struct point at) {
    struct point local = tiles_to_local(&floor_plan->tiles, at);
    return (uint32_t)local.y * (uint32_t)floor_plan->tiles.bounds.width + (uint32_t)local.x;
}

static inline struct point floor_plan_point(const struct floor_plan *floor_plan, uint32_t index) {
    uint32_t width = (uint32_t)floor_plan->tiles.bounds.width;
    return tiles_from_local(&floor_plan->tiles,
                            (struct point){(int32_t)(index % width), (int32_t)(index / width)});
}

// What it costs to step into a position, or zeros if the unit can't stand there.
struct step_cost floor_plan_cost(const struct floor_plan *floor_plan, struct point at);

// The cost of one step from a position that the unit stands on, or 0 if it may not take it.
uint32_t floor_plan_step(const struct floor_plan *floor_plan, struct point from, int direction);
