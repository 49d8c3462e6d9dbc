#include "common/search/legs.h"

uint64_t legs_cost(const struct board *board, const struct point *corners, size_t count) {
    uint64_t cost = 0;
    for (size_t i = 1; i < count; i++)
        cost += board_leg_cost(board, corners[i - 1], corners[i]);
    return cost;
}

bool legs_are_clear(const struct board *board, struct point from, struct point turn,
                    struct point to) {
    if (!board_is_open(board, turn))
        return false;
    bool diagonal_first = from.x != turn.x && from.y != turn.y; // that takes longer to check
    return board_leg_is_clear(board, diagonal_first ? to : from, turn) &&
           board_leg_is_clear(board, turn, diagonal_first ? from : to);
}

uint64_t legs_cost_by_turn(const struct board *board, struct point from, struct point turn,
                           struct point to) {
    return legs_are_clear(board, from, turn, to)
               ? board_leg_cost(board, from, turn) + board_leg_cost(board, turn, to)
               : ILLEGAL_LEGS;
}

int64_t legs_steps(const struct points *corners) {
    int64_t steps = 0;
    for (size_t i = 1; i < corners->count; i++)
        steps += steps_between(corners->items[i - 1], corners->items[i]);
    return steps;
}

void legs_truncate(struct points *corners, int64_t steps) {
    size_t kept = 1;
    for (; kept < corners->count && steps > 0; kept++) {
        struct point from = corners->items[kept - 1], *to = &corners->items[kept];
        int32_t length = (int32_t)MIN(steps_between(from, *to), steps);
        *to = point_along(from, direction_toward(from, *to), length);
        steps -= length;
    }
    corners->count = kept;
}

int64_t legs_steps_into(const struct points *corners, struct rect area) {
    int64_t before = 0;
    for (size_t i = 1; i < corners->count; i++) {
        struct point from = corners->items[i - 1], to = corners->items[i];
        struct point gap = rect_gap(rect_of_point(from), area);
        int32_t steps = MAX(gap.x, gap.y); // if the leg enters at all, then just there
        if (steps <= steps_between(from, to) &&
            rect_contains(area, point_along(from, direction_toward(from, to), steps)))
            return before + steps;
        before += steps_between(from, to);
    }
    return INT64_MAX;
}

bool legs_along_line(struct points *corners, struct point from, struct point to, uint32_t moves) {
    int32_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    int32_t error = 0; // columns gone times `down`, less rows gone times `across`
    corners->count = 0;
    for (struct point at = from; legs_extend(corners, at);) {
        if (point_equal(at, to))
            return true;
        bool sideways, downward;
        if (moves == 4) {
            sideways = 2 * error + down - across < 0 || down == 0;
            downward = !sideways;
        } else {
            sideways = 2 * (error - across) + down <= 0;
            downward = 2 * (error + down) - across >= 0;
        }
        at.x += sideways * sign_of(to.x - from.x);
        at.y += downward * sign_of(to.y - from.y);
        error += sideways * down - downward * across;
    }
    return false;
}
