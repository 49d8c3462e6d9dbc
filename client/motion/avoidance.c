#include "client/motion/avoidance.h"

#include "client/motion/order.h"
#include "client/motion/path_following.h"

enum {
    LOOKS_PER_SECOND = 4,
    LOOK_AHEAD = 2,        // tiles beyond its size and what it walks in half a second
    FARTHEST_REJOIN = 40,  // tiles along its route
    WINDOW_MARGIN = 24,    // tiles round the two ends of a bypass
    MAX_EXPANSIONS = 2048, // of one search
    MAX_REPEATS = 4, // of bypasses that lead no farther, after which it is the failsafe's turn
    MAX_WINDOW_SIDE = FARTHEST_REJOIN + 2 + 2 * WINDOW_MARGIN,
};

#define BRUSH (-ONE / 16)    // a margin that lets it pass between two that it would only touch
#define NARROW (ONE / 2)     // a margin that closes the gaps which are of no use to stand in
#define SAMPLE_GAP (ONE / 2) // between the points of a route that it looks at

bool avoidance_reserve(struct avoidance *avoidance, size_t unit_count) {
    return ARRAY_RESERVE(&avoidance->parked, unit_count) &&
           spatial_hash_reserve(&avoidance->index, unit_count) &&
           window_search_reserve(&avoidance->search, (size_t)MAX_WINDOW_SIDE * MAX_WINDOW_SIDE);
}

void avoidance_free(struct avoidance *avoidance) {
    ARRAY_FREE(&avoidance->parked);
    spatial_hash_free(&avoidance->index);
    window_search_free(&avoidance->search);
}

void avoidance_begin(struct avoidance *avoidance) {
    avoidance->parked.count = 0;
    avoidance->longest_reach = 0;
}

void avoidance_add(struct avoidance *avoidance, const struct parked_unit *parked) {
    assert(avoidance->parked.count < avoidance->parked.capacity);
    int64_t reach = body_reach(&parked->body);
    spatial_hash_add(&avoidance->index, parked->body.centre, reach,
                     (uint32_t)avoidance->parked.count);
    avoidance->parked.items[avoidance->parked.count++] = *parked;
    avoidance->longest_reach = MAX(avoidance->longest_reach, reach);
}

void avoidance_build(struct avoidance *avoidance) {
    spatial_hash_build(&avoidance->index, 2 * avoidance->longest_reach);
}

// ---- Who is where

struct steering {
    struct avoidance *avoidance;
    struct unit_table *units;
    struct unit *unit;
    int64_t horizon; // how far ahead it looks
};

// As in Recoil a large unit shoves small ones aside, for as long as that gets it on.
static bool is_in_way(const struct unit_table *units, const struct unit *unit,
                      const struct parked_unit *parked) {
    return parked->unit != unit_id(units, unit) && (parked->has_body || unit->body.width) &&
           (parked->resists || unit->monitor.stalls > 0 || parked->mass > unit->type->given.mass ||
            parked->body.shape.radius >= unit->size * ONE / 2);
}

// Whether the unit's square, with its corner there, would touch a parked unit that is in its way.
static bool is_taken(const struct steering *steering, struct vector corner, int64_t margin) {
    const struct unit *unit = steering->unit;
    struct avoidance *avoidance = steering->avoidance;
    struct rigid_body body = {shape_of(unit->size, unit->size, unit->size),
                              centre_of(corner, unit->size), unit->segment.direction,
                              .separation = unit->type->given.separation};
    spatial_hash_find(&avoidance->index, body.centre, body_reach(&body) + 2 * MAX(margin, 0),
                      avoidance->longest_reach);
    for (size_t i = 0; i < avoidance->index.found.count; i++) {
        const struct parked_unit *parked =
            &avoidance->parked.items[avoidance->index.found.items[i]];
        if (is_in_way(steering->units, unit, parked) && bodies_touch(&body, &parked->body, margin))
            return true;
    }
    return false;
}

// Units take turns, so that few look in one tick.
static bool has_turn(const struct unit_table *units, const struct unit *unit) {
    uint32_t period = MAX(units->options->ticks_per_second / LOOKS_PER_SECOND, 1);
    return (units->tick + unit_slot(units, unit)) % period == 0;
}

// A point on the rest of a unit's route, as far as its next link.
struct route_sample {
    struct vector at;
    size_t waypoint;  // that it lies before, or on
    int64_t distance; // from the unit, along the route
};

static struct route_sample first_sample(const struct unit *unit) {
    return (struct route_sample){unit->corner, unit->segment.waypoint, 0};
}

static bool is_at_waypoint(const struct unit *unit, struct route_sample sample) {
    struct vector waypoint = vector_of_point(unit->route.items[sample.waypoint].at);
    return vector_is_zero(vector_sub(waypoint, sample.at));
}

// False at the end.
static bool next_sample(const struct unit *unit, struct route_sample *sample) {
    const struct waypoint *next = &unit->route.items[sample->waypoint];
    if (is_at_waypoint(unit, *sample)) {
        if (sample->waypoint + 1 == unit->route.count || (++next)->link)
            return false;
        sample->waypoint++;
    }
    struct vector offset = vector_sub(vector_of_point(next->at), sample->at);
    int64_t length = vector_length(offset);
    sample->at = vector_add(
        sample->at, length > SAMPLE_GAP ? vector_scale(offset, SAMPLE_GAP, length) : offset);
    sample->distance += MIN(length, SAMPLE_GAP);
    return true;
}

// ---- Arriving at a crowd

static bool is_end_taken(const struct steering *steering, int64_t margin) {
    const struct waypoints *route = &steering->unit->route;
    return is_taken(steering, vector_of_point(route->items[route->count - 1].at), margin);
}

static bool is_rest_taken(const struct steering *steering) {
    const struct unit *unit = steering->unit;
    if (!is_end_taken(steering, unit->monitor.stalls > 1 ? NARROW : BRUSH))
        return false;
    struct route_sample sample = first_sample(unit);
    while (next_sample(unit, &sample))
        if (!is_taken(steering, sample.at, NARROW))
            return false;
    return sample.waypoint + 1 == unit->route.count;
}

// Far from the end it presses on first, so that a crowd grows round and not into a tail.
void avoidance_try_arrive(struct avoidance *avoidance, struct unit_table *units,
                          struct unit *unit) {
    bool is_close = unit_distance_left(unit) <= 2 * (unit->size + 1) * ONE;
    if (!unit->detour && !unit->is_stale &&
        (is_close || (unit->monitor.stalls > 0 && has_turn(units, unit))) &&
        is_rest_taken(&(struct steering){avoidance, units, .unit = unit}))
        order_finish_route(units, unit);
}

// ---- Going round

static bool is_position_taken(void *steering, struct point at) {
    return is_taken(steering, vector_of_point(at), BRUSH);
}

static bool can_rejoin_at(struct steering *steering, struct route_sample sample) {
    const struct unit *unit = steering->unit;
    struct footprint footprint = unit_footprint(steering->units, unit);
    struct point at = vector_nearest_point(sample.at);
    return !is_position_taken(steering, at) &&
           footprint_line_is_clear(&footprint, vector_of_point(at),
                                   unit->route.items[sample.waypoint].at,
                                   unit_allowance(steering->units, unit));
}

// From a sample that is taken to one beyond it, with a horizon's free way before that if it can. It
// lies beyond any earlier bypass, which the new one replaces. A gap in a crowd that covers the end
// of the route is not worth going to.
static bool find_rejoin(struct steering *steering, struct route_sample *rejoin) {
    const struct unit *unit = steering->unit;
    struct route_sample sample = *rejoin;
    int64_t free = 0, limit = FARTHEST_REJOIN * ONE;
    bool found = false;
    while (!(found && free >= steering->horizon) && next_sample(unit, &sample)) {
        bool is_on_bypass = sample.waypoint < unit->bypass.end ||
                            (sample.waypoint == unit->bypass.end && !is_at_waypoint(unit, sample));
        if (is_on_bypass)
            limit = sample.distance + FARTHEST_REJOIN * ONE;
        else if (sample.distance > limit || steps_between(vector_nearest_point(sample.at),
                                                          unit_position(unit)) > FARTHEST_REJOIN)
            break;
        free = is_taken(steering, sample.at, BRUSH) ? 0 : free + SAMPLE_GAP;
        if (free > 0 && !is_on_bypass && can_rejoin_at(steering, sample)) {
            *rejoin = sample;
            found = true;
        }
    }
    return found && (free >= steering->horizon || !is_end_taken(steering, BRUSH));
}

// Its own position, or if that is taken those beside it.
static void add_starts(struct steering *steering) {
    const struct unit *unit = steering->unit;
    struct window_search *search = &steering->avoidance->search;
    struct footprint footprint = unit_footprint(steering->units, unit);
    struct point here = unit_position(unit);
    window_search_add_start(search, here);
    if (search->open.count > 0)
        return;
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        struct point beside = point_along(here, direction, 1);
        if (vector_distance(unit->corner, vector_of_point(beside)) <= ONE * 5 / 4 &&
            footprint_line_is_clear(&footprint, vector_of_point(here), beside, BLOCKAGE_NONE))
            window_search_add_start(search, beside);
    }
}

static bool go_round(struct steering *steering, struct route_sample rejoin) {
    struct unit *unit = steering->unit;
    struct window_search *search = &steering->avoidance->search;
    struct point goal = vector_nearest_point(rejoin.at), at, path[MAX_BYPASS];
    struct rect ends = rect_around(rect_of_point(unit_position(unit)), rect_of_point(goal));
    window_search_begin(search, (struct window_problem){rect_grown(ends, WINDOW_MARGIN),
                                                        unit_footprint(steering->units, unit),
                                                        BLOCKAGE_NONE, &goal, is_position_taken,
                                                        .context = steering});
    add_starts(steering);
    for (int left = MAX_EXPANSIONS; left > 0 && window_search_next(search, &at); left--) {
        if (point_equal(at, goal)) {
            size_t count = window_search_path(search, goal, path, COUNT_OF(path));
            return count > 0 && follow_bypass(unit, path, count, rejoin.waypoint);
        }
    }
    return false;
}

static bool try_bypass(struct steering *steering, struct route_sample sample) {
    struct bypass_record *record = &steering->unit->bypass;
    if (!find_rejoin(steering, &sample))
        return false;
    int64_t after = unit_distance_left(steering->unit) - sample.distance;
    if (after <= record->least - ONE) {
        record->least = after;
        record->repeats = 0;
    }
    if (record->repeats == MAX_REPEATS || !go_round(steering, sample))
        return false;
    record->repeats++;
    return true;
}

static void look_ahead(struct steering *steering) {
    struct unit *unit = steering->unit;
    struct avoidance *avoidance = steering->avoidance;
    spatial_hash_find(&avoidance->index, unit_centre(unit),
                      steering->horizon + unit->size * ONE + unit->type->given.separation,
                      avoidance->longest_reach);
    if (avoidance->index.found.count == 0)
        return;
    struct route_sample sample = first_sample(unit);
    while (next_sample(unit, &sample) && sample.distance <= steering->horizon) {
        if (is_taken(steering, sample.at, 2 * BRUSH)) {
            unit->bypass.next_at =
                steering->units->tick + steering->units->options->ticks_per_second;
            unit->bypass.was_found = try_bypass(steering, sample);
            return;
        }
    }
}

// A new route takes the place of a bypass. The unit then looks again at once, and far, since the
// bypass may have led away from those that it went round.
static void steer(struct steering *steering) {
    struct unit *unit = steering->unit;
    if (unit->is_fresh && unit->bypass.was_found) {
        unit->bypass.was_found = false;
        steering->horizon = FARTHEST_REJOIN * ONE;
        look_ahead(steering);
    } else if ((unit->is_fresh || has_turn(steering->units, unit)) &&
               steering->units->tick >= unit->bypass.next_at) {
        steering->horizon = (unit->size + LOOK_AHEAD) * ONE + unit->type->given.speed / 2;
        look_ahead(steering);
    }
}

void avoidance_look_ahead(struct avoidance *avoidance, struct unit_table *units) {
    if (avoidance->parked.count == 0)
        return;
    FOR_EACH_UNIT(unit, units)
        if (unit->action == ACTION_WALKING && unit->collapse != WEND_COLLAPSE_THROUGH &&
            !unit->escapes)
            steer(&(struct steering){avoidance, units, .unit = unit});
}
