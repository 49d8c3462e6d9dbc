#include "common/graph/region_graph.h"

#include "common/graph/graph.h"

enum { NODES_PER_WORK = 8, CHUNKS_PER_WORK = 16 };

struct region_graph *region_graph_new(struct quota *quota, struct problem *problem) {
    struct region_graph *self = quota_alloc(quota, sizeof *self, problem);
    if (!self)
        return NULL;
    *self = (struct region_graph){.owners = 1, .least_per_step = UINT32_MAX, .quota = quota};
    if (index_set_clear(&self->regions) && index_set_clear(&self->pairs))
        return self;
    region_graph_release(self);
    (void)FAIL_NO_MEMORY(problem);
    return NULL;
}

struct region_graph *region_graph_retain(struct region_graph *self) {
    if (self)
        refcount_retain(&self->owners);
    return self;
}

void region_graph_release(struct region_graph *self) {
    if (!self || !refcount_release(&self->owners))
        return;
    ARRAY_FREE(&self->links);
    ARRAY_FREE(&self->nodes);
    ARRAY_FREE(&self->edges);
    index_set_free(&self->regions);
    index_set_free(&self->pairs);
    quota_give(self->quota, self->bytes);
    quota_free(self);
}

// ---- Nodes and edges

// The nodes of two regions, which it adds if they are new. False when memory is short.
static bool find_nodes(struct region_graph *self, uint32_t from, uint32_t to, uint32_t nodes[2]) {
    if (!ARRAY_RESERVE(&self->nodes, self->nodes.count + 2))
        return false;
    for (int i = 0; i < 2; i++) {
        uint32_t node = nodes[i] = index_set_add(&self->regions, i ? to : from);
        if (node == NOT_IN_SET)
            return false;
        if (node == self->nodes.count)
            self->nodes.items[self->nodes.count++] = (struct region_node){node, node, 0};
    }
    return true;
}

// A node's groups and its components are two union-find forests, in which a parent comes first.
typedef uint32_t *parent_of(struct region_node *node);

static uint32_t *group_of(struct region_node *node) {
    return &node->group;
}

static uint32_t *component_of(struct region_node *node) {
    return &node->component;
}

static uint32_t find_root(struct region_graph *self, parent_of *parent, uint32_t node) {
    struct region_node *nodes = self->nodes.items;
    while (*parent(&nodes[node]) != node)
        node = *parent(&nodes[node]) = *parent(&nodes[*parent(&nodes[node])]);
    return node;
}

static void join(struct region_graph *self, parent_of *parent, const uint32_t nodes[2]) {
    uint32_t a = find_root(self, parent, nodes[0]), b = find_root(self, parent, nodes[1]);
    *parent(&self->nodes.items[MAX(a, b)]) = MIN(a, b);
}

// The groups are final.
static bool add_edge(struct region_graph *self, const uint32_t nodes[2], struct problem *problem) {
    uint32_t from = find_root(self, group_of, nodes[0]), to = find_root(self, group_of, nodes[1]);
    if (from == to)
        return true;
    if (self->edges.count == MAX_REGION_EDGES)
        return FAIL(problem, PROBLEM_TOO_LARGE, "one-way moves join more than %d pairs of regions",
                    MAX_REGION_EDGES);
    uint32_t number = ARRAY_RESERVE(&self->edges, self->edges.count + 1)
                          ? index_set_add(&self->pairs, (uint64_t)from << 32 | to)
                          : NOT_IN_SET;
    if (number == self->edges.count) {
        uint32_t *first = &self->nodes.items[from].first_edge;
        self->edges.items[self->edges.count++] = (struct region_edge){to, *first};
        *first = number + 1;
    }
    return number != NOT_IN_SET || FAIL_NO_MEMORY(problem);
}

// ---- Building

// Until the last phase, the components of a link are its regions.
static bool add_link(struct region_graph *self, const struct graph *graph,
                     const struct link_end *end) {
    struct live_link link = {end->at, end->other, end->cost, graph_region(graph, end->at),
                             graph_region(graph, end->other)};
    uint32_t nodes[2];
    if (end->ways & LINK_ARRIVES && link.from_component != link.to_component) {
        if (!find_nodes(self, link.from_component, link.to_component, nodes))
            return false;
        join(self, group_of, nodes);
    }
    self->dearest_link = MAX(self->dearest_link, link.cost);
    self->least_per_step =
        MIN(self->least_per_step, link.cost / (uint32_t)steps_between(link.from, link.to));
    return ARRAY_PUSH(&self->links, link);
}

static enum progress list_links(struct region_graph *self, const struct graph *graph,
                                int64_t *budget, struct problem *problem) {
    const struct links *links = graph->layer->grid->passages.links;
    for (; links && self->next < links->count; self->next++, --*budget) {
        const struct link_end *end = &links->ends[self->next];
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (graph_takes_link(graph, end, LINK_LEAVES) && !add_link(self, graph, end))
            return PROGRESS_IF(FAIL_NO_MEMORY(problem));
    }
    return PROGRESS_DONE;
}

static enum progress add_links(struct region_graph *self, const struct graph *graph,
                               int64_t *budget, struct problem *problem) {
    (void)graph;
    for (uint32_t nodes[2]; self->next < self->links.count; self->next++, --*budget) {
        const struct live_link *link = &self->links.items[self->next];
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (link->from_component != link->to_component &&
            !((find_nodes(self, link->from_component, link->to_component, nodes) ||
               FAIL_NO_MEMORY(problem)) &&
              add_edge(self, nodes, problem)))
            return PROGRESS_FAILED;
    }
    return PROGRESS_DONE;
}

static bool add_step(struct region_graph *self, const struct graph *graph, struct point edge,
                     int direction, struct problem *problem) {
    struct point from = direction == EAST || direction == SOUTH
                            ? edge
                            : point_along(edge, opposite_of(direction), 1);
    uint32_t here = graph_region(graph, from), nodes[2];
    uint32_t there = graph_region(graph, point_along(from, direction, 1));
    if (here == there)
        return true;
    if (!find_nodes(self, here, there, nodes))
        return FAIL_NO_MEMORY(problem);
    self->has_one_way_steps = true;
    join(self, component_of, nodes);
    return add_edge(self, nodes, problem);
}

static bool add_steps_of_chunk(struct region_graph *self, const struct graph *graph, uint32_t index,
                               int64_t *budget, struct problem *problem) {
    const struct fence_bits *fences = chunk_fences(graph->chunks[index]);
    struct rect area = chunk_rect(graph->base, index);
    for (int direction = 0; direction < DIRECTION_COUNT; direction += 2, --*budget) {
        for (int32_t y = 0; y < CHUNK_SIDE; y++) {
            uint64_t edges =
                fences->stopped[opposite_of(direction) / 2][y] & ~fences->stopped[direction / 2][y];
            for (; edges; edges &= edges - 1, --*budget)
                if (!add_step(self, graph, (struct point){area.x + lowest_bit(edges), area.y + y},
                              direction, problem))
                    return false;
        }
    }
    return true;
}

static enum progress add_steps(struct region_graph *self, const struct graph *graph,
                               int64_t *budget, struct problem *problem) {
    for (; graph->layer->one_way_count && self->next < graph->layer->chunk_count; self->next++) {
        if ((*budget -= self->next % CHUNKS_PER_WORK == 0) < 0)
            return PROGRESS_PAUSED;
        if (graph->chunks[self->next]->one_way_count &&
            !add_steps_of_chunk(self, graph, self->next, budget, problem))
            return PROGRESS_FAILED;
    }
    return PROGRESS_DONE;
}

static enum progress finish(struct region_graph *self, const struct graph *graph, int64_t *budget,
                            struct problem *problem) {
    (void)graph;
    (void)problem;
    index_set_free(&self->pairs);
    struct region_node *nodes = self->nodes.items;
    for (size_t i = 0; i < self->nodes.count; i++) {
        nodes[i].group = nodes[nodes[i].group].group;
        nodes[i].component = nodes[nodes[i].component].component;
    }
    for (size_t i = 0; i < self->links.count; i++) {
        struct live_link *link = &self->links.items[i];
        link->from_component = region_graph_component(self, link->from_component);
        link->to_component = region_graph_component(self, link->to_component);
    }
    *budget -= (int64_t)(self->nodes.count + self->links.count) / NODES_PER_WORK;
    return PROGRESS_DONE;
}

// For what its arrays take now.
static bool charge(struct region_graph *self, struct problem *problem) {
    size_t bytes = ARRAY_BYTES(&self->links) + ARRAY_BYTES(&self->nodes) +
                   ARRAY_BYTES(&self->edges) + index_set_memory(&self->regions) +
                   index_set_memory(&self->pairs);
    return quota_resize(self->quota, &self->bytes, bytes, problem);
}

enum progress region_graph_build(struct region_graph *self, const struct layer *layer,
                                 int64_t *budget, struct problem *problem) {
    static enum progress (*const PHASES[])(struct region_graph *, const struct graph *, int64_t *,
                                           struct problem *) = {list_links, add_links, add_steps,
                                                                finish};
    struct graph graph = graph_of_positions((struct layer *)layer);
    enum progress progress = PROGRESS_DONE;
    for (; self->phase < COUNT_OF(PHASES); self->phase++, self->next = 0)
        if ((progress = PHASES[self->phase](self, &graph, budget, problem)) != PROGRESS_DONE)
            break;
    return progress == PROGRESS_FAILED || charge(self, problem) ? progress : PROGRESS_FAILED;
}

// ---- Floods

// There is room in the queue.
static void reach(struct region_flood *flood, uint32_t node) {
    if (has_bit(flood->reached.items[node / 64], (int)node % 64))
        return;
    flood->reached.items[node / 64] |= UINT64_C(1) << node % 64;
    flood->queue.items[flood->queue.count++] = node;
}

bool region_flood_run(struct region_flood *flood, const struct region_graph *graph,
                      const uint32_t *regions, size_t count, int64_t *budget) {
    size_t words = graph->nodes.count / 64 + 1, edges = 0;
    if (!ARRAY_RESERVE(&flood->reached, words) || !ARRAY_RESERVE(&flood->queue, graph->nodes.count))
        return false;
    memset(flood->reached.items, 0, words * sizeof *flood->reached.items);
    flood->graph = graph;
    flood->queue.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = index_set_find(&graph->regions, regions[i]);
        if (node != NOT_IN_SET)
            reach(flood, graph->nodes.items[node].group);
    }
    for (size_t next = 0; next < flood->queue.count; next++)
        for (uint32_t edge = graph->nodes.items[flood->queue.items[next]].first_edge; edge;
             edge = graph->edges.items[edge - 1].next, edges++)
            reach(flood, graph->edges.items[edge - 1].to);
    *budget -= (int64_t)(edges + words / 16) / NODES_PER_WORK;
    return true;
}

bool region_flood_has(const struct region_flood *flood, uint32_t region) {
    uint32_t node = index_set_find(&flood->graph->regions, region);
    if (node == NOT_IN_SET)
        return false;
    node = flood->graph->nodes.items[node].group;
    return has_bit(flood->reached.items[node / 64], (int)node % 64);
}

size_t region_flood_memory(const struct region_flood *flood) {
    return ARRAY_BYTES(&flood->reached) + ARRAY_BYTES(&flood->queue);
}

void region_flood_free(struct region_flood *flood) {
    ARRAY_FREE(&flood->reached);
    ARRAY_FREE(&flood->queue);
}
