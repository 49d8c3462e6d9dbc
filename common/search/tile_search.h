// Textbook A* over single positions, in 64 bits. It serves `reach`, and costs too large for the
// other engines.
#pragma once

#include "common/base/bucket_queue.h"
#include "common/base/index_set.h"
#include "common/base/slab_array.h"
#include "common/index/engine.h"

struct cost_page {
    uint64_t costs[PAGE_SIDE][PAGE_SIDE]; // NO_COST where it has not been
};

struct tile_search {
    struct engine engine;
    struct index_set page_numbers;
    struct slab_array pages;
    uint64_t last_key; // of the page that was looked up last
    struct cost_page *last_page;
    struct bucket_queue open;
    struct link_ends ends; // of the links that are yet to be followed from the last position
};

extern const struct engine_ops TILE_ENGINE;

// Expands one position, as `run` would. ENGINE_DONE leaves `*cost` as its cost, or as NO_COST if
// none was left.
enum engine_status tile_search_settle(struct tile_search *search, uint64_t until, struct point *at,
                                      uint64_t *cost, int64_t *budget);

// The least so far, or NO_COST.
uint64_t tile_search_cost(struct tile_search *search, struct point at);

// After a backward search: the rank of the canonical first step from a position, AT_SOURCE, or
// NO_STEP if there is no route or it begins with a link.
int tile_search_first_step(struct tile_search *search, struct point at);
