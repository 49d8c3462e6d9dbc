// Gets a world's map into the cache, by asking the service for whatever the cache still lacks.
#pragma once

#include "client/lib/worlds/replica.h"

struct map_fetch {
    struct map_cache *cache;
    bool may_map_image;     // the service's own, in place of a download
    struct shared_map *map; // or the part of it that has come. Its world releases it
    struct map_need wanted; // what the service has been asked for
    const char *op;         // and by which op
};

// One step, in a turn of `rpc`, for a replica that is present. PROGRESS_PAUSED if the rpc awaits a
// reply, or gets another turn later. PROGRESS_DONE once the map is ready.
enum progress map_fetch_step(struct map_fetch *fetch, const struct replica *replica,
                             struct rpc *rpc, struct problem *problem);

// Takes that reply. If the service is busy, `rpc` gets another turn later.
bool map_fetch_take_reply(struct map_fetch *fetch, const struct replica *replica, struct rpc *rpc,
                          struct rpc_reply *reply, struct failure *failure);
