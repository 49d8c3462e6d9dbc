// The ops that make, edit and drop worlds of any type.
#include "service/ops/incremental_edit.h"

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
    type->release(state, &call->session->garbage);
    return !expected || hash_equal(*expected, type->map_hash(map)) ||
           FAIL(call->problem, PROBLEM_VERSION_MISMATCH,
                "hash: the content of the map '%.*s' has changed", STRING_ARGUMENTS(call->map));
}

// Its state is NULL on failure.
static struct snapshot bare_world(struct call *call, struct served_map *map) {
    struct snapshot bare = {
        .type = field_type(&call->fields), .map = map, .garbage = &call->session->garbage};
    struct hash hash;
    int64_t version = 0;
    bool has_hash = field_hash(&call->fields, "hash", OPTIONAL, &hash);
    field_int(&call->fields, "start_version", OPTIONAL, 0, INT64_MAX, &version);
    bare.version = (uint64_t)version;
    if (!call->fields.failed && check_map(call, bare.type, map, has_hash ? &hash : NULL))
        bare.state = bare.type->create(call, map);
    return bare;
}

bool op_world_create(struct call *call) {
    if (!session_add_world(call->session, call->world, call->problem))
        return false;
    struct served_map *map =
        call->map.ptr ? session_map(call->session, call->map, call->problem) : NULL;
    struct snapshot bare = map || !call->map.ptr ? bare_world(call, map) : (struct snapshot){0};
    if (!bare.state)
        session_drop_world(call->session, call->world);
    bool goes_well = bare.state && incremental_edit_create(call, bare);
    served_map_release(map);
    return goes_well;
}

bool op_world_edit(struct call *call) {
    return incremental_edit_advance(call);
}

bool op_world_restore(struct call *call) {
    return incremental_edit_restore(call);
}

bool op_world_drop(struct call *call) {
    if (!fields_finish(&call->fields))
        return false;
    session_drop_world(call->session, call->world);
    return true;
}
