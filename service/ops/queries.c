// The ops that the solver answers. They check types and names here, and it checks the rest.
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

typedef bool place_reader(const msgpack_object *value, struct rect *place, struct problem *problem);

static bool read_position(const msgpack_object *value, struct rect *place,
                          struct problem *problem) {
    struct point point;
    if (!read_point(value, &point, problem))
        return false;
    *place = rect_of_point(point);
    return true;
}

static bool field_places(struct call *call, const char *name, enum presence presence,
                         place_reader *read, struct places *places) {
    msgpack_object_array list;
    if (!field_array(&call->fields, name, presence, &list))
        return false;
    struct rect *items = workspace_alloc(call->workspace, list.size, sizeof *items, call->problem);
    if (!items)
        return fields_fail(&call->fields, name);
    for (uint32_t i = 0; i < list.size; i++)
        if (!read(&list.ptr[i], &items[i], call->problem))
            return fields_fail_at(&call->fields, name, i);
    *places = (struct places){items, list.size};
    return true;
}

static bool field_number(struct call *call, const char *name, enum presence presence,
                         int64_t *number) {
    return field_int(&call->fields, name, presence, INT64_MIN, INT64_MAX, number);
}

// Reads what every query may have.
static struct query *open_query(struct call *call, enum query_kind kind) {
    struct query *query = &call->workspace->query;
    *query = (struct query){.kind = kind, .layer_quota = call->session->profile_quota};
    field_profile(call, query);
    field_bool(&call->fields, "explosives", OPTIONAL, &query->explosives);
    field_places(call, "avoid", OPTIONAL, read_place, &query->avoid);
    return query;
}

static bool begin_query(struct call *call, const struct query *query) {
    if (!fields_finish(&call->fields))
        return false;
    solver_begin(call->workspace->solver, query, call->snapshot->state);
    call->searches = true;
    return true;
}

static void read_route_options(struct call *call, struct query *query) {
    struct fields *fields = &call->fields;
    int shape = SHAPE_CORNERS, direct = DIRECT_CHEAPEST;
    field_choice(fields, "shape", OPTIONAL, SHAPE_NAMES, SHAPE_COUNT, &shape);
    field_choice(fields, "direct", OPTIONAL, DIRECT_NAMES, DIRECT_COUNT, &direct);
    query->shape = shape;
    query->direct = direct;
    field_bool(fields, "unstick", OPTIONAL, &query->unstick);
    query->has_max_steps = field_number(call, "max_steps", OPTIONAL, &query->max_steps);
    field_bool(fields, "seek", OPTIONAL, &query->seek);
    field_places(call, "stop_at", OPTIONAL, read_place, &query->stop_at);
    field_bool(fields, "drop_last", OPTIONAL, &query->drop_last);
}

bool op_find(struct call *call) {
    struct fields *fields = &call->fields;
    struct query *query = open_query(call, QUERY_FIND);
    field_point(fields, "from", REQUIRED, &query->from);
    query->has_to = field_point(fields, "to", OPTIONAL, &query->to);
    if (!fields->unread) // as with most requests
        return begin_query(call, query);
    field_places(call, "targets", OPTIONAL, read_place, &query->targets);
    query->has_range = field_number(call, "range", OPTIONAL, &query->range);
    field_bool(fields, "next_to", OPTIONAL, &query->next_to);
    field_bool(fields, "sight", OPTIONAL, &query->sight);
    field_bool(fields, "nearest", OPTIONAL, &query->nearest);
    read_route_options(call, query);
    return begin_query(call, query);
}

bool op_flee(struct call *call) {
    struct query *query = open_query(call, QUERY_FLEE);
    field_point(&call->fields, "from", REQUIRED, &query->from);
    field_places(call, "threats", REQUIRED, read_place, &query->threats);
    query->has_range = field_number(call, "range", REQUIRED, &query->range);
    read_route_options(call, query);
    return begin_query(call, query);
}

bool op_line(struct call *call) {
    struct query *query = open_query(call, QUERY_LINE);
    field_point(&call->fields, "from", REQUIRED, &query->from);
    query->has_to = field_point(&call->fields, "to", REQUIRED, &query->to);
    return begin_query(call, query);
}

bool op_reach(struct call *call) {
    struct query *query = open_query(call, QUERY_REACH);
    field_point(&call->fields, "from", REQUIRED, &query->from);
    field_unsigned(&call->fields, "max_cost", REQUIRED, &query->max_cost);
    return begin_query(call, query);
}

bool op_costs(struct call *call) {
    struct query *query = open_query(call, QUERY_COSTS);
    field_places(call, "sources", REQUIRED, read_position, &query->sources);
    field_places(call, "targets", REQUIRED, read_position, &query->targets);
    return begin_query(call, query);
}

bool op_field(struct call *call) {
    struct query *query = open_query(call, QUERY_FIELD);
    field_places(call, "targets", REQUIRED, read_place, &query->targets);
    query->has_range = field_number(call, "range", OPTIONAL, &query->range);
    query->has_rect = field_rect(&call->fields, "rect", OPTIONAL, &query->rect);
    return begin_query(call, query);
}
