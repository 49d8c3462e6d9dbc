// The parts of the Tiled reader. It reads Tiled's JSON, into which document.h turns its XML too.
#pragma once

#include "common/formats/document.h"
#include "common/formats/paint.h"

enum { TILE_ID_MASK = 0x0FFFFFFF }; // the top four bits flip and turn the tile

struct tileset {
    int32_t first_id;
    json_t *json;
    json_t *tiles; // those that have marks, by their id within the tileset as text
};

struct tiled {
    json_t *map;
    bool is_isometric;
    int32_t tile_width, tile_height; // in pixels
    struct layers layers;            // without the groups
    struct {
        ARRAY_OF(struct tileset);
    } tilesets;
};

// tiled_data.c

// The `count` tile ids of a layer or a chunk of it, without their flips. The caller frees them.
uint32_t *tiled_decode(const json_t *layer, const json_t *chunk, size_t count,
                       struct problem *problem);

// tiled_marks.c

bool tiled_load_tilesets(struct reader *reader, struct tiled *tiled);
void tiled_free_tilesets(struct tiled *tiled);

// NULL if no tileset has the id.
const struct tileset *tiled_find_tileset(const struct tiled *tiled, uint32_t id);

// The tileset's entry for the tile, or NULL if it has none.
json_t *tiled_find_tile(const struct tileset *tileset, uint32_t id);

// Its class, which Tiled has called "type" in all versions but 1.9; or "".
const char *tiled_class(const json_t *owner);

// Adds the owner's properties to `properties`, by name, over those that are there.
bool tiled_gather_properties(const json_t *owner, json_t *properties, struct problem *problem);

// Adds the marks of a tile or an object to its brush: its layer, and the class and
// properties of both.
bool tiled_add_marks(struct reader *reader, struct brush *brush, const char *class,
                     json_t *properties);

// Adds those and the rest for a tile on a tile layer.
bool tiled_add_tile_marks(struct reader *reader, const struct tiled *tiled, uint32_t id,
                          struct brush *brush);

// tiled_objects.c

bool tiled_paint_objects(struct reader *reader, const struct tiled *tiled,
                         const struct layer *layer);
