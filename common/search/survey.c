// The queries that are not routes: line, reach, costs and field.
#include <string.h>

#include "common/search/steps.h"

static enum progress check_line(struct solver *solver) {
    solver->answer.clear =
        board_line_is_clear(&solver->scene.board, to_local(solver, solver->query->from),
                            to_local(solver, solver->query->to));
    return PROGRESS_DONE;
}

solver_step *const LINE_STEPS[] = {check_line, NULL};

static enum progress begin_reach(struct solver *solver) {
    const struct board *board = &solver->scene.board;
    struct astar_options options = {board, .cost_limit = solver->query->max_cost,
                                    .fence = tiles_local_bounds(board->base)};
    if (!astar_begin(&solver->astar, &options))
        return done_unless_out_of_memory(solver, false);
    struct point from = to_local(solver, solver->query->from);
    if (board_is_open(board, from))
        astar_add_start(&solver->astar, from);
    return PROGRESS_DONE;
}

static enum progress list_reached(struct solver *solver) {
    struct answer *answer = &solver->answer;
    enum astar_status status;
    while ((status = astar_run(&solver->astar, &solver->budget)) == ASTAR_FOUND) {
        if (answer->reached.count == MAX_REACH_TILES)
            return PROGRESS_IF(FAIL(&answer->problem, PROBLEM_TOO_LARGE,
                                    "max_cost: it reaches more than %d tiles", MAX_REACH_TILES));
        const struct node *node = astar_found(&solver->astar);
        struct point at = tiles_from_local(solver->scene.board.base, node_point(node));
        if (!ARRAY_PUSH(&answer->reached, (struct reached){at, node->cost}))
            return done_unless_out_of_memory(solver, false);
    }
    return progress_of(solver, status);
}

solver_step *const REACH_STEPS[] = {begin_reach, list_reached, NULL};

// These steps run once for each source, and each time add a row to the answer.
static struct point source_of_row(const struct solver *solver, size_t row) {
    struct rect source = solver->query->sources.items[row];
    return to_local(solver, (struct point){source.x, source.y});
}

static enum progress begin_row(struct solver *solver) {
    const struct query *query = solver->query;
    const struct board *board = &solver->scene.board;
    size_t row = solver->answer.costs.count / query->targets.count;
    if (row == query->sources.count)
        return answer_now(solver);
    if (solver->budget <= 0)
        return PROGRESS_PAUSED;
    if (!ARRAY_RESERVE(&solver->answer.costs, query->sources.count * query->targets.count) ||
        !ARRAY_RESERVE(&solver->start_regions, 1) || !goal_begin(&solver->goal, query, board, NULL))
        return done_unless_out_of_memory(solver, false);
    for (size_t i = 0; i < query->targets.count; i++)
        solver->answer.costs.items[solver->answer.costs.count++] = NO_ROUTE;
    solver->budget -= (int64_t)query->targets.count;

    struct point from = source_of_row(solver, row);
    if (!board_is_open(board, from))
        return go_on_with(solver, COSTS_STEPS);
    solver->start_regions.count = 1;
    solver->start_regions.items[0] = board_region(board, from);
    return PROGRESS_DONE;
}

static enum progress begin_row_search(struct solver *solver) {
    if (goal_sift(&solver->goal, start_regions(solver), &solver->pending, &solver->budget) ==
        PROGRESS_PAUSED)
        return PROGRESS_PAUSED;
    if (!solver->pending)
        return go_on_with(solver, COSTS_STEPS);
    solver->goal.zones.count = solver->pending;
    estimate_init(&solver->estimate, &solver->goal, &solver->scene, start_regions(solver),
                  &solver->budget);
    struct astar_options options = {&solver->scene.board, &solver->estimate,
                                    solver->scene.jump_table, .cost_limit = UINT64_MAX};
    if (!astar_begin(&solver->astar, &options))
        return done_unless_out_of_memory(solver, false);
    size_t row = solver->answer.costs.count / solver->query->targets.count - 1;
    astar_add_start(&solver->astar, source_of_row(solver, row));
    return PROGRESS_DONE;
}

static enum progress fill_row(struct solver *solver) {
    const struct zones *zones = &solver->goal.zones;
    uint64_t *row =
        solver->answer.costs.items + solver->answer.costs.count - solver->query->targets.count;
    while (solver->pending) {
        enum astar_status status = astar_run(&solver->astar, &solver->budget);
        if (status != ASTAR_FOUND)
            return progress_of(solver, status);
        const struct node *node = astar_found(&solver->astar);
        for (size_t i = 0; i < zones->count; i++) {
            if (!rect_contains(zones->items[i].area, node_point(node)))
                continue;
            row[zones->items[i].target] = node->cost;
            solver->pending--;
        }
        solver->budget -= (int64_t)zones->count / 16;
    }
    return go_on_with(solver, COSTS_STEPS);
}

solver_step *const COSTS_STEPS[] = {begin_row, begin_row_search, fill_row, NULL};

// A field is one search backward, from every position that reaches a target.
static enum progress begin_field(struct solver *solver) {
    const struct query *query = solver->query;
    const struct board *board = &solver->scene.board;
    struct answer *answer = &solver->answer;
    answer->rect = query->has_rect ? query->rect : board->base->bounds;
    size_t count = (size_t)answer->rect.width * (size_t)answer->rect.height;
    struct astar_options options = {board, .cost_limit = UINT64_MAX,
                                    .fence = tiles_rect_to_local(board->base, answer->rect),
                                    .backward = true};
    if (!ARRAY_RESERVE(&answer->directions, count) ||
        !goal_begin(&solver->goal, query, board, NULL) || !astar_begin(&solver->astar, &options))
        return done_unless_out_of_memory(solver, false);
    memset(answer->directions.items, FIELD_NO_ROUTE, count);
    answer->directions.count = count;
    solver->budget -= (int64_t)count / 256;
    return PROGRESS_DONE;
}

static enum progress add_field_targets(struct solver *solver) {
    const struct board *board = &solver->scene.board;
    struct goal *goal = &solver->goal;
    for (; solver->cursor < goal->zones.count; solver->cursor++, goal->scanning = false) {
        struct rect area = goal->zones.items[solver->cursor].area;
        if (!goal->scanning)
            scan_begin(&goal->scan, board, rect_overlap(area, solver->astar.options.fence),
                       EVERY_REGION);
        goal->scanning = true;
        for (struct scan_row row; scan_next(&goal->scan, board, &row);) {
            solver->budget -= 1 + count_bits(row.positions) / 4;
            for (; row.positions; row.positions &= row.positions - 1)
                astar_add_start(&solver->astar, scan_row_first(row));
            if (solver->budget <= 0)
                return PROGRESS_PAUSED;
        }
    }
    return PROGRESS_DONE;
}

static enum progress fill_field(struct solver *solver) {
    struct rect area = solver->astar.options.fence;
    enum astar_status status;
    while ((status = astar_run(&solver->astar, &solver->budget)) == ASTAR_FOUND) {
        const struct node *node = astar_found(&solver->astar);
        int back = (node->arrival + DIRECTION_COUNT / 2) % DIRECTION_COUNT;
        solver->answer.directions.items[(node->y - area.y) * area.width + (node->x - area.x)] =
            node->cost ? (uint8_t)back : FIELD_TARGET;
    }
    return progress_of(solver, status);
}

solver_step *const FIELD_STEPS[] = {begin_field, add_field_targets, fill_field, NULL};
