// Tiled's objects. Every shape with an area becomes a polygon, and takes the tiles whose centres it
// covers. For a rectangle, that is to snap each edge to the nearest grid line.
#include <math.h>
#include <string.h>

#include "common/formats/tiled.h"

enum { ELLIPSE_CORNERS = 64 };

struct outline {
    ARRAY_OF(struct corner);
};

// An object, with what it takes over from its template and its tile.
struct object {
    json_t *json; // its own members, and the template's
    json_t *properties;
    json_t *tileset, *tile; // if it shows a tile
};

static bool add_corner(struct outline *outline, double x, double y) {
    return ARRAY_PUSH(outline, (struct corner){x, y});
}

// JSON has an array of {x, y}, and XML has "points", such as "0,0 16,0 8,12".
static bool trace_polygon(const json_t *polygon, struct outline *outline) {
    const json_t *point;
    for (size_t i = 0; (point = json_array_get(polygon, i)); i++)
        if (!add_corner(outline, member_number(point, "x", 0), member_number(point, "y", 0)))
            return false;
    for (struct text rest = text_of(member_string(polygon, "points")); rest.length;) {
        struct text pair = text_cut_word(&rest);
        double x, y;
        if (text_to_number(text_cut(&pair, ','), &x) && text_to_number(pair, &y) &&
            !add_corner(outline, x, y))
            return false;
    }
    return true;
}

// Where the object's position lies in its box, from 0 to 1 on each axis.
static struct corner anchor_of(const struct object *object) {
    if (!json_object_get(object->json, "gid"))
        return (struct corner){0, 0};
    const char *alignment = member_string(object->tileset, "objectalignment");
    if (!*alignment || strcmp(alignment, "unspecified") == 0)
        return (struct corner){0, 1};
    double x = strstr(alignment, "left") ? 0 : strstr(alignment, "right") ? 1 : 0.5;
    double y = strstr(alignment, "top") ? 0 : strstr(alignment, "bottom") ? 1 : 0.5;
    return (struct corner){x, y};
}

static bool has_member(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    return member && !json_is_false(member) && !json_is_null(member);
}

// In pixels from the object's position, before it is turned.
static bool trace(const struct object *object, struct outline *outline) {
    if (has_member(object->json, "polygon"))
        return trace_polygon(json_object_get(object->json, "polygon"), outline);
    const json_t *json = object->json;
    double width = member_number(json, "width", member_number(object->tileset, "tilewidth", 0));
    double height = member_number(json, "height", member_number(object->tileset, "tileheight", 0));
    bool is_round = has_member(json, "ellipse");
    struct corner anchor = anchor_of(object);
    for (int i = 0; i < (is_round ? ELLIPSE_CORNERS : 4); i++) {
        double angle = 2 * M_PI * i / ELLIPSE_CORNERS;
        double x = is_round ? (1 + cos(angle)) / 2 : i == 1 || i == 2;
        double y = is_round ? (1 + sin(angle)) / 2 : i >= 2;
        if (!add_corner(outline, (x - anchor.x) * width, (y - anchor.y) * height))
            return false;
    }
    return true;
}

// On an isometric map, objects are measured along the grid's axes, with the tile's height as the
// side of a tile on both. But Tiled turns objects and shifts layers on the screen.
static struct corner to_screen(const struct tiled *tiled, struct corner pixel) {
    if (!tiled->is_isometric)
        return pixel;
    return (struct corner){(pixel.x - pixel.y) * tiled->tile_width / tiled->tile_height / 2,
                           (pixel.x + pixel.y) / 2};
}

static struct corner screen_to_tiles(const struct tiled *tiled, struct corner screen) {
    double x = screen.x / tiled->tile_width, y = screen.y / tiled->tile_height;
    return tiled->is_isometric ? (struct corner){y + x, y - x} : (struct corner){x, y};
}

// Turns the outline about the object's position, and puts it on the map's tiles.
static void place(const struct tiled *tiled, const struct layer *layer, const json_t *object,
                  struct rect bounds, struct outline *outline) {
    struct corner position = to_screen(
        tiled, (struct corner){member_number(object, "x", 0), member_number(object, "y", 0)});
    double angle = member_number(object, "rotation", 0) * M_PI / 180;
    for (size_t i = 0; i < outline->count; i++) {
        struct corner from = to_screen(tiled, outline->items[i]);
        struct corner screen = {
            layer->offset_x + position.x + from.x * cos(angle) - from.y * sin(angle),
            layer->offset_y + position.y + from.x * sin(angle) + from.y * cos(angle)};
        struct corner tile = screen_to_tiles(tiled, screen);
        outline->items[i] = (struct corner){tile.x - bounds.x, tile.y - bounds.y};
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
              document_link(reader, beside, &object->tileset);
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
    if (!document_link(reader, path, &template) ||
        !take_template_tile(reader, path, template, object))
        return false;
    json_t *model = json_object_get(template, "object");
    if (json_is_object(model) && json_object_update_missing(object->json, model) != 0)
        return FAIL_NO_MEMORY(reader->problem);
    return reader_spend(reader, ITEM_WORK * (int64_t)json_object_size(model)) &&
           tiled_gather_properties(model, object->properties, reader->problem);
}

static bool complete(struct reader *reader, const struct tiled *tiled, const json_t *own,
                     struct object *object) {
    const char *template = member_string(own, "template");
    if (*template && !take_template(reader, template, object))
        return false;
    double gid = member_number(own, "gid", 0);
    if (gid > 0 && gid <= UINT32_MAX) {
        uint32_t id = (uint32_t)gid & TILE_ID_MASK;
        const struct tileset *tileset = tiled_find_tileset(tiled, id);
        object->tileset = tileset ? tileset->json : NULL;
        object->tile = tiled_find_tile(tileset, id);
    }
    return tiled_gather_properties(own, object->properties, reader->problem);
}

// A colliding tile that is placed as an object is often a crate or an enemy, which moves.
static bool add_tile_properties(struct reader *reader, const struct object *object,
                                struct brush *brush) {
    json_t *properties = json_object(), *value;
    bool ok = tiled_gather_properties(object->tile, properties, reader->problem);
    struct meaning before = brush_meaning(brush);
    const char *name;
    json_object_foreach(properties, name, value) {
        struct mark mark = property_mark(name, value);
        struct usual usual = usual_for_property(&mark);
        if (meaning_is_wall(&usual.meaning) && !meaning_is_wall(&before))
            usual.trouble = "it is on tiles that are placed as objects, which may move; name "
                            "their layer or class in the legend if they don't";
        if (!json_object_get(object->properties, name))
            brush_add(reader, brush, mark, usual);
    }
    json_decref(properties);
    return ok;
}

// An object with no class goes by its tile's, or else by its name.
static const char *class_of(const struct object *object) {
    if (*tiled_class(object->json))
        return tiled_class(object->json);
    return *tiled_class(object->tile) ? tiled_class(object->tile)
                                      : member_string(object->json, "name");
}

static bool paint_shape(struct reader *reader, const struct tiled *tiled,
                        const struct object *object, const struct brush *brush) {
    const char *path = brush->layer->path;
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
    struct outline outline = {0};
    bool ok = trace(object, &outline) || FAIL_NO_MEMORY(reader->problem);
    place(tiled, brush->layer, object->json, reader->draft.map->tiles.bounds, &outline);
    ok = ok && reader_spend(reader, ITEM_WORK * (int64_t)outline.count) &&
         paint_polygon(reader, brush, outline.items, outline.count);
    free(outline.items);
    return ok;
}

static bool paint_object(struct reader *reader, const struct tiled *tiled,
                         const struct layer *layer, const struct object *object) {
    struct brush brush = brush_on(reader, layer);
    if (!tiled_add_marks(reader, &brush, class_of(object), object->properties) ||
        !add_tile_properties(reader, object, &brush) || !reader_spend(reader, 1))
        return false;
    struct meaning meaning = brush_meaning(&brush);
    return meaning_is_nothing(&meaning) || paint_shape(reader, tiled, object, &brush);
}

bool tiled_paint_objects(struct reader *reader, const struct tiled *tiled,
                         const struct layer *layer) {
    json_t *own;
    bool ok = true;
    for (size_t i = 0; ok && (own = member_item(layer->json, "objects", i)); i++) {
        if (!json_is_object(own) || has_member(own, "text"))
            continue;
        struct object object = {.json = json_copy(own), .properties = json_object()};
        ok = (object.json || FAIL_NO_MEMORY(reader->problem)) &&
             complete(reader, tiled, own, &object) && paint_object(reader, tiled, layer, &object);
        json_decref(object.json);
        json_decref(object.properties);
    }
    return ok;
}
