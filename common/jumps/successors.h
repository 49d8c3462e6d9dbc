// Where a search goes from a position by jumping. It leaves out the steps that prune.h shows to be
// needless, and runs on over ground of one cost without making nodes.
#pragma once

#include "common/jumps/jump.h"
#include "common/jumps/prune.h"

// Jumps end after this many steps, so that the estimate gets its say before more is scanned.
enum { LONGEST_STRAIGHT_JUMP = 1024, LONGEST_DIAGONAL_JUMP = 16 };

enum { NO_ARRIVAL = DIRECTION_COUNT }; // that of a start

// It is reached by diagonal steps first, and then straight ones.
struct successor {
    struct point at;
    uint64_t cost; // of those steps
    uint32_t arrival, potential;
};

enum { MAX_SUCCESSORS = DIRECTION_COUNT * LONGEST_DIAGONAL_JUMP };

enum { MAX_STOPS = 16 };

// A jump stops at each position in these areas, which hold the goal.
struct stops {
    struct rect around; // all of them
    uint32_t count;
    struct rect areas[MAX_STOPS];
};

ALWAYS_INLINE bool stops_meet(const struct stops *stops, struct rect rect) {
    if (!rects_meet(stops->around, rect))
        return false;
    for (uint32_t i = 0; i < stops->count; i++)
        if (rects_meet(stops->areas[i], rect))
            return true;
    return false;
}

// The steps along an axis to the first stop, up to `limit`.
ALWAYS_INLINE int32_t steps_to_stop(const struct stops *stops, struct point from, int direction,
                                    int32_t limit) {
    bool vertical = direction == SOUTH || direction == NORTH;
    if (vertical ? (uint32_t)(from.x - stops->around.x) >= (uint32_t)stops->around.width
                 : (uint32_t)(from.y - stops->around.y) >= (uint32_t)stops->around.height)
        return limit;
    for (uint32_t i = 0; i < stops->count; i++) {
        struct point gap = rect_gap(rect_of_point(from), stops->areas[i]);
        int32_t steps = MAX(vertical ? gap.y : gap.x, 1);
        if (steps < limit && rect_contains(stops->areas[i], point_along(from, direction, steps)))
            limit = steps;
    }
    return limit;
}

// What the jumps from one position share. The last two are constants, to fold away.
struct jumper {
    const struct board *board;
    const struct stops *stops;
    struct successor *end;
    struct rect *passed; // unless NULL, grows around each position that a jump passes or hits
    bool uniform;        // as the board is
};

ALWAYS_INLINE void jumper_pass(struct jumper *jumper, struct point at) {
    if (jumper->passed)
        *jumper->passed = rect_around(*jumper->passed, rect_of_point(at));
}

// Every position of a jump costs `ground`. Returns false if not even one step is possible.
ALWAYS_INLINE bool jump_along(struct jumper *jumper, struct point from, uint64_t cost,
                              int direction, struct step_cost ground) {
    int32_t limit = steps_to_stop(jumper->stops, from, direction, LONGEST_STRAIGHT_JUMP);
    int32_t steps = jump_straight(jumper->board, from, direction, limit, jumper->uniform);
    jumper_pass(jumper, point_along(from, direction, abs(steps)));
    if (steps > 0)
        *jumper->end++ = (struct successor){point_along(from, direction, steps),
                                            cost + (uint64_t)steps * ground.straight, direction,
                                            potential_of(ground)};
    return steps != -1;
}

// At each step but the last it jumps along both axes.
ALWAYS_INLINE void jump_across(struct jumper *jumper, struct point at, int direction,
                               struct step_cost ground, int32_t longest) {
    for (int32_t steps = 1;; steps++) {
        at = point_along(at, direction, 1);
        jumper_pass(jumper, at);
        uint64_t cost = (uint64_t)steps * ground.diagonal;
        if (steps == longest || stops_meet(jumper->stops, rect_of_point(at))) {
            *jumper->end++ = (struct successor){at, cost, direction, potential_of(ground)};
            return;
        }
        bool left = jump_along(jumper, at, cost, (direction + 7) % 8, ground);
        bool right = jump_along(jumper, at, cost, (direction + 1) % 8, ground);
        if (!left || !right || !board_is_open(jumper->board, point_along(at, direction, 1)))
            return;
    }
}

// Appends the successors of a position that was entered in the direction `arrival`.
ALWAYS_INLINE void jump_from(struct jumper *jumper, struct point from, int arrival) {
    const struct board *board = jumper->board;
    unsigned open = board_open_around(board, from), moves;
    struct surroundings costs;
    bool mixed = !jumper->uniform && board_is_mixed(board, from);
    if (mixed) {
        read_surroundings(board, from, &costs);
        moves = prune_mixed(&costs, open, arrival);
    } else {
        costs.here = jumper->uniform ? board->cheapest : board_cost(board, from);
        moves = prune_plain(open, arrival);
    }
    if (arrival == NO_ARRIVAL)
        moves = legal_moves(open);
    // Most ways from a start lead nowhere, and on weighted ground most straight jumps land.
    int32_t longest = jumper->uniform && arrival != NO_ARRIVAL ? LONGEST_DIAGONAL_JUMP : 1;

#pragma GCC unroll 8
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        if (!has_bit(moves, direction))
            continue;
        struct step_cost ground = mixed ? costs.around[direction] : costs.here;
        if (direction % 2)
            jump_across(jumper, from, direction, ground, longest);
        else
            jump_along(jumper, from, 0, direction, ground);
    }
}
