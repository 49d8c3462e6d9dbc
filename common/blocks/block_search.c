#include "common/blocks/block_search.h"

enum {
    // Measuring the destination against the landmarks takes about three expansions. A trip of fewer
    // steps than this gets that many more to end without them.
    SHORT_TRIP_STEPS = 24,
    SHORT_TRIP_EXPANSIONS = 8,
    SLACK_STEPS = 12, // see block_heuristic
    TRACED_STEPS_PER_WORK = 4,
};

static struct block_search *search_of(const struct engine *engine) {
    return CONTAINER_OF(engine, struct block_search, engine);
}

static uint64_t key_of_block(struct point block) {
    return (uint64_t)block.y << 16 | (uint64_t)block.x;
}

// Nodes move when one is added. NULL when memory is short.
static struct block_node *reach_node(struct block_search *search, struct point block) {
    uint32_t number = index_set_add(&search->blocks, key_of_block(block));
    if (number < search->nodes.count)
        return &search->nodes.items[number];
    if (number == NOT_IN_SET || !ARRAY_RESERVE(&search->nodes, number + 1))
        return NULL;
    struct block_node *node = &search->nodes.items[search->nodes.count++];
    fill_infinite(node->sides.lanes, LANE_COUNT);
    node->pending = node->sources = 0;
    node->table = NULL;
    node->block = block;
    node->plane = 0;
    node->key = UINT32_MAX;
    return node;
}

static struct block_plane *plane_of(const struct block_search *search,
                                    const struct block_node *node) {
    return node->plane ? &search->planes.items[node->plane - 1] : NULL;
}

// Makes the node one that is swept. NULL when memory is short.
static struct block_plane *give_plane(struct block_search *search, struct block_node *node) {
    if (!node->plane) {
        if (!ARRAY_RESERVE(&search->planes, search->planes.count + 1))
            return NULL;
        node->plane = (uint32_t)++search->planes.count;
        fill_infinite(plane_of(search, node)->positions, BLOCK_POSITIONS);
    }
    return plane_of(search, node);
}

static bool open_node(struct block_search *search, struct block_node *node, uint32_t key,
                      enum axis axis) {
    if (key >= node->key)
        return true;
    node->key = key;
    node->axis = axis;
    return open_list_push(&search->open, key, (uint32_t)(node - search->nodes.items));
}

static const struct block_costs *costs_of(struct block_search *search, struct point block) {
    const struct engine_task *task = &search->engine.task;
    if (!point_equal(search->loaded, block))
        search->kernels->load(&search->costs, task->graph, task->area, block);
    search->loaded = block;
    return &search->costs;
}

static bool begin(struct engine *engine) {
    struct block_search *search = search_of(engine);
    const struct engine_task *task = &engine->task;
    assert(graph_fits_32_bits(task->graph));
    search->kernels = block_kernels_for(task->instructions);
    search->index = (struct block_index *)task->tables;
    struct step_cost least = task->has_destination ? task->graph->least : (struct step_cost){0};
    search->heuristic.destination = task->destination;
    search->heuristic.straight = (int32_t)least.straight;
    search->heuristic.diagonal = (int32_t)least.diagonal;
    search->heuristic.columns = 0;
    search->expansions_to_landmarks =
        task->has_destination && task->has_landmarks ? SHORT_TRIP_EXPANSIONS : -1;
    search->watches = task->has_destination;
    search->nodes.count = search->planes.count = search->open.count = 0;
    search->loaded = (struct point){-1, -1};
    search->traced_cost = -1;
    return index_set_clear(&search->blocks);
}

static bool add_source(struct engine *engine, struct point at, struct rect group) {
    (void)group;
    struct block_search *search = search_of(engine);
    const struct engine_task *task = &engine->task;
    struct block_node *node = reach_node(search, block_at(at));
    struct block_plane *plane = node ? give_plane(search, node) : NULL;
    if (!plane)
        return false;
    plane->positions[position_in(node->block, at)] = 0;
    if (task->has_destination && steps_between(at, task->destination) >= SHORT_TRIP_STEPS)
        search->expansions_to_landmarks = MIN(search->expansions_to_landmarks, 0);
    return open_node(search, node, 0, ROWS); // at once, so that no plane stays unswept
}

// The landmarks know the sides of the destination's block, and sweeps give the ways between.
static void use_landmarks(struct block_search *search, int64_t *budget) {
    const struct engine_task *task = &search->engine.task;
    struct point block = block_at(task->destination);
    struct block_costs costs;
    search->kernels->load(&costs, task->graph->unavoided, task->area, block);
    struct block_sides ways[2];
    for (enum flow flow = FORWARD; flow <= BACKWARD; flow++) {
        struct block_plane plane;
        fill_infinite(plane.positions, BLOCK_POSITIONS);
        fill_infinite(ways[flow].lanes, LANE_COUNT);
        plane.positions[position_in(block, task->destination)] = 0;
        search->kernels->sweep(&costs, &plane, &ways[flow], flow, ROWS);
    }
    const int32_t *records[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        records[side] = side_record(search->index, block, side);
    struct block_heuristic *heuristic = &search->heuristic;
    heuristic->columns = search->index->columns;
    heuristic->slack =
        (int32_t)MIN((uint64_t)task->graph->dearest * SLACK_STEPS * 5 / 7, INFINITE_COST);
    search->kernels->measure(heuristic->at_destination, heuristic->columns, records, ways);
    *budget -= 2 * SWEEP_WORK;
}

// Passes a side's lowered lanes on to the block across it.
static bool offer_side(struct block_search *search, uint32_t number, int side, unsigned lowered) {
    struct point next = block_across(search->nodes.items[number].block, side);
    if (next.x < 0 || next.y < 0)
        return true;
    struct block_node *neighbour = reach_node(search, next);
    if (!neighbour)
        return false;
    const struct block_node *node = &search->nodes.items[number];
    memcpy(&neighbour->sides.lanes[(side ^ 1) * BLOCK_WIDTH],
           &node->sides.lanes[side * BLOCK_WIDTH], BLOCK_WIDTH * sizeof *node->sides.lanes);
    neighbour->pending |= (uint64_t)lowered << (side ^ 1) * BLOCK_WIDTH;
    const int32_t *record =
        search->heuristic.columns ? side_record(search->index, node->block, side) : NULL;
    int32_t key = search->kernels->least_key(&search->heuristic, record, node->block, side,
                                             &node->sides, lowered);
    return open_node(search, neighbour, (uint32_t)key, side / 2);
}

static bool holds_destination(const struct block_search *search, const struct block_node *node) {
    return search->watches && point_equal(node->block, block_at(search->engine.task.destination));
}

static void read_destination(struct block_search *search, const struct block_node *node) {
    const struct engine_task *task = &search->engine.task;
    int32_t cost = plane_of(search, node)->positions[position_in(node->block, task->destination)];
    search->engine.cost =
        cost < INFINITE_COST && (uint64_t)cost <= task->cost_limit ? (uint64_t)cost : NO_COST;
}

static bool expand(struct block_search *search, uint32_t number, int64_t *budget) {
    const struct engine_task *task = &search->engine.task;
    struct block_node *node = &search->nodes.items[number];
    if (!node->plane && !node->table && search->index &&
        !graph_avoids(task->graph, block_area(node->block)))
        node->table = block_index_use(search->index, task->graph, node->block, budget);
    uint64_t lowered;
    if (node->table && !node->plane && !holds_destination(search, node)) {
        lowered = search->kernels->min_plus(node->table, search->index->shift, &node->sides,
                                            task->flow, &node->pending);
        node->sources |= node->pending;
        *budget -= MIN_PLUS_WORK;
    } else {
        struct block_plane *plane = give_plane(search, node);
        if (!plane)
            return false;
        lowered = search->kernels->sweep(costs_of(search, node->block), plane, &node->sides,
                                         task->flow, node->axis);
        if (holds_destination(search, node))
            read_destination(search, node);
        *budget -= SWEEP_WORK;
    }
    node->pending = 0;
    node->key = UINT32_MAX;
    while (lowered) {
        int side = lowest_bit(lowered) / BLOCK_WIDTH;
        if (!offer_side(search, number, side, lanes_on_side(lowered, side)))
            return false;
        lowered &= ~(UINT64_C(0xFFFF) << side * BLOCK_WIDTH);
    }
    return true;
}

static enum engine_status run(struct engine *engine, uint64_t until, int64_t *budget) {
    struct block_search *search = search_of(engine);
    while (open_list_least(&search->open) < until &&
           open_list_least(&search->open) <= engine_bound(engine)) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        struct open_entry entry = open_list_pop(&search->open);
        if (search->nodes.items[entry.item].key != entry.key)
            continue;
        if (search->expansions_to_landmarks >= 0 && search->expansions_to_landmarks-- == 0)
            use_landmarks(search, budget);
        if (!expand(search, entry.item, budget))
            return ENGINE_NO_MEMORY;
    }
    return ENGINE_DONE;
}

bool block_search_watch(struct block_search *search, struct point at) {
    assert(!search->engine.task.has_destination);
    search->watches = true;
    search->engine.task.destination = at;
    search->engine.cost = NO_COST;
    struct block_node *node = reach_node(search, block_at(at));
    if (node && node->plane)
        read_destination(search, node);
    return node && (node->plane || open_node(search, node, 0, ROWS));
}

bool block_search_rank_steps(struct block_search *search, size_t number, uint8_t *ranks) {
    const struct engine_task *task = &search->engine.task;
    const struct block_node *node = &search->nodes.items[number];
    assert(task->flow == BACKWARD && node->plane);
    uint8_t inside[BLOCK_POSITIONS];
    int32_t greatest =
        search->kernels->rank_steps(costs_of(search, node->block), plane_of(search, node), inside);
    struct rect part = rect_overlap(block_area(node->block), task->area);
    for (struct point at = {part.x, part.y}; at.y < part.y + part.height; at.y++) {
        uint8_t *restrict row =
            &ranks[(at.y - task->area.y) * task->area.width + at.x - task->area.x];
        const uint8_t *restrict offered = &inside[position_in(node->block, at)];
        for (int32_t x = 0; x < part.width; x++)
            row[x] = MIN(row[x], offered[x]);
    }
    return greatest < INFINITE_COST - (int32_t)task->graph->dearest;
}

// ---- Tracing the canonical route
//
// A position on a side is in two or four blocks, and its first step is the least that any of them
// gives. From there the route stays in that block until it meets a side again.

// A first step, and the block that gave it.
struct lead {
    int rank; // NO_STEP if there is none
    const struct block_node *node;
    uint64_t lanes; // by table: the sources to which cheapest routes begin with this step
};

static bool is_on_side(int position) {
    return (unsigned)(position % BLOCK_WIDTH - 1) >= BLOCK_WIDTH - 2 ||
           (unsigned)(position / BLOCK_WIDTH - 1) >= BLOCK_WIDTH - 2;
}

static int lane_at(int position) {
    int x = position % BLOCK_WIDTH, y = position / BLOCK_WIDTH;
    return y % BLOCK_PITCH == 0 ? y / BLOCK_PITCH * BLOCK_WIDTH + x
                                : (WEST_SIDE + x / BLOCK_PITCH) * BLOCK_WIDTH + y;
}

static int step_by_plane(const struct block_search *search, const struct block_node *node,
                         struct point at, int32_t cost) {
    const struct graph *graph = search->engine.task.graph;
    const int32_t *costs = plane_of(search, node)->positions;
    for (int rank = 0; rank < (int)graph->rules->moves; rank++) {
        int direction = STEP_ORDER[rank];
        struct point next = point_along(at, direction, 1);
        if (!rect_contains(block_area(node->block), next))
            continue;
        int32_t saved = cost - costs[position_in(node->block, next)];
        if (saved >= (int32_t)cost_toward(graph->cheapest, direction) &&
            saved == (int32_t)cost_toward(graph_cost(graph, next), direction) &&
            (direction % 2 == 0 || has_bit(graph_moves(graph, at), direction)))
            return rank;
    }
    return NO_STEP;
}

ALWAYS_INLINE int step_toward(const struct block_ways *ways, int position) {
    return ways->first_steps[position / 2] >> position % 2 * 4 & 7;
}

// The least first step toward any of the lanes. Those that take another are dropped.
ALWAYS_INLINE int step_by_table(const struct block_table *table, int position, uint64_t *lanes) {
    int least = NO_STEP;
    uint64_t agreeing = 0;
    for (uint64_t left = *lanes; left; left &= left - 1) {
        int rank = step_toward(block_ways_to(table, lowest_bit(left)), position);
        agreeing =
            (agreeing & -(uint64_t)(rank >= least)) | (left & -left & -(uint64_t)(rank <= least));
        least = MIN(least, rank);
    }
    *lanes = agreeing;
    return least;
}

// The sources that a cheapest route from a position on a side can lead to.
static uint64_t cheapest_sources(const struct block_search *search, const struct block_node *node,
                                 int position, int32_t cost) {
    int from = lane_at(position), shift = search->index->shift;
    uint64_t lanes = 0;
    for (uint64_t left = node->sources; left; left &= left - 1) {
        int32_t way = block_ways_to(node->table, lowest_bit(left))->costs[from];
        bool is_cheapest = (way << shift == cost - node->sides.lanes[lowest_bit(left)]) &
                           (way != 0) & (way != NO_PRICE);
        lanes |= left & -left & -(uint64_t)is_cheapest;
    }
    return lanes;
}

static struct lead find_lead(const struct block_search *search, struct point at, int32_t cost) {
    struct lead best = {.rank = NO_STEP};
    struct point last = block_at(at),
                 first = block_at((struct point){MAX(at.x - 1, 0), MAX(at.y - 1, 0)});
    for (struct point block = first; block.y <= last.y; block.y++) {
        for (block.x = first.x; block.x <= last.x; block.x++) {
            uint32_t number = index_set_find(&search->blocks, key_of_block(block));
            if (number == NOT_IN_SET)
                continue;
            struct lead lead = {NO_STEP, &search->nodes.items[number], 0};
            if (lead.node->plane) {
                lead.rank = step_by_plane(search, lead.node, at, cost);
            } else if (lead.node->sources) {
                lead.lanes = cheapest_sources(search, lead.node, position_in(block, at), cost);
                lead.rank = step_by_table(lead.node->table, position_in(block, at), &lead.lanes);
            }
            if (lead.rank < best.rank)
                best = lead;
        }
    }
    assert(best.node);
    return best;
}

// The end of a route that is being traced, with room for more turning points after it.
struct pen {
    struct point *end;
    int rank; // of the step that led there
};

ALWAYS_INLINE void take_step(struct pen *pen, struct point *at, int rank) {
    *at = point_along(*at, STEP_ORDER[rank], 1);
    pen->end += rank != pen->rank;
    *pen->end = *at;
    pen->rank = rank;
}

// Follows a lead to a side or a source, and returns the cost there.
static int32_t follow(const struct block_search *search, struct lead lead, struct pen *pen) {
    const struct block_node *node = lead.node;
    for (struct point at = *pen->end;;) {
        take_step(pen, &at, lead.rank);
        int position = position_in(node->block, at);
        if (node->plane) {
            int32_t cost = plane_of(search, node)->positions[position];
            if (!cost || is_on_side(position))
                return cost;
            lead.rank = step_by_plane(search, node, at, cost);
        } else {
            if (is_on_side(position))
                return node->sides.lanes[lane_at(position)];
            lead.rank = step_by_table(node->table, position, &lead.lanes);
        }
        assert(lead.rank != NO_STEP);
    }
}

static enum engine_status trace(struct engine *engine, struct points *route, int64_t *budget) {
    struct block_search *search = search_of(engine);
    if (search->traced_cost < 0) {
        search->traced_cost = (int32_t)engine->cost;
        search->traced_rank = NO_STEP;
    }
    while (search->traced_cost > 0) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        if (!ARRAY_RESERVE(route, route->count + BLOCK_POSITIONS))
            return ENGINE_NO_MEMORY;
        struct pen pen = {&route->items[route->count - 1], search->traced_rank};
        struct point from = *pen.end;
        search->traced_cost = follow(search, find_lead(search, from, search->traced_cost), &pen);
        search->traced_rank = pen.rank;
        route->count = (size_t)(pen.end - route->items) + 1;
        *budget -= 1 + steps_between(from, *pen.end) / TRACED_STEPS_PER_WORK;
    }
    return ENGINE_DONE;
}

static size_t memory(const struct engine *engine) {
    const struct block_search *search = search_of(engine);
    return index_set_memory(&search->blocks) + ARRAY_BYTES(&search->nodes) +
           ARRAY_BYTES(&search->planes) + ARRAY_BYTES(&search->open);
}

static void trim(struct engine *engine) {
    struct block_search *search = search_of(engine);
    index_set_free(&search->blocks);
    ARRAY_FREE(&search->nodes);
    ARRAY_FREE(&search->planes);
    ARRAY_FREE(&search->open);
}

const struct engine_ops BLOCK_ENGINE = {begin, add_source, run, trace, memory, trim};
