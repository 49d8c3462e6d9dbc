// The ops that the solver answers. Types and names are checked here, and it checks the rest.
#include <assert.h>

#include "common/search/query_spec.h"
#include "common/wire/field_set.h"
#include "service/ops/op.h"

static const struct profile *named_profile(const struct resources *resources,
                                           const msgpack_object *value, struct problem *problem) {
    msgpack_object_str name;
    if (!read_string(value, &name, problem))
        return NULL;
    const struct profile *profile = settings_profile(resources->settings, name.ptr, name.size);
    if (!profile)
        problem_set(problem, PROBLEM_INVALID, "there is no profile named '%.*s'",
                    STRING_ARGUMENTS(name));
    return profile;
}

const struct profile *call_named_profile(struct call *call, const msgpack_object *value) {
    return named_profile(call->session->resources, value, call->problem);
}

static const struct profile *field_profile(struct fields *fields, const struct resources *resources,
                                           struct profile *room) {
    const msgpack_object *value = field_value(fields, "profile", OPTIONAL);
    if (!value)
        return resources->default_profile;
    const struct profile *profile = NULL;
    if (value->type != MSGPACK_OBJECT_MAP)
        profile = named_profile(resources, value, fields->problem);
    else if (read_profile(value, room, fields->problem))
        profile = room;
    if (!profile)
        fields_fail(fields, "profile");
    return profile;
}

static enum query_kind kind_of(const struct op *op) {
    enum query_kind kind = 0;
    while (kind < QUERY_KIND_COUNT - 1 && strcmp(op->name, QUERY_KIND_NAMES[kind]) != 0)
        kind++;
    assert(strcmp(op->name, QUERY_KIND_NAMES[kind]) == 0);
    return kind;
}

bool fields_read_query(struct fields *fields, const struct op *op,
                       const struct resources *resources, struct query *query,
                       struct profile *inline_profile, msgpack_zone *zone) {
    *query = (struct query){.kind = kind_of(op)};
    struct field_set set = query_field_set(query->kind);
    query->profile = field_profile(fields, resources, inline_profile);
    return fields_read_set(fields, &set, query, zone);
}

bool op_grid_query(struct call *call) {
    struct workspace *workspace = call->workspace;
    struct query *query = &workspace->query;
    if (!fields_read_query(&call->fields, call->op, call->session->resources, query,
                           &workspace->profile, workspace->zone))
        return false;
    query->layer_quota = call->session->profile_quota;
    solver_begin(workspace->solver, query, call->snapshot->state);
    call->searches = true;
    return true;
}
