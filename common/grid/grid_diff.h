// Goes through the differences between two grids of one map, 16x16 tiles at a time. It skips the
// patches that they share without reading them.
#pragma once

#include "common/grid/grid.h"

enum { CHANGE_WORK = 10 }; // of finding one, and of going through its tiles

struct grid_diff {
    const struct grid *before, *after; // borrowed
    uint32_t next_before, next_after;  // patches
    const struct patch *was, *is;      // those of `chunk`, or NULL
    uint32_t chunk, pages_left;
};

struct grid_change {
    struct rect area; // in local coordinates. Empty where a patch was replaced by its like
    const uint8_t *before[PAGE_SIDE], *after[PAGE_SIDE]; // its rows
};

static inline struct grid_diff grid_diff_begin(const struct grid *before,
                                               const struct grid *after) {
    return (struct grid_diff){.before = before, .after = after};
}

// False after the last.
bool grid_diff_next(struct grid_diff *diff, struct grid_change *change);
