// Where a route may end. Every kind of goal becomes a list of rectangles of positions, and the
// search knows only those. Coordinates are local.
#pragma once

#include "common/graph/region_scan.h"
#include "common/search/query.h"

// Positions that reach one target.
struct goal_area {
    struct rect positions; // on the map
    int32_t target;        // its index in the query
};

struct goal_areas {
    ARRAY_OF(struct goal_area);
};

struct goal {
    const struct graph *graph;
    const struct query *query; // NULL for a lone position
    struct goal_areas areas;
    bool needs_sight;        // of the target
    struct rects threatened; // positions that never count
    struct point
        sample; // one of its open positions, once the region check or `nearest` has found any

    // Between the slices of the functions below:
    struct region_scan scan;
    struct region_row row;
    size_t next;
    bool is_scanning;
    int32_t radius;
    int64_t least_square;
};

// From the query's `to`, `targets` or `threats`, or for one position. False when memory is short.
// The goal keeps its arrays from one query to the next.
bool goal_begin(struct goal *goal, const struct query *query, const struct graph *graph,
                int64_t *budget);
bool goal_begin_at(struct goal *goal, const struct graph *graph, struct point at);
void goal_free(struct goal *goal);

// The region check: whether any goal position lies in the regions.
enum progress goal_meets_regions(struct goal *goal, struct region_set regions, bool *meets,
                                 int64_t *budget);

// Replaces the areas with the positions in the regions that are closest to any target, in a
// straight line. Fails only when memory is short.
enum progress goal_settle_for_nearest(struct goal *goal, struct region_set regions,
                                      int64_t *budget);

// The first target that a goal position reaches.
int32_t goal_target_at(const struct goal *goal, struct point at);

// Whether every open position of the areas is a goal. If not, the three below say which are.
static inline bool goal_is_plain(const struct goal *goal) {
    return !goal->needs_sight && !goal->threatened.count;
}

bool goal_is_all_threatened(const struct goal *goal, struct rect positions, int64_t *budget);
void goal_drop_threatened(const struct goal *goal, struct region_row *row, int64_t *budget);
bool goal_is_in_sight(const struct goal *goal, const struct goal_area *area, struct point at,
                      int64_t *budget);
