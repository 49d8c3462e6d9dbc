// Replaces runs of a grid route's segments with straight lines at any angle, where the footprint
// can slide along them and they are no dearer to walk.
//
// First it picks the cheapest chain of shortcuts between turning points, looking a few back, as
// Theta* does between nodes. Then it pulls the string: each bend gives way to the convex hull of
// the corners in its triangle, which the grid route may have passed without turning.
#pragma once

#include "common/graph/graph.h"

// The best way found to a turning point.
struct shortcut {
    double cost;
    size_t from;
};

// All zero is ready for smoother_begin(). It keeps its memory from one route to the next.
struct smoother {
    struct {
        ARRAY_OF(struct shortcut);
    } shortcuts;
    bool has_shortcuts;
    struct points ahead; // the points that are yet to be pulled, the next one last
    struct points corners;
    size_t pulls_left;
};

void smoother_begin(struct smoother *smoother);
size_t smoother_memory(const struct smoother *smoother);
void smoother_free(struct smoother *smoother);

// Fails only when memory is short.
enum progress smooth_route(struct smoother *smoother, const struct graph *graph,
                           struct points *route, int64_t *budget);
