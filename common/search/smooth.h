// Replaces runs of a grid route's legs with straight lines at any angle, where the footprint can
// slide along them and they are no dearer to walk.
#pragma once

#include "common/base/progress.h"
#include "common/layer/board.h"

// The best way found to a corner.
struct shortcut {
    double cost;
    size_t from;
};

// Set `count` to 0 to begin.
struct smoother {
    ARRAY_OF(struct shortcut);
};

// Drops the corners that aren't needed. Fails only when memory is short.
enum progress smooth_route(struct smoother *smoother, const struct board *board,
                           struct points *corners, int64_t *budget);
