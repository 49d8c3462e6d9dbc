#include "client/motion/failsafe.h"

enum {
    LEAST_GAIN_SHARE = 3, // a stall is a gain of less than a third of what it walked

    // What a stall adds to `pinned`. So a unit waits 3, 10 or 120 seconds.
    PINNED_LIMIT = 120,
    PINNED_BY_WALL = 40,
    PINNED_IN_OPEN = 12,
    PINNED_IN_QUEUE = 1,
};

#define HEADWAY (ONE / 2) // a gain that ends being pinned, however long it took

// Whether the map keeps it from stepping aside, one way or the other.
static bool is_by_wall(struct unit_table *units, const struct unit *unit) {
    struct footprint footprint = unit_footprint(units, unit);
    for (int64_t side = -1; side <= 1; side += 2) {
        struct vector aside =
            vector_scale(vector_right(unit->segment.direction), side * unit->size, 1);
        struct vector moved =
            vector_sub(footprint_slide(&footprint, unit->corner, aside, true), unit->corner);
        if (!vector_is_zero(vector_sub(moved, aside)))
            return true;
    }
    return false;
}

bool failsafe_lets_grow(const struct unit *unit) {
    return unit->monitor.stalls == 0 && unit->monitor.pinned < PINNED_LIMIT;
}

void failsafe_watch(struct unit_table *units, struct unit *unit) {
    struct stall_monitor *monitor = &unit->monitor;
    if (++monitor->ticks < units->options->ticks_per_second)
        return;
    int64_t gain = monitor->best - unit_distance_left(unit);
    bool stalled = monitor->touched && gain * LEAST_GAIN_SHARE < monitor->walked;
    bool recovers = (gain + monitor->setback) * LEAST_GAIN_SHARE >= monitor->walked;
    monitor->setback = MAX(-gain, 0);
    monitor->stalls = stalled ? monitor->stalls + 1 : 0;
    monitor->best -= MAX(gain, 0);
    monitor->gained += MAX(gain, 0);
    if (monitor->gained >= HEADWAY)
        monitor->gained = monitor->pinned = 0;
    if (stalled) {
        monitor->pinned += monitor->has_queued || recovers ? PINNED_IN_QUEUE
                           : is_by_wall(units, unit)       ? PINNED_BY_WALL
                                                           : PINNED_IN_OPEN;
        unit->collapse = monitor->pinned >= PINNED_LIMIT
                             ? WEND_COLLAPSE_THROUGH
                             : MAX(unit->collapse, WEND_COLLAPSE_SQUARE);
    }
    monitor->walked = monitor->ticks = 0;
    monitor->touched = monitor->has_queued = false;
}
