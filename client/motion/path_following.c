#include "client/motion/path_following.h"

// No obstacle is thin enough for a step of this length to pass through it.
#define LONGEST_STEP (ONE / 2)

#define RADIANS_PER_DEGREE INT64_C(1144) // fixed-point

static struct vector waypoint_at(const struct unit *unit, size_t index) {
    assert(index < unit->route.count);
    return vector_of_point(unit->route.items[index]);
}

static bool is_last_segment(const struct unit *unit) {
    return unit->segment.waypoint + 1 == unit->route.count;
}

static int64_t length_after(const struct unit *unit, size_t index) {
    return vector_distance(waypoint_at(unit, index), waypoint_at(unit, index + 1));
}

static void restart_segment(struct unit *unit) {
    struct route_segment *segment = &unit->segment;
    struct vector offset = vector_sub(waypoint_at(unit, segment->waypoint), unit->corner);
    segment->start = unit->corner;
    segment->length = vector_length(offset);
    segment->covered = 0;
    segment->direction = segment->length ? vector_direction(offset) : unit->heading;
}

static void next_segment(struct unit *unit) {
    unit->segment.beyond -= length_after(unit, unit->segment.waypoint++);
    restart_segment(unit);
}

static bool next_segment_is_clear(struct unit_table *units, const struct unit *unit) {
    struct footprint footprint = unit_footprint(units, unit);
    return footprint_line_is_clear(&footprint, unit->corner,
                                   unit->route.items[unit->segment.waypoint + 1],
                                   unit_allowance(units, unit));
}

// The route starts at the position nearest to the unit, which goes there first only if it must.
void follow_route(struct unit_table *units, struct unit *unit) {
    assert(unit->state == ORDER_WAITING && unit->route.count > 0);
    unit->state = ORDER_MOVING;
    unit->segment = (struct route_segment){0};
    for (size_t i = 0; i + 1 < unit->route.count; i++)
        unit->segment.beyond += length_after(unit, i);
    restart_segment(unit);
    if (!is_last_segment(unit) && (unit->segment.length == 0 || next_segment_is_clear(units, unit)))
        next_segment(unit);
    unit->monitor.best = MIN(unit->monitor.best, unit_distance_left(unit));
}

void unit_displace(struct unit *unit, struct vector corner) {
    unit->corner = corner;
    unit->displaced = true;
    if (unit->state == ORDER_MOVING || unit->state == ORDER_ATTACKING)
        restart_segment(unit);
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
    if (!is_last_segment(unit)) {
        next_segment(unit);
    } else if (unit->detour) {
        end_detour(units, pickups, unit);
    } else {
        unit_report(units, unit, WEND_MOTION_ARRIVED, unit->route.items[unit->segment.waypoint]);
        order_end(unit);
    }
}

// In a crush a unit may never hit a waypoint. It makes do with coming within its radius, or with
// being shoved past, provided that it can go on from there.
static bool is_near_enough(struct unit_table *units, const struct unit *unit) {
    bool within_radius = unit->segment.length - unit->segment.covered <= unit->size * ONE / 2;
    if (is_last_segment(unit)) {
        struct footprint footprint = unit_footprint(units, unit);
        return within_radius &&
               footprint_line_is_clear(&footprint, unit->corner,
                                       unit->route.items[unit->segment.waypoint], BLOCKAGE_NONE);
    }
    size_t waypoint = unit->segment.waypoint;
    bool past = vector_distance(unit->corner, waypoint_at(unit, waypoint + 1)) <
                length_after(unit, waypoint) - unit->segment.length / 2;
    return (within_radius || past) && next_segment_is_clear(units, unit);
}

static bool is_on_route(struct unit_table *units, const struct unit *unit, struct point tile) {
    struct footprint footprint = unit_footprint(units, unit);
    size_t waypoint = unit->segment.waypoint;
    return !unit->displaced ||
           footprint_sweeps(&footprint, unit->route.items[waypoint ? waypoint - 1 : 0],
                            unit->route.items[waypoint], tile);
}

// Steps toward the waypoint along whichever axis is free.
static void edge_round(struct unit_table *units, struct unit *unit, int64_t step) {
    struct footprint footprint = unit_footprint(units, unit);
    struct vector offset = vector_sub(waypoint_at(unit, unit->segment.waypoint), unit->corner);
    const struct vector moves[] = {{CLAMP(offset.x, -step, step), 0},
                                   {0, CLAMP(offset.y, -step, step)}};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        struct vector corner = footprint_slide(&footprint, unit->corner, moves[i]);
        if (!vector_is_zero(vector_sub(corner, unit->corner))) {
            unit_displace(unit, corner);
            return;
        }
    }
    order_reroute(unit);
}

static void meet(struct unit_table *units, struct unit *unit, struct tile_contact contact) {
    if (contact.blockage > unit_allowance(units, unit)) {
        unit_report(units, unit, WEND_MOTION_BLOCKED, unit_position(unit));
        order_end(unit);
        return;
    }
    unit_report(units, unit, WEND_MOTION_ATTACK, contact.tile);
    unit->state = ORDER_ATTACKING;
    unit->obstacle = contact.tile;
}

// False if that is the end of its tick.
static bool take_step(struct unit_table *units, struct pickups *pickups, struct unit *unit,
                      int64_t step) {
    struct route_segment *segment = &unit->segment;
    struct vector corner = waypoint_at(unit, segment->waypoint);
    bool reaches = segment->covered + step >= segment->length;
    if (!reaches)
        corner = vector_add(segment->start, vector_scale(vector_sub(corner, segment->start),
                                                         segment->covered + step, segment->length));
    // The way to the route's start is the way out of whatever the unit already overlaps.
    struct footprint footprint = unit_footprint(units, unit);
    struct tile_contact contact = segment->waypoint == 0 && !unit->displaced
                                      ? (struct tile_contact){BLOCKAGE_NONE, {0, 0}}
                                      : footprint_contact(&footprint, corner);
    if (contact.blockage != BLOCKAGE_NONE && !is_on_route(units, unit, contact.tile)) {
        unit->monitor.walked += step;
        edge_round(units, unit, MAX(step, 1));
        return unit->state == ORDER_MOVING;
    }
    if (contact.blockage != BLOCKAGE_NONE && !unit_is_minion(unit)) {
        meet(units, unit, contact);
        return false;
    }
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
    return unit->state == ORDER_ATTACKING && !unit_is_minion(unit) &&
           unit_has_explosives(units, unit) &&
           footprint_blockage(&footprint, unit->obstacle) == BLOCKAGE_BREAKABLE;
}

static void follow(struct unit_table *units, struct pickups *pickups, struct unit *unit) {
    int64_t rate = units->options->ticks_per_second;
    rotate_heading(units, unit);
    if (keeps_attacking(units, unit))
        return;
    unit->state = ORDER_MOVING;
    if (unit->was_pushed && is_near_enough(units, unit))
        reach_waypoint(units, pickups, unit);
    if (unit->state != ORDER_MOVING)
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
    if (unit->state == ORDER_ATTACKING)
        unit->speed = 0;
}

void units_follow_routes(struct unit_table *units, struct pickups *pickups) {
    FOR_EACH_UNIT(unit, units) {
        unit->speed = 0;
        if (unit->state == ORDER_MOVING || unit->state == ORDER_ATTACKING)
            follow(units, pickups, unit);
    }
}
