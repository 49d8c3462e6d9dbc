// The queries about many positions at once: reach, costs and field.
#include "common/graph/segments.h"
#include "common/search/steps.h"

// ---- reach

static enum progress begin_reach(struct solver *solver) {
    const struct graph *graph = graph_of(solver);
    struct engine *engine = &solver->search.tiles.engine;
    struct point from = to_local(solver, solver->query->from);
    *engine = (struct engine){
        {graph, tiles_local_bounds(graph->base), FORWARD, .cost_limit = solver->query->max_cost},
        NO_COST};
    return done_unless_out_of_memory(
        solver,
        TILE_ENGINE.begin(engine) && (!graph_is_open(graph, from) ||
                                      TILE_ENGINE.add_source(engine, from, rect_of_point(from))));
}

static enum progress list_reached(struct solver *solver) {
    struct answer *answer = &solver->answer;
    for (struct reached next;;) {
        enum engine_status status = tile_search_settle(&solver->search.tiles, NO_COST, &next.at,
                                                       &next.cost, &solver->budget);
        if (status == ENGINE_PAUSED)
            return PROGRESS_PAUSED;
        if (status != ENGINE_DONE || next.cost == NO_COST)
            return done_unless_out_of_memory(solver, status == ENGINE_DONE);
        if (answer->reached.count == MAX_REACH_TILES)
            return PROGRESS_IF(FAIL(&answer->problem, PROBLEM_TOO_LARGE,
                                    "max_cost: it reaches more than %d tiles", MAX_REACH_TILES));
        next.at = tiles_from_local(graph_of(solver)->base, next.at);
        if (!ARRAY_PUSH(&answer->reached, next))
            return done_unless_out_of_memory(solver, false);
    }
}

solver_step *const REACH_STEPS[] = {begin_reach, list_reached, NULL};

// ---- costs
//
// Each position of the shorter list is a hub, with a pair for each of the other list. Pairs are
// searched one by one, until one flood from the hub promises to be less work than the rest of them.

static struct places list_of(const struct solver *solver, bool of_hubs) {
    const struct query *query = solver->query;
    return of_hubs == (solver->pairs.flow == FORWARD) ? query->sources : query->targets;
}

static struct point position_of(const struct solver *solver, bool of_hubs, size_t index) {
    struct rect place = list_of(solver, of_hubs).items[index];
    return to_local(solver, (struct point){place.x, place.y});
}

static enum progress begin_costs(struct solver *solver) {
    const struct query *query = solver->query;
    solver->pairs =
        (struct pairs){.flow = query->sources.count <= query->targets.count ? FORWARD : BACKWARD};
    size_t count = query->sources.count * query->targets.count;
    if (!ARRAY_RESERVE(&solver->answer.costs, count))
        return done_unless_out_of_memory(solver, false);
    solver->answer.costs.count = count;
    return PROGRESS_DONE;
}

// A guess, from how far the other ends lie.
static int64_t flood_work(struct solver *solver, struct point hub) {
    size_t count = list_of(solver, false).count;
    int32_t radius = 0;
    for (size_t i = 0; i < count; i++)
        radius = MAX(radius, steps_between(hub, position_of(solver, false, i)));
    solver->budget -= (int64_t)count / 16;
    struct rect area = rect_overlap(rect_grown(rect_of_point(hub), radius + radius / 4),
                                    tiles_local_bounds(graph_of(solver)->base));
    int64_t blocks = (area.width / BLOCK_PITCH + 1L) * (area.height / BLOCK_PITCH + 1L);
    return blocks * 3 / 2 * SWEEP_WORK;
}

static bool flood_pays(const struct solver *solver) {
    const struct pairs *pairs = &solver->pairs;
    int64_t left = (int64_t)(list_of(solver, false).count - pairs->other);
    return pairs->searched && graph_fits_32_bits(graph_of(solver)) &&
           pairs->search_work / pairs->searched * left > pairs->flood_work;
}

// Settles the pair if that needs no search, and else readies one.
static enum pair_method begin_pair(struct solver *solver, uint64_t *cost) {
    const struct graph *graph = graph_of(solver);
    struct pairs *pairs = &solver->pairs;
    struct point hub = position_of(solver, true, pairs->hub),
                 other = position_of(solver, false, pairs->other);
    struct point from = pairs->flow == FORWARD ? hub : other,
                 to = pairs->flow == FORWARD ? other : hub;
    *cost = NO_ROUTE;
    bool connects;
    if (!graph_connects(graph, from, to, &solver->flood, &connects, &solver->budget))
        return PAIR_NO_MEMORY;
    if (!connects)
        return PAIR_SETTLED;
    if (pairs->is_flooding)
        return PAIR_BY_FLOOD;
    if (!graph->links && segments_find_direct(graph, from, to, &(struct point){0})) {
        *cost = graph_lower_bound(graph, rect_of_point(from), rect_of_point(to));
        return PAIR_SETTLED;
    }
    pairs->is_flooding = flood_pays(solver);
    if (!goal_begin_at(&solver->goal, graph, pairs->is_flooding ? hub : to))
        return PAIR_NO_MEMORY;
    if (pairs->is_flooding) {
        search_begin_flood(&solver->search, &solver->goal, tiles_local_bounds(graph->base),
                           pairs->flow, true);
        return PAIR_BY_FLOOD;
    }
    return search_begin_route(&solver->search, &solver->goal, from, EVERY_REGION, NO_COST,
                              &solver->budget)
               ? PAIR_BY_SEARCH
               : PAIR_NO_MEMORY;
}

// Leaves `*cost` as it will stay, unless a flood has overflowed.
static enum progress run_pair(struct solver *solver, uint64_t *cost) {
    struct pairs *pairs = &solver->pairs;
    if (pairs->method == PAIR_BY_FLOOD)
        return search_flood_to(&solver->search, position_of(solver, false, pairs->other), cost,
                               &solver->budget);
    if (pairs->method != PAIR_BY_SEARCH)
        return PROGRESS_IF(pairs->method == PAIR_SETTLED);
    enum progress progress = search_run(&solver->search, &solver->budget);
    if (progress == PROGRESS_DONE) {
        *cost = search_cost(&solver->search);
        pairs->searched++;
        pairs->search_work += solver->search.work;
    }
    return progress;
}

static enum progress fill_costs(struct solver *solver) {
    struct pairs *pairs = &solver->pairs;
    size_t hubs = list_of(solver, true).count, others = list_of(solver, false).count;
    for (; pairs->hub < hubs; solver->budget -= 2) {
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
        uint64_t *cost =
            &solver->answer.costs.items[pairs->flow == FORWARD ? pairs->hub * others + pairs->other
                                                               : pairs->other * hubs + pairs->hub];
        if (!pairs->flood_work)
            pairs->flood_work = flood_work(solver, position_of(solver, true, pairs->hub));
        if (!pairs->method)
            pairs->method = begin_pair(solver, cost);
        enum progress progress = run_pair(solver, cost);
        if (progress != PROGRESS_DONE)
            return or_out_of_memory(solver, progress);
        bool has_overflowed = pairs->method == PAIR_BY_FLOOD && *cost == NO_COST;
        pairs->method = PAIR_NOT_BEGUN;
        if (has_overflowed) {
            pairs->is_flooding = false;
            pairs->flood_work = INT64_MAX;
        } else if (++pairs->other == others) {
            pairs->hub++;
            pairs->other = 0;
            pairs->is_flooding = false;
            pairs->flood_work = 0;
        }
    }
    return PROGRESS_DONE;
}

solver_step *const COSTS_STEPS[] = {begin_costs, fill_costs, NULL};

// ---- field
//
// Each position gets the first step or link of its canonical route.

static enum progress begin_field(struct solver *solver) {
    const struct query *query = solver->query;
    const struct graph *graph = graph_of(solver);
    struct answer *answer = &solver->answer;
    answer->rect = query->has_rect ? query->rect : graph->base->bounds;
    size_t count = (size_t)answer->rect.width * (size_t)answer->rect.height;
    size_t cost_count = query->with_costs ? count : 0;
    if (!ARRAY_RESERVE(&answer->directions, count) ||
        !ARRAY_RESERVE(&answer->field_costs, cost_count) ||
        !goal_begin(&solver->goal, query, graph, &solver->budget))
        return done_unless_out_of_memory(solver, false);
    memset(answer->directions.items, NO_STEP, count);
    answer->directions.count = count;
    solver->budget -= (int64_t)count / 256;
    search_begin_flood(&solver->search, &solver->goal,
                       tiles_rect_to_local(graph->base, answer->rect), BACKWARD, false);
    return PROGRESS_DONE;
}

static enum progress clear_costs(struct solver *solver) {
    enum { COSTS_AT_ONCE = 4096 };
    struct answer *answer = &solver->answer;
    while (solver->query->with_costs && answer->field_costs.count < answer->directions.count) {
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
        size_t count = MIN(answer->directions.count - answer->field_costs.count, COSTS_AT_ONCE);
        memset(&answer->field_costs.items[answer->field_costs.count], UINT8_MAX,
               count * sizeof *answer->field_costs.items);
        answer->field_costs.count += count;
        solver->budget -= (int64_t)count / 64;
    }
    return PROGRESS_DONE;
}

static enum progress rank_steps(struct solver *solver) {
    struct answer *answer = &solver->answer;
    uint32_t *costs = solver->query->with_costs ? answer->field_costs.items : NULL;
    return or_out_of_memory(solver, search_rank_steps(&solver->search, answer->directions.items,
                                                      costs, &solver->cursor, &solver->budget));
}

static int compare_indexes(const void *left, const void *right) {
    const struct taken_link *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static enum progress name_links(struct solver *solver) {
    const struct links *links = graph_of(solver)->links;
    struct answer *answer = &solver->answer;
    struct rect area = solver->search.task.area;
    for (; links && solver->cursor < links->count; solver->cursor++, solver->budget--) {
        struct point at = links->ends[solver->cursor].at;
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
        bool is_repeat = solver->cursor && point_equal(at, links->ends[solver->cursor - 1].at);
        if (is_repeat || !rect_contains(area, at))
            continue;
        size_t index = (size_t)(at.y - area.y) * (size_t)area.width + (size_t)(at.x - area.x);
        const struct link_end *end = answer->directions.items[index] == NO_STEP
                                         ? search_first_link(&solver->search, at, &solver->budget)
                                         : NULL;
        if (!end)
            continue;
        answer->directions.items[index] = FIELD_LINK;
        if (!ARRAY_PUSH(&answer->links, (struct taken_link){index, end->id}))
            return done_unless_out_of_memory(solver, false);
    }
    if (answer->links.count > 1)
        qsort(answer->links.items, answer->links.count, sizeof *answer->links.items,
              compare_indexes);
    solver->budget -= (int64_t)answer->links.count;
    return PROGRESS_DONE;
}

static enum progress name_directions(struct solver *solver) {
    _Static_assert((int)FIELD_TARGET == AT_SOURCE && (int)FIELD_NO_ROUTE == NO_STEP, "they stay");
    uint8_t *bytes = solver->answer.directions.items;
    for (size_t i = 0, count = solver->answer.directions.count; i < count; i++)
        bytes[i] = bytes[i] < DIRECTION_COUNT ? direction_of_rank(bytes[i]) : bytes[i];
    solver->budget -= (int64_t)solver->answer.directions.count / 256;
    return PROGRESS_DONE;
}

solver_step *const FIELD_STEPS[] = {begin_field, clear_costs,     rank_steps,
                                    name_links,  name_directions, NULL};
