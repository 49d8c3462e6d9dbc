// How fast a unit goes: terrain, damage, running and stamina.
#include "client/motion/motion.h"

enum {
    RUN_FACTOR = 1800,
    STAMINA_SPENT = 1000,   // in a tick of running
    STAMINA_RESTORED = 300, // in any other tick
    STAMINA_TO_START_MS = 300,
};

static const int64_t HEALTH_FACTORS[] = {
    [HEALTH_GOOD] = 1000, [HEALTH_PARTIAL] = 900, [HEALTH_DAMAGED] = 800};

int64_t gait_full_stamina(const struct wend_motion *motion, const struct unit *unit) {
    return (int64_t)unit->breed->type.stamina_ms * motion->options.ticks_per_second;
}

static bool can_run(const struct unit *unit) {
    return unit->state != ORDER_NONE && unit->health != HEALTH_DAMAGED;
}

bool wend_unit_run(struct wend_motion *motion, wend_unit id, bool run) {
    struct unit *unit = unit_find(motion, id, NULL);
    if (!unit || unit_is_minion(unit))
        return unit && unit->running;
    bool rested = unit->stamina >= (int64_t)STAMINA_TO_START_MS * motion->options.ticks_per_second;
    unit->running = run && can_run(unit) && (unit->running || rested);
    return unit->running;
}

static void breathe(const struct wend_motion *motion, struct unit *unit) {
    int64_t change =
        unit->running && unit->state == ORDER_MOVING ? -STAMINA_SPENT : STAMINA_RESTORED;
    unit->stamina = CLAMP(unit->stamina + change, 0, gait_full_stamina(motion, unit));
}

void gaits_update(struct wend_motion *motion) {
    FOR_EACH_UNIT(unit, motion) {
        if (unit_is_minion(unit))
            continue;
        unit->running = unit->running && can_run(unit) && unit->stamina > 0;
        breathe(motion, unit);
        FOR_EACH_MINION(minion, motion, unit) {
            minion->running = unit->running && can_run(minion);
            breathe(motion, minion);
        }
    }
}

uint32_t gait_speed(struct wend_motion *motion, const struct unit *unit) {
    struct vector centre = unit_centre(unit);
    struct point under = {fixed_floor(centre.x), fixed_floor(centre.y)};
    int64_t speed = unit->breed->type.speed;
    speed *= ground_contains(&motion->ground, under)
                 ? unit->breed->speed_factors[ground_terrain(&motion->ground, under)]
                 : FACTOR_ONE;
    speed *= HEALTH_FACTORS[unit->health] * (unit->running ? RUN_FACTOR : FACTOR_ONE);
    speed /= (int64_t)FACTOR_ONE * FACTOR_ONE * FACTOR_ONE;
    return (uint32_t)MAX(speed, 1);
}
