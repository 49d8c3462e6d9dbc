// The tile walker.
#include "tests/support/testing.h"

#include <string.h>
#include <wend/motion.h>

enum { LOOT = 2 };

static void assert_tile(struct wend_point tile, int64_t x, int64_t y) {
    assert_int_equal(tile.x, x);
    assert_int_equal(tile.y, y);
}

// Sets off east from 0,0 at 1,000 ms.
static struct wend_walker *walking(int steps) {
    struct wend_point path[64];
    for (int i = 0; i <= steps; i++)
        path[i] = (struct wend_point){i, 0};
    struct wend_walker *walker = wend_walker_new(path[0], 0, NULL);
    assert_true(wend_walker_walk(walker, 1000, path, (size_t)steps + 1, LOOT, NULL));
    return walker;
}

static void late_visits_add_no_lateness(void **state) {
    (void)state;
    struct wend_walker *walker = walking(36);
    assert_tile(wend_walker_tile(walker, INT64_MIN), 0, 0);
    for (int64_t time = 1000; time < 8200; time += 47) {
        assert_null(wend_walker_update(walker, time, NULL, 0));
        assert_tile(wend_walker_tile(walker, time), (time - 1000) / 200, 0);
    }
    assert_int_equal(wend_walker_centre(walker, 1100).x, WEND_TILE);
    const struct wend_walk_event *event = wend_walker_update(walker, INT64_MAX, NULL, 0);
    assert_int_equal(event->end, WEND_WALK_ARRIVED);
    assert_int_equal(event->time_ms, 8200);
    assert_int_equal(event->action, LOOT);
    assert_tile(event->at, 36, 0);
    assert_null(wend_walker_update(walker, INT64_MAX, NULL, 0));
    wend_walker_free(walker);
}

static void a_new_path_waits_for_the_step_to_end(void **state) {
    (void)state;
    struct wend_walker *walker = walking(9);
    assert_tile(wend_walker_next_tile(walker, 1400), 2, 0);
    assert_tile(wend_walker_next_tile(walker, 1450), 3, 0);
    const struct wend_point path[] = {{3, 0}, {3, 1}, {4, 2}};
    assert_true(wend_walker_walk(walker, 1450, path, 3, 0, NULL));
    assert_tile(wend_walker_tile(walker, 1599), 2, 0);
    assert_tile(wend_walker_tile(walker, 1600), 3, 0);
    assert_tile(wend_walker_tile(walker, 1800), 3, 1);
    assert_null(wend_walker_update(walker, 2082, NULL, 0));
    assert_int_equal(wend_walker_update(walker, 2083, NULL, 0)->time_ms, 2083); // a diagonal step
    wend_walker_free(walker);
}

static void a_bad_path_changes_nothing(void **state) {
    (void)state;
    struct wend_walker *walker = walking(9);
    struct wend_error error;
    const struct wend_point leap[] = {{1, 0}, {3, 0}};
    assert_false(wend_walker_walk(walker, 1100, leap, 2, 0, &error));
    assert_string_equal(error.message, "path[1]: 3,0 is not one step from 1,0");
    assert_false(wend_walker_walk(walker, 1300, leap, 1, 0, &error));
    assert_string_equal(error.message, "path: starts at 1,0, but the walker at 2,0");
    assert_false(wend_walker_walk(walker, 1100, NULL, 0, 0, NULL));
    assert_tile(wend_walker_update(walker, 9000, NULL, 0)->at, 9, 0);
    wend_walker_free(walker);
    assert_null(wend_walker_new(leap[0], 65 * WEND_TILE, &error));
    assert_non_null(strstr(error.message, "speed"));
}

static void a_path_of_one_tile_ends_at_once(void **state) {
    (void)state;
    struct wend_walker *walker = walking(0);
    assert_int_equal(wend_walker_update(walker, 1000, NULL, 0)->action, LOOT);
    wend_walker_free(walker);
}

static void a_stop_takes_effect_on_the_next_tile(void **state) {
    (void)state;
    struct wend_walker *walker = walking(9);
    wend_walker_stop(walker, 1250);
    assert_null(wend_walker_update(walker, 1399, NULL, 0));
    const struct wend_walk_event *event = wend_walker_update(walker, 5000, NULL, 0);
    assert_int_equal(event->end, WEND_WALK_STOPPED);
    assert_int_equal(event->action, 0);
    assert_tile(event->at, 2, 0);
    wend_walker_free(walker);
}

static void a_battle_ends_the_walk_without_its_action(void **state) {
    (void)state;
    struct wend_walker *walker = walking(9);
    struct wend_rect battle = {4, -1, 3, 3};
    const struct wend_walk_event *event = wend_walker_update(walker, 9000, &battle, 1);
    assert_int_equal(event->end, WEND_WALK_BATTLE);
    assert_int_equal(event->action, 0);
    assert_int_equal(event->time_ms, 1800);
    assert_tile(wend_walker_tile(walker, 9000), 4, 0);

    const struct wend_point within[] = {{4, 0}, {5, 0}, {6, 0}};
    assert_true(wend_walker_walk(walker, 9000, within, 3, LOOT, NULL));
    event = wend_walker_update(walker, 9400, &battle, 1);
    assert_tile(event->at, 6, 0);
    assert_int_equal(event->action, 0);
    wend_walker_free(walker);
}

static void a_battle_behind_the_walker_is_not_joined(void **state) {
    (void)state;
    struct wend_walker *walker = walking(9);
    assert_null(wend_walker_update(walker, 2000, NULL, 0));
    struct wend_rect battle = {2, 0, 2, 1};
    assert_int_equal(wend_walker_update(walker, 9000, &battle, 1)->end, WEND_WALK_ARRIVED);
    wend_walker_free(walker);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_visits_add_no_lateness),
        cmocka_unit_test(a_new_path_waits_for_the_step_to_end),
        cmocka_unit_test(a_bad_path_changes_nothing),
        cmocka_unit_test(a_path_of_one_tile_ends_at_once),
        cmocka_unit_test(a_stop_takes_effect_on_the_next_tile),
        cmocka_unit_test(a_battle_ends_the_walk_without_its_action),
        cmocka_unit_test(a_battle_behind_the_walker_is_not_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
