// The solver's graph of a view, kept from one question to the next, and what it tells at once.
#pragma once

#include <wend/wend.h>

#include "common/world/query_setup.h"

// All zero is empty.
struct view_graph {
    const struct grid *grid; // that it is ready for, or NULL
    struct world *version;   // which keeps that alive
    struct query_setup setup;
    struct points steps; // of a segment at an angle
    struct region_flood flood;
};

// Makes it ready for a version, with whatever work that takes. False when memory is short.
bool view_graph_update(struct view_graph *self, struct world *version,
                       const struct traveller *traveller);

// Frees one that is on the heap.
void view_graph_free(struct view_graph *self);

// These need it to be ready. Positions are in map coordinates, and may be anywhere.

// False too when memory is short.
bool view_graph_connects(struct view_graph *self, struct point from, struct point to);

// WEND_NO_ROUTE if the path can't be walked, or memory is short. It has a point at least.
uint64_t view_graph_cost(struct view_graph *self, const struct point *path, size_t count);
