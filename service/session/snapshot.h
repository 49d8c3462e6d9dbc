// One version of a connection's world, of any type, or a bare map. It never changes, so a query
// keeps the one that it was asked on. Any thread may read, retain and release it.
#pragma once

#include "service/maps/served_map.h"
#include "service/session/garbage.h"

struct call;
struct incremental_edit;

// A world's state is the type's own: a struct world for a grid. A function that returns one gives
// the caller a reference, or fails with NULL.
struct world_type {
    const char *name; // `kind` in world.create

    // The map's content as a world of this type. NULL if it is of another type.
    void *(*of_map)(struct served_map *map);
    struct hash (*map_hash)(const struct served_map *map);

    // A world with no edits. `map` is NULL if the request named none.
    void *(*create)(struct call *call, struct served_map *map);

    // Opens the lists of edits among the request's fields, and finishes those.
    bool (*open_edits)(struct call *call, struct incremental_edit *edit);

    // The edit's state after as many more of its edits as the call's budget allows.
    void *(*apply_edits)(struct call *call, struct incremental_edit *edit);

    // Whether a later version takes more memory than an earlier one.
    bool (*has_grown)(const void *before, const void *after);

    void *(*retain)(void *state);
    void (*release)(void *state, struct garbage *garbage);
};

struct snapshot {
    refcount owners;
    const struct world_type *type;
    void *state;
    struct served_map *map; // under it; NULL if there is none
    uint64_t version;
    struct garbage *garbage; // its session's, which outlives it
};

// A copy of `parts` that takes over its state, also on failure, and retains its map.
struct snapshot *snapshot_new(struct snapshot parts, struct problem *problem);
struct snapshot *snapshot_retain(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);
