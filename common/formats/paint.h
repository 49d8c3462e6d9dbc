// Puts meanings on the tiles of the map that is being read. Positions count from its top-left tile.
#pragma once

#include "common/formats/brush.h"

// What a value of a grid means: a tile's id, a number or a colour.
typedef bool paint_chooser(struct reader *reader, void *context, double value, struct brush *brush);

// Starts on a grid of values. `choose` is asked about once for each that occurs, with a brush that
// has been started on `layer`, which may be NULL.
bool paint_start_grid(struct reader *reader, const struct layer *layer, paint_chooser *choose,
                      void *context);

// For each cell of the grid that isn't empty. `at` is on the map.
bool paint_cell(struct reader *reader, struct point at, double value);

// In tiles; the top-left tile runs from 0, 0 to 1, 1.
struct corner {
    double x, y;
};

// Paints the tiles whose centres lie inside the polygon, and warns if there are none.
bool paint_polygon(struct reader *reader, const struct brush *brush, const struct corner *corners,
                   size_t count);

// Calls `paint` for each layer. If that makes no walls, it does so again and lets guesses count.
typedef bool layer_painter(struct reader *reader, void *context, const struct layer *layer);
bool paint_layers(struct reader *reader, const struct layers *layers, layer_painter *paint,
                  void *context);

// Ends the map: paints its empty cells, and warns if nothing on it meant anything.
bool paint_finish(struct reader *reader);
