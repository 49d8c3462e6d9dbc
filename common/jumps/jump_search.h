// Jump point search (Harabor and Grastien, 2011), for uniform ground with 8 moves. It differs
// from the published one in three ways:
//
//  - Its nodes are corners. With an index, a corner's successors are kept, much as in JPS+, and the
//    heuristic is ALT. Without one, a diagonal that leads astray breaks off in a node of its own,
//    as in bounded JPS (Sturtevant and Rabin, 2016), and is scanned on only if that is expanded.
//  - Expansion is partial (Yoshizumi, Miura and Ishida, 2000): a node's successors wait beside it,
//    and only the best is in the open list, since few of them are ever needed.
//  - Of two parents that give a node the same cost, it keeps the one on the canonical route. Keys
//    are ordered by cost where they tie, so all such parents are expanded before the node is.
#pragma once

#include "common/base/index_set.h"
#include "common/jumps/corner_index.h"

enum { NO_PARENT = -1 };

struct jump_node {
    struct jump jump; // that led here
    uint32_t cost, heuristic;
    int32_t parent;
    uint32_t first_candidate, candidate_count; // those that are left, with the best one last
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
    size_t expanded; // nodes are expanded in the order of their numbers
    struct {
        ARRAY_OF(struct candidate);
    } candidates;
    struct open_list open; // nodes, by their best candidates
    struct jump_scan scan;
};

// It needs a destination, and the whole map as its area.
extern const struct engine_ops JUMP_ENGINE;

// Whether the engine can search the graph, and its corners are few enough to beat blocks.
bool jumps_suit(const struct graph *graph);
