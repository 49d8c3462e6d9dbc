// The search's inner loop. It is a header because it is compiled twice, with and without AVX2.
//
// There are two ways to find a node's successors. Stepping tries every neighbour. Jumping leaves
// out the steps that prune.h shows to be needless, and runs on over ground of one cost without
// making nodes.
#pragma once

#include "common/search/astar.h"
#include "common/search/jump.h"
#include "common/search/prune.h"

// Jumps end after this many steps, so that the estimate gets its say on wide open ground.
enum { LONGEST_STRAIGHT_JUMP = 1024, LONGEST_DIAGONAL_JUMP = 64 };

// Offers a route to a position that costs `ground` to enter.
ALWAYS_INLINE void reach_position(struct astar *astar, uint32_t parent, struct point at,
                                  uint64_t cost, int arrival, struct step_cost ground) {
    if (cost > astar->options.cost_limit)
        return;
    struct nodes *nodes = &astar->nodes;
    uint32_t index = nodes_find(nodes, at);
    if (index >= nodes->count)
        index = nodes_add(nodes, at);
    else if (cost >= nodes->items[index].cost)
        return;
    nodes->items[index] = (struct node){cost, (uint16_t)at.x, (uint16_t)at.y, parent, arrival, 0};
    const struct estimate *estimate = astar->options.estimate;
    bucket_queue_push(&astar->queue, cost + (estimate ? estimate_from(estimate, at, ground) : 0),
                      index);
}

static void step_from(struct astar *astar, uint32_t index) {
    const struct astar_options *options = &astar->options;
    struct node node = astar->nodes.items[index];
    struct point from = node_point(&node);
    struct step_cost here = board_cost(options->board, from);
    // Straight on comes last, and so is the first out of the queue among equals.
    unsigned moves = directions_turned(board_moves(options->board, from), 7 - node.arrival);
    for (; moves; moves &= moves - 1) {
        int direction = (lowest_bit(moves) + node.arrival + 1) % DIRECTION_COUNT;
        struct point to = point_along(from, direction, 1);
        if (!options->estimate && !rect_contains(options->fence, to))
            continue;
        struct step_cost ground = options->backward ? here : board_cost(options->board, to);
        reach_position(astar, index, to, node.cost + cost_toward(ground, direction), direction,
                       ground);
    }
}

// A jump stops at each position of a goal's group. Returns the steps to the first, up to `limit`.
ALWAYS_INLINE int32_t steps_to_goal(const struct estimate *estimate, struct point from,
                                    int direction, int32_t limit) {
    bool vertical = direction == SOUTH || direction == NORTH;
    struct rect area = estimate->goal_area;
    if (vertical ? (uint32_t)(from.x - area.x) >= (uint32_t)area.width
                 : (uint32_t)(from.y - area.y) >= (uint32_t)area.height)
        return limit;
    for (uint32_t i = 0; i < estimate->group_count; i++) {
        area = estimate->groups[i].beacon.area;
        struct point gap = rect_gap(rect_of_point(from), area);
        int32_t steps = MAX(vertical ? gap.y : gap.x, 1);
        if (steps < limit && rect_contains(area, point_along(from, direction, steps)))
            limit = steps;
    }
    return limit;
}

ALWAYS_INLINE bool is_in_group(const struct estimate *estimate, struct point at) {
    if (!rect_contains(estimate->goal_area, at))
        return false;
    for (uint32_t i = 0; i < estimate->group_count; i++)
        if (rect_contains(estimate->groups[i].beacon.area, at))
            return true;
    return false;
}

// Not inlined, as there are many jumps and few of them end in a node.
static __attribute__((noinline)) void land(struct astar *astar, uint32_t parent, struct point at,
                                           uint64_t cost, int arrival, struct step_cost ground) {
    reach_position(astar, parent, at, cost, arrival, ground);
}

// Every position of a jump costs `ground`. Returns false if not even one step is possible.
ALWAYS_INLINE bool jump_along(struct astar *astar, uint32_t parent, struct point from,
                              uint64_t cost, int direction, struct step_cost ground, bool uniform) {
    int32_t limit = steps_to_goal(astar->options.estimate, from, direction, LONGEST_STRAIGHT_JUMP);
    int32_t steps = jump_straight(astar->options.board, from, direction, limit, uniform);
    if (steps > 0)
        land(astar, parent, point_along(from, direction, steps),
             cost + (uint64_t)steps * ground.straight, direction, ground);
    return steps != -1;
}

// At each step it jumps along both axes. What those find hangs from the same parent.
ALWAYS_INLINE int32_t jump_across(struct astar *astar, uint32_t parent, struct point at,
                                  uint64_t cost, int direction, struct step_cost ground,
                                  bool uniform) {
    const struct board *board = astar->options.board;
    for (int32_t steps = 1;; steps++) {
        at = point_along(at, direction, 1);
        cost += ground.diagonal;
        if (steps == LONGEST_DIAGONAL_JUMP || cost > astar->options.cost_limit || !uniform ||
            is_in_group(astar->options.estimate, at)) {
            land(astar, parent, at, cost, direction, ground);
            return steps;
        }
        bool left = jump_along(astar, parent, at, cost, (direction + 7) % 8, ground, uniform);
        bool right = jump_along(astar, parent, at, cost, (direction + 1) % 8, ground, uniform);
        if (!left || !right || !board_is_open(board, point_along(at, direction, 1)))
            return steps;
    }
}

ALWAYS_INLINE void read_surroundings(const struct board *board, struct point at, unsigned open,
                                     struct surroundings *costs) {
    costs->here = board_cost(board, at);
#pragma GCC unroll 8
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
        costs->around[direction] =
            board_cost(board, point_along(at, direction, has_bit(open, direction)));
}

// Returns the effort that it took.
ALWAYS_INLINE int32_t jump_from(struct astar *astar, uint32_t index, bool uniform) {
    const struct board *board = astar->options.board;
    struct node node = astar->nodes.items[index];
    struct point from = node_point(&node);
    unsigned open = board_open_around(board, from), moves;
    struct surroundings costs;
    bool mixed = !uniform && board_is_mixed(board, from);
    if (mixed) {
        read_surroundings(board, from, open, &costs);
        moves = prune_mixed(&costs, open, node.arrival);
    } else {
        costs.here = uniform ? board->cheapest : board_cost(board, from);
        moves = prune_plain(open, node.arrival);
    }
    if (node.parent == index)
        moves = legal_moves(open);

    int32_t effort = 1;
#pragma GCC unroll 8
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        if (!has_bit(moves, direction))
            continue;
        struct step_cost ground = mixed ? costs.around[direction] : costs.here;
        if (direction % 2)
            effort += jump_across(astar, index, from, node.cost, direction, ground, uniform) / 2;
        else
            jump_along(astar, index, from, node.cost, direction, ground, uniform);
    }
    return effort;
}

static int32_t jump_on_uniform(struct astar *astar, uint32_t index) {
    return jump_from(astar, index, true);
}

static int32_t jump_on_weighted(struct astar *astar, uint32_t index) {
    return jump_from(astar, index, false);
}

// Returns the effort that it took.
ALWAYS_INLINE int32_t expand(struct astar *astar, uint32_t index) {
    const struct board *board = astar->options.board;
    int32_t footprint_effort =
        board->uniform ? 0 : (int32_t)(board->rules->size * board->rules->size) / 4;
    if (!astar->jumps) {
        step_from(astar, index);
        return 2 + footprint_effort;
    }
    return board->uniform ? jump_on_uniform(astar, index)
                          : jump_on_weighted(astar, index) + footprint_effort;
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
