// From the cheapest route to the answer: tidy it, cut it, give it its shape, list its obstacles.
#include "common/search/legs.h"
#include "common/search/obstacles.h"
#include "common/search/steps.h"

static enum progress tidy(struct solver *solver) {
    if (solver->follows_line)
        return PROGRESS_DONE;
    return tidy_route(&solver->tidier, &solver->scene.board, &solver->route, &solver->budget);
}

static enum progress name_target(struct solver *solver) {
    if (solver->query->targets.count)
        solver->answer.target =
            goal_target_at(&solver->goal, solver->route.items[solver->route.count - 1]);
    return PROGRESS_DONE;
}

static void end_short(struct solver *solver, int64_t steps, enum reason reason) {
    legs_truncate(&solver->route, steps);
    solver->answer.outcome = OUTCOME_PARTIAL;
    solver->answer.reason = reason;
}

static enum progress limit_steps(struct solver *solver) {
    const struct query *query = solver->query;
    if (!query->has_max_steps || legs_steps(&solver->route) <= query->max_steps)
        return PROGRESS_DONE;
    if (!query->seek)
        return no_path(solver, REASON_TOO_FAR);
    end_short(solver, query->max_steps, REASON_SEEK);
    return PROGRESS_DONE;
}

// A unit can't enter a rectangle that it starts in. One that it enters on arriving changes nothing.
static enum progress stop_at_areas(struct solver *solver) {
    const struct board *board = &solver->scene.board;
    const struct points *route = &solver->route;
    struct places stop_at = solver->query->stop_at;
    for (; solver->cursor < stop_at.count; solver->cursor++) {
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
        solver->budget -= 1 + (int64_t)route->count / 8;
        struct rect area =
            positions_over(board, tiles_rect_to_local(board->base, stop_at.items[solver->cursor]));
        int64_t latest = legs_steps(route) - (solver->answer.reason != REASON_SEEK);
        int64_t steps = legs_steps_into(route, area);
        if (steps <= latest && !rect_contains(area, route->items[0]))
            end_short(solver, steps, REASON_STOPPED);
    }
    return PROGRESS_DONE;
}

static enum progress drop_last_step(struct solver *solver) {
    if (solver->query->drop_last &&
        solver->answer.reason != REASON_SEEK) // or it might never arrive
        legs_truncate(&solver->route, legs_steps(&solver->route) - 1);
    return PROGRESS_DONE;
}

static enum progress price_cut_route(struct solver *solver) {
    if (solver->query->drop_last || solver->answer.outcome == OUTCOME_PARTIAL)
        solver->answer.cost =
            legs_cost(&solver->scene.board, solver->route.items, solver->route.count);
    return PROGRESS_DONE;
}

static enum progress straighten(struct solver *solver) {
    struct points *route = &solver->route;
    const struct board *board = &solver->scene.board;
    if (solver->query->shape == SHAPE_TILES || route->count <= 2)
        return PROGRESS_DONE;
    if (solver->follows_line &&
        board_line_is_clear(board, route->items[0], route->items[route->count - 1])) {
        route->items[1] = route->items[route->count - 1];
        route->count = 2;
        return PROGRESS_DONE;
    }
    if (solver->query->shape != SHAPE_SMOOTH)
        return PROGRESS_DONE;
    if (solver->cursor++ == 0)
        solver->smoother.count = 0;
    enum progress progress = smooth_route(&solver->smoother, board, route, &solver->budget);
    return progress == PROGRESS_FAILED ? done_unless_out_of_memory(solver, false) : progress;
}

static bool check_length(struct solver *solver, const char *field, size_t points) {
    return points <= MAX_ROUTE_POINTS ||
           FAIL(&solver->answer.problem, PROBLEM_TOO_LARGE,
                "%s would have more than %d points: use max_steps and seek", field,
                MAX_ROUTE_POINTS);
}

// The search is over, so its nodes can mark the tiles that are listed.
static enum progress list_obstacles(struct solver *solver) {
    if (!solver->query->explosives)
        return PROGRESS_DONE;
    const struct board *board = &solver->scene.board;
    struct nodes *listed = &solver->astar.nodes;
    struct points *obstacles = &solver->answer.obstacles;
    if (solver->cursor == 0 && !nodes_reset(listed, board->base))
        return done_unless_out_of_memory(solver, false);
    while (solver->cursor < solver->route.count) {
        struct point from = solver->route.items[solver->cursor ? solver->cursor - 1 : 0];
        struct point to = solver->route.items[solver->cursor++];
        if (!obstacles_along(board, from, to, listed, obstacles))
            return done_unless_out_of_memory(solver, false);
        solver->budget -= steps_between(from, to) * (int64_t)board->rules->size / 4;
        if (solver->budget <= 0)
            return PROGRESS_PAUSED;
    }
    for (size_t i = 0; i < obstacles->count; i++)
        obstacles->items[i] = tiles_from_local(board->base, obstacles->items[i]);
    return PROGRESS_IF(check_length(solver, "obstacles", obstacles->count));
}

static enum progress write_path(struct solver *solver) {
    const struct points *route = &solver->route;
    struct points *path = &solver->answer.path;
    bool every_tile = solver->query->shape == SHAPE_TILES;
    size_t count = every_tile ? (size_t)legs_steps(route) + 1 : route->count;
    if (!check_length(solver, "path", count))
        return PROGRESS_FAILED;
    if (!ARRAY_RESERVE(path, count))
        return done_unless_out_of_memory(solver, false);
    const struct tiles *base = solver->scene.board.base;
    for (size_t i = 0; i < route->count; i++) {
        struct point from = route->items[i ? i - 1 : 0], to = route->items[i];
        for (int32_t step = 1; every_tile && step < steps_between(from, to); step++)
            path->items[path->count++] =
                tiles_from_local(base, point_along(from, direction_toward(from, to), step));
        path->items[path->count++] = tiles_from_local(base, to);
    }
    return PROGRESS_DONE;
}

solver_step *const FINISH_STEPS[] = {
    tidy,       name_target,    limit_steps, stop_at_areas, drop_last_step, price_cut_route,
    straighten, list_obstacles, write_path,  NULL};
