#include "common/formats/outline.h"

#include <math.h>

enum { CORNER_SEGMENTS = 16 };

struct affine affine_turn(double degrees) {
    double cosine = cos(degrees * M_PI / 180), sine = sin(degrees * M_PI / 180);
    return (struct affine){{cosine, sine}, {-sine, cosine}, {0, 0}};
}

static struct vertex apply_axes(struct affine affine, struct vertex vertex) {
    return (struct vertex){affine.x_axis.x * vertex.x + affine.y_axis.x * vertex.y,
                           affine.x_axis.y * vertex.x + affine.y_axis.y * vertex.y};
}

struct vertex affine_apply(struct affine affine, struct vertex vertex) {
    vertex = apply_axes(affine, vertex);
    return (struct vertex){vertex.x + affine.origin.x, vertex.y + affine.origin.y};
}

struct affine affine_then(struct affine first, struct affine second) {
    return (struct affine){apply_axes(second, first.x_axis), apply_axes(second, first.y_axis),
                           affine_apply(second, first.origin)};
}

struct affine affine_inverse(struct affine affine) {
    struct vertex x = affine.x_axis, y = affine.y_axis;
    double area = x.x * y.y - x.y * y.x;
    return affine_then(
        affine_shift(-affine.origin.x, -affine.origin.y),
        (struct affine){{y.y / area, -x.y / area}, {-y.x / area, x.x / area}, {0, 0}});
}

bool outline_add_box(struct outline *outline, struct vertex size, struct vertex radius) {
    int segments = radius.x != 0 || radius.y != 0 ? CORNER_SEGMENTS : 0;
    for (int corner = 0; corner < 4; corner++) { // clockwise from the bottom right
        double x = corner == 0 || corner == 3 ? size.x - radius.x : radius.x;
        double y = corner < 2 ? size.y - radius.y : radius.y;
        for (int i = 0; i <= segments; i++) {
            double angle = (corner + (double)i / CORNER_SEGMENTS) * M_PI_2;
            if (!ARRAY_PUSH(outline,
                            (struct vertex){x + radius.x * cos(angle), y + radius.y * sin(angle)}))
                return false;
        }
    }
    return true;
}

void outline_transform(struct outline *outline, struct affine affine) {
    for (size_t i = 0; i < outline->count; i++)
        outline->items[i] = affine_apply(affine, outline->items[i]);
}

struct vertex outline_centre(const struct outline *outline) {
    struct vertex low = {NAN, NAN}, high = low;
    for (size_t i = 0; i < outline->count; i++) {
        struct vertex vertex = outline->items[i];
        low = (struct vertex){fmin(low.x, vertex.x), fmin(low.y, vertex.y)};
        high = (struct vertex){fmax(high.x, vertex.x), fmax(high.y, vertex.y)};
    }
    return (struct vertex){(low.x + high.x) / 2, (low.y + high.y) / 2};
}
