// What a map has for the search. Any thread may call these.
#pragma once

#include "common/jumps/jump_table.h"
#include "common/landmarks/landmarks.h"
#include "common/map/layer_cache.h"
#include "common/map/map.h"

// The tables of a profile that the map was compiled for. They last as long as the map.
struct map_index {
    struct layer *layers[2];          // without and with explosives
    struct jump_table jump_tables[2]; // likewise; all zero if there is none
    struct landmarks landmarks;
};

// NULL if the map has none for these rules.
const struct map_index *map_index_for(const struct map *map, const struct rules *rules);

// For all other rules.
struct layer_cache *map_layer_cache(struct map *map);

// A bit for each terrain that occurs.
uint64_t map_terrains(const struct map *map);
