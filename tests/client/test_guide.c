// Runs the recipes of docs/guide.md, whose code the build copies into a header.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "guide_recipes.h"
#include "tests/client/real_service.h"
#include "tests/support/scratch.h"

#define AT(x, y) ((struct wend_point){x, y})
#define TILE(x, y) ((struct wend_rect){x, y, 1, 1})

enum { BLUE, RED };

// Two rooms with two doorways between them, and a third that is walled off.
static const char *const ROWS[] = {"...@...@..", //
                                   ".......@..", //
                                   "...@...@..", //
                                   "...@...@..", //
                                   ".......@.."};

static struct wend_world *start_match(void) {
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .report_changes = true));
    wend_map_put(client, SIZED(wend_map, .name = "keep", .rows = ROWS, .row_count = 5), 0);
    struct wend_world *world = open_match(client, "keep");
    assert_non_null(world);
    return world;
}

static uint64_t cost_across(struct wend_world *world, uint32_t team) {
    return expect_result(client, march(client, world, team, AT(0, 1), AT(6, 1)), WEND_OK)->cost;
}

TEST(a_door_closes_and_opens) {
    struct wend_world *world = start_match();
    assert_null(open_match(client, "nowhere"));
    build(world, 1, TILE(3, 1));
    assert_int_equal(cost_across(world, BLUE), 4 * 1000 + 4 * 1414);
    demolish(world, 1);
    assert_int_equal(cost_across(world, BLUE), 6000);
}

TEST(a_gate_and_danger_spare_their_owner) {
    struct wend_world *world = start_match();
    fortify(world, BLUE, TILE(3, 1), TILE(3, 4));
    assert_int_equal(cost_across(world, BLUE), 6000);
    assert_int_equal(cost_across(world, RED), 4 * 1000 + 4 * 1414 + 5000);
}

TEST(the_tower_that_seals_is_refused) {
    struct wend_world *world = start_match();
    assert_true(try_tower(world, 1, TILE(3, 1), AT(0, 1), AT(6, 1)));
    assert_false(try_tower(world, 2, TILE(3, 4), AT(0, 1), AT(6, 1)));
    assert_int_equal(wend_obstacle_at(world, AT(3, 4)), WEND_OBSTACLE_NONE);
}

TEST(an_army_gathers_at_the_walls) {
    struct wend_world *world = start_match();
    build(world, 1, TILE(6, 0));
    const struct wend_result *result =
        expect_result(client, ask_for_field(client, world, TILE(6, 0)), WEND_OK);
    struct wend_point units[] = {{0, 0}, {0, 4}, {6, 4}};
    for (int tick = 0; tick < 10; tick++)
        step_army(&result->field, units, COUNT_OF(units));
    for (size_t i = 0; i < COUNT_OF(units); i++)
        assert_int_equal(MAX(6 - units[i].x, units[i].y), 1);
}

TEST(a_chase_ends_beside_the_prey) {
    start_match();
    struct wend_world *lane = open_match(client, "lane");
    wend_ticket stale = chase(client, lane, 7, AT(0, 0), AT(20, 0));
    wend_ticket fresh = chase(client, lane, 7, AT(0, 0), AT(12, 0));
    expect_result(client, stale, WEND_CANCELLED);
    struct wend_point at = expect_result(client, fresh, WEND_PARTIAL)->path[1];
    assert_int_equal(at.x, 8);
    at = expect_result(client, chase(client, lane, 7, at, AT(12, 0)), WEND_OK)->path[1];
    assert_int_equal(at.x, 11);
}

TEST(the_nearest_item_is_the_cheapest_to_reach) {
    struct wend_world *world = start_match();
    struct wend_rect items[] = {TILE(9, 0), TILE(0, 0)};
    assert_int_equal(
        expect_result(client, fetch(client, world, AT(6, 0), items, 2), WEND_OK)->target, 1);
    expect_result(client, fetch(client, world, AT(6, 0), NULL, 0), WEND_NO_PATH);
}

TEST(stairs_lead_to_another_floor) {
    struct wend_world *world = start_match();
    add_stairs(world, 5, AT(0, 4), AT(9, 4));
    const struct wend_result *route =
        expect_result(client, march(client, world, BLUE, AT(0, 0), AT(9, 0)), WEND_OK);
    assert_int_equal(route->cost, 4000 + 3000 + 4000);
    assert_int_equal(link_after(route, 0), 0);
    assert_int_equal(link_after(route, 1), 5);
}

static wend_ticket last_applied;

static void apply(const struct wend_result *result) {
    assert_true(result->ticket > last_applied);
    last_applied = result->ticket;
}

TEST(lockstep_takes_a_tick_in_order) {
    struct wend_world *world = start_match();
    for (int32_t y = 0; y < 5; y++) {
        march(client, world, BLUE, AT(0, y), AT(6, 0));
        march(client, world, BLUE, AT(-1, y), AT(6, 0)); // which is refused, and may end first
    }
    wend_ticket last = wend_flush(client);
    take_in_order(client, last, apply);
    assert_int_equal(last_applied, last);
    assert_int_equal(wend_pending(client), 0);
}

TEST(a_saved_match_is_loaded) {
    struct wend_world *world = start_match();
    build(world, 1, TILE(3, 1));
    wend_ticket loading;
    assert_true(save_match(world, scratch_path("match.wendworld"), NULL));
    struct wend_world *loaded = load_match(client, scratch_path("match.wendworld"), &loading, NULL);
    expect_result(client, loading, WEND_OK);
    assert_int_equal(cost_across(loaded, BLUE), 4 * 1000 + 4 * 1414);
}

TEST(a_match_follows_a_reload) {
    start_match();
    struct wend_world *lane = open_match(client, "lane");
    build(lane, 1, TILE(1, 0));
    scratch_print("lane.map", "..=\n");
    kill(wendd, SIGHUP);
    for (bool has_moved = false; !has_moved;) {
        const struct wend_result *result = NULL;
        RUN_UNTIL(client, (result = wend_poll(client)));
        has_moved = result->kind == WEND_WORLD_MOVE;
        follow_reloads(result);
    }
    assert_string_equal(wend_terrain_at(lane, AT(2, 0)), "road");
    assert_int_equal(wend_obstacle_at(lane, AT(1, 0)), WEND_OBSTACLE_SOLID);
}

TEST(a_reported_route_is_replayed) {
    struct wend_world *world = start_match();
    build(world, 1, TILE(3, 1));
    const char *path = scratch_path("report.wendquery");
    assert_true(
        report_route(SIZED(wend_query, .world = world, .from = {0, 1}, .to = {6, 1}), path, NULL));
    char command[1024], reply[1024] = "";
    snprintf(command, sizeof command, "'%s/bin/wend' find '%s' --json", getenv("WEND_BUILD"), path);
    FILE *replay = popen(command, "r"); // NOLINT(cert-env33-c): the paths are the test's own
    assert_true(fread(reply, 1, sizeof reply - 1, replay));
    assert_int_equal(pclose(replay), 0);
    assert_contains(reply, "9656");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_door_closes_and_opens),         CASE(a_gate_and_danger_spare_their_owner),
        CASE(the_tower_that_seals_is_refused), CASE(an_army_gathers_at_the_walls),
        CASE(a_chase_ends_beside_the_prey),    CASE(the_nearest_item_is_the_cheapest_to_reach),
        CASE(stairs_lead_to_another_floor),    CASE(lockstep_takes_a_tick_in_order),
        CASE(a_saved_match_is_loaded),         CASE(a_match_follows_a_reload),
        CASE(a_reported_route_is_replayed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
