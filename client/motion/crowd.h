// Units push each other.
//
// This is the Recoil engine's collision response: overlaps are pushed apart after the move, and
// walking units don't steer round each other, as in RVO or boids. Each tick is one Jacobi step, in
// which all pushes are summed before any unit moves. We add rules for who takes a push, so that a
// unit at rest stays near its place, a jam has a right of way, and a full room falls still.
#pragma once

#include "client/motion/avoidance.h"

// All zero is empty.
struct crowd {
    size_t body_count; // with none, nothing pushes

    // A tick's working memory.
    struct {
        ARRAY_OF(struct push_state);
    } states;
    struct spatial_hash index;
    struct avoidance avoidance;
};

// Makes room for so many slots of units, so that no tick can fail. False when memory is short.
bool crowd_reserve(struct crowd *crowd, size_t unit_count);
void crowd_free(struct crowd *crowd);

// A body of all zero is none. Give a unit that before it is removed.
void crowd_set_body(struct crowd *crowd, struct unit_table *units, struct unit *unit,
                    struct wend_body body);

// One tick's pushes.
void crowd_push(struct crowd *crowd, struct unit_table *units);
