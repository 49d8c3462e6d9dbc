#include "client/cli/find/question.h"

#include <string.h>

#include "common/search/query.h"

// The lists are handed to libwend as they are.
_Static_assert(sizeof(struct point) == sizeof(struct wend_point), "points are alike");
_Static_assert(sizeof(struct rect) == sizeof(struct wend_rect), "rectangles are alike");

// The options that a query holds in another form.
struct given {
    struct rect rect;
    int64_t range, max_steps, max_cost, deadline_ms;
    int shape, direct;
    bool line, reach, costs, field, has_range;
};

// "X,Y[,W,H]=NAME", where the name is an obstacle's, or else a terrain's.
static bool read_edit(const struct option_row *option, const char *text, struct problem *problem) {
    struct question *question = option->value;
    const char *name = strchr(text, '=');
    char place[64];
    if (!name || (size_t)(name - text) >= sizeof place)
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not like 4,5,2,1=solid or 4,5=road", text);
    *(char *)mempcpy(place, text, (size_t)(name++ - text)) = '\0';
    struct rect rect;
    if (!parse_rect(place, &rect, problem))
        return false;
    int obstacle = obstacle_find(name, strlen(name));
    struct wend_edit edit = {rect_to_wend(rect), obstacle < 0 ? name : NULL,
                             obstacle < 0 ? WEND_OBSTACLE_KEEP : WEND_OBSTACLE_NONE + obstacle};
    return ARRAY_PUSH(&question->edits, edit) || FAIL_NO_MEMORY(problem);
}

static bool read_options(struct question *question, struct given *given,
                         const struct arguments *arguments, struct problem *problem) {
    struct wend_query *query = &question->query;
    const struct option_row options[] = {
        MAP_OPERAND(&question->source),
        OPTION_POINT("[FROM]", &question->from, "the start, as X,Y", .given = &question->has_from),
        OPTION_POINT("[TO]", &question->to, "the goal, as X,Y", .given = &question->has_to),

        OPTION_HEADING("The unit and its world"),
        UNIT_OPTIONS(&question->unit),
        OPTION("--edit", "X,Y[,W,H]=NAME", read_edit, struct question, question,
               "first lay a terrain, or the obstacle none, breakable or solid; may be repeated"),
        OPTION_RECTS("--avoid", &question->avoid, "treat as blocked; may be repeated"),

        OPTION_HEADING("The goal"),
        OPTION_RECTS("--target", &question->targets,
                     "in place of TO: go to the cheapest of these; may be repeated"),
        OPTION_INTEGER("--range", "N", &given->range, 0, MAX_RANGE,
                       "stop within N tiles of a target", .given = &given->has_range),
        OPTION_SWITCH("--sight", &query->sight, "with --range: only where it can be seen"),
        OPTION_SWITCH("--next-to", &query->next_to, "stop beside a target"),
        OPTION_SWITCH("--nearest", &query->nearest, "if it can't be reached, go as near as can be"),
        OPTION_SWITCH("--unstick", &query->unstick, "if FROM is blocked, start close by"),

        OPTION_HEADING("The route"),
        OPTION_CHOICE("--shape", "SHAPE", &given->shape, SHAPE_NAMES,
                      "corners (the default), tiles or smooth"),
        OPTION_CHOICE("--direct", "WHEN", &given->direct, DIRECT_NAMES,
                      "take a clear straight line: cheapest (the default), always or never"),
        OPTION_INTEGER("--max-steps", "N", &given->max_steps, 1, INT32_MAX,
                       "a longer route is too far"),
        OPTION_SWITCH("--seek", &query->seek, "with --max-steps: go that far toward the goal"),
        OPTION_RECTS("--stop-at", &question->stop_at, "end on entering it; may be repeated"),
        OPTION_SWITCH("--drop-last", &query->drop_last, "leave out the last step"),
        OPTION_INTEGER("--deadline-ms", "MS", &given->deadline_ms, 1, INT32_MAX,
                       "give up after this long"),

        OPTION_HEADING("Other queries"),
        OPTION_POINTS("--flee", &question->threats,
                      "get farther than --range from this threat; may be repeated"),
        OPTION_SWITCH("--line", &given->line, "is the straight line from FROM to TO clear?"),
        OPTION_INTEGER("--reach", "COST", &given->max_cost, 0, 0x1p53,
                       "every position that costs no more from FROM", .given = &given->reach),
        OPTION_SWITCH("--costs", &given->costs,
                      "the cost from FROM and each --source to TO and each --target"),
        OPTION_POINTS("--source", &question->sources, "for --costs; may be repeated"),
        OPTION_SWITCH("--field", &given->field,
                      "the flow field toward TO and each --target, and the way it leads from FROM"),
        OPTION_RECT("--rect", &given->rect, "the part of the map that --field covers"),

        OPTION_HEADING("Output"),
        PICTURE_OPTIONS(&question->picture),
        OPTION_SWITCH("--json", &question->json, "print the service's reply as JSON"),
        SOURCE_OPTIONS(&question->source),
        {0},
    };
    return options_read(arguments, options, problem);
}

static bool choose_kind(struct question *question, const struct given *given,
                        struct problem *problem) {
    const struct {
        bool is_given;
        const char *flag;
    } kinds[] = {[WEND_FIND] = {false, "find"},
                 [WEND_FLEE] = {question->threats.count > 0, "--flee"},
                 [WEND_LINE] = {given->line, "--line"},
                 [WEND_REACH] = {given->reach, "--reach"},
                 [WEND_COSTS] = {given->costs, "--costs"},
                 [WEND_FIELD] = {given->field, "--field"}};
    enum wend_kind *chosen = &question->query.kind;
    for (enum wend_kind kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (kinds[kind].is_given && *chosen != WEND_FIND)
            return FAIL(problem, PROBLEM_INVALID, "%s and %s are different queries; choose one",
                        kinds[*chosen].flag, kinds[kind].flag);
        *chosen = kinds[kind].is_given ? kind : *chosen;
    }
    question->kind = kinds[*chosen].flag;
    return true;
}

// The service judges the rest, and names what doesn't go together.
static const char *missing_or_spare(const struct question *question, const struct given *given) {
    enum wend_kind kind = question->query.kind;
    bool has_goal = question->has_to || question->targets.count > 0;
    if (kind == WEND_COSTS && !question->has_from && question->sources.count == 0)
        return "--costs needs FROM or a --source";
    if (kind != WEND_COSTS && kind != WEND_FIELD && !question->has_from)
        return "FROM is missing; see 'wend find --help'";
    if (kind == WEND_FLEE && !given->has_range)
        return "--flee needs --range";
    if (kind == WEND_FLEE || kind == WEND_REACH)
        return has_goal ? "--flee and --reach take neither TO nor --target" : NULL;
    if (kind == WEND_LINE && !question->has_to)
        return "--line needs TO";
    if (kind == WEND_FIND && question->has_to && question->targets.count > 0)
        return "give TO or --target, not both";
    return has_goal ? NULL : "TO or a --target is missing; see 'wend find --help'";
}

// Whether the query has lists in place of `from` and `to`.
static bool has_lists(const struct question *question) {
    return question->query.kind == WEND_COSTS || question->query.kind == WEND_FIELD;
}

#define PUSH_FRONT(array, item)                                                                    \
    (ARRAY_PUSH(array, item) &&                                                                    \
     (memmove((array)->items + 1, (array)->items, ((array)->count - 1) * sizeof(item)),            \
      (array)->items[0] = (item), true))

static bool join_lists(struct question *question) {
    bool from_joins = question->has_from && question->query.kind == WEND_COSTS;
    bool to_joins = question->has_to && has_lists(question);
    return (!from_joins || PUSH_FRONT(&question->sources, question->from)) &&
           (!to_joins || PUSH_FRONT(&question->targets, rect_of_point(question->to)));
}

static void fill_query(struct question *question, const struct given *given) {
    struct wend_query *query = &question->query;
    query->struct_size = sizeof *query;
    query->profile = question->unit.name;
    query->inline_profile = question->unit.inline_profile;
    query->explosives = question->unit.explosives;
    if (!has_lists(question)) {
        query->from = point_to_wend(question->from);
        query->to = point_to_wend(question->to);
    }
    query->targets = (const struct wend_rect *)question->targets.items;
    query->target_count = question->targets.count;
    query->sources = (const struct wend_point *)question->sources.items;
    query->source_count = question->sources.count;
    query->threats = (const struct wend_point *)question->threats.items;
    query->threat_count = question->threats.count;
    query->avoid = (const struct wend_rect *)question->avoid.items;
    query->avoid_count = question->avoid.count;
    query->stop_at = (const struct wend_rect *)question->stop_at.items;
    query->stop_at_count = question->stop_at.count;
    query->range = (uint32_t)given->range;
    query->shape = (enum wend_shape)given->shape;
    query->direct = (enum wend_direct)given->direct;
    query->max_steps = (uint32_t)given->max_steps;
    query->max_cost = (uint64_t)given->max_cost;
    query->rect = rect_to_wend(given->rect);
    query->deadline_ms = (uint32_t)given->deadline_ms;
}

bool question_read(struct question *question, const struct arguments *arguments,
                   struct problem *problem) {
    struct given given = {0};
    if (!read_options(question, &given, arguments, problem) ||
        !choose_kind(question, &given, problem))
        return false;
    const char *mistake = missing_or_spare(question, &given);
    if (mistake)
        return FAIL(problem, PROBLEM_INVALID, "%s", mistake);
    if (!join_lists(question))
        return FAIL_NO_MEMORY(problem);
    fill_query(question, &given);
    return true;
}

void question_free(struct question *question) {
    ARRAY_FREE(&question->edits);
    ARRAY_FREE(&question->targets);
    ARRAY_FREE(&question->avoid);
    ARRAY_FREE(&question->stop_at);
    ARRAY_FREE(&question->sources);
    ARRAY_FREE(&question->threats);
}
