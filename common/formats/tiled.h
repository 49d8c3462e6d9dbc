// What the parts of the Tiled reader share. They read Tiled's JSON, into which document.h turns its
// XML too. Tiled measures objects in pixels along the grid's axes, but it turns them, shifts layers
// and draws pictures on the screen. The two differ on an isometric or oblique map.
#pragma once

#include "common/formats/document.h"
#include "common/formats/raster.h"

struct tileset {
    int32_t first_id;
    json_t *json;
    json_t *tiles; // those that it says anything of, by their id within the tileset as text
};

struct tiled {
    struct reader *reader;
    json_t *map;
    bool is_isometric;
    bool is_slanted; // isometric or oblique: a picture doesn't tell which tiles it stands on
    int32_t tile_width, tile_height; // in pixels
    struct affine pixels_to_screen, screen_to_tiles;
    struct editor_layers layers; // without the groups
    struct {
        ARRAY_OF(struct tileset);
    } tilesets;
};

// From pixels to the screen. A cell's side is `height` pixels along both axes.
static inline struct affine isometric_projection(double width, double height) {
    return (struct affine){{width / height / 2, 0.5}, {-width / height / 2, 0.5}, {0, 0}};
}

// ---- tiled_marks.c: classes and properties ------------------------------------------------------

// Its class, which Tiled has called "type" in all versions but 1.9; or "".
const char *declared_class(const json_t *owner);

// Adds the owner's properties to `properties`, by name, over those that are there.
bool gather_properties(const json_t *owner, json_t *properties, struct problem *problem);

void add_properties_of(struct classifier *classifier, enum scope scope, const json_t *owner);

// Adds the name, the class and the properties of the classifier's layer.
void add_layer_marks(struct classifier *classifier);

// As skip_mark(), for the owner's class and properties. `kind` may be NULL, to only list them.
bool skip_marks_of(struct reader *reader, const json_t *owner, const char *kind);

// ---- tiled_tileset.c: tiles and their pictures --------------------------------------------------

// As a layer or an object shows it.
struct tiled_tile {
    json_t *tileset, *json; // either may be NULL
    enum flips flips;
};

bool tilesets_load(struct tiled *tiled);
void tilesets_free(struct tiled *tiled);

// Lists the properties of all tiles, placed or not.
bool tilesets_list_properties(const struct tiled *tiled);

// `id` is a global one, with its flips.
struct tiled_tile tilesets_find(const struct tiled *tiled, uint32_t id);

// Of its picture, in pixels.
struct vertex picture_size(const struct tiled *tiled, const struct tiled_tile *tile);

// From the pixels of its picture to a box of this size on the screen, whose bottom left is 0, 0.
struct affine picture_to_box(const struct tiled *tiled, const struct tiled_tile *tile,
                             struct vertex size);

// Adds the marks of the tile and its tileset, but for its class. `fits` tells that it lies in one
// cell of a tile layer.
void add_tile_marks(struct classifier *classifier, const struct tiled_tile *tile, bool fits);

// ---- tiled_objects.c: objects, on layers and inside tiles ---------------------------------------

// Adds the collision shapes of a tile, whose picture's pixels `place` takes to tiles.
bool stamp_tile_shapes(const struct tiled *tiled, const struct editor_layer *layer,
                       const struct tiled_tile *tile, struct affine place, struct stamp *stamp);

bool raster_objects(const struct tiled *tiled, const struct editor_layer *layer);
