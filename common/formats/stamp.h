// A stamp is what a tile or an object does to the tiles around it: its shapes, rasterized once, to
// be put on the map at any tile. Positions count from the map's top-left tile.
#pragma once

#include "common/formats/outline.h"
#include "common/formats/reader.h"

enum { MAX_STAMP_SPANS = 1 << 22 };

// All zero is empty. Free it with ARRAY_FREE.
struct stamp {
    ARRAY_OF(struct span);
};

// Gives the type to the tile that the stamp is put on.
bool stamp_add_tile(struct reader *reader, struct stamp *stamp, struct tile_type type);

// Gives the type to the tiles whose centres a shape covers. A wall or a solid obstacle also fences
// off the steps that its outline cuts, and a line does only that. The outline is in tiles: the one
// that the stamp is put on runs from 0, 0 to 1, 1.
bool stamp_add_shape(struct reader *reader, struct stamp *stamp, struct tile_type type,
                     const struct outline *outline);

bool stamp_put(struct reader *reader, const struct stamp *stamp, struct point at);

// For a stamp in the map's own positions. Warns if the type is lost for lack of tiles and steps.
bool stamp_put_shape(struct reader *reader, struct tile_type type, const struct outline *outline);

// The tile that a vertex lies on, which may be far off the map.
struct point tile_under(struct vertex vertex);
