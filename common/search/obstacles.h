// The breakable tiles that a footprint meets as it slides along a route.
#pragma once

#include "common/base/index_set.h"
#include "common/graph/graph.h"

// Appends those of one segment, at any angle, in the order met. `listed` has a node for each tile
// that is in the list already, and gets one for each that joins it. False when memory is short.
bool obstacles_along(const struct graph *graph, struct point from, struct point to,
                     struct index_set *listed, struct points *obstacles);
