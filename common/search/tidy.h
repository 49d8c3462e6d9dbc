// Takes the needless turns out of a cheapest route. Wherever up to three legs can be replaced with
// fewer at the same cost, they are. On open ground that leaves one turn at most.
#pragma once

#include "common/base/progress.h"
#include "common/layer/board.h"

// All zero to begin with.
struct tidier {
    size_t read, kept; // the route is rewritten in place
};

enum progress tidy_route(struct tidier *tidier, const struct board *board, struct points *corners,
                         int64_t *budget);
