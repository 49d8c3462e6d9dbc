// The map under a world, or the one that it is moving to: from the game's name for it to its tiles.
#pragma once

#include "client/lib/worlds/map_fetch.h"
#include "client/lib/worlds/upload.h"

// With only `base.type` set it is none.
struct world_map {
    char *name; // the game's
    struct world_base base;
    struct client_upload *upload; // if it is one
    struct map_fetch fetch;
};

// Looks up the game's name for it. Clear it also after a failure.
bool world_map_name(struct world_map *map, struct upload_set *uploads, const char *name,
                    struct failure *failure);
void world_map_clear(struct world_map *map);

// A turn of `rpc` in which the replica is created over the map, from the snapshot, as soon as the
// service has that map.
bool world_map_create_replica(struct world_map *map, struct replica *replica,
                              struct world_snapshot snapshot, struct rpc *rpc,
                              struct failure *failure);

// As map_fetch_step().
enum progress world_map_fetch(struct world_map *map, const struct replica *replica, struct rpc *rpc,
                              struct failure *failure);

// Takes the reply to either of those. If the service is busy, `rpc` gets another turn later.
bool world_map_take_reply(struct world_map *map, struct replica *replica, struct rpc *rpc,
                          struct rpc_reply *reply, struct failure *failure);
