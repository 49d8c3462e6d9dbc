// Worlds of collision flags: their kind, and the tile.* ops.
#include "common/flags/file.h"
#include "common/wire/flags.h"
#include "service/ops/op.h"

// A request's `zones` or `edits`.
struct edit_list {
    const char *name;
    bool (*read)(const msgpack_object *value, struct flag_edit *edit, struct problem *problem);
    msgpack_object_array values;
};

static struct flag_map *apply_list(struct call *call, const struct flag_map *flags,
                                   const struct edit_list *list) {
    size_t count = list->values.size;
    struct flag_edit *edits = workspace_alloc(call->workspace, count, sizeof *edits, call->problem);
    for (size_t i = 0; edits && i < count; i++) {
        if (!list->read(&list->values.ptr[i], &edits[i], call->problem)) {
            fields_fail_at(&call->fields, list->name, i);
            return NULL;
        }
    }
    return edits ? flag_map_edit(flags, edits, count, call->problem) : NULL;
}

// Takes over `flags`, which may be NULL, and returns it with the request's zones and edits.
static struct flag_map *apply_request(struct call *call, struct flag_map *flags, bool is_limited) {
    struct edit_list lists[] = {{"zones", read_flag_zone, {0}}, {"edits", read_flag_edit, {0}}};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        field_array(&call->fields, lists[i].name, OPTIONAL, &lists[i].values);
    if (!fields_finish(&call->fields)) {
        flag_map_release(flags);
        return NULL;
    }
    for (const struct edit_list *list = lists; flags && list < lists + COUNT_OF(lists); list++) {
        if (!list->values.size)
            continue;
        bool fits = !is_limited || call_check_edit_count(call, list->name, list->values.size);
        struct flag_map *next = fits ? apply_list(call, flags, list) : NULL;
        flag_map_release(flags);
        flags = next;
    }
    return flags;
}

bool op_tile_edit(struct call *call) {
    struct flag_map *next = apply_request(call, flag_map_retain(call->snapshot->state), true);
    return next && call_advance_world(call, next);
}

bool op_tile_query(struct call *call) {
    struct flag_query query;
    struct flag_answer *answer = &call->workspace->flag_answer;
    if (!field_flag_query(&call->fields, flag_query_kind_named(call->op->name), &query) ||
        !flag_answer_fill(answer, call->snapshot->state, &query, call->problem))
        return false;
    pack_flag_answer(call->reply, query.kind, answer);
    return true;
}

bool op_tile_file(struct call *call) {
    if (!call->snapshot->map)
        return FAIL(call->problem, PROBLEM_INVALID, "the world '%.*s' is over no flag file",
                    STRING_ARGUMENTS(call->world));
    const struct flag_map *file = call->snapshot->map->flags;
    int64_t size = (int64_t)file->mapping_size, offset = 0, count = 0;
    field_int(&call->fields, "offset", OPTIONAL, 0, size, &offset);
    field_int(&call->fields, "count", OPTIONAL, 0, INT64_MAX, &count);
    if (!fields_finish(&call->fields))
        return false;
    if (count > MAX_FILE_PIECE)
        return FAIL(call->problem, PROBLEM_TOO_LARGE, "count: one reply holds at most %d bytes",
                    MAX_FILE_PIECE);
    pack_hash(record_key(call->reply, "hash"), flag_file_hash(file));
    pack_int(record_key(call->reply, "size"), size);
    pack_binary(record_key(call->reply, "bytes"), (const char *)file->mapping + offset,
                (size_t)MIN(count, size - offset));
    call_pack_image(call);
    return true;
}

static void *create(struct call *call, struct served_map *map) {
    struct flag_map *bare =
        flag_map_new(map ? map->flags : NULL, call->session->world_quota, call->problem);
    return apply_request(call, bare, false);
}

static void *of_map(struct served_map *map) {
    return flag_map_retain(map->flags);
}

static struct hash map_hash(const struct served_map *map) {
    return flag_file_hash(map->flags);
}

static void release(void *state) {
    flag_map_release(state);
}

const struct world_type FLAG_WORLD = {"flags", create, of_map, map_hash, release};
