// Goes through the open positions of a rectangle that lie in some regions, up to 64 at a time and
// with no search. It skips the chunks that those regions don't reach.
#pragma once

#include "common/graph/graph.h"

struct region_scan {
    struct rect area;
    struct region_set regions;
    struct point next; // x is a chunk's first column
};

// Positions in one row of a chunk.
struct region_row {
    struct point origin; // that of bit 0
    uint64_t positions;
};

// `area` may leave the map.
void region_scan_begin(struct region_scan *scan, const struct graph *graph, struct rect area,
                       struct region_set regions);

// It charges for the regions that it looks at, and the caller one unit for the row, which may be
// empty. False after the last.
bool region_scan_next(struct region_scan *scan, const struct graph *graph, struct region_row *row,
                      int64_t *budget);

static inline struct point region_row_first(struct region_row row) {
    return (struct point){row.origin.x + lowest_bit(row.positions), row.origin.y};
}

// The bits of the row's word that lie in a rectangle's columns.
static inline uint64_t region_row_columns(struct region_row row, struct rect rect) {
    return bits_between(rect.x - row.origin.x, rect.x + rect.width - 1 - row.origin.x);
}
