#include "client/motion/unit.h"

#include <assert.h>

enum {
    MAX_UNITS = 1 << 20,
    MAX_GENERATION = INT32_MAX,
    EVENTS_PER_UNIT = 3, // in one tick: what it met, how its order ended, and a request
};

// ---- Speed: terrain, damage, running and stamina

enum {
    RUN_FACTOR = 1800,
    STAMINA_SPENT = 1000,   // in a tick of running
    STAMINA_RESTORED = 300, // in any other tick
    STAMINA_TO_START_MS = 300,
};

static const int64_t HEALTH_FACTORS[] = {
    [HEALTH_GOOD] = 1000, [HEALTH_PARTIAL] = 900, [HEALTH_DAMAGED] = 800};

static int64_t full_stamina(const struct unit_table *units, const struct unit *unit) {
    return (int64_t)unit->type->given.stamina_ms * units->options->ticks_per_second;
}

static bool can_run(const struct unit *unit) {
    return unit->order != ORDER_NONE && unit->health != HEALTH_DAMAGED;
}

bool unit_set_running(const struct unit_table *units, struct unit *unit, bool run) {
    bool rested = unit->stamina >= (int64_t)STAMINA_TO_START_MS * units->options->ticks_per_second;
    if (!unit_is_minion(unit))
        unit->running = run && can_run(unit) && (unit->running || rested);
    return unit->running;
}

static void update_stamina(const struct unit_table *units, struct unit *unit) {
    int64_t change =
        unit->running && unit->action == ACTION_WALKING ? -STAMINA_SPENT : STAMINA_RESTORED;
    unit->stamina = CLAMP(unit->stamina + change, 0, full_stamina(units, unit));
}

void units_update_running(struct unit_table *units) {
    FOR_EACH_UNIT(unit, units) {
        unit_prefetch_later(units, unit, offsetof(struct unit, corner));
        if (unit_is_minion(unit))
            continue;
        unit->running = unit->running && can_run(unit) && unit->stamina > 0;
        update_stamina(units, unit);
        FOR_EACH_MINION(minion, units, unit) {
            minion->running = unit->running && can_run(minion);
            update_stamina(units, minion);
        }
    }
}

uint32_t unit_speed(struct unit_table *units, const struct unit *unit) {
    struct vector centre = unit_centre(unit);
    struct point under = {fixed_floor(centre.x), fixed_floor(centre.y)};
    int64_t speed = unit->type->given.speed;
    speed *=
        ground_contains(units->ground, under)
            ? unit->type->speed_factors[ground_terrain(units->ground, under, unit->object_team)]
            : FACTOR_ONE;
    speed *= HEALTH_FACTORS[unit->health] * (unit->running ? RUN_FACTOR : FACTOR_ONE);
    speed /= (int64_t)FACTOR_ONE * FACTOR_ONE * FACTOR_ONE;
    return (uint32_t)MAX(speed, 1);
}

// ---- Squads

static void leave_squad(struct unit_table *units, struct unit *unit) {
    if (!unit_is_minion(unit))
        return;
    uint32_t *next = &unit_in(units, unit->leader)->first_minion;
    while (*next != unit_slot(units, unit)) {
        assert(*next != NO_SLOT);
        next = &unit_in(units, *next)->next_minion;
    }
    *next = unit->next_minion;
    unit->leader = NO_SLOT;
}

bool unit_set_leader(struct unit_table *units, struct unit *unit, wend_unit leader_id,
                     struct problem *problem) {
    struct unit *leader = unit_find(units, leader_id, NULL);
    if (leader_id && !leader)
        return FAIL(problem, PROBLEM_INVALID, "leader: there is no such unit");
    if (leader == unit)
        return FAIL(problem, PROBLEM_INVALID, "leader: a unit can't lead itself");
    if (leader && (unit_is_minion(leader) || unit->first_minion != NO_SLOT))
        return FAIL(problem, PROBLEM_INVALID, "leader: a unit can't be both minion and leader");
    leave_squad(units, unit);
    if (leader) {
        unit->leader = unit_slot(units, leader);
        unit->next_minion = leader->first_minion;
        leader->first_minion = unit_slot(units, unit);
    }
    return true;
}

// ---- Slots

struct unit *unit_find(struct unit_table *units, wend_unit id, struct problem *problem) {
    uint32_t slot = (uint32_t)id;
    struct unit *unit = slot < units->slots.count ? unit_in(units, slot) : NULL;
    if (unit && unit->type && unit->generation == id >> 32)
        return unit;
    if (problem)
        problem_set(problem, PROBLEM_INVALID, "there is no such unit");
    return NULL;
}

bool unit_has_explosives(struct unit_table *units, const struct unit *unit) {
    return unit->type->given.explosive || unit->grenades > 0 ||
           (unit_is_minion(unit) && unit_in(units, unit->leader)->grenades > 0);
}

static struct unit *take_slot(struct unit_table *units, struct problem *problem) {
    if (units->first_free != NO_SLOT) {
        struct unit *unit = &units->slots.items[units->first_free];
        units->first_free = unit->next_free;
        return unit;
    }
    if (units->slots.count == MAX_UNITS) {
        problem_set(problem, PROBLEM_TOO_LARGE, "a motion holds at most %d units", MAX_UNITS);
        return NULL;
    }
    if (!ARRAY_RESERVE(&units->events, (units->slots.count + 1) * EVENTS_PER_UNIT) ||
        !ARRAY_PUSH(&units->slots, (struct unit){0})) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    return &units->slots.items[units->slots.count - 1];
}

static struct vector heading_of(struct wend_point facing) {
    // Halved where the square of its length would overflow.
    struct vector heading = {facing.x, facing.y};
    if (MAX(fixed_abs(heading.x), fixed_abs(heading.y)) > INT32_MAX / 2)
        heading = vector_scale(heading, 1, 2);
    return vector_is_zero(heading) ? (struct vector){ONE, 0} : vector_direction(heading);
}

struct unit *unit_add(struct unit_table *units, const struct unit_type *type, struct point at,
                      const struct wend_unit_options *options, struct problem *problem) {
    struct unit *unit = take_slot(units, problem);
    if (!unit)
        return NULL;
    *unit = (struct unit){.type = type,
                          .corner = vector_of_point(at),
                          .heading = heading_of(options->facing),
                          .size = (int32_t)type->rules.size,
                          .leader = NO_SLOT,
                          .first_minion = NO_SLOT,
                          .generation = unit->generation + 1,
                          .team = options->team,
                          .tag = options->tag,
                          .break_cost = options->break_cost,
                          .object_team =
                              (int8_t)(options->has_team ? (int)options->team : ALL_OBJECTS)};
    unit->goal = at;
    unit->stamina = full_stamina(units, unit);
    unit->had_room = !unit_is_stuck(units, unit);
    return unit;
}

void unit_remove(struct unit_table *units, struct unit *unit) {
    assert(unit->type);
    leave_squad(units, unit);
    FOR_EACH_MINION(minion, units, unit)
        minion->leader = NO_SLOT;
    ARRAY_FREE(&unit->route);
    ARRAY_FREE(&unit->unreachable);
    free(unit->request.error);
    unit->type = NULL;
    if (unit->generation < MAX_GENERATION) { // or the slot has run out of ids
        unit->next_free = units->first_free;
        units->first_free = unit_slot(units, unit);
    }
}

void units_drop_events(struct unit_table *units) {
    while (units->events.count > 0)
        free(units->events.items[--units->events.count].error);
}

void unit_table_free(struct unit_table *units) {
    units_drop_events(units);
    FOR_EACH_UNIT(unit, units)
        unit_remove(units, unit);
    ARRAY_FREE(&units->slots);
    ARRAY_FREE(&units->events);
}

struct motion_event *unit_report(struct unit_table *units, const struct unit *unit,
                                 enum wend_motion_event_kind kind, struct point at) {
    assert(units->events.count < units->events.capacity);
    struct motion_event *event = &units->events.items[units->events.count++];
    *event = (struct motion_event){.public = {.kind = kind,
                                              .unit = unit_id(units, unit),
                                              .tag = unit->tag,
                                              .at = ground_from_local(units->ground, at)}};
    return event;
}
