// The questions that need no service.
#include <wend/embed.h>
#include <wend/motion.h>
#include <wend/tile.h>

#include "tests/client/results.h"

#define P(x, y) ((struct wend_point){x, y})

static int open_yard(void **state) {
    static const char *const ROWS[] = {"..r..m", //
                                       ".#...m", //
                                       "....~~"};
    *state = wend_world_open_offline(
        SIZED(wend_map, .rows = ROWS, .row_count = 3, .origin = {-2, 10}, .legend_count = 1,
              .legend = &(struct wend_letter){.letter = 'm', .terrain = "mud"}),
        NULL);
    return *state == NULL;
}

static int close_yard(void **state) {
    wend_world_close(*state);
    return 0;
}

static const struct wend_view *view_of(struct wend_world *world, const char *profile) {
    return wend_world_view(world, profile, NULL, false, NULL);
}

static void tiles_follow_edits(void **state) {
    struct wend_world *world = *state;
    assert_int_equal(wend_world_bounds(world).x, -2);
    assert_string_equal(wend_terrain_at(world, P(3, 10)), "mud");
    assert_int_equal(wend_obstacle_at(world, P(0, 10)), WEND_OBSTACLE_BREAKABLE);
    assert_null(wend_terrain_at(world, P(4, 10)));
    assert_int_equal(wend_obstacle_at(world, P(INT32_MIN, INT32_MAX)), WEND_OBSTACLE_SOLID);

    struct wend_edit edits[] = {{{0, 10, 1, 1}, "mud", WEND_OBSTACLE_KEEP},
                                {{0, 10, 1, 1}, "lava", WEND_OBSTACLE_NONE}};
    assert_int_equal(wend_world_edit(world, edits, 2, 0), 0);
    struct wend_error error;
    assert_false(wend_world_edit_offline(world, edits, 2, &error));
    assert_contains(error.message, "edits[1]: the map has no terrain 'lava'");
    assert_string_equal(wend_terrain_at(world, P(0, 10)), "open");
    assert_int_equal(wend_world_edit(world, edits, 1, 0), 1);
    assert_string_equal(wend_terrain_at(world, P(0, 10)), "mud");
    assert_int_equal(wend_obstacle_at(world, P(0, 10)), WEND_OBSTACLE_BREAKABLE);
}

static void reachable_follows_edits(void **state) {
    struct wend_world *world = *state;
    const struct wend_view *view = view_of(world, "robot");
    assert_true(wend_reachable(view, P(-2, 10), P(2, 10)));
    assert_false(wend_reachable(view, P(-2, 10), P(3, 10)));
    assert_false(wend_reachable(view, P(-1, 11), P(-1, 11)));
    assert_false(wend_reachable(view, P(INT32_MAX, 10), P(-2, INT32_MIN)));
    assert_false(wend_reachable(NULL, P(-2, 10), P(-2, 10)));

    set_obstacle(world, -1, 12, WEND_OBSTACLE_SOLID);
    assert_false(wend_reachable(view, P(-2, 10), P(2, 10)));
    assert_true(
        wend_reachable(wend_world_view(world, "robot", NULL, true, NULL), P(-2, 10), P(2, 10)));
    set_obstacle(world, -1, 12, WEND_OBSTACLE_NONE);
    assert_true(wend_reachable(view, P(-2, 10), P(2, 10)));
}

#define COST(view, ...)                                                                            \
    wend_route_cost(view, (struct wend_point[]){__VA_ARGS__},                                      \
                    sizeof((struct wend_point[]){__VA_ARGS__}) / sizeof(struct wend_point))

static void a_route_costs_its_steps(void **state) {
    struct wend_world *world = *state;
    const struct wend_view *robot = view_of(world, "robot");
    assert_int_equal(COST(robot, {-2, 12}), 0);
    assert_int_equal(COST(robot, {-2, 12}, {-2, 12}, {3, 12}), 3 * 100 + 2 * 143);
    assert_int_equal(COST(robot, {3, 12}, {-2, 12}), 143 + 4 * 100);
    assert_int_equal(COST(robot, {1, 10}, {2, 12}), COST(robot, {1, 10}, {2, 11}, {2, 12}));
    assert_int_equal(COST(view_of(world, "westward"), {1, 10}, {2, 11}), 2);
    assert_int_equal(COST(view_of(world, "vehicle"), {1, 10}, {1, 10}), 0);

    assert_int_equal(COST(robot, {-1, 11}), WEND_NO_ROUTE);
    assert_int_equal(COST(robot, {-2, 11}, {-1, 12}), WEND_NO_ROUTE); // it cuts a corner
    assert_int_equal(COST(robot, {-2, 10}, {1, 12}), WEND_NO_ROUTE);
    assert_int_equal(COST(robot, {-2, 12}, {INT32_MAX, INT32_MIN}), WEND_NO_ROUTE);
    assert_int_equal(COST(robot, {INT32_MAX, 12}, {-2, 12}), WEND_NO_ROUTE);
    assert_int_equal(COST(NULL, {-2, 12}), WEND_NO_ROUTE);
    assert_int_equal(wend_route_cost(robot, NULL, 2), WEND_NO_ROUTE);
    assert_int_equal(wend_route_cost(robot, &P(-2, 12), 0), WEND_NO_ROUTE);

    wend_world_edit(world, &(struct wend_edit){{0, 12, 4, 1}, "road", 0}, 1, 0);
    assert_int_equal(COST(robot, {-2, 12}, {3, 12}), 100 + 4 * 46);
    set_obstacle(world, 0, 12, WEND_OBSTACLE_BREAKABLE);
    assert_int_equal(COST(robot, {-2, 12}, {3, 12}), WEND_NO_ROUTE);
}

static void a_view_applies_its_profile(void **state) {
    struct wend_world *world = *state;
    assert_ptr_equal(view_of(world, NULL), view_of(world, "walker"));
    assert_true(wend_can_stand(view_of(world, "robot"), P(2, 12)));
    assert_false(wend_can_stand(view_of(world, "vehicle"), P(1, 11)));
    assert_false(wend_can_stand(view_of(world, "robot"), P(0, 10)));
    assert_true(wend_can_stand(wend_world_view(world, "robot", NULL, true, NULL), P(0, 10)));

    const struct wend_profile *pig =
        SIZED(wend_profile, .costs = &(struct wend_cost){"mud", 10, 0}, .cost_count = 1);
    const struct wend_view *view = wend_world_view(world, NULL, pig, false, NULL);
    assert_ptr_equal(wend_world_view(world, NULL, pig, false, NULL), view);
    assert_true(wend_line_is_clear(view, P(3, 10), P(3, 11)));
    assert_int_equal(wend_view_profile(view)->cost_count, 1);
    assert_int_equal(wend_view_profile(view)->costs[0].diagonal, 14);

    struct wend_error error;
    assert_null(wend_world_view(world, "boat", NULL, false, &error));
    assert_contains(error.message, "boat");
    assert_null(view_of(world, ""));
    assert_false(wend_can_stand(NULL, P(1, 10)));
}

static void a_route_is_walkable_up_to_the_first_obstacle(void **state) {
    const struct wend_view *view = view_of(*state, "robot");
    struct wend_point path[] = {{-2, 10}, {-2, 12}, {1, 12}, {2, 10}};
    assert_int_equal(wend_route_walkable(view, path, 4), 4);
    set_obstacle(*state, 0, 12, WEND_OBSTACLE_SOLID);
    assert_int_equal(wend_route_walkable(view, path, 4), 2);
    set_obstacle(*state, -2, 10, WEND_OBSTACLE_SOLID);
    assert_int_equal(wend_route_walkable(view, path, 4), 0);
}

static void a_players_path_is_verified(void **state) {
    static const struct {
        const char *profile;
        enum wend_shape shape;
        uint32_t max_steps;
        size_t count;
        struct wend_point path[3];
        const char *fault;
    } CASES[] = {
        {"westward", WEND_SHAPE_CORNERS, 5, 3, {{-2, 10}, {-2, 12}, {1, 12}}, NULL},
        {"westward", WEND_SHAPE_CORNERS, 4, 3, {{-2, 10}, {-2, 12}, {1, 12}}, "past 4 steps"},
        {"westward", WEND_SHAPE_CORNERS, 0, 2, {{1, 10}, {2, 11}}, "direction"},
        {"westward", WEND_SHAPE_TILES, 0, 2, {{1, 10}, {2, 11}}, "more than one step"},
        {"robot", WEND_SHAPE_TILES, 1, 2, {{1, 10}, {2, 11}}, NULL},
        {"robot", WEND_SHAPE_TILES, 0, 2, {{-2, 11}, {-1, 12}}, "blocked"}, // cuts a corner
        {"robot", WEND_SHAPE_CORNERS, 0, 2, {{1, 12}, {2, 10}}, "direction"},
        {"robot", WEND_SHAPE_SMOOTH, 2, 2, {{1, 12}, {2, 10}}, NULL},
        {"robot", WEND_SHAPE_CORNERS, 0, 2, {{1, 12}, {1, 12}}, "repeats"},
        {"robot", WEND_SHAPE_CORNERS, 0, 2, {{1, 12}, {INT32_MIN, INT32_MAX}}, "path[1]"},
        {"robot", WEND_SHAPE_CORNERS, 0, 1, {{-1, 11}}, "path[0]"},
        {"robot", WEND_SHAPE_CORNERS, 0, 0, {{0}}, "no path"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct wend_error error;
        bool legal = wend_route_verify(view_of(*state, CASES[i].profile), CASES[i].path,
                                       CASES[i].count, CASES[i].shape, CASES[i].max_steps, &error);
        assert_int_equal(legal, CASES[i].fault == NULL);
        if (CASES[i].fault)
            assert_contains(error.message, CASES[i].fault);
    }
}

TEST(a_bad_map_is_refused) {
    const char *second_rows[] = {".?", ".", NULL};
    const char *words[] = {"rows[1]: unknown letter", "rows[1]: the row is 1 wide",
                           "rows[1]: it is NULL"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct wend_error error;
        const char *pair[] = {"..", second_rows[i]};
        assert_null(wend_world_open_offline(SIZED(wend_map, .rows = pair, .row_count = 2), &error));
        assert_contains(error.message, words[i]);
    }
    assert_null(wend_world_open_offline(NULL, NULL));
}

TEST(a_field_gives_the_next_step) {
    struct wend_field field = {{-1, 5, 2, 2}, (const uint8_t[]){1, 255, 0, 8}};
    struct wend_point next;
    assert_int_equal(wend_field_step(&field, P(-1, 5), &next), WEND_STEP_MOVE);
    assert_true(next.x == 0 && next.y == 6);
    assert_int_equal(wend_field_step(&field, next, &next), WEND_STEP_ARRIVED);
    assert_true(next.x == 0 && next.y == 6);
    assert_int_equal(wend_field_step(&field, P(0, 5), &next), WEND_STEP_NO_ROUTE);
    assert_int_equal(wend_field_step(&field, P(1, 5), &next), WEND_STEP_NO_ROUTE);
    assert_int_equal(wend_field_step(&(struct wend_field){0}, P(0, 0), &next), WEND_STEP_NO_ROUTE);
}

TEST(every_value_has_a_name) {
    assert_string_equal(wend_status_name(WEND_NO_PATH), "no_path");
    assert_string_equal(wend_reason_name(WEND_REASON_NONE), "");
    assert_string_equal(wend_reason_name(WEND_REASON_TOO_FAR), "too_far");
    assert_string_equal(wend_stage_name(WEND_STAGE_OTHER), "other");
    assert_string_equal(wend_stage_name(WEND_STAGE_REGION), "region");
    assert_string_equal(wend_code_name(WEND_CODE_DENIED), "denied");
    assert_string_equal(wend_code_name(WEND_CODE_MAP_CHANGED), "map_changed");
    assert_string_equal(wend_code_name(999), "other");
}

// Else a new field could lie where an older program has garbage, under the same `struct_size`.
#define ASSERT_ENDS_WITH(type, last)                                                               \
    assert_int_equal(offsetof(struct type, last) + sizeof(((struct type *)0)->last),               \
                     sizeof(struct type))

TEST(a_struct_that_can_grow_has_no_padding_at_its_end) {
    ASSERT_ENDS_WITH(wend_options, reserved);
    ASSERT_ENDS_WITH(wend_profile, cost_count);
    ASSERT_ENDS_WITH(wend_query, reserved);
    ASSERT_ENDS_WITH(wend_map, passage_count);
    ASSERT_ENDS_WITH(wend_service_options, blocked_layer);
    ASSERT_ENDS_WITH(wend_tile_query, key);
    ASSERT_ENDS_WITH(wend_change, reserved);
    ASSERT_ENDS_WITH(wend_load_options, reserved);
    ASSERT_ENDS_WITH(wend_ground, is_fenced);
    ASSERT_ENDS_WITH(wend_motion_options, reserved_2);
    ASSERT_ENDS_WITH(wend_order, reserved);
    ASSERT_ENDS_WITH(wend_unit_type, reserved);
    ASSERT_ENDS_WITH(wend_unit_options, reserved);
    ASSERT_ENDS_WITH(wend_pickup_options, team);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_yard, close_yard)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(tiles_follow_edits),
        CASE(a_view_applies_its_profile),
        CASE(reachable_follows_edits),
        CASE(a_route_costs_its_steps),
        CASE(a_route_is_walkable_up_to_the_first_obstacle),
        CASE(a_players_path_is_verified),
        CASE(a_bad_map_is_refused),
        CASE(a_field_gives_the_next_step),
        CASE(every_value_has_a_name),
        CASE(a_struct_that_can_grow_has_no_padding_at_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
