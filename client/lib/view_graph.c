#include "client/lib/view_graph.h"

#include "common/graph/segments.h"

static void clear(struct view_graph *self) {
    query_setup_end(&self->setup);
    world_release(self->version);
    self->version = NULL;
    self->grid = NULL;
}

bool view_graph_update(struct view_graph *self, struct world *version,
                       const struct traveller *traveller) {
    struct problem ignored;
    clear(self);
    self->version = world_retain(version);
    if (!query_setup_begin(&self->setup, version, traveller, NULL, &ignored))
        return false;
    enum progress progress = PROGRESS_PAUSED; // as when another thread builds the map's layer
    while (progress == PROGRESS_PAUSED)
        progress = query_setup_prepare(&self->setup, &(int64_t){INT64_MAX}, &ignored);
    if (progress == PROGRESS_DONE)
        self->grid = world_grid(version);
    return progress == PROGRESS_DONE;
}

void view_graph_free(struct view_graph *self) {
    if (!self)
        return;
    clear(self);
    query_setup_trim(&self->setup);
    ARRAY_FREE(&self->steps);
    region_flood_free(&self->flood);
    free(self);
}

// Wraps round, so that a position that is far off the map stays off it.
static struct point to_local(const struct graph *graph, struct point at) {
    struct rect bounds = graph->base->bounds;
    return (struct point){(int32_t)((uint32_t)at.x - (uint32_t)bounds.x),
                          (int32_t)((uint32_t)at.y - (uint32_t)bounds.y)};
}

bool view_graph_connects(struct view_graph *self, struct point from, struct point to) {
    const struct graph *graph = self->setup.graph;
    bool connects;
    return graph_connects(graph, to_local(graph, from), to_local(graph, to), &self->flood,
                          &connects, &(int64_t){0}) &&
           connects;
}

// Between open positions.
static uint64_t segment_cost(struct view_graph *self, struct point from, struct point to) {
    const struct graph *graph = self->setup.graph;
    int32_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    if (!across || !down || (across == down && graph->rules->moves == 8))
        return graph_segment_is_clear(graph, from, to) ? graph_segment_cost(graph, from, to)
                                                       : WEND_NO_ROUTE;
    if (!graph_line_is_clear(graph, from, to) ||
        !segments_along_line(&self->steps, from, to, graph->rules->moves))
        return WEND_NO_ROUTE;
    return segments_cost(graph, self->steps.items, self->steps.count);
}

// Between open positions: by a segment or by a link, whichever is cheaper.
static uint64_t leg_cost(struct view_graph *self, struct point from, struct point to) {
    const struct graph *graph = self->setup.graph;
    uint64_t on_foot = segment_cost(self, from, to);
    uint32_t by_link = graph->links ? links_cost(graph->links, graph->rules->size, from, to) : 0;
    return by_link ? MIN(by_link, on_foot) : on_foot;
}

uint64_t view_graph_cost(struct view_graph *self, const struct point *path, size_t count) {
    const struct graph *graph = self->setup.graph;
    struct point from = to_local(graph, path[0]);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        struct point to = to_local(graph, path[i]);
        uint64_t cost = graph_is_open(graph, to) ? leg_cost(self, from, to) : WEND_NO_ROUTE;
        if (cost == WEND_NO_ROUTE)
            return WEND_NO_ROUTE;
        total += MIN(cost, WEND_NO_ROUTE - 1 - total);
        from = to;
    }
    return total;
}
