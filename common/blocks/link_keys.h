// The block search's keys on a graph with links: the least of the bounds for walking from the
// destination, and for coming out of each exit of the link heuristic and walking on. Those walks
// are bounded by the octile distance at first. Once a search has run for long enough to pay for it,
// the ends of the links are measured against the landmarks, and the exits are found again with
// those.
#pragma once

#include "common/base/index_set.h"
#include "common/blocks/block.h"

// It keeps its memory from one search to the next.
struct link_keys {
    size_t expansions; // with landmarks, in this search

    // These hold once the ends have been measured.
    struct link_heuristic links;
    struct index_set positions; // numbers the heuristics
    struct {
        ARRAY_OF(struct block_heuristic);
    } heuristics;
    const struct block_heuristic *of_exit[MAX_LINK_EXITS];
};

struct block_search;
struct block_node;

// For one expansion: turns the keys that the `lowered` lanes of each side would have without links
// into those with them. False when memory is short.
bool link_keys_apply(struct block_search *search, const struct block_node *node,
                     const int32_t *const records[SIDE_COUNT], uint64_t lowered,
                     int32_t keys[SIDE_COUNT], int64_t *budget);

size_t link_keys_memory(const struct link_keys *self);
void link_keys_trim(struct link_keys *self);
