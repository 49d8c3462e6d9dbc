#include "client/motion/pickups.h"

#include <string.h>

#include "client/motion/order.h"

enum { LOOKS_PER_SECOND = 2, MAX_PICKUPS = 1 << 20 };

wend_pickup pickup_add(struct pickups *pickups, struct pickup pickup, struct problem *problem) {
    if (pickups->count == MAX_PICKUPS)
        return FAIL(problem, PROBLEM_TOO_LARGE, "a motion holds at most %d pickups", MAX_PICKUPS);
    pickup.id = pickups->last_id + 1;
    if (!spatial_hash_reserve(&pickups->index, pickups->count + 1) || !ARRAY_PUSH(pickups, pickup))
        return FAIL_NO_MEMORY(problem);
    return ++pickups->last_id;
}

void pickups_free(struct pickups *pickups) {
    spatial_hash_free(&pickups->index);
    ARRAY_FREE(pickups);
}

static int compare_id(const void *id, const void *pickup) {
    wend_pickup a = *(const wend_pickup *)id, b = ((const struct pickup *)pickup)->id;
    return (a > b) - (a < b);
}

const struct pickup *pickup_find(const struct pickups *pickups, wend_pickup id) {
    if (!id || pickups->count == 0)
        return NULL;
    return bsearch(&id, pickups->items, pickups->count, sizeof(struct pickup), compare_id);
}

void pickup_remove(struct pickups *pickups, wend_pickup id) {
    const struct pickup *pickup = pickup_find(pickups, id);
    if (!pickup)
        return;
    size_t index = (size_t)(pickup - pickups->items);
    memmove(&pickups->items[index], pickup + 1, (--pickups->count - index) * sizeof *pickup);
}

static int32_t size_of(const struct pickup *pickup) {
    return pickup->vehicle ? (int32_t)pickup->vehicle->rules.size : 1;
}

static struct vector pickup_centre(const struct pickup *pickup) {
    return centre_of(vector_of_point(pickup->at), size_of(pickup));
}

struct point pickup_approach(struct unit_table *units, const struct pickup *pickup,
                             const struct unit *unit) {
    struct footprint footprint = unit_footprint(units, unit);
    struct point best = pickup->at, at;
    int64_t least = INT64_MAX;
    for (at.y = pickup->at.y - unit->size + 1; at.y < pickup->at.y + size_of(pickup); at.y++) {
        for (at.x = pickup->at.x - unit->size + 1; at.x < pickup->at.x + size_of(pickup); at.x++) {
            struct vector corner = vector_of_point(at);
            int64_t square = vector_square(vector_sub(corner, unit->corner));
            if (square < least &&
                footprint_contact(&footprint, corner).blockage <= unit_allowance(units, unit)) {
                least = square;
                best = at;
            }
        }
    }
    return best;
}

static bool is_wanted(const struct pickup *pickup, const struct unit *unit) {
    for (size_t i = 0; i < unit->unreachable.count; i++)
        if (unit->unreachable.items[i] == pickup->id)
            return false;
    if (pickup->vehicle)
        return unit->type->given.boards && pickup->vehicle->given.boardable;
    return !pickup->team || pickup->team != unit->team;
}

// Of several that are equally near, the oldest. 0 if none is in range.
static wend_pickup nearest_wanted(struct pickups *pickups, struct unit_table *units,
                                  const struct unit *unit) {
    struct spatial_hash *index = &pickups->index;
    spatial_hash_find(index, unit_centre(unit), units->options->grab_range, 0);
    wend_pickup nearest = 0;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < index->found.count; i++) {
        const struct pickup *pickup = &pickups->items[index->found.items[i]];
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
    return !unit->detour && (unit->action == ACTION_WALKING ||
                             (unit->action == ACTION_STANDING && unit->request.is_due));
}

static void look_round(struct pickups *pickups, struct unit_table *units, struct unit *unit) {
    wend_pickup nearest = nearest_wanted(pickups, units, unit);
    if (!nearest)
        return;
    order_set_detour(unit, nearest);
    FOR_EACH_MINION(minion, units, unit)
        if (may_turn_aside(minion) && point_equal(minion->goal, unit->goal))
            order_set_detour(minion, nearest);
}

void pickups_attract(struct pickups *pickups, struct unit_table *units) {
    if (pickups->count == 0 ||
        units->tick * LOOKS_PER_SECOND % units->options->ticks_per_second >= LOOKS_PER_SECOND)
        return;
    for (uint32_t i = 0; i < pickups->count; i++)
        spatial_hash_add(&pickups->index, pickup_centre(&pickups->items[i]), 0, i);
    spatial_hash_build(&pickups->index, units->options->grab_range);
    FOR_EACH_UNIT(unit, units)
        if (may_turn_aside(unit) && !unit_is_minion(unit))
            look_round(pickups, units, unit);
}
