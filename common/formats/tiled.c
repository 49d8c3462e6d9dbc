// A Tiled map: its grid, its layers and the tiles on those.
#include "common/formats/tiled.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/tiled_data.h"

enum {
    MAX_LAYERS = 4096,
    MAX_LAYER_TILES = 1 << 26, // in a layer or a chunk, which is unpacked at four bytes a tile
    MAX_COORDINATE = 1 << 29,  // of a chunk, so that distances between chunks fit 32 bits
};

static bool is_type(const json_t *json, const char *type) {
    return strcmp(member_string(json, "type"), type) == 0;
}

static bool read_grid(struct reader *reader, struct tiled *tiled) {
    struct text orientation = text_of(member_string(tiled->map, "orientation"));
    tiled->is_isometric = text_is_like(orientation, "isometric");
    tiled->is_slanted = text_is_among(orientation, "isometric oblique");
    if (orientation.length && !tiled->is_slanted && !text_is_like(orientation, "orthogonal"))
        return FAIL(reader->problem, PROBLEM_UNSUPPORTED,
                    "is %.*s, and Wend needs a square grid: orthogonal, isometric or oblique",
                    QUOTED(orientation));
    if (!member_integer(tiled->map, "tilewidth", 1, INT32_MAX, &tiled->tile_width,
                        reader->problem) ||
        !member_integer(tiled->map, "tileheight", 1, INT32_MAX, &tiled->tile_height,
                        reader->problem))
        return false;
    double width = tiled->tile_width, height = tiled->tile_height;
    struct affine *to_screen = &tiled->pixels_to_screen;
    *to_screen = tiled->is_isometric ? isometric_projection(width, height) : affine_shift(0, 0);
    if (text_is_like(orientation, "oblique")) {
        to_screen->x_axis.y = member_number(tiled->map, "skewy", 0) / width;
        to_screen->y_axis.x = member_number(tiled->map, "skewx", 0) / height;
    }
    tiled->screen_to_tiles =
        affine_then(affine_inverse(*to_screen),
                    affine_scale(1 / (tiled->is_isometric ? height : width), 1 / height));
    return isfinite(tiled->screen_to_tiles.x_axis.x) ||
           READER_FAIL(reader, "\"skewx\" and \"skewy\" flatten the grid to a line");
}

// Gives a layer its group's class and properties, where it has none of its own.
static bool inherit(struct reader *reader, json_t *layer, const json_t *group) {
    json_t *class = json_object_get(group, "class"), *properties = json_object();
    bool ok = gather_properties(group, properties, reader->problem) &&
              gather_properties(layer, properties, reader->problem) &&
              reader_spend(reader, MARK_WORK * (int64_t)json_object_size(properties));
    if (ok &&
        (json_object_set(layer, "properties", properties) != 0 ||
         (class && !*member_string(layer, "class") && json_object_set(layer, "class", class))))
        ok = FAIL_NO_MEMORY(reader->problem);
    json_decref(properties);
    return ok;
}

// Flattens the groups. The cap on nesting bounds the recursion.
static bool list_layers(struct reader *reader, struct tiled *tiled,
                        const struct editor_layer *group) {
    json_t *json;
    for (size_t i = 0; (json = member_item(group->json, "layers", i)); i++) {
        struct editor_layer layer = {
            json, member_string(json, "name"),
            .offset_x = group->offset_x + member_number(json, "offsetx", 0),
            .offset_y = group->offset_y + member_number(json, "offsety", 0),
            .has_parallax = group->has_parallax || member_number(json, "parallaxx", 1) != 1 ||
                            member_number(json, "parallaxy", 1) != 1};
        snprintf(layer.path, sizeof layer.path, "%.150s%s%.100s", group->path,
                 *group->path ? "/" : "", layer.name);
        if (is_type(group->json, "group") && json_is_object(json) &&
            !inherit(reader, json, group->json))
            return false;
        if (is_type(json, "group") && !list_layers(reader, tiled, &layer))
            return false;
        if (is_type(json, "imagelayer"))
            skip_mark(reader, (struct mark){MARK_LAYER, layer.path, .number = NAN},
                      default_rule_for_layer(layer.path), "image layers");
        if (is_type(json, "imagelayer") && !skip_marks_of(reader, json, "image layers"))
            return false;
        if (!is_type(json, "tilelayer") && !is_type(json, "objectgroup"))
            continue;
        if (tiled->layers.count == MAX_LAYERS)
            return FAIL(reader->problem, PROBLEM_TOO_LARGE, "more than %d layers", MAX_LAYERS);
        if (!ARRAY_PUSH(&tiled->layers, layer))
            return FAIL_NO_MEMORY(reader->problem);
    }
    return true;
}

static bool read_size(const json_t *json, struct rect *rect, struct problem *problem) {
    return member_integer(json, "width", 1, MAX_MAP_SIDE, &rect->width, problem) &&
           member_integer(json, "height", 1, MAX_MAP_SIDE, &rect->height, problem);
}

static bool is_infinite(const struct tiled *tiled) {
    return json_is_true(json_object_get(tiled->map, "infinite")) ||
           member_number(tiled->map, "infinite", 0) != 0;
}

// Called for each tile that isn't empty, with its position in map coordinates and its flips.
typedef bool tile_visitor(struct reader *reader, void *context, struct point at, uint32_t id);

static bool visit_rect(struct reader *reader, const json_t *layer, const json_t *chunk,
                       struct rect rect, tile_visitor *visit, void *context) {
    size_t count = (size_t)rect.width * (size_t)rect.height;
    if (count > MAX_LAYER_TILES)
        return FAIL(reader->problem, PROBLEM_TOO_LARGE, "is %dx%d; the limit is %d tiles",
                    rect.width, rect.height, MAX_LAYER_TILES);
    if (!reader_spend(reader, (int64_t)count))
        return false;
    uint32_t *ids = tiled_decode(layer, chunk, count, reader->problem);
    const uint32_t *id = ids;
    bool ok = ids;
    for (int32_t y = rect.y; ok && y < rect.y + rect.height; y++)
        for (int32_t x = rect.x; ok && x < rect.x + rect.width; x++, id++)
            ok = !(*id & TILE_ID_MASK) || visit(reader, context, (struct point){x, y}, *id);
    free(ids);
    return ok;
}

static bool has_data(const json_t *layer) {
    return member_item(layer, "data", 0) || text_trim(text_of(member_string(layer, "data"))).length;
}

// A layer has its tiles in one piece or in chunks. An empty one of an infinite map has neither.
static bool visit_tiles(struct reader *reader, const struct tiled *tiled, const json_t *layer,
                        tile_visitor *visit, void *context) {
    struct problem *problem = reader->problem;
    // Only very old files give a layer a position.
    struct rect rect = {
        .x = (int32_t)CLAMP(member_number(layer, "x", 0), -MAX_COORDINATE, MAX_COORDINATE),
        .y = (int32_t)CLAMP(member_number(layer, "y", 0), -MAX_COORDINATE, MAX_COORDINATE)};
    if (!json_object_get(layer, "chunks") && (!is_infinite(tiled) || has_data(layer)))
        return read_size(json_object_get(layer, "width") ? layer : tiled->map, &rect, problem) &&
               visit_rect(reader, layer, layer, rect, visit, context);
    const json_t *chunk;
    for (size_t i = 0; (chunk = member_item(layer, "chunks", i)); i++) {
        if (!member_integer(chunk, "x", -MAX_COORDINATE, MAX_COORDINATE, &rect.x, problem) ||
            !member_integer(chunk, "y", -MAX_COORDINATE, MAX_COORDINATE, &rect.y, problem) ||
            !read_size(chunk, &rect, problem) ||
            !visit_rect(reader, layer, chunk, rect, visit, context)) {
            problem_locate(problem, "chunk %zu", i + 1);
            return false;
        }
    }
    return true;
}

static bool grow_bounds(struct reader *reader, void *context, struct point at, uint32_t id) {
    (void)reader, (void)id;
    struct rect *bounds = context;
    *bounds = rect_around(*bounds, rect_of_point(at));
    return true;
}

// An infinite map is as large as the box around its tiles.
static bool set_bounds(struct reader *reader, const struct tiled *tiled) {
    struct rect bounds = {0};
    for (size_t i = 0; is_infinite(tiled) && i < tiled->layers.count; i++) {
        const struct editor_layer *layer = &tiled->layers.items[i];
        if (!visit_tiles(reader, tiled, layer->json, grow_bounds, &bounds)) {
            problem_locate(reader->problem, "layer \"%s\"", layer->path);
            return false;
        }
    }
    return (!rect_is_empty(bounds) || read_size(tiled->map, &bounds, reader->problem)) &&
           reader_set_bounds(reader, bounds);
}

static bool raster_tile(struct reader *reader, void *context, struct point at, uint32_t id) {
    (void)context;
    const struct tiles *tiles = &reader->current.map->tiles;
    return !rect_contains(tiles->bounds, at) || raster_cell(reader, tiles_to_local(tiles, at), id);
}

// From the pixels of a tile's picture to tiles, for a tile in the layer's cell 0, 0.
static struct affine picture_to_tiles(const struct tiled *tiled, const struct editor_layer *layer,
                                      const struct tiled_tile *tile) {
    bool fills_cell = strcmp(member_string(tile->tileset, "tilerendersize"), "grid") == 0;
    struct vertex size = fills_cell ? (struct vertex){tiled->tile_width, tiled->tile_height}
                                    : picture_size(tiled, tile);
    // The cell's bottom left. That of the box around an isometric cell is half a cell lower.
    struct vertex foot =
        affine_apply(tiled->pixels_to_screen, (struct vertex){0, tiled->tile_height});
    foot.y += tiled->is_isometric ? tiled->tile_height / 2.0 : 0;
    struct affine to_screen =
        affine_then(picture_to_box(tiled, tile, size),
                    affine_shift(foot.x + layer->offset_x, foot.y + layer->offset_y));
    return affine_then(to_screen, tiled->screen_to_tiles);
}

// Whether it lies mostly in the cell 0, 0, and covers the centre of no other.
static bool fits_cell(const struct outline *picture) {
    struct vertex centre = outline_centre(picture);
    bool fits = MIN(centre.x, centre.y) >= 0 && MAX(centre.x, centre.y) <= 1;
    for (size_t i = 0; i < picture->count; i++) {
        struct vertex corner = picture->items[i];
        fits &= MIN(corner.x, corner.y) >= -0.5 && MAX(corner.x, corner.y) < 1.5;
    }
    return fits;
}

static bool classify_tile(const struct tiled *tiled, const struct editor_layer *layer, uint32_t id,
                          bool fits, struct classification *result) {
    struct tiled_tile tile = tilesets_find(tiled, id);
    struct classifier classifier = {tiled->reader, layer, .flips = tile.flips};
    classifier_add_mark(&classifier, SCOPE_TILE,
                        (struct mark){MARK_VALUE, .number = id & TILE_ID_MASK},
                        (struct default_rule){0});
    classifier_add_class(&classifier, SCOPE_CLASS, declared_class(tile.json));
    add_tile_marks(&classifier, &tile, fits);
    add_layer_marks(&classifier);
    return classifier_finish(&classifier, result);
}

// On a slanted grid a tall picture or a raised layer shows height, so a tile takes only its cell.
static void warn_of_reach(const struct tiled *tiled, const struct editor_layer *layer,
                          const struct tiled_tile *tile) {
    if (2 * fabs(layer->offset_x) >= tiled->tile_width ||
        2 * fabs(layer->offset_y) >= tiled->tile_height)
        reader_warn(tiled->reader,
                    "not honoured: the offset of \"%s\": its tiles count where the grid has them",
                    layer->path);
    if (picture_size(tiled, tile).x >= 1.5 * tiled->tile_width)
        reader_warn(tiled->reader,
                    "not honoured: the size of wide tiles in \"%s\": each takes one cell, unless "
                    "it has a collision shape",
                    layer->path);
}

// For a tile that doesn't fit its cell. A mark of its own is about all of its picture. A layer's is
// about cells, since a large picture on it often shows only how tall a wall is.
static bool stamp_picture(const struct tiled *tiled, const struct editor_layer *layer,
                          const struct classification *result, struct outline *picture,
                          struct stamp *stamp) {
    struct reader *reader = tiled->reader;
    struct vertex corner = picture->items[0], opposite = picture->items[2];
    bool is_large = MAX(fabs(corner.x - opposite.x), fabs(corner.y - opposite.y)) > 1.01;
    if (is_large && !result->is_by_tile) {
        reader_warn(reader,
                    "not honoured: the size of large tiles in \"%s\": each takes one cell, unless "
                    "it has a mark or a collision shape of its own",
                    layer->path);
        picture->count = 0;
        if (!outline_add_box(picture, (struct vertex){1, 1}, (struct vertex){0, 0}))
            return FAIL_NO_MEMORY(reader->problem);
        outline_transform(picture, affine_shift(layer->offset_x / tiled->tile_width,
                                                layer->offset_y / tiled->tile_height));
    } else {
        reader_note(reader, "large or shifted tiles in \"%s\" take the cells that they cover",
                    layer->path);
    }
    return stamp_add_shape(reader, stamp, result->type, picture);
}

struct tile_layer {
    const struct tiled *tiled;
    const struct editor_layer *layer;
};

static bool stamp_tile(struct reader *reader, void *context, double value, struct stamp *stamp) {
    const struct tiled *tiled = ((const struct tile_layer *)context)->tiled;
    const struct editor_layer *layer = ((const struct tile_layer *)context)->layer;
    struct tiled_tile tile = tilesets_find(tiled, (uint32_t)value);
    struct affine place = picture_to_tiles(tiled, layer, &tile);
    struct outline picture = {0};
    bool ok = outline_add_box(&picture, picture_size(tiled, &tile), (struct vertex){0, 0}) ||
              FAIL_NO_MEMORY(reader->problem);
    outline_transform(&picture, place);
    bool fits = layer->is_blocked || tiled->is_slanted || fits_cell(&picture);
    struct classification result;
    ok = ok && classify_tile(tiled, layer, (uint32_t)value, fits, &result);
    if (ok && !tile_type_is_empty(&result.type)) {
        if (tiled->is_slanted && !layer->is_blocked)
            warn_of_reach(tiled, layer, &tile);
        ok = fits ? stamp_add_tile(reader, stamp, result.type)
                  : stamp_picture(tiled, layer, &result, &picture, stamp);
    }
    ARRAY_FREE(&picture);
    return ok && (!result.has_shapes || stamp_tile_shapes(tiled, layer, &tile, place, stamp));
}

static bool raster_layer(struct reader *reader, void *context, const struct editor_layer *layer) {
    if (is_type(layer->json, "objectgroup"))
        return raster_objects(context, layer);
    struct tile_layer tile_layer = {context, layer};
    return raster_start_grid(reader, layer, stamp_tile, &tile_layer) &&
           visit_tiles(reader, context, layer->json, raster_tile, NULL);
}

static bool mark_full(struct reader *reader, void *context, struct point at, uint32_t id) {
    (void)id;
    const struct tiles *tiles = &reader->current.map->tiles;
    struct point local = tiles_to_local(tiles, at);
    if (rect_contains(tiles->bounds, at))
        ((uint8_t *)context)[(size_t)local.y * (size_t)tiles->bounds.width + (size_t)local.x] = 1;
    return true;
}

// Grid Engine blocks a cell that has no tile on any layer, unless the game's code says otherwise.
static bool warn_of_empty_cells(struct reader *reader, const struct tiled *tiled) {
    if (!json_is_true(json_object_get(reader->current.names[MARK_PROPERTY], "ge_collide")) ||
        reader_last_line(reader, MARK_EMPTY) || reader->options.blocked_layer)
        return true;
    const struct tiles *tiles = &reader->current.map->tiles;
    uint8_t *is_full = calloc(tiles_count(tiles), 1);
    bool ok = is_full || FAIL_NO_MEMORY(reader->problem);
    for (size_t i = 0; ok && i < tiled->layers.count; i++)
        ok = !is_type(tiled->layers.items[i].json, "tilelayer") ||
             visit_tiles(reader, tiled, tiled->layers.items[i].json, mark_full, is_full);
    const uint8_t *empty = ok ? memchr(is_full, 0, tiles_count(tiles)) : NULL;
    if (empty) {
        int32_t index = (int32_t)(empty - is_full), width = tiles->bounds.width;
        reader->current.place = (struct place){NULL, true, .tile = {index % width, index / width}};
        reader_warn(reader, "cells with no tile are open, though Grid Engine blocks them: say "
                            "\"empty = wall\" or \"empty = ignore\" in the legend");
    }
    free(is_full);
    return ok;
}

bool tiled_map_read(struct reader *reader, json_t *map) {
    struct tiled tiled = {reader, .map = map};
    bool ok = reader_start_map(reader, NULL) && read_grid(reader, &tiled) &&
              list_layers(reader, &tiled, &(struct editor_layer){.json = map}) &&
              editor_layers_prepare(reader, &tiled.layers) && tilesets_load(&tiled) &&
              skip_marks_of(reader, map, "the map itself") && set_bounds(reader, &tiled) &&
              raster_layers(reader, &tiled.layers, raster_layer, &tiled) &&
              (reader->current.has_marks || tilesets_list_properties(&tiled)) &&
              warn_of_empty_cells(reader, &tiled) && raster_finish(reader);
    tilesets_free(&tiled);
    free(tiled.layers.items);
    return ok;
}
