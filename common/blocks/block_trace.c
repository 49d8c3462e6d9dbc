// Reads the canonical route off a finished block search.
//
// A position on a side is in two or four blocks, and its first step is the least that any of them
// gives. From there the route stays in that block until it meets a side again. A swept block gives
// its step by the costs of its positions. A block with a table gives the least step toward any of
// the lanes that a cheapest route can leave by, and those narrow down as the route goes on.
#include "common/blocks/block_search.h"

enum { STEPS_PER_WORK = 4 };

// By rank.
static const int8_t POSITION_STEPS[DIRECTION_COUNT] = {1,
                                                       BLOCK_WIDTH,
                                                       -1,
                                                       -BLOCK_WIDTH,
                                                       BLOCK_WIDTH + 1,
                                                       BLOCK_WIDTH - 1,
                                                       -BLOCK_WIDTH - 1,
                                                       -BLOCK_WIDTH + 1};

static bool is_on_side(unsigned position) {
    return ((position + 1) & (BLOCK_WIDTH - 2)) == 0 ||
           position - BLOCK_WIDTH >= BLOCK_POSITIONS - 2 * BLOCK_WIDTH;
}

static unsigned lane_at(unsigned position) {
    unsigned x = position % BLOCK_WIDTH, y = position / BLOCK_WIDTH;
    bool is_on_row = y == 0 || y == BLOCK_PITCH;
    return is_on_row ? y % 2 * BLOCK_WIDTH + x : (WEST_SIDE + x % 2) * BLOCK_WIDTH + y;
}

static struct point point_of(const struct block_node *node, unsigned position) {
    struct point origin = block_origin(node->block);
    return (struct point){origin.x + (int32_t)(position % BLOCK_WIDTH),
                          origin.y + (int32_t)(position / BLOCK_WIDTH)};
}

// The ranks of the steps from a position that stay inside its block, a bit for each.
ALWAYS_INLINE unsigned ranks_inside(unsigned position) {
    enum { EASTWARD = 0x91, SOUTHWARD = 0x32, WESTWARD = 0x64, NORTHWARD = 0xC8 };
    unsigned x = position % BLOCK_WIDTH, y = position / BLOCK_WIDTH;
    return 0xFF & ~((x == BLOCK_PITCH) * EASTWARD | (y == BLOCK_PITCH) * SOUTHWARD |
                    (x == 0) * WESTWARD | (y == 0) * NORTHWARD);
}

// Few steps save as much as the cheapest would cost, and only those are priced.
static int step_by_plane(const struct block_search *search, const struct block_node *node,
                         unsigned position, int32_t cost) {
    const struct graph *graph = search->engine.task.graph;
    const int32_t *costs = node->plane->positions;
    unsigned ranks = 0;
    UNROLLED_FOR(int rank = 0; rank < DIRECTION_COUNT; rank++) {
        uint32_t least = STEP_ORDER[rank] % 2 ? graph->cheapest.diagonal : graph->cheapest.straight;
        ranks |= (unsigned)(costs[(uint8_t)((int)position + POSITION_STEPS[rank])] <=
                            cost - (int32_t)least)
                 << rank;
    }
    struct point at = point_of(node, position);
    for (ranks &= ranks_inside(position) & ((1U << graph->rules->moves) - 1); ranks;
         ranks &= ranks - 1) {
        int rank = lowest_bit(ranks), direction = STEP_ORDER[rank];
        int32_t saved = cost - costs[(int)position + POSITION_STEPS[rank]];
        // Without fences, a position beside a reached one is open if it is reached.
        int32_t beside = costs[(int)position + STEPS[direction].x] |
                         costs[(int)position + STEPS[direction].y * BLOCK_WIDTH];
        if (saved ==
                (int32_t)cost_toward(graph_cost(graph, point_along(at, direction, 1)), direction) &&
            (graph->fences ? has_bit(graph_moves(graph, at, false), direction)
                           : beside < INFINITE_COST))
            return rank;
    }
    return NO_STEP;
}

ALWAYS_INLINE int step_toward(const uint8_t *first_steps, unsigned position) {
    return first_steps[position / 2] >> position % 2 * 4 & 7;
}

// The least first step toward any of the lanes. Those that take another are dropped.
ALWAYS_INLINE int step_by_table(const struct block_table *table, unsigned position,
                                uint64_t *lanes) {
    uint64_t agreeing = 0;
    int least = NO_STEP;
    for (uint64_t left = *lanes; left; left &= left - 1) {
        const uint8_t *first_steps = first_steps_to_lane(table, lowest_bit(left));
        __builtin_prefetch(&first_steps[(position / 2) ^ 64]); // the row's other cache line
        int rank = step_toward(first_steps, position);
        agreeing =
            (agreeing & -(uint64_t)(rank >= least)) | (left & -left & -(uint64_t)(rank <= least));
        least = MIN(least, rank);
    }
    *lanes = agreeing;
    return least;
}

// Those of some lanes that a cheapest route from a position on a side can lead to.
static uint64_t cheapest_lanes(const struct block_node *node, uint64_t lanes, unsigned position,
                               int32_t cost) {
    unsigned from = lane_at(position);
    int shift = node->table->prices.shift;
    uint64_t cheapest = 0;
    for (; lanes; lanes &= lanes - 1) {
        int32_t way = costs_to_lane(node->table, lowest_bit(lanes))[from];
        bool is_cheapest = (way << shift == cost - node->sides.lanes[lowest_bit(lanes)]) &
                           ((uint16_t)(way - 1) < NO_PRICE - 1);
        cheapest |= lanes & -lanes & -(uint64_t)is_cheapest;
    }
    return cheapest;
}

static struct first_step first_step_in(const struct block_search *search,
                                       const struct block_node *node, struct point at) {
    const struct block_tracer *tracer = &search->tracer;
    unsigned position = (unsigned)position_in(node->block, at);
    if (node->plane)
        return (struct first_step){node, 0, step_by_plane(search, node, position, tracer->cost)};
    struct first_step step = {node, node->sources, NO_STEP};
    for (size_t i = 0; i < tracer->step_count; i++)
        step.lanes = tracer->steps[i].node == node ? tracer->steps[i].lanes : step.lanes;
    if (step.lanes && (step.lanes = cheapest_lanes(node, step.lanes, position, tracer->cost)))
        step.rank = step_by_table(node->table, position, &step.lanes);
    return step;
}

// Leaves the tracer with the first steps of the least rank. There are two only for a step along a
// side, and none where the route takes a link.
static void find_first_steps(struct block_search *search, struct point at) {
    struct first_step best[COUNT_OF(search->tracer.steps)] = {{.rank = NO_STEP}};
    size_t count = 0;
    struct point first = block_at((struct point){MAX(at.x - 1, 0), MAX(at.y - 1, 0)}),
                 last = block_at(at);
    for (struct point block = first; block.y <= last.y; block.y++) {
        for (block.x = first.x; block.x <= last.x; block.x++) {
            uint32_t number = index_set_find(&search->blocks, block_key(block));
            if (number == NOT_IN_SET)
                continue;
            struct first_step step = first_step_in(search, block_node_at(search, number), at);
            count = step.rank < best[0].rank ? 0 : count;
            if (step.rank <= best[0].rank && step.rank != NO_STEP) {
                assert(count < COUNT_OF(best));
                best[count++] = step;
            }
        }
    }
    assert(count || search->engine.task.graph->links);
    memcpy(search->tracer.steps, best, sizeof best);
    search->tracer.step_count = count;
}

// The part of a route that lies in one block, as the positions at which its segments end.
struct block_segments {
    uint8_t ends[BLOCK_POSITIONS];
    size_t last;
    int rank;
};

ALWAYS_INLINE unsigned take_step(struct block_segments *segments, unsigned position, int rank) {
    assert(rank < DIRECTION_COUNT);
    position += (unsigned)POSITION_STEPS[rank];
    segments->last += rank != segments->rank;
    segments->ends[segments->last] = (uint8_t)position;
    segments->rank = rank;
    return position;
}

// These follow a first step to a side, a source or a link, and return the cost there.

static int32_t follow_plane(const struct block_search *search, struct first_step step,
                            unsigned position, struct block_segments *segments) {
    for (;;) {
        position = take_step(segments, position, step.rank);
        int32_t cost = step.node->plane->positions[position];
        if (!cost || is_on_side(position) ||
            (step.rank = step_by_plane(search, step.node, position, cost)) == NO_STEP)
            return cost;
    }
}

// The lanes mostly agree on a step, which is quicker to see than which step is the least.
static int32_t follow_table(struct first_step *step, unsigned position,
                            struct block_segments *restrict segments) {
    const struct block_table *table = step->node->table;
    position = take_step(segments, position, step->rank);
    while (!is_on_side(position)) {
        const uint8_t *rows[LANE_COUNT];
        size_t count = 0;
        for (uint64_t left = step->lanes; left; left &= left - 1)
            rows[count++] = first_steps_to_lane(table, lowest_bit(left));
        assert(count);
        for (bool agree = true; agree && !is_on_side(position);) {
            unsigned first = rows[0][position / 2], differences = 0;
            for (size_t i = 1; i < count; i++)
                differences |= rows[i][position / 2] ^ first;
            agree = !(differences >> position % 2 * 4 & 7);
            position = take_step(segments, position,
                                 agree ? step_toward(rows[0], position)
                                       : step_by_table(table, position, &step->lanes));
        }
    }
    return step->node->sides.lanes[lane_at(position)];
}

enum engine_status block_search_trace(struct block_search *search, struct points *route,
                                      int64_t *budget) {
    struct block_tracer *tracer = &search->tracer;
    if (!tracer->has_begun)
        *tracer = (struct block_tracer){
            true, (int32_t)block_search_cost_at(search, route->items[0]), .rank = NO_STEP};
    while (tracer->cost > 0) {
        if (*budget <= 0)
            return ENGINE_PAUSED;
        if (!ARRAY_RESERVE(route, route->count + BLOCK_POSITIONS))
            return ENGINE_NO_MEMORY;
        struct point from = route->items[route->count - 1];
        find_first_steps(search, from);
        if (!tracer->step_count)
            break;
        struct first_step *step = &tracer->steps[0];
        unsigned position = (unsigned)position_in(step->node->block, from);
        struct block_segments segments;
        segments.ends[segments.last = 0] = (uint8_t)position;
        segments.rank = tracer->rank;
        tracer->cost = step->node->plane ? follow_plane(search, *step, position, &segments)
                                         : follow_table(step, position, &segments);
        tracer->rank = segments.rank;
        route->count--;
        for (size_t i = 0; i <= segments.last; i++)
            route->items[route->count++] = point_of(step->node, segments.ends[i]);
        *budget -= 1 + steps_between(from, route->items[route->count - 1]) / STEPS_PER_WORK;
    }
    tracer->has_begun = false;
    return ENGINE_DONE;
}
