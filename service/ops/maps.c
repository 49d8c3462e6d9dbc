// The ops on maps: uploading, dropping, and reading one back.
#include <inttypes.h>

#include "common/formats/letters.h"
#include "common/grid/map_passages.h"
#include "service/ops/op.h"

enum { TILES_PER_WORK = 64, PASSAGE_WORK = 8 }; // of a work budget, in reading them

// A map.put, from its fields to its map.
struct put {
    struct continuation continuation;
    struct list_field rows, passages;
    struct point origin;
    struct letters letters;
    struct indexed_profiles index;
    bool has_index;
    struct upload *upload; // from the first row on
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

static struct rect bounds_of(const struct put *put, uint32_t width) {
    return (struct rect){put->origin.x, put->origin.y, (int32_t)width,
                         (int32_t)put->rows.items.size};
}

static bool check_bounds(struct call *call, struct rect bounds) {
    return tiles_check_bounds(bounds, call->problem) || fields_fail(&call->fields, "rows");
}

static bool read_fields(struct call *call, struct put *put) {
    put->rows = field_list(call, "rows", REQUIRED);
    put->passages = field_list(call, "passages", OPTIONAL);
    field_point(&call->fields, "origin", OPTIONAL, &put->origin);
    field_legend(call, &put->letters);
    put->has_index = field_index(call, &put->index);
    return fields_finish(&call->fields) &&
           (check_passage_count(put->passages.items.size, call->problem) ||
            fields_fail(&call->fields, "passages")) &&
           (put->rows.items.size > 0 || check_bounds(call, bounds_of(put, 0)));
}

static bool open_upload(struct call *call, struct put *put, uint32_t width) {
    struct rect bounds = bounds_of(put, width);
    if (!check_bounds(call, bounds))
        return false;
    put->upload =
        upload_new(catalog_uploads(call->session->resources->catalog), &call->session->uploader,
                   bounds, &put->letters.terrains, call->problem);
    return put->upload &&
           upload_reserve_passages(put->upload, put->passages.items.size, call->problem);
}

static bool read_row(struct call *call, struct put *put) {
    int32_t y = (int32_t)put->rows.items.index;
    msgpack_object value;
    msgpack_object_str row;
    if (!list_field_next(call, &put->rows, &value) || !read_string(&value, &row, call->problem))
        return list_field_fail(call, &put->rows);
    call->budget -= 1 + row.size / TILES_PER_WORK;
    return (put->upload || open_upload(call, put, row.size)) &&
           (letters_read_row(&put->letters, row.ptr, row.size, upload_tiles(put->upload), y,
                             call->problem) ||
            list_field_fail(call, &put->rows));
}

static bool read_next_passage(struct call *call, struct put *put) {
    size_t index = put->passages.items.index;
    struct passage *passage = &upload_passages(put->upload)[index];
    msgpack_object value;
    call->budget -= PASSAGE_WORK;
    if (!list_field_next(call, &put->passages, &value) ||
        !read_passage(&value, passage, call->problem))
        return list_field_fail(call, &put->passages);
    return passage_check(passage, index, upload_tiles(put->upload), call->problem);
}

static bool has_more(const struct put *put) {
    return list_field_has_next(&put->rows) || list_field_has_next(&put->passages);
}

static bool read_some(struct call *call, struct put *put) {
    while (call->budget > 0 && has_more(put))
        if (!(list_field_has_next(&put->rows) ? read_row : read_next_passage)(call, put))
            return false;
    call->pauses = has_more(put);
    call->waits = !call->pauses;
    return call->pauses ||
           upload_submit(put->upload, put->has_index ? &put->index : NULL, call->problem);
}

static bool take_result(struct call *call, struct put *put) {
    call->waits = !upload_is_done(put->upload);
    if (call->waits)
        return true;
    struct served_map *served = upload_result(put->upload, call->problem);
    *session_own_map(call->session, call->map) = served;
    if (served)
        pack_hash(record_key(call->reply, "hash"), map_content(served->map));
    return served;
}

static bool resume_put(struct call *call) {
    struct put *put = CONTAINER_OF(call->continuation, struct put, continuation);
    bool goes_well = has_more(put) ? read_some(call, put) : take_result(call, put);
    if (!goes_well)
        session_drop_map(call->session, call->map);
    return goes_well;
}

static void destroy_put(struct continuation *continuation) {
    struct put *put = CONTAINER_OF(continuation, struct put, continuation);
    upload_free(put->upload);
    free(put);
}

static bool is_usable(struct call *call) {
    struct served_map *map = session_map(call->session, call->map, call->problem);
    bool exists = map;
    served_map_release(map);
    return exists;
}

bool op_map_put(struct call *call) {
    struct put *put = malloc(sizeof *put);
    if (!put)
        return FAIL_NO_MEMORY(call->problem);
    *put = (struct put){.continuation = {resume_put, destroy_put}};
    call->continuation = &put->continuation;
    if (!read_fields(call, put))
        return false;
    if (is_usable(call))
        return FAIL(call->problem, PROBLEM_EXISTS, "there is a map named '%.*s' already",
                    STRING_ARGUMENTS(call->map));
    return session_add_map(call->session, call->map, call->problem) && resume_put(call);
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

// The front end holds a good one until its time: see request_is_watch().
bool op_map_watch(struct call *call) {
    return fields_finish(&call->fields);
}

bool op_map_info(struct call *call) {
    if (!fields_finish(&call->fields))
        return false;
    const struct served_map *served = call->snapshot->map;
    const struct tiles *tiles = map_tiles(served->map);
    struct record reply = call->reply;
    pack_hash(record_key(reply, "hash"), map_content(served->map));
    pack_layout(reply, tiles);
    if (tiles->passages)
        pack_unsigned(record_key(reply, "passage_count"), tiles->passages->count);
    call_pack_image(call);
    return true;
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

bool op_map_passages(struct call *call) {
    const struct map *map = call->snapshot->map->map;
    const struct map_passages *own = map_tiles(map)->passages;
    int64_t total = own ? (int64_t)own->count : 0, first = 0;
    field_int(&call->fields, "first", OPTIONAL, 0, total, &first);
    if (!fields_finish(&call->fields))
        return false;
    pack_hash(record_key(call->reply, "hash"), map_content(map));
    pack_passages(record_key(call->reply, "passages"), own ? own->items + first : NULL,
                  (size_t)MIN(total - first, MAX_PASSAGES_PIECE));
    return true;
}
