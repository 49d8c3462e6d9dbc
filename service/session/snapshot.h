// One version of a connection's world, of any kind, or a bare map. It never changes, so a query
// keeps the one that it was asked on. Any thread may read, retain and release it.
#pragma once

#include "service/maps/served_map.h"

struct call;

struct world_type {
    const char *name; // `kind` in world.create

    // Reads the rest of world.create's fields, finishes them, and returns the first state. `map` is
    // NULL if the request named none. NULL on failure.
    void *(*create)(struct call *call, struct served_map *map);

    // The map's content as a world of this kind, retained; or NULL if it is of another kind.
    void *(*of_map)(struct served_map *map);

    struct hash (*map_hash)(const struct served_map *map);
    void (*release)(void *state);
};

struct snapshot {
    refcount owners;
    const struct world_type *type;
    void *state;            // the kind's own: a struct world for a grid
    struct served_map *map; // under it; NULL if there is none
    uint64_t version;
};

// Takes over `state`, also on failure, and retains `map`.
struct snapshot *snapshot_new(const struct world_type *type, void *state, struct served_map *map,
                              uint64_t version, struct problem *problem);
struct snapshot *snapshot_retain(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);
