#include "common/graph/segments.h"

uint64_t segments_cost(const struct graph *graph, const struct point *points, size_t count) {
    uint64_t cost = 0;
    for (size_t i = 1; i < count; i++)
        cost += graph_segment_cost(graph, points[i - 1], points[i]);
    return cost;
}

uint64_t segments_cost_by_turn(const struct graph *graph, struct point from, struct point turn,
                               struct point to) {
    return graph_turn_is_clear(graph, from, turn, to)
               ? graph_segment_cost(graph, from, turn) + graph_segment_cost(graph, turn, to)
               : ILLEGAL_SEGMENTS;
}

bool segments_find_direct(const struct graph *graph, struct point from, struct point to,
                          struct point *turn) {
    uint64_t least = graph_lower_bound(graph, rect_of_point(from), rect_of_point(to));
    *turn = graph->rules->moves == 8 ? diagonal_first_turn(from, to) : (struct point){to.x, from.y};
    if (segments_cost_by_turn(graph, from, *turn, to) == least)
        return true;
    *turn = (struct point){from.x + to.x - turn->x, from.y + to.y - turn->y};
    return segments_cost_by_turn(graph, from, *turn, to) == least;
}

bool segments_along_line(struct points *points, struct point from, struct point to,
                         uint32_t moves) {
    int32_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    int32_t error = 0; // columns gone times `down`, less rows gone times `across`
    points->count = 0;
    for (struct point at = from; segments_extend(points, at);) {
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
