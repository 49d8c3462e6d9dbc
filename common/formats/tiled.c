// Tiled maps. It reads Tiled's JSON, into which document.h turns its XML too.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/document.h"
#include "common/formats/raster.h"
#include "common/formats/tiled_data.h"

struct tileset {
    int32_t first_id;
    json_t *json;
    json_t *tiles; // those that have marks, by their id within the tileset as text
};

struct tiled {
    json_t *map;
    bool is_isometric;
    int32_t tile_width, tile_height; // in pixels
    struct editor_layers layers;     // without the groups
    struct {
        ARRAY_OF(struct tileset);
    } tilesets;
};

// ---- Tilesets, and the marks that tiles carry: classes, properties and shapes -------------------

enum { MAX_TILESETS = 1024, ID_TEXT_SIZE = 32 };

// Its class, which Tiled has called "type" in all versions but 1.9; or "".
static const char *declared_class(const json_t *owner) {
    const char *type = member_string(owner, "type");
    return *type ? type : member_string(owner, "class");
}

static bool gather(json_t *source, json_t *properties);

// The members of a property that is itself a class count as properties too.
static bool gather_one(const char *name, json_t *value, json_t *properties) {
    if (json_is_object(value))
        return gather(value, properties);
    return json_object_set_new(properties, name, value ? json_incref(value) : json_string("")) == 0;
}

// `source` is an array of {name, value}, or an object as before Tiled 1.2.
static bool gather(json_t *source, json_t *properties) {
    const char *name;
    json_t *item;
    json_object_foreach(source, name, item) {
        if (!gather_one(name, item, properties))
            return false;
    }
    for (size_t i = 0; (item = json_array_get(source, i)); i++) {
        json_t *members = json_object_get(item, "properties");
        if (members ? !gather(members, properties)
                    : !gather_one(member_string(item, "name"), json_object_get(item, "value"),
                                  properties))
            return false;
    }
    return true;
}

// Adds the owner's properties to `properties`, by name, over those that are there.
static bool gather_properties(const json_t *owner, json_t *properties, struct problem *problem) {
    return (properties && gather(json_object_get(owner, "properties"), properties)) ||
           FAIL_NO_MEMORY(problem);
}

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

// Those of all tiles, placed or not, for the warning that lists them.
static bool list_properties(struct reader *reader, json_t *tiles) {
    json_t *properties = json_object(), *item;
    const char *key;
    bool ok = reader_spend(reader, MARK_WORK * (int64_t)json_object_size(tiles));
    json_object_foreach(tiles, key, item) {
        ok = ok && gather_properties(item, properties, reader->problem);
    }
    json_object_foreach(properties, key, item) {
        name_list_add(&reader->current.names[MARK_PROPERTY], key);
    }
    json_decref(properties);
    return ok;
}

static bool follow_source(struct reader *reader, struct tileset *tileset) {
    const char *source = member_string(tileset->json, "source");
    bool is_built_in = source[0] == ':'; // into Tiled, as ":/automap-tiles.tsx" is
    return !*source || is_built_in || document_load_cached(reader, source, &tileset->json);
}

static bool load_tilesets(struct reader *reader, struct tiled *tiled) {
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
        if (!list_properties(reader, tileset->tiles))
            return false;
    }
    return true;
}

static void free_tilesets(struct tiled *tiled) {
    for (size_t i = 0; i < tiled->tilesets.count; i++)
        json_decref(tiled->tilesets.items[i].tiles);
    ARRAY_FREE(&tiled->tilesets);
}

// NULL if no tileset has the id.
static const struct tileset *find_tileset(const struct tiled *tiled, uint32_t id) {
    const struct tileset *found = NULL;
    for (size_t i = 0; i < tiled->tilesets.count; i++) {
        const struct tileset *tileset = &tiled->tilesets.items[i];
        if ((uint32_t)tileset->first_id <= id && (!found || tileset->first_id > found->first_id))
            found = tileset;
    }
    return found;
}

// What the tileset says of the tile, or NULL if nothing.
static json_t *find_tile(const struct tileset *tileset, uint32_t id) {
    if (!tileset)
        return NULL;
    char text[ID_TEXT_SIZE];
    snprintf(text, sizeof text, "%u", id - (uint32_t)tileset->first_id);
    return json_object_get(tileset->tiles, text);
}

// Adds the marks of a tile or an object: its layer, and the class and properties of both.
static bool add_marks(struct reader *reader, struct classifier *classifier, const char *class,
                      json_t *properties) {
    classifier_add_class(reader, classifier, class);
    classifier_add_class(reader, classifier, member_string(classifier->layer->json, "class"));
    classifier_add_layer(reader, classifier, default_rule_for_layer(classifier->layer->path));
    json_t *all = json_object(), *value;
    bool ok = gather_properties(classifier->layer->json, all, reader->problem) &&
              (json_object_update(all, properties) == 0 || FAIL_NO_MEMORY(reader->problem));
    const char *name;
    json_object_foreach(all, name, value) {
        struct mark mark = property_mark(name, value);
        classifier_add_mark(reader, classifier, mark, default_rule_for_property(&mark));
    }
    json_decref(all);
    return ok;
}

// Games that use such shapes mostly let units walk on the rest of the tile.
static void add_shapes(struct reader *reader, struct classifier *classifier, const json_t *tile) {
    static const struct default_rule SHAPES = {
        .subject = "collision shapes inside tiles",
        .unsupported = "Wend blocks whole tiles, which \"shape = wall\" in the legend asks for"};
    struct tile_type type = classifier_result(classifier);
    if (member_item(json_object_get(tile, "objectgroup"), "objects", 0))
        classifier_add_mark(reader, classifier, (struct mark){MARK_SHAPE, .number = NAN},
                            tile_type_is_wall(&type) ? (struct default_rule){0} : SHAPES);
}

// Adds those and the rest for a tile on a tile layer.
static bool add_tile_marks(struct reader *reader, const struct tiled *tiled, uint32_t id,
                           struct classifier *classifier) {
    json_t *tile = find_tile(find_tileset(tiled, id), id);
    json_t *properties = json_object();
    classifier_add_mark(reader, classifier, (struct mark){MARK_VALUE, .number = id},
                        (struct default_rule){0});
    bool ok = gather_properties(tile, properties, reader->problem) &&
              add_marks(reader, classifier, declared_class(tile), properties);
    json_decref(properties);
    add_shapes(reader, classifier, tile);
    return ok;
}

// ---- Objects, with their templates --------------------------------------------------------------

enum { ELLIPSE_VERTICES = 64 };

struct polygon {
    ARRAY_OF(struct vertex);
};

// An object, with what it takes over from its template and its tile.
struct object {
    json_t *json; // its own members, and the template's
    json_t *properties;
    json_t *tileset, *tile; // if it shows a tile
};

static bool add_vertex(struct polygon *polygon, double x, double y) {
    return ARRAY_PUSH(polygon, (struct vertex){x, y});
}

// JSON has an array of {x, y}, and XML has "points", such as "0,0 16,0 8,12".
static bool read_polygon(const json_t *json, struct polygon *polygon) {
    const json_t *point;
    for (size_t i = 0; (point = json_array_get(json, i)); i++)
        if (!add_vertex(polygon, member_number(point, "x", 0), member_number(point, "y", 0)))
            return false;
    for (struct text rest = text_of(member_string(json, "points")); rest.length;) {
        struct text pair = text_cut_word(&rest);
        double x, y;
        if (text_to_number(text_cut(&pair, ','), &x) && text_to_number(pair, &y) &&
            !add_vertex(polygon, x, y))
            return false;
    }
    return true;
}

// Where the object's position lies in its box, from 0 to 1 on each axis.
static struct vertex anchor_of(const struct object *object) {
    if (!json_object_get(object->json, "gid"))
        return (struct vertex){0, 0};
    const char *alignment = member_string(object->tileset, "objectalignment");
    if (!*alignment || strcmp(alignment, "unspecified") == 0)
        return (struct vertex){0, 1};
    double x = strstr(alignment, "left") ? 0 : strstr(alignment, "right") ? 1 : 0.5;
    double y = strstr(alignment, "top") ? 0 : strstr(alignment, "bottom") ? 1 : 0.5;
    return (struct vertex){x, y};
}

static bool has_member(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    return member && !json_is_false(member) && !json_is_null(member);
}

// In pixels from the object's position, before it is turned.
static bool polygon_of(const struct object *object, struct polygon *polygon) {
    if (has_member(object->json, "polygon"))
        return read_polygon(json_object_get(object->json, "polygon"), polygon);
    const json_t *json = object->json;
    double width = member_number(json, "width", member_number(object->tileset, "tilewidth", 0));
    double height = member_number(json, "height", member_number(object->tileset, "tileheight", 0));
    bool is_round = has_member(json, "ellipse");
    struct vertex anchor = anchor_of(object);
    for (int i = 0; i < (is_round ? ELLIPSE_VERTICES : 4); i++) {
        double angle = 2 * M_PI * i / ELLIPSE_VERTICES;
        double x = is_round ? (1 + cos(angle)) / 2 : i == 1 || i == 2;
        double y = is_round ? (1 + sin(angle)) / 2 : i >= 2;
        if (!add_vertex(polygon, (x - anchor.x) * width, (y - anchor.y) * height))
            return false;
    }
    return true;
}

// On an isometric map, objects are measured along the grid's axes, with the tile's height as the
// side of a tile on both. But Tiled turns objects and shifts layers on the screen.
static struct vertex to_screen(const struct tiled *tiled, struct vertex pixel) {
    if (!tiled->is_isometric)
        return pixel;
    return (struct vertex){(pixel.x - pixel.y) * tiled->tile_width / tiled->tile_height / 2,
                           (pixel.x + pixel.y) / 2};
}

static struct vertex screen_to_tiles(const struct tiled *tiled, struct vertex screen) {
    double x = screen.x / tiled->tile_width, y = screen.y / tiled->tile_height;
    return tiled->is_isometric ? (struct vertex){y + x, y - x} : (struct vertex){x, y};
}

// Turns the polygon about the object's position, and puts it on the map's tiles.
static void place_polygon(const struct tiled *tiled, const struct editor_layer *layer,
                          const json_t *object, struct rect bounds, struct polygon *polygon) {
    struct vertex position = to_screen(
        tiled, (struct vertex){member_number(object, "x", 0), member_number(object, "y", 0)});
    double angle = member_number(object, "rotation", 0) * M_PI / 180;
    for (size_t i = 0; i < polygon->count; i++) {
        struct vertex from = to_screen(tiled, polygon->items[i]);
        struct vertex screen = {
            layer->offset_x + position.x + from.x * cos(angle) - from.y * sin(angle),
            layer->offset_y + position.y + from.x * sin(angle) + from.y * cos(angle)};
        struct vertex tile = screen_to_tiles(tiled, screen);
        polygon->items[i] = (struct vertex){tile.x - bounds.x, tile.y - bounds.y};
    }
}

// A template counts tile ids in a tileset of its own, which it names from its own folder.
static bool take_template_tile(struct reader *reader, const char *path, const json_t *template,
                               struct object *object) {
    const json_t *tileset = json_object_get(template, "tileset");
    const char *source = member_string(tileset, "source");
    if (!*source)
        return true;
    char *beside = path_beside(path, source);
    bool ok = (beside || FAIL_NO_MEMORY(reader->problem)) &&
              document_load_cached(reader, beside, &object->tileset);
    free(beside);
    if (!ok)
        return false;
    double id =
        fmod(member_number(json_object_get(template, "object"), "gid", 0), TILE_ID_MASK + 1.0) -
        member_number(tileset, "firstgid", 1);
    json_t *tile;
    size_t i = 0;
    for (; (tile = member_item(object->tileset, "tiles", i)); i++)
        if (member_number(tile, "id", NAN) == id)
            object->tile = tile;
    return reader_spend(reader, ITEM_WORK * (int64_t)i);
}

static bool take_template(struct reader *reader, const char *path, struct object *object) {
    json_t *template;
    if (!document_load_cached(reader, path, &template) ||
        !take_template_tile(reader, path, template, object))
        return false;
    json_t *model = json_object_get(template, "object");
    if (json_is_object(model) && json_object_update_missing(object->json, model) != 0)
        return FAIL_NO_MEMORY(reader->problem);
    return reader_spend(reader, ITEM_WORK * (int64_t)json_object_size(model)) &&
           gather_properties(model, object->properties, reader->problem);
}

static bool complete_object(struct reader *reader, const struct tiled *tiled, const json_t *own,
                            struct object *object) {
    const char *template = member_string(own, "template");
    if (*template && !take_template(reader, template, object))
        return false;
    double gid = member_number(own, "gid", 0);
    if (gid > 0 && gid <= UINT32_MAX) {
        uint32_t id = (uint32_t)gid & TILE_ID_MASK;
        const struct tileset *tileset = find_tileset(tiled, id);
        object->tileset = tileset ? tileset->json : NULL;
        object->tile = find_tile(tileset, id);
    }
    return gather_properties(own, object->properties, reader->problem);
}

// A colliding tile that is placed as an object is often a crate or an enemy, which moves.
static bool add_tile_properties(struct reader *reader, const struct object *object,
                                struct classifier *classifier) {
    json_t *properties = json_object(), *value;
    bool ok = gather_properties(object->tile, properties, reader->problem);
    struct tile_type before = classifier_result(classifier);
    const char *name;
    json_object_foreach(properties, name, value) {
        struct mark mark = property_mark(name, value);
        struct default_rule rule = default_rule_for_property(&mark);
        if (tile_type_is_wall(&rule.type) && !tile_type_is_wall(&before))
            rule.unsupported = "it is on tiles that are placed as objects, which may move; name "
                               "their layer or class in the legend if they don't";
        if (!json_object_get(object->properties, name))
            classifier_add_mark(reader, classifier, mark, rule);
    }
    json_decref(properties);
    return ok;
}

// An object with no class goes by its tile's, or else by its name.
static const char *class_of(const struct object *object) {
    if (*declared_class(object->json))
        return declared_class(object->json);
    return *declared_class(object->tile) ? declared_class(object->tile)
                                         : member_string(object->json, "name");
}

static bool raster_shape(struct reader *reader, const struct tiled *tiled,
                         const struct object *object, const struct classifier *classifier) {
    const char *path = classifier->layer->path;
    if (has_member(object->json, "polyline")) {
        READER_WARN(reader, "not honoured: lines in \"%s\": Wend has no walls between tiles", path);
        return true;
    }
    if (tiled->is_isometric && json_object_get(object->json, "gid")) {
        READER_WARN(reader,
                    "not honoured: tile objects in \"%s\": on an isometric map, a picture doesn't "
                    "tell which tiles it stands on",
                    path);
        return true;
    }
    struct polygon polygon = {0};
    bool ok = polygon_of(object, &polygon) || FAIL_NO_MEMORY(reader->problem);
    place_polygon(tiled, classifier->layer, object->json, reader->current.map->tiles.bounds,
                  &polygon);
    ok = ok && reader_spend(reader, ITEM_WORK * (int64_t)polygon.count) &&
         raster_polygon(reader, classifier, polygon.items, polygon.count);
    free(polygon.items);
    return ok;
}

static bool raster_object(struct reader *reader, const struct tiled *tiled,
                          const struct editor_layer *layer, const struct object *object) {
    struct classifier classifier = classifier_start(reader, layer);
    if (!add_marks(reader, &classifier, class_of(object), object->properties) ||
        !add_tile_properties(reader, object, &classifier) || !reader_spend(reader, 1))
        return false;
    struct tile_type type = classifier_result(&classifier);
    return tile_type_is_empty(&type) || raster_shape(reader, tiled, object, &classifier);
}

static bool raster_objects(struct reader *reader, const struct tiled *tiled,
                           const struct editor_layer *layer) {
    json_t *own;
    bool ok = true;
    for (size_t i = 0; ok && (own = member_item(layer->json, "objects", i)); i++) {
        if (!json_is_object(own) || has_member(own, "text"))
            continue;
        struct object object = {.json = json_copy(own), .properties = json_object()};
        ok = (object.json || FAIL_NO_MEMORY(reader->problem)) &&
             complete_object(reader, tiled, own, &object) &&
             raster_object(reader, tiled, layer, &object);
        json_decref(object.json);
        json_decref(object.properties);
    }
    return ok;
}

// ---- The map: its grid, its layers and the tiles on those ---------------------------------------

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

static bool classify_tile(struct reader *reader, void *context, double value,
                          struct classifier *classifier) {
    const struct tiled *tiled = context;
    const struct editor_layer *layer = classifier->layer;
    if (!add_tile_marks(reader, tiled, (uint32_t)value, classifier))
        return false;
    struct tile_type type = classifier_result(classifier);
    if (!tile_type_is_empty(&type) && (2 * fabs(layer->offset_x) >= tiled->tile_width ||
                                       2 * fabs(layer->offset_y) >= tiled->tile_height))
        READER_WARN(reader,
                    "not honoured: the offset of \"%s\": its tiles count where the grid has them",
                    layer->path);
    return true;
}

static bool raster_layer(struct reader *reader, void *context, const struct editor_layer *layer) {
    if (is_type(layer->json, "objectgroup"))
        return raster_objects(reader, context, layer);
    return raster_start_grid(reader, layer, classify_tile, context) &&
           visit_tiles(reader, context, layer->json, raster_tile, NULL);
}

bool tiled_map_read(struct reader *reader, json_t *map) {
    struct tiled tiled = {.map = map};
    bool ok = reader_start_map(reader, NULL) && read_grid(reader, &tiled) &&
              list_layers(reader, &tiled, &(struct editor_layer){.json = map}) &&
              editor_layers_prepare(reader, &tiled.layers) && load_tilesets(reader, &tiled) &&
              set_bounds(reader, &tiled) &&
              raster_layers(reader, &tiled.layers, raster_layer, &tiled) && raster_finish(reader);
    free_tilesets(&tiled);
    free(tiled.layers.items);
    return ok;
}
