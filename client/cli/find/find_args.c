#include "client/cli/find/find_args.h"

#include <string.h>

#include "client/lib/base/query_members.h"
#include "common/search/check.h"

// The options that are no row of the query's table.
struct other_options {
    int64_t deadline_ms;
    bool line, reachable, costs, field;
};

static bool read_options(struct find_args *args, struct other_options *given,
                         const struct arguments *arguments, struct problem *problem) {
    const struct option_row first[] = {
        MAP_OPERAND(&args->source),
        OPTION_POINT("[FROM]", &args->from, "the start, as X,Y", .given = &args->has_from),
        OPTION_POINT("[TO]", &args->to, "the goal, as X,Y", .given = &args->has_to),
        OPTION_HEADING("The unit and its world"),
        PROFILE_OPTION(&args->unit),
        WORLD_OPTION(&args->source),
        CHANGE_OPTIONS(&args->changes),
    };
    const struct option_row kinds[] = {
        OPTION_INTEGER("--deadline-ms", "MS", &given->deadline_ms, 1, INT32_MAX,
                       "give up after this long"),
        OPTION_HEADING("Other queries"),
        OPTION_SWITCH("--line", &given->line, "is the straight line from FROM to TO clear?"),
        OPTION_SWITCH("--reachable", &given->reachable, "does any route lead from FROM to TO?"),
        OPTION_SWITCH("--costs", &given->costs,
                      "the cost from FROM and each --source to TO and each --target"),
        OPTION_SWITCH("--field", &given->field,
                      "the flow field toward TO and each --target, and the way it leads from FROM"),
    };
    const struct option_row output[] = {
        OPTION_HEADING("Output"),
        PICTURE_OPTIONS(&args->picture),
        OPTION_SWITCH("--json", &args->json, "print the service's reply as JSON"),
    };
    const struct option_row last[] = {SOURCE_OPTIONS(&args->source), {0}};

    enum { HEADINGS = 2 };
    struct option_row options[COUNT_OF(first) + COUNT_OF(kinds) + COUNT_OF(output) +
                              COUNT_OF(last) + HEADINGS + QUERY_ROW_COUNT];
    struct option_row *end = mempcpy(options, first, sizeof first);
    end = query_options_add(end, HELP_UNIT, &args->values);
    *end++ = (struct option_row)OPTION_HEADING("The goal");
    end = query_options_add(end, HELP_GOAL, &args->values);
    *end++ = (struct option_row)OPTION_HEADING("The route");
    end = query_options_add(end, HELP_ROUTE, &args->values);
    end = query_options_add(mempcpy(end, kinds, sizeof kinds), HELP_OTHER, &args->values);
    end = query_options_add(mempcpy(end, output, sizeof output), HELP_OUTPUT, &args->values);
    memcpy(end, last, sizeof last);
    return options_read(arguments, options, problem);
}

static bool choose_kind(struct find_args *args, const struct other_options *given,
                        struct problem *problem) {
    const struct {
        bool is_given;
        const char *flag;
    } kinds[] = {[WEND_FIND] = {false, "find"},
                 [WEND_FLEE] = {VALUE_OF(args, threats).is_given, "--flee"},
                 [WEND_LINE] = {given->line, "--line"},
                 [WEND_REACH] = {VALUE_OF(args, max_cost).is_given, "--reach"},
                 [WEND_COSTS] = {given->costs, "--costs"},
                 [WEND_FIELD] = {given->field, "--field"},
                 [WEND_REACHABLE] = {given->reachable, "--reachable"}};
    enum wend_kind *chosen = &args->query.kind;
    for (enum wend_kind kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (kinds[kind].is_given && *chosen != WEND_FIND)
            return FAIL(problem, PROBLEM_INVALID, "%s and %s are different queries; choose one",
                        kinds[*chosen].flag, kinds[kind].flag);
        *chosen = kinds[kind].is_given ? kind : *chosen;
    }
    args->kind = kinds[*chosen].flag;
    return true;
}

// The service judges the rest, and names what doesn't go together.
static const char *missing_or_spare(const struct find_args *args) {
    enum wend_kind kind = args->query.kind;
    bool has_goal = args->has_to || VALUE_OF(args, targets).is_given;
    if (kind == WEND_COSTS && !args->has_from && !VALUE_OF(args, sources).is_given)
        return "--costs needs FROM or a --source";
    if (kind != WEND_COSTS && kind != WEND_FIELD && !args->has_from)
        return "FROM is missing; see wend find --help";
    if (kind == WEND_FLEE && !VALUE_OF(args, range).is_given)
        return "--flee needs --range";
    if (kind == WEND_FLEE || kind == WEND_REACH)
        return has_goal ? "--flee and --reach take neither TO nor --target" : NULL;
    if ((kind == WEND_LINE || kind == WEND_REACHABLE) && !args->has_to)
        return "--line and --reachable need TO";
    if (kind == WEND_FIND && args->has_to && VALUE_OF(args, targets).is_given)
        return "give TO or --target, not both";
    return has_goal ? NULL : "TO or a --target is missing; see wend find --help";
}

// Whether the query has lists in place of `from` and `to`.
static bool has_lists(const struct find_args *args) {
    return args->query.kind == WEND_COSTS || args->query.kind == WEND_FIELD;
}

#define PUSH_FRONT(array, item)                                                                    \
    (ARRAY_PUSH(array, item) &&                                                                    \
     (memmove((array)->items + 1, (array)->items, ((array)->count - 1) * sizeof(item)),            \
      (array)->items[0] = (item), true))

static bool join_lists(struct find_args *args) {
    bool from_joins = args->has_from && args->query.kind == WEND_COSTS;
    bool to_joins = args->has_to && has_lists(args);
    return (!from_joins || PUSH_FRONT(&VALUE_OF(args, sources).points, args->from)) &&
           (!to_joins || PUSH_FRONT(&VALUE_OF(args, targets).rects, rect_of_point(args->to)));
}

static void fill_query(struct find_args *args, const struct other_options *given) {
    struct wend_query *query = &args->query;
    query->struct_size = sizeof *query;
    query->profile = args->unit.name;
    query->inline_profile = args->unit.inline_profile;
    query_values_store(&args->values, query);
    if (!has_lists(args)) {
        query->from = point_to_wend(args->from);
        query->to = point_to_wend(args->to);
    }
    query->deadline_ms = (uint32_t)given->deadline_ms;
}

// The saved query gives whatever the options don't.
static bool fill_from_saved(struct find_args *args, const struct saved_query *saved,
                            struct problem *problem) {
    const struct query *query = &saved->query;
    if (!query_check(query, &saved->map, problem)) {
        problem_locate(problem, "%s: its query is invalid", args->source.world);
        return false;
    }
    args->query.kind = QUERY_PUBLIC_KINDS[query->kind];
    args->kind = QUERY_KIND_NAMES[query->kind];
    args->from = query->from;
    args->has_from = query->has_from;
    args->has_to = query->has_to && !VALUE_OF(args, targets).is_given;
    args->to = args->has_to ? query->to : (struct point){0};
    if (!args->unit.name && !args->unit.inline_profile)
        unit_copy_profile(&args->unit, &saved->profile);
    memcpy(args->note, saved->note, sizeof args->note);
    return query_values_add(&args->values, query) || FAIL_NO_MEMORY(problem);
}

static bool take_saved_query(struct find_args *args, struct problem *problem) {
    struct saved_query saved = {0};
    bool is_taken =
        source_read_query(&args->source, &saved, problem) && fill_from_saved(args, &saved, problem);
    saved_query_clear(&saved);
    return is_taken;
}

static bool complete_own_query(struct find_args *args, struct problem *problem) {
    if (!args->source.endpoint && !check_is_no_world_file(args->source.map, problem))
        return false;
    const char *mistake = missing_or_spare(args);
    if (mistake)
        return FAIL(problem, PROBLEM_INVALID, "%s", mistake);
    return join_lists(args) || FAIL_NO_MEMORY(problem);
}

bool find_args_read(struct find_args *args, const struct arguments *arguments,
                    struct problem *problem) {
    struct other_options given = {0};
    if (!read_options(args, &given, arguments, problem) || !choose_kind(args, &given, problem))
        return false;
    bool replays =
        source_has_query(&args->source) && !args->has_from && args->query.kind == WEND_FIND;
    if (!(replays ? take_saved_query : complete_own_query)(args, problem))
        return false;
    fill_query(args, &given);
    return true;
}

void find_args_free(struct find_args *args) {
    changes_free(&args->changes);
    query_values_free(&args->values);
}
