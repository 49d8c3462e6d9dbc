// A graph of a few thousand sites with about the distances of the whole map. Hundreds of landmarks
// can be tried on it in the time of one flood.
#pragma once

#include "common/landmarks/flood.h"

struct sketch_edge {
    uint32_t from, to; // sites
    uint64_t length;
};

struct sketch {
    struct flood_sources sites;
    struct {
        ARRAY_OF(struct sketch_edge);
    } edges;              // both ways, sorted by `from`
    uint32_t *first_edge; // by site, with one more for the end
};

// False if memory was short or the watch said so. Free it either way.
bool sketch_init(struct sketch *sketch, const struct flood_map *map,
                 const struct flood_watch *watch);
void sketch_free(struct sketch *sketch);
