// Sees to it that no unit stays pinned by others. Recoil only calls for this, so the trigger and
// the timing are our own.
//
// It looks once a second at how much of a unit's route is left. A unit that gains too little on its
// best so far collapses to its square. If it then gets nowhere for long, as when two meet in a
// passage that fits one, it passes through others. Then nothing pushes it, so it gains again. It
// grows back only after a gain, and so every unit gets to the end of its route.
#pragma once

#include "client/motion/unit.h"

// Whether it may grow back by one step, if it has room.
bool failsafe_lets_grow(const struct unit *unit);

// Once a tick, for a unit that has walked in it.
void failsafe_watch(struct unit_table *units, struct unit *unit);
