// A grid world's local copy as the solver sees it. None of this exists until the game first needs
// it, and an edit doesn't touch it: it catches up at the next question.
#pragma once

#include "client/lib/worlds/world.h"
#include "common/world/world.h"

// All zero is unused.
struct local_search {
    struct search_map own_map; // of an offline world. Others use their context's
    struct world *version;     // that was asked about last
};

// The world's version with every edit so far, which lasts until a call after the next edit. NULL if
// the world has no local grid, or memory is short.
struct world *local_search_version(struct local_search *search, const struct client_world *world,
                                   struct problem *problem);

// Before the world lets go of its map, and after all that retains one of its versions or layers is
// freed. It is then unused.
void local_search_free(struct local_search *search);
