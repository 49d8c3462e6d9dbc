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
