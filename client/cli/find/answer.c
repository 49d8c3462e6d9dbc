#include "client/cli/find/answer.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/cli/draw/tile_style.h"
#include "client/cli/find/passages.h"
#include "common/grid/sweep.h"

// ---- As a picture -------------------------------------------------------------------------------

enum { CHEAP_COLOUR = 0xFFE94D, DEAR_COLOUR = 0xF0552B };

// Markers are gathered before the picture is made, since they decide what it shows.
struct marker_list {
    struct {
        ARRAY_OF(struct marker);
    } markers;
    bool is_incomplete;
    int32_t footprint;
    struct rect bounds;
    struct rect focus; // counted from the corner of `bounds`
};

static void widen_focus(struct marker_list *list, struct rect rect) {
    list->focus = rect_around(list->focus, clip_local(rect, list->bounds));
}

static void widen_focus_to_path(struct marker_list *list, const struct points *path) {
    for (size_t i = 0; i < path->count; i++)
        widen_focus(list, rect_of_point(path->items[i]));
}

static void add_marker(struct marker_list *list, enum marker_kind kind, struct rect rect) {
    widen_focus(list, rect);
    list->is_incomplete |= !ARRAY_PUSH(&list->markers, (struct marker){kind, rect});
}

static void mark_all(struct marker_list *list, enum marker_kind kind, const struct rects *rects) {
    for (size_t i = 0; i < rects->count; i++)
        add_marker(list, kind, rects->items[i]);
}

static void mark_unit(struct marker_list *list, enum marker_kind kind, struct point at) {
    add_marker(list, kind, (struct rect){at.x, at.y, list->footprint, list->footprint});
}

static void mark_query(struct marker_list *list, const struct find_args *args) {
    const struct wend_query *query = &args->query;
    mark_all(list, MARKER_AVOID, &VALUE_OF(args, avoid).rects);
    mark_all(list, MARKER_STOP, &VALUE_OF(args, stop_at).rects);
    mark_all(list, MARKER_GOAL, &VALUE_OF(args, targets).rects);
    if (args->has_to && VALUE_OF(args, targets).rects.count == 0 &&
        (query->has_range || query->next_to))
        add_marker(list, MARKER_GOAL, rect_of_point(args->to));
    else if (args->has_to && VALUE_OF(args, targets).rects.count == 0)
        mark_unit(list, MARKER_GOAL, args->to);
    for (size_t i = 0; i < VALUE_OF(args, threats).points.count; i++)
        add_marker(list, MARKER_THREAT, rect_of_point(VALUE_OF(args, threats).points.items[i]));
    for (size_t i = 0; i < VALUE_OF(args, sources).points.count; i++)
        mark_unit(list, MARKER_START, VALUE_OF(args, sources).points.items[i]);
    if (args->has_from && query->kind != WEND_COSTS)
        mark_unit(list, MARKER_START, args->from);
}

static bool is_on_goal(const struct find_args *args, struct point at) {
    for (size_t i = 0; i < VALUE_OF(args, targets).rects.count; i++)
        if (rect_contains(VALUE_OF(args, targets).rects.items[i], at))
            return true;
    return args->has_to && point_equal(at, args->to);
}

static void mark_answer(struct marker_list *list, const struct answer_view *answer) {
    const struct wend_result *result = answer->result;
    const struct points *route = &answer->route.points;
    widen_focus_to_path(list, route);
    for (size_t i = 0; i < result->reached_count; i++)
        widen_focus(list, rect_of_point(point_from_wend(result->reached[i].at)));
    for (size_t i = 0; i < answer->ways.count; i++)
        widen_focus_to_path(list, &answer->ways.items[i].points);
    if (answer->args->query.rect.width > 0 || !answer->args->has_from)
        widen_focus(list, rect_from_wend(result->field.rect));
    for (size_t i = 0; i < result->obstacle_count; i++)
        add_marker(list, MARKER_OBSTACLE, rect_of_point(point_from_wend(result->obstacles[i])));
    if (route->count > 1 && !is_on_goal(answer->args, route->items[route->count - 1]))
        mark_unit(list, MARKER_END, route->items[route->count - 1]);
}

// Marks the positions on a line where the unit can't stand.
static void mark_blockers(struct marker_list *list, const struct wend_view *view, struct point from,
                          struct point to) {
    for (int64_t y = MIN(from.y, to.y); y <= MAX(from.y, to.y); y++) {
        struct span span = sweep_row(from, to, (int32_t)y);
        for (int64_t x = span.first; x <= span.last; x++) {
            struct point at = {(int32_t)x, (int32_t)y};
            if (!wend_can_stand(view, point_to_wend(at)))
                add_marker(list, MARKER_OBSTACLE, rect_of_point(at));
        }
    }
}

// Each position shows its cost as a digit: tenths of the most that was allowed.
static void paint_reach(struct picture *picture, const struct wend_result *result, uint64_t most) {
    for (size_t i = result->reached_count; i-- > 0;) {
        struct point at = point_from_wend(result->reached[i].at);
        struct cell *cell = picture_cell(picture, at);
        double share = (double)result->reached[i].cost / ((double)most + 1);
        if (!cell)
            continue;
        uint32_t heat = colour_mix(CHEAP_COLOUR, DEAR_COLOUR, share);
        cell->colour = colour_mix(cell->colour, heat, 0.7);
        cell->letter = (char)('0' + (int)(share * 10));
    }
}

static void paint_field(struct picture *picture, const struct wend_field *field) {
    for (int32_t row = 0; row < picture->rows; row++) {
        for (int32_t column = 0; column < picture->columns; column++) {
            struct point at = picture_tile(picture, column, row);
            struct wend_point next;
            struct cell *cell = picture_cell(picture, at);
            enum wend_step step = wend_field_step(field, point_to_wend(at), &next);
            if (step == WEND_STEP_MOVE)
                cell->arrow = (uint8_t)(1 + direction_toward(at, point_from_wend(next)));
            else if (step == WEND_STEP_ARRIVED)
                *cell = (struct cell){.colour = CHEAP_COLOUR, .letter = '0'};
        }
    }
}

// A world as the query's unit sees it.
struct scenery {
    const struct find_args *args;
    const struct wend_world *world;
    const struct wend_view *view;
};

static struct cell style_of_scenery(const void *map, struct point at) {
    const struct scenery *scenery = map;
    const struct wend_query *query = &scenery->args->query;
    struct wend_point tile = point_to_wend(at);
    struct cell cell =
        query->has_team ? tile_style(wend_team_terrain_at(scenery->world, tile, query->team),
                                     (int)wend_team_obstacle_at(scenery->world, tile, query->team) -
                                         WEND_OBSTACLE_NONE)
                        : style_of_world_tile(scenery->world, at);
    if (changes_add_cost(&scenery->args->changes, query, at) && wend_can_stand(scenery->view, tile))
        cell = (struct cell){.colour = colour_mix(cell.colour, DEAR_COLOUR, 0.35), .letter = '^'};
    return cell;
}

static const struct wend_view *view_of(struct wend_query query, struct wend_world *world,
                                       struct problem *problem) {
    struct wend_error error;
    query.world = world;
    const struct wend_view *view = wend_query_view(&query, &error);
    if (!view)
        problem_set(problem, PROBLEM_INVALID, "%s", error.message);
    return view;
}

static void draw_way(struct picture *picture, const struct way *way, int32_t footprint) {
    const struct point *points = way->points.items;
    size_t first = 0;
    for (size_t i = 0; i < way->links.count; i++) {
        size_t last = way->links.items[i];
        picture_path(picture, points + first, last + 1 - first, footprint);
        picture_path_by_link(picture, points[last], points[last + 1], footprint);
        first = last + 1;
    }
    if (points)
        picture_path(picture, points + first, way->points.count - first, footprint);
}

bool answer_draw(const struct answer_view *answer, struct wend_world *world,
                 struct problem *problem) {
    const struct wend_view *view = view_of(answer->args->query, world, problem);
    if (!view)
        return false;
    int32_t footprint = (int32_t)wend_view_profile(view)->size;
    const struct find_args *args = answer->args;
    struct marker_list list = {.footprint = footprint,
                               .bounds = rect_from_wend(wend_world_bounds(world))};
    if (args->query.kind == WEND_LINE)
        mark_blockers(&list, view, args->from, args->to);
    mark_query(&list, args);
    mark_answer(&list, answer);
    struct rect focus = list.focus;
    focus.x += list.bounds.x;
    focus.y += list.bounds.y;
    struct picture picture;
    struct picture_options options = args->picture;
    options.has_walls = world_shows_fences(world, &args->query);
    bool drawn = picture_init(&picture, &options, list.bounds, focus, problem) &&
                 (!list.is_incomplete || FAIL_NO_MEMORY(problem));
    if (drawn) {
        picture_fill(&picture, style_of_scenery, &(struct scenery){args, world, view});
        paint_reach(&picture, answer->result, args->query.max_cost);
        if (args->query.kind == WEND_FIELD)
            paint_field(&picture, &answer->result->field);
        draw_passages(&picture, world, &args->query);
        draw_way(&picture, &answer->route, footprint);
        for (size_t i = 0; i < answer->ways.count; i++)
            draw_way(&picture, &answer->ways.items[i], footprint);
        for (size_t i = 0; i < list.markers.count; i++)
            picture_add_marker(&picture, list.markers.items[i].kind, list.markers.items[i].rect);
        drawn = picture_show(&picture, problem);
    }
    picture_free(&picture);
    ARRAY_FREE(&list.markers);
    return drawn;
}

// ---- In words -----------------------------------------------------------------------------------

enum { MOST_LISTED = 24, COLUMN_WIDTH = 12 };

// A long list loses its middle.
static void print_points(const char *label, const struct wend_point *points, size_t count) {
    if (count == 0)
        return;
    printf("%s:", label);
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_LISTED - 1 || i == count - 1)
            printf(" %d,%d", points[i].x, points[i].y);
        else if (i == MOST_LISTED - 1)
            printf(" (%zu more)", count - MOST_LISTED);
    }
    putchar('\n');
}

static void describe_route(const struct wend_result *result) {
    fputs(wend_status_name(result->status), stdout);
    if (result->reason != WEND_REASON_NONE)
        printf(" (%s)", wend_reason_name(result->reason));
    if (result->status != WEND_NO_PATH)
        printf(", cost %" PRIu64, result->cost);
    printf(", stage %s", wend_stage_name(result->stage));
    if (result->target >= 0)
        printf(", target %d", result->target);
    puts(result->moved ? ", moved off a blocked start" : "");
    print_points("path", result->path, result->path_count);
    for (size_t i = 0; i < MIN(result->link_count, MOST_LISTED); i++) {
        const struct wend_point *ends = &result->path[result->links[i].index];
        printf("link %" PRIu64 ": %d,%d to %d,%d\n", result->links[i].id, ends[0].x, ends[0].y,
               ends[1].x, ends[1].y);
    }
    if (result->link_count > MOST_LISTED)
        printf("(%zu more links)\n", result->link_count - MOST_LISTED);
    print_points("obstacles", result->obstacles, result->obstacle_count);
}

static void print_place(int32_t x, int32_t y) {
    char text[32];
    snprintf(text, sizeof text, "%d,%d", x, y);
    printf(" %*s", COLUMN_WIDTH, text);
}

static void describe_costs(const struct wend_query *query, const struct wend_result *result) {
    printf(" %*s", COLUMN_WIDTH, "from \\ to");
    for (size_t target = 0; target < query->target_count; target++)
        print_place(query->targets[target].x, query->targets[target].y);
    for (size_t i = 0; i < MIN(result->cost_count, query->source_count * query->target_count);
         i++) {
        if (i % query->target_count == 0) {
            putchar('\n');
            struct wend_point source = query->sources[i / query->target_count];
            print_place(source.x, source.y);
        }
        if (result->costs[i] == WEND_NO_ROUTE)
            printf(" %*s", COLUMN_WIDTH, "no route");
        else
            printf(" %*" PRIu64, COLUMN_WIDTH, result->costs[i]);
    }
    putchar('\n');
}

static void describe_field(const struct answer_view *answer) {
    const struct wend_field *field = &answer->result->field;
    size_t count = (size_t)field->rect.width * (size_t)field->rect.height, leading = 0;
    for (size_t i = 0; i < count; i++)
        leading += field->directions[i] != UINT8_MAX;
    printf("%zu of the field's %zu positions lead to a target\n", leading, count);
    struct point from = answer->args->from;
    if (answer->route.points.count == 0) {
        if (answer->args->has_from)
            printf("from %d,%d it leads nowhere\n", from.x, from.y);
        return;
    }
    printf("from %d,%d it takes %zu steps", from.x, from.y, answer->route.points.count - 1);
    const uint32_t *costs = answer->result->field_costs;
    if (costs) {
        uint32_t cost =
            costs[(from.y - field->rect.y) * field->rect.width + (from.x - field->rect.x)];
        printf(" and costs %" PRIu32 "%s", cost, cost == WEND_FIELD_TOO_DEAR ? " or more" : "");
    }
    putchar('\n');
}

void answer_describe(const struct answer_view *answer) {
    const struct wend_query *query = &answer->args->query;
    switch (query->kind) {
    case WEND_LINE:
        puts(answer->result->clear ? "the line is clear" : "the line is blocked");
        break;
    case WEND_REACHABLE:
        puts(answer->result->reachable ? "there is a route" : "there is no route");
        break;
    case WEND_REACH:
        printf("%zu positions cost %" PRIu64 " or less%s\n", answer->result->reached_count,
               query->max_cost,
               answer->args->picture.png ? "" : "; the digits count tenths of that");
        break;
    case WEND_COSTS:
        describe_costs(query, answer->result);
        break;
    case WEND_FIELD:
        describe_field(answer);
        break;
    default:
        describe_route(answer->result);
    }
    if (query->with_work)
        printf("work: %" PRIu64 "\n", answer->result->work);
}
