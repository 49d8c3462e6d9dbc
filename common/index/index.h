// An index is one engine's tables for one profile, on a map or for a team of a world. This decides
// when they are built, brought up to date and repaired, and who may read them meanwhile.
//
// Tables are earned by use, as in the ski-rental problem: searches that went without landmarks add
// their work to the index's credit, and a build or repair starts once the credit covers its price.
// Queries then do that maintenance in slices before they search, each a share, so it is charged to
// whoever gains by it. Each edit takes what it will cost the tables off the credit, so a world that
// is seldom asked between its edits goes without.
//
// No index knows of links: see link_heuristic.h.
//
// A map's index never changes once it is built, but for tables that are added on demand. A world's
// starts out borrowing all of that, and is changed in place to fit whichever version is asked
// about. It has many readers or one writer. A query that can't get in never waits: it goes without.
#pragma once

#include "common/index/engine.h"

// The first member of an engine's tables.
struct index_tables {
    struct table_cache *cache;
    int64_t repair_price; // 0 if the landmarks hold, and else about what repairing them takes
};

// After a failure, for want of memory or because the graph doesn't suit the engine, the tables are
// only freed. Every slice of one build or repair gets the same graph.
struct index_ops {
    bool needs_uniform; // the engine takes every position to cost the graph's `cheapest`, and so
                        // knows nothing of surcharges or fences

    // In units of work. The second is of following one edit, with all that is then made again.
    int64_t (*build_price)(const struct graph *graph);
    int64_t (*update_price)(const struct graph *graph);

    // Empty tables to build, or with `parent`, tables that borrow all of those.
    struct index_tables *(*create)(struct table_cache *cache, const struct graph *graph,
                                   const struct index_tables *parent);
    void (*free)(struct index_tables *tables);

    // Drops what depends on positions that have changed. It raises `repair_price` if the landmarks
    // fail where a position was opened or became cheaper, or lack a new node.
    bool (*invalidate)(struct index_tables *tables, const struct graph *graph,
                       struct rect positions, bool is_cheaper, int64_t *budget);

    // The first lowers the distances to landmarks until they hold again, and the second chooses the
    // landmarks and measures them afresh. Both leave `repair_price` at 0.
    enum progress (*repair)(struct index_tables *tables, const struct graph *graph,
                            int64_t *budget);
    enum progress (*build)(struct index_tables *tables, const struct graph *graph, int64_t *budget);

    // For a map's tables in its image. The first is like `create`, but `build` then leaves nothing
    // for later that the image has room for.
    struct index_tables *(*create_for_image)(struct table_cache *cache, const struct graph *graph);
    uint64_t (*write)(const struct index_tables *tables, struct image_writer *writer);
    struct index_tables *(*open)(struct table_cache *cache, const struct graph *graph,
                                 struct image image, uint64_t offset);
};

// Tables in a map's image. All zero is none.
struct image_index {
    const struct index_ops *ops;
    struct index_tables *tables;
    struct step_cost cheapest; // in the graph that they were built for
};

// Where the indexes of a query lie.
struct index_place {
    struct cache_set *of_map, *of_world;
    bool map_has_breakables;
    team_set teams[ASPECT_COUNT];       // that represent the query's
    const struct image_index *in_image; // for the query's profile, or NULL
    int64_t max_share;                  // of maintenance, for one search; 0 for no limit
};

struct index;

// A search's use of an index. All zero is idle.
struct index_lease {
    struct index_tables *tables; // NULL if the search goes without
    bool has_landmarks;

    const struct index_ops *ops;
    const struct graph *graph;
    struct index_place place;
    struct index *index; // that the search earns credit for; NULL if that is yet to be made
    bool is_of_world;    // and not of the map
    bool is_reading, has_share;
    int64_t share; // the work that it is still to do on maintenance

    // For a world's: what the map's index gave, and that index unless it is the image's.
    const struct index_tables *map_tables;
    struct index *map_index;
};

// `graph` avoids nothing, has no break cost, and outlives the lease.
void index_lease_begin(struct index_lease *lease, const struct index_ops *ops,
                       const struct graph *graph, const struct index_place *place);

// Does the query's share of any maintenance that is due, and then sets `tables`. False if it
// paused.
bool index_lease_acquire(struct index_lease *lease, int64_t *budget);

// `work` is what the search took. Harmless if the lease is idle.
void index_lease_end(struct index_lease *lease, int64_t work);
