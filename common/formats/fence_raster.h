// Gathers a map's fences side by side, and joins them into runs at the end. Each function takes
// the index of a tile among the map's cells.
#pragma once

#include "common/formats/reader.h"

bool fence_raster_add(struct reader *reader, size_t index, crossing_set fences);

// Sets a tile's `ways`, as struct tile_type has them, in place of those from a layer below.
bool fence_raster_set_ways(struct reader *reader, size_t index, crossing_set ways);

// Stops the diagonal steps around the tile's south-east corner.
bool fence_raster_stop_diagonals(struct reader *reader, size_t index);

// Adds them to the map's passages, except where a wall stops the step anyway.
bool fence_raster_finish(struct reader *reader);
