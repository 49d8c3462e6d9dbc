// Contact between two mobile units, by the rules of the Recoil engine. The map plays no part.
//
// Circles are tested by distance, and oriented boxes by the separating axis theorem. Unlike Recoil,
// we count in fixed-point numbers, and boxes need not pass the test for circles too, so their
// corners collide.
#pragma once

#include "client/motion/fixed.h"

// The rules count in world units, eight to a tile, and in frames.
#define WORLD_UNIT (ONE / 8)
enum { FRAMES_PER_SECOND = 30 };

struct body_shape {
    int64_t half_width, half_length; // across and along the heading
    int64_t radius;                  // of the footprint
    bool elongated;                  // if not, it meets others that aren't as a circle
};

struct rigid_body {
    struct body_shape shape;
    struct vector centre, forward;
    int64_t separation; // the gap that it likes to keep
    int64_t weight; // its mass times its speed in world units a frame, which counts as 1 or more
};

// Sizes are in tiles.
int64_t shape_stretch(int32_t width, int32_t length);
struct body_shape shape_of(int32_t width, int32_t length, int32_t footprint);

// Two bodies don't affect each other from farther than the sum of their reaches.
int64_t body_reach(const struct rigid_body *body);

bool bodies_collide(const struct rigid_body *a, const struct rigid_body *b);

// Whether they would push each other if the first were `margin` larger all round.
bool bodies_touch(const struct rigid_body *a, const struct rigid_body *b, int64_t margin);

// How far each body is to move in one frame, away from the other. False if they are too far apart
// to push. `overlap` lets them stand closer.
bool bodies_push(const struct rigid_body *a, const struct rigid_body *b, bool overlap,
                 struct vector *push_on_a, struct vector *push_on_b);
