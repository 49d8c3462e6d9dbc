// Puts a world on the service, restores it there after a reconnect, and takes it off again.
#pragma once

#include "client/lib/worlds/world.h"

// Gives an offline world its first snapshot from its `loading`, over a map of its own. One with
// other content is a version mismatch.
bool client_world_load_saved(struct client_world *world, const struct tiles *tiles,
                             struct problem *problem);

// Puts an offline world online, as it is. One with no content gets the map of this name from the
// service. Returns the ticket of opening it, or 0, which changes nothing.
wend_ticket client_world_open(struct client_world *world, struct world_set *set, const char *map,
                              uint64_t tag);

// Gives a loaded world another map, and `content` over it as its next version, which it takes over.
// `map` gets the old one. Its open edits stand, and its open queries end as busy. If it had failed,
// it works again.
void client_world_replace_map(struct client_world *world, struct world_map *map, void *content);

// Cancels its requests, and lets go of all that it holds.
void client_world_close(struct client_world *world);

// The connection has ended, so each world lines up to be restored.
void world_set_reset(struct world_set *set);
