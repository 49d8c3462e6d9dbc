// A lower bound on what it costs to get from a position to the goal.
//
// The goal's zones are gathered into a few groups, each with a beacon. A route gets to one of those
// either without passing a gate (see gate.h) or by way of a first gate, from which the rest is
// bounded once for each query. Rounding in the tables can make the bound drop by a little more than
// a step costs, so the search is ready to settle a position again.
#pragma once

#include "common/jumps/successors.h"
#include "common/search/goal.h"
#include "common/world/scene.h"

enum { MAX_GROUPS = MAX_STOPS };

struct group {
    struct beacon beacon;
    uint32_t first_zone, end_zone;
};

// Somewhere to head for.
struct lead {
    const struct beacon *beacon;
    uint64_t onward; // at least this much from there to the goal
};

struct estimate {
    const struct goal *goal;
    const struct landmarks *landmarks; // may be NULL
    struct step_cost least;            // what it takes to move by one along an axis, or along both
    struct stops stops;                // the area of each group
    uint32_t lead_count;
    struct lead leads[MAX_GROUPS + MAX_GATES]; // by ascending `onward`
    struct group groups[MAX_GROUPS];
};

// Sorts the goal's zones by group. Only positions in the regions can be reached.
void estimate_init(struct estimate *estimate, struct goal *goal, const struct scene *scene,
                   struct region_set regions, int64_t *budget);

// Whether an open position is a goal.
bool estimate_is_goal(const struct estimate *estimate, struct point at, int64_t *budget);

// The bound for a goal that is to be out of danger.
uint64_t estimate_escape(const struct estimate *estimate, struct point at);

// Two diagonal steps can stand in for two straight ones, and two straight ones for a diagonal.
static inline struct step_cost least_steps(const struct board *board) {
    struct step_cost cost = board->cheapest;
    if (board->rules->moves == 4)
        return (struct step_cost){cost.straight, 2 * MIN(cost.straight, UINT32_MAX / 2)};
    return (struct step_cost){MIN(cost.straight, cost.diagonal),
                              (uint32_t)MIN(cost.diagonal, 2 * (uint64_t)cost.straight)};
}

// The least that it costs to get from an area to a beacon. With landmarks, the area's entries are
// `low` to `high`.
ALWAYS_INLINE uint64_t estimate_between(const struct estimate *estimate, bool has_landmarks,
                                        struct rect area, const uint16_t *low, const uint16_t *high,
                                        uint32_t potential, const struct beacon *beacon) {
    int64_t bound = (int64_t)cost_across(estimate->least, rect_gap(area, beacon->area));
    if (!has_landmarks)
        return (uint64_t)bound;
    int64_t measured = beacon_bound(beacon, estimate->landmarks->unit, low, high, potential);
    return bound ? (uint64_t)MAX(bound, measured) : 0;
}

// Whether estimate_simply() will do, as it does for most queries.
static inline bool estimate_is_simple(const struct estimate *estimate) {
    return estimate && estimate->landmarks && estimate->lead_count == 1;
}

// `potential` is that of the position as it is now, and `entries` are its landmarks' or NULL.
ALWAYS_INLINE uint64_t estimate_simply(const struct estimate *estimate, struct point at,
                                       const uint16_t *entries, uint32_t potential) {
    return estimate_between(estimate, true, rect_of_point(at), entries, entries, potential,
                            &estimate->groups[0].beacon);
}

ALWAYS_INLINE uint64_t estimate_from(const struct estimate *estimate, struct point at,
                                     const uint16_t *entries, uint32_t potential) {
    if (estimate->goal->threatened.count)
        return estimate_escape(estimate, at);
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < estimate->lead_count && estimate->leads[i].onward < least; i++) {
        struct lead lead = estimate->leads[i];
        uint64_t bound = lead.onward + estimate_between(estimate, entries, rect_of_point(at),
                                                        entries, entries, potential, lead.beacon);
        least = MIN(least, bound);
    }
    return least;
}
