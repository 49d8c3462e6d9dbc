// What search has derived from a map's tiles. Any thread may call these.
#pragma once

#include "common/index/index.h"
#include "common/map/map.h"

struct map_derived {
    struct grid *bare; // with no edits
    struct tile_census census;
    bool has_breakables;              // if not, explosives make no difference
    struct cache_set layers, indexes; // those that were built on use
};

struct map_derived *map_derived(struct map *map);

// What the image has for one profile, with or without explosives. It lasts as long as the map.
struct precomputed {
    const struct rules *rules;
    struct layer *layer;
    struct image_index index;
};

// NULL if the image has nothing for these rules.
const struct precomputed *map_precomputed(const struct map *map, const struct rules *rules);
