// The ops that the solver answers. Types and names are checked here, and it checks the rest.
#include <assert.h>

#include "common/search/query_spec.h"
#include "common/wire/field_set.h"
#include "service/ops/op.h"

const struct profile *call_named_profile(struct call *call, const msgpack_object *value) {
    msgpack_object_str name;
    if (!read_string(value, &name, call->problem))
        return NULL;
    const struct profile *profile =
        settings_profile(call->session->resources->settings, name.ptr, name.size);
    if (!profile)
        problem_set(call->problem, PROBLEM_INVALID, "there is no profile named '%.*s'",
                    STRING_ARGUMENTS(name));
    return profile;
}

static void field_profile(struct call *call, struct query *query) {
    const msgpack_object *value = field_value(&call->fields, "profile", OPTIONAL);
    if (!value) {
        query->profile = call->session->resources->default_profile;
        return;
    }
    if (value->type != MSGPACK_OBJECT_MAP)
        query->profile = call_named_profile(call, value);
    else if (read_profile(value, &call->workspace->profile, call->problem))
        query->profile = &call->workspace->profile;
    if (!query->profile)
        fields_fail(&call->fields, "profile");
}

static enum query_kind kind_of(const struct op *op) {
    enum query_kind kind = 0;
    while (kind < QUERY_KIND_COUNT - 1 && strcmp(op->name, QUERY_KIND_NAMES[kind]) != 0)
        kind++;
    assert(strcmp(op->name, QUERY_KIND_NAMES[kind]) == 0);
    return kind;
}

bool op_grid_query(struct call *call) {
    struct query *query = &call->workspace->query;
    *query = (struct query){.kind = kind_of(call->op), .layer_quota = call->session->profile_quota};
    struct field_set set = query_field_set(query->kind);
    field_profile(call, query);
    if (!fields_read_set(&call->fields, &set, query, call->workspace->zone))
        return false;
    solver_begin(call->workspace->solver, query, call->snapshot->state);
    call->searches = true;
    return true;
}
