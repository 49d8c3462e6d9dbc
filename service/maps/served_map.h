// A map that is ready for queries, from the catalog or from an upload. It never changes, and any
// thread may read, retain and release it. All are released before their catalog is freed.
#pragma once

#include "common/base/refcount.h"
#include "common/world/world.h"

struct served_map {
    struct map *map;
    struct world *bare; // the map with no edits, for queries that name no world
    char *image_path;   // the absolute path of its image in the cache, or NULL

    refcount owners;
    void (*destroy)(struct served_map *served);
};

// Takes over `map` and `image_path`, also on failure. A NULL `map` is a failure that `problem`
// describes already.
struct served_map *served_map_new(struct map *map, char *image_path, struct problem *problem);

// Whoever keeps a world over an upload keeps the upload too, so that its memory stays counted.
struct served_map *served_map_retain(struct served_map *served);
void served_map_release(struct served_map *served);
