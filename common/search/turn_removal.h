// Takes the needless turns out of a cheapest route. Wherever up to three segments can be replaced
// with fewer at the same cost, they are. On open ground that leaves one turn at most.
#pragma once

#include "common/base/progress.h"
#include "common/graph/graph.h"

// All zero to begin with.
struct turn_remover {
    size_t read, kept; // the route is rewritten in place
};

enum progress remove_needless_turns(struct turn_remover *remover, const struct graph *graph,
                                    struct points *points, int64_t *budget);
