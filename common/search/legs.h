// A route as its legs: segments, as in segments.h, and links. A link is one step, and no segment is
// joined to it. Coordinates are local.
#pragma once

#include "common/graph/graph.h"

struct route_link {
    size_t index;               // of the point that it leads from
    const struct link_end *end; // there
};

// All zero is empty.
struct route {
    struct points points;
    struct {
        ARRAY_OF(struct route_link);
    } links; // by ascending index
};

// Goes through the legs: `for (struct leg leg = {0}; route_next_leg(route, &leg);)`.
struct leg {
    struct point from, to;
    const struct link_end *link; // NULL for a segment
    size_t next_point, next_link;
};

static inline bool route_next_leg(const struct route *route, struct leg *leg) {
    size_t index = leg->next_point++;
    if (index + 1 >= route->points.count)
        return false;
    leg->from = route->points.items[index];
    leg->to = route->points.items[index + 1];
    bool is_link =
        leg->next_link < route->links.count && route->links.items[leg->next_link].index == index;
    leg->link = is_link ? route->links.items[leg->next_link++].end : NULL;
    return true;
}

static inline int32_t leg_steps(const struct leg *leg) {
    return leg->link ? 1 : steps_between(leg->from, leg->to);
}

static inline struct point route_end(const struct route *route) {
    return route->points.items[route->points.count - 1];
}

static inline void route_clear(struct route *route) {
    route->points.count = route->links.count = 0;
}

// False when memory is short.
bool points_append(struct points *points, const struct point *more, size_t count);

int64_t route_steps(const struct route *route);
uint64_t route_cost(const struct route *route, const struct graph *graph);

// Keeps at most this many steps.
void route_truncate(struct route *route, int64_t steps);

// The steps to the first position in `area`, or INT64_MAX.
int64_t route_steps_into(const struct route *route, struct rect area);

size_t route_memory(const struct route *route);
void route_free(struct route *route);
