// The memory that one request works in. It is kept from one request to the next, and a paused
// search takes its workspace with it.
#pragma once

#include <msgpack.h>

#include "common/base/list.h"
#include "common/base/quota.h"
#include "common/flags/answer.h"
#include "common/search/solver.h"

struct workspace {
    struct quota *quota; // inside --search-memory. The solver's memory counts against it.
    msgpack_zone *zone;  // the unpacked request, and whatever else lasts as long as it does
    size_t zone_bytes;   // as far as they are counted
    struct solver *solver;
    struct query query;
    struct profile profile; // the query's, if that came inline
    struct flag_answer flag_answer;
    bool was_refused; // memory that others hold

    // The pool's.
    struct workspace_pool *pool;
    struct list_node node;
    size_t spare_bytes;
    int64_t used_ns;
};

// Counts what has been put in the zone against the quota, until workspace_clear().
bool workspace_count_zone(struct workspace *workspace, size_t bytes, struct problem *problem);

// Lets go of the request.
void workspace_clear(struct workspace *workspace);

size_t workspace_memory(const struct workspace *workspace);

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
