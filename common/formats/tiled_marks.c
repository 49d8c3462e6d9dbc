// Tiled's tilesets, and the marks that tiles carry: classes, properties and shapes.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/tiled.h"

enum { MAX_TILESETS = 1024, ID_TEXT_SIZE = 32 };

const char *tiled_class(const json_t *owner) {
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

bool tiled_gather_properties(const json_t *owner, json_t *properties, struct problem *problem) {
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
        ok = ok && tiled_gather_properties(item, properties, reader->problem);
    }
    json_object_foreach(properties, key, item) {
        name_list_add(&reader->draft.names[MARK_PROPERTY], key);
    }
    json_decref(properties);
    return ok;
}

static bool follow_source(struct reader *reader, struct tileset *tileset) {
    const char *source = member_string(tileset->json, "source");
    bool is_built_in = source[0] == ':'; // into Tiled, as ":/automap-tiles.tsx" is
    return !*source || is_built_in || document_link(reader, source, &tileset->json);
}

bool tiled_load_tilesets(struct reader *reader, struct tiled *tiled) {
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

void tiled_free_tilesets(struct tiled *tiled) {
    for (size_t i = 0; i < tiled->tilesets.count; i++)
        json_decref(tiled->tilesets.items[i].tiles);
    ARRAY_FREE(&tiled->tilesets);
}

const struct tileset *tiled_find_tileset(const struct tiled *tiled, uint32_t id) {
    const struct tileset *found = NULL;
    for (size_t i = 0; i < tiled->tilesets.count; i++) {
        const struct tileset *tileset = &tiled->tilesets.items[i];
        if ((uint32_t)tileset->first_id <= id && (!found || tileset->first_id > found->first_id))
            found = tileset;
    }
    return found;
}

json_t *tiled_find_tile(const struct tileset *tileset, uint32_t id) {
    if (!tileset)
        return NULL;
    char text[ID_TEXT_SIZE];
    snprintf(text, sizeof text, "%u", id - (uint32_t)tileset->first_id);
    return json_object_get(tileset->tiles, text);
}

bool tiled_add_marks(struct reader *reader, struct brush *brush, const char *class,
                     json_t *properties) {
    brush_add_class(reader, brush, class);
    brush_add_class(reader, brush, member_string(brush->layer->json, "class"));
    brush_add_layer(reader, brush, usual_for_layer(brush->layer->path));
    json_t *all = json_object(), *value;
    bool ok = tiled_gather_properties(brush->layer->json, all, reader->problem) &&
              (json_object_update(all, properties) == 0 || FAIL_NO_MEMORY(reader->problem));
    const char *name;
    json_object_foreach(all, name, value) {
        struct mark mark = property_mark(name, value);
        brush_add(reader, brush, mark, usual_for_property(&mark));
    }
    json_decref(all);
    return ok;
}

// Games that use such shapes mostly let units walk on the rest of the tile.
static void add_shapes(struct reader *reader, struct brush *brush, const json_t *tile) {
    static const struct usual SHAPES = {
        .subject = "collision shapes inside tiles",
        .trouble = "Wend blocks whole tiles, which \"shape = wall\" in the legend asks for"};
    struct meaning meaning = brush_meaning(brush);
    if (member_item(json_object_get(tile, "objectgroup"), "objects", 0))
        brush_add(reader, brush, (struct mark){MARK_SHAPE, .number = NAN},
                  meaning_is_wall(&meaning) ? (struct usual){0} : SHAPES);
}

bool tiled_add_tile_marks(struct reader *reader, const struct tiled *tiled, uint32_t id,
                          struct brush *brush) {
    json_t *tile = tiled_find_tile(tiled_find_tileset(tiled, id), id);
    json_t *properties = json_object();
    brush_add(reader, brush, (struct mark){MARK_VALUE, .number = id}, (struct usual){0});
    bool ok = tiled_gather_properties(tile, properties, reader->problem) &&
              tiled_add_marks(reader, brush, tiled_class(tile), properties);
    json_decref(properties);
    add_shapes(reader, brush, tile);
    return ok;
}
