// Units push each other, and the failsafe sees to it that none stays pinned.
//
// This is the Recoil engine's collision response: overlaps are pushed apart after the move, and
// nobody steers round another beforehand, as in RVO or boids. Each tick is one Jacobi step, in
// which all pushes are summed before any unit moves. The failsafe's trigger and timing are our own.
//
// The failsafe looks once a second at how much of a unit's route is left. A unit that gains too
// little on its best so far collapses to its square. If that doesn't help either, as when two meet
// in a passage that fits one, it passes through others. Then nothing pushes it, so it gains again.
// It grows back only after a gain, and so every unit gets to the end of its route.
#pragma once

#include "client/motion/spatial_hash.h"
#include "client/motion/unit.h"

// All zero is empty.
struct crowd {
    size_t body_count; // with none, nothing pushes

    // A tick's working memory.
    struct {
        ARRAY_OF(struct push_state);
    } states;
    struct spatial_hash index;
};

// Makes room for so many slots of units, so that no tick can fail. False when memory is short.
bool crowd_reserve(struct crowd *crowd, size_t unit_count);
void crowd_free(struct crowd *crowd);

// A body of all zero is none. Give a unit that before it is removed.
void crowd_set_body(struct crowd *crowd, struct unit_table *units, struct unit *unit,
                    struct wend_body body);

// One tick's pushes.
void crowd_push(struct crowd *crowd, struct unit_table *units);
