// The inside of a solver. Each kind of query is a list of steps, which run in order until one gives
// the answer or none is left.
#pragma once

#include "common/search/astar.h"
#include "common/search/smooth.h"
#include "common/search/solver.h"
#include "common/search/tidy.h"

// A step that fails has set the answer's problem.
typedef enum progress solver_step(struct solver *solver);

struct solver {
    const struct query *query;
    struct world *world;
    solver_step *const *step; // the one that is due; the list ends in NULL
    int64_t budget;           // what is left of this slice
    size_t cursor;            // a step's own place in its work; 0 when it starts
    size_t pending;           // goals that are still to be found
    struct answer answer;

    struct points starts; // several only after `unstick`
    struct {
        ARRAY_OF(uint32_t);
    } start_regions;
    struct points route; // its corners, in local coordinates
    bool follows_line;   // the route stands for a straight line, by `direct: always`

    struct scene scene;
    struct goal goal;
    struct tidier tidier;
    struct smoother smoother;
    struct estimate estimate;
    struct astar astar;
};

// route.c: find and flee, up to the cheapest route.
extern solver_step *const ROUTE_STEPS[];

// finish.c: from the cheapest route to the answer.
extern solver_step *const FINISH_STEPS[];

// survey.c: the queries about many positions at once, and `line`.
extern solver_step *const LINE_STEPS[], *const REACH_STEPS[], *const COSTS_STEPS[],
                                                                  *const FIELD_STEPS[];

// Makes `steps` the rest of the query, in place of what follows the step that calls this.
static inline enum progress go_on_with(struct solver *solver, solver_step *const *steps) {
    solver->step = steps;
    return PROGRESS_DONE;
}

// Skips the rest.
static inline enum progress answer_now(struct solver *solver) {
    static solver_step *const NO_STEPS[] = {NULL};
    return go_on_with(solver, NO_STEPS);
}

static inline enum progress no_path(struct solver *solver, enum reason reason) {
    solver->answer.outcome = OUTCOME_NO_PATH;
    solver->answer.reason = reason;
    solver->answer.cost = 0;
    solver->answer.target = -1;
    return answer_now(solver);
}

static inline enum progress done_unless_out_of_memory(struct solver *solver, bool had_memory) {
    return PROGRESS_IF(had_memory || FAIL_NO_MEMORY(&solver->answer.problem));
}

// Of a search that found no goal in this slice.
static inline enum progress progress_of(struct solver *solver, enum astar_status status) {
    return status == ASTAR_PAUSED ? PROGRESS_PAUSED
                                  : done_unless_out_of_memory(solver, status != ASTAR_NO_MEMORY);
}

static inline struct point to_local(const struct solver *solver, struct point at) {
    return tiles_to_local(solver->scene.board.base, at);
}

static inline struct region_set start_regions(const struct solver *solver) {
    return (struct region_set){solver->start_regions.items, solver->start_regions.count};
}
