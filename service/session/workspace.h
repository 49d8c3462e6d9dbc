// The memory that one request works in. It is kept from one request to the next, and a paused
// search takes its workspace with it.
#pragma once

#include <msgpack.h>

#include "common/base/list.h"
#include "common/flags/answer.h"
#include "common/search/solver.h"

struct workspace {
    msgpack_zone *zone; // the unpacked request, and whatever else lasts as long as it does
    size_t zone_bytes;  // of the unpacked request
    struct solver *solver;
    struct query query;
    struct profile profile; // the query's, if that came inline
    struct flag_answer flag_answer;

    // The pool's.
    struct workspace_pool *pool;
    struct list_node node;
    size_t counted_bytes;   // against the pool's limit
    size_t inherited_bytes; // that it had when it was last put back
    bool was_refused;
    int64_t used_ns;
};

// Lets go of the request.
void workspace_clear(struct workspace *workspace);

// For a search that is to be paused: counts all that the workspace has now against its pool's
// limit. So a search passes that by no more than it allocates in one slice. After a refusal the
// search must be given up, and the workspace put back.
bool workspace_count_memory(struct workspace *workspace, struct problem *problem);

// The workspaces that are not in use. Any thread may call these.
struct workspace_pool;

// `limit_bytes` is for all of its workspaces, in use or not. NULL when memory is short.
struct workspace_pool *workspace_pool_new(size_t limit_bytes);
void workspace_pool_free(struct workspace_pool *pool); // after they have all come back

// The last one used, or a new one. NULL when memory is short.
struct workspace *workspace_pool_take(struct workspace_pool *pool);

// Takes a cleared workspace, or NULL. It frees those that would hold memory which searches need.
void workspace_pool_put(struct workspace *workspace, int64_t now);

// Frees those that have long gone unused. Returns when it is next due, unless more come back.
int64_t workspace_pool_trim(struct workspace_pool *pool, int64_t now);
