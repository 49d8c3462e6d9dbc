// From the cheapest route to the answer: tidy it, cut it, give it its shape, list its obstacles.
#include "common/search/legs.h"
#include "common/search/obstacles.h"
#include "common/search/steps.h"

static enum progress tidy(struct solver *solver) {
    if (solver->follows_line)
        return PROGRESS_DONE;
    return tidy_route(&solver->tidier, &solver->scene.board, &solver->route, &solver->effort);
}

static enum progress name_target(struct solver *solver) {
    if (solver->query->targets.count)
        solver->answer.target =
            goal_target_at(&solver->goal, solver->route.items[solver->route.count - 1]);
    return PROGRESS_DONE;
}

// A unit can't enter a rectangle that it starts in.
static int64_t steps_until_stopped(const struct solver *solver) {
    const struct board *board = &solver->scene.board;
    struct places stop_at = solver->query->stop_at;
    int64_t steps = INT64_MAX;
    for (size_t i = 0; i < stop_at.count; i++) {
        struct rect area =
            positions_over(board, tiles_rect_to_local(board->base, stop_at.items[i]));
        if (rect_contains(area, solver->route.items[0]))
            continue;
        int64_t into = legs_steps_into(&solver->route, area);
        steps = MIN(steps, into);
    }
    return steps;
}

static void end_short(struct answer *answer, enum reason reason) {
    answer->outcome = OUTCOME_PARTIAL;
    answer->reason = reason;
}

static enum progress cut(struct solver *solver) {
    const struct query *query = solver->query;
    struct answer *answer = &solver->answer;
    if (!query->has_max_steps && !query->stop_at.count && !query->drop_last)
        return PROGRESS_DONE;
    int64_t whole = legs_steps(&solver->route), steps = whole;
    if (query->has_max_steps && steps > query->max_steps) {
        if (!query->seek)
            return no_path(solver, REASON_TOO_FAR);
        steps = query->max_steps;
        end_short(answer, REASON_SEEK);
    }
    int64_t stopped = steps_until_stopped(solver);
    if (stopped <= steps && stopped < whole) {
        steps = stopped;
        end_short(answer, REASON_STOPPED);
    }
    if (query->drop_last && answer->reason != REASON_SEEK) // or seeking might never arrive
        steps--;
    legs_truncate(&solver->route, steps);
    answer->cost = legs_cost(&solver->scene.board, solver->route.items, solver->route.count);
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
    enum progress progress = smooth_route(&solver->smoother, board, route, &solver->effort);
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
        solver->effort -= steps_between(from, to) * (int64_t)board->rules->size / 4;
        if (solver->effort <= 0)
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

solver_step *const FINISH_STEPS[] = {tidy,           name_target, cut, straighten,
                                     list_obstacles, write_path,  NULL};
