#include "client/motion/body.h"

#define CIRCLE_TOLERANCE (WORLD_UNIT * WORLD_UNIT / 100) // of a squared distance
#define MAX_RESPONSE (16 * WORLD_UNIT)

int64_t shape_stretch(int32_t width, int32_t length) {
    return fixed_div(abs(width - length), width + length);
}

struct body_shape shape_of(int32_t width, int32_t length, int32_t footprint) {
    return (struct body_shape){.half_width = (width - 1) * ONE / 2,
                               .half_length = (length - 1) * ONE / 2,
                               .radius = footprint * ONE / 2,
                               .elongated = shape_stretch(width, length) > ONE / 10};
}

int64_t body_reach(const struct rigid_body *body) {
    // The longer half-extent plus half the shorter covers the corners, without a square root.
    const struct body_shape *shape = &body->shape;
    int64_t longer = MAX(shape->half_width, shape->half_length);
    int64_t corner = longer + MIN(shape->half_width, shape->half_length) / 2;
    return MAX(corner, shape->radius) + body->separation + WORLD_UNIT;
}

// The half-extents, projected on a direction.
static struct vector extents_along(const struct rigid_body *body, struct vector direction) {
    return (struct vector){
        fixed_mul(body->shape.half_width, vector_dot(direction, vector_right(body->forward))),
        fixed_mul(body->shape.half_length, vector_dot(direction, body->forward))};
}

static bool axis_separates(const struct rigid_body *a, const struct rigid_body *b,
                           struct vector axis) {
    struct vector of_a = extents_along(a, axis), of_b = extents_along(b, axis);
    return fixed_abs(vector_dot(vector_sub(a->centre, b->centre), axis)) >
           fixed_abs(of_a.x) + fixed_abs(of_a.y) + fixed_abs(of_b.x) + fixed_abs(of_b.y);
}

bool bodies_collide(const struct rigid_body *a, const struct rigid_body *b) {
    if (a->shape.elongated || b->shape.elongated)
        return !axis_separates(a, b, a->forward) && !axis_separates(a, b, b->forward) &&
               !axis_separates(a, b, vector_right(a->forward)) &&
               !axis_separates(a, b, vector_right(b->forward));
    int64_t radii = a->shape.radius + b->shape.radius;
    return vector_square(vector_sub(a->centre, b->centre)) - radii * radii <= CIRCLE_TOLERANCE;
}

bool bodies_touch(const struct rigid_body *a, const struct rigid_body *b, int64_t margin) {
    struct rigid_body grown = *a;
    margin += MAX(a->separation, b->separation);
    grown.shape.half_width = MAX(a->shape.half_width + margin, 0);
    grown.shape.half_length = MAX(a->shape.half_length + margin, 0);
    grown.shape.radius += margin;
    return bodies_collide(&grown, b);
}

// Never zero, although a body one tile wide has no half-width: the push divides by it.
static int64_t radius_along(const struct rigid_body *body, struct vector direction) {
    if (!body->shape.elongated)
        return body->shape.radius;
    int64_t radius = vector_length(extents_along(body, direction));
    return MAX(radius, WORLD_UNIT);
}

// One body's side of a push.
struct push_side {
    const struct rigid_body *body;
    struct vector away; // from the other, a little shorter than ONE
    int64_t radius, weight;
};

static struct push_side side_of(const struct rigid_body *body, struct vector away, int64_t radius) {
    int64_t side_on = ONE - fixed_abs(vector_dot(body->forward, away));
    return (struct push_side){body, away, radius, fixed_mul(body->weight, ONE + 5 * side_on)};
}

static struct vector push_on(const struct push_side *side, const struct push_side *other,
                             int64_t depth, bool overlap) {
    int64_t weights = side->weight + other->weight + ONE;
    int64_t yield = CLAMP(ONE - fixed_div(side->weight, weights), ONE / 100, ONE * 99 / 100);
    if (overlap)
        yield = yield * (side->radius + other->radius) / side->radius;
    struct vector push =
        vector_scale(side->away, fixed_mul(MIN(depth / 2, MAX_RESPONSE), yield), ONE);

    struct vector right = vector_right(side->body->forward);
    int64_t slide = fixed_mul(fixed_div(other->weight, weights), WORLD_UNIT * WORLD_UNIT / depth);
    return vector_add(push,
                      vector_scale(right, vector_dot(side->away, right) > 0 ? slide : -slide, ONE));
}

bool bodies_push(const struct rigid_body *a, const struct rigid_body *b, bool overlap,
                 struct vector *push_on_a, struct vector *push_on_b) {
    struct vector offset = vector_sub(a->centre, b->centre);
    if (vector_is_zero(offset)) // the rules give no direction, and the two would never part
        offset = (struct vector){WORLD_UNIT / 8, WORLD_UNIT / 8};
    struct vector direction = vector_direction(offset);
    int64_t distance = vector_length(offset);
    int64_t radius_a = radius_along(a, direction), radius_b = radius_along(b, direction);
    if (!bodies_collide(a, b)) {
        int64_t separation = MAX(a->separation, b->separation);
        if (distance > radius_a + radius_b + separation)
            return false;
        radius_a += separation / 2;
        radius_b += separation / 2;
    }

    int64_t spacing = radius_a + radius_b;
    if (overlap)
        spacing = (radius_a * radius_a + radius_b * radius_b) / spacing;
    distance += WORLD_UNIT / 10;
    int64_t depth = MAX(spacing - distance, WORLD_UNIT);
    struct push_side side_a = side_of(a, vector_scale(offset, ONE, distance), radius_a);
    struct push_side side_b = side_of(b, vector_scale(offset, -ONE, distance), radius_b);
    *push_on_a = push_on(&side_a, &side_b, depth, overlap);
    *push_on_b = push_on(&side_b, &side_a, depth, overlap);
    return true;
}
