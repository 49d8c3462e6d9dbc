// How a unit follows its route, and what it does on meeting the map.
//
// A unit that keeps to its route meets only what has changed since the search. One that pushes have
// displaced may also meet what was always there; it edges round that, or asks for a new route.
#include "client/motion/motion.h"

// No obstacle is thin enough for a step of this length to pass through it.
#define LONGEST_STEP (ONE / 2)

#define RADIANS_PER_DEGREE INT64_C(1144) // fixed-point

static struct vector waypoint_at(const struct unit *unit, size_t index) {
    return vector_of_point(unit->route.items[index]);
}

static bool is_last_leg(const struct unit *unit) {
    return unit->leg.waypoint + 1 == unit->route.count;
}

static int64_t length_after(const struct unit *unit, size_t index) {
    return vector_distance(waypoint_at(unit, index), waypoint_at(unit, index + 1));
}

static void restart_leg(struct unit *unit) {
    struct leg *leg = &unit->leg;
    struct vector offset = vector_sub(waypoint_at(unit, leg->waypoint), unit->corner);
    leg->start = unit->corner;
    leg->length = vector_length(offset);
    leg->covered = 0;
    leg->direction = leg->length ? vector_direction(offset) : unit->heading;
}

static void next_leg(struct unit *unit) {
    unit->leg.beyond -= length_after(unit, unit->leg.waypoint++);
    restart_leg(unit);
}

static bool next_leg_is_clear(struct wend_motion *motion, const struct unit *unit) {
    struct footing footing = unit_footing(motion, unit);
    return footing_line_is_clear(&footing, unit->corner, unit->route.items[unit->leg.waypoint + 1],
                                 unit_allowance(motion, unit));
}

// The route starts at the position nearest to the unit, which goes there first only if it must.
void travel_begin(struct wend_motion *motion, struct unit *unit) {
    unit->state = ORDER_MOVING;
    unit->leg = (struct leg){0};
    for (size_t i = 0; i + 1 < unit->route.count; i++)
        unit->leg.beyond += length_after(unit, i);
    restart_leg(unit);
    if (!is_last_leg(unit) && (unit->leg.length == 0 || next_leg_is_clear(motion, unit)))
        next_leg(unit);
    unit->watch.best = MIN(unit->watch.best, unit_distance_left(unit));
}

void travel_displace(struct unit *unit, struct vector corner) {
    unit->corner = corner;
    unit->displaced = true;
    if (unit->state == ORDER_MOVING || unit->state == ORDER_ATTACKING)
        restart_leg(unit);
}

static void end_errand(struct wend_motion *motion, struct unit *unit) {
    const struct pickup *pickup = pickup_find(motion, unit->errand);
    if (pickup && !unit_is_minion(unit)) {
        motion_report(motion, unit, WEND_MOTION_GRAB, pickup->at)->public.pickup = pickup->id;
        wend_pickup_remove(motion, pickup->id);
    }
    order_set_errand(unit, 0);
}

static void reach_waypoint(struct wend_motion *motion, struct unit *unit) {
    if (!is_last_leg(unit)) {
        next_leg(unit);
    } else if (unit->errand) {
        end_errand(motion, unit);
    } else {
        motion_report(motion, unit, WEND_MOTION_ARRIVED, unit->route.items[unit->leg.waypoint]);
        order_end(unit);
    }
}

// In a crush a unit may never hit a waypoint. It makes do with coming within its radius, or with
// being shoved past, provided that it can go on from there.
static bool is_near_enough(struct wend_motion *motion, const struct unit *unit) {
    bool within_radius = unit->leg.length - unit->leg.covered <= unit->size * ONE / 2;
    if (is_last_leg(unit)) {
        struct footing footing = unit_footing(motion, unit);
        return within_radius &&
               footing_line_is_clear(&footing, unit->corner, unit->route.items[unit->leg.waypoint],
                                     HINDRANCE_NONE);
    }
    size_t waypoint = unit->leg.waypoint;
    bool past = vector_distance(unit->corner, waypoint_at(unit, waypoint + 1)) <
                length_after(unit, waypoint) - unit->leg.length / 2;
    return (within_radius || past) && next_leg_is_clear(motion, unit);
}

static bool is_on_route(struct wend_motion *motion, const struct unit *unit, struct point tile) {
    struct footing footing = unit_footing(motion, unit);
    size_t waypoint = unit->leg.waypoint;
    return !unit->displaced ||
           footing_sweeps(&footing, unit->route.items[waypoint ? waypoint - 1 : 0],
                          unit->route.items[waypoint], tile);
}

// Steps toward the waypoint along whichever axis is free.
static void edge_round(struct wend_motion *motion, struct unit *unit, int64_t step) {
    struct footing footing = unit_footing(motion, unit);
    struct vector offset = vector_sub(waypoint_at(unit, unit->leg.waypoint), unit->corner);
    const struct vector moves[] = {{CLAMP(offset.x, -step, step), 0},
                                   {0, CLAMP(offset.y, -step, step)}};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        struct vector corner = footing_slide(&footing, unit->corner, moves[i]);
        if (!vector_is_zero(vector_sub(corner, unit->corner))) {
            travel_displace(unit, corner);
            return;
        }
    }
    order_reroute(unit);
}

static void meet(struct wend_motion *motion, struct unit *unit, struct contact contact) {
    if (contact.hindrance > unit_allowance(motion, unit)) {
        motion_report(motion, unit, WEND_MOTION_BLOCKED, unit_position(unit));
        order_end(unit);
        return;
    }
    motion_report(motion, unit, WEND_MOTION_ATTACK, contact.tile);
    unit->state = ORDER_ATTACKING;
    unit->obstacle = contact.tile;
}

// False if that is the end of its tick.
static bool take_step(struct wend_motion *motion, struct unit *unit, int64_t step) {
    struct leg *leg = &unit->leg;
    struct vector corner = waypoint_at(unit, leg->waypoint);
    bool reaches = leg->covered + step >= leg->length;
    if (!reaches)
        corner = vector_add(leg->start, vector_scale(vector_sub(corner, leg->start),
                                                     leg->covered + step, leg->length));
    // The way to the route's start is the way out of whatever the unit already overlaps.
    struct footing footing = unit_footing(motion, unit);
    struct contact contact = leg->waypoint == 0 && !unit->displaced
                                 ? (struct contact){HINDRANCE_NONE, {0, 0}}
                                 : footing_contact(&footing, corner);
    if (contact.hindrance != HINDRANCE_NONE && !is_on_route(motion, unit, contact.tile)) {
        unit->watch.walked += step;
        edge_round(motion, unit, MAX(step, 1));
        return unit->state == ORDER_MOVING;
    }
    if (contact.hindrance != HINDRANCE_NONE && !unit_is_minion(unit)) {
        meet(motion, unit, contact);
        return false;
    }
    unit->corner = corner;
    unit->watch.walked += MIN(step, leg->length - leg->covered);
    leg->covered += step;
    if (reaches) {
        unit->displaced = false;
        reach_waypoint(motion, unit);
    }
    return !reaches;
}

// The heading is for bodies and for drawing. It never holds the unit back.
static void turn(const struct wend_motion *motion, struct unit *unit) {
    struct vector wanted = unit->leg.direction, right = vector_right(unit->heading);
    int64_t angle =
        unit->breed->type.turn_rate * RADIANS_PER_DEGREE / motion->options.ticks_per_second;
    int64_t aside = vector_dot(wanted, right);
    if (angle >= ONE || (fixed_abs(aside) <= angle && vector_dot(wanted, unit->heading) > 0))
        unit->heading = wanted;
    else
        unit->heading = vector_direction(
            vector_add(unit->heading, vector_scale(right, aside < 0 ? -angle : angle, ONE)));
}

// An attack lasts until its obstacle is gone, wherever pushes take the unit meanwhile.
static bool keeps_attacking(struct wend_motion *motion, const struct unit *unit) {
    struct footing footing = unit_footing(motion, unit);
    return unit->state == ORDER_ATTACKING && !unit_is_minion(unit) &&
           unit_has_explosives(motion, unit) &&
           footing_hindrance(&footing, unit->obstacle) == HINDRANCE_BREAKABLE;
}

static void travel(struct wend_motion *motion, struct unit *unit) {
    int64_t rate = motion->options.ticks_per_second;
    turn(motion, unit);
    if (keeps_attacking(motion, unit))
        return;
    unit->state = ORDER_MOVING;
    if (unit->jostled && is_near_enough(motion, unit))
        reach_waypoint(motion, unit);
    if (unit->state != ORDER_MOVING)
        return;
    // A fast unit takes several steps in a tick, each at the speed of the tile that it is then on.
    for (int64_t time_left = ONE; time_left > 0;) {
        unit->speed = gait_speed(motion, unit);
        int64_t time = MIN(time_left, fixed_div(LONGEST_STEP * rate, unit->speed));
        int64_t distance = fixed_mul(unit->speed, time) + unit->carry;
        unit->carry = (uint32_t)(distance % rate);
        time_left -= time;
        if (!take_step(motion, unit, distance / rate))
            break;
    }
    if (unit->state == ORDER_ATTACKING)
        unit->speed = 0;
}

void travel_all(struct wend_motion *motion) {
    FOR_EACH_UNIT(unit, motion) {
        unit->speed = 0;
        if (unit->state == ORDER_MOVING || unit->state == ORDER_ATTACKING)
            travel(motion, unit);
    }
}
