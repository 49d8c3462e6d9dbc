// The memory that one request works in. It is kept from one request to the next, and a paused
// search takes its workspace with it.
#pragma once

#include <msgpack.h>

#include "common/flags/answer.h"
#include "common/search/solver.h"

struct workspace {
    msgpack_zone *zone; // the unpacked request, and whatever else lasts as long as it does
    struct solver *solver;
    struct query query;
    struct profile profile; // the query's, if that came inline
    struct flag_answer flag_answer;
};

// NULL when memory is short.
struct workspace *workspace_new(void);
void workspace_free(struct workspace *workspace);

// Lets go of the request.
void workspace_clear(struct workspace *workspace);

// Room for `count` items that lasts until then.
void *workspace_alloc(struct workspace *workspace, size_t count, size_t item_size,
                      struct problem *problem);
