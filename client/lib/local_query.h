// A game's query as the solver takes it, with the checks that the service makes as it reads one.
#pragma once

#include <wend/wend.h>

#include "common/search/query.h"

// All zero is empty. It points into itself, and its `places` are to be freed.
struct local_query {
    struct query query;
    struct rects places; // the entries of its lists
    struct profile inline_profile;
};

// In place of what it held. `given` is of this release's size, and its world has a local grid.
bool local_query_read(struct local_query *local, const struct wend_query *given,
                      struct problem *problem);
