#include "common/search/solver.h"

#include "common/search/check.h"
#include "common/search/steps.h"

static enum progress begin_setup(struct solver *solver) {
    const struct query *query = solver->query;
    struct problem *problem = &solver->answer.problem;
    if (!query_check(query, world_grid(solver->world)->base, problem))
        return PROGRESS_FAILED;
    struct traveller traveller = {query->profile ? query->profile : &BUILT_IN_PROFILES[0],
                                  query_team(query), query->explosives, (uint32_t)query->break_cost,
                                  query->avoid};
    return PROGRESS_IF(
        query_setup_begin(&solver->setup, solver->world, &traveller, query->layer_quota, problem));
}

static enum progress prepare_setup(struct solver *solver) {
    static solver_step *const *const BY_KIND[] = {
        [QUERY_FIND] = ROUTE_STEPS,     [QUERY_FLEE] = ROUTE_STEPS,
        [QUERY_LINE] = LINE_STEPS,      [QUERY_REACH] = REACH_STEPS,
        [QUERY_COSTS] = COSTS_STEPS,    [QUERY_FIELD] = FIELD_STEPS,
        [QUERY_FIND_ANY] = ROUTE_STEPS, [QUERY_REACHABLE] = REACHABLE_STEPS};
    enum progress progress =
        query_setup_prepare(&solver->setup, &solver->budget, &solver->answer.problem);
    solver->setup.place.max_share = solver->query->max_table_work;
    solver->search.place = &solver->setup.place;
    return progress == PROGRESS_DONE ? go_on_with(solver, BY_KIND[solver->query->kind]) : progress;
}

struct solver *solver_new(void) {
    struct solver *solver = aligned_alloc(alignof(struct solver), sizeof *solver);
    return solver ? memset(solver, 0, sizeof *solver) : NULL;
}

void solver_free(struct solver *solver) {
    if (!solver)
        return;
    solver_end(solver);
    solver_trim(solver);
    free(solver);
}

void solver_configure(struct solver *solver, struct solver_options options) {
    solver->search.options = options;
}

void solver_begin(struct solver *solver, const struct query *query, struct world *world) {
    static solver_step *const FIRST_STEPS[] = {begin_setup, prepare_setup, NULL};
    solver_end(solver);
    solver->query = query;
    solver->world = world;
    solver->step = FIRST_STEPS;
    solver->cursor = 0;

    struct answer *answer = &solver->answer;
    answer->outcome = OUTCOME_OK;
    answer->reason = REASON_NONE;
    answer->stage = STAGE_REGION;
    answer->cost = answer->work = 0;
    answer->target = -1;
    answer->moved = answer->clear = answer->reachable = false;
    answer->path.count = answer->obstacles.count = 0;
    answer->reached.count = answer->costs.count = answer->directions.count = 0;
    answer->field_costs.count = answer->links.count = 0;
}

static enum progress run_steps(struct solver *solver) {
    while (*solver->step) {
        enum progress progress = (*solver->step++)(solver);
        solver->step -= progress == PROGRESS_PAUSED;
        if (progress != PROGRESS_DONE)
            return progress;
        solver->cursor = 0;
    }
    return PROGRESS_DONE;
}

const struct answer *solver_run(struct solver *solver, int64_t budget) {
    solver->budget = budget = MAX(budget, 1);
    enum progress progress = run_steps(solver);
    solver->answer.work += (uint64_t)(budget - solver->budget);
    if (progress == PROGRESS_PAUSED)
        return NULL;
    if (progress == PROGRESS_FAILED)
        solver->answer.outcome = OUTCOME_ERROR;
    answer_now(solver);
    search_end(&solver->search);
    return &solver->answer;
}

uint64_t solver_work(const struct solver *solver) {
    return solver->answer.work;
}

void solver_end(struct solver *solver) {
    if (!solver->query)
        return;
    search_end(&solver->search);
    query_setup_end(&solver->setup);
    solver->query = NULL;
}

size_t solver_memory(const struct solver *solver) {
    const struct answer *answer = &solver->answer;
    return sizeof *solver + search_memory(&solver->search) + query_setup_memory(&solver->setup) +
           index_set_memory(&solver->listed_obstacles) + ARRAY_BYTES(&solver->goal.areas) +
           ARRAY_BYTES(&solver->goal.threatened) + route_memory(&solver->route) +
           ARRAY_BYTES(&solver->walks.current) + ARRAY_BYTES(&solver->walks.rewritten) +
           region_flood_memory(&solver->flood) + ARRAY_BYTES(&answer->links) +
           smoother_memory(&solver->smoother) + ARRAY_BYTES(&solver->turn_remover) +
           ARRAY_BYTES(&answer->path) + ARRAY_BYTES(&answer->obstacles) +
           ARRAY_BYTES(&answer->reached) + ARRAY_BYTES(&answer->costs) +
           ARRAY_BYTES(&answer->directions) + ARRAY_BYTES(&answer->field_costs) +
           (solver->painter ? sizeof *solver->painter : 0);
}

void solver_trim(struct solver *solver) {
    assert(!solver->query);
    search_trim(&solver->search);
    goal_free(&solver->goal);
    query_setup_trim(&solver->setup);
    index_set_free(&solver->listed_obstacles);
    smoother_free(&solver->smoother);
    ARRAY_FREE(&solver->turn_remover);
    ARRAY_FREE(&solver->starts);
    ARRAY_FREE(&solver->start_regions);
    route_free(&solver->route);
    ARRAY_FREE(&solver->walks.current);
    ARRAY_FREE(&solver->walks.rewritten);
    region_flood_free(&solver->flood);
    ARRAY_FREE(&solver->answer.links);
    ARRAY_FREE(&solver->answer.path);
    ARRAY_FREE(&solver->answer.obstacles);
    ARRAY_FREE(&solver->answer.reached);
    ARRAY_FREE(&solver->answer.costs);
    ARRAY_FREE(&solver->answer.directions);
    ARRAY_FREE(&solver->answer.field_costs);
    free(solver->painter);
    solver->painter = NULL;
}
