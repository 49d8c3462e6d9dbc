#include "common/search/smooth.h"

#include <math.h>

// A corner may be reached from this many before it, and from wherever those were reached.
enum { LOOK_BACK = 4, STEPS_PER_WORK = 4 };

// Each bit of a clear line's length costs the straight cost of the nearest position. Sums are in
// integers and the rest is exactly rounded, so every processor gets the same.
static double walking_cost(const struct board *board, struct point from, struct point to) {
    int64_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    double length = sqrt((double)(across * across + down * down));
    if (board->uniform)
        return length * board->cheapest.straight;
    // Time runs from 0 to `end`, and the nearest position changes halfway between two.
    int64_t column_time = 2 * MAX(down, 1), row_time = 2 * MAX(across, 1);
    int64_t end = column_time * row_time / 2;
    int64_t next_column = across ? column_time / 2 : end, next_row = down ? row_time / 2 : end;
    uint64_t sum = 0;
    struct point at = from;
    for (int64_t now = 0, next; now < end; now = next) {
        next = MIN(MIN(next_column, next_row), end);
        sum += (uint64_t)(next - now) * board_cost(board, at).straight;
        if (next == next_column) {
            at.x += sign_of(to.x - from.x);
            next_column += column_time;
        }
        if (next == next_row) {
            at.y += sign_of(to.y - from.y);
            next_row += row_time;
        }
    }
    return length * ((double)sum / (double)end);
}

static void try_shortcut(struct smoother *smoother, const struct board *board,
                         const struct point *corners, size_t from, int64_t *budget) {
    size_t to = smoother->count;
    *budget -= 1 + steps_between(corners[from], corners[to]) / STEPS_PER_WORK;
    if (!board_line_is_clear(board, corners[from], corners[to]))
        return;
    double cost = smoother->items[from].cost + walking_cost(board, corners[from], corners[to]);
    struct shortcut *best = &smoother->items[to];
    // Among equals, but for rounding, the longer leg wins.
    if (cost < best->cost * (from < best->from ? 1 + 1e-12 : 1 - 1e-12))
        *best = (struct shortcut){cost, from};
}

// Follows the shortcuts back from the end.
static void keep_shortcuts(const struct smoother *smoother, struct points *corners) {
    size_t first = corners->count - 1;
    for (size_t at = first; at > 0;) {
        at = smoother->items[at].from;
        corners->items[--first] = corners->items[at];
    }
    corners->count -= first;
    for (size_t i = 0; i < corners->count; i++)
        corners->items[i] = corners->items[first + i];
}

enum progress smooth_route(struct smoother *smoother, const struct board *board,
                           struct points *corners, int64_t *budget) {
    if (!ARRAY_RESERVE(smoother, corners->count))
        return PROGRESS_FAILED;
    for (; smoother->count < corners->count; smoother->count++) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        size_t to = smoother->count, tried = SIZE_MAX;
        smoother->items[to] = (struct shortcut){to ? INFINITY : 0, to};
        for (size_t back = 1; back <= MIN(to, LOOK_BACK); back++) {
            try_shortcut(smoother, board, corners->items, to - back, budget);
            size_t earlier = smoother->items[to - back].from;
            if (earlier + LOOK_BACK < to && earlier != tried)
                try_shortcut(smoother, board, corners->items, tried = earlier, budget);
        }
        if (to == corners->count - 1 && to > LOOK_BACK)
            try_shortcut(smoother, board, corners->items, 0, budget);
    }
    keep_shortcuts(smoother, corners);
    return PROGRESS_DONE;
}
