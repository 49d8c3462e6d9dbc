#include "client/lib/ask.h"

#include "client/lib/base/convert.h"
#include "client/lib/client.h"
#include "client/lib/local_query.h"
#include "common/search/solver.h"

enum {
    KEPT_BYTES = 1 << 20, // a solver that has grown past this shrinks after a small query
    SMALL_WORK = 1000,
    TABLE_SHARE = 4, // tables may take this part of `max_work`, so that the search has the rest
};

_Static_assert(sizeof(struct wend_reached) == sizeof(struct reached) &&
                   offsetof(struct wend_reached, cost) == offsetof(struct reached, cost) &&
                   sizeof(struct wend_link) == sizeof(struct taken_link) &&
                   offsetof(struct wend_link, id) == offsetof(struct taken_link, id) &&
                   WEND_NO_ROUTE == NO_ROUTE,
               "a result points into the solver's answer");
_Static_assert((int)WEND_OK == OUTCOME_OK && (int)WEND_PARTIAL == OUTCOME_PARTIAL &&
                   (int)WEND_NO_PATH == OUTCOME_NO_PATH,
               "the outcomes run in step");

struct asker {
    struct wend_result result;
    struct solver *solver;
    bool may_be_large; // the solver's memory
    struct local_query local;
    struct problem problem;
};

// For the failures that have no world to keep their result.
#define FIXED_ERROR(name, error, text)                                                             \
    static const struct wend_result name = {                                                       \
        .status = WEND_ERROR, .code = (error), .message = (text), .target = -1}
FIXED_ERROR(NO_WORLD, WEND_CODE_INVALID, "world: wend_ask() needs a query that has one");
FIXED_ERROR(NO_MEMORY, WEND_CODE_TOO_LARGE, "out of memory");

void asker_free(struct asker *asker) {
    if (!asker)
        return;
    solver_free(asker->solver);
    ARRAY_FREE(&asker->local.places);
    free(asker);
}

static struct asker *asker_new(void) {
    struct asker *asker = calloc(1, sizeof *asker);
    if (asker && (asker->solver = solver_new()))
        return asker;
    free(asker);
    return NULL;
}

// ---- The search

// NULL if it takes more than `max_work`. The layers and tables that it has begun are kept.
static const struct answer *solve(struct asker *asker, struct world *version, uint32_t max_work) {
    struct solver *solver = asker->solver;
    if (asker->may_be_large && solver_work(solver) <= SMALL_WORK) {
        asker->may_be_large = false;
        if (solver_memory(solver) > KEPT_BYTES)
            solver_trim(solver);
    }
    asker->local.query.max_table_work = ((int64_t)max_work + TABLE_SHARE - 1) / TABLE_SHARE;
    solver_begin(solver, &asker->local.query, version);
    const struct answer *answer = NULL;
    int64_t limit = max_work ? max_work : INT64_MAX;
    for (int64_t left = limit; !answer && left > 0; left = limit - (int64_t)solver_work(solver))
        answer = solver_run(solver, left);
    solver_end(solver);
    asker->may_be_large |= solver_work(solver) > SMALL_WORK;
    return answer;
}

// ---- The result

static const struct wend_result *refuse(struct wend_result *result, const struct problem *problem) {
    result->status = WEND_ERROR;
    result->code = public_code(problem->code);
    result->message = problem->message;
    return result;
}

static const struct wend_point *public_points(const struct points *points) {
    return points->count ? (const struct wend_point *)points->items : NULL;
}

static void give_route(struct wend_result *result, const struct answer *answer) {
    result->status = (enum wend_status)answer->outcome;
    if (answer->reason != REASON_NONE)
        result->reason = WEND_REASON_NEAREST + (answer->reason - REASON_NEAREST);
    result->stage = WEND_STAGE_REGION + answer->stage;
    if (answer->outcome == OUTCOME_NO_PATH)
        return;
    result->path = public_points(&answer->path);
    result->path_count = answer->path.count;
    result->cost = answer->cost;
    result->obstacles = public_points(&answer->obstacles);
    result->obstacle_count = answer->obstacles.count;
    result->target = answer->target;
    result->moved = answer->moved;
}

static void give_answer(struct wend_result *result, enum query_kind kind,
                        const struct answer *answer) {
    result->links = answer->links.count ? (const struct wend_link *)answer->links.items : NULL;
    result->link_count = answer->links.count;
    switch (kind) {
    case QUERY_FIND:
    case QUERY_FIND_ANY:
    case QUERY_FLEE:
        give_route(result, answer);
        break;
    case QUERY_LINE:
        result->clear = answer->clear;
        break;
    case QUERY_REACHABLE:
        result->reachable = answer->reachable;
        break;
    case QUERY_REACH:
        result->reached = (const struct wend_reached *)answer->reached.items;
        result->reached_count = answer->reached.count;
        break;
    case QUERY_COSTS:
        result->costs = answer->costs.items;
        result->cost_count = answer->costs.count;
        break;
    case QUERY_FIELD:
        result->field = (struct wend_field){public_rect(answer->rect), answer->directions.items};
        result->field_costs = answer->field_costs.count ? answer->field_costs.items : NULL;
        break;
    }
}

// Every release of the struct has `kind`, `tag` and `world`, so even a refusal can carry them.
const struct wend_result *wend_ask(const struct wend_query *query, uint32_t max_work) {
    struct wend_world *world = query ? query->world : NULL;
    if (!world)
        return &NO_WORLD;
    if (!world->asker && !(world->asker = asker_new()))
        return &NO_MEMORY;
    struct asker *asker = world->asker;
    struct wend_result *result = &asker->result;
    *result = (struct wend_result){.tag = query->tag,
                                   .kind = query->kind,
                                   .message = "",
                                   .world = world,
                                   .version = world->core.current.version,
                                   .target = -1};
    struct wend_query copy;
    struct world *version = NULL;
    if (!COPY_SIZED_UP_TO(reserved, wend_query, &copy, query, &asker->problem) ||
        !(version = local_search_version(&world->search, &world->core, &asker->problem)) ||
        !local_query_read(&asker->local, &copy, &asker->problem))
        return refuse(result, &asker->problem);

    const struct answer *answer = solve(asker, version, max_work);
    if (answer && answer->outcome == OUTCOME_ERROR)
        return refuse(result, &answer->problem);
    if (copy.with_work)
        result->work = solver_work(asker->solver);
    if (answer) {
        give_answer(result, asker->local.query.kind, answer);
    } else {
        result->status = WEND_BUSY;
        result->message = "it takes more than max_work";
    }
    return result;
}
