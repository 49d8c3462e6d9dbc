// Frees a unit that stands where it can't.
#pragma once

#include "common/graph/graph.h"

// Appends every open position that is the fewest steps from `stuck`, if there is one within
// MAX_UNSTICK_STEPS. The way there may cross obstacles and the terrains that the unit stands on,
// but no other impassable terrain. False when memory is short.
bool unstick(const struct graph *graph, struct point stuck, struct points *freed, int64_t *budget);
