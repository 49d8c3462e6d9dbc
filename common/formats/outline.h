// The outlines of shapes, and the affine maps that place them. y grows downward.
#pragma once

#include "common/base/array.h"

struct vertex {
    double x, y;
};

// Takes a vertex to `x_axis` times its x, plus `y_axis` times its y, plus `origin`.
struct affine {
    struct vertex x_axis, y_axis, origin;
};

static inline struct affine affine_shift(double x, double y) {
    return (struct affine){{1, 0}, {0, 1}, {x, y}};
}

static inline struct affine affine_scale(double x, double y) {
    return (struct affine){{x, 0}, {0, y}, {0, 0}};
}

// Clockwise.
struct affine affine_turn(double degrees);
struct affine affine_then(struct affine first, struct affine second);
struct affine affine_inverse(struct affine affine);
struct vertex affine_apply(struct affine affine, struct vertex vertex);

// All zero is empty. Free it with ARRAY_FREE.
struct outline {
    ARRAY_OF(struct vertex);
    bool is_open; // a line, whose last vertex is not joined to its first
};

// Adds a box from 0, 0 to `size`, whose corners are rounded by `radius`. False if memory is short.
bool outline_add_box(struct outline *outline, struct vertex size, struct vertex radius);
void outline_transform(struct outline *outline, struct affine affine);

// Of the box around it. NAN if it is empty.
struct vertex outline_centre(const struct outline *outline);
