// Frees a unit that stands where it can't.
#pragma once

#include "common/graph/graph.h"
#include "common/grid/painter.h"

// Sets a painter going on the tiles around a unit, as they would be without the areas that lie on
// top of it and block it.
void unstick_begin_uncovering(struct painter *painter, const struct graph *graph,
                              const struct grid *grid, team_set team, struct point stuck);

// Appends every open position that is the fewest steps from `stuck`, if there is one within
// MAX_UNSTICK_STEPS. No step crosses a fence. False when memory is short.
//
// If `uncovered` is NULL, the way there may cross obstacles and the terrains that the unit stands
// on, but no other impassable terrain. Otherwise that is the painter above, which has finished. The
// way may then cross only the tiles under the unit, and those that nothing else blocks.
bool unstick(const struct graph *graph, struct point stuck, const struct painter *uncovered,
             struct points *freed, int64_t *budget);
