// wend find: asks one query of any kind, and shows its answer.
#include "client/cli/command.h"
#include "client/cli/find/answer.h"
#include "client/cli/output.h"
#include "common/grid/tiles.h"

static bool find_route(struct answer_view *answer, const struct wend_world *world) {
    const struct wend_query *query = &answer->args->query;
    const struct wend_result *result = answer->result;
    if (query->kind == WEND_FIELD)
        return !answer->args->has_from ||
               way_from_field(&answer->route, result, world, point_to_wend(answer->args->from));
    if (query->kind == WEND_LINE)
        return way_from_path(&answer->route, (struct wend_point[]){query->from, query->to}, 2, NULL,
                             0);
    return way_from_path(&answer->route, result->path, result->path_count, result->links,
                         result->link_count);
}

// Costs come without routes, so a field toward the same targets supplies some to draw. A map that
// is too large for a field goes without.
static bool find_ways(struct backend *backend, const struct wend_query *costs,
                      const struct wend_world *world, struct answer_view *answer) {
    struct wend_query query = *costs;
    query.kind = WEND_FIELD;
    query.source_count = 0;
    struct problem ignored;
    const struct wend_result *result = backend_ask(backend, &query, &ignored);
    for (size_t i = 0; result && i < costs->source_count; i++)
        if (!ARRAY_PUSH(&answer->ways, (struct way){0}) ||
            !way_from_field(&answer->ways.items[i], result, world, costs->sources[i]))
            return false;
    return true;
}

static bool found_a_way(const struct answer_view *answer) {
    const struct wend_result *result = answer->result;
    switch (result->kind) {
    case WEND_REACHABLE:
        return result->reachable;
    case WEND_LINE:
        return result->clear;
    case WEND_REACH:
        return result->reached_count > 0;
    case WEND_COSTS:
        for (size_t i = 0; i < result->cost_count; i++)
            if (result->costs[i] != WEND_NO_ROUTE)
                return true;
        return false;
    case WEND_FIELD:
        return !answer->args->has_from || answer->route.points.count > 0;
    default:
        return result->status != WEND_NO_PATH;
    }
}

static bool is_drawn(const struct find_args *args) {
    return args->picture.png || !args->json;
}

static bool show(struct answer_view *answer, struct wend_world *world, struct problem *problem) {
    const struct find_args *args = answer->args;
    if (!find_route(answer, world))
        return FAIL_NO_MEMORY(problem);
    if (is_drawn(args) && !answer_draw(answer, world, problem))
        return false;
    if (args->json)
        return output_reply(answer->result, problem);
    answer_describe(answer);
    if (args->note[0])
        printf("note: %s\n", args->note);
    return true;
}

static bool is_on_world(const struct find_args *args) {
    return args->changes.count > 0 || args->source.world;
}

// A world holds the edits, and its local copy gives the tiles to draw and the links to follow.
static bool open_world(struct backend *backend, const struct find_args *args,
                       struct wend_world **world, struct problem *problem) {
    size_t count = args->changes.count;
    bool follows_field = args->query.kind == WEND_FIELD && args->has_from;
    if (!is_on_world(args) && !is_drawn(args) && !follows_field)
        return true;
    *world = backend_open_world(backend, problem);
    if (!*world)
        return false;
    struct tiles map = {.bounds = rect_from_wend(wend_world_bounds(*world))};
    return (!follows_field || tiles_check_point(&map, args->from, "from", problem)) &&
           (count == 0 ||
            backend_wait(backend, wend_world_change(*world, args->changes.items, count, 0),
                         problem));
}

static bool ask(struct backend *backend, struct answer_view *answer, struct problem *problem) {
    const struct find_args *args = answer->args;
    struct wend_world *world = NULL;
    if (!open_world(backend, args, &world, problem))
        return false;
    struct wend_query query = args->query;
    if (is_on_world(args))
        query.world = world;
    else
        query.map = backend->map;
    if (query.kind == WEND_COSTS && is_drawn(args) && !find_ways(backend, &query, world, answer))
        return FAIL_NO_MEMORY(problem);
    answer->result = backend_ask(backend, &query, problem);
    if (!answer->result)
        problem_locate(problem, "%s", args->kind);
    return answer->result && show(answer, world, problem);
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    struct find_args args = {0};
    struct backend backend = {0};
    struct answer_view answer = {.args = &args};
    enum exit_status status = EXIT_BAD_INPUT;
    if (find_args_read(&args, arguments, problem) &&
        backend_open(&backend, &args.source, NULL, problem) && ask(&backend, &answer, problem))
        status = found_a_way(&answer) ? EXIT_DONE : EXIT_NEGATIVE;
    for (size_t i = 0; i < answer.ways.count; i++)
        way_free(&answer.ways.items[i]);
    ARRAY_FREE(&answer.ways);
    way_free(&answer.route);
    backend_close(&backend);
    find_args_free(&args);
    return status;
}

const struct command FIND_COMMAND = {
    .name = "find",
    .summary = "Find a route, or ask any other query, and draw the answer",
    .examples = "  wend find valley.map 20,16 52,16 --profile vehicle\n"
                "  wend find valley.map 20,16 --target 2,1,6,4 --next-to --png route.png\n"
                "  wend find valley.map 20,16 --reach 900 --profile robot\n"
                "  wend find valley 20,16 52,16 --connect default --json\n"
                "  wend find slow.wendquery    (replays a saved query)\n"
                "  wend find --flags --help    (the options for a .flags file)\n",
    .for_flags = &FIND_FLAGS_COMMAND,
    .run = run,
};
