// Sets up the graph for a query: its world's version as its team sees it, the layer of that for its
// profile, and over that what this query alone avoids or pays for breaking. On an unedited, indexed
// map that takes no lock and writes no shared memory.
#pragma once

#include "common/index/index.h"
#include "common/world/cached_composite.h"
#include "common/world/world.h"

// Who asks.
struct traveller {
    const struct profile *profile;
    team_set team;
    bool explosives;
    uint32_t break_cost; // it counts only with explosives
    struct places avoid; // in map coordinates, and on the map
};

// All zero is idle.
struct query_setup {
    // Once it is prepared:
    const struct graph *graph;
    struct index_place place;

    struct world *world;
    struct quota *layer_quota; // pays for the layers that have to be built
    bool is_private;           // the given one had no room, so they are not kept
    struct rules rules;
    uint32_t break_cost;
    struct cached_composite *composites[ASPECT_COUNT]; // NULL where objects change nothing
    struct grid *tiles;                                // that the team sees, once they are known
    struct layer *image_layer;                         // the map's own for these rules, or NULL
    struct layer *layer;         // the world's, or one on the way to that; NULL for the image's
    struct cache_set *layer_set; // that it came from
    struct graph shared, own;    // the second if the query avoids anything or has a break cost

    struct rects avoided; // positions
    struct layer *avoiding_layer;
    struct quota *private_quota; // only measures the layers that are for this query alone
};

// The world outlives query_setup_end().
bool query_setup_begin(struct query_setup *setup, struct world *world,
                       const struct traveller *traveller, struct quota *layer_quota,
                       struct problem *problem);
enum progress query_setup_prepare(struct query_setup *setup, int64_t *budget,
                                  struct problem *problem);
void query_setup_end(struct query_setup *setup);

// What it holds for the query alone, in bytes. Trimming an idle one frees that.
size_t query_setup_memory(const struct query_setup *setup);
void query_setup_trim(struct query_setup *setup);
