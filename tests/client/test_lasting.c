// Worlds that outlast their service and their map: restoring in pieces, loading, reloads and moves.
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <wend/tile.h>

#include "tests/client/real_service.h"
#include "tests/support/scratch.h"

#define P(x) ((struct wend_point){x, 0})

static struct wend_world *start_match(const char *flag) {
    start_wendd(flag, NULL);
    connect_client(SIZED(wend_options, .report_changes = true, .max_in_flight = 1));
    return open_world(client, "lane");
}

static void restart(const char *flag) {
    stop_wendd(SIGKILL);
    start_wendd(flag, NULL);
}

static void reload(const char *row) {
    scratch_print("lane.map", "%s\n", row);
    kill(wendd, SIGHUP);
}

static const struct wend_result *expect_event(enum wend_kind kind) {
    const struct wend_result *event = NULL;
    RUN_UNTIL(client, (event = wend_poll(client)));
    assert_int_equal(event->kind, kind);
    assert_int_equal(event->ticket, 0);
    return event;
}

// Of a robot of team 0 from the start to x, at the service and locally.
static uint64_t cost_to(struct wend_world *world, int32_t x) {
    struct wend_query query = {sizeof query, .world = world, .profile = "robot", .to = {x, 0},
                               .has_team = true};
    const struct wend_result *route = expect_result(client, wend_submit(client, &query), WEND_OK);
    assert_int_equal(route->version, wend_world_version(world));
    assert_int_equal(wend_ask(&query, 0)->cost, route->cost);
    assert_int_equal(wend_route_cost(wend_query_view(&query, NULL), route->path, route->path_count),
                     route->cost);
    return route->cost;
}

// Each is one more on the way to the lane's end.
static void put_tolls(struct wend_world *world, uint64_t count) {
    for (uint64_t id = 1; id <= count; id++)
        CHANGE(world, WEND_PUT_AREA, .id = id, .rect = {(int32_t)(1 + id % (LANE - 1)), 0, 1, 1},
               .extra_cost = 1);
    while (wend_pending(client))
        assert_int_equal(wend_wait(client, 0, PATIENCE_MS)->status, WEND_OK);
}

TEST(worlds_of_either_type_are_restored_in_pieces) {
    struct wend_world *grid = start_match("--max-frame=2K");
    wend_ticket opening;
    struct wend_world *flags = wend_tile_world_open(client, NULL, 0, &opening);
    for (int32_t x = 0; x < 400; x++)
        wend_tile_world_edit(
            flags,
            &(struct wend_tile_edit){.kind = x % 8 ? WEND_TILE_EDIT_ZONE : WEND_TILE_EDIT_FLOOR,
                                     .at = {.x = 8 * x}},
            1, 0);
    for (int32_t x = 1; x < LANE; x += 2)
        CHANGE(grid, .rect = {x, 0, 1, 1}, .terrain = "road");
    put_tolls(grid, 300);
    uint64_t cost = cost_to(grid, LANE - 1);
    restart("--max-frame=1K");
    assert_int_equal(cost_to(grid, LANE - 1), cost);
    for (int32_t x = 0; x < 401; x += 4) {
        struct wend_tile_query query = {sizeof query, WEND_TILE_FLAGS_AT, .world = flags,
                                        .src = {.x = 8 * x}};
        const struct wend_result *result =
            expect_result(client, wend_tile_submit(client, &query), WEND_OK);
        assert_int_equal(result->version, 400);
        assert_int_equal(result->tile->number, wend_tile_ask(&query, NULL)->number);
    }
    assert_true(service_stat(client, "ops.world.restore") > 20);
}

TEST(a_piece_that_is_refused_leaves_no_part_of_the_world) {
    struct wend_world *world = start_match(NULL);
    put_tolls(world, 2000);
    stop_wendd(SIGKILL);
    start_wendd("--max-frame=4K", "--connection-world-memory=100K", NULL);
    assert_int_equal(expect_event(WEND_WORLD_LOST)->code, WEND_CODE_TOO_LARGE);
    RUN_UNTIL(client, service_stat(client, "worlds") == 0);
    assert_true(service_stat(client, "ops.world.restore") > 0);
    assert_true(wend_world_save(world, scratch_path("rescued.wendworld"), NULL));
}

TEST(refused_objects_are_rolled_back) {
    struct wend_world *world = start_match("--max-edits=1");
    const struct wend_view *view = wend_world_view(world, NULL, NULL, false, NULL);
    put_tolls(world, 1);
    struct wend_change both[] = {
        {sizeof *both, WEND_REMOVE, .id = 1},
        {sizeof *both, WEND_PUT_AREA, WEND_OBSTACLE_SOLID, .id = 2, .rect = {3, 0, 1, 1}}};
    wend_ticket change = wend_world_change(world, both, 2, 0);
    assert_false(wend_can_stand(view, P(3)));
    expect_error(client, change, WEND_CODE_TOO_LARGE, "edits");
    assert_true(wend_can_stand(view, P(3)));
    assert_int_equal(cost_to(world, 4), 401);
}

TEST(a_saved_world_is_loaded_over_its_own_map_alone) {
    struct wend_world *world = start_match("--max-frame=1K");
    put_tolls(world, 100);
    struct wend_load_options options = {sizeof options,
                                        .path = strdup(scratch_path("a.wendworld"))};
    assert_true(wend_world_save(world, options.path, NULL));
    wend_ticket opening;
    struct wend_world *loaded = wend_world_load(client, &options, 5, &opening, NULL);
    wend_ticket early = CHANGE(loaded, WEND_REMOVE, .id = 1);
    assert_int_equal(expect_result(client, opening, WEND_OK)->tag, 5);
    assert_int_equal(expect_result(client, early, WEND_OK)->version, 101);
    assert_int_equal(cost_to(loaded, LANE - 1), cost_to(world, LANE - 1) - 1);
    RUN_UNTIL(client, service_stat(client, "worlds") == 2);

    expect_result(client, put_row(client, "..."), WEND_OK);
    options.map = "u";
    wend_world_load(client, &options, 0, &opening, NULL);
    expect_error(client, opening, WEND_CODE_MAP_CHANGED, "saved on a map with the hash");
    options.allow_changed_map = true;
    loaded = wend_world_load(client, &options, 0, &opening, NULL);
    expect_result(client, opening, WEND_OK);
    assert_int_equal(cost_to(loaded, 2), 209);
    free((char *)options.path);
}

TEST(a_reload_is_told_and_the_world_moves) {
    struct wend_world *world = start_match(NULL);
    const struct wend_view *view = wend_world_view(world, NULL, NULL, false, NULL);
    CHANGE(world, .rect = {1, 0, 1, 1}, .terrain = "water");
    CHANGE(world, WEND_PAINT, WEND_OBSTACLE_SOLID, .rect = {5, 0, LANE - 5, 1});
    put_tolls(world, 1);
    assert_int_equal(cost_to(world, 4), 444);
    assert_int_equal(expect_result(client, wend_world_move(world, NULL, 0), WEND_OK)->version, 3);

    reload("========");
    assert_ptr_equal(expect_event(WEND_MAP_RELOADED)->world, world);
    wend_ticket move = wend_world_move(world, NULL, 0);
    expect_error(client, wend_world_move(world, NULL, 0), WEND_CODE_EXISTS, "moving already");
    wend_ticket meanwhile =
        CHANGE(world, WEND_PUT_AREA, .id = 9, .rect = {3, 0, 1, 1}, .extra_cost = 1000);
    assert_int_equal(expect_result(client, move, WEND_OK)->version, 5);
    expect_result(client, meanwhile, WEND_OK);
    assert_int_equal(cost_to(world, 4), 143 + 3 * 46 + 1001);
    assert_int_equal(wend_world_bounds(world).width, 8);
    assert_string_equal(wend_terrain_at(world, P(6)), "road");
    assert_true(wend_can_stand(view, P(4)) && !wend_can_stand(view, P(6)));
    RUN_UNTIL(client, service_stat(client, "worlds") == 1);

    restart(NULL);
    assert_int_equal(cost_to(world, 4), 143 + 3 * 46 + 1001);
    reload("........");
    assert_int_equal(expect_event(WEND_MAP_RELOADED)->status, WEND_OK);
    assert_null(wend_poll(client));
}

TEST(a_lost_world_is_revived_by_a_move) {
    struct wend_world *world = start_match(NULL);
    put_tolls(world, 3);
    scratch_print("lane.map", "========\n");
    restart(NULL);
    assert_int_equal(expect_event(WEND_WORLD_LOST)->code, WEND_CODE_MAP_CHANGED);
    stop_wendd(SIGKILL);
    wend_ticket move = wend_world_move(world, NULL, 0);
    start_wendd(NULL);
    expect_result(client, move, WEND_OK);
    assert_int_equal(cost_to(world, 4), 4 * 46 + 3);
}

// The service can make a world only over the content that a name has now. The mover has its empty
// replica, and is not run again until the other client has seen the second reload.
TEST(a_move_that_a_reload_overtakes_loses_the_world_but_no_edit) {
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .report_changes = false));
    struct wend_client *mover = client;
    struct wend_world *world = open_world(mover, "lane");
    put_tolls(world, 3);
    client = NULL;
    connect_client(SIZED(wend_options, .report_changes = true));
    open_world(client, "lane");
    reload("........");
    expect_event(WEND_MAP_RELOADED);
    wend_ticket move = wend_world_move(world, NULL, 0);
    wend_flush(mover);
    RUN_UNTIL(client, service_stat(client, "worlds") == 3);
    reload("========");
    expect_event(WEND_MAP_RELOADED);
    wend_client_free(client);
    client = mover;

    expect_result(client, move, WEND_OK);
    assert_int_equal(expect_event(WEND_WORLD_LOST)->code, WEND_CODE_MAP_CHANGED);
    expect_result(client, wend_world_move(world, NULL, 0), WEND_OK);
    assert_int_equal(cost_to(world, 4), 4 * 46 + 3);
}

TEST(a_move_that_fails_leaves_the_world_where_it_was) {
    start_match(NULL);
    const char *row = ".....m";
    struct wend_map muddy = {
        sizeof muddy,     "muddy", &row, 1, .legend = &(struct wend_letter){'m', "mud", 0},
        .legend_count = 1};
    expect_result(client, wend_map_put(client, &muddy, 0), WEND_OK);
    struct wend_world *world = open_world(client, "muddy");
    const char *mud = wend_terrain_at(world, P(5));
    const struct wend_view *pig = wend_world_view(
        world, NULL,
        SIZED(wend_profile, .costs = (struct wend_cost[]){{"open", 9, 0}, {"mud", 1, 0}},
              .cost_count = 2),
        false, NULL);
    CHANGE(world, .rect = {4, 0, 1, 1}, .terrain = "mud");
    expect_error(client, wend_world_move(world, "lane", 0), WEND_CODE_INVALID, "'mud'");
    expect_error(client, wend_world_move(world, "lame", 0), WEND_CODE_UNKNOWN_MAP, "lame");
    assert_int_equal(cost_to(world, 3), 300);
    assert_true(wend_reachable(pig, P(0), P(5)));

    CHANGE(world, WEND_RESET, .rect = {4, 0, 1, 1});
    expect_result(client, wend_world_move(world, "lane", 0), WEND_OK);
    assert_int_equal(cost_to(world, 9), 900);
    assert_string_equal(mud, "mud");
    assert_false(wend_can_stand(pig, P(0)) || wend_reachable(pig, P(0), P(1)));
    wend_ticket move = wend_world_move(world, "muddy", 0);
    wend_world_close(world);
    expect_result(client, move, WEND_CANCELLED);
}

// With one request in flight, the queries that it makes are never all answered.
TEST(a_world_that_is_never_idle_moves_too) {
    struct wend_world *world = start_match(NULL);
    expect_result(client, put_row(client, "====="), WEND_OK);
    wend_ticket move = wend_world_move(world, "u", 0);
    uint64_t tolls = 0, busy = 0;
    for (bool has_moved = false; !has_moved || wend_pending(client);) {
        while (!has_moved && wend_pending(client) < 20) {
            CHANGE(world, WEND_PUT_AREA, .id = 1 + tolls % 9, .rect = {1, 0, 1, 1},
                   .extra_cost = 1);
            SUBMIT(client, .world = world, .profile = "robot", .to = {1, 0});
            tolls++;
        }
        const struct wend_result *result = wend_wait(client, 0, PATIENCE_MS);
        has_moved |= result->ticket == move;
        busy += result->status == WEND_BUSY;
        assert_true(result->status == WEND_OK ||
                    (result->status == WEND_BUSY && result->kind == WEND_FIND));
    }
    assert_true(busy > 0);
    assert_int_equal(wend_world_version(world), tolls + 1);
    assert_int_equal(cost_to(world, 1), 46 + 9);
}

TEST(a_tile_flag_world_moves_with_its_zones) {
    char *path = strdup(scratch_path("town.flags"));
    struct wend_world *town = wend_tile_world_open_offline(NULL, NULL);
    assert_true(wend_tile_world_save(town, path, NULL));
    start_match(path);
    wend_ticket opening;
    struct wend_world *world = wend_tile_world_open(client, "town", 0, &opening);
    expect_result(client, opening, WEND_OK);
    expect_result(client,
                  wend_tile_world_edit(
                      world, &(struct wend_tile_edit){.kind = WEND_TILE_EDIT_SET, .mask = 5}, 1, 0),
                  WEND_OK);
    wend_tile_world_edit(
        town, &(struct wend_tile_edit){.kind = WEND_TILE_EDIT_SET, .at = {.x = 8}, .mask = 6}, 1,
        0);
    assert_true(wend_tile_world_save(town, path, NULL));
    kill(wendd, SIGHUP);
    assert_ptr_equal(expect_event(WEND_MAP_RELOADED)->world, world);
    expect_result(client, wend_world_move(world, NULL, 0), WEND_OK);
    for (int32_t i = 0; i < 2; i++) {
        wend_ticket asked = wend_tile_submit(client, SIZED(wend_tile_query, WEND_TILE_FLAGS_AT,
                                                           .world = world, .src = {.x = 8 * i}));
        assert_int_equal(expect_result(client, asked, WEND_OK)->tile->number, 5 + i);
    }
    assert_null(wend_poll(client));
    wend_world_close(town);
    free(path);
}

static void restart_with_profiles(const char *profiles) {
    stop_wendd(SIGKILL);
    start_wendd("--config", scratch_print("wendd.ini", "%s", profiles), NULL);
}

TEST(other_profiles_are_told_and_taken_up) {
    struct wend_world *world = start_match(NULL);
    assert_int_equal(cost_to(world, 4), 400);
    restart_with_profiles("[profile robot]\nopen = 7\n[profile crab]\nopen = 1\n");
    assert_contains(expect_event(WEND_RULES_CHANGED)->message, "profile");
    assert_int_equal(cost_to(world, 4), 28);
    const struct wend_view *crab = wend_world_view(world, "crab", NULL, false, NULL);

    restart_with_profiles("[profile crab]\nopen = 1\n[profile robot]\nopen = 7\n");
    assert_int_equal(cost_to(world, 4), 28);
    assert_null(wend_poll(client));

    restart(NULL);
    expect_event(WEND_RULES_CHANGED);
    assert_int_equal(cost_to(world, 4), 400);
    assert_false(wend_can_stand(crab, P(0)));
    assert_contains(wend_ask(SIZED(wend_query, .world = world, .profile = "crab"), 0)->message,
                    "crab");
}

TEST(a_lockstep_game_that_is_waiting_hears_of_other_rules_before_their_answers) {
    struct wend_world *world = start_match(NULL);
    restart_with_profiles("[profile robot]\nopen = 7\n");
    wend_ticket asked = SUBMIT(client, .world = world, .profile = "robot", .to = {4, 0});
    assert_int_equal(wend_wait_in_order(client, asked)->kind, WEND_RULES_CHANGED);
    assert_int_equal(wend_wait_in_order(client, asked)->cost, 28);
    assert_null(wend_wait_in_order(client, asked));
}

TEST(events_come_in_the_order_in_which_they_happened) {
    scratch_print("fields/stays.map", ".\n");
    scratch_print("fields/goes.map", ".\n");
    start_match(scratch_path("fields"));
    open_world(client, "goes");
    assert_int_equal(remove(scratch_path("fields/goes.map")), 0);
    kill(wendd, SIGHUP);
    RUN_UNTIL(client, wend_pending(client) == 1);
    scratch_print("fields/goes.map", "=\n");
    kill(wendd, SIGHUP);
    RUN_UNTIL(client, wend_pending(client) == 2);
    assert_int_equal(expect_event(WEND_MAP_RELOADED)->code, WEND_CODE_UNKNOWN_MAP);
    assert_int_equal(expect_event(WEND_MAP_RELOADED)->status, WEND_OK);
}

TEST(a_program_that_did_not_ask_gets_no_new_events) {
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .context = NULL));
    struct wend_world *world = open_world(client, "lane");
    assert_int_equal(cost_to(world, 4), 400);
    restart_with_profiles("[profile robot]\nopen = 7\n");
    assert_int_equal(cost_to(world, 4), 28);
    reload("========");
    RUN_UNTIL(client,
              ASK(client, WEND_OK, WEND_REACH, .map = "lane", .max_cost = 99000)->reached_count ==
                  8);
    assert_int_equal(cost_to(world, 4), 28);
    assert_null(wend_poll(client));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(worlds_of_either_type_are_restored_in_pieces),
        CASE(a_piece_that_is_refused_leaves_no_part_of_the_world),
        CASE(refused_objects_are_rolled_back),
        CASE(a_saved_world_is_loaded_over_its_own_map_alone),
        CASE(a_reload_is_told_and_the_world_moves),
        CASE(a_lost_world_is_revived_by_a_move),
        CASE(a_move_that_a_reload_overtakes_loses_the_world_but_no_edit),
        CASE(a_move_that_fails_leaves_the_world_where_it_was),
        CASE(a_world_that_is_never_idle_moves_too),
        CASE(a_tile_flag_world_moves_with_its_zones),
        CASE(other_profiles_are_told_and_taken_up),
        CASE(a_lockstep_game_that_is_waiting_hears_of_other_rules_before_their_answers),
        CASE(events_come_in_the_order_in_which_they_happened),
        CASE(a_program_that_did_not_ask_gets_no_new_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
