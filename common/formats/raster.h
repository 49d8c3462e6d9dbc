// Rasterizes grids of values and layers onto the map that is being read. Positions count from its
// top-left tile.
#pragma once

#include "common/formats/classifier.h"
#include "common/formats/stamp.h"

// Fills an empty stamp for a value of a grid: a tile's id, a number or a colour.
typedef bool value_stamper(struct reader *reader, void *context, double value, struct stamp *stamp);

// Starts on a grid of values. `make_stamp` is asked about once for each that occurs. `layer` may be
// NULL.
bool raster_start_grid(struct reader *reader, const struct editor_layer *layer,
                       value_stamper *make_stamp, void *context);

// For each cell of the grid that isn't empty. `at` is on the map.
bool raster_cell(struct reader *reader, struct point at, double value);

void value_cache_free(struct value_cache *value_cache);

// Calls `raster_layer` for each layer. If that makes no walls, it does so again and lets fallback
// rules count.
typedef bool layer_rasterizer(struct reader *reader, void *context,
                              const struct editor_layer *layer);
bool raster_layers(struct reader *reader, const struct editor_layers *layers,
                   layer_rasterizer *raster_layer, void *context);

// Ends the map: fills its empty cells, and warns if nothing on it meant anything.
bool raster_finish(struct reader *reader);
