// Points, rectangles and the eight directions. x is the column, and y the row, growing downward.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/array.h"

struct point {
    int32_t x, y;
};

struct rect {
    int32_t x, y, width, height;
};

struct points {
    ARRAY_OF(struct point);
};

struct rects {
    ARRAY_OF(struct rect);
};

// A borrowed list. A lone tile or position is a rectangle of 1x1.
struct places {
    const struct rect *items;
    size_t count;
};

// Clockwise, as in a flow field. Odd directions are diagonal.
enum direction { EAST, SOUTH_EAST, SOUTH, SOUTH_WEST, WEST, NORTH_WEST, NORTH, NORTH_EAST };
enum { DIRECTION_COUNT = 8 };

static const struct point STEPS[DIRECTION_COUNT] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                                    {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

static inline int sign_of(int32_t value) {
    return (value > 0) - (value < 0);
}

static inline bool point_equal(struct point a, struct point b) {
    return a.x == b.x && a.y == b.y;
}

static inline struct point point_along(struct point from, int direction, int32_t steps) {
    return (struct point){from.x + STEPS[direction].x * steps, from.y + STEPS[direction].y * steps};
}

// The direction with the signs of `to - from`. The points differ.
static inline int direction_toward(struct point from, struct point to) {
    static const uint8_t BY_SIGNS[3][3] = {
        {NORTH_WEST, NORTH, NORTH_EAST}, {WEST, EAST, EAST}, {SOUTH_WEST, SOUTH, SOUTH_EAST}};
    return BY_SIGNS[sign_of(to.y - from.y) + 1][sign_of(to.x - from.x) + 1];
}

// The larger of the x and y distances, between points of one map.
static inline int32_t steps_between(struct point a, struct point b) {
    return MAX(abs(a.x - b.x), abs(a.y - b.y));
}

// Safe for any coordinates.
static inline bool rect_contains(struct rect rect, struct point point) {
    return (uint64_t)((int64_t)point.x - rect.x) < (uint64_t)rect.width &&
           (uint64_t)((int64_t)point.y - rect.y) < (uint64_t)rect.height;
}

static inline bool rect_is_empty(struct rect rect) {
    return rect.width <= 0 || rect.height <= 0;
}

static inline bool rect_is_point(struct rect rect) {
    return rect.width == 1 && rect.height == 1;
}

// Whether `inner` has a tile, and all of them lie in `outer`. Safe for any `inner`.
static inline bool rect_encloses(struct rect outer, struct rect inner) {
    return !rect_is_empty(inner) && rect_contains(outer, (struct point){inner.x, inner.y}) &&
           inner.width <= outer.width - (inner.x - outer.x) &&
           inner.height <= outer.height - (inner.y - outer.y);
}

// Of two that aren't empty.
static inline bool rects_meet(struct rect a, struct rect b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

// What both cover, which may be empty.
static inline struct rect rect_overlap(struct rect a, struct rect b) {
    int32_t x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    return (struct rect){x, y, MIN(a.x + a.width, b.x + b.width) - x,
                         MIN(a.y + a.height, b.y + b.height) - y};
}

// The part of `rect` that lies in `bounds`, counted from their corner. Safe for any coordinates.
static inline struct rect clip_local(struct rect rect, struct rect bounds) {
    int64_t x = (int64_t)rect.x - bounds.x, y = (int64_t)rect.y - bounds.y;
    int64_t left = CLAMP(x, 0, bounds.width), right = CLAMP(x + rect.width, 0, bounds.width);
    int64_t top = CLAMP(y, 0, bounds.height), bottom = CLAMP(y + rect.height, 0, bounds.height);
    return (struct rect){(int32_t)left, (int32_t)top, (int32_t)(right - left),
                         (int32_t)(bottom - top)};
}

// The smallest rectangle around both. An empty one adds nothing.
static inline struct rect rect_around(struct rect a, struct rect b) {
    if (rect_is_empty(a) || rect_is_empty(b))
        return rect_is_empty(a) ? b : a;
    int32_t x = MIN(a.x, b.x), y = MIN(a.y, b.y);
    return (struct rect){x, y, MAX(a.x + a.width, b.x + b.width) - x,
                         MAX(a.y + a.height, b.y + b.height) - y};
}

static inline struct rect rect_grown(struct rect rect, int32_t margin) {
    return (struct rect){rect.x - margin, rect.y - margin, rect.width + 2 * margin,
                         rect.height + 2 * margin};
}

static inline struct rect rect_of_point(struct point point) {
    return (struct rect){point.x, point.y, 1, 1};
}

// The x and y distances between the closest tiles of two rectangles.
static inline struct point rect_gap(struct rect a, struct rect b) {
    int32_t x = MAX(a.x - (b.x + b.width - 1), b.x - (a.x + a.width - 1));
    int32_t y = MAX(a.y - (b.y + b.height - 1), b.y - (a.y + a.height - 1));
    return (struct point){MAX(x, 0), MAX(y, 0)};
}
