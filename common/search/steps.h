// The inside of a solver. Each kind of query is a list of steps, which run in order until one gives
// the answer or none is left.
#pragma once

#include "common/grid/painter.h"
#include "common/search/search.h"
#include "common/search/smooth.h"
#include "common/search/turn_removal.h"
#include "common/world/query_setup.h"

// A step that fails has set the answer's problem.
typedef enum progress solver_step(struct solver *solver);

enum pair_method { PAIR_NOT_BEGUN, PAIR_SETTLED, PAIR_BY_SEARCH, PAIR_BY_FLOOD, PAIR_NO_MEMORY };

// How far `costs` has come.
struct pairs {
    enum flow flow; // FORWARD if the sources are the hubs
    size_t hub, other;
    enum pair_method method;
    bool is_flooding;
    int64_t flood_work;            // that one from this hub would take; 0 until it is known
    int64_t searched, search_work; // of single pairs, so far
};

// How far the rewriting of a route with links has come, a walk at a time.
struct walks {
    struct points current, rewritten;
    size_t next_point; // of the route
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one for each search at most
struct solver {
    struct search search;
    const struct query *query;
    struct world *world;
    solver_step *const *step; // the one that is due; the list ends in NULL
    int64_t budget;           // what is left of this slice
    size_t cursor;            // a step's own place in its work; 0 when it starts
    struct answer answer;

    struct points starts; // several only after `unstick`
    struct {
        ARRAY_OF(uint32_t);
    } start_regions;
    size_t next_start;
    uint64_t cost_limit;         // by `max_steps`
    uint32_t start_region;       // of the search that is under way
    struct region_set reachable; // from the starts, as far as it matters
    struct region_flood flood;
    struct route route;
    struct walks walks;
    bool follows_line; // the route stands for a straight line, by `direct: always`
    struct pairs pairs;
    struct index_set listed_obstacles;
    struct leg leg; // whose obstacles were listed last

    struct query_setup setup;
    struct goal goal;
    struct turn_remover turn_remover;
    struct smoother smoother;
    struct painter *painter; // for `strict_unstick`; NULL until that is needed
};

// route.c: `line`, `reachable`, and the routes up to the cheapest one.
extern solver_step *const LINE_STEPS[], *const REACHABLE_STEPS[], *const ROUTE_STEPS[];

// post_process.c: from the cheapest route to the answer.
extern solver_step *const POST_PROCESS_STEPS[];

// one_to_many.c
extern solver_step *const REACH_STEPS[], *const COSTS_STEPS[], *const FIELD_STEPS[];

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

// For work that fails only when memory is short.
static inline enum progress or_out_of_memory(struct solver *solver, enum progress progress) {
    return progress == PROGRESS_FAILED ? done_unless_out_of_memory(solver, false) : progress;
}

static inline const struct graph *graph_of(const struct solver *solver) {
    return solver->setup.graph;
}

static inline struct point to_local(const struct solver *solver, struct point at) {
    return tiles_to_local(graph_of(solver)->base, at);
}
