// Tiled maps: their grid, their layers and the tiles on those.
#include "common/formats/tiled.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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
    if (orientation.length && !text_is_among(orientation, "orthogonal isometric"))
        return FAIL(reader->problem, PROBLEM_UNSUPPORTED,
                    "is %.*s, and Wend needs a square grid: orthogonal or isometric",
                    QUOTED(orientation));
    return member_integer(tiled->map, "tilewidth", 1, INT32_MAX, &tiled->tile_width,
                          reader->problem) &&
           member_integer(tiled->map, "tileheight", 1, INT32_MAX, &tiled->tile_height,
                          reader->problem);
}

// Gives a layer its group's class and properties, where it has none of its own.
static bool inherit(struct reader *reader, json_t *layer, const json_t *group) {
    json_t *class = json_object_get(group, "class"), *properties = json_object();
    bool ok = tiled_gather_properties(group, properties, reader->problem) &&
              tiled_gather_properties(layer, properties, reader->problem) &&
              reader_spend(reader, MARK_WORK * (int64_t)json_object_size(properties));
    if (ok &&
        (json_object_set(layer, "properties", properties) != 0 ||
         (class && !*member_string(layer, "class") && json_object_set(layer, "class", class))))
        ok = FAIL_NO_MEMORY(reader->problem);
    json_decref(properties);
    return ok;
}

// Flattens the groups. The cap on nesting bounds the recursion.
static bool list_layers(struct reader *reader, struct tiled *tiled, const struct layer *group) {
    json_t *json;
    for (size_t i = 0; (json = member_item(group->json, "layers", i)); i++) {
        struct layer layer = {json, member_string(json, "name"),
                              .offset_x = group->offset_x + member_number(json, "offsetx", 0),
                              .offset_y = group->offset_y + member_number(json, "offsety", 0)};
        snprintf(layer.path, sizeof layer.path, "%.150s%s%.100s", group->path,
                 *group->path ? "/" : "", layer.name);
        if (is_type(group->json, "group") && json_is_object(json) &&
            !inherit(reader, json, group->json))
            return false;
        if (is_type(json, "group") && !list_layers(reader, tiled, &layer))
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

// Called for each tile that isn't empty, with its position in map coordinates.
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
            ok = !*id || visit(reader, context, (struct point){x, y}, *id);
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
    struct rect rect = {0};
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
        const struct layer *layer = &tiled->layers.items[i];
        if (!visit_tiles(reader, tiled, layer->json, grow_bounds, &bounds)) {
            problem_locate(reader->problem, "layer \"%s\"", layer->path);
            return false;
        }
    }
    return (!rect_is_empty(bounds) || read_size(tiled->map, &bounds, reader->problem)) &&
           reader_set_bounds(reader, bounds);
}

static bool paint_tile(struct reader *reader, void *context, struct point at, uint32_t id) {
    (void)context;
    const struct tiles *tiles = &reader->draft.map->tiles;
    return !rect_contains(tiles->bounds, at) || paint_cell(reader, tiles_to_local(tiles, at), id);
}

static bool choose_tile(struct reader *reader, void *context, double value, struct brush *brush) {
    const struct tiled *tiled = context;
    const struct layer *layer = brush->layer;
    if (!tiled_add_tile_marks(reader, tiled, (uint32_t)value, brush))
        return false;
    struct meaning meaning = brush_meaning(brush);
    if (!meaning_is_nothing(&meaning) && (2 * fabs(layer->offset_x) >= tiled->tile_width ||
                                          2 * fabs(layer->offset_y) >= tiled->tile_height))
        READER_WARN(reader,
                    "not honoured: the offset of \"%s\": its tiles count where the grid has them",
                    layer->path);
    return true;
}

static bool paint_layer(struct reader *reader, void *context, const struct layer *layer) {
    if (is_type(layer->json, "objectgroup"))
        return tiled_paint_objects(reader, context, layer);
    return paint_start_grid(reader, layer, choose_tile, context) &&
           visit_tiles(reader, context, layer->json, paint_tile, NULL);
}

bool tiled_map_read(struct reader *reader, json_t *map) {
    struct tiled tiled = {.map = map};
    bool ok = reader_start_map(reader, NULL) && read_grid(reader, &tiled) &&
              list_layers(reader, &tiled, &(struct layer){.json = map}) &&
              layers_prepare(reader, &tiled.layers) && tiled_load_tilesets(reader, &tiled) &&
              set_bounds(reader, &tiled) &&
              paint_layers(reader, &tiled.layers, paint_layer, &tiled) && paint_finish(reader);
    tiled_free_tilesets(&tiled);
    free(tiled.layers.items);
    return ok;
}
