#include "common/blocks/block_search.h"

#include "common/graph/surcharges.h"

enum {
    // Measuring the destination against the landmarks takes about three expansions. A trip of fewer
    // steps than this gets that many more to end without them.
    SHORT_TRIP_STEPS = 24,
    SHORT_TRIP_EXPANSIONS = 8,
    SLACK_STEPS = 32, // see block_heuristic
};

_Static_assert((int)LINK_CELL_SIDE == BLOCK_PITCH, "a block's links lie together");

static struct block_search *search_of(const struct engine *engine) {
    return CONTAINER_OF(engine, struct block_search, engine);
}

// NULL when memory is short.
ALWAYS_INLINE struct block_node *reach_node(struct block_search *search, struct point block) {
    uint32_t number = index_set_add(&search->blocks, block_key(block));
    if (number < search->nodes.count)
        return block_node_at(search, number);
    struct block_node *node =
        number == NOT_IN_SET ? NULL : slab_array_add(&search->nodes, sizeof *node);
    if (!node)
        return NULL;
    fill_infinite(node->sides.lanes, LANE_COUNT);
    node->pending = node->sources = 0;
    node->table = NULL;
    const struct links *links = search->engine.task.graph->links;
    node->links = links ? links_in_cell(links, block_origin(block)) : (struct link_ends){0};
    node->block = block;
    node->plane = NULL;
    node->number = number;
    node->key = UINT32_MAX;
    return node;
}

// Makes the node one that is swept. Its plane is yet to be filled. False when memory is short.
static bool add_plane(struct block_search *search, struct block_node *node) {
    return (node->plane = slab_array_add(&search->planes, sizeof *node->plane));
}

ALWAYS_INLINE bool open_node(struct block_search *search, struct block_node *node, uint32_t key,
                             int side) {
    if (key >= node->key)
        return true;
    node->key = key;
    node->side = side;
    return open_list_push(&search->open, key, node->number);
}

// The destination's block stays loaded, since it is swept more than once.
static const struct block_costs *costs_of(struct block_search *search, struct point block) {
    const struct engine_task *task = &search->engine.task;
    int which = point_equal(block, block_at(task->destination));
    if (!point_equal(search->loaded[which], block))
        search->kernels->load(&search->costs[which], task->graph, task->area, block);
    search->loaded[which] = block;
    return &search->costs[which];
}

static bool begin(struct engine *engine) {
    struct block_search *search = search_of(engine);
    const struct engine_task *task = &engine->task;
    assert(graph_fits_32_bits(task->graph));
    search->kernels = KERNELS_FOR(BLOCK_KERNELS, task->instructions);
    search->index = (struct block_index *)task->tables;
    struct step_cost least = task->has_destination ? task->graph->least : (struct step_cost){0};
    search->heuristic.destination = task->destination;
    search->heuristic.straight = (int32_t)least.straight;
    search->heuristic.diagonal = (int32_t)least.diagonal;
    search->heuristic.columns = 0;
    search->expansions_to_landmarks =
        task->has_destination && task->has_landmarks ? SHORT_TRIP_EXPANSIONS : -1;
    search->watches = task->has_destination;
    search->link_keys.expansions = 0;
    search->offering = NULL;
    search->nodes.count = search->planes.count = search->open.count = 0;
    search->loaded[0] = search->loaded[1] = (struct point){-1, -1};
    search->tracer.has_begun = search->has_overflowed = false;
    return index_set_clear(&search->blocks);
}

// Lowers the cost of a position, and has its block swept once `key` comes up.
static bool lower_position(struct block_search *search, struct point at, int32_t cost,
                           uint32_t key) {
    struct block_node *node = reach_node(search, block_at(at));
    bool is_blank = node && !node->plane;
    if (!node || (is_blank && !add_plane(search, node)))
        return false;
    if (is_blank)
        fill_infinite(node->plane->positions, BLOCK_POSITIONS);
    node->plane->positions[position_in(node->block, at)] = cost;
    return open_node(search, node, key, NO_SIDE);
}

static bool add_source(struct engine *engine, struct point at, struct rect group) {
    (void)group;
    struct block_search *search = search_of(engine);
    const struct engine_task *task = &engine->task;
    if (task->has_destination && steps_between(at, task->destination) >= SHORT_TRIP_STEPS)
        search->expansions_to_landmarks = MIN(search->expansions_to_landmarks, 0);
    return lower_position(search, at, 0, 0); // at once, so that no plane stays unswept
}

// Whether the block is as the index has it: the query neither avoids nor pays to break anything
// there.
static bool is_as_indexed(const struct graph *graph, struct point block) {
    return graph == graph->shared || (!graph_avoids(graph, block_area(block)) &&
                                      !graph_charges_for_breaking(graph, block_area(block)));
}

void block_search_measure(struct block_search *search, struct point from,
                          struct block_heuristic *heuristic, int64_t *budget) {
    const struct engine_task *task = &search->engine.task;
    const struct graph *graph = task->graph;
    struct point block = block_at(from);
    struct block_costs shared;
    const struct block_costs *costs = &shared;
    if (!is_as_indexed(graph, block))
        search->kernels->load(&shared, graph->shared, task->area, block);
    else
        costs = costs_of(search, block);
    struct block_sides ways[2];
    for (enum flow flow = FORWARD; flow <= BACKWARD; flow++) {
        struct block_plane plane;
        fill_infinite(plane.positions, BLOCK_POSITIONS);
        fill_infinite(ways[flow].lanes, LANE_COUNT);
        plane.positions[position_in(block, from)] = 0;
        search->kernels->sweep(costs, &plane, false, &ways[flow], flow, ROWS);
    }
    const int32_t *records[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        records[side] = side_record(search->index, block, side);
    heuristic->destination = from;
    heuristic->straight = (int32_t)graph->least.straight;
    heuristic->diagonal = (int32_t)graph->least.diagonal;
    heuristic->columns = search->index->columns;
    heuristic->slack =
        (int32_t)MIN((uint64_t)graph->cheapest.straight * SLACK_STEPS, INFINITE_COST);
    search->kernels->measure(heuristic->at_destination, heuristic->columns, records, ways);
    *budget -= 2 * SWEEP_WORK;
}

// Passes a side's lowered lanes on to the block across it.
ALWAYS_INLINE bool offer_side(struct block_search *search, const struct block_node *node, int side,
                              unsigned lowered, int32_t key) {
    struct point next = block_across(node->block, side);
    if (next.x < 0 || next.y < 0)
        return true;
    struct block_node *neighbour = reach_node(search, next);
    if (!neighbour)
        return false;
    memcpy(&neighbour->sides.lanes[(side ^ 1) * BLOCK_WIDTH],
           &node->sides.lanes[side * BLOCK_WIDTH], BLOCK_WIDTH * sizeof *neighbour->sides.lanes);
    neighbour->pending |= (uint64_t)lowered << (side ^ 1) * BLOCK_WIDTH;
    if (search->heuristic.columns) // then its slot has been read for the records
        block_index_prefetch(search->index, next, side ^ 1);
    else if (search->index)
        __builtin_prefetch(block_slot_of(search->index, next));
    return open_node(search, neighbour, (uint32_t)key, side ^ 1);
}

// ---- Links

uint64_t block_search_cost_at(const struct block_search *search, struct point at) {
    uint32_t number = index_set_find(&search->blocks, block_key(block_at(at)));
    const struct block_node *node = number == NOT_IN_SET ? NULL : block_node_at(search, number);
    int32_t cost =
        node && node->plane ? node->plane->positions[position_in(node->block, at)] : INFINITE_COST;
    return cost < INFINITE_COST ? (uint64_t)cost : NO_COST;
}

// Passes the costs of the block that was swept last on to the other ends of its links.
static enum engine_status offer_links(struct block_search *search, int64_t *budget) {
    const struct block_node *node = search->offering;
    const struct engine_task *task = &search->engine.task;
    const struct graph *graph = task->graph;
    while (search->next_end != node->links.past) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        const struct link_end *end = search->next_end++;
        int32_t here = node->plane->positions[position_in(node->block, end->at)];
        uint64_t cost = (uint64_t)here + end->cost;
        --*budget;
        if (here >= INFINITE_COST || !rect_contains(task->area, end->other) ||
            !graph_takes_link(graph, end, task->flow == FORWARD ? LINK_LEAVES : LINK_ARRIVES) ||
            cost >= block_search_cost_at(search, end->other))
            continue;
        if (cost >= INFINITE_COST) {
            search->has_overflowed = true;
            continue;
        }
        uint64_t onward = task->links
                              ? link_heuristic_any_bound(task->links, rect_of_point(end->other),
                                                         graph_component(graph, end->other))
                              : 0;
        if (!lower_position(search, end->other, (int32_t)cost,
                            (uint32_t)(cost + MIN(onward, INFINITE_COST))))
            return ENGINE_NO_MEMORY;
    }
    search->offering = NULL;
    return ENGINE_DONE;
}

// ---- Expanding

static bool holds_destination(const struct block_search *search, const struct block_node *node) {
    return search->watches && point_equal(node->block, block_at(search->engine.task.destination));
}

static void read_destination(struct block_search *search, const struct block_node *node) {
    const struct engine_task *task = &search->engine.task;
    int32_t cost = node->plane->positions[position_in(node->block, task->destination)];
    search->engine.cost =
        cost < INFINITE_COST && (uint64_t)cost <= task->cost_limit ? (uint64_t)cost : NO_COST;
}

// The trace would wait for each of these in turn, where the search has other things to do
// meanwhile.
ALWAYS_INLINE void prefetch_first_steps(const struct block_table *table, uint64_t lanes) {
    for (; lanes; lanes &= lanes - 1) {
        __builtin_prefetch(first_steps_to_lane(table, lowest_bit(lanes)), 0, 2);
        __builtin_prefetch(first_steps_to_lane(table, lowest_bit(lanes)) + 64, 0, 2);
    }
}

// By its table if it may, and else by sweeps. False when memory is short.
ALWAYS_INLINE bool relax(struct block_search *search, struct block_node *node, uint64_t *lowered,
                         int64_t *budget) {
    const struct engine_task *task = &search->engine.task;
    if (!node->plane && !node->table && node->links.first == node->links.past && search->index &&
        is_as_indexed(task->graph, node->block))
        node->table = block_index_use(search->index, task->graph, node->block, budget);
    if (node->table && !node->plane && !holds_destination(search, node)) {
        *lowered = search->kernels->min_plus(node->table, &node->sides, task->flow, &node->pending);
        node->sources |= node->pending;
        if (task->has_destination)
            prefetch_first_steps(node->table, node->pending);
        *budget -= MIN_PLUS_WORK;
        return true;
    }
    bool is_blank = !node->plane;
    if (is_blank && !add_plane(search, node))
        return false;
    const struct block_costs *costs = costs_of(search, node->block);
    *lowered = search->kernels->sweep(costs, node->plane, is_blank, &node->sides, task->flow,
                                      node->side < WEST_SIDE ? ROWS : COLUMNS);
    if (holds_destination(search, node))
        read_destination(search, node);
    *budget -= SWEEP_WORK;
    return true;
}

// The landmarks' columns are chosen at the side that the node was entered by, so that they come
// from memory while it is relaxed. One that was entered inside chooses at each side that it lowers.
static bool expand(struct block_search *search, struct block_node *node, int64_t *budget) {
    const struct block_kernels *kernels = search->kernels;
    const struct block_heuristic *heuristic = &search->heuristic;
    const int32_t *records[SIDE_COUNT] = {0};
    uint32_t columns = 0;
    if (heuristic->columns) {
        UNROLLED_FOR(int side = 0; side < SIDE_COUNT; side++)
            records[side] = side_record(search->index, node->block, side);
        if (node->side != NO_SIDE)
            columns = kernels->choose_columns(heuristic, records, node->side);
    }
    uint64_t lowered;
    if (!relax(search, node, &lowered, budget))
        return false;
    node->pending = 0;
    node->key = UINT32_MAX;
    search->offering = node->links.first != node->links.past ? node : NULL;
    search->next_end = node->links.first;
    if (!lowered)
        return true;

    for (int side = 0; heuristic->columns && node->side == NO_SIDE && side < SIDE_COUNT; side++)
        if (lanes_on_side(lowered, side))
            columns |= kernels->choose_columns(heuristic, records, side);
    int32_t keys[SIDE_COUNT];
    kernels->least_keys(heuristic, records, columns, node->block, &node->sides, lowered, keys);
    if (search->engine.task.links && !link_keys_apply(search, node, records, lowered, keys, budget))
        return false;
    while (lowered) {
        int side = lowest_bit(lowered) / BLOCK_WIDTH;
        if (!offer_side(search, node, side, lanes_on_side(lowered, side), keys[side]))
            return false;
        lowered &= ~(UINT64_C(0xFFFF) << side * BLOCK_WIDTH);
    }
    return true;
}

static enum engine_status run(struct engine *engine, uint64_t until, int64_t *budget) {
    struct block_search *search = search_of(engine);
    for (;;) {
        enum engine_status status = search->offering ? offer_links(search, budget) : ENGINE_DONE;
        uint64_t key = open_list_least(&search->open);
        if (status != ENGINE_DONE || key >= until || key > engine_bound(engine))
            return status;
        if (*budget <= 0)
            return ENGINE_PAUSED;
        struct open_entry entry = open_list_pop(&search->open);
        struct block_node *node = block_node_at(search, entry.item);
        if (node->key != entry.key)
            continue;
        if (search->expansions_to_landmarks >= 0 && search->expansions_to_landmarks-- == 0)
            block_search_measure(search, engine->task.destination, &search->heuristic, budget);
        if (!expand(search, node, budget))
            return ENGINE_NO_MEMORY;
    }
}

bool block_search_watch(struct block_search *search, struct point at) {
    assert(!search->engine.task.has_destination);
    search->watches = true;
    search->engine.task.destination = at;
    search->engine.cost = NO_COST;
    struct block_node *node = reach_node(search, block_at(at));
    if (node && node->plane)
        read_destination(search, node);
    return node && (node->plane || open_node(search, node, 0, NO_SIDE));
}

bool block_search_rank_steps(struct block_search *search, size_t number, uint8_t *ranks,
                             uint32_t *costs) {
    const struct engine_task *task = &search->engine.task;
    const struct block_node *node = block_node_at(search, number);
    assert(task->flow == BACKWARD && node->plane);
    uint8_t inside[BLOCK_POSITIONS];
    struct block_costs prices;
    search->kernels->load_wide(&prices, task->graph, task->area, node->block);
    int32_t greatest = search->kernels->rank_steps(&prices, node->plane, inside);
    struct rect part = rect_overlap(block_area(node->block), task->area);
    for (struct point at = {part.x, part.y}; at.y < part.y + part.height; at.y++) {
        int32_t first = (at.y - task->area.y) * task->area.width + at.x - task->area.x;
        uint8_t *restrict row = &ranks[first];
        const uint8_t *restrict offered = &inside[position_in(node->block, at)];
        for (int32_t x = 0; x < part.width; x++)
            row[x] = MIN(row[x], offered[x]);
        const int32_t *found = &node->plane->positions[position_in(node->block, at)];
        for (int32_t x = 0; costs && x < part.width; x++)
            if (found[x] < INFINITE_COST)
                costs[first + x] = MIN(costs[first + x], (uint32_t)found[x]);
    }
    return !search->has_overflowed && greatest < INFINITE_COST - (int32_t)task->graph->dearest;
}

static enum engine_status trace(struct engine *engine, struct points *route, int64_t *budget) {
    return block_search_trace(search_of(engine), route, budget);
}

static size_t memory(const struct engine *engine) {
    const struct block_search *search = search_of(engine);
    return index_set_memory(&search->blocks) +
           slab_array_memory(&search->nodes, sizeof(struct block_node)) +
           slab_array_memory(&search->planes, sizeof(struct block_plane)) +
           ARRAY_BYTES(&search->open) + link_keys_memory(&search->link_keys);
}

static void trim(struct engine *engine) {
    struct block_search *search = search_of(engine);
    index_set_free(&search->blocks);
    slab_array_free(&search->nodes);
    slab_array_free(&search->planes);
    ARRAY_FREE(&search->open);
    link_keys_trim(&search->link_keys);
}

static uint64_t cost_at(struct engine *engine, struct point at) {
    return block_search_cost_at(search_of(engine), at);
}

const struct engine_ops BLOCK_ENGINE = {begin, add_source, run, trace, memory, trim, cost_at};
