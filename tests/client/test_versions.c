// Worlds and uploads, against a scripted service: each request is answered on its own version.
#include "tests/client/mock.h"

static bool is_blocked(const struct wend_world *world, int32_t x) {
    return wend_obstacle_at(world, (struct wend_point){x, 0}) == WEND_OBSTACLE_SOLID;
}

TEST(a_world_takes_requests_before_it_is_ready) {
    struct wend_client *client = mock_start(NULL);
    struct wend_world *world = wend_world_open(client, "m", 0, NULL);
    block(world, 1);
    wend_ticket query = SUBMIT(client, .world = world);
    wend_ticket off_the_map = block(world, 8), behind = SUBMIT(client, .world = world);
    assert_int_equal(wend_world_version(world), 2);
    assert_null(wend_terrain_at(world, (struct wend_point){0, 0}));
    assert_null(wend_world_view(world, "boat", NULL, false, NULL));

    mock_greet();
    mock_reply_created(mock_expect("{'op':'world.create'}"));
    mock_serve_tiles(false);
    mock_expect("{'op':'world.edit','world':'w1','version':0}");
    mock_reply(mock_expect("{'op':'find','world':'w1','version':1}"), MOCK_ROUTE);
    assert_int_equal(expect_result(client, query, WEND_OK)->version, 1);
    expect_error(client, off_the_map, WEND_CODE_INVALID, "outside the map");
    expect_error(client, behind, WEND_CODE_VERSION_MISMATCH, "refused");
    assert_true(is_blocked(world, 1));
    assert_int_equal(wend_view_profile(wend_world_view(world, "boat", NULL, false, NULL))->size, 2);
}

TEST(many_early_edits_are_applied_over_several_polls) {
    enum { EDITS = 5001 };
    struct wend_client *client = mock_connect(NULL);
    mock_open_world(); // so the map is here
    wend_ticket opening, other = SUBMIT(client, .map = "m");
    struct wend_world *world = wend_world_open(client, "m", 0, &opening);
    for (int i = 0; i < EDITS; i++)
        set_obstacle(world, 1, 0, i % 2 ? WEND_OBSTACLE_NONE : WEND_OBSTACLE_SOLID);
    uint64_t create = mock_expect("{'op':'world.create'}"), find = mock_expect("{'op':'find'}");
    mock_begin_batch();
    mock_reply_created(create);
    mock_reply(find, MOCK_ROUTE);
    mock_end_batch();
    expect_result(client, other, WEND_OK);
    assert_int_equal(wend_world_bounds(world).width, 0);

    block(world, 2);
    expect_result(client, opening, WEND_OK);
    assert_int_equal(wend_world_version(world), EDITS + 1);
    assert_true(!is_blocked(world, 0) && is_blocked(world, 1) && is_blocked(world, 2));
    mock_expect("{'op':'world.edit','version':0}");
}

TEST(tiles_are_fetched_once_and_checked) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket opening;
    struct wend_world *world = wend_world_open(client, "m", 0, &opening);
    mock_reply_created(mock_expect("{'op':'world.create'}"));
    mock_serve_tiles(true);
    expect_error(client, opening, WEND_CODE_OTHER, "hash");
    expect_error(client, block(world, 0), WEND_CODE_OTHER, "hash");
    mock_expect("{'op':'world.drop','world':'w1'}");

    for (int i = 0; i < 2; i++) {
        world = wend_world_open(client, "m", 0, &opening);
        mock_reply_created(mock_expect("{'op':'world.create'}"));
        if (i == 0)
            mock_serve_tiles(false);
        expect_result(client, opening, WEND_OK);
        wend_world_close(world);
        mock_expect("{'op':'world.drop'}");
    }
}

TEST(a_refused_edit_rolls_back_and_fails_what_counted_on_it) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    wend_ticket kept = block(world, 1), before = SUBMIT(client, .world = world);
    wend_ticket refused = block(world, 2), behind[] = {0, 0, 0};
    behind[0] = SUBMIT(client, .world = world);
    behind[1] = block(world, 3);
    uint64_t ids[5];
    for (int i = 0; i < 5; i++)
        ids[i] = mock_expect("{'world':'w1'}");
    assert_true(is_blocked(world, 2) && is_blocked(world, 3));

    mock_reply(ids[3], MOCK_MISMATCH); // replies come in any order
    mock_reply(ids[2], MOCK_TOO_LARGE);
    mock_reply(ids[1], MOCK_ROUTE);
    mock_reply(ids[0], MOCK_OK);
    assert_int_equal(expect_result(client, kept, WEND_OK)->version, 1);
    assert_int_equal(expect_result(client, before, WEND_OK)->version, 1);
    assert_int_equal(wend_world_version(world), 1);
    assert_true(is_blocked(world, 1) && !is_blocked(world, 2) && !is_blocked(world, 3));

    behind[2] = SUBMIT(client, .world = world); // the game has not heard of it yet
    for (int i = 0; i < 3; i++)
        expect_error(client, behind[i], WEND_CODE_VERSION_MISMATCH, "refused");
    expect_error(client, refused, WEND_CODE_TOO_LARGE, "no room");
    block(world, 4);
    mock_expect("{'op':'world.edit','version':1}");
}

TEST(a_restore_sends_the_state_and_not_its_history) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    wend_ticket old = SUBMIT(client, .world = world);
    mock_expect("{'op':'find'}");
    for (int i = 0; i < 101; i++) {
        wend_ticket edit =
            set_obstacle(world, 5, 0, i % 2 ? WEND_OBSTACLE_NONE : WEND_OBSTACLE_SOLID);
        mock_reply(mock_expect("{'op':'world.edit'}"), MOCK_OK);
        expect_result(client, edit, WEND_OK);
    }
    block(world, 7);
    SUBMIT(client, .world = world);
    wend_flush(client);

    mock_restart();
    mock_reply_created(mock_expect(
        "{'op':'world.create','world':'w1','start_version':101,'edits':[" MOCK_ROCK(5) "]}"));
    uint64_t replay =
        mock_expect("{'op':'world.create','world':'w2','start_version':null,'edits':null}");
    mock_expect("{'op':'world.edit','world':'w1','version':101}");
    mock_expect("{'op':'find','world':'w1','version':102}");
    mock_reply_created(replay);
    mock_reply(mock_expect("{'op':'find','world':'w2','version':0}"), MOCK_ROUTE);
    assert_int_equal(expect_result(client, old, WEND_OK)->version, 0);
}

TEST(an_edit_stands_through_a_long_outage) {
    struct wend_client *client = mock_connect(SIZED(wend_options, .timeout_ms = 50));
    struct wend_world *world = mock_open_world();
    mock_crash();
    block(world, 1);
    expect_result(client, block(world, 3), WEND_EXPIRED);
    mock_listen();
    mock_greet();
    mock_expect(
        "{'op':'world.create','start_version':2,'edits':[" MOCK_ROCK(1) "," MOCK_ROCK(3) "]}");
}

TEST(the_game_is_told_of_a_changed_map) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    wend_ticket query = SUBMIT(client, .world = world);
    mock_restart();
    mock_reply(mock_expect("{'op':'world.create'}"), MOCK_MISMATCH);
    expect_error(client, query, WEND_CODE_MAP_CHANGED, "'m' has changed");
    const struct wend_result *event = wend_wait_in_order(client, query);
    assert_int_equal(event->kind, WEND_WORLD_LOST);
    assert_int_equal(event->code, WEND_CODE_MAP_CHANGED);
    assert_contains(event->message, "could not be restored");
    assert_int_equal(event->tag, 77);
    assert_ptr_equal(event->world, world);
    expect_error(client, block(world, 0), WEND_CODE_MAP_CHANGED, "changed");
    wend_world_close(world);
    mock_expect_nothing();
}

TEST(closing_a_world_cancels_its_requests) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    wend_ticket query = SUBMIT(client, .world = world);
    mock_expect("{'op':'find'}");
    wend_ticket edit = block(world, 1);
    assert_false(wend_cancel(client, edit));
    wend_world_close(world);
    assert_null(expect_result(client, query, WEND_CANCELLED)->world);
    assert_null(expect_result(client, edit, WEND_CANCELLED)->world);
    mock_expect("{'op':'cancel'}");
    mock_expect("{'op':'world.drop','world':'w1'}");
}

TEST(a_dropped_upload_lasts_as_long_as_its_users) {
    struct wend_client *client = mock_connect(NULL);
    put_row(client, "..");
    wend_ticket query = SUBMIT(client, .map = "u");
    expect_error(client, put_row(client, "."), WEND_CODE_EXISTS, "'u'");
    expect_result(client, wend_map_drop(client, "u", 0), WEND_OK);
    expect_error(client, SUBMIT(client, .map = "u"), WEND_CODE_UNKNOWN_MAP, "dropped");
    put_row(client, "==");
    SUBMIT(client, .map = "u");
    for (int connection = 0; connection < 2; connection++) {
        uint64_t old = mock_expect("{'op':'map.put','map':'u','rows':['..']}");
        mock_reply(mock_expect("{'op':'map.put','map':'upload~1','rows':['==']}"), MOCK_OK);
        mock_expect("{'op':'find','map':'upload~1'}"); // it doesn't wait for the other map
        mock_reply(old, MOCK_OK);
        uint64_t id = mock_expect("{'op':'find','map':'u'}");
        if (connection == 0)
            mock_restart();
        else
            mock_reply(id, MOCK_ROUTE);
    }
    expect_result(client, query, WEND_OK);
    mock_expect("{'op':'map.drop','map':'u'}");
}

TEST(a_refused_upload_fails_its_users_and_frees_its_name) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket tickets[3] = {put_row(client, "..")};
    tickets[1] = SUBMIT(client, .map = "u");
    wend_world_open(client, "u", 0, &tickets[2]);
    mock_reply(mock_expect("{'op':'map.put'}"), MOCK_TOO_LARGE);
    for (int i = 0; i < 3; i++)
        expect_error(client, tickets[i], WEND_CODE_TOO_LARGE, "no room");

    wend_ticket again = put_row(client, ".");
    mock_reply(mock_expect("{'op':'map.put','map':'u'}"), MOCK_OK);
    expect_result(client, again, WEND_OK);
    mock_restart();
    mock_reply(mock_expect("{'op':'map.put','map':'u'}"), MOCK_TOO_LARGE);
    expect_error(client, SUBMIT(client, .map = "u"), WEND_CODE_TOO_LARGE, "no room");
}

TEST(the_game_is_told_of_another_routes_revision_before_any_answer) {
    struct wend_client *client = mock_connect(SIZED(wend_options, .report_changes = true));
    mock_reply(mock_expect("{'op':'map.watch'}"), "{'status':'error','code':'unsupported'}");
    mock_expect_nothing();
    mock_restart();
    mock_expect("{'op':'map.watch'}");
    assert_null(wend_poll(client));

    mock_crash();
    mock_listen();
    SUBMIT(client, .map = "m");
    mock_reply(mock_expect("{'op':'hello'}"),
               "{'status':'ok','protocol':1,'routes':9,'limits':{'max_frame_bytes':4096},"
               "'profiles':{'boat':{'costs':{'water':3},'size':2}}}");
    mock_expect("{'op':'map.watch'}");
    mock_reply(mock_expect("{'op':'find'}"), MOCK_ROUTE);
    RUN_UNTIL(client, wend_pending(client) == 2);
    const struct wend_result *event = wend_wait_in_order(client, wend_flush(client));
    assert_int_equal(event->kind, WEND_RULES_CHANGED);
    assert_contains(event->message, "revision 9");
    assert_int_equal(wend_wait(client, 0, PATIENCE_MS)->kind, WEND_FIND);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, NULL, mock_stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_world_takes_requests_before_it_is_ready),
        CASE(tiles_are_fetched_once_and_checked),
        CASE(a_refused_edit_rolls_back_and_fails_what_counted_on_it),
        CASE(many_early_edits_are_applied_over_several_polls),
        CASE(a_restore_sends_the_state_and_not_its_history),
        CASE(an_edit_stands_through_a_long_outage),
        CASE(the_game_is_told_of_a_changed_map),
        CASE(the_game_is_told_of_another_routes_revision_before_any_answer),
        CASE(closing_a_world_cancels_its_requests),
        CASE(a_dropped_upload_lasts_as_long_as_its_users),
        CASE(a_refused_upload_fails_its_users_and_frees_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
