// The ops on maps: uploading, dropping, and reading one back.
#include <inttypes.h>

#include "common/formats/letters.h"
#include "service/ops/op.h"

// An upload's rows are read about a millisecond's worth at a time, so that others get their turns.
enum { TILES_PER_TURN = 1 << 19 };

// The fields of map.put.
struct drawing {
    msgpack_object_array rows;
    struct point origin;
    struct letters letters;
    struct indexed_profiles index;
    bool has_index;
};

static bool read_meaning(const msgpack_object_kv *pair, struct letters *letters,
                         struct problem *problem) {
    const char *open = TERRAIN_NAMES[TERRAIN_OPEN];
    msgpack_object_str letter, terrain = {(uint32_t)strlen(open), open};
    int obstacle = OBSTACLE_NONE;
    if (!read_string(&pair->key, &letter, problem))
        return false;
    struct fields fields = fields_open(&pair->val, problem);
    field_string(&fields, "terrain", OPTIONAL, &terrain);
    field_choice(&fields, "obstacle", OPTIONAL, OBSTACLE_NAMES, OBSTACLE_COUNT, &obstacle);
    if (!fields_finish(&fields)) {
        problem_locate(problem, "%.*s", STRING_ARGUMENTS(letter));
        return false;
    }
    return letters_define(letters, letter.ptr, letter.size, terrain.ptr, terrain.size, obstacle,
                          problem);
}

static void field_legend(struct call *call, struct letters *letters) {
    msgpack_object_map legend = {0};
    letters_init(letters, &call->session->resources->settings->terrains);
    field_map(&call->fields, "legend", OPTIONAL, &legend);
    for (uint32_t i = 0; i < legend.size && !call->fields.failed; i++)
        if (!read_meaning(&legend.ptr[i], letters, call->problem))
            fields_fail(&call->fields, "legend");
}

static bool field_index(struct call *call, struct indexed_profiles *index) {
    msgpack_object_array names;
    if (!field_array(&call->fields, "index", OPTIONAL, &names))
        return false;
    if (names.size > MAX_INDEXED_PROFILES) {
        problem_set(call->problem, PROBLEM_TOO_LARGE, "more than %d profiles",
                    MAX_INDEXED_PROFILES);
        return fields_fail(&call->fields, "index");
    }
    for (index->count = 0; index->count < names.size; index->count++) {
        index->items[index->count] = call_named_profile(call, &names.ptr[index->count]);
        if (!index->items[index->count])
            return fields_fail(&call->fields, "index");
    }
    return true;
}

static bool read_drawing(struct call *call, struct drawing *drawing) {
    field_array(&call->fields, "rows", REQUIRED, &drawing->rows);
    field_point(&call->fields, "origin", OPTIONAL, &drawing->origin);
    field_legend(call, &drawing->letters);
    drawing->has_index = field_index(call, &drawing->index);
    return fields_finish(&call->fields);
}

static bool begin_tiles(struct call *call, const struct drawing *drawing, struct tiles *tiles) {
    msgpack_object_str top = {0};
    if (drawing->rows.size && !read_string(&drawing->rows.ptr[0], &top, call->problem))
        return fields_fail_at(&call->fields, "rows", 0);
    struct rect bounds = {drawing->origin.x, drawing->origin.y, (int32_t)top.size,
                          (int32_t)drawing->rows.size};
    return tiles_init(tiles, bounds, &drawing->letters.terrains, call->problem) ||
           fields_fail(&call->fields, "rows");
}

static bool read_some_rows(struct call *call, const struct drawing *drawing, struct own_map *own) {
    if (!own->tiles.cells && !begin_tiles(call, drawing, &own->tiles))
        return false;
    struct rect bounds = own->tiles.bounds;
    int32_t end = MIN(bounds.height, own->rows_read + TILES_PER_TURN / bounds.width);
    for (; own->rows_read < end; own->rows_read++) {
        msgpack_object_str row;
        if (!read_string(&drawing->rows.ptr[own->rows_read], &row, call->problem) ||
            !letters_read_row(&drawing->letters, row.ptr, row.size, &own->tiles, own->rows_read,
                              call->problem))
            return fields_fail_at(&call->fields, "rows", (size_t)own->rows_read);
    }
    return true;
}

// Takes the upload as far as it can go now.
static bool advance_upload(struct call *call, const struct drawing *drawing, struct own_map *own) {
    struct session *session = call->session;
    if (!own->upload) {
        if (!read_some_rows(call, drawing, own))
            return false;
        call->pauses = own->rows_read < own->tiles.bounds.height;
        if (call->pauses)
            return true;
        own->upload =
            upload_start(catalog_uploads(session->resources->catalog), &own->tiles,
                         drawing->has_index ? &drawing->index : NULL, session->upload_quota,
                         session->wake, session->wake_context, call->problem);
    }
    if (!own->upload || !upload_is_done(own->upload))
        return own->upload;
    own->served = upload_result(own->upload, call->problem);
    return own->served;
}

static bool is_usable(struct call *call) {
    struct served_map *map = session_map(call->session, call->map, call->problem);
    bool exists = map;
    served_map_release(map);
    return exists;
}

// It is run again and again until the map is ready. Its name is held meanwhile, so an unfinished
// upload of that name can only be its own.
bool op_map_put(struct call *call) {
    struct drawing drawing = {0};
    if (!read_drawing(call, &drawing))
        return false;
    struct own_map *own = session_own_map(call->session, call->map);
    if ((!own || own->served) && is_usable(call))
        return FAIL(call->problem, PROBLEM_EXISTS, "there is a map named '%.*s' already",
                    STRING_ARGUMENTS(call->map));
    own = own ? own : session_add_map(call->session, call->map, call->problem);
    if (!own || !advance_upload(call, &drawing, own)) {
        session_drop_map(call->session, call->map);
        return false;
    }
    call->waits = !own->served;
    if (own->served)
        pack_hash(record_key(call->reply, "hash"), map_content(own->served->map));
    return true;
}

bool op_map_drop(struct call *call) {
    if (!fields_finish(&call->fields) || !is_usable(call))
        return false;
    if (!session_own_map(call->session, call->map))
        return FAIL(call->problem, PROBLEM_DENIED,
                    "the map '%.*s' is the service's, and only an upload can be dropped",
                    STRING_ARGUMENTS(call->map));
    session_drop_map(call->session, call->map);
    return true;
}

bool op_map_info(struct call *call) {
    if (!fields_finish(&call->fields))
        return false;
    const struct served_map *served = call->snapshot->map;
    const struct tiles *tiles = map_tiles(served->map);
    struct record reply = call->reply;
    pack_hash(record_key(reply, "hash"), map_content(served->map));
    pack_int(record_key(reply, "width"), tiles->bounds.width);
    pack_int(record_key(reply, "height"), tiles->bounds.height);
    pack_point(record_key(reply, "origin"), (struct point){tiles->bounds.x, tiles->bounds.y});
    pack_terrains(record_key(reply, "terrains"), &tiles->terrains);
    call_pack_image(call);
    return true;
}

void call_pack_image(struct call *call) {
    const char *path = call->snapshot->map->image_path;
    if (path && call->session->is_local)
        pack_text(record_key(call->reply, "image"), path);
}

bool op_map_tiles(struct call *call) {
    const struct map *map = call->snapshot->map->map;
    const struct tiles *tiles = map_tiles(map);
    int64_t width = tiles->bounds.width, height = tiles->bounds.height, first = 0, count = 0;
    field_int(&call->fields, "first_row", REQUIRED, 0, height - 1, &first);
    field_int(&call->fields, "row_count", REQUIRED, 1, height - first, &count);
    if (!fields_finish(&call->fields))
        return false;
    if (count * width > MAX_TILES_PIECE)
        return FAIL(call->problem, PROBLEM_TOO_LARGE,
                    "row_count: one reply holds at most %" PRId64 " rows of this map",
                    MAX_TILES_PIECE / width);
    pack_hash(record_key(call->reply, "hash"), map_content(map));
    pack_binary(record_key(call->reply, "tiles"), tiles->cells + first * width,
                (size_t)(count * width));
    return true;
}
