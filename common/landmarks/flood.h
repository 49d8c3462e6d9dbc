// Distances over a whole map, in the symmetric measure of landmarks.h.
#pragma once

#include "common/landmarks/landmarks.h"

// The map as flat arrays, row by row, for floods on any number of threads.
struct flood_map {
    int32_t width, height;
    uint8_t *moves;          // the legal directions from each position
    struct step_cost *costs; // NULL if all are `cheapest`
    struct step_cost cheapest;
};

// Lets the owner of a long flood follow it and stop it.
struct flood_watch {
    void *context;
    bool (*proceed)(void *context, size_t positions_settled);
};

struct flood_sources {
    ARRAY_OF(uint32_t); // indices of open positions
};

// Distances stop at UNFLOODED - 1, which keeps them good as lower bounds.
#define UNFLOODED UINT32_MAX

bool flood_map_init(struct flood_map *map, const struct board *board);
void flood_map_free(struct flood_map *map);

static inline size_t flood_map_size(const struct flood_map *map) {
    return (size_t)map->width * (size_t)map->height;
}

static inline uint32_t flood_neighbour(const struct flood_map *map, uint32_t index, int direction) {
    return index + (uint32_t)(STEPS[direction].y * map->width + STEPS[direction].x);
}

// The length of a legal step.
ALWAYS_INLINE uint32_t flood_step(const struct flood_map *map, uint32_t from, uint32_t to,
                                  int direction) {
    if (!map->costs)
        return cost_toward(map->cheapest, direction);
    struct step_cost a = map->costs[from], b = map->costs[to];
    int64_t climb = (int64_t)potential_of(b) - potential_of(a);
    return (uint32_t)MIN(cost_toward(b, direction) - climb, cost_toward(a, direction) + climb);
}

// Fills in each position's distance to the nearest source and, unless `nearest` is NULL, that
// source's number. False if memory was short or the watch said so.
bool flood(const struct flood_map *map, const struct flood_sources *sources, uint32_t *distances,
           uint32_t *nearest, const struct flood_watch *watch);
