#include "service/session/snapshot.h"

struct snapshot *snapshot_new(struct snapshot parts, struct problem *problem) {
    struct snapshot *snapshot = malloc(sizeof *snapshot);
    if (!snapshot) {
        parts.type->release(parts.state, parts.garbage);
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *snapshot = parts;
    snapshot->owners = 1;
    if (parts.map)
        served_map_retain(parts.map);
    return snapshot;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot) {
    refcount_retain(&snapshot->owners);
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot) {
    if (!snapshot || !refcount_release(&snapshot->owners))
        return;
    snapshot->type->release(snapshot->state, snapshot->garbage);
    served_map_release(snapshot->map);
    free(snapshot);
}
