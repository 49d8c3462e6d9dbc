// The queries that need no search. Each takes a query that has passed flag_query_check(), reads
// nothing but the map, and allocates nothing.
#pragma once

#include "common/flags/query.h"

// Whether the query's mover, were it at `from`, could take the step. Any offset may be given.
bool flag_can_step(const struct flag_map *map, const struct flag_query *query, struct point from,
                   struct point step);

// Where a chaser heads for. It may be off the map.
struct point flag_naive(const struct flag_map *map, const struct flag_query *query);

// The target's rectangle, turned by its angle.
static inline struct rect flag_turned_target(const struct flag_query *query) {
    struct rect dest = query->dest;
    return query->angle % 2 ? (struct rect){dest.x, dest.y, dest.height, dest.width} : dest;
}

// Whether the query's mover, were it at `from`, would have reached the target.
bool flag_reached(const struct flag_map *map, const struct flag_query *query, struct point from);

// No anchor outside it has reached the target.
struct rect flag_reach_bounds(const struct flag_query *query);

bool flag_can_operate(const struct flag_map *map, const struct flag_query *query);

// Whether the line of any of the four line queries is clear.
bool flag_line_is_clear(const struct flag_map *map, const struct flag_query *query);

// How many tiles the line enters, clear or not.
size_t flag_line_length(const struct flag_query *query);

// The first `count` of those tiles, which is at most their number.
void flag_line_tiles(const struct flag_query *query, struct point *tiles, size_t count);

bool flag_in_range(const struct flag_map *map, const struct flag_query *query);

// The larger of the x and z distances between the closest tiles of the two.
static inline int32_t flag_distance(struct rect a, struct rect b) {
    struct point gap = rect_gap(a, b);
    return MAX(gap.x, gap.y);
}

// Unlike every other query, this finds no flags on void.
static inline bool flag_is_flagged(const struct flag_map *map, int32_t level, struct point tile,
                                   uint32_t mask) {
    const struct zone *zone = flag_map_zone(map, level, tile);
    return zone != &VOID_ZONE && zone_having(zone, mask) & bitboard_of_tile(tile);
}
