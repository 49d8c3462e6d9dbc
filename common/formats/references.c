#include "common/formats/references.h"

#include <math.h>
#include <stdio.h>

#include "common/formats/document.h"

struct id {
    char text[64]; // empty if there is none
};

struct reference {
    struct place from;
    struct id to;
    const struct legend_line *line;
};

static struct id id_of(const json_t *json) {
    struct id id = {""};
    if (json_is_object(json))
        json = json_object_get(json, "entityIid");
    if (json_is_number(json))
        snprintf(id.text, sizeof id.text, "%.15g", json_number_value(json));
    else if (json_is_string(json))
        snprintf(id.text, sizeof id.text, "%s", json_string_value(json));
    return id;
}

static bool makes_links(const struct current_map *current) {
    for (size_t i = 0; i < current->lines.count; i++)
        if (current->lines.items[i]->link.cost)
            return true;
    return false;
}

static bool add_reference(struct reader *reader, const char *name, const json_t *value) {
    struct current_map *current = &reader->current;
    struct mark mark = property_mark(name, value);
    mark.layer = current->place.layer;
    const struct legend_line *line = reader_find_line(reader, &mark);
    if (!line || !line->link.cost || mark_is_false(&mark))
        return true;
    reader_use_line(reader, line);
    reader_list_name(reader, MARK_PROPERTY, name, true);
    reader_list_name(reader, MARK_LAYER, mark.layer, true);
    return ARRAY_PUSH(&current->references,
                      (struct reference){current->place, id_of(value), line}) ||
           FAIL_NO_MEMORY(reader->problem);
}

bool references_add_object(struct reader *reader, const struct editor_layer *layer,
                           const json_t *id, json_t *properties) {
    struct current_map *current = &reader->current;
    if (current->uses_fallbacks || !makes_links(current))
        return true;
    if (!current->link_ends)
        current->link_ends = json_object();
    struct point tile = current->place.tile;
    if (id && json_object_set_new_nocheck(current->link_ends, id_of(id).text,
                                          json_pack("[ii]", tile.x, tile.y)) != 0)
        return FAIL_NO_MEMORY(reader->problem);
    if (editor_layer_is_ignored(reader, layer))
        return true;
    const char *name;
    json_t *list, *value;
    json_object_foreach(properties, name, list) {
        for (size_t i = 0; (value = list_item(list, i)); i++)
            if (!reader_spend(reader, MARK_WORK) || !add_reference(reader, name, value))
                return false;
    }
    return true;
}

static bool is_open(const struct tiles *tiles, struct point at) {
    uint8_t tile = tiles->cells[(size_t)at.y * (size_t)tiles->bounds.width + (size_t)at.x];
    return tile_terrain(tile) != TERRAIN_WALL;
}

// Gives the tile that it leads to, or warns.
static bool resolve(struct reader *reader, const struct reference *reference, struct point *to) {
    const struct tiles *tiles = &reader->current.map->tiles;
    const json_t *end = json_object_get(reader->current.link_ends, reference->to.text);
    struct point from = reference->from.tile;
    *to = (struct point){(int32_t)json_integer_value(json_array_get(end, 0)),
                         (int32_t)json_integer_value(json_array_get(end, 1))};
    struct rect bounds = tiles_local_bounds(tiles);
    const char *fault = !end ? "it is no object of this map"
                        : !rect_contains(bounds, from) || !rect_contains(bounds, *to)
                            ? "an end is off the map"
                        : point_equal(from, *to) ? "both ends are on one tile"
                                                 : NULL;
    reader->current.place = reference->from;
    if (fault)
        reader_warn(reader, "not honoured: the link by \"%s\" to \"%s\": %s", reference->line->name,
                    reference->to.text, fault);
    else if (!is_open(tiles, from) || !is_open(tiles, *to))
        reader_warn(reader, "the link by \"%s\" to \"%s\" is dormant: an end is on a wall",
                    reference->line->name, reference->to.text);
    return !fault;
}

// Two objects that refer to each other make one link, unless it leads one way. `made` has those so
// far as its keys.
static bool add_link(struct reader *reader, const struct reference *reference, json_t *made) {
    struct point from = reference->from.tile, to;
    if (!resolve(reader, reference, &to))
        return true;
    const struct tiles *tiles = &reader->current.map->tiles;
    struct link link = reference->line->link;
    bool swaps = !link.one_way && (from.y != to.y ? from.y > to.y : from.x > to.x);
    link.from = tiles_from_local(tiles, swaps ? to : from);
    link.to = tiles_from_local(tiles, swaps ? from : to);
    if (json_object_getn(made, (const char *)&link, sizeof link))
        return true;
    if (json_object_setn_new_nocheck(made, (const char *)&link, sizeof link, json_true()) != 0)
        return FAIL_NO_MEMORY(reader->problem);
    return reader_add_passage(reader, (struct passage){PASSAGE_LINK, .link = link});
}

bool references_finish(struct reader *reader) {
    struct current_map *current = &reader->current;
    json_t *made = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < current->references.count; i++)
        ok = add_link(reader, &current->references.items[i], made);
    current->place = (struct place){0};
    json_decref(made);
    return ok;
}
