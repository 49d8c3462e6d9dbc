// Tells the game of the worlds whose maps the service has reloaded. It keeps a `map.watch` waiting,
// and after each answer asks for the hash of each map that has a world over it, one map at a time.
#pragma once

#include "client/lib/worlds/world.h"

// All zero is off.
struct reload_watch {
    struct world_set *worlds;
    struct rpc watch, check;

    // The map that is being checked.
    const struct client_world_type *type;
    char map[MAX_NAME_BYTES + 1];
};

void reload_watch_start(struct reload_watch *self, struct world_set *worlds);

// The connection has ended. A world that is restored on the next is held to its hash anyway.
void reload_watch_reset(struct reload_watch *self);
