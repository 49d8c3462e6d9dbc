// Building a landmark table: first choose the landmarks, then measure each column.
#pragma once

#include "common/landmarks/flood.h"

struct landmark_plan {
    struct flood_map map;
    uint32_t count, unit, band;
    struct flood_sources columns[MAX_LANDMARKS]; // in each, at most one landmark a region
};

// These fail if memory is short or the watch says so. Free the plan either way.
bool landmark_plan_init(struct landmark_plan *plan, const struct board *board,
                        const struct flood_watch *watch);
void landmark_plan_free(struct landmark_plan *plan);

// Fills one column of `entries`, which start as zeros. Threads may fill different columns at once.
bool landmark_plan_measure(const struct landmark_plan *plan, uint32_t column, uint16_t *entries,
                           const struct flood_watch *watch);
