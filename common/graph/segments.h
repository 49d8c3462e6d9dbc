// A grid route as its turning points: each segment between two of them runs along a row, a column
// or a diagonal, and no two segments in a row have the same direction. Coordinates are local.
#pragma once

#include "common/graph/graph.h"

// Whether a to b goes the same way as c to d.
static inline bool segments_are_parallel(struct point a, struct point b, struct point c,
                                         struct point d) {
    return (b.x - a.x) * (d.y - c.y) == (b.y - a.y) * (d.x - c.x) &&
           (b.x - a.x) * (d.x - c.x) + (b.y - a.y) * (d.y - c.y) > 0;
}

// Appends a point, unless it is the last one. If the route goes straight on, its end moves there
// instead. False when memory is short.
static inline bool segments_extend(struct points *points, struct point to) {
    struct point *items = points->items;
    size_t count = points->count;
    if (count >= 1 && point_equal(items[count - 1], to))
        return true;
    if (count >= 2 &&
        segments_are_parallel(items[count - 2], items[count - 1], items[count - 1], to)) {
        items[count - 1] = to;
        return true;
    }
    return ARRAY_PUSH(points, to);
}

// Where a route of one diagonal and then one straight segment turns.
static inline struct point diagonal_first_turn(struct point from, struct point to) {
    int32_t steps = MIN(abs(to.x - from.x), abs(to.y - from.y));
    return (struct point){from.x + sign_of(to.x - from.x) * steps,
                          from.y + sign_of(to.y - from.y) * steps};
}

// Of segments that are clear.
uint64_t segments_cost(const struct graph *graph, const struct point *points, size_t count);

#define ILLEGAL_SEGMENTS UINT64_MAX

// Of two segments between open positions, or ILLEGAL_SEGMENTS if they aren't clear.
uint64_t segments_cost_by_turn(const struct graph *graph, struct point from, struct point turn,
                               struct point to);

// Finds where a route of two segments at most turns, if one is as cheap as any walk could be.
bool segments_find_direct(const struct graph *graph, struct point from, struct point to,
                          struct point *turn);

// Replaces `points` with the steps that keep closest to a straight line. They are legal wherever
// the line is clear. False when memory is short.
bool segments_along_line(struct points *points, struct point from, struct point to, uint32_t moves);
