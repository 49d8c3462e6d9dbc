// Adding, changing and reading units.
#include "client/motion/motion.h"

enum { MAX_UNITS = 1 << 20, MAX_GENERATION = INT32_MAX };

struct unit *unit_find(struct wend_motion *motion, wend_unit id, struct problem *problem) {
    uint32_t slot = (uint32_t)id;
    struct unit *unit = slot < motion->units.count ? unit_in(motion, slot) : NULL;
    if (unit && unit->breed && unit->generation == id >> 32)
        return unit;
    if (problem)
        problem_set(problem, PROBLEM_INVALID, "there is no such unit");
    return NULL;
}

bool unit_has_explosives(struct wend_motion *motion, const struct unit *unit) {
    return unit->breed->type.explosive || unit->grenades > 0 ||
           (unit_is_minion(unit) && unit_in(motion, unit->leader)->grenades > 0);
}

static struct unit *take_slot(struct wend_motion *motion, struct problem *problem) {
    struct unit *unit = unit_in(motion, motion->first_free);
    if (unit) {
        motion->first_free = unit->next_free;
        return unit;
    }
    if (motion->units.count == MAX_UNITS) {
        problem_set(problem, PROBLEM_TOO_LARGE, "a motion holds at most %d units", MAX_UNITS);
        return NULL;
    }
    if (!motion_reserve(motion, motion->units.count + 1, 0, problem))
        return NULL;
    unit = &motion->units.items[motion->units.count++];
    unit->generation = 0;
    return unit;
}

static struct vector heading_of(struct wend_point facing) {
    // Halved where the square of its length would overflow.
    struct vector heading = {facing.x, facing.y};
    if (MAX(fixed_abs(heading.x), fixed_abs(heading.y)) > INT32_MAX / 2)
        heading = vector_scale(heading, 1, 2);
    return vector_is_zero(heading) ? (struct vector){ONE, 0} : vector_direction(heading);
}

static struct unit *add(struct wend_motion *motion, const struct wend_unit_options *given,
                        struct problem *problem) {
    struct wend_unit_options options;
    struct point at;
    if (!copy_sized(&options, sizeof options, given, "wend_unit_options", problem) ||
        !ground_to_local(&motion->ground, options.at, "at", &at, problem))
        return NULL;
    const struct breed *breed = motion_breed(motion, options.type ? options.type : "", problem);
    struct unit *unit = breed ? take_slot(motion, problem) : NULL;
    if (!unit)
        return NULL;
    *unit = (struct unit){.breed = breed,
                          .corner = vector_of_point(at),
                          .heading = heading_of(options.facing),
                          .size = (int32_t)breed->rules.size,
                          .leader = NO_SLOT,
                          .first_minion = NO_SLOT,
                          .generation = unit->generation + 1,
                          .team = options.team,
                          .tag = options.tag};
    unit->stamina = gait_full_stamina(motion, unit);
    crowd_set_body(motion, unit, breed->type.body);
    return unit;
}

wend_unit wend_unit_add(struct wend_motion *motion, const struct wend_unit_options *options,
                        struct wend_error *error) {
    struct problem problem;
    struct unit *unit = add(motion, options, &problem);
    return unit ? unit_id(motion, unit) : refuse(error, &problem);
}

static void leave_squad(struct wend_motion *motion, struct unit *unit) {
    if (!unit_is_minion(unit))
        return;
    uint32_t *link = &unit_in(motion, unit->leader)->first_minion;
    while (*link != unit_slot(motion, unit))
        link = &unit_in(motion, *link)->next_minion;
    *link = unit->next_minion;
    unit->leader = NO_SLOT;
}

void wend_unit_remove(struct wend_motion *motion, wend_unit id) {
    struct unit *unit = unit_find(motion, id, NULL);
    if (!unit)
        return;
    leave_squad(motion, unit);
    FOR_EACH_MINION(minion, motion, unit)
        minion->leader = NO_SLOT;
    crowd_set_body(motion, unit, (struct wend_body){0});
    ARRAY_FREE(&unit->route);
    ARRAY_FREE(&unit->shunned);
    unit->breed = NULL;
    if (unit->generation < MAX_GENERATION) { // or the slot has run out of ids
        unit->next_free = motion->first_free;
        motion->first_free = unit_slot(motion, unit);
    }
}

static bool join_squad(struct wend_motion *motion, struct unit *unit, wend_unit leader_id,
                       struct problem *problem) {
    struct unit *leader = unit_find(motion, leader_id, NULL);
    if (leader_id && !leader)
        return FAIL(problem, PROBLEM_INVALID, "leader: there is no such unit");
    if (leader == unit)
        return FAIL(problem, PROBLEM_INVALID, "leader: a unit can't lead itself");
    if (leader && (unit_is_minion(leader) || unit->first_minion != NO_SLOT))
        return FAIL(problem, PROBLEM_INVALID, "leader: a unit can't be both minion and leader");
    leave_squad(motion, unit);
    if (leader) {
        unit->leader = unit_slot(motion, leader);
        unit->next_minion = leader->first_minion;
        leader->first_minion = unit_slot(motion, unit);
    }
    return true;
}

bool wend_unit_set_leader(struct wend_motion *motion, wend_unit id, wend_unit leader,
                          struct wend_error *error) {
    struct problem problem;
    struct unit *unit = unit_find(motion, id, &problem);
    return (unit && join_squad(motion, unit, leader, &problem)) || refuse(error, &problem);
}

bool wend_unit_set_shape(struct wend_motion *motion, wend_unit id, uint32_t size,
                         struct wend_body body, struct wend_error *error) {
    struct problem problem;
    struct unit *unit = unit_find(motion, id, &problem);
    if (!unit || !check_at_most("size", size, MAX_FOOTPRINT, &problem) ||
        !breed_check_body(body, &problem))
        return refuse(error, &problem);
    crowd_set_body(motion, unit, body.width ? body : unit->breed->type.body);
    int32_t old_size = unit->size;
    unit->size = (int32_t)(size ? size : unit->breed->rules.size);
    if (unit->size != old_size && unit->state != ORDER_NONE)
        order_set_errand(unit, unit->errand); // for a route that fits
    return true;
}

void wend_unit_set_health(struct wend_motion *motion, wend_unit id, uint32_t health,
                          uint32_t full) {
    struct unit *unit = unit_find(motion, id, NULL);
    uint64_t tenths = full ? UINT64_C(10) * health / full : 10;
    if (unit)
        unit->health = tenths >= 7 ? HEALTH_GOOD : tenths >= 4 ? HEALTH_PARTIAL : HEALTH_DAMAGED;
}

void wend_unit_set_grenades(struct wend_motion *motion, wend_unit id, uint32_t count) {
    struct unit *unit = unit_find(motion, id, NULL);
    if (unit)
        unit->grenades = count;
}

void wend_unit_set_unfinished(struct wend_motion *motion, wend_unit id, bool unfinished) {
    struct unit *unit = unit_find(motion, id, NULL);
    if (unit)
        unit->unfinished = unfinished;
}

const struct wend_unit_state *wend_unit_get(struct wend_motion *motion, wend_unit id) {
    static const enum wend_activity ACTIVITIES[] = {
        [ORDER_NONE] = WEND_ACTIVITY_IDLE,       [ORDER_ASKING] = WEND_ACTIVITY_WAITING,
        [ORDER_WAITING] = WEND_ACTIVITY_WAITING, [ORDER_REFUSED] = WEND_ACTIVITY_WAITING,
        [ORDER_MOVING] = WEND_ACTIVITY_MOVING,   [ORDER_ATTACKING] = WEND_ACTIVITY_ATTACKING};
    const struct unit *unit = unit_find(motion, id, NULL);
    if (!unit)
        return NULL;
    struct wend_rect bounds = motion->ground.source.bounds;
    struct vector centre = unit_centre(unit);
    motion->state = (struct wend_unit_state){
        .centre = {centre.x + bounds.x * ONE, centre.y + bounds.y * ONE},
        .heading = {unit->heading.x, unit->heading.y},
        .at = ground_from_local(&motion->ground, unit_position(unit)),
        .size = (uint32_t)unit->size,
        .body = unit->body,
        .activity = ACTIVITIES[unit->state],
        .collapse = unit->collapse,
        .speed = unit->speed,
        .stamina_ms = (uint32_t)(unit->stamina / motion->options.ticks_per_second),
        .running = unit->running,
        .explosives = unit_has_explosives(motion, unit)};
    return &motion->state;
}
