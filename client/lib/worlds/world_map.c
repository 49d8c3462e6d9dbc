#include "client/lib/worlds/world_map.h"

bool world_map_name(struct world_map *map, struct upload_set *uploads, const char *name,
                    struct failure *failure) {
    if (!upload_resolve(uploads, name, &map->upload, failure))
        return false;
    map->name = strdup(name);
    map->base.map = strdup(map->upload ? map->upload->wire_name : name);
    if (!map->name || !map->base.map)
        *failure = failure_no_memory();
    return map->name && map->base.map;
}

void world_map_clear(struct world_map *map) {
    upload_release(map->upload);
    shared_map_release(map->fetch.map);
    free(map->base.map);
    free(map->name);
    *map = (struct world_map){.base.type = map->base.type};
}

bool world_map_create_replica(struct world_map *map, struct replica *replica,
                              struct world_snapshot snapshot, struct rpc *rpc,
                              struct failure *failure) {
    struct client_upload *upload = map->upload;
    if (upload && has_failed(&upload->failure)) {
        *failure = upload->failure;
        return false;
    }
    if (upload && !upload_await(upload, rpc))
        return true;
    if (replica->state == REPLICA_ABSENT)
        replica_begin(replica, snapshot);
    return replica_create(replica, rpc, failure);
}

enum progress world_map_fetch(struct world_map *map, const struct replica *replica, struct rpc *rpc,
                              struct failure *failure) {
    struct problem problem;
    enum progress progress = map_fetch_step(&map->fetch, replica, rpc, &problem);
    if (progress == PROGRESS_FAILED)
        *failure = failure_new(
            WEND_ERROR, problem.code == PROBLEM_TOO_LARGE ? WEND_CODE_TOO_LARGE : WEND_CODE_OTHER,
            "can't copy the map '%s': %s", map->name, problem.message);
    return progress;
}

// A snapshot with content is held to the map's hash. One without gets whichever map has the name.
static bool take_creation(struct world_map *map, struct replica *replica, struct rpc *rpc,
                          struct rpc_reply *reply, struct failure *failure) {
    bool has_hash = replica->described.content != NULL;
    if (!replica_take_reply(replica, rpc, reply, failure)) {
        if (failure->error.code == WEND_CODE_VERSION_MISMATCH)
            *failure = failure_new(WEND_ERROR, WEND_CODE_MAP_CHANGED,
                                   "the map '%s' has changed since the world was opened",
                                   map->name ? map->name : "");
        return false;
    }
    if (has_hash || !reply_is_answer(reply) ||
        field_hash(&reply->fields, "hash", REQUIRED, &map->base.hash))
        return true;
    *failure = reply_malformed(reply, "world.create");
    return false;
}

bool world_map_take_reply(struct world_map *map, struct replica *replica, struct rpc *rpc,
                          struct rpc_reply *reply, struct failure *failure) {
    return replica->state == REPLICA_REQUESTED
               ? take_creation(map, replica, rpc, reply, failure)
               : map_fetch_take_reply(&map->fetch, replica, rpc, reply, failure);
}
