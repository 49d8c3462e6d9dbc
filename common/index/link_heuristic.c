#include "common/index/link_heuristic.h"

enum {
    MOST_LOOKS = 1 << 14, // at a link, in all
    LOOKS_PER_WORK = 32,
    DETOUR = 4, // a trip is taken to cost at most this many times its lower bound
};

#define NOT_REACHED UINT64_MAX
#define SETTLED 0 // no link is so cheap

// Of coming out there, and walking on.
static uint64_t cost_by(const struct link_heuristic *self, const struct link_exit *exit,
                        struct rect positions, uint32_t component) {
    return component == ANY_COMPONENT || component == exit->component
               ? exit->cost + graph_lower_bound(self->graph, rect_of_point(exit->at), positions)
               : NOT_REACHED;
}

static uint64_t least_by_exits(const struct link_heuristic *self, struct rect positions,
                               uint32_t component) {
    uint64_t least = NOT_REACHED;
    for (size_t i = 0; i < self->count; i++) {
        uint64_t cost = cost_by(self, &self->exits[i], positions, component);
        least = MIN(least, cost);
    }
    return least;
}

// The less of `least` and the cost of coming out there and walking on to a position. It asks
// `walk` only where that can matter.
static uint64_t lower_by(const struct link_heuristic *self, const struct link_exit *exit,
                         struct point to, uint32_t component, uint64_t least) {
    uint64_t cost = cost_by(self, exit, rect_of_point(to), component);
    if (cost < least && self->walk) {
        uint64_t closer = exit->cost + self->walk(self->context, exit->at, to);
        cost = MAX(cost, closer);
    }
    return MIN(least, cost);
}

// Whether its bounds are anywhere below those of the exits so far.
static bool is_needed(const struct link_heuristic *self, const struct link_exit *exit) {
    for (size_t i = 0; i < self->count; i++)
        if (lower_by(self, &self->exits[i], exit->at, exit->component, exit->cost + 1) <=
            exit->cost)
            return false;
    return true;
}

// Walks from `exit`, unless that is NULL, to each link. Returns the one that is due next, and
// leaves its cost as the floor.
static size_t relax(struct link_heuristic *self, const struct link_exit *exit) {
    const struct live_link *links = self->graph->region_graph->links.items;
    uint64_t *costs = self->costs.items;
    size_t next = 0;
    self->floor = NOT_REACHED;
    for (size_t i = 0; i < self->costs.count; i++) {
        if (exit && links[i].from_component == exit->component && costs[i] != SETTLED)
            costs[i] = links[i].cost +
                       lower_by(self, exit, links[i].from, ANY_COMPONENT, costs[i] - links[i].cost);
        if (costs[i] != SETTLED && costs[i] < self->floor) {
            self->floor = costs[i];
            next = i;
        }
    }
    return next;
}

bool link_heuristic_init(struct link_heuristic *self, const struct graph *graph, struct point start,
                         struct point goal, int64_t *budget) {
    size_t count = graph->region_graph->links.count;
    self->graph = graph;
    self->start = (struct link_exit){start, graph_component(graph, start), 0};
    self->goal = goal;
    self->floor = self->count = 0;
    if (count > MOST_LOOKS)
        return true;
    if (!ARRAY_RESERVE(&self->costs, count))
        return false;
    self->costs.count = count;
    memset(self->costs.items, UINT8_MAX, count * sizeof *self->costs.items);

    uint32_t goal_component = graph_component(graph, goal);
    uint64_t estimate = lower_by(self, &self->start, goal, goal_component, NOT_REACHED);
    size_t looks = count;
    for (size_t next = relax(self, &self->start);
         self->floor != NOT_REACHED && self->floor / DETOUR <= estimate &&
         self->count < MAX_LINK_EXITS && looks + count <= MOST_LOOKS;
         looks += count) {
        const struct live_link *link = &graph->region_graph->links.items[next];
        struct link_exit exit = {link->to, link->to_component, self->floor};
        self->costs.items[next] = SETTLED;
        bool is_kept = is_needed(self, &exit);
        if (is_kept) {
            self->exits[self->count++] = exit;
            estimate = lower_by(self, &exit, goal, goal_component, estimate);
        }
        next = relax(self, is_kept ? &exit : NULL);
    }
    *budget -= (int64_t)looks / LOOKS_PER_WORK;
    return true;
}

uint64_t link_heuristic_bound(const struct link_heuristic *self, struct rect positions,
                              uint32_t component) {
    uint64_t by_exits = least_by_exits(self, positions, component);
    uint64_t by_distance = cost_across(self->graph->least_with_links,
                                       rect_gap(rect_of_point(self->start.at), positions));
    return MAX(MIN(by_exits, self->floor), by_distance);
}

uint64_t link_heuristic_any_bound(const struct link_heuristic *self, struct rect positions,
                                  uint32_t component) {
    uint64_t by_links = link_heuristic_bound(self, positions, component);
    uint64_t on_foot = cost_by(self, &self->start, positions, component);
    return MIN(by_links, on_foot);
}
