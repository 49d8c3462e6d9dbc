// The search's inner loop. It is a header because it is compiled twice, with and without AVX2.
#pragma once

#include "common/search/successors.h"

// A node's successors lie far apart in two large tables. Asking for all of those lines before
// using any lets the cache misses overlap.
ALWAYS_INLINE void prefetch_successors(const struct astar *astar,
                                       const struct successors *successors) {
    const struct estimate *estimate = astar->options.estimate;
    for (uint32_t i = 0; i < successors->count; i++) {
        size_t cell = cell_index(astar->nodes.map_width, successors->items[i].at);
        __builtin_prefetch(&astar->nodes.slots[cell]);
        if (estimate && estimate->landmarks)
            __builtin_prefetch(landmarks_at(estimate->landmarks, successors->items[i].at));
    }
}

ALWAYS_INLINE void offer(struct astar *astar, uint32_t parent, const struct successor *next) {
    if (next->cost > astar->options.cost_limit)
        return;
    struct nodes *nodes = &astar->nodes;
    uint32_t index = nodes_find(nodes, next->at);
    if (index >= nodes->count)
        index = nodes_add(nodes, next->at);
    else if (next->cost >= nodes->items[index].cost)
        return;
    nodes->items[index] = (struct node){next->cost, (uint16_t)next->at.x, (uint16_t)next->at.y,
                                        parent,     next->arrival,        false};
    const struct estimate *estimate = astar->options.estimate;
    uint64_t onward = estimate ? estimate_from(estimate, next->at, next->potential) : 0;
    bucket_queue_push(&astar->queue, next->cost + onward, index);
}

// Returns the effort that it took.
static int32_t expand(struct astar *astar, uint32_t index) {
    const struct board *board = astar->options.board;
    const struct node *node = &astar->nodes.items[index];
    struct successors successors;
    successors.count = 0;
    if (!astar->jumps)
        step_from(&successors, &astar->options, node);
    else if (board->uniform)
        jump_from(&successors, &astar->options, node, node->parent == index, true);
    else
        jump_from(&successors, &astar->options, node, node->parent == index, false);
    prefetch_successors(astar, &successors);
    for (uint32_t i = 0; i < successors.count; i++)
        offer(astar, index, &successors.items[i]);
    return astar->expansion_effort + (int32_t)successors.count / 2;
}

static enum astar_status astar_loop(struct astar *astar, int64_t *effort) {
    const struct estimate *estimate = astar->options.estimate;
    if (astar->has_found)
        *effort -= expand(astar, astar->found);
    astar->has_found = false;
    for (uint32_t index; !astar->queue.failed;) {
        if (*effort <= 0)
            return ASTAR_PAUSED;
        if (!bucket_queue_pop(&astar->queue, &index) ||
            astar->queue.floor > astar->options.cost_limit)
            return ASTAR_EXHAUSTED;
        struct node *node = &astar->nodes.items[index];
        if (node->settled)
            continue; // it was queued again with a lower key
        node->settled = true;
        astar->expanded++;
        if (!estimate || (rect_contains(estimate->goal_area, node_point(node)) &&
                          estimate_is_goal(estimate, node_point(node), effort))) {
            astar->found = index;
            astar->has_found = true;
            return ASTAR_FOUND;
        }
        *effort -= expand(astar, index);
    }
    return ASTAR_NO_MEMORY;
}
