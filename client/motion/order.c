#include "client/motion/order.h"

enum {
    CHASE_REQUESTS_PER_SECOND = 4, // at most
    CHASE_SLACK = 4, // a route will do until the target has moved by a quarter of what is left
};

// A unit that dropped every request for a newer one would get no route while it is ordered more
// often than answers come. So it keeps every other request, and asks again after that.
void order_reroute(struct unit *unit) {
    struct route_request *request = &unit->request;
    if (request->tag && !request->insists) {
        request->tag = 0;
        request->insists = true;
    }
    request->is_due = true;
    request->is_refused = false;
}

void order_set_detour(struct unit *unit, wend_pickup detour) {
    unit->detour = detour;
    unit->is_stale = unit->request.is_outdated = true;
    unit->request.retries = 0;
    unit->request.due_at = 0;
    order_reroute(unit);
}

static void stand(struct unit *unit) {
    free(unit->request.error);
    unit->request = (struct route_request){.asked_at = unit->request.asked_at};
    unit->action = ACTION_STANDING;
    unit->has_attack = unit->escapes = false;
    unit->delay = 0;
    unit->monitor = (struct stall_monitor){0};
    unit->collapse = MIN(unit->collapse, WEND_COLLAPSE_SQUARE);
}

void order_end(struct unit *unit) {
    stand(unit);
    unit->order = ORDER_NONE;
    unit->detour = 0;
    unit->running = false;
}

static void replace(struct unit *unit, enum order_kind order) {
    unit->order = order;
    unit->unreachable.count = 0;
    unit->has_attack = false;
    if (unit->action == ACTION_ATTACKING)
        unit->action = ACTION_STANDING;
    order_set_detour(unit, 0);
}

bool order_goes_direct(struct unit_table *units, const struct unit *unit, struct point from,
                       struct point to) {
    struct footprint footprint = unit_footprint(units, unit);
    bool minds_breaking = unit->break_cost && unit_has_explosives(units, unit);
    return !units->options->hug_roads && !footprint_meets_extra_cost(&footprint, from, to) &&
           !(minds_breaking && footprint_sweep(&footprint, from, to, ground_rect(units->ground)) ==
                                   BLOCKAGE_BREAKABLE);
}

// Asked from a position beside that line, the search could lead it back to where the line began.
static bool is_on_direct_line(struct unit_table *units, const struct unit *unit) {
    size_t last = unit->segment.waypoint;
    if (unit->action != ACTION_WALKING || unit->is_stale || last == 0 ||
        last + 1 < unit->route.count)
        return false;
    struct footprint footprint = unit_footprint(units, unit);
    struct point from = unit->route.items[last - 1].at, to = unit->route.items[last].at;
    return order_goes_direct(units, unit, from, to) &&
           footprint_sweep(&footprint, from, to, ground_rect(units->ground)) <=
               unit_allowance(units, unit);
}

void order_move(struct unit_table *units, struct unit *unit, struct point goal) {
    unit->running = false;
    if (unit->type->given.speed == 0)
        return;
    if (unit->order != ORDER_MOVE || !point_equal(unit->goal, goal)) {
        unit->goal = goal;
        replace(unit, ORDER_MOVE);
    } else if (!is_on_direct_line(units, unit)) {
        order_reroute(unit);
    }
}

void order_chase(struct unit_table *units, struct unit *unit, const struct wend_order *order) {
    enum order_kind kind = order->follow ? ORDER_FOLLOW : ORDER_CHASE;
    int32_t range = (int32_t)MAX(order->range, 1);
    unit->running = false;
    if (order->target == unit_id(units, unit)) {
        order_end(unit);
    } else if (unit->order != kind || unit->target != order->target || unit->range != range) {
        unit->target = order->target;
        unit->range = range;
        replace(unit, kind);
    }
}

static void arrive(struct unit_table *units, struct unit *unit, struct point at) {
    if (unit->order == ORDER_FOLLOW) {
        stand(unit);
        return;
    }
    unit_report(units, unit, WEND_MOTION_ARRIVED, at);
    order_end(unit);
}

// A chaser that stops here is still out of range. If its target is where it was, no route would
// bring it nearer.
void order_finish_route(struct unit_table *units, struct unit *unit) {
    unit->action = ACTION_STANDING;
    if (unit->request.retries == 0)
        unit->request.due_at = 0;
    if (unit->is_stale)
        return;
    if (unit->order == ORDER_MOVE) {
        arrive(units, unit, unit->route.items[unit->route.count - 1].at);
        return;
    }
    const struct unit *target = unit_find(units, unit->target, NULL);
    if (target && point_equal(unit_position(target), unit->goal))
        arrive(units, unit, unit_position(unit));
}

void order_refuse(struct unit *unit, enum wend_motion_event_kind ending, enum wend_reason reason,
                  const struct wend_error *error) {
    stand(unit);
    struct route_request *request = &unit->request;
    request->is_refused = true;
    request->ending = ending;
    request->reason = reason;
    if (error && (request->error = malloc(sizeof *error)))
        *request->error = *error;
}

static void report_refusal(struct unit_table *units, struct unit *unit) {
    static const struct wend_error NO_MEMORY = {WEND_CODE_TOO_LARGE, "out of memory"};
    struct route_request *request = &unit->request;
    struct motion_event *event = unit_report(units, unit, request->ending, unit_position(unit));
    event->public.reason = request->reason;
    event->public.error = event->error = request->error;
    if (request->ending == WEND_MOTION_FAILED && !request->error)
        event->public.error = &NO_MEMORY;
    request->error = NULL;
    order_end(unit);
}

// Between two tiles, for a unit of its team.
static bool is_fenced_off(struct unit_table *units, const struct unit *unit, struct point from,
                          struct point to) {
    struct footprint tile = unit_footprint(units, unit);
    tile.size = 1;
    return footprint_is_fenced(&tile, from, to);
}

static struct point nearest_tile(struct rect tiles, struct point to) {
    return (struct point){CLAMP(to.x, tiles.x, tiles.x + tiles.width - 1),
                          CLAMP(to.y, tiles.y, tiles.y + tiles.height - 1)};
}

// A range of 1 is a touch, which a fence prevents. A longer one is a shot.
static bool is_in_range(struct unit_table *units, const struct unit *unit,
                        const struct unit *target) {
    struct point theirs = nearest_tile(unit_tiles(target), unit_position(unit));
    struct point ours = nearest_tile(unit_tiles(unit), theirs);
    return steps_between(ours, theirs) <= unit->range &&
           (unit->range > 1 || !is_fenced_off(units, unit, ours, theirs));
}

// A query's range reaches across fences, so where one is near, the route goes all the way.
int32_t order_query_range(struct unit_table *units, const struct unit *unit,
                          const struct unit *target) {
    struct rect tiles = unit_tiles(target), around = rect_grown(tiles, 1);
    for (struct point at = {0, around.y}; unit->range == 1 && at.y < around.y + around.height;
         at.y++)
        for (at.x = around.x; at.x < around.x + around.width; at.x++)
            if (is_fenced_off(units, unit, at, nearest_tile(tiles, at)))
                return 0;
    return unit->range;
}

static bool is_worth_asking(const struct unit *unit, const struct unit *target) {
    int64_t moved = steps_between(unit->goal, unit_position(target)) * ONE;
    if (unit->request.is_due || unit->request.tag || moved == 0)
        return false;
    return unit->action == ACTION_STANDING || moved * CHASE_SLACK >= unit_distance_left(unit);
}

static void update_chase(struct unit_table *units, struct unit *unit) {
    static const struct wend_error GONE = {WEND_CODE_INVALID, "its target is gone"};
    const struct unit *target = unit_find(units, unit->target, NULL);
    if (!target) {
        unit_report(units, unit, WEND_MOTION_FAILED, unit_position(unit))->public.error = &GONE;
        order_end(unit);
        return;
    }
    if (is_in_range(units, unit, target) && !unit->escapes) {
        unit->goal = unit_position(target);
        arrive(units, unit, unit_position(unit));
    } else if (is_worth_asking(unit, target)) {
        order_reroute(unit);
        if (unit->action != ACTION_STANDING)
            unit->request.due_at = unit->request.asked_at +
                                   units->options->ticks_per_second / CHASE_REQUESTS_PER_SECOND;
    }
}

void order_update(struct unit_table *units, struct unit *unit) {
    if (unit->request.is_refused)
        report_refusal(units, unit);
    else if (unit->order >= ORDER_CHASE && !unit->detour)
        update_chase(units, unit);
}
