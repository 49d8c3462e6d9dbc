#include "common/search/turn_removal.h"

#include "common/graph/segments.h"

enum { STEPS_PER_WORK = 8 };

ALWAYS_INLINE struct point end_of(const struct route_segment *segment) {
    return point_along(segment->from, segment->direction, segment->steps);
}

ALWAYS_INLINE uint64_t cost_of(const struct graph *graph, struct route_segment *segment) {
    if (!segment->cost)
        segment->cost = graph_segment_cost(graph, segment->from, end_of(segment));
    return segment->cost;
}

ALWAYS_INLINE void lengthen(struct route_segment *segment, const struct route_segment *next) {
    segment->steps += next->steps;
    segment->cost = segment->cost && next->cost ? segment->cost + next->cost : 0;
}

ALWAYS_INLINE void keep(struct turn_remover *remover, const struct route_segment *next) {
    struct route_segment *end = &remover->items[remover->kept];
    if (remover->kept && end[-1].direction == next->direction) {
        lengthen(&end[-1], next);
    } else {
        *end = *next;
        remover->kept++;
    }
}

// The second is read later, since the first may make the segments before it needless too.
ALWAYS_INLINE void replace_tail(struct turn_remover *remover, size_t count,
                                struct route_segment first, struct route_segment second) {
    remover->kept -= count;
    keep(remover, &first);
    if (second.steps)
        remover->items[--remover->read] = second;
}

// Gives two segments in the other order, if that is possible at the same cost. It can't be where
// the canonical route would then have begun with the second.
ALWAYS_INLINE bool swap_segments(const struct graph *graph, struct route_segment pair[2],
                                 struct route_segment *first, struct route_segment *second) {
    if (pair[0].is_canonical && rank_of(pair[1].direction) < rank_of(pair[0].direction))
        return false;
    *first = (struct route_segment){pair[0].from, pair[1].steps, .direction = pair[1].direction};
    *second = (struct route_segment){end_of(first), pair[0].steps, .direction = pair[0].direction};
    return graph_turn_is_clear(graph, first->from, second->from, end_of(second)) &&
           (graph->uniform || cost_of(graph, first) + cost_of(graph, second) ==
                                  cost_of(graph, &pair[0]) + cost_of(graph, &pair[1]));
}

// Segments A, B, A at the end become A, B or B, A.
static bool reorder_tail(struct turn_remover *remover, const struct graph *graph, int64_t *budget) {
    if (remover->kept < 3)
        return false;
    const struct route_segment *tail = &remover->items[remover->kept - 3];
    if (tail[0].direction != tail[2].direction)
        return false;
    *budget -= (tail[0].steps + tail[1].steps + tail[2].steps) / STEPS_PER_WORK;
    struct route_segment first, second;
    if (swap_segments(graph, &remover->items[remover->kept - 2], &first, &second)) {
        remover->kept -= 2;
        lengthen(&remover->items[remover->kept - 1], &first);
        remover->items[--remover->read] = second;
        return true;
    }
    if (!swap_segments(graph, &remover->items[remover->kept - 3], &first, &second))
        return false;
    lengthen(&second, &tail[2]);
    replace_tail(remover, 3, first, second);
    return true;
}

// Gives two segments, which have their directions, the steps that lead from the first to `to`.
static bool fit_segments(struct route_segment *first, struct route_segment *second,
                         struct point to) {
    struct point a = STEPS[first->direction], b = STEPS[second->direction];
    struct point way = {to.x - first->from.x, to.y - first->from.y};
    int32_t determinant = a.x * b.y - a.y * b.x, along_first = way.x * b.y - way.y * b.x;
    if (!determinant || along_first % determinant)
        return false;
    first->steps = along_first / determinant;
    second->steps = (a.x * way.y - a.y * way.x) / determinant;
    second->from = end_of(first);
    return first->steps > 0 && second->steps >= 0;
}

// With unusual diagonals, steps in other directions may cost the same too.
static bool redirect_tail(struct turn_remover *remover, const struct graph *graph, size_t count,
                          int64_t *budget) {
    if (remover->kept < count)
        return false;
    struct route_segment *tail = &remover->items[remover->kept - count];
    struct point from = tail[0].from, to = end_of(&tail[count - 1]);
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += cost_of(graph, &tail[i]);
    for (int pair = 0; pair < DIRECTION_COUNT * DIRECTION_COUNT; pair++) {
        struct route_segment first = {from, .direction = (uint8_t)(pair / DIRECTION_COUNT)};
        struct route_segment second = {.direction = (uint8_t)(pair % DIRECTION_COUNT)};
        if (!fit_segments(&first, &second, to) || (count == 2 && second.steps))
            continue;
        *budget -= 1 + steps_between(from, to) / STEPS_PER_WORK;
        if (segments_cost_by_turn(graph, from, second.from, to) == cost) {
            replace_tail(remover, count, first, second);
            return true;
        }
    }
    return false;
}

bool turn_remover_begin(struct turn_remover *remover, const struct points *points,
                        bool is_canonical) {
    if (!ARRAY_RESERVE(remover, points->count))
        return false;
    remover->count = points->count - 1;
    remover->kept = remover->read = 0;
    struct route_segment *segment = remover->items;
    for (const struct point *at = points->items; at + 1 < points->items + points->count; at++)
        *segment++ = (struct route_segment){at[0], steps_between(at[0], at[1]),
                                            (uint8_t)direction_toward(at[0], at[1]), .cost = 0,
                                            .is_canonical = is_canonical};
    return true;
}

enum progress remove_needless_turns(struct turn_remover *remover, const struct graph *graph,
                                    struct points *points, int64_t *budget) {
    struct route_segment *segments = remover->items;
    while (remover->read < remover->count) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        keep(remover, &segments[remover->read++]);
        // With usual diagonals, equally cheap routes differ only in their steps' order.
        while (graph->has_usual_diagonals ? reorder_tail(remover, graph, budget)
                                          : redirect_tail(remover, graph, 2, budget) ||
                                                redirect_tail(remover, graph, 3, budget))
            continue;
    }
    points->items[remover->kept] = points->items[points->count - 1];
    for (size_t i = 0; i < remover->kept; i++)
        points->items[i] = segments[i].from;
    points->count = remover->kept + 1;
    return PROGRESS_DONE;
}
