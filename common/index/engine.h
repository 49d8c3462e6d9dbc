// What the three search engines have in common. Each is an A* that starts from some sources and
// heads for one destination. A route is searched backward, from its goal to its start, so a goal of
// any shape is only more sources, and the canonical route is read off the costs from the start on.
//
// To make that possible an engine finishes every node whose key is the best cost or less.
#pragma once

#include "common/base/cpu.h"
#include "common/index/link_heuristic.h"

#define NO_COST UINT64_MAX

// Blocks and jumps count in 32 bits, and to them this much is no route. Three times it still fits.
enum { INFINITE_COST = 1 << 29 };

// Whether their heuristic and a single step stay below that.
static inline bool graph_fits_32_bits(const struct graph *graph) {
    uint64_t span = (uint64_t)graph->width + (uint64_t)graph->height + 64;
    return graph->dearest < INFINITE_COST / 2 && span * graph->least.diagonal < INFINITE_COST;
}

// Whether a node's cost is that of coming from the sources, or of going to them.
enum flow { FORWARD, BACKWARD };

struct index_tables;

struct engine_task {
    const struct graph *graph;
    struct rect area; // nothing outside it is searched
    enum flow flow;
    bool has_destination; // only with BACKWARD. Without one it is Dijkstra's algorithm
    struct point destination;
    uint64_t cost_limit;         // nothing dearer is looked at
    struct index_tables *tables; // of the engine's own kind, for the shared graph; or NULL
    bool has_landmarks;          // in those
    enum instruction_set instructions;
    const struct link_heuristic
        *links; // from the destination, if it has one and the graph has links
};

enum engine_status {
    ENGINE_DONE,
    ENGINE_PAUSED,
    ENGINE_GAVE_UP, // another engine would be quicker
    ENGINE_NO_MEMORY
};

// A member of each engine's state, which is all zero to begin with, and keeps its memory
// from one search to the next.
struct engine {
    struct engine_task task;
    uint64_t cost; // the destination's, so far; NO_COST if there is none within the limit
};

// No key over this matters.
static inline uint64_t engine_bound(const struct engine *engine) {
    return MIN(engine->cost, engine->task.cost_limit);
}

// Those that return bool are false when memory is short.
struct engine_ops {
    // The caller has set `task`, and `cost` to NO_COST.
    bool (*begin)(struct engine *engine);

    // An open position, before any node with a key of its lower bound or more has been expanded.
    // All open positions of `group`, which holds it, are sources sooner or later.
    bool (*add_source)(struct engine *engine, struct point at, struct rect group);

    // Expands the nodes whose keys are below `until`, and within engine_bound().
    enum engine_status (*run)(struct engine *engine, uint64_t until, int64_t *budget);

    // Once the cost is final: extends `route` by the turning points of the canonical route, up to a
    // source or to where that takes a link. It holds the destination or the position where such a
    // link arrives, and then whatever earlier slices added.
    enum engine_status (*trace)(struct engine *engine, struct points *route, int64_t *budget);

    size_t (*memory)(const struct engine *engine);
    void (*trim)(struct engine *engine); // frees that

    // The least so far of a source or of a link's end, or NO_COST. NULL if it knows nothing of
    // links.
    uint64_t (*cost_at)(struct engine *engine, struct point at);
};
