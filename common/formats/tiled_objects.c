// Tiled's objects, with their templates: those on layers, and the collision shapes of tiles.
#include <math.h>
#include <string.h>

#include "common/formats/references.h"
#include "common/formats/tiled.h"
#include "common/formats/tiled_data.h"

// An object, with what it takes over from its template.
struct object {
    json_t *json;
    json_t *properties;
    struct tiled_tile tile; // if it shows one
    struct outline outline;
};

// With its flips, or 0. Some exporters write a flipped tile as a negative number.
static uint32_t tile_id_of(const json_t *object) {
    double id = member_number(object, "gid", 0);
    return id >= INT32_MIN && id <= UINT32_MAX ? (uint32_t)(int64_t)id : 0;
}

// A template counts tile ids in a tileset of its own, which it names from its own folder.
static bool take_template_tile(struct reader *reader, const char *path, const json_t *template,
                               struct tiled_tile *tile) {
    const json_t *tileset = json_object_get(template, "tileset");
    const char *source = member_string(tileset, "source");
    if (!*source)
        return true;
    char *beside = path_beside(path, source);
    bool ok = (beside || FAIL_NO_MEMORY(reader->problem)) &&
              document_load_cached(reader, beside, &tile->tileset);
    free(beside);
    if (!ok)
        return false;
    uint32_t id = tile_id_of(json_object_get(template, "object"));
    double own_id = (id & TILE_ID_MASK) - member_number(tileset, "firstgid", 1);
    tile->flips = id >> TILE_FLIPS_SHIFT;
    json_t *next;
    size_t i = 0;
    for (; (next = member_item(tile->tileset, "tiles", i)); i++)
        if (member_number(next, "id", NAN) == own_id)
            tile->json = next;
    return reader_spend(reader, ITEM_WORK * (int64_t)i);
}

static bool take_template(struct reader *reader, const char *path, struct object *object) {
    json_t *template;
    if (!document_load_cached(reader, path, &template) ||
        !take_template_tile(reader, path, template, &object->tile))
        return false;
    json_t *model = json_object_get(template, "object");
    if (json_is_object(model) && json_object_update_missing(object->json, model) != 0)
        return FAIL_NO_MEMORY(reader->problem);
    return reader_spend(reader, document_work(model)) &&
           gather_properties(model, object->properties, reader->problem);
}

// The caller owes object_free(), even on failure.
static bool object_init(const struct tiled *tiled, json_t *own, struct object *object) {
    struct reader *reader = tiled->reader;
    *object = (struct object){.json = json_copy(own), .properties = json_object()};
    const char *template = member_string(own, "template");
    if (!object->json)
        return FAIL_NO_MEMORY(reader->problem);
    if (*template && !take_template(reader, template, object))
        return false;
    if (tile_id_of(own))
        object->tile = tilesets_find(tiled, tile_id_of(own));
    return reader_spend(reader, ITEM_WORK + document_work(own)) &&
           gather_properties(own, object->properties, reader->problem);
}

static void object_free(struct object *object) {
    json_decref(object->json);
    json_decref(object->properties);
    ARRAY_FREE(&object->outline);
}

// JSON has an array of {x, y}, and XML has "points", such as "0,0 16,0 8,12".
static bool read_points(struct reader *reader, const json_t *json, struct outline *outline) {
    const json_t *point;
    for (size_t i = 0; (point = json_array_get(json, i)); i++)
        if (!ARRAY_PUSH(outline, (struct vertex){member_number(point, "x", 0),
                                                 member_number(point, "y", 0)}))
            return false;
    struct text rest = text_of(member_string(json, "points"));
    bool has_faults = false;
    for (struct text pair; (pair = text_cut_word(&rest)).length;) {
        struct vertex vertex;
        if (!text_to_number(text_cut(&pair, ','), &vertex.x) || !text_to_number(pair, &vertex.y))
            has_faults = true;
        else if (!ARRAY_PUSH(outline, vertex))
            return false;
    }
    if (has_faults)
        reader_warn(reader, "not honoured: points of shapes in \"%s\" that are not written as X,Y",
                    reader->current.place.layer);
    return true;
}

// In pixels from the object's position, before it is turned.
static bool read_outline(struct reader *reader, const json_t *json, struct outline *outline) {
    outline->is_open = has_member(json, "polyline");
    if (outline->is_open || has_member(json, "polygon"))
        return read_points(reader, json_object_get(json, outline->is_open ? "polyline" : "polygon"),
                           outline);
    struct vertex size = {member_number(json, "width", 0), member_number(json, "height", 0)};
    struct vertex radius = {0, 0};
    if (has_member(json, "ellipse"))
        radius = (struct vertex){size.x / 2, size.y / 2};
    else if (has_member(json, "capsule"))
        radius.x = radius.y = MIN(size.x, size.y) / 2;
    return outline_add_box(outline, size, radius);
}

// Turns what is on the screen about 0, 0, and moves that to the object's position.
static struct affine placement_of(const json_t *json, struct affine pixels_to_screen) {
    struct vertex position =
        affine_apply(pixels_to_screen,
                     (struct vertex){member_number(json, "x", 0), member_number(json, "y", 0)});
    return affine_then(affine_turn(member_number(json, "rotation", 0)),
                       affine_shift(position.x, position.y));
}

// Gives an object that shows no tile its outline. `place` takes the screen to tiles.
static bool trace_shape(struct reader *reader, struct object *object,
                        struct affine pixels_to_screen, struct affine place) {
    if (!read_outline(reader, object->json, &object->outline))
        return FAIL_NO_MEMORY(reader->problem);
    struct affine to_screen =
        affine_then(pixels_to_screen, placement_of(object->json, pixels_to_screen));
    outline_transform(&object->outline, affine_then(to_screen, place));
    return reader_spend(reader, ITEM_WORK * (int64_t)object->outline.count);
}

// An object with no class goes by its tile's, or else by its name.
static void add_object_marks(struct classifier *classifier, const struct object *object) {
    const char *class = declared_class(object->json);
    if (!*class)
        class = declared_class(object->tile.json);
    classifier_add_class(classifier, SCOPE_CLASS,
                         *class ? class : member_string(object->json, "name"));
    classifier_add_properties(classifier, SCOPE_OBJECT, object->properties);
}

// ---- The collision shapes of tiles --------------------------------------------------------------

static bool stamp_shape(const struct tiled *tiled, const struct editor_layer *layer,
                        const json_t *group, const struct object *object, struct stamp *stamp) {
    struct classifier classifier = {tiled->reader, .layer = layer};
    struct default_rule rule = WALL_RULE;
    rule.subject = "collision shapes of tiles";
    classifier_add_mark(&classifier, SCOPE_LAYER, (struct mark){MARK_SHAPE, .number = NAN}, rule);
    add_object_marks(&classifier, object);
    add_properties_of(&classifier, SCOPE_LAYER_PROPERTY, group);
    classifier_add_class(&classifier, SCOPE_LAYER_PROPERTY, member_string(group, "class"));
    struct classification result;
    return classifier_finish(&classifier, &result) &&
           stamp_add_shape(tiled->reader, stamp, result.type, &object->outline);
}

bool stamp_tile_shapes(const struct tiled *tiled, const struct editor_layer *layer,
                       const struct tiled_tile *tile, struct affine place, struct stamp *stamp) {
    // An isometric tileset has its shapes on one cell of its own grid, at the picture's foot.
    struct affine pixels_to_screen = affine_shift(0, 0);
    const json_t *grid = json_object_get(tile->tileset, "grid");
    if (strcmp(member_string(grid, "orientation"), "isometric") == 0) {
        double width = member_number(grid, "width", 1), height = member_number(grid, "height", 1);
        pixels_to_screen = isometric_projection(width, height);
        place = affine_then(affine_shift(width / 2, picture_size(tiled, tile).y - height), place);
    }
    json_t *group = json_object_get(tile->json, "objectgroup"), *own;
    bool ok = true;
    for (size_t i = 0; ok && (own = member_item(group, "objects", i)); i++) {
        if (has_member(own, "template")) {
            ok = reader_spend(tiled->reader, MARK_WORK);
            reader_warn(tiled->reader,
                        "not honoured: collision shapes of tiles in \"%s\" that come from a "
                        "template: detach them",
                        layer->path);
        } else if (json_is_object(own)) {
            struct object object;
            ok = object_init(tiled, own, &object) &&
                 trace_shape(tiled->reader, &object, pixels_to_screen, place) &&
                 stamp_shape(tiled, layer, group, &object, stamp);
            object_free(&object);
        }
    }
    return ok;
}

// ---- Objects on layers --------------------------------------------------------------------------

// Where a tile object's position lies in its box, from 0 to 1 on each axis.
static struct vertex anchor_of(const struct tiled *tiled, const struct tiled_tile *tile) {
    static const char *const NAMES[3][3] = {{"topleft", "top", "topright"},
                                            {"left", "center", "right"},
                                            {"bottomleft", "bottom", "bottomright"}};
    const char *alignment = member_string(tile->tileset, "objectalignment");
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++)
            if (strcmp(alignment, NAMES[y][x]) == 0)
                return (struct vertex){x / 2.0, y / 2.0};
    return (struct vertex){tiled->is_isometric ? 0.5 : 0, 1};
}

// Gives a tile object the outline of its picture. `*place` takes the screen to tiles, and then the
// picture's pixels.
static bool trace_picture(const struct tiled *tiled, struct object *object, struct affine *place) {
    struct vertex picture = picture_size(tiled, &object->tile);
    struct vertex size = {member_number(object->json, "width", 0),
                          member_number(object->json, "height", 0)};
    size = (struct vertex){size.x ? size.x : picture.x, size.y ? size.y : picture.y};
    struct vertex anchor = anchor_of(tiled, &object->tile);
    struct affine to_anchor =
        affine_then(picture_to_box(tiled, &object->tile, size),
                    affine_shift(-anchor.x * size.x, (1 - anchor.y) * size.y));
    *place = affine_then(
        affine_then(to_anchor, placement_of(object->json, tiled->pixels_to_screen)), *place);
    if (!outline_add_box(&object->outline, picture, (struct vertex){0, 0}))
        return FAIL_NO_MEMORY(tiled->reader->problem);
    outline_transform(&object->outline, *place);
    return true;
}

// A colliding tile that is placed as an object is often a coin or an enemy, unless it has shapes.
static void add_object_tile_marks(struct classifier *classifier, const struct tiled_tile *tile) {
    size_t first = classifier->count;
    add_tile_marks(classifier, tile, false);
    for (size_t i = first; i < classifier->count; i++) {
        struct default_rule *rule = &classifier->items[i].rule;
        if (tile_type_is_wall(&rule->type) ? !classifier->shapes
                                           : rule->type.fences || rule->type.has_ways)
            *rule = (struct default_rule){
                .unsupported = "it is on tiles that are placed as objects, which may move; name "
                               "their layer or class in the legend if they don't"};
    }
}

static bool put_object(const struct tiled *tiled, const struct editor_layer *layer,
                       const struct object *object, struct affine place) {
    struct reader *reader = tiled->reader;
    struct classifier classifier = {reader, layer, .flips = object->tile.flips};
    struct classification result;
    add_object_marks(&classifier, object);
    add_object_tile_marks(&classifier, &object->tile);
    add_layer_marks(&classifier);
    if (!classifier_finish(&classifier, &result))
        return false;
    if (tiled->is_slanted && tile_id_of(object->json) && !tile_type_is_empty(&result.type))
        reader_warn(reader,
                    "not honoured: tile objects in \"%s\": on a slanted grid, a picture doesn't "
                    "tell which tiles it stands on, so give the tile a collision shape",
                    layer->path);
    else if (!stamp_put_shape(reader, result.type, &object->outline))
        return false;
    struct stamp stamp = {0};
    bool ok =
        !result.has_shapes || (stamp_tile_shapes(tiled, layer, &object->tile, place, &stamp) &&
                               stamp_put(reader, &stamp, (struct point){0, 0}));
    ARRAY_FREE(&stamp);
    return ok;
}

static bool raster_object(const struct tiled *tiled, const struct editor_layer *layer,
                          struct object *object) {
    struct reader *reader = tiled->reader;
    struct rect bounds = reader->current.map->tiles.bounds;
    struct affine place = affine_then(
        affine_then(affine_shift(layer->offset_x, layer->offset_y), tiled->screen_to_tiles),
        affine_shift(-bounds.x, -bounds.y));
    if (tile_id_of(object->json) ? !trace_picture(tiled, object, &place)
                                 : !trace_shape(reader, object, tiled->pixels_to_screen, place))
        return false;
    struct vertex centre = outline_centre(&object->outline);
    if (tile_id_of(object->json) && tiled->is_slanted) { // it stands on the cell at its foot
        struct vertex size = picture_size(tiled, &object->tile);
        centre =
            affine_apply(place, (struct vertex){size.x / 2, size.y - tiled->tile_height / 2.0});
    }
    reader->current.place =
        (struct place){layer->path, true, tile_under(centre), member_number(object->json, "id", 0)};
    return references_add_object(reader, layer, json_object_get(object->json, "id"),
                                 object->properties) &&
           (has_member(object->json, "text") || editor_layer_is_ignored(reader, layer) ||
            put_object(tiled, layer, object, place));
}

bool raster_objects(const struct tiled *tiled, const struct editor_layer *layer) {
    json_t *own;
    bool ok = true;
    for (size_t i = 0; ok && (own = member_item(layer->json, "objects", i)); i++) {
        if (!json_is_object(own))
            continue;
        struct object object;
        tiled->reader->current.place.has_tile = false;
        ok = object_init(tiled, own, &object) && raster_object(tiled, layer, &object);
        object_free(&object);
    }
    return ok;
}
