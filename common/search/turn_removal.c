#include "common/search/turn_removal.h"

#include "common/graph/segments.h"

enum { STEPS_PER_WORK = 8 };

// Where a route turns that goes in direction `first` and then in `second`, if those lead there.
static bool find_turn(struct point from, struct point to, int first, int second,
                      struct point *turn) {
    struct point a = STEPS[first], b = STEPS[second], way = {to.x - from.x, to.y - from.y};
    int32_t determinant = a.x * b.y - a.y * b.x;
    int32_t along_first = way.x * b.y - way.y * b.x, along_second = a.x * way.y - a.y * way.x;
    if (!determinant || along_first % determinant || along_first / determinant < 0 ||
        along_second / determinant < 0)
        return false;
    *turn = point_along(from, first, along_first / determinant);
    return true;
}

// Takes two segments in the other order, if that is possible at the same cost.
static bool swap_segments(const struct graph *graph, struct point points[3]) {
    struct point from = points[0], to = points[2];
    struct point turn = {from.x + to.x - points[1].x, from.y + to.y - points[1].y};
    if (!graph_turn_is_clear(graph, from, turn, to))
        return false;
    if (!graph->uniform) { // it can't be cheaper, so the least possible cost is the same cost
        uint64_t cost = segments_cost(graph, (struct point[]){from, turn, to}, 3);
        uint64_t least = graph_lower_bound(graph, rect_of_point(from), rect_of_point(to));
        if (cost != least && cost != segments_cost(graph, points, 3))
            return false;
    }
    points[1] = turn;
    return true;
}

// This and the next replace the route's last segments with fewer, and leave it at their new turn.
// Here segments A, B, A become A, B or B, A.
static bool reorder_tail(const struct graph *graph, struct points *route, int64_t *budget) {
    if (route->count < 4)
        return false;
    struct point *tail = &route->items[route->count - 4];
    if (!segments_are_parallel(tail[0], tail[1], tail[2], tail[3]))
        return false;
    *budget -= steps_between(tail[0], tail[3]) / STEPS_PER_WORK;
    int turn = swap_segments(graph, tail + 1) ? 2 : swap_segments(graph, tail) ? 1 : 0;
    if (!turn)
        return false;
    route->count -= 3;
    return segments_extend(route, tail[turn]); // it fits
}

// With unusual diagonals, steps in other directions may cost the same too.
static bool redirect_tail(const struct graph *graph, struct points *route, size_t segments,
                          int64_t *budget) {
    if (route->count <= segments)
        return false;
    const struct point *tail = &route->items[route->count - 1 - segments];
    struct point from = tail[0], to = tail[segments];
    uint64_t cost = segments_cost(graph, tail, segments + 1);
    for (int pair = 0; pair < DIRECTION_COUNT * DIRECTION_COUNT; pair++) {
        struct point turn;
        if (!find_turn(from, to, pair / DIRECTION_COUNT, pair % DIRECTION_COUNT, &turn) ||
            (segments == 2 && !point_equal(turn, to)))
            continue;
        *budget -= 1 + steps_between(from, to) / STEPS_PER_WORK;
        if (segments_cost_by_turn(graph, from, turn, to) == cost) {
            route->count -= segments;
            return segments_extend(route, turn); // it fits
        }
    }
    return false;
}

enum progress remove_needless_turns(struct turn_remover *remover, const struct graph *graph,
                                    struct points *points, int64_t *budget) {
    bool usual = graph->has_usual_diagonals; // then equal routes differ only in the steps' order
    struct points route = {points->items, remover->kept, points->capacity};
    while (remover->read < points->count) {
        if (*budget <= 0) {
            remover->kept = route.count;
            return PROGRESS_PAUSED;
        }
        segments_extend(&route, points->items[remover->read++]);
        for (;;) { // the segments up to a new turn may be needless too, so the end is put back
            struct point end = route.items[route.count - 1];
            if (!(usual ? reorder_tail(graph, &route, budget)
                        : redirect_tail(graph, &route, 2, budget) ||
                              redirect_tail(graph, &route, 3, budget)))
                break;
            points->items[--remover->read] = end;
        }
    }
    points->count = route.count;
    return PROGRESS_DONE;
}
