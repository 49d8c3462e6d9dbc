#include "common/blocks/link_keys.h"

#include "common/blocks/block_search.h"

enum {
    MOST_MEASURED_LINKS = 128, // live ones, of which a two-way link is two
    EXPANSIONS_PER_LINK = 6,   // before that. A shorter search loses more by it than it gains
};

// ---- Measuring the ends

struct measuring {
    struct block_search *search;
    int64_t *budget;
    bool has_failed; // for want of memory
};

// There is room for every position that the link heuristic can ask about.
static const struct block_heuristic *heuristic_from(struct measuring *measuring, struct point at) {
    struct link_keys *self = &measuring->search->link_keys;
    uint32_t number = index_set_add(&self->positions, link_place(at));
    if (number == NOT_IN_SET) {
        measuring->has_failed = true;
        return &measuring->search->heuristic;
    }
    if (number == self->heuristics.count)
        block_search_measure(measuring->search, at,
                             &self->heuristics.items[self->heuristics.count++], measuring->budget);
    return &self->heuristics.items[number];
}

static uint64_t bound_by_landmarks(void *context, struct point from, struct point to) {
    const struct block_heuristic *first = heuristic_from(context, from);
    const struct block_heuristic *last = heuristic_from(context, to);
    int32_t bound = 0;
    for (int column = 0; column < first->columns; column++) {
        int32_t rise = last->at_destination[column] - first->at_destination[column];
        bound = MAX(bound, column % 2 == FORWARD ? rise : -rise);
    }
    return (uint64_t)bound;
}

static bool measure_ends(struct block_search *search, int64_t *budget) {
    struct link_keys *self = &search->link_keys;
    const struct link_heuristic *rough = search->engine.task.links;
    struct measuring measuring = {search, .budget = budget};
    self->heuristics.count = 0;
    self->links.walk = bound_by_landmarks;
    self->links.context = &measuring;
    if (!index_set_clear(&self->positions) ||
        !ARRAY_RESERVE(&self->heuristics, 2 * rough->graph->region_graph->links.count + 2) ||
        !link_heuristic_init(&self->links, rough->graph, rough->start.at, rough->goal, budget))
        return false;
    for (size_t i = 0; i < self->links.count; i++)
        self->of_exit[i] = heuristic_from(&measuring, self->links.exits[i].at);
    return !measuring.has_failed;
}

// ---- Keys

// Some lanes of a node's side.
struct lanes {
    const struct block_node *node;
    const int32_t *record; // of that side, if the ends have been measured
    int side;
    unsigned bits;
};

static struct point point_of_lane(struct point block, int side, int along) {
    int position = position_of_lane(side * BLOCK_WIDTH + along);
    struct point origin = block_origin(block);
    return (struct point){origin.x + position % BLOCK_WIDTH, origin.y + position / BLOCK_WIDTH};
}

// The first of some open lanes, with those after it that are surely in its component.
static unsigned first_lanes(const struct graph *graph, struct point block, int side,
                            unsigned lanes) {
    unsigned run = (unsigned)lowest_run(lanes);
    bool may_be_cut =
        graph->fences &&
        (graph_chunk(graph, point_of_lane(block, side, lowest_bit(run)))->fenced_pages ||
         graph_chunk(graph, point_of_lane(block, side, highest_bit(run)))->fenced_pages);
    return may_be_cut ? run & -run : run;
}

// The least cost plus octile distance from a position.
static uint64_t key_from(const struct block_search *search, struct lanes lanes, struct point from,
                         struct step_cost step) {
    return (uint64_t)search->kernels->least_key_from(from, step, lanes.node->block,
                                                     &lanes.node->sides, lanes.side, lanes.bits);
}

// The less of `key` and the least cost plus heuristic by an exit, among lanes of one component,
// none of which costs less than `least`. Exits come by ascending cost.
static uint64_t lower_by_exits(const struct block_search *search,
                               const struct link_heuristic *links, struct lanes lanes,
                               uint32_t component, uint64_t least, uint64_t key) {
    for (size_t i = 0; i < links->count && links->exits[i].cost + least < key; i++) {
        const struct link_exit *exit = &links->exits[i];
        if (exit->component != component)
            continue;
        uint64_t onward = lanes.record
                              ? (uint64_t)search->kernels->least_key_of(
                                    search->link_keys.of_exit[i], lanes.record, lanes.node->block,
                                    &lanes.node->sides, lanes.side, lanes.bits)
                              : key_from(search, lanes, exit->at, links->graph->least);
        key = MIN(key, exit->cost + onward);
    }
    return key;
}

static int32_t key_of_side(const struct block_search *search, struct lanes all, int32_t on_foot) {
    const struct link_heuristic *links =
        all.record ? &search->link_keys.links : search->engine.task.links;
    const struct graph *graph = links->graph;
    struct point block = all.node->block;
    uint64_t least = key_from(search, all, links->start.at, (struct step_cost){0});
    uint64_t key = MIN(links->floor, INT32_MAX - least) + least;
    uint32_t component = ANY_COMPONENT;
    struct lanes gathered = all; // of that component
    gathered.bits = 0;
    for (unsigned left = all.bits, run; left | gathered.bits; left ^= run, gathered.bits |= run) {
        run = left ? first_lanes(graph, block, all.side, left) : 0;
        uint32_t next =
            run ? graph_component(graph, point_of_lane(block, all.side, lowest_bit(run)))
                : ANY_COMPONENT;
        if (gathered.bits && next != component) {
            if (component == links->start.component)
                key = MIN(key, (uint64_t)on_foot);
            key = lower_by_exits(search, links, gathered, component, least, key);
            gathered.bits = 0;
        }
        component = next;
    }
    uint64_t by_distance = key_from(search, all, links->start.at, graph->least_with_links);
    return (int32_t)MAX(key, by_distance);
}

bool link_keys_apply(struct block_search *search, const struct block_node *node,
                     const int32_t *const records[SIDE_COUNT], uint64_t lowered,
                     int32_t keys[SIDE_COUNT], int64_t *budget) {
    struct link_keys *self = &search->link_keys;
    size_t count = search->engine.task.graph->region_graph->links.count;
    size_t due = count * EXPANSIONS_PER_LINK;
    if (search->heuristic.columns && count <= MOST_MEASURED_LINKS && ++self->expansions == due &&
        !measure_ends(search, budget))
        return false;
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct lanes lanes = {node, self->expansions >= due ? records[side] : NULL, side,
                              lanes_on_side(lowered, side)};
        if (lanes.bits)
            keys[side] = key_of_side(search, lanes, keys[side]);
    }
    return true;
}

size_t link_keys_memory(const struct link_keys *self) {
    return ARRAY_BYTES(&self->links.costs) + index_set_memory(&self->positions) +
           ARRAY_BYTES(&self->heuristics);
}

void link_keys_trim(struct link_keys *self) {
    ARRAY_FREE(&self->links.costs);
    index_set_free(&self->positions);
    ARRAY_FREE(&self->heuristics);
}
