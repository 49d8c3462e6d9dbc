// The rules of the grid and Dijkstra's algorithm, written for plainness and sharing no logic with
// the product. The search is held against this. Coordinates count from the top-left tile.
#pragma once

#include "common/grid/grid.h"
#include "common/search/query.h"

struct model {
    int32_t width, height, size;
    bool diagonals;
    struct step_cost *entry; // by position; zero where the unit can't stand
};

// `tiles` holds the cells as they are now.
void model_init(struct model *model, const struct tiles *tiles, const struct profile *profile,
                bool explosives);
void model_free(struct model *model);

static inline size_t model_index(const struct model *model, struct point at) {
    return (size_t)at.y * (size_t)model->width + (size_t)at.x;
}

static inline struct point model_point(const struct model *model, size_t index) {
    return (struct point){(int32_t)index % model->width, (int32_t)index / model->width};
}

static inline size_t model_area(const struct model *model) {
    return (size_t)model->width * (size_t)model->height;
}

bool model_stands(const struct model *model, struct point at);
bool model_sweeps(struct point from, struct point to, struct point at);
bool model_line_is_clear(const struct model *model, struct point from, struct point to);

// NO_ROUTE if the step is illegal.
uint64_t model_step(const struct model *model, struct point from, int direction);

// The least cost from any of the starts to each position, or with `backward` from each position to
// any of them; NO_ROUTE where there is none. The caller frees it.
uint64_t *model_costs(const struct model *model, const struct point *starts, size_t count,
                      bool backward);

// The cost of a path of grid legs, or NO_ROUTE if it is illegal. Counts its steps too.
uint64_t model_walk(const struct model *model, const struct points *path, int64_t *steps);
