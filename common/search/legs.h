// A grid route as its corners: each leg between two of them runs along a row, a column or a
// diagonal, and no two legs in a row have the same direction. Coordinates are local.
#pragma once

#include "common/layer/board.h"

// Whether a to b goes the same way as c to d.
static inline bool legs_are_parallel(struct point a, struct point b, struct point c,
                                     struct point d) {
    return (b.x - a.x) * (d.y - c.y) == (b.y - a.y) * (d.x - c.x) &&
           (b.x - a.x) * (d.x - c.x) + (b.y - a.y) * (d.y - c.y) > 0;
}

// Appends a point, unless it is the last one. If the route goes straight on, its end moves there
// instead. False when memory is short.
static inline bool legs_extend(struct points *corners, struct point to) {
    struct point *items = corners->items;
    size_t count = corners->count;
    if (count >= 1 && point_equal(items[count - 1], to))
        return true;
    if (count >= 2 && legs_are_parallel(items[count - 2], items[count - 1], items[count - 1], to)) {
        items[count - 1] = to;
        return true;
    }
    return ARRAY_PUSH(corners, to);
}

// Where a route of one diagonal and then one straight leg turns.
static inline struct point diagonal_first_corner(struct point from, struct point to) {
    int32_t steps = MIN(abs(to.x - from.x), abs(to.y - from.y));
    return (struct point){from.x + sign_of(to.x - from.x) * steps,
                          from.y + sign_of(to.y - from.y) * steps};
}

// Of legs that are clear.
uint64_t legs_cost(const struct board *board, const struct point *corners, size_t count);

// Whether two legs between open positions can be walked. The turn may be at either end.
bool legs_are_clear(const struct board *board, struct point from, struct point turn,
                    struct point to);

#define ILLEGAL_LEGS UINT64_MAX

// Their cost, or ILLEGAL_LEGS.
uint64_t legs_cost_by_turn(const struct board *board, struct point from, struct point turn,
                           struct point to);

int64_t legs_steps(const struct points *corners);

// Keeps at most this many steps.
void legs_truncate(struct points *corners, int64_t steps);

// The steps to the first position in `area`, or INT64_MAX.
int64_t legs_steps_into(const struct points *corners, struct rect area);

// Replaces `corners` with the steps that keep closest to a straight line. They are legal wherever
// the line is clear. False when memory is short.
bool legs_along_line(struct points *corners, struct point from, struct point to, uint32_t moves);
