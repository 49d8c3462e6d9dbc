#include "client/motion/requests.h"

#include <stdio.h>
#include <string.h>

#include "client/motion/order.h"
#include "client/motion/path_following.h"

// A tag has this bit, a serial number, and in its low half the unit's slot, or NO_SLOT for a field.
#define OWN_TAG (UINT64_C(1) << 63)

enum {
    MAX_RETRIES = 7,   // of errors, with a pause that doubles from one tick
    FIELD_MARGIN = 64, // tiles that a field covers beyond its units and their goal
    FIELD_EXIT = 3,    // a unit leaves its field this many tiles before the ring of its place
};

void requests_free(struct requests *requests) {
    for (size_t i = 0; i < requests->fields.count; i++)
        ARRAY_FREE(&requests->fields.items[i].members);
    ARRAY_FREE(&requests->fields);
    ARRAY_FREE(&requests->scratch);
}

// ---- Asking

static uint64_t next_tag(struct requests *requests, uint32_t slot) {
    return OWN_TAG | (uint64_t)++requests->count << 32 | slot;
}

static void await(struct requests *requests, struct unit *unit, uint64_t tag) {
    struct route_request *request = &unit->request;
    request->tag = tag;
    request->is_due = request->is_outdated = false;
    request->asked_at = requests->units->tick;
    request->from = unit->corner;
    request->changes = requests->index->changes;
}

static struct route_query *report_query(struct unit_table *units, const struct unit *unit,
                                        struct rect target) {
    struct motion_event *event = unit_report(units, unit, WEND_MOTION_ROUTE, unit_position(unit));
    bool explosives = unit_has_explosives(units, unit);
    event->query = (struct route_query){.type = unit->type,
                                        .tag = unit->request.tag,
                                        .target = target,
                                        .size = (uint32_t)unit->size,
                                        .break_cost = explosives ? unit->break_cost : 0,
                                        .team = unit->object_team,
                                        .explosives = explosives};
    return &event->query;
}

// In Z there is no route for a unit that doesn't fit at its start. That holds for one that was put
// there, but not for one that has been built over.
static bool must_get_out(struct unit_table *units, const struct unit *unit) {
    return (unit->had_room || units->options->reroute) && unit_is_stuck(units, unit);
}

static void ask(struct requests *requests, struct unit *unit) {
    struct unit_table *units = requests->units;
    const struct pickup *pickup = pickup_find(requests->pickups, unit->detour);
    const struct unit *target =
        unit->order >= ORDER_CHASE && !pickup ? unit_find(units, unit->target, NULL) : NULL;
    if (target)
        unit->goal = unit_position(target);
    struct point to = pickup ? pickup_approach(units, pickup, unit) : unit->goal;
    await(requests, unit, next_tag(requests, unit_slot(units, unit)));

    struct route_query *query =
        report_query(units, unit, target ? unit_tiles(target) : rect_of_point(to));
    query->chases = target != NULL;
    query->range = target ? (uint32_t)order_query_range(units, unit, target) : 0;
    query->direct = order_goes_direct(units, unit, unit_position(unit), to);
    // A building that was painted on the tiles has no outline, so the strict way out may fail.
    if (unit_skips_contact(units, unit)) {
        query->unstick = true;
    } else if (must_get_out(units, unit)) {
        query->unstick = true;
        query->strict_unstick = unit->request.retries == 0;
    }
}

// An answer that takes a second holds back no newer request.
static bool may_ask(const struct unit_table *units, const struct route_request *request) {
    return request->is_due && units->tick >= request->due_at &&
           (!request->tag || units->tick >= request->asked_at + units->options->ticks_per_second);
}

static void share_field(struct requests *requests, const struct member *members, size_t count,
                        struct point goal) {
    struct field_request field = {next_tag(requests, NO_SLOT), goal, .is_due = true};
    if (!ARRAY_RESERVE(&requests->fields, requests->fields.count + 1) ||
        !ARRAY_RESERVE(&field.members, count))
        return;
    for (size_t i = 0; i < count; i++) {
        struct unit *unit = members[i].unit;
        if (may_ask(requests->units, &unit->request) && !unit->detour) {
            await(requests, unit, field.tag);
            field.members.items[field.members.count++] = unit_id(requests->units, unit);
        }
    }
    requests->fields.items[requests->fields.count++] = field;
}

void requests_share_fields(struct requests *requests, const struct group *group,
                           struct point goal) {
    for (size_t i = 0, end; i < group->count; i = end) {
        end = group_end_of_kind(group, i);
        share_field(requests, &group->items[i], end - i, goal);
    }
}

// NULL unless that member still waits for the field.
static struct unit *member_of(struct requests *requests, const struct field_request *field,
                              size_t index) {
    struct unit *unit = unit_find(requests->units, field->members.items[index], NULL);
    return unit && unit->request.tag == field->tag ? unit : NULL;
}

// False if nobody waits for it any more.
static bool ask_for_field(struct requests *requests, struct field_request *field) {
    struct rect covered = rect_of_point(field->goal);
    const struct unit *first = NULL;
    for (size_t i = 0; i < field->members.count && (field->is_due || !first); i++) {
        const struct unit *unit = member_of(requests, field, i);
        first = first ? first : unit;
        if (unit)
            covered = rect_around(covered, unit_tiles(unit));
    }
    if (first && field->is_due)
        report_query(requests->units, first, rect_of_point(field->goal))->field =
            rect_overlap(rect_grown(covered, FIELD_MARGIN), ground_rect(requests->units->ground));
    field->is_due = false;
    return first != NULL;
}

void requests_ask(struct requests *requests) {
    FOR_EACH_UNIT(unit, requests->units) {
        if (unit->order == ORDER_NONE)
            continue;
        if (unit->detour && !pickup_find(requests->pickups, unit->detour))
            order_set_detour(unit, 0);
        order_update(requests->units, unit);
        if (may_ask(requests->units, &unit->request))
            ask(requests, unit);
    }
    size_t kept = 0;
    for (size_t i = 0; i < requests->fields.count; i++) {
        struct field_request *field = &requests->fields.items[i];
        if (ask_for_field(requests, field))
            requests->fields.items[kept++] = *field;
        else
            ARRAY_FREE(&field->members);
    }
    requests->fields.count = kept;
}

static struct wend_rect rect_from_local(const struct motion_ground *ground, struct rect local) {
    struct wend_point at = ground_from_local(ground, (struct point){local.x, local.y});
    return (struct wend_rect){at.x, at.y, local.width, local.height};
}

struct wend_query *requests_query(struct requests *requests, const struct motion_event *event) {
    const struct motion_ground *ground = requests->units->ground;
    const struct route_query *asked = &event->query;
    struct wend_query *query = &requests->query;
    requests->target = rect_from_local(ground, asked->target);
    requests->profile = (struct wend_profile){.struct_size = sizeof requests->profile,
                                              .size = asked->size,
                                              .moves = asked->type->rules.moves,
                                              .costs = asked->type->costs,
                                              .cost_count = asked->type->cost_count};
    *query = (struct wend_query){.struct_size = sizeof *query,
                                 .tag = asked->tag,
                                 .world = ground->world.handle,
                                 .inline_profile = &requests->profile,
                                 .explosives = asked->explosives,
                                 .break_cost = asked->break_cost,
                                 .has_team = asked->team != ALL_OBJECTS,
                                 .team = (uint32_t)MAX(asked->team, 0)};
    if (asked->chases || !rect_is_empty(asked->field)) {
        query->targets = &requests->target;
        query->target_count = 1;
    }
    if (!rect_is_empty(asked->field)) {
        query->kind = WEND_FIELD;
        query->rect = rect_from_local(ground, asked->field);
        return query;
    }
    query->from = event->public.at;
    if (!query->targets)
        query->to = (struct wend_point){requests->target.x, requests->target.y};
    query->range = asked->range;
    query->unstick = asked->unstick;
    query->strict_unstick = asked->strict_unstick;
    query->direct = asked->direct ? WEND_DIRECT_ALWAYS : WEND_DIRECT_CHEAPEST;
    query->key = OWN_TAG | event->public.unit;
    return query;
}

// ---- Answers

static void stop_waiting(struct unit *unit) {
    unit->request.tag = 0;
    unit->request.insists = false;
}

// Gives the unit the route in `scratch`. An edit that came while it waited may have cut that.
static bool adopt_route(struct requests *requests, struct unit *unit, struct problem *problem) {
    if (!follow_route(requests->units, unit, &requests->scratch) ||
        !route_index_add(requests->index, unit))
        return FAIL_NO_MEMORY(problem);
    unit->may_be_cut = unit->request.changes != requests->index->changes;
    unit->changed = ground_rect(requests->units->ground);
    return true;
}

// For a path that came without its links: finds those that span its legs which can't be walked.
static void infer_links(struct unit_table *units, const struct unit *unit,
                        struct waypoints *route) {
    struct footprint footprint = unit_footprint(units, unit);
    for (size_t i = 1; i < route->count; i++) {
        struct point from = route->items[i - 1].at, to = route->items[i].at;
        const struct link_end *end =
            ground_find_link(units->ground, from, unit->size, unit->object_team, 0, to);
        uint64_t id = end ? end->id : 0;
        if (id && !footprint_line_is_clear(&footprint, vector_of_point(from), to,
                                           unit_allowance(units, unit)))
            route->items[i].link = id;
    }
}

static bool read_path(struct requests *requests, const struct unit *unit,
                      const struct wend_result *result, struct problem *problem) {
    struct waypoints *route = &requests->scratch;
    if (!result->path || result->path_count == 0)
        return FAIL(problem, PROBLEM_INVALID, "path: it is empty");
    if (!ARRAY_RESERVE(route, result->path_count))
        return FAIL_NO_MEMORY(problem);
    route->count = result->path_count;
    memset(route->items, 0, route->count * sizeof *route->items);
    for (size_t i = 0; i < route->count; i++)
        if (!ground_to_local(requests->units->ground, result->path[i], "path", &route->items[i].at,
                             problem))
            return false;
    for (size_t i = 0; i < result->link_count; i++) {
        if (result->links[i].index >= route->count - 1)
            return FAIL(problem, PROBLEM_INVALID, "links[%zu]: it leads off the path", i);
        route->items[result->links[i].index + 1].link = result->links[i].id;
    }
    if (result->link_count == 0)
        infer_links(requests->units, unit, route);
    return true;
}

static bool is_shed(enum wend_status status) {
    return status == WEND_BUSY || status == WEND_EXPIRED || status == WEND_CANCELLED;
}

// A mismatch comes of an edit that was refused, and the others of a shortage or an unknown cause.
static bool may_pass(enum wend_code code) {
    return code == WEND_CODE_VERSION_MISMATCH || code == WEND_CODE_TOO_LARGE ||
           code == WEND_CODE_OTHER;
}

static void take_error(struct unit_table *units, struct unit *unit,
                       const struct wend_result *result, enum wend_motion_event_kind failure) {
    if (may_pass(result->code) && unit->request.retries < MAX_RETRIES) {
        unit->request.due_at = units->tick + (1U << unit->request.retries++) - 1;
        order_reroute(unit);
        return;
    }
    struct wend_error error = {.code = result->code};
    snprintf(error.message, sizeof error.message, "%s", result->message ? result->message : "");
    order_refuse(unit, failure, WEND_REASON_NONE, &error);
}

static void take_answer(struct requests *requests, struct unit *unit,
                        const struct wend_result *result, enum wend_motion_event_kind failure) {
    struct unit_table *units = requests->units;
    struct problem problem;
    struct wend_error error;
    stop_waiting(unit);
    if (result->status == WEND_OK || (result->status == WEND_PARTIAL && !unit->detour)) {
        if (!read_path(requests, unit, result, &problem) ||
            !adopt_route(requests, unit, &problem)) {
            report(&error, &problem);
            order_refuse(unit, failure, WEND_REASON_NONE, &error);
        }
    } else if (is_shed(result->status) || unit->request.is_due) {
        order_reroute(unit);
    } else if (unit->request.retries == 0 && must_get_out(units, unit)) {
        unit->request.retries++;
        order_reroute(unit);
    } else if (result->status == WEND_ERROR) {
        take_error(units, unit, result, failure);
    } else if (unit->detour && ARRAY_PUSH(&unit->unreachable, unit->detour)) {
        order_set_detour(unit, 0);
    } else {
        order_refuse(unit, WEND_MOTION_NO_PATH, result->reason, NULL);
    }
}

// Whether a step goes on in the direction of the route's last.
static bool runs_on(const struct waypoints *route, struct waypoint next) {
    const struct waypoint *last = &route->items[route->count - 1];
    return route->count > 1 && !last->link && !next.link &&
           direction_toward(last[-1].at, last->at) == direction_toward(last->at, next.at);
}

// A unit leaves the field by a clear line to its place: near the places, or wherever the field
// turns if a route of its own would have been that line.
static bool leaves_field(struct unit_table *units, const struct unit *unit, struct point at,
                         bool is_near, bool turns) {
    struct footprint footprint = unit_footprint(units, unit);
    return (is_near || (turns && !units->options->hug_roads)) &&
           footprint_line_is_clear(&footprint, vector_of_point(at), unit->goal, BLOCKAGE_NONE) &&
           !footprint_meets_extra_cost(&footprint, at, unit->goal);
}

static int compare_index(const void *index, const void *link) {
    size_t a = *(const size_t *)index, b = ((const struct wend_link *)link)->index;
    return (a > b) - (a < b);
}

// Moves `step` on by the field. False where that leads nowhere.
static bool step_by_field(struct unit_table *units, const struct unit *unit,
                          const struct wend_result *result, struct waypoint *step) {
    struct wend_point at = ground_from_local(units->ground, step->at);
    struct rect rect = rect_from(result->field.rect);
    if (!rect_contains(rect, point_from(at)))
        return false;
    size_t index = (size_t)(at.y - rect.y) * (size_t)rect.width + (size_t)(at.x - rect.x);
    int direction = result->field.directions[index];
    if (direction < DIRECTION_COUNT) {
        *step = (struct waypoint){.at = point_along(step->at, direction, 1)};
        return ground_contains(units->ground, step->at);
    }
    const struct wend_link *link =
        result->link_count
            ? bsearch(&index, result->links, result->link_count, sizeof *link, compare_index)
            : NULL;
    const struct link_end *end = link ? ground_find_link(units->ground, step->at, unit->size,
                                                         unit->object_team, link->id, step->at)
                                      : NULL;
    if (end)
        *step = (struct waypoint){end->other, end->id};
    return end != NULL;
}

static bool read_field(struct requests *requests, const struct unit *unit,
                       const struct wend_result *result, struct point centre) {
    struct unit_table *units = requests->units;
    struct waypoints *route = &requests->scratch;
    struct waypoint step = {.at = unit_position(unit)};
    int32_t near = steps_between(centre, unit->goal) + FIELD_EXIT;
    route->count = 0;
    if (!ARRAY_PUSH(route, step))
        return false;
    // A link that has been moved since could lead back into the field, and round for ever.
    for (int64_t left = (int64_t)result->field.rect.width * result->field.rect.height; left > 0;
         left--) {
        struct point at = step.at;
        bool goes_on = step_by_field(units, unit, result, &step);
        bool turns = !goes_on || !runs_on(route, step);
        if (leaves_field(units, unit, at, steps_between(at, centre) <= near, turns))
            return point_equal(at, unit->goal) ||
                   ARRAY_PUSH(route, (struct waypoint){unit->goal, 0});
        route->count -= !turns;
        if (!goes_on || !ARRAY_PUSH(route, step))
            return false;
    }
    return false;
}

// A unit that the field doesn't lead to its place asks for itself, and so learns why.
static bool take_field(struct requests *requests, struct field_request *field,
                       const struct wend_result *result) {
    bool is_awaited = false;
    field->is_due = is_shed(result->status);
    for (size_t i = 0; i < field->members.count; i++) {
        struct unit *unit = member_of(requests, field, i);
        struct problem ignored;
        is_awaited = is_awaited || unit;
        if (!unit || field->is_due)
            continue;
        stop_waiting(unit);
        unit->request.from = unit->corner;
        if (result->status != WEND_OK || !read_field(requests, unit, result, field->goal) ||
            !adopt_route(requests, unit, &ignored))
            order_reroute(unit);
    }
    return is_awaited;
}

bool requests_answer(struct requests *requests, const struct wend_result *result,
                     enum wend_motion_event_kind failure) {
    struct unit_table *units = requests->units;
    uint32_t slot = (uint32_t)result->tag;
    for (size_t i = 0; slot == NO_SLOT && i < requests->fields.count; i++)
        if (requests->fields.items[i].tag == result->tag)
            return take_field(requests, &requests->fields.items[i], result);
    struct unit *unit = slot < units->slots.count ? unit_in(units, slot) : NULL;
    if (!unit || !unit->type || !unit->request.tag || unit->request.tag != result->tag)
        return false;
    take_answer(requests, unit, result, failure);
    return true;
}
