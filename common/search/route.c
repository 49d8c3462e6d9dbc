// The three stages of a route: the region check, the direct line and the search.
#include "common/search/legs.h"
#include "common/search/steps.h"
#include "common/search/unstick.h"

static bool list_starts(struct solver *solver) {
    const struct board *board = &solver->scene.board;
    struct point from = to_local(solver, solver->query->from);
    solver->starts.count = solver->start_regions.count = 0;
    solver->answer.moved = solver->query->unstick && !board_is_open(board, from);
    if (solver->answer.moved ? !unstick(board, from, &solver->starts, &solver->budget)
                             : board_is_open(board, from) && !ARRAY_PUSH(&solver->starts, from))
        return false;
    for (size_t i = 0; i < solver->starts.count; i++) {
        uint32_t region = board_region(board, solver->starts.items[i]);
        bool known = i && region_set_has(start_regions(solver), region);
        if (!known && !ARRAY_PUSH(&solver->start_regions, region))
            return false;
    }
    return true;
}

static enum progress begin_route(struct solver *solver) {
    solver->follows_line = false;
    solver->tidier = (struct tidier){0};
    if (!list_starts(solver) ||
        !goal_begin(&solver->goal, solver->query, &solver->scene.board, world_grid(solver->world)))
        return done_unless_out_of_memory(solver, false);
    solver->answer.moved &= solver->starts.count > 0;
    return solver->starts.count ? PROGRESS_DONE : no_path(solver, REASON_BLOCKED_START);
}

static enum progress explain_no_path(struct solver *solver) {
    size_t standable;
    if (goal_sift(&solver->goal, EVERY_REGION, &standable, &solver->budget) == PROGRESS_PAUSED)
        return PROGRESS_PAUSED;
    bool blocked = !standable && solver->query->kind != QUERY_FLEE;
    return no_path(solver, blocked ? REASON_BLOCKED_GOAL : REASON_UNREACHABLE);
}

static enum progress check_regions(struct solver *solver) {
    static solver_step *const EXPLAIN[] = {explain_no_path, NULL};
    size_t reachable;
    if (goal_sift(&solver->goal, start_regions(solver), &reachable, &solver->budget) ==
        PROGRESS_PAUSED)
        return PROGRESS_PAUSED;
    if (!reachable && !solver->query->nearest)
        return go_on_with(solver, EXPLAIN);
    solver->goal.zones.count = reachable;
    if (!reachable) {
        solver->answer.outcome = OUTCOME_PARTIAL;
        solver->answer.reason = REASON_NEAREST;
    }
    return PROGRESS_DONE;
}

static enum progress settle_for_nearest(struct solver *solver) {
    if (solver->answer.reason != REASON_NEAREST)
        return PROGRESS_DONE;
    enum progress progress =
        goal_settle_for_nearest(&solver->goal, start_regions(solver), &solver->budget);
    return progress == PROGRESS_FAILED ? done_unless_out_of_memory(solver, false) : progress;
}

// Makes the route the steps along a clear line.
static bool follow_line(struct solver *solver, struct point from, struct point to) {
    const struct board *board = &solver->scene.board;
    if (!legs_along_line(&solver->route, from, to, board->rules->moves))
        return false;
    solver->answer.cost = legs_cost(board, solver->route.items, solver->route.count);
    solver->budget -= steps_between(from, to) / 4;
    return true;
}

// A route with one turn at most, if that is as cheap as any route could be.
static bool turn_once(struct solver *solver, struct point from, struct point to, uint64_t least) {
    const struct board *board = &solver->scene.board;
    struct point turn =
        board->rules->moves == 8 ? diagonal_first_corner(from, to) : (struct point){to.x, from.y};
    if (legs_cost_by_turn(board, from, turn, to) != least) {
        turn = (struct point){from.x + to.x - turn.x, from.y + to.y - turn.y};
        if (legs_cost_by_turn(board, from, turn, to) != least)
            return false;
    }
    solver->answer.cost = least;
    solver->route.count = 0;
    return legs_extend(&solver->route, from) && legs_extend(&solver->route, turn) &&
           legs_extend(&solver->route, to);
}

static bool is_bounded(const struct query *query) {
    return query->has_max_steps && !query->seek;
}

// A hop that `seek` cut from a line could end where the cheapest way leads back, again and again.
static bool line_always_wins(const struct solver *solver, struct point from, struct point to) {
    const struct query *query = solver->query;
    int32_t steps = solver->scene.rules.moves == 8 ? steps_between(from, to)
                                                   : abs(to.x - from.x) + abs(to.y - from.y);
    return query->direct == DIRECT_ALWAYS && !(query->seek && steps > query->max_steps);
}

// Between one start and one goal position.
static enum progress try_direct_line(struct solver *solver) {
    const struct query *query = solver->query;
    const struct board *board = &solver->scene.board;
    struct rect area = solver->goal.zones.items[0].area;
    struct point from = solver->starts.items[0], to = {area.x, area.y};
    if (query->direct == DIRECT_NEVER || solver->starts.count > 1 || solver->goal.zones.count > 1 ||
        area.width > 1 || area.height > 1)
        return PROGRESS_DONE;
    solver->answer.stage = STAGE_DIRECT;
    if (is_bounded(query) && steps_between(from, to) > query->max_steps)
        return no_path(solver, REASON_TOO_FAR);
    if (!board_line_is_clear(board, from, to))
        return PROGRESS_DONE;

    uint64_t least = cost_across(least_steps(board), rect_gap(rect_of_point(from), area));
    solver->follows_line = line_always_wins(solver, from, to);
    if (!solver->follows_line && turn_once(solver, from, to, least))
        return go_on_with(solver, FINISH_STEPS);
    if (!follow_line(solver, from, to))
        return done_unless_out_of_memory(solver, false);
    return solver->follows_line || solver->answer.cost == least ? go_on_with(solver, FINISH_STEPS)
                                                                : PROGRESS_DONE;
}

static enum progress begin_search(struct solver *solver) {
    const struct query *query = solver->query;
    const struct board *board = &solver->scene.board;
    solver->answer.stage = STAGE_SEARCH;
    estimate_init(&solver->estimate, &solver->goal, &solver->scene, start_regions(solver),
                  &solver->budget);
    // A route that costs more than its steps could has too many.
    uint64_t limit = is_bounded(query) ? (uint64_t)query->max_steps * board->dearest : UINT64_MAX;
    struct astar_options options = {board, &solver->estimate, solver->scene.jump_table,
                                    .cost_limit = limit};
    if (!astar_begin(&solver->astar, &options))
        return done_unless_out_of_memory(solver, false);
    for (size_t i = 0; i < solver->starts.count; i++)
        astar_add_start(&solver->astar, solver->starts.items[i]);
    return PROGRESS_DONE;
}

static enum progress search(struct solver *solver) {
    enum astar_status status = astar_run(&solver->astar, &solver->budget);
    if (status == ASTAR_EXHAUSTED)
        return no_path(solver, REASON_TOO_FAR); // the regions say that there is a route
    if (status != ASTAR_FOUND)
        return progress_of(solver, status);
    solver->answer.cost = astar_found(&solver->astar)->cost;
    return done_unless_out_of_memory(solver, astar_trace(&solver->astar, &solver->route));
}

// Where it took the search to pick the ends, a clear line between them still wins if it always
// does.
static enum progress prefer_line(struct solver *solver) {
    struct point from = solver->route.items[0], to = solver->route.items[solver->route.count - 1];
    solver->follows_line =
        line_always_wins(solver, from, to) && board_line_is_clear(&solver->scene.board, from, to);
    if (solver->follows_line && !follow_line(solver, from, to))
        return done_unless_out_of_memory(solver, false);
    return go_on_with(solver, FINISH_STEPS);
}

solver_step *const ROUTE_STEPS[] = {begin_route,     check_regions, settle_for_nearest,
                                    try_direct_line, begin_search,  search,
                                    prefer_line,     NULL};
