// The sliding rule's geometry: the positions that a straight move passes through. They are those
// less than one tile from the line on both axes, so touching an edge or a corner doesn't count.
#pragma once

#include "common/grid/geometry.h"

// Columns `first` to `last` of one row, both included, in ascending order.
struct span {
    int32_t first, last;
};

// The positions in row `y`, which lies between the ends' rows. The ends are on one map.
static inline struct span sweep_row(struct point from, struct point to, int32_t y) {
    int32_t across = abs(to.x - from.x), down = abs(to.y - from.y), row = abs(y - from.y);
    // Column c is swept if |c * down - row * across| < across + down.
    int32_t near = row == 0 ? 0 : (row - 1) * across / down;
    int32_t far = row == down ? across : ((row + 1) * across + down - 1) / down;
    if (to.x < from.x)
        return (struct span){from.x - far, from.x - near};
    return (struct span){from.x + near, from.x + far};
}
