// The search's inner loop. It is a header because it is compiled twice, with and without AVX2.
#pragma once

#include "common/jumps/jump_table.h"
#include "common/search/astar.h"

// The other way to find successors, where jumping won't do: every neighbour.
ALWAYS_INLINE struct successor *step_from(const struct astar_options *options, struct point from,
                                          int arrival, struct successor *end) {
    struct step_cost here = board_cost(options->board, from);
    // Straight on comes last, and so is the first out of the queue among equals.
    unsigned moves = directions_turned(board_moves(options->board, from), 7 - arrival);
    for (; moves; moves &= moves - 1) {
        int direction = (lowest_bit(moves) + arrival + 1) % DIRECTION_COUNT;
        struct point to = point_along(from, direction, 1);
        if (!options->estimate && !rect_contains(options->fence, to))
            continue;
        struct step_cost ground = options->backward ? here : board_cost(options->board, to);
        *end++ =
            (struct successor){to, cost_toward(ground, direction), direction, potential_of(ground)};
    }
    return end;
}

static __attribute__((noinline)) struct successor *
jump_on_uniform(const struct astar_options *options, struct point from, int arrival,
                struct successor *end) {
    struct jumper jumper = {options->board, &options->estimate->stops, end, NULL, true};
    jump_from(&jumper, from, arrival);
    return jumper.end;
}

static __attribute__((noinline)) struct successor *
jump_on_weighted(const struct astar_options *options, struct point from, int arrival,
                 struct successor *end) {
    struct jumper jumper = {options->board, &options->estimate->stops, end, NULL, false};
    jump_from(&jumper, from, arrival);
    return jumper.end;
}

// Returns the end of the list.
ALWAYS_INLINE struct successor *list_successors(const struct astar *astar, uint32_t index,
                                                struct successor *list) {
    const struct astar_options *options = &astar->options;
    const struct node *node = &astar->nodes.items[index];
    struct point from = node_point(node);
    if (!astar->jumps)
        return step_from(options, from, node->arrival, list);
    int arrival = node->parent == index ? NO_ARRIVAL : node->arrival;
    if (!options->board->uniform)
        return jump_on_weighted(options, from, arrival, list);
    struct successor *end = jump_table_recall(options->jump_table, options->board,
                                              &options->estimate->stops, from, arrival, list);
    return end ? end : jump_on_uniform(options, from, arrival, list);
}

// `simple` is estimate_is_simple(), as a constant.
ALWAYS_INLINE void offer_successors(struct astar *astar, uint32_t parent,
                                    const struct successor *list, const struct successor *end,
                                    bool simple) {
    const struct estimate *estimate = astar->options.estimate;
    bool has_landmarks = simple || (estimate && estimate->landmarks);
    const uint16_t *entries = has_landmarks ? estimate->landmarks->entries : NULL;
    size_t entries_apart = has_landmarks ? estimate->landmarks->count : 0;
    struct nodes nodes = astar->nodes;
    uint64_t cost_so_far = nodes.items[parent].cost;

    // They lie far apart in the landmark table. Asking for all of those lines before using any
    // lets the cache misses overlap.
    for (const struct successor *next = list; has_landmarks && next < end; next++)
        __builtin_prefetch(entries + cell_index(nodes.band, next->at) * entries_apart);

    for (const struct successor *next = list; next < end; next++) {
        struct point at = next->at;
        uint64_t cost = cost_so_far + next->cost;
        uint32_t index = nodes_find(&nodes, at);
        if (index >= nodes.count)
            index = nodes_add(&nodes, at);
        else if (cost >= nodes.items[index].cost)
            continue;
        nodes.items[index] =
            (struct node){cost, (uint16_t)at.x, (uint16_t)at.y, parent, next->arrival, false};
        const uint16_t *here =
            has_landmarks ? entries + cell_index(nodes.band, at) * entries_apart : NULL;
        uint64_t onward = simple     ? estimate_simply(estimate, at, here, next->potential)
                          : estimate ? estimate_from(estimate, at, here, next->potential)
                                     : 0;
        bucket_queue_push(&astar->queue, cost + onward, index);
    }
    astar->nodes.count = nodes.count;
}

// Returns the budget that it took.
static int32_t expand(struct astar *astar, uint32_t index) {
    struct successor list[MAX_SUCCESSORS], *end = list_successors(astar, index, list);
    if (estimate_is_simple(astar->options.estimate))
        offer_successors(astar, index, list, end, true);
    else
        offer_successors(astar, index, list, end, false);
    return astar->expansion_work + (int32_t)(end - list) / 2;
}

static enum astar_status astar_loop(struct astar *astar, int64_t *budget) {
    const struct estimate *estimate = astar->options.estimate;
    if (astar->has_found)
        *budget -= expand(astar, astar->found);
    astar->has_found = false;
    for (uint32_t index; !astar->queue.failed;) {
        if (*budget <= 0)
            return ASTAR_PAUSED;
        if (!bucket_queue_pop(&astar->queue, &index) ||
            astar->queue.floor > astar->options.cost_limit)
            return ASTAR_EXHAUSTED;
        struct node *node = &astar->nodes.items[index];
        if (node->settled)
            continue; // it was queued again with a lower key
        node->settled = true;
        astar->expanded++;
        if (!estimate || (rect_contains(estimate->stops.around, node_point(node)) &&
                          estimate_is_goal(estimate, node_point(node), budget))) {
            astar->found = index;
            astar->has_found = true;
            return ASTAR_FOUND;
        }
        *budget -= expand(astar, index);
    }
    return ASTAR_NO_MEMORY;
}
