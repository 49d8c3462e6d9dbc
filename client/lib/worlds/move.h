// Moves a world onto the map that a name has now. The world plays on while an empty replica holds
// the new map for it to be fetched. Then its differences are laid over that, and it is created
// again.
#pragma once

#include "client/lib/worlds/world.h"

// Called once the world has its new map, and while the old one is still there.
typedef void move_handler(struct wend_world *handle);

// For a world that is online. A NULL `map` is its own name. Returns the request's ticket, or 0.
wend_ticket client_world_move(struct client_world *world, const char *map, move_handler *on_move,
                              uint64_t tag);

// The connection has ended, so each move begins again.
void world_set_restart_moves(struct world_set *set);
