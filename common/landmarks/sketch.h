// A graph of a few thousand sites with about the distances of the whole map. Hundreds of landmarks
// can be tried on it in the time of one flood.
#pragma once

#include "common/landmarks/flood.h"

struct sketch_edge {
    uint32_t to;      // a site
    uint32_t earlier; // the edge before it from the same site
    uint64_t length;
};

// Each site's edges are a chain, which ends at the unused edge 0.
struct sketch {
    struct flood_sources sites;
    struct {
        ARRAY_OF(struct sketch_edge);
    } edges;
    uint32_t *last_edge; // by site
};

// False if memory was short or the watch said so. Free it either way.
bool sketch_init(struct sketch *sketch, const struct flood_map *map,
                 const struct flood_watch *watch);
void sketch_free(struct sketch *sketch);
