// Lower bounds on the cost of going from a start by way of links, which the octile distance and the
// landmarks know nothing of. Dijkstra's algorithm runs over the links alone, with a lower
// bound for each walk within a component, and finds the least that it can cost to come out of the
// nearest few. One floor stands for all the others.
#pragma once

#include "common/graph/graph.h"

enum { MAX_LINK_EXITS = 48 };

#define ANY_COMPONENT UINT32_MAX

struct link_exit {
    struct point at;
    uint32_t component;
    uint64_t cost;
};

// A lower bound on the cost of walking between open positions, which obeys the triangle inequality.
typedef uint64_t walk_bound(void *context, struct point from, struct point to);

// All zero is ready. It keeps its memory from one start to the next.
struct link_heuristic {
    const struct graph *graph;
    walk_bound *walk; // that may beat the octile distance, or NULL. The caller's to set
    void *context;
    struct link_exit start;
    struct point goal;
    uint64_t floor; // UINT64_MAX if the exits cover every link that a route can come to
    size_t count;
    struct link_exit exits[MAX_LINK_EXITS];

    struct {
        ARRAY_OF(uint64_t);
    } costs; // of coming out of each live link
};

// The graph has links, and both positions are open. It looks only as far as seems to matter for a
// trip between them. The bounds follow from those, the graph and `walk` alone. False when memory
// is short.
bool link_heuristic_init(struct link_heuristic *self, const struct graph *graph, struct point start,
                         struct point goal, int64_t *budget);

// No route that takes a link and ends at one of these positions, in that component, costs less.
uint64_t link_heuristic_bound(const struct link_heuristic *self, struct rect positions,
                              uint32_t component);

// The same for any route.
uint64_t link_heuristic_any_bound(const struct link_heuristic *self, struct rect positions,
                                  uint32_t component);
