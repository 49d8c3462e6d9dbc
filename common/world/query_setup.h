// Sets up the graph for a query: the layer of its world's version for its profile, and over that
// the rectangles that this query alone avoids. On an unedited, indexed map that takes no lock and
// writes no shared memory.
#pragma once

#include "common/index/index.h"
#include "common/world/world.h"

// All zero is idle.
struct query_setup {
    // Once it is prepared:
    const struct graph *graph;
    struct index_place place;

    struct world *world;
    struct quota *layer_quota; // pays for the layers that have to be built
    bool is_private;           // the given one had no room, so they are not kept
    struct rules rules;
    struct layer *image_layer;   // the map's own for these rules, or NULL
    struct layer *layer;         // the world's, or one on the way to that; NULL for the image's
    struct cache_set *layer_set; // that it came from
    struct graph unavoided, avoiding;

    struct rects avoided; // positions
    struct layer *avoiding_layer;
    struct quota *private_quota; // only measures the layers that are for this query alone
};

// `avoid` is in map coordinates and on the map. The world outlives query_setup_end().
bool query_setup_begin(struct query_setup *setup, struct world *world,
                       const struct profile *profile, bool explosives, struct places avoid,
                       struct quota *layer_quota, struct problem *problem);
enum progress query_setup_prepare(struct query_setup *setup, int64_t *budget,
                                  struct problem *problem);
void query_setup_end(struct query_setup *setup);

// What it holds for the query alone, in bytes. Trimming an idle one frees that.
size_t query_setup_memory(const struct query_setup *setup);
void query_setup_trim(struct query_setup *setup);
