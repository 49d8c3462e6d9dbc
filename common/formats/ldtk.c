// LDtk projects. Each level is a map, on the finest grid among its layers that mean something.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/document.h"
#include "common/formats/raster.h"
#include "common/formats/references.h"

enum { MAX_LEVELS = 10000, MAX_LAYERS = 256, LEVEL_NAME_SIZE = 256 };

enum { RECENT_TILES = 1024 }; // whose types are kept while a layer is rasterized

// How a layer's cells lie over its level.
struct cells {
    int32_t width, height;
    int32_t side; // in pixels
    double offset_x, offset_y;
};

struct level {
    const json_t *project;
    struct editor_layers layers;
    struct cells grid;                // the map's
    const struct editor_layer *layer; // the IntGrid that is being rasterized
    const json_t *definition;         // of that layer
};

static bool is_type(const struct editor_layer *layer, const char *type) {
    return strcmp(member_string(layer->json, "__type"), type) == 0;
}

static bool read_cells(const struct editor_layer *layer, struct cells *cells,
                       struct problem *problem) {
    *cells = (struct cells){.offset_x = layer->offset_x, .offset_y = layer->offset_y};
    return member_integer(layer->json, "__cWid", 1, MAX_MAP_SIDE, &cells->width, problem) &&
           member_integer(layer->json, "__cHei", 1, MAX_MAP_SIDE, &cells->height, problem) &&
           member_integer(layer->json, "__gridSize", 1, INT32_MAX, &cells->side, problem);
}

// The item of a list whose `key` is this number, or NULL. Reading fails if that took too long.
static const json_t *find_item(struct reader *reader, const json_t *owner, const char *list,
                               const char *key, double number) {
    const json_t *item;
    for (size_t i = 0; (item = member_item(owner, list, i)); i++) {
        reader->work_left -= ITEM_WORK;
        if (member_number(item, key, NAN) == number)
            break;
    }
    return item;
}

static const json_t *definition_of(const struct level *level, const struct editor_layer *layer) {
    const json_t *definitions = json_object_get(level->project, "defs"), *definition;
    for (size_t i = 0; i < MAX_LAYERS && (definition = member_item(definitions, "layers", i)); i++)
        if (strcmp(member_string(definition, "identifier"), layer->name) == 0)
            return definition;
    return NULL;
}

static const json_t *tileset_of(struct reader *reader, const struct level *level,
                                const struct editor_layer *layer) {
    return find_item(reader, json_object_get(level->project, "defs"), "tilesets", "uid",
                     member_number(layer->json, "__tilesetDefUid", NAN));
}

// The enum values that its tileset tags tiles with. An IntGrid's own tiles only dress it up.
static const json_t *tags_of(struct reader *reader, const struct level *level,
                             const struct editor_layer *layer) {
    return is_type(layer, "IntGrid")
               ? NULL
               : json_object_get(tileset_of(reader, level, layer), "enumTags");
}

static struct mark class_mark(const char *name, const struct editor_layer *layer) {
    return (struct mark){MARK_CLASS, name, .layer = layer->path, .number = NAN};
}

static struct mark value_mark(const json_t *definition, double value,
                              const struct editor_layer *layer) {
    const char *name = member_string(definition, "identifier");
    return (struct mark){MARK_VALUE, *name ? name : NULL, .layer = layer->path, .number = value};
}

static struct default_rule default_rule_for_value(const struct reader *reader,
                                                  const struct mark *value) {
    return default_rule_for_value_name(value->name ? value->name : "",
                                       &reader->current.map->tiles.terrains);
}

// An auto-layer only dresses up another, whatever its name.
static struct default_rule default_rule_for_instance(const struct editor_layer *layer) {
    return is_type(layer, "AutoLayer") ? (struct default_rule){0}
                                       : default_rule_for_layer(layer->path);
}

static bool gives_a_type(struct reader *reader, struct mark mark, struct default_rule rule) {
    const struct legend_line *line = reader_find_line(reader, &mark);
    return !tile_type_is_empty(line ? &line->type : &rule.type);
}

static bool any_class_matters(struct reader *reader, const struct editor_layer *layer,
                              const json_t *list, const char *key) {
    bool matters = false;
    for (size_t i = 0; i < json_array_size(list) && reader_spend(reader, MARK_WORK); i++) {
        const char *name = member_string(json_array_get(list, i), key);
        matters |= gives_a_type(reader, class_mark(name, layer), default_rule_for_class(name));
    }
    return matters;
}

// Goes by the definitions, not the cells, so that all levels of a project get the same grid.
static bool layer_matters(struct reader *reader, const struct level *level,
                          const struct editor_layer *layer) {
    if (reader->options.blocked_layer)
        return layer->is_blocked;
    if (is_type(layer, "Entities") || editor_layer_is_ignored(reader, layer))
        return false;
    const json_t *definition = definition_of(level, layer), *value;
    bool matters = gives_a_type(reader, (struct mark){MARK_LAYER, layer->path, .number = NAN},
                                default_rule_for_instance(layer));
    for (size_t i = 0;
         (value = member_item(definition, "intGridValues", i)) && reader_spend(reader, MARK_WORK);
         i++) {
        struct mark mark = value_mark(value, member_number(value, "value", NAN), layer);
        matters |= gives_a_type(reader, mark, default_rule_for_value(reader, &mark));
    }
    return matters ||
           any_class_matters(reader, layer, json_object_get(definition, "intGridValuesGroups"),
                             "identifier") ||
           any_class_matters(reader, layer, tags_of(reader, level, layer), "enumValueId");
}

static bool choose_grid(struct reader *reader, struct level *level) {
    int best_rank = -1;
    for (size_t i = 0; i < level->layers.count; i++) {
        const struct editor_layer *layer = &level->layers.items[i];
        struct cells cells;
        if (!reader_spend(reader, MARK_WORK) || !read_cells(layer, &cells, reader->problem)) {
            problem_locate(reader->problem, "layer \"%s\"", layer->path);
            return false;
        }
        int rank = layer_matters(reader, level, layer) ? 2 : is_type(layer, "IntGrid");
        if (rank > best_rank || (rank == best_rank && cells.side < level->grid.side)) {
            best_rank = rank;
            level->grid = cells;
        }
    }
    if (level->grid.offset_x != 0 || level->grid.offset_y != 0)
        reader_note(reader, "tile 0,0 starts at the pixel %.15g,%.15g, as its layer is shifted",
                    level->grid.offset_x, level->grid.offset_y);
    return best_rank >= 0 || READER_FAIL(reader, "has no layers");
}

// A value's group is its class.
static bool stamp_value(struct reader *reader, void *context, double number, struct stamp *stamp) {
    const struct level *level = context;
    const json_t *value = find_item(reader, level->definition, "intGridValues", "value", number);
    const json_t *group = find_item(reader, level->definition, "intGridValuesGroups", "uid",
                                    member_number(value, "groupUid", NAN));
    struct mark mark = value_mark(value, number, level->layer);
    struct classifier classifier = {reader, .layer = level->layer};
    struct classification result;
    classifier_add_mark(&classifier, SCOPE_TILE, mark, default_rule_for_value(reader, &mark));
    classifier_add_class(&classifier, SCOPE_CLASS, member_string(group, "identifier"));
    classifier_add_layer(&classifier, default_rule_for_instance(level->layer));
    return classifier_finish(&classifier, &result) && stamp_add_tile(reader, stamp, result.type);
}

// The layer's cell under the centre of the map's tile, on one axis; or -1.
static int32_t cell_under(int32_t tile, int32_t map_side, double shift, int32_t side,
                          int32_t count) {
    double cell = ((tile + 0.5) * map_side + shift) / side;
    return cell >= 0 && cell < count ? (int32_t)cell : -1;
}

static bool raster_int_grid(struct reader *reader, struct level *level,
                            const struct editor_layer *layer, struct cells cells) {
    const json_t *values = json_object_get(layer->json, "intGridCsv");
    size_t count = (size_t)cells.width * (size_t)cells.height;
    if (!values)
        return READER_FAIL(reader, "\"intGridCsv\" is missing; save it with LDtk 0.8 or later");
    if (json_array_size(values) != count)
        return READER_FAIL(reader, "\"intGridCsv\" holds %zu cells, not %zu",
                           json_array_size(values), count);
    struct cells map = level->grid;
    level->layer = layer;
    level->definition = definition_of(level, layer);
    if (!reader_spend(reader, (int64_t)map.width * map.height) ||
        !raster_start_grid(reader, layer, stamp_value, level))
        return false;
    for (int32_t y = 0; y < map.height; y++) {
        int32_t row =
            cell_under(y, map.side, map.offset_y - cells.offset_y, cells.side, cells.height);
        for (int32_t x = 0; row >= 0 && x < map.width; x++) {
            int32_t column =
                cell_under(x, map.side, map.offset_x - cells.offset_x, cells.side, cells.width);
            if (column < 0)
                continue;
            const json_t *value = json_array_get(values, (size_t)row * cells.width + column);
            if (!json_is_number(value))
                return READER_FAIL(reader, "the cell at %d,%d is not a number", column, row);
            double number = json_number_value(value);
            if (number != 0 && !raster_cell(reader, (struct point){x, y}, number))
                return false;
        }
    }
    return true;
}

static double coordinate(const json_t *object, const char *key, size_t axis) {
    return json_number_value(member_item(object, key, axis));
}

// Replaces the outline with a box whose top left is at this pixel of the layer, and makes that the
// reader's place.
static bool trace_box(struct reader *reader, const struct level *level,
                      const struct editor_layer *layer, struct vertex corner, struct vertex size,
                      struct outline *box) {
    struct cells map = level->grid;
    box->count = 0;
    if (!outline_add_box(box, size, (struct vertex){0, 0}))
        return FAIL_NO_MEMORY(reader->problem);
    outline_transform(box, affine_then(affine_shift(corner.x + layer->offset_x - map.offset_x,
                                                    corner.y + layer->offset_y - map.offset_y),
                                       affine_scale(1.0 / map.side, 1.0 / map.side)));
    reader->current.place =
        (struct place){layer->path, true, .tile = tile_under(outline_centre(box))};
    return reader_spend(reader, 1);
}

// By name. The caller releases them. NULL when memory is short.
static json_t *fields_of(const json_t *owner) {
    json_t *fields = json_object(), *field;
    for (size_t i = 0; fields && (field = member_item(owner, "fieldInstances", i)); i++) {
        json_t *value = json_object_get(field, "__value");
        if (json_object_set(fields, member_string(field, "__identifier"),
                            value ? value : json_null()) != 0) {
            json_decref(fields);
            return NULL;
        }
    }
    return fields;
}

// An entity's identifier and its tags are its classes, and its fields are its properties.
static bool put_entity(struct reader *reader, const struct editor_layer *layer,
                       const json_t *entity, json_t *fields, const struct outline *box) {
    struct classifier classifier = {reader, .layer = layer};
    struct classification result;
    classifier_add_properties(&classifier, SCOPE_OBJECT, fields);
    classifier_add_class(&classifier, SCOPE_CLASS, member_string(entity, "__identifier"));
    const json_t *tag;
    for (size_t i = 0; json_is_string(tag = member_item(entity, "__tags", i)); i++)
        classifier_add_class(&classifier, SCOPE_CLASS, json_string_value(tag));
    classifier_add_layer(&classifier, default_rule_for_instance(layer));
    return classifier_finish(&classifier, &result) && stamp_put_shape(reader, result.type, box);
}

// An entity's "px" is where its "__pivot" lies.
static bool raster_entities(struct reader *reader, const struct level *level,
                            const struct editor_layer *layer, double side) {
    struct outline box = {0};
    const json_t *entity;
    bool ok = true, is_ignored = editor_layer_is_ignored(reader, layer);
    for (size_t i = 0; ok && (entity = member_item(layer->json, "entityInstances", i)); i++) {
        struct vertex size = {member_number(entity, "width", side),
                              member_number(entity, "height", side)};
        struct vertex corner = {
            coordinate(entity, "px", 0) - coordinate(entity, "__pivot", 0) * size.x,
            coordinate(entity, "px", 1) - coordinate(entity, "__pivot", 1) * size.y};
        json_t *fields = fields_of(entity);
        ok = (fields || FAIL_NO_MEMORY(reader->problem)) &&
             trace_box(reader, level, layer, corner, size, &box) &&
             references_add_object(reader, layer, json_object_get(entity, "iid"), fields) &&
             (is_ignored || put_entity(reader, layer, entity, fields, &box));
        json_decref(fields);
    }
    ARRAY_FREE(&box);
    return ok;
}

// A tile's tags are its classes, and its custom data is the property "customData".
static bool classify_tile(struct reader *reader, const struct editor_layer *layer,
                          const json_t *tileset, double id, enum flips flips,
                          struct classification *result) {
    struct classifier classifier = {reader, layer, .flips = flips};
    const json_t *tag, *tagged;
    for (size_t i = 0; (tag = member_item(tileset, "enumTags", i)); i++) {
        size_t j = 0;
        while ((tagged = member_item(tag, "tileIds", j++)) && json_number_value(tagged) != id)
            continue;
        reader->work_left -= ITEM_WORK * (int64_t)j;
        if (tagged)
            classifier_add_class(&classifier, SCOPE_CLASS, member_string(tag, "enumValueId"));
    }
    const json_t *data =
        json_object_get(find_item(reader, tileset, "customData", "tileId", id), "data");
    if (data)
        classifier_add_mark(&classifier, SCOPE_TILE, property_mark("customData", data),
                            (struct default_rule){0});
    classifier_add_layer(&classifier, default_rule_for_instance(layer));
    return classifier_finish(&classifier, result);
}

// A tile that is larger than its layer's cells lies around the layer's pivot.
static bool raster_tiles(struct reader *reader, const struct level *level,
                         const struct editor_layer *layer, double side) {
    const char *key = is_type(layer, "Tiles") ? "gridTiles" : "autoLayerTiles";
    const json_t *tileset = tileset_of(reader, level, layer), *tile;
    const json_t *definition = definition_of(level, layer);
    double size = layer->is_blocked ? side : fmax(member_number(tileset, "tileGridSize", 0), side);
    struct vertex shift = {member_number(definition, "tilePivotX", 0) * (side - size),
                           member_number(definition, "tilePivotY", 0) * (side - size)};
    struct recent_tile {
        bool is_set;
        uint32_t id;
        enum flips flips;
        struct classification result;
    } recent[RECENT_TILES] = {0};
    struct outline box = {0};
    bool ok = true;
    for (size_t i = 0; ok && (tile = member_item(layer->json, key, i)); i++) {
        uint32_t id = (uint32_t)json_integer_value(json_object_get(tile, "t"));
        json_int_t bits = json_integer_value(json_object_get(tile, "f"));
        enum flips flips = (bits & 1 ? FLIP_HORIZONTAL : 0) | (bits & 2 ? FLIP_VERTICAL : 0);
        struct vertex corner = {coordinate(tile, "px", 0) + shift.x,
                                coordinate(tile, "px", 1) + shift.y};
        struct recent_tile *slot = &recent[(id * 4 + flips / 2) % RECENT_TILES];
        ok = trace_box(reader, level, layer, corner, (struct vertex){size, size}, &box);
        if (ok && (!slot->is_set || slot->id != id || slot->flips != flips)) {
            *slot = (struct recent_tile){true, id, .flips = flips};
            ok = classify_tile(reader, layer, tileset, id, flips, &slot->result);
        }
        ok = ok && stamp_put_shape(reader, slot->result.type, &box);
    }
    ARRAY_FREE(&box);
    return ok;
}

static bool raster_layer(struct reader *reader, void *context, const struct editor_layer *layer) {
    struct cells cells;
    if (!read_cells(layer, &cells, reader->problem))
        return false;
    if (is_type(layer, "IntGrid"))
        return raster_int_grid(reader, context, layer, cells);
    if (is_type(layer, "Entities"))
        return raster_entities(reader, context, layer, cells.side);
    return editor_layer_is_ignored(reader, layer) ||
           raster_tiles(reader, context, layer, cells.side);
}

// LDtk lists them from the top down.
static bool list_layers(struct reader *reader, const json_t *json, struct level *level) {
    struct editor_layers *layers = &level->layers;
    const json_t *instances = json_object_get(json, "layerInstances");
    if (json_array_size(instances) > MAX_LAYERS)
        return FAIL(reader->problem, PROBLEM_TOO_LARGE, "more than %d layers", MAX_LAYERS);
    for (size_t i = json_array_size(instances); i-- > 0;) {
        json_t *instance = json_array_get(instances, i);
        struct editor_layer layer = {instance, member_string(instance, "__identifier"),
                                     .offset_x = member_number(instance, "__pxTotalOffsetX", 0),
                                     .offset_y = member_number(instance, "__pxTotalOffsetY", 0)};
        snprintf(layer.path, sizeof layer.path, "%s", layer.name);
        const json_t *definition = definition_of(level, &layer);
        layer.has_parallax = member_number(definition, "parallaxFactorX", 0) != 0 ||
                             member_number(definition, "parallaxFactorY", 0) != 0;
        if (!ARRAY_PUSH(layers, layer))
            return FAIL_NO_MEMORY(reader->problem);
    }
    return editor_layers_prepare(reader, layers);
}

static void list_names(struct reader *reader, enum mark_kind kind, const json_t *list,
                       const char *key) {
    for (size_t i = 0; i < json_array_size(list) && reader_spend(reader, ITEM_WORK); i++) {
        const char *name = member_string(json_array_get(list, i), key);
        reader_list_name(reader, kind, *name ? name : NULL, false);
    }
}

// Lists the marks that no tile was asked about: the level's fields, and the tags of an IntGrid's
// own tiles. On a level where nothing meant anything, the values that aren't placed may help too.
static bool list_unread(struct reader *reader, const json_t *json, const struct level *level) {
    list_names(reader, MARK_PROPERTY, json_object_get(json, "fieldInstances"), "__identifier");
    for (size_t i = 0; i < level->layers.count; i++) {
        const struct editor_layer *layer = &level->layers.items[i];
        if (is_type(layer, "IntGrid"))
            list_names(reader, MARK_CLASS,
                       json_object_get(tileset_of(reader, level, layer), "enumTags"),
                       "enumValueId");
        if (!reader->current.has_marks)
            list_names(reader, MARK_VALUE,
                       json_object_get(definition_of(level, layer), "intGridValues"), "identifier");
    }
    return reader_spend(reader, 1);
}

static bool read_level(struct reader *reader, const json_t *project, json_t *listed,
                       const char *name) {
    const char *path = member_string(listed, "externalRelPath");
    bool is_apart = *path && !json_is_array(json_object_get(listed, "layerInstances"));
    json_t *json = is_apart ? document_load(reader, path) : json_incref(listed);
    struct level level = {.project = project};
    bool ok = json && reader_start_map(reader, name) && list_layers(reader, json, &level) &&
              choose_grid(reader, &level) &&
              reader_set_bounds(reader, (struct rect){0, 0, level.grid.width, level.grid.height}) &&
              raster_layers(reader, &level.layers, raster_layer, &level) &&
              list_unread(reader, json, &level) && raster_finish(reader);
    if (!ok)
        problem_locate(reader->problem, "level \"%s\"", name);
    free(level.layers.items);
    json_decref(json);
    return ok;
}

struct listed {
    json_t *level;
    const char *world, *name;
};

struct entries {
    ARRAY_OF(struct listed);
    json_t *is_shared; // by level name: whether several worlds have a level of that name
};

static bool list_levels(const json_t *world, struct entries *entries, struct problem *problem) {
    json_t *level;
    for (size_t i = 0; (level = member_item(world, "levels", i)); i++) {
        struct listed listed = {level, member_string(world, "identifier"),
                                member_string(level, "identifier")};
        if (entries->count == MAX_LEVELS)
            return FAIL(problem, PROBLEM_TOO_LARGE, "more than %d levels", MAX_LEVELS);
        if (!*listed.name)
            return FAIL(problem, PROBLEM_INVALID, "level number %zu has no \"identifier\"", i + 1);
        json_t *is_shared = json_boolean(json_object_get(entries->is_shared, listed.name));
        if (!ARRAY_PUSH(entries, listed) ||
            json_object_set(entries->is_shared, listed.name, is_shared) != 0)
            return FAIL_NO_MEMORY(problem);
    }
    return true;
}

static bool read_levels(struct reader *reader, const json_t *project,
                        const struct entries *entries) {
    const char *wanted = reader->options.level;
    struct name_list others = {0};
    for (size_t i = 0; i < entries->count; i++) {
        struct listed listed = entries->items[i];
        char full_name[LEVEL_NAME_SIZE];
        snprintf(full_name, sizeof full_name, "%s/%s", listed.world, listed.name);
        bool is_shared = json_is_true(json_object_get(entries->is_shared, listed.name));
        const char *name = is_shared && *listed.world ? full_name : listed.name;
        if (wanted && strcmp(wanted, listed.name) != 0 && strcmp(wanted, full_name) != 0)
            name_list_add(&others, name);
        else if (!read_level(reader, project, listed.level, name))
            return false;
    }
    if (reader->maps.count)
        return true;
    if (!entries->count)
        return READER_FAIL(reader, "has no levels");
    return READER_FAIL(reader, "there is no level \"%.80s\"; the levels are %s", wanted,
                       others.text);
}

bool ldtk_project_read(struct reader *reader, json_t *project) {
    struct entries entries = {.is_shared = json_object()};
    bool ok = list_levels(project, &entries, reader->problem);
    const json_t *world;
    for (size_t i = 0; ok && (world = member_item(project, "worlds", i)); i++)
        ok = list_levels(world, &entries, reader->problem);
    ok = ok && read_levels(reader, project, &entries);
    json_decref(entries.is_shared);
    free(entries.items);
    return ok;
}
