// A map that is ready for queries, from the catalog or from an upload. It never changes, and any
// thread may read, retain and release it. It may outlive its catalog.
#pragma once

#include "common/base/refcount.h"
#include "common/world/world.h"

struct served_map {
    struct map *map;
    struct world *bare; // the map with no edits, for queries that name no world
    char *image_path;   // the absolute path of its image in the cache, or NULL. It may be evicted.

    // The rest belongs to service/maps.
    refcount owners;
    struct served_map *original; // an upload is a handle on the map that identical ones share
    struct budget *budget;       // what `charge` bytes count against, until the last release
    size_t charge;
};

// Takes over the reference to `map`, also on failure. Copies `image_path`, which may be NULL.
struct served_map *served_map_new(struct map *map, const char *image_path, struct problem *problem);

// Whoever keeps a world over an upload keeps the upload too, so that its memory stays counted.
struct served_map *served_map_retain(struct served_map *served);
void served_map_release(struct served_map *served);
