// Takes the needless turns out of a cheapest route. Wherever up to three segments can be replaced
// with fewer at the same cost, they are. On open ground that leaves one turn at most.
#pragma once

#include "common/base/progress.h"
#include "common/graph/graph.h"

struct route_segment {
    struct point from;
    int32_t steps;
    uint8_t direction;
    bool is_canonical; // its first step is that of the canonical route from there
    uint64_t cost;     // 0 until it is needed
};

// All zero is idle. Free it with ARRAY_FREE.
struct turn_remover {
    ARRAY_OF(struct route_segment);
    size_t kept, read; // those before `kept` are the route so far, and those from `read` its rest
};

// `is_canonical` only saves time. False when memory is short.
bool turn_remover_begin(struct turn_remover *remover, const struct points *points,
                        bool is_canonical);

// Once it is done, it rewrites the points that it began with.
enum progress remove_needless_turns(struct turn_remover *remover, const struct graph *graph,
                                    struct points *points, int64_t *budget);
