#include "common/search/legs.h"

bool points_append(struct points *points, const struct point *more, size_t count) {
    if (!ARRAY_RESERVE(points, points->count + count))
        return false;
    for (size_t i = 0; i < count; i++)
        points->items[points->count++] = more[i];
    return true;
}

int64_t route_steps(const struct route *route) {
    int64_t steps = 0;
    for (struct leg leg = {0}; route_next_leg(route, &leg);)
        steps += leg_steps(&leg);
    return steps;
}

uint64_t route_cost(const struct route *route, const struct graph *graph) {
    uint64_t cost = 0;
    for (struct leg leg = {0}; route_next_leg(route, &leg);)
        cost += leg.link ? leg.link->cost : graph_segment_cost(graph, leg.from, leg.to);
    return cost;
}

void route_truncate(struct route *route, int64_t steps) {
    struct leg leg = {0};
    size_t kept = 1;
    for (; steps > 0 && route_next_leg(route, &leg); steps -= leg_steps(&leg), kept++)
        if (leg_steps(&leg) > steps)
            route->points.items[kept] =
                point_along(leg.from, direction_toward(leg.from, leg.to), (int32_t)steps);
    route->points.count = kept;
    route->links.count = leg.next_link;
}

int64_t route_steps_into(const struct route *route, struct rect area) {
    int64_t before = 0;
    for (struct leg leg = {0}; route_next_leg(route, &leg); before += leg_steps(&leg)) {
        struct point gap = rect_gap(rect_of_point(leg.from), area);
        int32_t steps = leg.link ? 1 : MAX(gap.x, gap.y); // if it enters at all, then just there
        struct point at =
            leg.link ? leg.to : point_along(leg.from, direction_toward(leg.from, leg.to), steps);
        if (steps <= leg_steps(&leg) && rect_contains(area, at))
            return before + steps;
    }
    return INT64_MAX;
}

size_t route_memory(const struct route *route) {
    return ARRAY_BYTES(&route->points) + ARRAY_BYTES(&route->links);
}

void route_free(struct route *route) {
    ARRAY_FREE(&route->points);
    ARRAY_FREE(&route->links);
}
