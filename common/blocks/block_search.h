// A* whose nodes are blocks, for ground of any costs. It is Block A* (Yap, Burch, Holte and
// Schaeffer, 2011), with weighted blocks that share their sides, and with each block's distances
// either swept on the spot or taken from a table that was built for it, and not from a database.
//
// A block that holds the end of a link is always swept, so that the end has a cost to pass on.
#pragma once

#include "common/base/index_set.h"
#include "common/base/slab_array.h"
#include "common/blocks/block_index.h"
#include "common/blocks/link_keys.h"

enum { NO_SIDE = -1 };

struct block_node {
    struct block_sides sides; // each the same as in the node across it, if there is one
    uint64_t pending;         // lanes that have fallen since the last expansion
    uint64_t sources;         // lanes that its table was applied to
    const struct block_table *table;
    struct block_plane *plane; // once it has been swept, and then it always is
    struct link_ends links;
    struct point block;
    uint32_t number;
    uint32_t key; // UINT32_MAX unless it is open
    int side;     // that gave it that key, or NO_SIDE if a position inside did
};

// A first step that one block gives.
struct first_step {
    const struct block_node *node;
    uint64_t lanes; // by table: the sources to which cheapest routes begin with this step
    int rank;       // NO_STEP if there is none
};

// Where tracing has come to.
struct block_tracer {
    bool has_begun;
    int32_t cost;
    int rank;                   // of the step that led there
    struct first_step steps[2]; // that gave that step, and so still hold
    size_t step_count;
};

struct block_search {
    struct block_costs costs[2]; // of the blocks `loaded`
    struct point loaded[2];
    struct engine engine;
    const struct block_kernels *kernels;
    struct block_index *index; // or NULL
    struct block_heuristic heuristic;
    int32_t expansions_to_landmarks;   // counts down; negative if they are in use or there are none
    bool watches;                      // the destination: its block is swept, to give its cost
    bool has_overflowed;               // in taking a link
    const struct block_node *offering; // whose links are yet to be followed, or NULL
    const struct link_end *next_end;   // of those
    struct link_keys link_keys;
    struct block_tracer tracer;

    struct index_set blocks; // numbers the nodes
    struct slab_array nodes, planes;
    struct open_list open;
};

extern const struct engine_ops BLOCK_ENGINE;

static inline uint64_t block_key(struct point block) {
    return (uint64_t)block.y << 16 | (uint64_t)block.x;
}

static inline struct block_node *block_node_at(const struct block_search *search, size_t number) {
    return slab_array_at(&search->nodes, number, sizeof(struct block_node));
}

// With landmarks: makes the heuristic of walks from an open position. They know the sides of its
// block, and sweeps give the ways between.
void block_search_measure(struct block_search *search, struct point from,
                          struct block_heuristic *heuristic, int64_t *budget);

// The engine's `cost_at`.
uint64_t block_search_cost_at(const struct block_search *search, struct point at);

// The engine's `trace`, in block_trace.c.
enum engine_status block_search_trace(struct block_search *search, struct points *route,
                                      int64_t *budget);

// For a task with no destination: makes running go on until this position's cost is known. It may
// be called again for another. False when memory is short.
bool block_search_watch(struct block_search *search, struct point at);

// After a backward flood without tables: lowers the ranks of the positions of the task's area, row
// by row, to those of their first steps inside one node, and likewise their costs unless `costs` is
// NULL. False if the flood overflowed there.
bool block_search_rank_steps(struct block_search *search, size_t node, uint8_t *ranks,
                             uint32_t *costs);
