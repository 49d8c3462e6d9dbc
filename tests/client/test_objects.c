// Objects in an offline world: the struct that gives them, local questions, and units.
#include <wend/motion.h>

#include "tests/client/results.h"

#define P(x, y) ((struct wend_point){x, y})

static struct wend_world *world;

static int open_yard(void **state) {
    (void)state;
    static const char *const ROWS[] = {".......", ".@@@@@.", "...r..."};
    world = wend_world_open_offline(SIZED(wend_map, .rows = ROWS, .row_count = 3), NULL);
    return world == NULL;
}

static int close_yard(void **state) {
    (void)state;
    wend_world_close(world);
    return 0;
}

static void put_gate(uint64_t teams) {
    assert_true(CHANGE(world, WEND_PUT_AREA, WEND_OBSTACLE_SOLID, .id = 9, .rect = {3, -4, 1, 5},
                       .teams = teams, .has_teams = true));
}

static const struct wend_view *view_of(uint32_t team) {
    return wend_query_view(SIZED(wend_query, .world = world, .has_team = true, .team = team), NULL);
}

TEST(objects_stack_and_leave_the_tiles_as_they_were) {
    struct wend_point rock = {3, 2};
    CHANGE(world, WEND_PUT_AREA, .id = 2, .rect = {3, 2, 1, 1}, .terrain = "road");
    CHANGE(world, WEND_PUT_AREA, WEND_OBSTACLE_SOLID, .id = 1, .rect = {2, 2, 9, 9},
           .terrain = "water");
    assert_string_equal(wend_terrain_at(world, rock), "road");
    assert_int_equal(wend_obstacle_at(world, rock), WEND_OBSTACLE_SOLID);
    CHANGE(world, WEND_REMOVE, .id = 2);
    assert_string_equal(wend_terrain_at(world, rock), "water");
    CHANGE(world, WEND_REMOVE, .id = 1);
    assert_int_equal(wend_obstacle_at(world, rock), WEND_OBSTACLE_BREAKABLE);
    CHANGE(world, WEND_PAINT, WEND_OBSTACLE_NONE, .rect = {3, 2, 1, 1}, .terrain = "swamp");
    assert_int_equal(CHANGE(world, WEND_RESET, .rect = {0, 0, 7, 3}), 6);
    assert_string_equal(wend_terrain_at(world, rock), "open");
    assert_int_equal(wend_obstacle_at(world, rock), WEND_OBSTACLE_BREAKABLE);
}

TEST(each_team_has_its_own_view) {
    const struct wend_view *all = wend_world_view(world, NULL, NULL, false, NULL);
    const struct wend_point way[] = {{0, 0}, {6, 0}};
    assert_ptr_equal(view_of(63), view_of(63));
    for (uint64_t teams = 0; teams < 4; teams++) {
        put_gate(teams);
        assert_false(wend_can_stand(all, P(3, 0)));
        for (uint32_t team = 0; team < 3; team++) {
            bool is_open = !(teams & WEND_TEAM(team));
            assert_int_equal(wend_can_stand(view_of(team), P(3, 0)), is_open);
            assert_int_equal(wend_reachable(view_of(team), way[0], way[1]), is_open);
            assert_int_equal(wend_route_verify(view_of(team), way, 2, WEND_SHAPE_CORNERS, 0, NULL),
                             is_open);
            assert_int_equal(wend_team_obstacle_at(world, P(3, 0), team) == WEND_OBSTACLE_NONE,
                             is_open);
        }
    }
    assert_null(view_of(64));
    assert_null(wend_team_terrain_at(world, P(0, 0), 64));
    assert_null(wend_query_view(SIZED(wend_query, .world = world, .team = 1), NULL));
}

TEST(a_routes_cost_has_its_extra_and_break_costs) {
    const struct wend_point way[] = {{0, 2}, {6, 2}};
    CHANGE(world, WEND_PUT_AREA, .id = 1, .rect = {1, 2, 2, 1}, .extra_cost = 30);
    const struct wend_view *view = wend_query_view(
        SIZED(wend_query, .world = world, .explosives = true, .break_cost = 500), NULL);
    assert_int_equal(wend_route_cost(view, way, 2), 6560);
}

TEST(each_break_cost_keeps_its_own_view) {
    enum { COUNT = 300 };
    const struct wend_point way[] = {{0, 2}, {6, 2}};
    const struct wend_view *views[COUNT];
    struct wend_query query = {sizeof query, .world = world, .explosives = true};
    for (query.break_cost = 0; query.break_cost < COUNT; query.break_cost++)
        views[query.break_cost] = wend_query_view(&query, NULL);
    for (query.break_cost = 0; query.break_cost < COUNT; query.break_cost++) {
        assert_ptr_equal(wend_query_view(&query, NULL), views[query.break_cost]);
        assert_int_equal(wend_route_cost(views[query.break_cost], way, 2), 6000 + query.break_cost);
    }
}

static void expect_refusal(struct wend_change second, const char *words) {
    struct wend_change both[] = {
        {sizeof second, WEND_PUT_AREA, WEND_OBSTACLE_SOLID, .id = 1, .rect = {0, 0, 1, 1}}, second};
    both[1].struct_size = second.struct_size ? second.struct_size : sizeof second;
    struct wend_error error;
    assert_false(wend_world_change_offline(world, both, 2, &error));
    assert_contains(error.message, "edits[1]");
    assert_contains(error.message, words);
    assert_int_equal(wend_obstacle_at(world, P(0, 0)), WEND_OBSTACLE_NONE);
    assert_int_equal(wend_world_version(world), 0);
}

TEST(a_mistake_is_named_and_changes_nothing) {
    const struct wend_rect tile = {1, 0, 1, 1};
    expect_refusal((struct wend_change){.kind = 9}, "kind");
    expect_refusal((struct wend_change){.struct_size = 16}, "struct_size");
    expect_refusal((struct wend_change){.kind = WEND_PUT_AREA, .rect = tile}, "the id 0");
    expect_refusal((struct wend_change){.kind = WEND_REMOVE, .id = 1ULL << 53}, "the id");
    expect_refusal((struct wend_change){.kind = WEND_PUT_AREA, .id = 1}, "rect");
    expect_refusal(
        (struct wend_change){.kind = WEND_PUT_AREA, .id = 1, .rect = tile, .extra_cost = 65536},
        "extra_cost");
    expect_refusal((struct wend_change){.id = 1, .rect = tile}, "id: it doesn't go");
    expect_refusal((struct wend_change){.rect = tile, .teams = 1}, "teams: it doesn't go");
    expect_refusal((struct wend_change){.kind = WEND_RESET, .rect = tile, .terrain = "road"},
                   "terrain");
    expect_refusal((struct wend_change){.kind = WEND_RESET, .rect = {6, 0, 2, 1}}, "outside");
}

TEST(a_later_releases_changes_work_while_they_use_nothing_new) {
    struct {
        struct wend_change known;
        uint64_t newer;
    } list[2] = {{.known = {sizeof *list, .rect = {0, 0, 1, 1}, .terrain = "road"}},
                 {.known = {sizeof *list, .rect = {1, 0, 1, 1}, .terrain = "swamp"}}};
    assert_true(wend_world_change_offline(world, &list->known, 2, NULL));
    assert_string_equal(wend_terrain_at(world, P(1, 0)), "swamp");
    list[1].newer = 1;
    struct wend_error error;
    assert_false(wend_world_change_offline(world, &list->known, 2, &error));
    assert_int_equal(error.code, WEND_CODE_UNSUPPORTED);
}

// Sends a unit along the top row, and gives the first event that is no request for a route.
static struct wend_motion_event cross(struct wend_unit_options options,
                                      uint64_t teams_shut_out_on_the_way) {
    struct wend_motion *motion = wend_motion_new_on_world(world, NULL, NULL);
    options.struct_size = sizeof options;
    options.type = "grunt";
    wend_unit unit = wend_unit_add(motion, &options, NULL);
    assert_true(wend_unit_move(motion, unit, P(6, 0), NULL));
    wend_unit_set_grenades(motion, unit, options.break_cost != 0);
    struct wend_motion_event last = {.kind = WEND_MOTION_ROUTE};
    for (int tick = 0; last.kind == WEND_MOTION_ROUTE; tick++) {
        assert_true(tick < 10000);
        wend_motion_tick(motion);
        const struct wend_motion_event *event = wend_motion_poll(motion);
        last = event ? *event : last;
        if (!event || !event->query)
            continue;
        assert_int_equal(event->query->break_cost, options.break_cost);
        const struct wend_result *route = wend_ask(event->query, 0);
        wend_motion_answer(motion, route->tag, route->status, route->path, route->path_count);
        put_gate(teams_shut_out_on_the_way);
    }
    wend_motion_free(motion);
    return last;
}

TEST(a_unit_meets_only_its_teams_objects) {
    struct wend_unit_options blue = {.has_team = true}, red = {.team = 1, .has_team = true};
    put_gate(WEND_TEAM(1));
    assert_int_equal(cross(blue, WEND_TEAM(1)).kind, WEND_MOTION_ARRIVED);
    assert_int_equal(cross(red, WEND_TEAM(1)).kind, WEND_MOTION_NO_PATH);
    assert_int_equal(cross((struct wend_unit_options){.team = 500}, WEND_TEAM(1)).kind,
                     WEND_MOTION_NO_PATH);
    red.break_cost = 70;
    assert_int_equal(cross(red, WEND_TEAM(1)).kind, WEND_MOTION_ATTACK);
    assert_int_equal(cross(blue, WEND_TEAM(0)).kind, WEND_MOTION_BLOCKED);

    struct wend_error error;
    struct wend_motion *motion = wend_motion_new_on_world(world, NULL, NULL);
    assert_false(wend_unit_add(
        motion, SIZED(wend_unit_options, "grunt", .team = 1ULL << 32, .has_team = true), &error));
    assert_contains(error.message, "team");
    wend_motion_free(motion);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_yard, close_yard)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(objects_stack_and_leave_the_tiles_as_they_were),
        CASE(each_team_has_its_own_view),
        CASE(a_routes_cost_has_its_extra_and_break_costs),
        CASE(each_break_cost_keeps_its_own_view),
        CASE(a_mistake_is_named_and_changes_nothing),
        CASE(a_later_releases_changes_work_while_they_use_nothing_new),
        CASE(a_unit_meets_only_its_teams_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
