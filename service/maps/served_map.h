// A map that is ready for queries, from the catalog or from an upload. It never changes, and any
// thread may read, retain and release it. All are released before their catalog is freed.
#pragma once

#include "common/base/refcount.h"
#include "common/flags/flag_map.h"
#include "common/world/world.h"

struct served_map {
    struct map *map;
    struct world *bare;     // the map with no edits, for queries that name no world
    struct flag_map *flags; // for a flag file, in place of those two
    char *image_path;       // the absolute path of its image in the cache, or NULL
    _Atomic uint8_t row;    // of the counters' `maps`, which a reload may change. 0 for an upload

    refcount owners;
    void (*destroy)(struct served_map *served);
};

// Takes over `map` and `image_path`, also on failure. A NULL `map` is a failure that `problem`
// describes already.
struct served_map *served_map_new(struct map *map, char *image_path, struct problem *problem);

// Likewise for the map of a flag file.
struct served_map *served_flags_new(struct flag_map *flags, char *image_path,
                                    struct problem *problem);

// What names its image in the cache.
struct hash served_map_key(const struct served_map *served);
size_t served_map_size(const struct served_map *served); // of its image

// Whoever keeps a world over an upload keeps the upload too, so that its memory stays counted.
struct served_map *served_map_retain(struct served_map *served);
void served_map_release(struct served_map *served);
