// From the cheapest route to the answer: remove its needless turns, cut it, give it its shape, and
// list its obstacles.
#include "common/search/obstacles.h"
#include "common/search/steps.h"

// Changes the points of a walk but for its ends, in slices. `begins` is true for the first slice.
typedef enum progress walk_rewriter(struct solver *solver, struct points *walk, bool begins);

// The cursor is twice the number of walks that are done, and one more while the next is under way.
static enum progress rewrite_walks(struct solver *solver, walk_rewriter *rewrite) {
    struct route *route = &solver->route;
    struct walks *walks = &solver->walks;
    if (!route->links.count)
        return rewrite(solver, &route->points, solver->cursor++ == 0);
    if (solver->cursor == 0)
        walks->rewritten.count = walks->next_point = 0;
    for (; solver->cursor / 2 <= route->links.count; solver->cursor++, solver->budget--) {
        size_t number = solver->cursor / 2;
        struct route_link *link = number < route->links.count ? &route->links.items[number] : NULL;
        bool begins = solver->cursor % 2 == 0;
        if (begins) {
            size_t first = walks->next_point;
            walks->next_point = link ? link->index + 1 : route->points.count;
            walks->current.count = 0;
            solver->cursor++;
            if (!points_append(&walks->current, &route->points.items[first],
                               walks->next_point - first))
                return PROGRESS_FAILED;
        }
        enum progress progress = rewrite(solver, &walks->current, begins);
        if (progress != PROGRESS_DONE)
            return progress;
        if (!points_append(&walks->rewritten, walks->current.items, walks->current.count))
            return PROGRESS_FAILED;
        if (link)
            link->index = walks->rewritten.count - 1;
    }
    struct points before = route->points;
    route->points = walks->rewritten;
    walks->rewritten = before;
    return PROGRESS_DONE;
}

static enum progress remove_turns_of_walk(struct solver *solver, struct points *walk, bool begins) {
    if (begins &&
        !turn_remover_begin(&solver->turn_remover, walk, solver->answer.stage == STAGE_SEARCH))
        return PROGRESS_FAILED;
    return remove_needless_turns(&solver->turn_remover, graph_of(solver), walk, &solver->budget);
}

static enum progress remove_turns(struct solver *solver) {
    if (solver->follows_line || solver->search.options.keeps_turns)
        return PROGRESS_DONE;
    return or_out_of_memory(solver, rewrite_walks(solver, remove_turns_of_walk));
}

static enum progress name_target(struct solver *solver) {
    if (solver->query->targets.count)
        solver->answer.target = goal_target_at(&solver->goal, route_end(&solver->route));
    return PROGRESS_DONE;
}

static void end_short(struct solver *solver, int64_t steps, enum reason reason) {
    route_truncate(&solver->route, steps);
    solver->answer.outcome = OUTCOME_PARTIAL;
    solver->answer.reason = reason;
}

static enum progress limit_steps(struct solver *solver) {
    const struct query *query = solver->query;
    if (!query->has_max_steps || route_steps(&solver->route) <= query->max_steps)
        return PROGRESS_DONE;
    if (!query->seek)
        return no_path(solver, REASON_TOO_FAR);
    end_short(solver, query->max_steps, REASON_SEEK);
    return PROGRESS_DONE;
}

// A unit can't enter a rectangle that it starts in. One that it enters on arriving changes nothing.
static enum progress stop_at_areas(struct solver *solver) {
    const struct graph *graph = graph_of(solver);
    const struct route *route = &solver->route;
    struct places stop_at = solver->query->stop_at;
    for (; solver->cursor < stop_at.count; solver->cursor++) {
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
        solver->budget -= 1 + (int64_t)route->points.count / 8;
        struct rect area = positions_over(
            graph->rules->size, tiles_rect_to_local(graph->base, stop_at.items[solver->cursor]));
        int64_t latest = route_steps(route) - (solver->answer.reason != REASON_SEEK);
        int64_t steps = route_steps_into(route, area);
        if (steps <= latest && !rect_contains(area, route->points.items[0]))
            end_short(solver, steps, REASON_STOPPED);
    }
    return PROGRESS_DONE;
}

static enum progress drop_last_step(struct solver *solver) {
    if (solver->query->drop_last &&
        solver->answer.reason != REASON_SEEK) // or it might never arrive
        route_truncate(&solver->route, route_steps(&solver->route) - 1);
    return PROGRESS_DONE;
}

static enum progress price_cut_route(struct solver *solver) {
    if (solver->query->drop_last || solver->answer.outcome == OUTCOME_PARTIAL)
        solver->answer.cost = route_cost(&solver->route, graph_of(solver));
    return PROGRESS_DONE;
}

static enum progress join_line(struct solver *solver) {
    struct points *route = &solver->route.points;
    struct point end = route->items[route->count - 1];
    if (solver->follows_line && solver->query->shape != SHAPE_TILES && route->count > 2 &&
        graph_line_is_clear(graph_of(solver), route->items[0], end)) {
        route->items[1] = end;
        route->count = 2;
    }
    return PROGRESS_DONE;
}

static enum progress smooth_walk(struct solver *solver, struct points *walk, bool begins) {
    if (begins)
        smoother_begin(&solver->smoother);
    return smooth_route(&solver->smoother, graph_of(solver), walk, &solver->budget);
}

static enum progress smooth(struct solver *solver) {
    if (solver->query->shape != SHAPE_SMOOTH)
        return PROGRESS_DONE;
    return or_out_of_memory(solver, rewrite_walks(solver, smooth_walk));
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
    struct point start = solver->route.points.items[0];
    struct leg *leg = &solver->leg;
    if (solver->cursor++ == 0) {
        *leg = (struct leg){0};
        if (!index_set_clear(listed) || !obstacles_along(graph, start, start, listed, obstacles))
            return done_unless_out_of_memory(solver, false);
    }
    while (route_next_leg(&solver->route, leg)) {
        if (!obstacles_along(graph, leg->link ? leg->to : leg->from, leg->to, listed, obstacles))
            return done_unless_out_of_memory(solver, false);
        solver->budget -= leg_steps(leg) * (int64_t)graph->rules->size / 4;
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
    }
    for (size_t i = 0; i < obstacles->count; i++)
        obstacles->items[i] = tiles_from_local(graph->base, obstacles->items[i]);
    return PROGRESS_IF(check_length(solver, "obstacles", obstacles->count));
}

static enum progress write_path(struct solver *solver) {
    const struct route *route = &solver->route;
    struct answer *answer = &solver->answer;
    struct points *path = &answer->path;
    bool every_tile = solver->query->shape == SHAPE_TILES;
    size_t count = every_tile ? (size_t)route_steps(route) + 1 : route->points.count;
    if (!check_length(solver, "path", count))
        return PROGRESS_FAILED;
    if (!ARRAY_RESERVE(path, count) || !ARRAY_RESERVE(&answer->links, route->links.count))
        return done_unless_out_of_memory(solver, false);
    const struct tiles *base = graph_of(solver)->base;
    path->items[path->count++] = tiles_from_local(base, route->points.items[0]);
    for (struct leg leg = {0}; route_next_leg(route, &leg);) {
        if (leg.link)
            answer->links.items[answer->links.count++] =
                (struct taken_link){path->count - 1, leg.link->id};
        for (int32_t step = 1; every_tile && step < leg_steps(&leg); step++)
            path->items[path->count++] = tiles_from_local(
                base, point_along(leg.from, direction_toward(leg.from, leg.to), step));
        path->items[path->count++] = tiles_from_local(base, leg.to);
    }
    return PROGRESS_DONE;
}

solver_step *const POST_PROCESS_STEPS[] = {
    remove_turns,   name_target,     limit_steps, stop_at_areas,
    drop_last_step, price_cut_route, join_line,   smooth,
    list_obstacles, write_path,      NULL};
