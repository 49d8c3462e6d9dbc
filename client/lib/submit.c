// From a struct wend_query to a request. Every field that is set goes out, whatever the kind, so
// that the service names one that doesn't belong.
#include "client/lib/answer.h"
#include "client/lib/base/convert.h"
#include "client/lib/query.h"
#include "common/search/query.h"

static const struct kind {
    const char *op;
    reply_reader *read;
    bool needs_from;
} KINDS[] = {
    [WEND_FIND] = {"find", read_route, true},    [WEND_FLEE] = {"flee", read_route, true},
    [WEND_LINE] = {"line", read_line, true},     [WEND_REACH] = {"reach", read_reach, true},
    [WEND_COSTS] = {"costs", read_costs, false}, [WEND_FIELD] = {"field", read_field, false},
    [WEND_HELLO] = {"hello", read_hello, false}, [WEND_STATS] = {"stats", read_stats, false},
};

_Static_assert((int)WEND_SHAPE_SMOOTH == SHAPE_SMOOTH && (int)WEND_DIRECT_NEVER == DIRECT_NEVER,
               "the choices run in step");

static bool check(const struct wend_query *query, struct problem *problem) {
    return check_choice(query->kind, COUNT_OF(KINDS), "kind", problem) &&
           check_choice(query->shape, SHAPE_COUNT, "shape", problem) &&
           check_choice(query->direct, DIRECT_COUNT, "direct", problem) &&
           check_list(query->targets, query->target_count, "targets", problem) &&
           check_list(query->sources, query->source_count, "sources", problem) &&
           check_list(query->threats, query->threat_count, "threats", problem) &&
           check_list(query->avoid, query->avoid_count, "avoid", problem) &&
           check_list(query->stop_at, query->stop_at_count, "stop_at", problem) &&
           check_one_profile(query->profile, query->inline_profile, problem);
}

static void add_flag(struct record record, const char *name, bool flag) {
    if (flag)
        pack_bool(record_key(record, name), true);
}

static void add_number(struct record record, const char *name, uint64_t number, bool even_zero) {
    if (number || even_zero)
        pack_unsigned(record_key(record, name), number);
}

static void add_point(struct record record, const char *name, struct wend_point point,
                      bool even_zero) {
    if (point.x || point.y || even_zero)
        pack_point(record_key(record, name), point_from(point));
}

static void add_points(struct record record, const char *name, const struct wend_point *points,
                       size_t count) {
    if (count)
        pack_array(record_key(record, name), count);
    for (size_t i = 0; i < count; i++)
        pack_point(record.packer, point_from(points[i]));
}

static void add_rects(struct record record, const char *name, const struct wend_rect *rects,
                      size_t count) {
    if (count)
        pack_array(record_key(record, name), count);
    for (size_t i = 0; i < count; i++)
        pack_rect(record.packer, rect_from(rects[i]));
}

// An empty list goes out too: it must not turn into a trip to 0,0.
static void add_targets(struct record record, const struct wend_rect *targets, size_t count) {
    if (!targets)
        return;
    pack_array(record_key(record, "targets"), count);
    for (size_t i = 0; i < count; i++) {
        struct rect target = rect_from(targets[i]);
        if (target.width == target.height && (target.width == 0 || target.width == 1))
            pack_point(record.packer, (struct point){target.x, target.y});
        else
            pack_rect(record.packer, target);
    }
}

static bool add_unit(struct record record, const struct wend_query *query,
                     struct problem *problem) {
    add_flag(record, "explosives", query->explosives);
    if (query->profile)
        pack_text(record_key(record, "profile"), query->profile);
    if (!query->inline_profile)
        return true;
    struct profile profile;
    if (!profile_from(query->inline_profile, &profile, problem))
        return false;
    pack_profile(record_key(record, "profile"), &profile);
    return true;
}

static void add_goal(struct record record, const struct wend_query *query) {
    enum wend_kind kind = query->kind;
    add_point(record, "from", query->from, KINDS[kind].needs_from);
    add_point(record, "to", query->to, kind == WEND_LINE || (kind == WEND_FIND && !query->targets));
    add_targets(record, query->targets, query->target_count);
    add_points(record, "sources", query->sources, query->source_count);
    add_points(record, "threats", query->threats, query->threat_count);
    add_number(record, "range", query->range, kind == WEND_FLEE);
    add_flag(record, "sight", query->sight);
    add_flag(record, "next_to", query->next_to);
    add_flag(record, "nearest", query->nearest);
    add_flag(record, "unstick", query->unstick);
    add_number(record, "max_cost", query->max_cost, kind == WEND_REACH);
    if (query->rect.x || query->rect.y || query->rect.width || query->rect.height)
        pack_rect(record_key(record, "rect"), rect_from(query->rect));
}

static void add_route(struct record record, const struct wend_query *query) {
    if (query->shape)
        pack_text(record_key(record, "shape"), SHAPE_NAMES[query->shape]);
    if (query->direct)
        pack_text(record_key(record, "direct"), DIRECT_NAMES[query->direct]);
    add_number(record, "max_steps", query->max_steps, false);
    add_flag(record, "seek", query->seek);
    add_flag(record, "drop_last", query->drop_last);
    add_rects(record, "avoid", query->avoid, query->avoid_count);
    add_rects(record, "stop_at", query->stop_at, query->stop_at_count);
}

// Every release of the struct has `kind` and `tag`, so even a refusal can carry them.
static wend_ticket refuse(struct wend_client *client, const struct wend_query *query,
                          const struct problem *problem) {
    struct client_request *request =
        query_new(client, query ? query->kind : WEND_FIND, NULL, query ? query->tag : 0, NULL);
    return request ? query_refuse(request, problem) : 0;
}

wend_ticket wend_submit(struct wend_client *client, const struct wend_query *query) {
    struct problem problem;
    struct wend_query copy;
    if (!copy_sized(&copy, sizeof copy, query, "wend_query", &problem) || !check(&copy, &problem))
        return refuse(client, query, &problem);
    const struct kind *kind = &KINDS[copy.kind];
    struct client_request *request = query_new(client, copy.kind, kind->op, copy.tag, kind->read);
    if (!request)
        return 0;
    request->source_count = copy.source_count;
    request->target_count = copy.target_count;
    struct record record = request_record(request);
    if (!add_unit(record, &copy, &problem))
        return query_refuse(request, &problem);
    add_goal(record, &copy);
    add_route(record, &copy);
    return query_submit(request, copy.map, copy.world,
                        (struct query_schedule){copy.priority, copy.deadline_ms, copy.key});
}
