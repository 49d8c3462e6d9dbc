// Goes through the open positions of a rectangle that lie in some regions, up to 64 at a time and
// with no search. It skips the chunks that those regions don't reach.
#pragma once

#include "common/layer/board.h"

struct scan {
    struct rect area;
    struct region_set regions;
    struct point next; // x is a chunk's first column
};

// Positions in one row of a chunk.
struct scan_row {
    struct point origin; // that of bit 0
    uint64_t positions;
};

// `area` may leave the map.
void scan_begin(struct scan *scan, const struct board *board, struct rect area,
                struct region_set regions);

// Each call takes about one unit of budget, and its row may be empty. False after the last.
bool scan_next(struct scan *scan, const struct board *board, struct scan_row *row);

static inline struct point scan_row_first(struct scan_row row) {
    return (struct point){row.origin.x + lowest_bit(row.positions), row.origin.y};
}

// The bits of the row's word that lie in a rectangle's columns.
static inline uint64_t scan_row_columns(struct scan_row row, struct rect rect) {
    return bits_between(rect.x - row.origin.x, rect.x + rect.width - 1 - row.origin.x);
}
