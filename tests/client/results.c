#include "tests/client/results.h"

#include <string.h>
#include <unistd.h>

void run_once(struct wend_client *client) {
    usleep(200);
    assert_null(wend_wait(client, UINT64_MAX, 0));
}

const struct wend_result *expect_result(struct wend_client *client, wend_ticket ticket,
                                        enum wend_status status) {
    assert_int_not_equal(ticket, 0);
    const struct wend_result *result = wend_wait(client, ticket, PATIENCE_MS);
    assert_non_null(result);
    if (result->status != status)
        fail_msg("ticket %d is %s, not %s: %s", (int)ticket, wend_status_name(result->status),
                 wend_status_name(status), result->message);
    assert_int_equal(result->ticket, ticket);
    return result;
}

void assert_contains(const char *text, const char *words) {
    if (!strstr(text, words))
        fail_msg("\"%s\" lacks \"%s\"", text, words);
}

void expect_error(struct wend_client *client, wend_ticket ticket, enum wend_code code,
                  const char *words) {
    const struct wend_result *result = expect_result(client, ticket, WEND_ERROR);
    assert_contains(result->message, words);
    assert_string_equal(wend_code_name(result->code), wend_code_name(code));
    assert_null(result->path);
}

struct wend_world *open_world(struct wend_client *client, const char *map) {
    wend_ticket opening;
    struct wend_world *world = wend_world_open(client, map, 0, &opening);
    assert_ptr_equal(expect_result(client, opening, WEND_OK)->world, world);
    return world;
}

wend_ticket set_obstacle(struct wend_world *world, int32_t x, int32_t y,
                         enum wend_obstacle obstacle) {
    return wend_world_edit(world, &(struct wend_edit){{x, y, 1, 1}, NULL, obstacle}, 1, 0);
}

wend_ticket block(struct wend_world *world, int32_t x) {
    return set_obstacle(world, x, 0, WEND_OBSTACLE_SOLID);
}

wend_ticket put_row(struct wend_client *client, const char *row) {
    return wend_map_put(client, SIZED(wend_map, .name = "u", .rows = &row, .row_count = 1), 0);
}

double service_stat(struct wend_client *client, const char *name) {
    const struct wend_result *result = ASK(client, WEND_OK, .kind = WEND_STATS);
    for (size_t i = 0; i < result->stat_count; i++)
        if (strcmp(result->stats[i].name, name) == 0)
            return result->stats[i].value;
    fail_msg("the stats have no %s", name);
    return 0;
}

bool run_has_rings(void) {
    return !getenv("WEND_TEST_NO_RINGS");
}

void expect_rings(struct wend_client *client, bool has_rings) {
    ASK(client, WEND_OK, .kind = WEND_HELLO); // by now it has asked for any
    if (has_rings) {
        RUN_UNTIL(client,
                  service_stat(client, "ring_connections") == service_stat(client, "connections"));
    }
    assert_int_equal(service_stat(client, "ring_connections") > 0, has_rings);
}
