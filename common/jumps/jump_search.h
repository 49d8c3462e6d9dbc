// Jump point search (Harabor and Grastien, 2011), for uniform ground with 8 moves. It differs
// from the published one in three ways:
//
//  - Its nodes are corners. With an index, a corner's successors are kept, much as in JPS+, and the
//    heuristic is ALT. Without one, a diagonal that leads astray breaks off in a node of its own,
//    as in bounded JPS (Sturtevant and Rabin, 2016), and is scanned on only if that is expanded.
//  - Expansion is partial (Yoshizumi, Miura and Ishida, 2000): a node's successors wait beside it
//    as candidates, and become nodes only when their estimate comes up, which few do.
//  - Of two parents that give a node the same cost, it keeps the one on the canonical route. Nodes
//    of one estimate are expanded by cost, so all such parents are expanded before the node is.
//
// With landmarks, most searches see only one or two estimates. So the nodes of the present one have
// a small heap of their own, and the others' candidates are put in order only once that is empty.
#pragma once

#include "common/base/index_set.h"
#include "common/jumps/corner_index.h"

enum { NO_PARENT = -1 };

struct jump_node {
    struct jump jump; // that led here
    uint32_t cost, heuristic;
    int32_t parent;
    uint32_t first_candidate, candidate_count; // those that are left
    uint32_t least_estimate;                   // of those
    uint8_t source_directions;                 // if it has no parent
};

struct jump_search {
    struct engine engine;
    const struct scan_kernels *scans;
    const struct jump_kernels *kernels;
    struct corner_index *index; // or NULL
    bool is_measured;           // the heuristic has the destination's distances
    struct jump_heuristic heuristic;
    int32_t last_node; // from which the best route so far runs to the destination

    struct index_set positions; // numbers the nodes
    struct {
        ARRAY_OF(struct jump_node);
    } nodes;
    struct {
        ARRAY_OF(struct candidate);
    } candidates;
    uint32_t estimate;      // candidates up to this have been taken
    struct open_list ready; // nodes to expand, by cost
    struct open_list open;  // expanded nodes, by their least estimates
    size_t first_unqueued;  // nodes from this on have not been in `open`
    struct jump_scan scan;
};

// It needs a destination, and the whole map as its area.
extern const struct engine_ops JUMP_ENGINE;

// Whether the engine can search the graph, and its corners are few enough to beat blocks.
bool jumps_suit(const struct graph *graph);
