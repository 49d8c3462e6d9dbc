// Says in a few lines what an answer is.
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/find/answer.h"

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
    struct point from = answer->question->from;
    if (answer->route.count > 0)
        printf("from %d,%d it takes %zu steps\n", from.x, from.y, answer->route.count - 1);
    else if (answer->question->has_from)
        printf("from %d,%d it leads nowhere\n", from.x, from.y);
}

void answer_describe(const struct answer_view *answer) {
    const struct wend_query *query = &answer->question->query;
    switch (query->kind) {
    case WEND_LINE:
        puts(answer->result->clear ? "the line is clear" : "the line is blocked");
        break;
    case WEND_REACH:
        printf("%zu positions cost %" PRIu64 " or less%s\n", answer->result->reached_count,
               query->max_cost,
               answer->question->picture.png ? "" : "; the digits count tenths of that");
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
