// Fixed-point numbers and vectors. Only integer operations that C defines exactly are used (no
// shift of a negative number, no overflow), so every machine and compiler gets the same bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/grid/geometry.h"

// The number 1. As a length, one tile.
#define ONE INT64_C(65536)

// A position or offset on one map, so no larger than 2^30 on an axis; or a direction of length ONE.
struct vector {
    int64_t x, y;
};

static inline int64_t fixed_mul(int64_t a, int64_t b) {
    return a * b / ONE;
}

static inline int64_t fixed_div(int64_t a, int64_t b) {
    return a * ONE / b;
}

static inline int64_t fixed_abs(int64_t value) {
    return value < 0 ? -value : value;
}

static inline int32_t fixed_floor(int64_t value) {
    return (int32_t)((value < 0 ? value - (ONE - 1) : value) / ONE);
}

static inline int32_t fixed_ceil(int64_t value) {
    return -fixed_floor(-value);
}

// Rounded down. Newton's method, from a power of two that is not below the root.
static inline int64_t square_root(int64_t value) {
    if (value < 2)
        return value;
    int64_t root = INT64_C(1) << ((65 - __builtin_clzll((uint64_t)value)) / 2);
    for (int64_t next; (next = (root + value / root) / 2) < root;)
        root = next;
    return root;
}

static inline struct vector vector_add(struct vector a, struct vector b) {
    return (struct vector){a.x + b.x, a.y + b.y};
}

static inline struct vector vector_sub(struct vector a, struct vector b) {
    return (struct vector){a.x - b.x, a.y - b.y};
}

// Times `numerator / denominator`, rounded toward zero.
static inline struct vector vector_scale(struct vector v, int64_t numerator, int64_t denominator) {
    return (struct vector){v.x * numerator / denominator, v.y * numerator / denominator};
}

static inline bool vector_is_zero(struct vector v) {
    return v.x == 0 && v.y == 0;
}

static inline int64_t vector_dot(struct vector a, struct vector b) {
    return (a.x * b.x + a.y * b.y) / ONE;
}

// In units of ONE squared.
static inline int64_t vector_square(struct vector v) {
    return v.x * v.x + v.y * v.y;
}

static inline int64_t vector_length(struct vector v) {
    return square_root(vector_square(v));
}

static inline int64_t vector_distance(struct vector a, struct vector b) {
    return vector_length(vector_sub(a, b));
}

// A vector that is not zero, at length ONE.
static inline struct vector vector_direction(struct vector v) {
    if (fixed_abs(v.x) < ONE && fixed_abs(v.y) < ONE)
        v = vector_scale(v, ONE / 4, 1); // or the length would lose its precision
    return vector_scale(v, ONE, vector_length(v));
}

// A quarter turn clockwise, as the map is drawn.
static inline struct vector vector_right(struct vector v) {
    return (struct vector){-v.y, v.x};
}

static inline struct vector vector_of_point(struct point point) {
    return (struct vector){point.x * ONE, point.y * ONE};
}

static inline struct point vector_nearest_point(struct vector v) {
    return (struct point){fixed_floor(v.x + ONE / 2), fixed_floor(v.y + ONE / 2)};
}
