// The three stages of a route: the region check, the direct line and the search.
#include "common/graph/segments.h"
#include "common/search/steps.h"
#include "common/search/unstick.h"

static enum progress check_line(struct solver *solver) {
    solver->answer.clear =
        graph_line_is_clear(graph_of(solver), to_local(solver, solver->query->from),
                            to_local(solver, solver->query->to));
    return PROGRESS_DONE;
}

solver_step *const LINE_STEPS[] = {check_line, NULL};

static enum progress check_reachable(struct solver *solver) {
    const struct query *query = solver->query;
    return done_unless_out_of_memory(solver,
                                     graph_connects(graph_of(solver), to_local(solver, query->from),
                                                    to_local(solver, query->to), &solver->flood,
                                                    &solver->answer.reachable, &solver->budget));
}

solver_step *const REACHABLE_STEPS[] = {check_reachable, NULL};

static struct region_set start_regions(const struct solver *solver) {
    return (struct region_set){solver->start_regions.items, .count = solver->start_regions.count};
}

static bool must_unstick(const struct solver *solver) {
    const struct query *query = solver->query;
    return (query->unstick || query->strict_unstick) &&
           !graph_is_open(graph_of(solver), to_local(solver, query->from));
}

static enum progress uncover_start(struct solver *solver) {
    const struct query *query = solver->query;
    if (!query->strict_unstick || !must_unstick(solver))
        return PROGRESS_DONE;
    if (!solver->painter && !(solver->painter = malloc(sizeof *solver->painter)))
        return done_unless_out_of_memory(solver, false);
    const struct grid *grid = world_grid(solver->world);
    if (solver->cursor++ == 0)
        unstick_begin_uncovering(solver->painter, graph_of(solver), grid, query_team(query),
                                 to_local(solver, query->from));
    return painter_run(solver->painter, grid, &solver->budget) ? PROGRESS_DONE : PROGRESS_PAUSED;
}

static bool list_starts(struct solver *solver) {
    const struct graph *graph = graph_of(solver);
    const struct painter *uncovered = solver->query->strict_unstick ? solver->painter : NULL;
    struct point from = to_local(solver, solver->query->from);
    solver->starts.count = solver->start_regions.count = 0;
    solver->answer.moved = must_unstick(solver);
    if (solver->answer.moved ? !unstick(graph, from, uncovered, &solver->starts, &solver->budget)
                             : graph_is_open(graph, from) && !ARRAY_PUSH(&solver->starts, from))
        return false;
    for (size_t i = 0; i < solver->starts.count; i++) {
        uint32_t region = graph_region(graph, solver->starts.items[i]);
        bool known = i && region_set_has(start_regions(solver), region);
        if (!known && !ARRAY_PUSH(&solver->start_regions, region))
            return false;
    }
    return true;
}

// Finds where routes from some regions lead, unless the goal is one position in those.
static bool find_reachable(struct solver *solver, struct region_set regions) {
    const struct graph *graph = graph_of(solver);
    const struct goal_areas *areas = &solver->goal.areas;
    solver->reachable = regions;
    if (!graph->region_graph)
        return true;
    struct rect area = areas->count == 1 ? areas->items[0].positions : (struct rect){0};
    struct point goal = {area.x, area.y};
    return (rect_is_point(area) && goal_is_plain(&solver->goal) && graph_is_open(graph, goal) &&
            region_set_has(regions, graph_region(graph, goal))) ||
           graph_widen(graph, &solver->reachable, &solver->flood, &solver->budget);
}

static enum progress begin_route(struct solver *solver) {
    graph_prefetch_end(graph_of(solver), to_local(solver, solver->query->from));
    if (solver->query->has_to)
        graph_prefetch_end(graph_of(solver), to_local(solver, solver->query->to));
    solver->follows_line = false;
    solver->next_start = 0;
    route_clear(&solver->route);
    if (!list_starts(solver) ||
        !goal_begin(&solver->goal, solver->query, graph_of(solver), &solver->budget))
        return done_unless_out_of_memory(solver, false);
    solver->answer.moved &= solver->starts.count > 0;
    if (!solver->starts.count)
        return no_path(solver, REASON_BLOCKED_START);
    return done_unless_out_of_memory(solver, find_reachable(solver, start_regions(solver)));
}

static enum progress explain_no_path(struct solver *solver) {
    bool standable;
    if (goal_meets_regions(&solver->goal, EVERY_REGION, &standable, &solver->budget) ==
        PROGRESS_PAUSED)
        return PROGRESS_PAUSED;
    bool blocked = !standable && solver->query->kind != QUERY_FLEE;
    return no_path(solver, blocked ? REASON_BLOCKED_GOAL : REASON_UNREACHABLE);
}

static enum progress check_regions(struct solver *solver) {
    static solver_step *const EXPLAIN[] = {explain_no_path, NULL};
    bool reachable;
    if (goal_meets_regions(&solver->goal, solver->reachable, &reachable, &solver->budget) ==
        PROGRESS_PAUSED)
        return PROGRESS_PAUSED;
    const struct query *query = solver->query;
    if (!reachable && !(query->nearest && (query->has_to || query->targets.count)))
        return go_on_with(solver, EXPLAIN);
    if (!reachable) {
        solver->answer.outcome = OUTCOME_PARTIAL;
        solver->answer.reason = REASON_NEAREST;
    }
    return PROGRESS_DONE;
}

static enum progress settle_for_nearest(struct solver *solver) {
    if (solver->answer.reason != REASON_NEAREST)
        return PROGRESS_DONE;
    return or_out_of_memory(
        solver, goal_settle_for_nearest(&solver->goal, solver->reachable, &solver->budget));
}

// Makes the route the steps along a clear line.
static bool follow_line(struct solver *solver, struct point from, struct point to) {
    const struct graph *graph = graph_of(solver);
    route_clear(&solver->route);
    if (!segments_along_line(&solver->route.points, from, to, graph->rules->moves))
        return false;
    solver->answer.cost = route_cost(&solver->route, graph);
    solver->budget -= steps_between(from, to) / 4;
    return true;
}

static bool is_bounded(const struct query *query) {
    return query->has_max_steps && !query->seek;
}

// A hop that `seek` cut from a line could end where the cheapest way leads back, again and again.
static bool line_always_wins(const struct solver *solver, struct point from, struct point to) {
    const struct query *query = solver->query;
    int32_t steps = graph_of(solver)->rules->moves == 8 ? steps_between(from, to)
                                                        : abs(to.x - from.x) + abs(to.y - from.y);
    return query->direct == DIRECT_ALWAYS && !(query->seek && steps > query->max_steps);
}

// Between one start and one goal position.
static enum progress try_direct_line(struct solver *solver) {
    const struct query *query = solver->query;
    const struct graph *graph = graph_of(solver);
    struct rect area = solver->goal.areas.items[0].positions;
    struct point from = solver->starts.items[0], to = {area.x, area.y};
    if (query->direct == DIRECT_NEVER || solver->starts.count > 1 || solver->goal.areas.count > 1 ||
        !rect_is_point(area))
        return PROGRESS_DONE;
    solver->answer.stage = STAGE_DIRECT;
    if (is_bounded(query) && !graph->links && steps_between(from, to) > query->max_steps)
        return no_path(solver, REASON_TOO_FAR);
    bool could_be_cheapest = point_equal(from, to) || graph_is_cheapest(graph, to);
    if (!(could_be_cheapest || line_always_wins(solver, from, to)) ||
        !graph_line_is_clear(graph, from, to))
        return PROGRESS_DONE;

    uint64_t least = graph_lower_bound(graph, rect_of_point(from), area);
    solver->follows_line = line_always_wins(solver, from, to);
    if (graph->links && !solver->follows_line) {
        struct link_heuristic *links = &solver->search.link_heuristic;
        if (!link_heuristic_init(links, graph, from, to, &solver->budget))
            return done_unless_out_of_memory(solver, false);
        if (link_heuristic_bound(links, area, graph_component(graph, to)) < least)
            return PROGRESS_DONE;
    }
    struct point turn;
    struct points *points = &solver->route.points;
    if (!solver->follows_line && segments_find_direct(graph, from, to, &turn)) {
        solver->answer.cost = least;
        go_on_with(solver, POST_PROCESS_STEPS);
        return done_unless_out_of_memory(solver, segments_extend(points, from) &&
                                                     segments_extend(points, turn) &&
                                                     segments_extend(points, to));
    }
    if (!follow_line(solver, from, to))
        return done_unless_out_of_memory(solver, false);
    return solver->follows_line || solver->answer.cost == least
               ? go_on_with(solver, POST_PROCESS_STEPS)
               : PROGRESS_DONE;
}

static solver_step begin_search, run_search, trace, prefer_line;

// These run once for each start. Of equally cheap ones, the first wins.
static solver_step *const SEARCH_STEPS[] = {begin_search, run_search, trace, NULL};

static enum progress begin_stage_of_search(struct solver *solver) {
    const struct query *query = solver->query;
    solver->answer.stage = STAGE_SEARCH;
    route_clear(&solver->route);
    const struct graph *graph = graph_of(solver);
    uint64_t dearest = MAX(graph->dearest, graph->links ? graph->region_graph->dearest_link : 0);
    // A route that costs more than its steps could has too many.
    if (!is_bounded(query) ||
        __builtin_mul_overflow(query->max_steps, dearest, &solver->cost_limit))
        solver->cost_limit = NO_COST;
    return go_on_with(solver, SEARCH_STEPS);
}

static enum progress begin_search(struct solver *solver) {
    static solver_step *const AFTER_SEARCH[] = {prefer_line, NULL};
    bool has_route = solver->route.points.count;
    if (solver->next_start == solver->starts.count || (has_route && !solver->answer.cost)) {
        search_end(&solver->search);
        return has_route ? go_on_with(solver, AFTER_SEARCH)
                         : no_path(solver, REASON_TOO_FAR); // the regions say that there is one
    }
    struct point start = solver->starts.items[solver->next_start++];
    solver->start_region = graph_region(graph_of(solver), start);
    return done_unless_out_of_memory(
        solver, (solver->starts.count == 1 ||
                 find_reachable(solver, (struct region_set){&solver->start_region, .count = 1})) &&
                    search_begin_route(&solver->search, &solver->goal, start, solver->reachable,
                                       has_route ? solver->answer.cost - 1 : solver->cost_limit,
                                       &solver->budget));
}

static enum progress run_search(struct solver *solver) {
    enum progress progress = search_run(&solver->search, &solver->budget);
    if (progress != PROGRESS_DONE)
        return or_out_of_memory(solver, progress);
    if (search_cost(&solver->search) == NO_COST)
        return go_on_with(solver, SEARCH_STEPS);
    solver->answer.cost = search_cost(&solver->search);
    route_clear(&solver->route);
    return done_unless_out_of_memory(
        solver, ARRAY_PUSH(&solver->route.points, solver->search.task.destination));
}

static enum progress trace(struct solver *solver) {
    enum progress progress = search_trace(&solver->search, &solver->route, &solver->budget);
    return progress == PROGRESS_DONE ? go_on_with(solver, SEARCH_STEPS)
                                     : or_out_of_memory(solver, progress);
}

// Where it took the search to pick the ends, a clear line between them still wins if it always
// does.
static enum progress prefer_line(struct solver *solver) {
    struct point from = solver->route.points.items[0], to = route_end(&solver->route);
    solver->follows_line =
        line_always_wins(solver, from, to) && graph_line_is_clear(graph_of(solver), from, to);
    if (solver->follows_line && !follow_line(solver, from, to))
        return done_unless_out_of_memory(solver, false);
    return go_on_with(solver, POST_PROCESS_STEPS);
}

solver_step *const ROUTE_STEPS[] = {
    uncover_start,   begin_route,           check_regions, settle_for_nearest,
    try_direct_line, begin_stage_of_search, NULL};
