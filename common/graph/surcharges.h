// What steps cost beyond their terrain: the areas' extra costs, and a query's cost of breaking.
// graph_cost() and graph_segment_cost() include them.
#pragma once

#include "common/graph/graph.h"

// Gives a graph that has none its surcharges. It borrows `extra_costs`, which may be NULL.
void graph_set_surcharges(struct graph *graph, struct extra_costs *extra_costs,
                          uint32_t break_cost);

// Of a diagonal step into a tile, given that of a straight one: 1.414 times as much, rounded. It
// divides only 32 bits, so that loops can be vectorized.
static inline uint64_t diagonal_surcharge(uint32_t straight) {
    return (uint64_t)straight + (straight / 1000 * 414 + (straight % 1000 * 414 + 500) / 1000);
}

// Of a clear segment along a row, a column or a diagonal.
uint64_t graph_segment_surcharge(const struct graph *graph, struct point from, struct point to);

// These two take a square of 16x16 positions, which may leave the map to the east or south.

// Whether the break cost may be due at any of them.
bool graph_charges_for_breaking(const struct graph *graph, struct rect positions);

// Fills rows that lie `stride` numbers apart with the straight surcharges of the tiles under them.
// Those off the map mean nothing. False if they are surely all 0.
bool graph_read_surcharges(const struct graph *graph, struct rect positions, uint32_t *rows,
                           size_t stride);
