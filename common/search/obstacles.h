// The breakable tiles that a footprint meets as it slides along a route.
#pragma once

#include "common/search/nodes.h"

// Appends those of one leg, at any angle, in the order met. `listed` has a node for each tile that
// is in the list already, and gets one for each that joins it. False when memory is short.
bool obstacles_along(const struct board *board, struct point from, struct point to,
                     struct nodes *listed, struct points *obstacles);
