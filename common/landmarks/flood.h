// Distances over a whole map, in the symmetric measure of landmarks.h.
#pragma once

#include "common/base/pages.h"
#include "common/landmarks/landmarks.h"

enum { FLOOD_ROWS = 32 };

// The map as flat arrays, for floods on any number of threads. They are laid out in bands of
// FLOOD_ROWS rows, column by column, so that a wave's front crosses few pages.
struct flood_map {
    int32_t width, height;
    uint32_t band;           // its length
    uint8_t *moves;          // the legal directions from each position
    struct step_cost *costs; // NULL if all are `cheapest`
    struct step_cost cheapest;
};

// Lets the owner of a long flood follow it and stop it.
struct flood_watch {
    void *context;
    bool (*proceed)(void *context, size_t positions_settled);
};

struct flood_source {
    uint32_t index; // of an open position
    uint32_t delay; // the distance that it starts with
};

struct flood_sources {
    ARRAY_OF(struct flood_source);
};

// Distances stop at UNFLOODED - 1, which keeps them good as lower bounds.
#define UNFLOODED UINT32_MAX

bool flood_map_init(struct flood_map *map, const struct board *board);
void flood_map_free(struct flood_map *map);

static inline size_t flood_map_size(const struct flood_map *map) {
    return (size_t)map->band * (size_t)((map->height + FLOOD_ROWS - 1) / FLOOD_ROWS);
}

static inline uint32_t flood_index(const struct flood_map *map, struct point at) {
    return (uint32_t)at.y / FLOOD_ROWS * map->band + (uint32_t)at.x * FLOOD_ROWS +
           (uint32_t)at.y % FLOOD_ROWS;
}

// A number for each position. NULL when memory is short.
static inline uint32_t *flood_numbers_new(const struct flood_map *map) {
    return pages_alloc(flood_map_size(map) * sizeof(uint32_t));
}

static inline void flood_numbers_free(const struct flood_map *map, uint32_t *numbers) {
    pages_free(numbers, flood_map_size(map) * sizeof(uint32_t));
}

static inline uint32_t flood_neighbour(const struct flood_map *map, uint32_t index, int direction) {
    struct point step = STEPS[direction];
    bool leaves_band = index % FLOOD_ROWS + (uint32_t)step.y >= FLOOD_ROWS;
    return index + (uint32_t)(step.x * FLOOD_ROWS) +
           (uint32_t)step.y * (leaves_band ? map->band - (FLOOD_ROWS - 1) : 1);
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
