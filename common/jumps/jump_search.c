#include "common/jumps/jump_search.h"

#include "common/graph/segments.h"
#include "common/jumps/corner_landmarks.h"

enum {
    OPEN_PER_CORNER = 8, // positions, at least
    CANDIDATES_PER_WORK = 8,
    // The slot of a candidate that `avoid` made a corner, once it has been held against landmarks.
    MEASURED_SLOT = ON_DIAGONAL - 1,
};

// Walls hide most corners from each other, and specks don't. A speck has two corners to a face, and
// even a diagonal wall only one.
static bool has_few_corners(const struct layer *layer) {
    return layer->corner_count * OPEN_PER_CORNER <= layer->open_count &&
           layer->corner_count <= layer->face_count;
}

bool jumps_suit(const struct graph *graph) {
    return graph->has_uniform_terrain && graph->rules->moves == 8 && graph->has_usual_diagonals &&
           has_few_corners(graph->shared->layer) && graph_fits_32_bits(graph);
}

static struct jump_search *search_of(const struct engine *engine) {
    return CONTAINER_OF(engine, struct jump_search, engine);
}

static uint32_t bound_of(const struct jump_search *search) {
    return (uint32_t)MIN(engine_bound(&search->engine), INFINITE_COST - 1);
}

static uint32_t octile_to_destination(const struct jump_search *search, struct point at) {
    const struct engine_task *task = &search->engine.task;
    return (uint32_t)cost_across(task->graph->cheapest, gap_between(at, task->destination));
}

// One scan may take about as long as the block engine would for a whole trip of this cost.
static int64_t scan_allowance(const struct jump_search *search, uint32_t trip_cost) {
    int64_t blocks_across = trip_cost / search->engine.task.graph->cheapest.straight / 16 + 3;
    return 20 * blocks_across * blocks_across;
}

static bool begin(struct engine *engine) {
    struct jump_search *search = search_of(engine);
    const struct engine_task *task = &engine->task;
    assert(task->has_destination && task->flow == BACKWARD);
    search->scans = KERNELS_FOR(SCAN_KERNELS, task->instructions);
    search->kernels = KERNELS_FOR(JUMP_KERNELS, task->instructions);
    search->index = (struct corner_index *)task->tables;
    search->is_measured = false;
    search->heuristic.destination = task->destination;
    search->nodes.count = search->candidates.count = search->ready.count = search->open.count = 0;
    search->first_unqueued = search->estimate = 0;
    return index_set_clear(&search->positions);
}

// The position's node, which is new if its number is the count of nodes. NOT_IN_SET when memory is
// short.
ALWAYS_INLINE uint32_t number_position(struct jump_search *search, struct point at) {
    if (!ARRAY_RESERVE(&search->nodes, search->nodes.count + 1))
        return NOT_IN_SET;
    return index_set_add(&search->positions, (uint64_t)at.y << 16 | (uint64_t)at.x);
}

// A step that ends in the group, or that passes beside it, would start from a worse source.
static unsigned directions_out_of(struct rect group, struct point at) {
    unsigned straight = (unsigned)(at.x == group.x + group.width - 1) << EAST |
                        (unsigned)(at.y == group.y + group.height - 1) << SOUTH |
                        (unsigned)(at.x == group.x) << WEST | (unsigned)(at.y == group.y) << NORTH;
    return straight | (directions_turned(straight, 1) & directions_turned(straight, 7));
}

static bool add_source(struct engine *engine, struct point at, struct rect group) {
    struct jump_search *search = search_of(engine);
    unsigned directions = directions_out_of(group, at);
    if (!directions && !point_equal(at, engine->task.destination))
        return true;
    uint32_t number = number_position(search, at);
    if (number != search->nodes.count)
        return number != NOT_IN_SET;
    search->nodes.items[search->nodes.count++] =
        (struct jump_node){.jump = {(uint16_t)at.x, (uint16_t)at.y, .slot = NO_SLOT},
                           .heuristic = octile_to_destination(search, at),
                           .parent = NO_PARENT,
                           .source_directions = (uint8_t)directions};
    return open_list_push(&search->ready, 0, number);
}

// Where a route from a position to a node ends its first run: it goes straight, and then
// diagonally.
static struct point end_of_run(struct point at, const struct jump_node *node) {
    struct point turn = diagonal_first_turn(jump_point(node->jump), at);
    return point_equal(turn, at) ? jump_point(node->jump) : turn;
}

// Of two equally cheap routes from a position, whether the one by way of node `a` is the first to
// take a step of lower rank.
static bool comes_first(const struct jump_search *search, struct point at, int32_t a, int32_t b,
                        int64_t *budget) {
    const struct jump_node *nodes = search->nodes.items;
    for (;; --*budget) {
        if (point_equal(at, jump_point(nodes[a].jump)))
            a = nodes[a].parent;
        if (point_equal(at, jump_point(nodes[b].jump)))
            b = nodes[b].parent;
        if (a == b)
            return false;
        assert(a != NO_PARENT && b != NO_PARENT);
        struct point end_a = end_of_run(at, &nodes[a]), end_b = end_of_run(at, &nodes[b]);
        int direction = direction_toward(at, end_a);
        if (direction != direction_toward(at, end_b))
            return rank_of(direction) < rank_of(direction_toward(at, end_b));
        at = steps_between(at, end_a) < steps_between(at, end_b) ? end_a : end_b;
    }
}

static unsigned directions_of(const struct jump_search *search, const struct jump_node *node) {
    if (node->parent == NO_PARENT)
        return node->source_directions;
    if (node->jump.slot == ON_DIAGONAL)
        return directions_turned(1 << EAST | 1 << SOUTH_EAST | 1 << SOUTH, 2 * node->jump.heading);
    return directions_after_jump(search->engine.task.graph, jump_point(node->jump),
                                 node->jump.heading);
}

// The destination is no node, so that lists of successors serve any. Each node tries the run to it.
static void try_destination(struct jump_search *search, int32_t number, int64_t *budget) {
    struct engine *engine = &search->engine;
    const struct jump_node *node = &search->nodes.items[number];
    struct point at = jump_point(node->jump), to = engine->task.destination;
    uint32_t onward = octile_to_destination(search, at), cost = node->cost + onward;
    if (node->heuristic > onward || cost > bound_of(search))
        return;
    if (onward && (!has_bit(directions_of(search, node), direction_toward(at, to)) ||
                   !graph_turn_is_clear(engine->task.graph, at, diagonal_first_turn(at, to), to)))
        return;
    if (cost < engine->cost || comes_first(search, to, number, search->last_node, budget))
        search->last_node = number;
    engine->cost = cost;
}

// Takes them from the index where it can, and else scans, and leaves the result there.
static enum engine_status find_successors(struct jump_search *search, const struct jump_node *node,
                                          struct jumps_from *successors, int64_t *budget) {
    const struct graph *graph = search->engine.task.graph;
    struct jump jump = node->jump;
    bool is_indexed = jump.slot < MEASURED_SLOT;
    struct jump_list list =
        is_indexed ? corner_list(search->index, jump, jump.heading) : (struct jump_list){0};
    if (list.jumps &&
        !(graph->avoided.count &&
          graph_avoids(graph, box_rect(details_of(search->index, jump)->boxes[jump.heading])))) {
        successors->jumps = list.jumps;
        successors->count = list.count;
        for (size_t i = 0; i < MIN(list.count, ROOM_IN_CORNER); i++) { // one of them is likely next
            __builtin_prefetch(corner_of(search->index, list.jumps[i]));
            __builtin_prefetch(&corner_of(search->index, list.jumps[i])->room[ROOM_IN_CORNER - 1]);
        }
        return ENGINE_DONE;
    }
    struct jump_scan *scan = &search->scan;
    enum scan_use use = is_indexed && !list.jumps ? SCAN_TO_KEEP : SCAN_TO_USE_ONCE;
    enum engine_status status =
        search->scans->successors(scan, graph, jump_point(jump), directions_of(search, node), use,
                                  search->index ? NULL : &search->engine.task.destination,
                                  scan_allowance(search, node->cost + node->heuristic), budget);
    if (status == ENGINE_DONE && search->index)
        search->kernels->resolve(search->index->chunks, scan);
    if (status == ENGINE_DONE && use == SCAN_TO_KEEP && !graph_avoids(graph, box_rect(scan->box)))
        corner_index_add_list(search->index, jump, jump.heading, scan);
    successors->jumps = scan->items;
    successors->count = scan->count;
    return status;
}

static enum engine_status measure(struct jump_search *search, struct point at, uint32_t trip_cost,
                                  struct corner_distances *distances, int64_t *budget) {
    return corner_landmarks_measure(search->index, search->engine.task.graph->shared, at,
                                    &search->scan, scan_allowance(search, trip_cost), distances,
                                    budget);
}

ALWAYS_INLINE bool visit(struct jump_search *search, int32_t parent, struct candidate candidate,
                         int64_t *budget) {
    uint32_t number = number_position(search, jump_point(candidate.jump));
    if (number == NOT_IN_SET)
        return false;
    struct jump_node *node = &search->nodes.items[number];
    if (number == search->nodes.count) {
        *node = (struct jump_node){candidate.jump, candidate.cost,
                                   candidate.estimate - candidate.cost, .parent = parent};
        search->nodes.count++;
        return open_list_push(&search->ready, candidate.cost, number);
    }
    assert(candidate.cost >= node->cost);
    if (candidate.cost == node->cost &&
        comes_first(search, jump_point(node->jump), parent, node->parent, budget)) {
        assert(open_list_least(&search->ready) <= node->cost);
        node->jump = candidate.jump;
        node->parent = parent;
    }
    return true;
}

// The heuristic must be the same function at every node, or a node might be expanded before a
// parent.
static enum engine_status measure_candidate(struct jump_search *search, struct candidate *candidate,
                                            int64_t *budget) {
    struct corner_distances distances;
    enum engine_status status =
        measure(search, jump_point(candidate->jump), candidate->estimate, &distances, budget);
    if (status == ENGINE_DONE) {
        int32_t bound = search->kernels->bound(&distances, &search->heuristic.at_destination);
        candidate->estimate = MAX(candidate->estimate, candidate->cost + (uint32_t)bound);
        candidate->jump.slot = MEASURED_SLOT;
    }
    return status;
}

// Visits those of a node's candidates whose estimate has come up.
ALWAYS_INLINE enum engine_status take_candidates(struct jump_search *search, uint32_t number,
                                                 int64_t *budget) {
    const struct jump_node *node = &search->nodes.items[number];
    struct candidate *first = &search->candidates.items[node->first_candidate];
    struct candidate *end = first + node->candidate_count;
    uint32_t least = UINT32_MAX;
    for (struct candidate *candidate = first; candidate < end;) {
        if (candidate->estimate > search->estimate) {
            least = MIN(least, candidate->estimate);
            candidate++;
        } else if (candidate->jump.slot == NO_SLOT && search->engine.task.has_landmarks) {
            enum engine_status status = measure_candidate(search, candidate, budget);
            if (status != ENGINE_DONE)
                return status;
        } else {
            if (!visit(search, (int32_t)number, *candidate, budget))
                return ENGINE_NO_MEMORY;
            *candidate = *--end;
        }
    }
    search->nodes.items[number].candidate_count = (uint32_t)(end - first);
    search->nodes.items[number].least_estimate = least;
    return ENGINE_DONE;
}

static enum engine_status expand(struct jump_search *search, uint32_t number, int64_t *budget) {
    const struct engine_task *task = &search->engine.task;
    struct jump_node *node = &search->nodes.items[number];
    try_destination(search, (int32_t)number, budget);
    enum engine_status status = ENGINE_DONE;
    if (task->has_landmarks && !search->is_measured) {
        search->is_measured = true;
        status = measure(search, task->destination, node->heuristic,
                         &search->heuristic.at_destination, budget);
    }
    struct jumps_from successors = {jump_point(node->jump), task->graph->cheapest,
                                    .distances =
                                        task->has_landmarks ? search->index->distances : NULL};
    if (status != ENGINE_DONE ||
        (status = find_successors(search, node, &successors, budget)) != ENGINE_DONE)
        return status;
    if (!ARRAY_RESERVE(&search->candidates, search->candidates.count + successors.count + 1))
        return ENGINE_NO_MEMORY;
    node->first_candidate = (uint32_t)search->candidates.count;
    node->candidate_count = (uint32_t)search->kernels->rate(
        &successors, &search->heuristic, node->cost, bound_of(search),
        &search->candidates.items[node->first_candidate]);
    search->candidates.count += node->candidate_count;
    *budget -= 3 + (int64_t)successors.count / CANDIDATES_PER_WORK;
    return take_candidates(search, number, budget);
}

static bool queue_node(struct jump_search *search, uint32_t number) {
    const struct jump_node *node = &search->nodes.items[number];
    return !node->candidate_count || open_list_push(&search->open, node->least_estimate, number);
}

// Goes on to the least estimate that is left, and takes every candidate that has it.
static enum engine_status raise_estimate(struct jump_search *search, int64_t *budget) {
    search->estimate = (uint32_t)open_list_least(&search->open);
    while (open_list_least(&search->open) == search->estimate) {
        uint32_t number = open_list_pop(&search->open).item;
        *budget -= search->nodes.items[number].candidate_count / 32;
        enum engine_status status = take_candidates(search, number, budget);
        if (status != ENGINE_DONE)
            return status;
        if (!queue_node(search, number))
            return ENGINE_NO_MEMORY;
    }
    --*budget;
    return ENGINE_DONE;
}

static enum engine_status run(struct engine *engine, uint64_t until, int64_t *budget) {
    struct jump_search *search = search_of(engine);
    enum engine_status status = ENGINE_DONE;
    while (status == ENGINE_DONE) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        if (search->ready.count) {
            status = expand(search, open_list_pop(&search->ready).item, budget);
            continue;
        }
        if (search->estimate >= bound_of(search))
            break;
        *budget -= (int64_t)(search->nodes.count - search->first_unqueued) / CANDIDATES_PER_WORK;
        while (search->first_unqueued < search->nodes.count)
            if (!queue_node(search, (uint32_t)search->first_unqueued++))
                return ENGINE_NO_MEMORY;
        uint64_t next = open_list_least(&search->open);
        if (next >= until || next > bound_of(search))
            break;
        status = raise_estimate(search, budget);
    }
    return status;
}

static enum engine_status trace(struct engine *engine, struct points *route, int64_t *budget) {
    struct jump_search *search = search_of(engine);
    for (; search->last_node != NO_PARENT; --*budget) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        const struct jump_node *node = &search->nodes.items[search->last_node];
        struct point to = jump_point(node->jump);
        if (!segments_extend(route, diagonal_first_turn(to, route->items[route->count - 1])) ||
            !segments_extend(route, to))
            return ENGINE_NO_MEMORY;
        search->last_node = node->parent;
    }
    return ENGINE_DONE;
}

static size_t memory(const struct engine *engine) {
    const struct jump_search *search = search_of(engine);
    return index_set_memory(&search->positions) + ARRAY_BYTES(&search->nodes) +
           ARRAY_BYTES(&search->candidates) + ARRAY_BYTES(&search->ready) +
           ARRAY_BYTES(&search->open) + ARRAY_BYTES(&search->scan);
}

static void trim(struct engine *engine) {
    struct jump_search *search = search_of(engine);
    index_set_free(&search->positions);
    ARRAY_FREE(&search->nodes);
    ARRAY_FREE(&search->candidates);
    ARRAY_FREE(&search->ready);
    ARRAY_FREE(&search->open);
    ARRAY_FREE(&search->scan);
}

const struct engine_ops JUMP_ENGINE = {begin, add_source, run, trace, memory, trim, NULL};
