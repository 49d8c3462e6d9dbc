// Reads squares of a graph's tiles, for the kernels that price a block at a time.
#pragma once

#include "common/graph/graph.h"

typedef uint8_t tile_window[2 * PAGE_SIDE][2 * PAGE_SIDE];

// Points at the first tile of a square of 16x16 to 32x32, on the map or in `window`. The square
// begins at no negative coordinate. Its tiles that are off the map mean nothing.
const uint8_t *graph_read_tiles(const struct graph *graph, struct rect square, tile_window window,
                                size_t *stride);
