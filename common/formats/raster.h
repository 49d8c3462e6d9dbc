// Rasterizes grids of values and polygons onto the map that is being read. Positions count from its
// top-left tile.
#pragma once

#include "common/formats/classifier.h"

// What a value of a grid means: a tile's id, a number or a colour.
typedef bool value_classifier(struct reader *reader, void *context, double value,
                              struct classifier *classifier);

// Starts on a grid of values. `classify` is asked about once for each that occurs, with a
// classifier that has been started on `layer`, which may be NULL.
bool raster_start_grid(struct reader *reader, const struct editor_layer *layer,
                       value_classifier *classify, void *context);

// For each cell of the grid that isn't empty. `at` is on the map.
bool raster_cell(struct reader *reader, struct point at, double value);

// In tiles; the top-left tile runs from 0, 0 to 1, 1.
struct vertex {
    double x, y;
};

// Writes to the tiles whose centres lie inside the polygon, and warns if there are none.
bool raster_polygon(struct reader *reader, const struct classifier *classifier,
                    const struct vertex *vertices, size_t count);

// Calls `raster_layer` for each layer. If that makes no walls, it does so again and lets fallback
// rules count.
typedef bool layer_rasterizer(struct reader *reader, void *context,
                              const struct editor_layer *layer);
bool raster_layers(struct reader *reader, const struct editor_layers *layers,
                   layer_rasterizer *raster_layer, void *context);

// Ends the map: fills its empty cells, and warns if nothing on it meant anything.
bool raster_finish(struct reader *reader);
