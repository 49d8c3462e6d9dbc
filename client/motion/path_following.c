#include "client/motion/path_following.h"

#include <string.h>

#include "client/motion/order.h"

// No obstacle is thin enough for a step of this length to pass through it.
#define LONGEST_STEP (ONE / 2)

#define ROUNDING (ONE / 256) // distances that differ by less count as equal

#define RADIANS_PER_DEGREE INT64_C(1144) // fixed-point

enum { MAX_FUTILE_ROUTES = 3 }; // in a row, that lead straight into something

// ---- Segments

static struct vector waypoint_at(const struct unit *unit, size_t index) {
    assert(index < unit->route.count);
    return vector_of_point(unit->route.items[index].at);
}

static bool is_last_segment(const struct unit *unit) {
    return unit->segment.waypoint + 1 == unit->route.count;
}

// A link counts as one step.
static int64_t length_after(const struct unit *unit, size_t index) {
    if (unit->route.items[index + 1].link)
        return ONE;
    return vector_distance(waypoint_at(unit, index), waypoint_at(unit, index + 1));
}

static void restart_segment(struct unit *unit) {
    struct route_segment *segment = &unit->segment;
    struct vector offset = vector_sub(vector_of_point(segment->end), unit->corner);
    segment->start = unit->corner;
    segment->length = vector_length(offset);
    segment->covered = 0;
    segment->direction = segment->length ? vector_direction(offset) : unit->heading;
}

static void next_segment(struct unit *unit) {
    unit->segment.beyond -= length_after(unit, unit->segment.waypoint++);
    unit->segment.end = unit->route.items[unit->segment.waypoint].at;
    restart_segment(unit);
}

static void head_for(struct unit *unit, size_t waypoint) {
    unit->segment =
        (struct route_segment){.end = unit->route.items[waypoint].at, .waypoint = waypoint};
    for (size_t i = waypoint; i + 1 < unit->route.count; i++)
        unit->segment.beyond += length_after(unit, i);
    restart_segment(unit);
}

// Whether the unit must get to its waypoint, as no line leads on from there.
static bool is_at_end_of_walk(const struct unit *unit) {
    return is_last_segment(unit) || unit->route.items[unit->segment.waypoint + 1].link;
}

static bool line_is_clear(struct unit_table *units, const struct unit *unit, size_t waypoint) {
    struct footprint footprint = unit_footprint(units, unit);
    return footprint_line_is_clear(&footprint, unit->corner, unit->route.items[waypoint].at,
                                   unit_allowance(units, unit));
}

void unit_displace(struct unit *unit, struct vector corner) {
    unit->corner = corner;
    unit->displaced = true;
    if (unit->action != ACTION_STANDING)
        restart_segment(unit);
}

// ---- Joining a route

// The route starts at the position nearest to the unit, which goes there first only if it must.
static void start_route(struct unit_table *units, struct unit *unit) {
    head_for(unit, 0);
    unit->displaced = false;
    unit->escapes = unit->segment.length > 0 && unit_is_stuck(units, unit);
    if (!is_at_end_of_walk(unit) && (unit->segment.length == 0 || line_is_clear(units, unit, 1)))
        next_segment(unit);
}

// The point of the line to a waypoint that is nearest to the unit. Of a link it is the far end.
static struct vector nearest_before(const struct unit *unit, size_t waypoint) {
    struct vector end = waypoint_at(unit, waypoint);
    if (waypoint == 0 || unit->route.items[waypoint].link)
        return end;
    struct vector back = vector_sub(waypoint_at(unit, waypoint - 1), end);
    int64_t length = vector_length(back);
    if (length == 0)
        return end;
    int64_t along = vector_dot(vector_sub(unit->corner, end), vector_direction(back));
    return vector_add(end, vector_scale(back, CLAMP(along, 0, length), length));
}

// For a unit that has walked on since it asked. It takes up the nearest segment that it can get
// onto, among those that it could have come to, and of equals the last. False if there is none.
static bool join_route(struct unit_table *units, struct unit *unit) {
    struct footprint footprint = unit_footprint(units, unit);
    int64_t reach = 2 * vector_distance(unit->request.from, unit->corner) + ONE, least = INT64_MAX;
    size_t best = 0;
    for (size_t i = 0; i < unit->route.count && reach > 0; i++) {
        struct vector nearest = nearest_before(unit, i);
        int64_t distance = vector_distance(nearest, unit->corner);
        if (distance - ROUNDING <= least &&
            footprint_line_is_clear(&footprint, vector_of_point(unit_position(unit)),
                                    vector_nearest_point(nearest), unit_allowance(units, unit))) {
            least = distance;
            best = i;
        }
        reach -= i > 0 ? length_after(unit, i - 1) : 0;
    }
    head_for(unit, best);
    unit->displaced = true;
    unit->escapes = false;
    return least <= ONE || (least < INT64_MAX && line_is_clear(units, unit, best));
}

// The failsafe goes on counting across routes, or it would never help a unit that gets many.
bool follow_route(struct unit_table *units, struct unit *unit, const struct waypoints *route) {
    assert(unit->order != ORDER_NONE && route->count > 0);
    if (!ARRAY_RESERVE(&unit->route, route->count + MAX_BYPASS))
        return false;
    bool has_walked = unit->action == ACTION_WALKING;
    bool has_moved = !point_equal(vector_nearest_point(unit->request.from), unit_position(unit));
    int64_t lead = unit->monitor.best ? unit->monitor.best - unit_distance_left(unit) : 0;
    memcpy(unit->route.items, route->items, route->count * sizeof *route->items);
    unit->route.count = route->count;
    unit->route_room = route->count + MAX_BYPASS;
    unit->action = ACTION_WALKING;
    unit->is_stale = unit->request.is_outdated;
    unit->is_fresh = true;
    unit->bypass.least = INT64_MAX;
    unit->bypass.end = 0;
    if (!(has_walked || has_moved) || unit_is_stuck(units, unit)) {
        start_route(units, unit);
    } else if (!join_route(units, unit)) {
        unit->action = ACTION_STANDING;
        order_reroute(unit);
    }
    unit->monitor.best = unit_distance_left(unit) + lead;
    return true;
}

bool follow_bypass(struct unit *unit, const struct point *path, size_t count, size_t next) {
    assert(unit->action == ACTION_WALKING && count > 0 && next < unit->route.count);
    struct waypoints *route = &unit->route;
    route->items[unit->segment.waypoint].link = 0; // it has come through that
    next += point_equal(path[count - 1], route->items[next].at);
    size_t rest = route->count - next;
    if (count + rest > unit->route_room)
        return false;
    int64_t before = unit_distance_left(unit);
    memmove(route->items + count, route->items + next, rest * sizeof *route->items);
    for (size_t i = 0; i < count; i++)
        route->items[i] = (struct waypoint){.at = path[i]};
    route->count = count + rest;
    unit->bypass.end = count - 1;
    head_for(unit, count > 1);
    unit->displaced = true;
    unit->monitor.best += unit_distance_left(unit) - before;
    return true;
}

// ---- What a unit comes to

// On a route to an earlier goal it starts no attack and takes no link, since the next route may
// need neither. But one that is ordered each tick has no other routes, so a new one always counts.
static bool is_committed(const struct unit *unit) {
    return !unit->is_stale || unit->is_fresh;
}

static void wait_for_route(struct unit *unit) {
    unit->action = ACTION_STANDING;
    if (!unit->request.tag)
        order_reroute(unit);
}

static void meet_dead_end(struct unit_table *units, struct unit *unit) {
    if (unit->request.is_due || unit->request.tag ||
        (units->options->reroute && unit->request.retries++ < MAX_FUTILE_ROUTES)) {
        wait_for_route(unit);
        return;
    }
    unit_report(units, unit, WEND_MOTION_BLOCKED, unit_position(unit));
    order_end(unit);
}

// Whether a link still leads to the waypoint. On the game's own ground links
// are taken to last.
static bool link_is_open(struct unit_table *units, const struct unit *unit, size_t waypoint) {
    struct footprint footprint = unit_footprint(units, unit);
    struct point near = unit->route.items[waypoint - 1].at;
    struct waypoint *far = &unit->route.items[waypoint];
    if (units->ground->world.ops) {
        const struct link_end *end = ground_find_link(units->ground, near, unit->size,
                                                      unit->object_team, far->link, far->at);
        if (!end || !point_equal(end->other, far->at))
            return false;
    }
    return footprint_contact(&footprint, vector_of_point(far->at)).blockage <=
           unit_allowance(units, unit);
}

static void attack(struct unit_table *units, struct unit *unit, struct point tile) {
    if (!unit->has_attack || !point_equal(unit->obstacle, tile))
        unit_report(units, unit, WEND_MOTION_ATTACK, tile);
    unit->action = ACTION_ATTACKING;
    unit->has_attack = true;
    unit->obstacle = tile;
}

// It is at the far end at once, and spends the time of a step there.
static void take_link(struct unit_table *units, struct unit *unit) {
    size_t far = unit->segment.waypoint + 1;
    struct footprint footprint = unit_footprint(units, unit);
    struct tile_contact contact = footprint_contact(&footprint, waypoint_at(unit, far));
    bool collides = !unit_skips_contact(units, unit);
    if (!is_committed(unit)) {
        wait_for_route(unit);
    } else if (collides && !link_is_open(units, unit, far)) {
        meet_dead_end(units, unit);
    } else if (collides && contact.blockage == BLOCKAGE_BREAKABLE) {
        attack(units, unit, contact.tile);
    } else {
        struct wend_motion_event *event =
            &unit_report(units, unit, WEND_MOTION_LINK, unit->route.items[far - 1].at)->public;
        event->link = unit->route.items[far].link;
        event->to = ground_from_local(units->ground, unit->route.items[far].at);
        unit->corner = waypoint_at(unit, far);
        unit->delay = ONE;
        next_segment(unit);
    }
}

static void end_detour(struct unit_table *units, struct pickups *pickups, struct unit *unit) {
    const struct pickup *pickup = pickup_find(pickups, unit->detour);
    if (pickup && !unit_is_minion(unit)) {
        unit_report(units, unit, WEND_MOTION_GRAB, pickup->at)->public.pickup = pickup->id;
        pickup_remove(pickups, pickup->id);
    }
    order_set_detour(unit, 0);
}

static void reach_waypoint(struct unit_table *units, struct pickups *pickups, struct unit *unit) {
    unit->escapes = false;
    if (!is_at_end_of_walk(unit)) {
        next_segment(unit);
    } else if (!is_last_segment(unit)) {
        take_link(units, unit);
    } else if (unit->detour && !unit->is_stale) {
        unit->action = ACTION_STANDING;
        end_detour(units, pickups, unit);
    } else {
        order_finish_route(units, unit);
    }
}

// ---- Steps

// In a crush a unit may never hit a waypoint. It makes do with coming within its radius, or with
// being shoved past, provided that it can go on from there.
static bool is_near_enough(struct unit_table *units, const struct unit *unit) {
    bool within_radius = unit->segment.length - unit->segment.covered <= unit->size * ONE / 2;
    if (is_at_end_of_walk(unit)) {
        struct footprint footprint = unit_footprint(units, unit);
        return within_radius &&
               footprint_line_is_clear(&footprint, unit->corner,
                                       unit->route.items[unit->segment.waypoint].at, BLOCKAGE_NONE);
    }
    size_t waypoint = unit->segment.waypoint;
    bool past = vector_distance(unit->corner, waypoint_at(unit, waypoint + 1)) <
                length_after(unit, waypoint) - unit->segment.length / 2;
    return (within_radius || past) && line_is_clear(units, unit, waypoint + 1);
}

// Moves the waypoint a step along the next segment, if the unit is nearer to that or is stalled. So
// a crowd doesn't press on one spot, and nobody walks back against it.
static void ease_waypoint(struct unit_table *units, struct unit *unit) {
    size_t index = unit->segment.waypoint;
    struct waypoint *waypoint = &unit->route.items[index];
    if (index == 0 || waypoint->link || is_at_end_of_walk(unit))
        return;
    struct point old = waypoint->at, end = waypoint[1].at;
    int32_t across = abs(end.x - old.x), down = abs(end.y - old.y);
    if (point_equal(old, end) || (across && down && across != down))
        return;
    struct point eased = point_along(old, direction_toward(old, end), 1);
    struct footprint footprint = unit_footprint(units, unit);
    int64_t distance = vector_distance(unit->corner, vector_of_point(eased));
    if ((unit->monitor.stalls == 0 && distance >= unit->segment.length - unit->segment.covered) ||
        !footprint_line_is_clear(&footprint, unit->corner, eased, BLOCKAGE_NONE) ||
        footprint_meets_extra_cost(&footprint, unit_position(unit), eased))
        return;
    waypoint[-1].at = old;
    unit->segment.beyond -= length_after(unit, index);
    waypoint->at = unit->segment.end = eased;
    unit->segment.beyond += length_after(unit, index);
    restart_segment(unit);
}

// The positions of its segment, less those that it has left behind.
static struct rect rest_of_segment(const struct unit *unit) {
    struct point end = unit->route.items[unit->segment.waypoint].at;
    return rect_around(rect_grown(rect_of_point(unit_position(unit)), 1), rect_of_point(end));
}

// Where the line to a waypoint starts. None leads to the first, or to the far end of a link.
static struct point start_before(const struct unit *unit, size_t waypoint) {
    return unit->route.items[waypoint - (waypoint > 0 && !unit->route.items[waypoint].link)].at;
}

static bool is_on_route(struct unit_table *units, const struct unit *unit,
                        struct tile_contact contact) {
    struct footprint footprint = unit_footprint(units, unit);
    struct point from = start_before(unit, unit->segment.waypoint);
    struct point to = unit->route.items[unit->segment.waypoint].at;
    if (!unit->displaced)
        return true;
    if (!contact.is_fence)
        return footprint_sweeps(&footprint, from, to, contact.tile);
    struct rect here = rect_grown(rect_of_point(unit_position(unit)), 1);
    return footprint_sweep(&footprint, from, to, here) == BLOCKAGE_FIXED;
}

// Steps toward the waypoint along whichever axis is free.
static void edge_round(struct unit_table *units, struct unit *unit, int64_t step) {
    struct footprint footprint = unit_footprint(units, unit);
    struct vector offset = vector_sub(waypoint_at(unit, unit->segment.waypoint), unit->corner);
    const struct vector moves[] = {{CLAMP(offset.x, -step, step), 0},
                                   {0, CLAMP(offset.y, -step, step)}};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        struct vector corner = footprint_slide(&footprint, unit->corner, moves[i], false);
        if (!vector_is_zero(vector_sub(corner, unit->corner))) {
            unit_displace(unit, corner);
            return;
        }
    }
    wait_for_route(unit);
}

static void meet(struct unit_table *units, struct unit *unit, struct tile_contact contact) {
    if (contact.blockage > unit_allowance(units, unit))
        meet_dead_end(units, unit);
    else if (is_committed(unit))
        attack(units, unit, contact.tile);
    else
        wait_for_route(unit);
}

// False if that is the end of its tick.
static bool take_step(struct unit_table *units, struct pickups *pickups, struct unit *unit,
                      int64_t step) {
    struct route_segment *segment = &unit->segment;
    struct vector end = vector_of_point(segment->end), corner = end;
    bool reaches = segment->covered + step >= segment->length;
    if (!reaches)
        corner = vector_add(segment->start, vector_scale(vector_sub(corner, segment->start),
                                                         segment->covered + step, segment->length));
    struct footprint footprint = unit_footprint(units, unit);
    struct tile_contact contact = {.blockage = BLOCKAGE_NONE};
    if (!unit->escapes)
        contact = footprint_step(&footprint, unit->corner, corner, vector_sub(end, segment->start));
    if (contact.blockage != BLOCKAGE_NONE && !is_on_route(units, unit, contact)) {
        unit->monitor.walked += step;
        edge_round(units, unit, MAX(step, 1));
        return unit->action == ACTION_WALKING;
    }
    if (contact.blockage != BLOCKAGE_NONE && !unit_skips_contact(units, unit)) {
        meet(units, unit, contact);
        return false;
    }
    if (unit->is_fresh && !unit->request.is_due)
        unit->request.retries = 0; // its new route is of use
    unit->corner = corner;
    unit->monitor.walked += MIN(step, segment->length - segment->covered);
    segment->covered += step;
    if (reaches) {
        unit->displaced = false;
        reach_waypoint(units, pickups, unit);
    }
    return !reaches;
}

// The heading is for bodies and for drawing. It never holds the unit back.
static void rotate_heading(const struct unit_table *units, struct unit *unit) {
    struct vector wanted = unit->segment.direction, right = vector_right(unit->heading);
    int64_t angle =
        unit->type->given.turn_rate * RADIANS_PER_DEGREE / units->options->ticks_per_second;
    int64_t aside = vector_dot(wanted, right);
    if (angle >= ONE || (fixed_abs(aside) <= angle && vector_dot(wanted, unit->heading) > 0))
        unit->heading = wanted;
    else
        unit->heading = vector_direction(
            vector_add(unit->heading, vector_scale(right, aside < 0 ? -angle : angle, ONE)));
}

// An attack lasts until its obstacle is gone, wherever pushes take the unit meanwhile.
static bool keeps_attacking(struct unit_table *units, const struct unit *unit) {
    struct footprint footprint = unit_footprint(units, unit);
    return unit->action == ACTION_ATTACKING && !unit_skips_contact(units, unit) &&
           unit_has_explosives(units, unit) &&
           footprint_blockage(&footprint, unit->obstacle) == BLOCKAGE_BREAKABLE;
}

// Whether what has changed lies across the rest of its route.
static bool is_cut(struct unit_table *units, const struct unit *unit) {
    struct footprint footprint = unit_footprint(units, unit);
    for (size_t i = unit->segment.waypoint; i < unit->route.count; i++) {
        struct waypoint next = unit->route.items[i];
        bool is_current = i == unit->segment.waypoint;
        struct rect within =
            is_current ? rect_overlap(unit->changed, rest_of_segment(unit)) : unit->changed;
        if (next.link && !is_current ? !link_is_open(units, unit, i)
                                     : footprint_sweep(&footprint, start_before(unit, i), next.at,
                                                       within) > unit_allowance(units, unit))
            return true;
    }
    return false;
}

static void walk(struct unit_table *units, struct pickups *pickups, struct unit *unit) {
    int64_t rate = units->options->ticks_per_second;
    rotate_heading(units, unit);
    if (keeps_attacking(units, unit))
        return;
    unit->has_attack = unit->has_attack && unit->action != ACTION_ATTACKING;
    unit->action = ACTION_WALKING;
    if (unit->delay > 0) {
        unit->delay -= (int32_t)MAX(unit_speed(units, unit) / rate, 1);
        return;
    }
    if (unit->was_pushed && is_near_enough(units, unit))
        reach_waypoint(units, pickups, unit);
    else if (unit->was_pushed)
        ease_waypoint(units, unit);
    if (unit->action != ACTION_WALKING || unit->delay > 0)
        return;
    // A fast unit takes several steps in a tick, each at the speed of the tile that it is then on.
    for (int64_t time_left = ONE; time_left > 0;) {
        unit->speed = unit_speed(units, unit);
        int64_t time = MIN(time_left, fixed_div(LONGEST_STEP * rate, unit->speed));
        int64_t distance = fixed_mul(unit->speed, time) + unit->carry;
        unit->carry = (uint32_t)(distance % rate);
        time_left -= time;
        if (!take_step(units, pickups, unit, distance / rate))
            break;
    }
    if (unit->action == ACTION_ATTACKING)
        unit->speed = 0;
}

void units_follow_routes(struct unit_table *units, struct pickups *pickups) {
    FOR_EACH_UNIT(unit, units) {
        unit_prefetch_later(units, unit, offsetof(struct unit, request));
        unit->speed = 0;
        if (unit->action == ACTION_STANDING)
            continue;
        if (unit->may_be_cut && !unit->request.tag && is_cut(units, unit))
            order_reroute(unit);
        unit->may_be_cut = false;
        walk(units, pickups, unit);
        unit->is_fresh = false;
    }
}
