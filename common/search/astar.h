// The one search: A* from some starts, which reports each goal as it settles it, cheapest first.
// Coordinates are local.
#pragma once

#include "common/base/bucket_queue.h"
#include "common/search/estimate.h"
#include "common/search/nodes.h"

struct astar_options {
    const struct board *board;
    const struct estimate *estimate;     // NULL makes every position a goal
    const struct jump_table *jump_table; // may be NULL
    uint64_t cost_limit;                 // nothing dearer is settled
    struct rect fence;                   // with no estimate: nothing outside is looked at
    bool backward;                       // with no estimate: costs are those of going to the starts
};

enum astar_status { ASTAR_FOUND, ASTAR_EXHAUSTED, ASTAR_PAUSED, ASTAR_NO_MEMORY };

// All zero is ready for astar_begin(). It keeps its memory from one search to the next.
struct astar {
    struct astar_options options;
    bool portable;  // never use AVX2
    bool jumps;     // else it tries every neighbour
    bool has_found; // `found` is still to be expanded
    int32_t expansion_work;
    uint32_t found;    // the node of the latest goal
    uint64_t expanded; // nodes taken from the queue; the caller resets it
    struct nodes nodes;
    struct bucket_queue queue;
};

// False when memory is short.
bool astar_begin(struct astar *astar, const struct astar_options *options);

// An open position, before the first astar_run(). Repeats do no harm.
void astar_add_start(struct astar *astar, struct point at);

enum astar_status astar_run(struct astar *astar, int64_t *budget);

static inline const struct node *astar_found(const struct astar *astar) {
    return &astar->nodes.items[astar->found];
}

// Replaces `corners` with the turning points of the route to the latest goal.
bool astar_trace(const struct astar *astar, struct points *corners);

size_t astar_memory(const struct astar *astar);
void astar_free(struct astar *astar);

// astar_loop.h, compiled for two kinds of processor.
enum astar_status astar_run_portable(struct astar *astar, int64_t *budget);
enum astar_status astar_run_avx2(struct astar *astar, int64_t *budget);
