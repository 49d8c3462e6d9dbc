// LDtk projects. Each level is a map, on the finest grid among its layers that mean something.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/document.h"
#include "common/formats/paint.h"

enum { MAX_LEVELS = 10000, MAX_LAYERS = 256, LEVEL_NAME_SIZE = 256 };

enum { RECENT_TILES = 1024 }; // whose brushes are kept while a layer is painted

// How a layer's cells lie over its level.
struct cells {
    int32_t width, height;
    int32_t side; // in pixels
    double offset_x, offset_y;
};

struct level {
    const json_t *project;
    struct layers layers;
    struct cells grid;        // the map's
    const json_t *definition; // of the IntGrid layer being painted
};

static bool is_type(const struct layer *layer, const char *type) {
    return strcmp(member_string(layer->json, "__type"), type) == 0;
}

static bool read_cells(const struct layer *layer, struct cells *cells, struct problem *problem) {
    *cells = (struct cells){.offset_x = layer->offset_x, .offset_y = layer->offset_y};
    return member_integer(layer->json, "__cWid", 1, MAX_MAP_SIDE, &cells->width, problem) &&
           member_integer(layer->json, "__cHei", 1, MAX_MAP_SIDE, &cells->height, problem) &&
           member_integer(layer->json, "__gridSize", 1, INT32_MAX, &cells->side, problem);
}

// The item of a list whose `key` is this number, or NULL. Painting fails if that took too long.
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

static const json_t *definition_of(const struct level *level, const struct layer *layer) {
    const json_t *definitions = json_object_get(level->project, "defs"), *definition;
    for (size_t i = 0; i < MAX_LAYERS && (definition = member_item(definitions, "layers", i)); i++)
        if (strcmp(member_string(definition, "identifier"), layer->name) == 0)
            return definition;
    return NULL;
}

// The enum values that its tileset tags tiles with. An IntGrid's own tiles only dress it up.
static const json_t *tags_of(struct reader *reader, const struct level *level,
                             const struct layer *layer) {
    const json_t *tileset = find_item(reader, json_object_get(level->project, "defs"), "tilesets",
                                      "uid", member_number(layer->json, "__tilesetDefUid", NAN));
    return is_type(layer, "IntGrid") ? NULL : json_object_get(tileset, "enumTags");
}

static struct mark class_mark(const char *name, const struct layer *layer) {
    return (struct mark){MARK_CLASS, name, .layer = layer->path, .number = NAN};
}

static struct mark value_mark(const json_t *definition, double value, const struct layer *layer) {
    const char *name = member_string(definition, "identifier");
    return (struct mark){MARK_VALUE, *name ? name : NULL, .layer = layer->path, .number = value};
}

static struct usual usual_for_value(const struct reader *reader, const struct mark *value) {
    return usual_for_value_name(value->name ? value->name : "", &reader->draft.map->tiles.terrains);
}

// An auto-layer only dresses up another, whatever its name.
static struct usual usual_for_instance(const struct layer *layer) {
    return is_type(layer, "AutoLayer") ? (struct usual){0} : usual_for_layer(layer->path);
}

static bool means_something(struct reader *reader, struct mark mark, struct usual usual) {
    const struct legend_line *line = reader_find_line(reader, &mark);
    return !meaning_is_nothing(line ? &line->meaning : &usual.meaning);
}

static bool any_class_matters(struct reader *reader, const struct layer *layer, const json_t *list,
                              const char *key) {
    bool matters = false;
    for (size_t i = 0; i < json_array_size(list) && reader_spend(reader, MARK_WORK); i++) {
        const char *name = member_string(json_array_get(list, i), key);
        matters |= means_something(reader, class_mark(name, layer), usual_for_class(name));
    }
    return matters;
}

// Goes by the definitions, not the cells, so that all levels of a project get the same grid.
static bool layer_matters(struct reader *reader, const struct level *level,
                          const struct layer *layer) {
    if (reader->options.blocked_layer)
        return layer->is_blocked;
    if (is_type(layer, "Entities") || brush_on(reader, layer).is_settled)
        return false;
    const json_t *definition = definition_of(level, layer), *value;
    bool matters = means_something(reader, (struct mark){MARK_LAYER, layer->path, .number = NAN},
                                   usual_for_instance(layer));
    for (size_t i = 0;
         (value = member_item(definition, "intGridValues", i)) && reader_spend(reader, MARK_WORK);
         i++) {
        struct mark mark = value_mark(value, member_number(value, "value", NAN), layer);
        matters |= means_something(reader, mark, usual_for_value(reader, &mark));
        if (mark.name)
            name_list_add(&reader->draft.names[MARK_VALUE], mark.name);
    }
    return matters ||
           any_class_matters(reader, layer, json_object_get(definition, "intGridValuesGroups"),
                             "identifier") ||
           any_class_matters(reader, layer, tags_of(reader, level, layer), "enumValueId");
}

static bool choose_grid(struct reader *reader, struct level *level) {
    int best_rank = -1;
    for (size_t i = 0; i < level->layers.count; i++) {
        const struct layer *layer = &level->layers.items[i];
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
    return best_rank >= 0 || READER_FAIL(reader, "has no layers");
}

// A value's group is its class. Neither that nor its layer closes a value such as "ladder".
static bool choose_value(struct reader *reader, void *context, double number, struct brush *brush) {
    const struct level *level = context;
    const json_t *value = find_item(reader, level->definition, "intGridValues", "value", number);
    const char *group = member_string(find_item(reader, level->definition, "intGridValuesGroups",
                                                "uid", member_number(value, "groupUid", NAN)),
                                      "identifier");
    struct mark mark = value_mark(value, number, brush->layer);
    struct usual usual = usual_for_value(reader, &mark), none = {0};
    brush_add(reader, brush, mark, usual);
    if (*group)
        brush_add(reader, brush, class_mark(group, brush->layer),
                  usual.is_passable ? none : usual_for_class(group));
    brush_add_layer(reader, brush, usual.is_passable ? none : usual_for_instance(brush->layer));
    return true;
}

// The layer's cell under the centre of the map's tile, on one axis; or -1.
static int32_t cell_under(int32_t tile, int32_t map_side, double shift, int32_t side,
                          int32_t count) {
    double cell = ((tile + 0.5) * map_side + shift) / side;
    return cell >= 0 && cell < count ? (int32_t)cell : -1;
}

static bool paint_int_grid(struct reader *reader, struct level *level, const struct layer *layer,
                           struct cells cells) {
    const json_t *values = json_object_get(layer->json, "intGridCsv");
    size_t count = (size_t)cells.width * (size_t)cells.height;
    if (!values)
        return READER_FAIL(reader, "\"intGridCsv\" is missing; save it with LDtk 0.8 or later");
    if (json_array_size(values) != count)
        return READER_FAIL(reader, "\"intGridCsv\" holds %zu cells, not %zu",
                           json_array_size(values), count);
    struct cells map = level->grid;
    level->definition = definition_of(level, layer);
    if (!reader_spend(reader, (int64_t)map.width * map.height) ||
        !paint_start_grid(reader, layer, choose_value, level))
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
            if (number != 0 && !paint_cell(reader, (struct point){x, y}, number))
                return false;
        }
    }
    return true;
}

static double coordinate(const json_t *object, const char *key, size_t axis) {
    return json_number_value(member_item(object, key, axis));
}

// Of a tile or an entity, whose "px" is where its "__pivot" lies. A tile's is its top left.
static bool paint_box(struct reader *reader, const struct level *level, const struct brush *brush,
                      const json_t *json, double side) {
    struct cells map = level->grid;
    double width = member_number(json, "width", side), height = member_number(json, "height", side);
    double x = coordinate(json, "px", 0) - coordinate(json, "__pivot", 0) * width +
               brush->layer->offset_x - map.offset_x;
    double y = coordinate(json, "px", 1) - coordinate(json, "__pivot", 1) * height +
               brush->layer->offset_y - map.offset_y;
    struct corner near = {x / map.side, y / map.side};
    struct corner far = {(x + width) / map.side, (y + height) / map.side};
    struct corner corners[] = {near, {far.x, near.y}, far, {near.x, far.y}};
    return paint_polygon(reader, brush, corners, COUNT_OF(corners));
}

static bool paint_entities(struct reader *reader, const struct level *level,
                           const struct layer *layer, double side) {
    const json_t *entity, *field;
    for (size_t i = 0; (entity = member_item(layer->json, "entityInstances", i)); i++) {
        struct brush brush = brush_on(reader, layer);
        brush_add_class(reader, &brush, member_string(entity, "__identifier"));
        brush_add_layer(reader, &brush, usual_for_instance(layer));
        for (size_t j = 0; (field = member_item(entity, "fieldInstances", j)); j++) {
            struct mark mark = property_mark(member_string(field, "__identifier"),
                                             json_object_get(field, "__value"));
            brush_add(reader, &brush, mark, usual_for_property(&mark));
        }
        if (!paint_box(reader, level, &brush, entity, side))
            return false;
    }
    return true;
}

// A tile's tags are its classes.
static struct brush brush_of_tile(struct reader *reader, const struct layer *layer,
                                  const json_t *tags, double id) {
    struct brush brush = brush_on(reader, layer);
    const json_t *tag, *tagged;
    for (size_t i = 0; (tag = json_array_get(tags, i)); i++) {
        size_t j = 0;
        while ((tagged = member_item(tag, "tileIds", j++)) && json_number_value(tagged) != id)
            continue;
        reader->work_left -= ITEM_WORK * (int64_t)j;
        if (tagged)
            brush_add_class(reader, &brush, member_string(tag, "enumValueId"));
    }
    brush_add_layer(reader, &brush, usual_for_instance(layer));
    return brush;
}

static bool paint_tiles(struct reader *reader, const struct level *level, const struct layer *layer,
                        double side) {
    const char *key = is_type(layer, "Tiles") ? "gridTiles" : "autoLayerTiles";
    const json_t *tags = tags_of(reader, level, layer), *tile;
    struct {
        uint32_t id;
        struct brush brush; // unset while it has no layer
    } recent[RECENT_TILES] = {0};
    for (size_t i = 0; (tile = member_item(layer->json, key, i)); i++) {
        uint32_t id = (uint32_t)json_integer_value(json_object_get(tile, "t"));
        size_t slot = id % RECENT_TILES;
        if (!recent[slot].brush.layer || recent[slot].id != id) {
            recent[slot].id = id;
            recent[slot].brush = brush_of_tile(reader, layer, tags, id);
        }
        if (!paint_box(reader, level, &recent[slot].brush, tile, side))
            return false;
    }
    return true;
}

static bool paint_layer(struct reader *reader, void *context, const struct layer *layer) {
    struct cells cells;
    if (!read_cells(layer, &cells, reader->problem))
        return false;
    if (is_type(layer, "IntGrid"))
        return paint_int_grid(reader, context, layer, cells);
    if (is_type(layer, "Entities"))
        return paint_entities(reader, context, layer, cells.side);
    return paint_tiles(reader, context, layer, cells.side);
}

// LDtk lists them from the top down.
static bool list_layers(struct reader *reader, const json_t *json, struct layers *layers) {
    const json_t *instances = json_object_get(json, "layerInstances");
    if (json_array_size(instances) > MAX_LAYERS)
        return FAIL(reader->problem, PROBLEM_TOO_LARGE, "more than %d layers", MAX_LAYERS);
    for (size_t i = json_array_size(instances); i-- > 0;) {
        json_t *instance = json_array_get(instances, i);
        struct layer layer = {instance, member_string(instance, "__identifier"),
                              .offset_x = member_number(instance, "__pxTotalOffsetX", 0),
                              .offset_y = member_number(instance, "__pxTotalOffsetY", 0)};
        snprintf(layer.path, sizeof layer.path, "%s", layer.name);
        if (!ARRAY_PUSH(layers, layer))
            return FAIL_NO_MEMORY(reader->problem);
    }
    return layers_prepare(reader, layers);
}

static bool read_level(struct reader *reader, const json_t *project, json_t *entry,
                       const char *name) {
    const char *path = member_string(entry, "externalRelPath");
    bool is_apart = *path && !json_is_array(json_object_get(entry, "layerInstances"));
    json_t *json = is_apart ? document_load(reader, path) : json_incref(entry);
    struct level level = {.project = project};
    bool ok = json && reader_start_map(reader, name) && list_layers(reader, json, &level.layers) &&
              choose_grid(reader, &level) &&
              reader_set_bounds(reader, (struct rect){0, 0, level.grid.width, level.grid.height}) &&
              paint_layers(reader, &level.layers, paint_layer, &level) && paint_finish(reader);
    if (!ok)
        problem_locate(reader->problem, "level \"%s\"", name);
    free(level.layers.items);
    json_decref(json);
    return ok;
}

struct entry {
    json_t *level;
    const char *world, *name;
};

struct entries {
    ARRAY_OF(struct entry);
    json_t *is_shared; // by level name: whether several worlds have a level of that name
};

static bool list_levels(const json_t *world, struct entries *entries, struct problem *problem) {
    json_t *level;
    for (size_t i = 0; (level = member_item(world, "levels", i)); i++) {
        struct entry entry = {level, member_string(world, "identifier"),
                              member_string(level, "identifier")};
        if (entries->count == MAX_LEVELS)
            return FAIL(problem, PROBLEM_TOO_LARGE, "more than %d levels", MAX_LEVELS);
        if (!*entry.name)
            return FAIL(problem, PROBLEM_INVALID, "level number %zu has no \"identifier\"", i + 1);
        json_t *is_shared = json_boolean(json_object_get(entries->is_shared, entry.name));
        if (!ARRAY_PUSH(entries, entry) ||
            json_object_set(entries->is_shared, entry.name, is_shared) != 0)
            return FAIL_NO_MEMORY(problem);
    }
    return true;
}

static bool read_levels(struct reader *reader, const json_t *project,
                        const struct entries *entries) {
    const char *wanted = reader->options.level;
    struct name_list others = {0};
    for (size_t i = 0; i < entries->count; i++) {
        struct entry entry = entries->items[i];
        char full_name[LEVEL_NAME_SIZE];
        snprintf(full_name, sizeof full_name, "%s/%s", entry.world, entry.name);
        bool is_shared = json_is_true(json_object_get(entries->is_shared, entry.name));
        const char *name = is_shared && *entry.world ? full_name : entry.name;
        if (wanted && strcmp(wanted, entry.name) != 0 && strcmp(wanted, full_name) != 0)
            name_list_add(&others, name);
        else if (!read_level(reader, project, entry.level, name))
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
