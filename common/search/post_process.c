// From the cheapest route to the answer: remove its needless turns, cut it, give it its shape, and
// list its obstacles.
#include "common/graph/segments.h"
#include "common/search/obstacles.h"
#include "common/search/steps.h"

static enum progress remove_turns(struct solver *solver) {
    if (solver->follows_line || solver->search.options.keeps_turns)
        return PROGRESS_DONE;
    return remove_needless_turns(&solver->turn_remover, graph_of(solver), &solver->route,
                                 &solver->budget);
}

static enum progress name_target(struct solver *solver) {
    if (solver->query->targets.count)
        solver->answer.target =
            goal_target_at(&solver->goal, solver->route.items[solver->route.count - 1]);
    return PROGRESS_DONE;
}

static void end_short(struct solver *solver, int64_t steps, enum reason reason) {
    segments_truncate(&solver->route, steps);
    solver->answer.outcome = OUTCOME_PARTIAL;
    solver->answer.reason = reason;
}

static enum progress limit_steps(struct solver *solver) {
    const struct query *query = solver->query;
    if (!query->has_max_steps || segments_steps(&solver->route) <= query->max_steps)
        return PROGRESS_DONE;
    if (!query->seek)
        return no_path(solver, REASON_TOO_FAR);
    end_short(solver, query->max_steps, REASON_SEEK);
    return PROGRESS_DONE;
}

// A unit can't enter a rectangle that it starts in. One that it enters on arriving changes nothing.
static enum progress stop_at_areas(struct solver *solver) {
    const struct graph *graph = graph_of(solver);
    const struct points *route = &solver->route;
    struct places stop_at = solver->query->stop_at;
    for (; solver->cursor < stop_at.count; solver->cursor++) {
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
        solver->budget -= 1 + (int64_t)route->count / 8;
        struct rect area = positions_over(
            graph->rules->size, tiles_rect_to_local(graph->base, stop_at.items[solver->cursor]));
        int64_t latest = segments_steps(route) - (solver->answer.reason != REASON_SEEK);
        int64_t steps = segments_steps_into(route, area);
        if (steps <= latest && !rect_contains(area, route->items[0]))
            end_short(solver, steps, REASON_STOPPED);
    }
    return PROGRESS_DONE;
}

static enum progress drop_last_step(struct solver *solver) {
    if (solver->query->drop_last &&
        solver->answer.reason != REASON_SEEK) // or it might never arrive
        segments_truncate(&solver->route, segments_steps(&solver->route) - 1);
    return PROGRESS_DONE;
}

static enum progress price_cut_route(struct solver *solver) {
    if (solver->query->drop_last || solver->answer.outcome == OUTCOME_PARTIAL)
        solver->answer.cost =
            segments_cost(graph_of(solver), solver->route.items, solver->route.count);
    return PROGRESS_DONE;
}

static enum progress join_line(struct solver *solver) {
    struct points *route = &solver->route;
    struct point end = route->items[route->count - 1];
    if (solver->follows_line && solver->query->shape != SHAPE_TILES && route->count > 2 &&
        graph_line_is_clear(graph_of(solver), route->items[0], end)) {
        route->items[1] = end;
        route->count = 2;
    }
    return PROGRESS_DONE;
}

static enum progress smooth(struct solver *solver) {
    if (solver->query->shape != SHAPE_SMOOTH)
        return PROGRESS_DONE;
    if (solver->cursor++ == 0)
        smoother_begin(&solver->smoother);
    return or_out_of_memory(
        solver, smooth_route(&solver->smoother, graph_of(solver), &solver->route, &solver->budget));
}

static bool check_length(struct solver *solver, const char *field, size_t points) {
    return points <= MAX_ROUTE_POINTS ||
           FAIL(&solver->answer.problem, PROBLEM_TOO_LARGE,
                "%s would have more than %d points: use max_steps and seek", field,
                MAX_ROUTE_POINTS);
}

static enum progress list_obstacles(struct solver *solver) {
    if (!solver->query->explosives)
        return PROGRESS_DONE;
    const struct graph *graph = graph_of(solver);
    struct index_set *listed = &solver->listed_obstacles;
    struct points *obstacles = &solver->answer.obstacles;
    if (solver->cursor == 0 && !index_set_clear(listed))
        return done_unless_out_of_memory(solver, false);
    while (solver->cursor < solver->route.count) {
        struct point from = solver->route.items[solver->cursor ? solver->cursor - 1 : 0];
        struct point to = solver->route.items[solver->cursor++];
        if (!obstacles_along(graph, from, to, listed, obstacles))
            return done_unless_out_of_memory(solver, false);
        solver->budget -= steps_between(from, to) * (int64_t)graph->rules->size / 4;
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
    }
    for (size_t i = 0; i < obstacles->count; i++)
        obstacles->items[i] = tiles_from_local(graph->base, obstacles->items[i]);
    return PROGRESS_IF(check_length(solver, "obstacles", obstacles->count));
}

static enum progress write_path(struct solver *solver) {
    const struct points *route = &solver->route;
    struct points *path = &solver->answer.path;
    bool every_tile = solver->query->shape == SHAPE_TILES;
    size_t count = every_tile ? (size_t)segments_steps(route) + 1 : route->count;
    if (!check_length(solver, "path", count))
        return PROGRESS_FAILED;
    if (!ARRAY_RESERVE(path, count))
        return done_unless_out_of_memory(solver, false);
    const struct tiles *base = graph_of(solver)->base;
    for (size_t i = 0; i < route->count; i++) {
        struct point from = route->items[i ? i - 1 : 0], to = route->items[i];
        for (int32_t step = 1; every_tile && step < steps_between(from, to); step++)
            path->items[path->count++] =
                tiles_from_local(base, point_along(from, direction_toward(from, to), step));
        path->items[path->count++] = tiles_from_local(base, to);
    }
    return PROGRESS_DONE;
}

solver_step *const POST_PROCESS_STEPS[] = {
    remove_turns,   name_target,     limit_steps, stop_at_areas,
    drop_last_step, price_cut_route, join_line,   smooth,
    list_obstacles, write_path,      NULL};
