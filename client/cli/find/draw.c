// Draws an answer over its map.
#include "client/cli/find/answer.h"
#include "common/grid/sweep.h"

enum { CHEAP_COLOUR = 0xFFE94D, DEAR_COLOUR = 0xF0552B };

// Marks are gathered before the picture is made, since they decide what it shows.
struct sketch {
    struct {
        ARRAY_OF(struct mark);
    } marks;
    bool is_incomplete;
    int32_t footprint;
    struct rect bounds;
    struct rect focus; // counted from the corner of `bounds`
};

static void attend_to(struct sketch *sketch, struct rect rect) {
    sketch->focus = rect_around(sketch->focus, clip_local(rect, sketch->bounds));
}

static void attend_to_path(struct sketch *sketch, const struct points *path) {
    for (size_t i = 0; i < path->count; i++)
        attend_to(sketch, rect_of_point(path->items[i]));
}

static void mark(struct sketch *sketch, enum mark_kind kind, struct rect rect) {
    attend_to(sketch, rect);
    sketch->is_incomplete |= !ARRAY_PUSH(&sketch->marks, (struct mark){kind, rect});
}

static void mark_all(struct sketch *sketch, enum mark_kind kind, const struct rects *rects) {
    for (size_t i = 0; i < rects->count; i++)
        mark(sketch, kind, rects->items[i]);
}

static void mark_unit(struct sketch *sketch, enum mark_kind kind, struct point at) {
    mark(sketch, kind, (struct rect){at.x, at.y, sketch->footprint, sketch->footprint});
}

static void sketch_question(struct sketch *sketch, const struct question *question) {
    const struct wend_query *query = &question->query;
    mark_all(sketch, MARK_AVOID, &VALUE_OF(question, avoid).rects);
    mark_all(sketch, MARK_STOP, &VALUE_OF(question, stop_at).rects);
    mark_all(sketch, MARK_GOAL, &VALUE_OF(question, targets).rects);
    if (question->has_to && VALUE_OF(question, targets).rects.count == 0 &&
        (query->range || query->next_to))
        mark(sketch, MARK_GOAL, rect_of_point(question->to));
    else if (question->has_to && VALUE_OF(question, targets).rects.count == 0)
        mark_unit(sketch, MARK_GOAL, question->to);
    for (size_t i = 0; i < VALUE_OF(question, threats).points.count; i++)
        mark(sketch, MARK_THREAT, rect_of_point(VALUE_OF(question, threats).points.items[i]));
    for (size_t i = 0; i < VALUE_OF(question, sources).points.count; i++)
        mark_unit(sketch, MARK_START, VALUE_OF(question, sources).points.items[i]);
    if (question->has_from && query->kind != WEND_COSTS)
        mark_unit(sketch, MARK_START, question->from);
}

static bool is_on_goal(const struct question *question, struct point at) {
    for (size_t i = 0; i < VALUE_OF(question, targets).rects.count; i++)
        if (rect_contains(VALUE_OF(question, targets).rects.items[i], at))
            return true;
    return question->has_to && point_equal(at, question->to);
}

static void sketch_answer(struct sketch *sketch, const struct answer_view *answer) {
    const struct wend_result *result = answer->result;
    const struct points *route = &answer->route;
    attend_to_path(sketch, route);
    for (size_t i = 0; i < result->reached_count; i++)
        attend_to(sketch, rect_of_point(point_from_wend(result->reached[i].at)));
    for (size_t i = 0; i < answer->ways.count; i++)
        attend_to_path(sketch, &answer->ways.items[i]);
    if (answer->question->query.rect.width > 0 || !answer->question->has_from)
        attend_to(sketch, rect_from_wend(result->field.rect));
    for (size_t i = 0; i < result->obstacle_count; i++)
        mark(sketch, MARK_OBSTACLE, rect_of_point(point_from_wend(result->obstacles[i])));
    if (route->count > 1 && !is_on_goal(answer->question, route->items[route->count - 1]))
        mark_unit(sketch, MARK_END, route->items[route->count - 1]);
}

// Marks the positions on a line where the unit can't stand.
static void sketch_blockers(struct sketch *sketch, const struct wend_view *view, struct point from,
                            struct point to) {
    for (int64_t y = MIN(from.y, to.y); y <= MAX(from.y, to.y); y++) {
        struct span span = sweep_row(from, to, (int32_t)y);
        for (int64_t x = span.first; x <= span.last; x++) {
            struct point at = {(int32_t)x, (int32_t)y};
            if (!wend_can_stand(view, point_to_wend(at)))
                mark(sketch, MARK_OBSTACLE, rect_of_point(at));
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

bool answer_draw(const struct answer_view *answer, const struct wend_world *world,
                 const struct wend_view *view, struct problem *problem) {
    int32_t footprint = (int32_t)wend_view_profile(view)->size;
    const struct question *question = answer->question;
    struct sketch sketch = {.footprint = footprint,
                            .bounds = rect_from_wend(wend_world_bounds(world))};
    if (question->query.kind == WEND_LINE)
        sketch_blockers(&sketch, view, question->from, question->to);
    sketch_question(&sketch, question);
    sketch_answer(&sketch, answer);
    struct rect focus = sketch.focus;
    focus.x += sketch.bounds.x;
    focus.y += sketch.bounds.y;
    struct picture picture;
    bool drawn = picture_init(&picture, &question->picture, sketch.bounds, focus, problem) &&
                 (!sketch.is_incomplete || FAIL_NO_MEMORY(problem));
    if (drawn) {
        picture_fill(&picture, ground_of_world, world);
        paint_reach(&picture, answer->result, question->query.max_cost);
        if (question->query.kind == WEND_FIELD)
            paint_field(&picture, &answer->result->field);
        picture_path(&picture, answer->route.items, answer->route.count, footprint);
        for (size_t i = 0; i < answer->ways.count; i++)
            picture_path(&picture, answer->ways.items[i].items, answer->ways.items[i].count,
                         footprint);
        for (size_t i = 0; i < sketch.marks.count; i++)
            picture_mark(&picture, sketch.marks.items[i].kind, sketch.marks.items[i].rect);
        drawn = picture_show(&picture, problem);
    }
    picture_free(&picture);
    ARRAY_FREE(&sketch.marks);
    return drawn;
}
