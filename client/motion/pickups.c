// Flags and empty vehicles, and how units under way turn aside for them.
#include <string.h>

#include "client/motion/motion.h"

enum { LOOKS_PER_SECOND = 2, MAX_PICKUPS = 1 << 20 };

static bool add(struct wend_motion *motion, const struct wend_pickup_options *given,
                struct problem *problem) {
    struct wend_pickup_options options;
    struct pickup pickup = {.id = motion->last_pickup + 1};
    if (!copy_sized(&options, sizeof options, given, "wend_pickup_options", problem) ||
        !ground_to_local(&motion->ground, options.at, "at", &pickup.at, problem))
        return false;
    pickup.team = options.team;
    pickup.vehicle = options.vehicle ? motion_breed(motion, options.vehicle, problem) : NULL;
    if (options.vehicle && !pickup.vehicle)
        return false;
    if (motion->pickups.count == MAX_PICKUPS)
        return FAIL(problem, PROBLEM_TOO_LARGE, "a motion holds at most %d pickups", MAX_PICKUPS);
    if (!motion_reserve(motion, 0, motion->pickups.count + 1, problem))
        return false;
    motion->pickups.items[motion->pickups.count++] = pickup;
    return true;
}

wend_pickup wend_pickup_add(struct wend_motion *motion, const struct wend_pickup_options *options,
                            struct wend_error *error) {
    struct problem problem;
    return add(motion, options, &problem) ? ++motion->last_pickup : refuse(error, &problem);
}

static int compare_id(const void *id, const void *pickup) {
    wend_pickup a = *(const wend_pickup *)id, b = ((const struct pickup *)pickup)->id;
    return (a > b) - (a < b);
}

const struct pickup *pickup_find(const struct wend_motion *motion, wend_pickup id) {
    if (!id || motion->pickups.count == 0)
        return NULL;
    return bsearch(&id, motion->pickups.items, motion->pickups.count, sizeof(struct pickup),
                   compare_id);
}

void wend_pickup_remove(struct wend_motion *motion, wend_pickup id) {
    const struct pickup *pickup = pickup_find(motion, id);
    if (!pickup)
        return;
    size_t index = (size_t)(pickup - motion->pickups.items);
    memmove(&motion->pickups.items[index], pickup + 1,
            (--motion->pickups.count - index) * sizeof *pickup);
}

static int32_t size_of(const struct pickup *pickup) {
    return pickup->vehicle ? (int32_t)pickup->vehicle->rules.size : 1;
}

static struct vector pickup_centre(const struct pickup *pickup) {
    return centre_of(vector_of_point(pickup->at), size_of(pickup));
}

// The nearest position at which the unit overlaps the pickup and can stand. If there is none it
// gives the pickup's own, to which there is then no route.
struct point pickup_approach(struct wend_motion *motion, const struct pickup *pickup,
                             const struct unit *unit) {
    struct footing footing = unit_footing(motion, unit);
    struct point best = pickup->at, at;
    int64_t least = INT64_MAX;
    for (at.y = pickup->at.y - unit->size + 1; at.y < pickup->at.y + size_of(pickup); at.y++) {
        for (at.x = pickup->at.x - unit->size + 1; at.x < pickup->at.x + size_of(pickup); at.x++) {
            struct vector corner = vector_of_point(at);
            int64_t square = vector_square(vector_sub(corner, unit->corner));
            if (square < least &&
                footing_contact(&footing, corner).hindrance <= unit_allowance(motion, unit)) {
                least = square;
                best = at;
            }
        }
    }
    return best;
}

static bool is_wanted(const struct pickup *pickup, const struct unit *unit) {
    for (size_t i = 0; i < unit->shunned.count; i++)
        if (unit->shunned.items[i] == pickup->id)
            return false;
    if (pickup->vehicle)
        return unit->breed->type.boards && pickup->vehicle->type.boardable;
    return !pickup->team || pickup->team != unit->team;
}

// Of several that are equally near, the oldest. 0 if none is in range.
static wend_pickup nearest_wanted(struct wend_motion *motion, const struct unit *unit) {
    struct neighbours *index = &motion->neighbours;
    neighbours_find(index, unit_centre(unit), motion->options.grab_range, 0);
    wend_pickup nearest = 0;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < index->found.count; i++) {
        const struct pickup *pickup = &motion->pickups.items[index->found.items[i]];
        int64_t square = vector_square(vector_sub(pickup_centre(pickup), unit_centre(unit)));
        if ((square < least || (square == least && pickup->id < nearest)) &&
            is_wanted(pickup, unit)) {
            nearest = pickup->id;
            least = square;
        }
    }
    return nearest;
}

static bool may_turn_aside(const struct unit *unit) {
    return !unit->errand && (unit->state == ORDER_ASKING || unit->state == ORDER_MOVING);
}

static void look_round(struct wend_motion *motion, struct unit *unit) {
    wend_pickup nearest = nearest_wanted(motion, unit);
    if (!nearest)
        return;
    order_set_errand(unit, nearest);
    FOR_EACH_MINION(minion, motion, unit)
        if (may_turn_aside(minion) && point_equal(minion->goal, unit->goal))
            order_set_errand(minion, nearest);
}

void pickups_attract(struct wend_motion *motion) {
    if (motion->pickups.count == 0 ||
        motion->tick * LOOKS_PER_SECOND % motion->options.ticks_per_second >= LOOKS_PER_SECOND)
        return;
    for (uint32_t i = 0; i < motion->pickups.count; i++)
        neighbours_add(&motion->neighbours, pickup_centre(&motion->pickups.items[i]), 0, i);
    neighbours_build(&motion->neighbours, motion->options.grab_range);
    FOR_EACH_UNIT(unit, motion)
        if (may_turn_aside(unit) && !unit_is_minion(unit))
            look_round(motion, unit);
}
