// The rules of the grid and Dijkstra's algorithm, written for plainness and sharing no logic with
// the product. The search is held against this. Coordinates count from the top-left tile.
#pragma once

#include "common/grid/grid.h"
#include "common/search/query.h"

// One direction of a link, between positions where the unit can stand.
struct reference_link {
    struct point from, to;
    uint64_t cost, id;
};

struct reference {
    int32_t width, height, size;
    bool diagonals;
    struct step_cost *entry; // by position; zero where the unit can't stand
    uint8_t *stopped; // by position: a bit for each straight direction. NULL if there is no fence
    struct {
        ARRAY_OF(struct reference_link);
    } links; // by id
};

// `tiles` holds the cells as they are now.
void reference_init(struct reference *reference, const struct tiles *tiles,
                    const struct profile *profile, bool explosives);
void reference_free(struct reference *reference);

// Lays the areas that exist for a team, which come in the order of their ids, over `tiles`. Their
// extra costs are added to a number for each tile.
void reference_lay_areas(struct tiles *tiles, uint64_t *extra_costs, const struct edits *areas,
                         team_set team);

// Adds the extra costs of the tiles, and the break cost of those that are breakable.
void reference_charge(struct reference *reference, const struct tiles *tiles,
                      const uint64_t *extra_costs, uint64_t break_cost);

// Adds the links and fences that exist for a team, among objects in the order of their ids.
void reference_add_passages(struct reference *reference, const struct edits *objects, team_set team,
                            struct point origin);

static inline size_t reference_index(const struct reference *reference, struct point at) {
    return (size_t)at.y * (size_t)reference->width + (size_t)at.x;
}

static inline struct point reference_point(const struct reference *reference, size_t index) {
    return (struct point){(int32_t)index % reference->width, (int32_t)index / reference->width};
}

static inline size_t reference_area(const struct reference *reference) {
    return (size_t)reference->width * (size_t)reference->height;
}

bool reference_stands(const struct reference *reference, struct point at);
bool reference_is_fenced(const struct reference *reference, struct point from, int direction);
bool reference_sweeps(struct point from, struct point to, struct point at);
bool reference_line_is_clear(const struct reference *reference, struct point from, struct point to);

// NO_ROUTE if the step is illegal.
uint64_t reference_step(const struct reference *reference, struct point from, int direction);

// The least cost from any of the starts to each position, or with `backward` from each position to
// any of them; NO_ROUTE where there is none. The caller frees it.
uint64_t *reference_costs(const struct reference *reference, const struct point *starts,
                          size_t count, bool backward);

// Given backward costs: the direction of the canonical route's first step, which is the first of
// east, south, west, north and then the diagonals clockwise that lies on a cheapest route.
// FIELD_TARGET, FIELD_NO_ROUTE or FIELD_LINK if there is none.
int reference_first_step(const struct reference *reference, const uint64_t *costs, struct point at);

// For FIELD_LINK: the one of least id that lies on a cheapest route.
const struct reference_link *reference_first_link(const struct reference *reference,
                                                  const uint64_t *costs, struct point at);

// The cost of a path of grid segments, or NO_ROUTE if it is illegal. Counts its steps too.
uint64_t reference_walk(const struct reference *reference, const struct points *path,
                        int64_t *steps);
