// Tiled's tilesets: what they say of their tiles, and where the pictures of those lie.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/tiled.h"
#include "common/formats/tiled_data.h"

enum { MAX_TILESETS = 1024, ID_TEXT_SIZE = 32, SHAPE_WORK = 5 * ITEM_WORK };

// Before Tiled 1.2, "tiles" is an object by id, and their properties are in another one.
static bool index_old_tiles(const json_t *tileset, json_t *index) {
    json_t *tiles = json_object_get(tileset, "tiles"), *properties;
    if (json_is_object(tiles) && json_object_update(index, tiles) != 0)
        return false;
    const char *id;
    json_object_foreach(json_object_get(tileset, "tileproperties"), id, properties) {
        if (!json_is_object(json_object_get(index, id)))
            json_object_set_new(index, id, json_object());
        if (json_object_set(json_object_get(index, id), "properties", properties) != 0)
            return false;
    }
    return true;
}

static bool index_tiles(const json_t *tileset, json_t *index) {
    json_t *tile;
    for (size_t i = 0; (tile = member_item(tileset, "tiles", i)); i++) {
        char id[ID_TEXT_SIZE];
        snprintf(id, sizeof id, "%.0f", member_number(tile, "id", -1));
        if (json_object_set(index, id, tile) != 0)
            return false;
    }
    return index && index_old_tiles(tileset, index);
}

static bool follow_source(struct reader *reader, struct tileset *tileset) {
    const char *source = member_string(tileset->json, "source");
    bool is_built_in = source[0] == ':'; // into Tiled, as ":/automap-tiles.tsx" is
    return !*source || is_built_in || document_load_cached(reader, source, &tileset->json);
}

// They tell the editor's brushes which tiles fit together, and no tile takes over their marks.
static bool skip_terrain_sets(struct reader *reader, const json_t *owner) {
    static const char *const LISTS[] = {"wangsets", "colors", "terrains"};
    const json_t *item;
    for (size_t list = 0; list < COUNT_OF(LISTS); list++)
        for (size_t i = 0; (item = member_item(owner, LISTS[list], i)); i++)
            if (!skip_marks_of(reader, item, "terrain sets") || !skip_terrain_sets(reader, item))
                return false;
    return true;
}

bool tilesets_load(struct tiled *tiled) {
    struct reader *reader = tiled->reader;
    json_t *json;
    for (size_t i = 0; (json = member_item(tiled->map, "tilesets", i)); i++) {
        if (i == MAX_TILESETS)
            return FAIL(reader->problem, PROBLEM_TOO_LARGE, "more than %d tilesets", MAX_TILESETS);
        if (!ARRAY_PUSH(&tiled->tilesets, (struct tileset){.json = json}))
            return FAIL_NO_MEMORY(reader->problem);
        struct tileset *tileset = &tiled->tilesets.items[i];
        tileset->tiles = json_object();
        if (!member_integer(json, "firstgid", 0, TILE_ID_MASK, &tileset->first_id,
                            reader->problem) ||
            !follow_source(reader, tileset))
            return false;
        if (!index_tiles(tileset->json, tileset->tiles))
            return FAIL_NO_MEMORY(reader->problem);
        if (!reader_spend(reader, MARK_WORK * (int64_t)json_object_size(tileset->tiles)) ||
            !skip_terrain_sets(reader, tileset->json))
            return false;
    }
    return true;
}

void tilesets_free(struct tiled *tiled) {
    for (size_t i = 0; i < tiled->tilesets.count; i++)
        json_decref(tiled->tilesets.items[i].tiles);
    ARRAY_FREE(&tiled->tilesets);
}

bool tilesets_list_properties(const struct tiled *tiled) {
    const char *id;
    json_t *tile;
    for (size_t i = 0; i < tiled->tilesets.count; i++) {
        json_object_foreach(tiled->tilesets.items[i].tiles, id, tile) {
            if (!skip_marks_of(tiled->reader, tile, NULL))
                return false;
        }
    }
    return true;
}

struct tiled_tile tilesets_find(const struct tiled *tiled, uint32_t id) {
    struct tiled_tile tile = {.flips = id >> TILE_FLIPS_SHIFT};
    const struct tileset *found = NULL;
    id &= TILE_ID_MASK;
    for (size_t i = 0; i < tiled->tilesets.count; i++) {
        const struct tileset *tileset = &tiled->tilesets.items[i];
        if ((uint32_t)tileset->first_id <= id && (!found || tileset->first_id > found->first_id))
            found = tileset;
    }
    if (found) {
        char text[ID_TEXT_SIZE];
        snprintf(text, sizeof text, "%u", id - (uint32_t)found->first_id);
        tile.tileset = found->json;
        tile.json = json_object_get(found->tiles, text);
    }
    return tile;
}

static double positive_member(const json_t *object, const char *key, double fallback) {
    double number = member_number(object, key, 0);
    return number > 0 ? number : fallback;
}

// In a collection of images each tile has its own, or a part of it.
struct vertex picture_size(const struct tiled *tiled, const struct tiled_tile *tile) {
    double width = positive_member(tile->tileset, "tilewidth", tiled->tile_width);
    double height = positive_member(tile->tileset, "tileheight", tiled->tile_height);
    const json_t *json = tile->json;
    return (struct vertex){
        positive_member(json, "width", positive_member(json, "imagewidth", width)),
        positive_member(json, "height", positive_member(json, "imageheight", height))};
}

// The picture is scaled and flipped about its centre. The tileset's offset is scaled, not flipped.
struct affine picture_to_box(const struct tiled *tiled, const struct tiled_tile *tile,
                             struct vertex size) {
    struct vertex picture = picture_size(tiled, tile);
    struct vertex scale = {size.x / picture.x, size.y / picture.y};
    if (strcmp(member_string(tile->tileset, "fillmode"), "preserve-aspect-fit") == 0)
        scale.x = scale.y = MIN(scale.x, scale.y);
    struct affine affine =
        affine_then(affine_shift(-picture.x / 2, -picture.y / 2), affine_scale(scale.x, scale.y));
    if (tile->flips & FLIP_DIAGONAL) {
        affine = affine_then(affine, (struct affine){{0, 1}, {1, 0}, {0, 0}});
        size = (struct vertex){size.y, size.x};
    }
    affine = affine_then(affine, affine_scale(tile->flips & FLIP_HORIZONTAL ? -1 : 1,
                                              tile->flips & FLIP_VERTICAL ? -1 : 1));
    const json_t *offset = json_object_get(tile->tileset, "tileoffset");
    return affine_then(affine, affine_shift(size.x / 2 + member_number(offset, "x", 0) * scale.x,
                                            member_number(offset, "y", 0) * scale.y - size.y / 2));
}

// A point marks a spot on the picture, or is left of a stray click. It says nothing of collision.
static bool has_more_than_points(const json_t *shapes) {
    const json_t *shape;
    for (size_t i = 0; (shape = json_array_get(shapes, i)); i++)
        if (member_number(shape, "width", 0) != 0 || member_number(shape, "height", 0) != 0 ||
            has_member(shape, "polygon") || has_member(shape, "polyline") ||
            has_member(shape, "template"))
            return true;
    return false;
}

// The legend's line for shapes is about a whole cell, and else about the shapes themselves.
static void add_shapes(struct classifier *classifier, const json_t *shapes, bool fits) {
    struct mark mark = {MARK_SHAPE, .layer = classifier->layer->path, .number = NAN};
    const struct legend_line *line = reader_find_line(classifier->reader, &mark);
    if (line && (fits || tile_type_is_empty(&line->type)))
        classifier_add_mark(classifier, SCOPE_TILE, mark, (struct default_rule){0});
    else if (reader_spend(classifier->reader, SHAPE_WORK * (int64_t)json_array_size(shapes)) &&
             has_more_than_points(shapes))
        classifier->shapes = fits ? SCOPE_SHAPES : SCOPE_FREE_SHAPES;
}

void add_tile_marks(struct classifier *classifier, const struct tiled_tile *tile, bool fits) {
    add_properties_of(classifier, SCOPE_TILE, tile->json);
    add_properties_of(classifier, SCOPE_TILESET, tile->tileset);
    classifier_add_class(classifier, SCOPE_TILESET, member_string(tile->tileset, "class"));
    const json_t *shapes = json_object_get(json_object_get(tile->json, "objectgroup"), "objects");
    if (json_array_size(shapes))
        add_shapes(classifier, shapes, fits);
}
