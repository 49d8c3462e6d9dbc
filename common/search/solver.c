#include "common/search/solver.h"

#include "common/search/check.h"
#include "common/search/steps.h"

#define BYTES_OF(array) ((array).capacity * sizeof *(array).items)

static enum progress begin_scene(struct solver *solver) {
    const struct query *query = solver->query;
    struct problem *problem = &solver->answer.problem;
    solver->scene.layer_quota = query->layer_quota;
    return PROGRESS_IF(query_check(query, world_grid(solver->world)->base, problem) &&
                       scene_begin(&solver->scene, solver->world,
                                   query->profile ? query->profile : &BUILT_IN_PROFILES[0],
                                   query->explosives, query->avoid.items, query->avoid.count,
                                   problem));
}

static enum progress prepare_scene(struct solver *solver) {
    static solver_step *const *const BY_KIND[] = {
        [QUERY_FIND] = ROUTE_STEPS,  [QUERY_FLEE] = ROUTE_STEPS,  [QUERY_LINE] = LINE_STEPS,
        [QUERY_REACH] = REACH_STEPS, [QUERY_COSTS] = COSTS_STEPS, [QUERY_FIELD] = FIELD_STEPS};
    enum progress progress =
        scene_prepare(&solver->scene, &solver->budget, &solver->answer.problem);
    return progress == PROGRESS_DONE ? go_on_with(solver, BY_KIND[solver->query->kind]) : progress;
}

struct solver *solver_new(void) {
    return calloc(1, sizeof(struct solver));
}

void solver_free(struct solver *solver) {
    if (!solver)
        return;
    solver_end(solver);
    solver_trim(solver);
    free(solver);
}

void solver_use_portable_code(struct solver *solver) {
    solver->astar.portable = true;
}

void solver_begin(struct solver *solver, const struct query *query, struct world *world) {
    static solver_step *const FIRST_STEPS[] = {begin_scene, prepare_scene, NULL};
    solver_end(solver);
    solver->query = query;
    solver->world = world;
    solver->step = FIRST_STEPS;
    solver->cursor = 0;
    solver->astar.expanded = 0;

    struct answer *answer = &solver->answer;
    answer->outcome = OUTCOME_OK;
    answer->reason = REASON_NONE;
    answer->stage = STAGE_REGION;
    answer->cost = 0;
    answer->target = -1;
    answer->moved = answer->clear = false;
    answer->path.count = answer->obstacles.count = 0;
    answer->reached.count = answer->costs.count = answer->directions.count = 0;
}

const struct answer *solver_run(struct solver *solver, int64_t budget) {
    solver->budget = MAX(budget, 1);
    while (*solver->step) {
        enum progress progress = (*solver->step++)(solver);
        if (progress == PROGRESS_PAUSED) {
            solver->step--;
            return NULL;
        }
        if (progress == PROGRESS_FAILED) {
            solver->answer.outcome = OUTCOME_ERROR;
            break;
        }
        solver->cursor = 0;
    }
    answer_now(solver);
    solver->answer.work = solver->astar.expanded;
    return &solver->answer;
}

void solver_end(struct solver *solver) {
    if (solver->query)
        scene_end(&solver->scene);
    solver->query = NULL;
}

size_t solver_memory(const struct solver *solver) {
    const struct answer *answer = &solver->answer;
    return astar_memory(&solver->astar) + BYTES_OF(solver->route) + BYTES_OF(solver->smoother) +
           BYTES_OF(solver->goal.zones) + BYTES_OF(answer->path) + BYTES_OF(answer->obstacles) +
           BYTES_OF(answer->reached) + BYTES_OF(answer->costs) + BYTES_OF(answer->directions);
}

void solver_trim(struct solver *solver) {
    astar_free(&solver->astar);
    goal_free(&solver->goal);
    scene_trim(&solver->scene);
    ARRAY_FREE(&solver->starts);
    ARRAY_FREE(&solver->start_regions);
    ARRAY_FREE(&solver->route);
    ARRAY_FREE(&solver->smoother);
    ARRAY_FREE(&solver->answer.path);
    ARRAY_FREE(&solver->answer.obstacles);
    ARRAY_FREE(&solver->answer.reached);
    ARRAY_FREE(&solver->answer.costs);
    ARRAY_FREE(&solver->answer.directions);
}
