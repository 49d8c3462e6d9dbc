// The two ways to find where the search goes from a node. Stepping tries every neighbour. Jumping
// leaves out the steps that prune.h shows to be needless, and runs on over ground of one cost
// without making nodes.
#pragma once

#include "common/search/astar.h"
#include "common/search/jump.h"
#include "common/search/prune.h"

// Jumps end after this many steps, so that the estimate gets its say before more is scanned.
enum { LONGEST_STRAIGHT_JUMP = 1024, LONGEST_DIAGONAL_JUMP = 16 };

struct successor {
    struct point at;
    uint64_t cost; // from the start
    uint32_t arrival, potential;
};

struct successors {
    uint32_t count;
    struct successor items[DIRECTION_COUNT * LONGEST_DIAGONAL_JUMP + 1];
};

ALWAYS_INLINE void step_from(struct successors *successors, const struct astar_options *options,
                             const struct node *node) {
    struct point from = node_point(node);
    struct step_cost here = board_cost(options->board, from);
    // Straight on comes last, and so is the first out of the queue among equals.
    unsigned moves = directions_turned(board_moves(options->board, from), 7 - node->arrival);
    for (; moves; moves &= moves - 1) {
        int direction = (lowest_bit(moves) + node->arrival + 1) % DIRECTION_COUNT;
        struct point to = point_along(from, direction, 1);
        if (!options->estimate && !rect_contains(options->fence, to))
            continue;
        struct step_cost ground = options->backward ? here : board_cost(options->board, to);
        successors->items[successors->count++] = (struct successor){
            to, node->cost + cost_toward(ground, direction), direction, potential_of(ground)};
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

// Every position of a jump costs `ground`. Returns false if not even one step is possible.
ALWAYS_INLINE bool jump_along(struct successors *successors, const struct astar_options *options,
                              struct point from, uint64_t cost, int direction,
                              struct step_cost ground, bool uniform) {
    int32_t limit = steps_to_goal(options->estimate, from, direction, LONGEST_STRAIGHT_JUMP);
    int32_t steps = jump_straight(options->board, from, direction, limit, uniform);
    // Written in any case and counted only if it landed, which saves a mispredicted branch.
    successors->items[successors->count] = (struct successor){
        point_along(from, direction, steps), cost + (uint64_t)steps * ground.straight, direction,
        potential_of(ground)};
    successors->count += steps > 0;
    return steps != -1;
}

// At each step it jumps along both axes.
ALWAYS_INLINE void jump_across(struct successors *successors, const struct astar_options *options,
                               struct point at, uint64_t cost, int direction,
                               struct step_cost ground, int32_t longest, bool uniform) {
    for (int32_t steps = 1;; steps++) {
        at = point_along(at, direction, 1);
        cost += ground.diagonal;
        if (steps == longest || is_in_group(options->estimate, at)) {
            successors->items[successors->count++] =
                (struct successor){at, cost, direction, potential_of(ground)};
            return;
        }
        bool left = jump_along(successors, options, at, cost, (direction + 7) % 8, ground, uniform);
        bool right =
            jump_along(successors, options, at, cost, (direction + 1) % 8, ground, uniform);
        if (!left || !right || !board_is_open(options->board, point_along(at, direction, 1)))
            return;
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

// `uniform` is the board's, as a constant.
ALWAYS_INLINE void jump_from(struct successors *successors, const struct astar_options *options,
                             const struct node *node, bool is_start, bool uniform) {
    const struct board *board = options->board;
    struct point from = node_point(node);
    unsigned open = board_open_around(board, from), moves;
    struct surroundings costs;
    bool mixed = !uniform && board_is_mixed(board, from);
    if (mixed) {
        read_surroundings(board, from, open, &costs);
        moves = prune_mixed(&costs, open, node->arrival);
    } else {
        costs.here = uniform ? board->cheapest : board_cost(board, from);
        moves = prune_plain(open, node->arrival);
    }
    if (is_start)
        moves = legal_moves(open);
    // Most ways from a start lead nowhere, and on weighted ground most straight jumps land.
    int32_t longest = uniform && !is_start ? LONGEST_DIAGONAL_JUMP : 1;

#pragma GCC unroll 8
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        if (!has_bit(moves, direction))
            continue;
        struct step_cost ground = mixed ? costs.around[direction] : costs.here;
        if (direction % 2)
            jump_across(successors, options, from, node->cost, direction, ground, longest, uniform);
        else
            jump_along(successors, options, from, node->cost, direction, ground, uniform);
    }
}
