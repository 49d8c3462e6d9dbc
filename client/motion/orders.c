// Orders, and the requests and answers by which an order gets its routes.
#include "client/motion/motion.h"

// Whatever answer it was waiting for no longer counts.
void order_reroute(struct unit *unit) {
    unit->state = ORDER_ASKING;
}

// Sends it to a pickup, or with 0 to its goal.
void order_set_errand(struct unit *unit, wend_pickup errand) {
    unit->errand = errand;
    unit->watch = (struct watch){.best = INT64_MAX};
    order_reroute(unit);
}

void order_end(struct unit *unit) {
    unit->state = ORDER_NONE;
    unit->errand = 0;
    unit->running = false;
    unit->shunned.count = 0;
    unit->watch = (struct watch){0};
    unit->collapse = MIN(unit->collapse, WEND_COLLAPSE_SQUARE);
}

static void order_move(struct unit *unit, struct point goal) {
    order_end(unit);
    unit->goal = goal;
    if (unit->breed->type.speed > 0)
        order_set_errand(unit, 0);
}

bool wend_unit_move(struct wend_motion *motion, wend_unit id, struct wend_point goal,
                    struct wend_error *error) {
    struct problem problem;
    struct point local;
    struct unit *unit = unit_find(motion, id, &problem);
    if (!unit || !ground_to_local(&motion->ground, goal, "goal", &local, &problem))
        return refuse(error, &problem);
    if (unit->breed->type.speed == 0) {
        problem_set(&problem, PROBLEM_UNSUPPORTED, "a %s never moves", unit->breed->name);
        return refuse(error, &problem);
    }
    order_move(unit, local);
    FOR_EACH_MINION(minion, motion, unit)
        order_move(minion, local);
    return true;
}

void wend_unit_stop(struct wend_motion *motion, wend_unit id) {
    struct unit *unit = unit_find(motion, id, NULL);
    if (!unit)
        return;
    order_end(unit);
    FOR_EACH_MINION(minion, motion, unit)
        order_end(minion);
}

static void ask(struct wend_motion *motion, struct unit *unit) {
    const struct pickup *pickup = pickup_find(motion, unit->errand);
    uint64_t serial = ++motion->request_count;
    unit->request = OWN_TAG | serial << 32 | unit_slot(motion, unit);
    unit->state = ORDER_WAITING;
    unit->displaced = false;

    struct event *event = motion_report(motion, unit, WEND_MOTION_ROUTE, unit_position(unit));
    event->breed = unit->breed;
    event->to = ground_from_local(&motion->ground,
                                  pickup ? pickup_approach(motion, pickup, unit) : unit->goal);
    event->request = unit->request;
    event->size = (uint32_t)unit->size;
    event->explosives = unit_has_explosives(motion, unit);
    event->minion = unit_is_minion(unit);
}

void orders_ask(struct wend_motion *motion) {
    FOR_EACH_UNIT(unit, motion) {
        if (unit->errand && !pickup_find(motion, unit->errand))
            order_set_errand(unit, 0);
        if (unit->state == ORDER_ASKING) {
            ask(motion, unit);
        } else if (unit->state == ORDER_REFUSED) {
            motion_report(motion, unit, WEND_MOTION_NO_PATH, unit_position(unit));
            order_end(unit);
        }
    }
}

static bool copy_route(const struct ground *ground, struct unit *unit,
                       const struct wend_point *path, size_t count) {
    struct problem ignored;
    if (count == 0 || !ARRAY_RESERVE(&unit->route, count))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!ground_to_local(ground, path[i], "path", &unit->route.items[i], &ignored))
            return false;
    unit->route.count = count;
    return true;
}

bool wend_motion_answer(struct wend_motion *motion, uint64_t tag, enum wend_status status,
                        const struct wend_point *path, size_t count) {
    uint32_t slot = (uint32_t)tag;
    struct unit *unit = slot < motion->units.count ? unit_in(motion, slot) : NULL;
    if (!unit || !unit->breed || unit->state != ORDER_WAITING || unit->request != tag)
        return false;
    if (status == WEND_BUSY || status == WEND_EXPIRED || status == WEND_CANCELLED)
        order_reroute(unit);
    else if ((status == WEND_OK || (status == WEND_PARTIAL && !unit->errand)) &&
             copy_route(&motion->ground, unit, path, count))
        travel_begin(motion, unit);
    else if (unit->errand && ARRAY_PUSH(&unit->shunned, unit->errand))
        order_set_errand(unit, 0);
    else
        unit->state = ORDER_REFUSED;
    return true;
}
