// The ops that make and drop worlds of any kind.
#include <inttypes.h>

#include "service/ops/op.h"

void *map_state(struct served_map *map, msgpack_object_str name, const struct world_type *type,
                struct problem *problem) {
    void *state = type->of_map(map);
    if (!state)
        problem_set(problem, PROBLEM_INVALID, "'%.*s' is not a %s map", STRING_ARGUMENTS(name),
                    type->name);
    return state;
}

bool call_check_edit_count(struct call *call, const char *name, size_t count) {
    int64_t most = call->session->resources->settings->edits_per_request;
    return count <= (size_t)most ||
           FAIL(call->problem, PROBLEM_TOO_LARGE,
                "%s: %zu are more than the %" PRId64 " that one request may have", name, count,
                most);
}

bool call_advance_world(struct call *call, void *state) {
    struct snapshot *before = call->snapshot;
    struct snapshot *after =
        snapshot_new(before->type, state, before->map, before->version + 1, call->problem);
    if (!after)
        return false;
    call->snapshot = *session_world(call->session, call->world, call->problem) = after;
    snapshot_release(before);
    return true;
}

static const struct world_type *field_type(struct fields *fields) {
    const char *names[8];
    int count = 0, choice = 0;
    for (; count < (int)COUNT_OF(names) && WORLD_TYPES[count]; count++)
        names[count] = WORLD_TYPES[count]->name;
    field_choice(fields, "kind", OPTIONAL, names, count, &choice);
    return WORLD_TYPES[choice];
}

// `expected` may be NULL.
static bool check_map(struct call *call, const struct world_type *type, struct served_map *map,
                      const struct hash *expected) {
    if (!map)
        return !expected || FAIL(call->problem, PROBLEM_INVALID, "'hash' goes with 'map'");
    void *state = map_state(map, call->map, type, call->problem);
    if (!state)
        return false;
    type->release(state);
    return !expected || hash_equal(*expected, type->map_hash(map)) ||
           FAIL(call->problem, PROBLEM_VERSION_MISMATCH,
                "hash: the content of the map '%.*s' has changed", STRING_ARGUMENTS(call->map));
}

static struct snapshot *first_snapshot(struct call *call, struct served_map *map) {
    const struct world_type *type = field_type(&call->fields);
    struct hash hash;
    int64_t version = 0;
    bool has_hash = field_hash(&call->fields, "hash", OPTIONAL, &hash);
    field_int(&call->fields, "start_version", OPTIONAL, 0, INT64_MAX, &version);
    if (call->fields.failed || !check_map(call, type, map, has_hash ? &hash : NULL))
        return NULL;
    void *state = type->create(call, map);
    return state ? snapshot_new(type, state, map, (uint64_t)version, call->problem) : NULL;
}

bool op_world_create(struct call *call) {
    struct snapshot **world = session_add_world(call->session, call->world, call->problem);
    if (!world)
        return false;
    struct served_map *map =
        call->map.ptr ? session_map(call->session, call->map, call->problem) : NULL;
    if (map || !call->map.ptr)
        call->snapshot = *world = first_snapshot(call, map);
    if (!call->snapshot)
        session_drop_world(call->session, call->world);
    else if (map)
        pack_hash(record_key(call->reply, "hash"), call->snapshot->type->map_hash(map));
    served_map_release(map);
    return call->snapshot;
}

bool op_world_drop(struct call *call) {
    if (!fields_finish(&call->fields))
        return false;
    session_drop_world(call->session, call->world);
    return true;
}
