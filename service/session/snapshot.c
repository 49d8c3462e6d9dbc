#include "service/session/snapshot.h"

struct snapshot *snapshot_new(const struct world_type *type, void *state, struct served_map *map,
                              uint64_t version, struct problem *problem) {
    struct snapshot *snapshot = malloc(sizeof *snapshot);
    if (!snapshot) {
        type->release(state);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *snapshot = (struct snapshot){1, type, state, map ? served_map_retain(map) : NULL, version};
    return snapshot;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot) {
    refcount_retain(&snapshot->owners);
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot) {
    if (!snapshot || !refcount_release(&snapshot->owners))
        return;
    snapshot->type->release(snapshot->state);
    served_map_release(snapshot->map);
    free(snapshot);
}
