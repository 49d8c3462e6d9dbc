// The ways from one region of a layer to another: its live links, and the steps that fences stop in
// only one direction. A flood over this directed graph finds the regions that a route can reach,
// so no search is needed for that. Once built it never changes.
#pragma once

#include "common/base/index_set.h"
#include "common/base/progress.h"
#include "common/grid/grid.h"

enum { MAX_REGION_EDGES = 1 << 21 }; // distinct pairs of regions

// One direction of a link that the unit can take. A component is a set of regions that steps join,
// whichever way they lead, so no walk leaves one.
struct live_link {
    struct point from, to;
    uint32_t cost, from_component, to_component;
};

// Of a region that has a way in or out. Numbers are those of nodes and edges.
struct region_node {
    uint32_t group;      // the first of those that two-way links join it to
    uint32_t component;  // the first of its component
    uint32_t first_edge; // of a group's first node: 1 + a number, or 0
};

struct region_edge {
    uint32_t to, next; // the second is 1 + a number, or 0
};

struct region_graph {
    refcount owners;
    struct {
        ARRAY_OF(struct live_link);
    } links;                 // in the order of their ends
    uint32_t dearest_link;   // of those
    uint32_t least_per_step; // that one of them costs, for each step of the distance that it spans
    bool has_one_way_steps;

    struct index_set regions; // numbers the nodes
    struct {
        ARRAY_OF(struct region_node);
    } nodes;
    struct {
        ARRAY_OF(struct region_edge);
    } edges;

    struct quota *quota;
    size_t bytes;           // that it holds of that
    struct index_set pairs; // of the edges, while it is built
    uint32_t phase, next;
};

struct layer;

struct region_graph *region_graph_new(struct quota *quota, struct problem *problem);

// In slices, from a layer whose chunks and regions are there. It may go on after a failure.
enum progress region_graph_build(struct region_graph *self, const struct layer *layer,
                                 int64_t *budget, struct problem *problem);

// Both accept NULL.
struct region_graph *region_graph_retain(struct region_graph *self);
void region_graph_release(struct region_graph *self);

// Named by one of its regions.
static inline uint32_t region_graph_component(const struct region_graph *self, uint32_t region) {
    uint32_t node = self->has_one_way_steps ? index_set_find(&self->regions, region) : NOT_IN_SET;
    return node == NOT_IN_SET ? region
                              : (uint32_t)self->regions.items[self->nodes.items[node].component];
}

// The memory of a flood. All zero is ready, and it is kept from one to the next.
struct region_flood {
    const struct region_graph *graph;
    struct {
        ARRAY_OF(uint64_t);
    } reached; // a bit for each node
    struct {
        ARRAY_OF(uint32_t);
    } queue;
};

// Finds where routes from these regions lead. False when memory is short.
bool region_flood_run(struct region_flood *flood, const struct region_graph *graph,
                      const uint32_t *regions, size_t count, int64_t *budget);

// It may be false of one that the flood started from.
bool region_flood_has(const struct region_flood *flood, uint32_t region);

size_t region_flood_memory(const struct region_flood *flood);
void region_flood_free(struct region_flood *flood);
