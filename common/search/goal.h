// Where a route may end. Every kind of goal becomes a list of zones, and the search knows only
// those. Coordinates are local.
#pragma once

#include "common/base/progress.h"
#include "common/search/query.h"
#include "common/search/scan.h"

// Positions that reach one target.
struct zone {
    struct rect area;
    struct rect tiles; // the target's
    int32_t target;    // its index in the query
    int32_t group;     // see estimate.h
};

struct zones {
    ARRAY_OF(struct zone);
};

struct goal {
    const struct board *board;
    struct zones zones;
    const struct grid *sight; // unless NULL: only where the target can be seen on this grid
    struct rects threatened;  // positions that never count
    struct rects cores;       // by target: the positions at distance 0, for `nearest`

    // Between the slices of the functions below:
    struct scan scan;
    struct scan_row row;
    size_t next, kept;
    bool scanning;
    int32_t radius;
    int64_t least_square;
};

// From the query's `to`, `targets` or `threats`. `grid` is what blocks sight. False when memory is
// short. The goal keeps its arrays from one query to the next.
bool goal_begin(struct goal *goal, const struct query *query, const struct board *board,
                const struct grid *grid);
void goal_free(struct goal *goal);

// The region check. Moves the zones that have a goal position in the regions to the front, and
// counts them in `*kept`.
enum progress goal_sift(struct goal *goal, struct region_set regions, size_t *kept,
                        int64_t *budget);

// Replaces the zones with the positions in the regions that are closest to any target, in a
// straight line. Fails only when memory is short.
enum progress goal_settle_for_nearest(struct goal *goal, struct region_set regions,
                                      int64_t *budget);

// Whether an open position ends the route by way of this zone.
bool goal_is_met(const struct goal *goal, const struct zone *zone, struct point at,
                 int64_t *budget);

// The first target that the position reaches, or -1.
int32_t goal_target_at(const struct goal *goal, struct point at);

// The positions at which a footprint overlaps these tiles.
static inline struct rect positions_over(const struct board *board, struct rect tiles) {
    int32_t overhang = (int32_t)board->rules->size - 1;
    return (struct rect){tiles.x - overhang, tiles.y - overhang, tiles.width + overhang,
                         tiles.height + overhang};
}
