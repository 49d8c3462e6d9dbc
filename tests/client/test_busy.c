// A scripted service that is busy for each kind of request in turn.
#include "tests/client/mock.h"

#define BUSY_FOR_LONG "{'status':'busy','retry_after_ms':60000}"

enum { VERSIONS = 4 };

// Makes an edit and a query for each of the versions from 1 on, and refuses all of the queries.
static void overtake_queries(struct wend_client *client, struct wend_world *world,
                             wend_ticket queries[VERSIONS + 1]) {
    for (int32_t version = 1; version <= VERSIONS; version++) {
        block(world, version);
        queries[version] = SUBMIT(client, .world = world);
    }
    block(world, 0);
    uint64_t ids[2 * VERSIONS + 1];
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = mock_expect("{'world':'w1'}");
    mock_begin_batch();
    for (size_t i = COUNT_OF(ids); i-- > 0;) // the newest is refused first
        mock_reply(ids[i], i % 2 ? MOCK_BUSY : MOCK_OK);
    mock_end_batch();
}

TEST(overtaken_queries_share_one_replay_of_the_edits) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    wend_ticket queries[VERSIONS + 1];
    overtake_queries(client, world, queries);
    uint64_t create = mock_expect("{'op':'world.create','world':'w2','start_version':1,"
                                  "'edits':[" MOCK_ROCK(1) "]}");
    mock_reply(create, MOCK_BUSY);
    mock_reply_created(mock_expect("{'op':'world.create','world':'w2','start_version':1}"));
    mock_begin_batch();
    for (int version = 1; version <= VERSIONS; version++) {
        if (version > 1)
            mock_reply(mock_expect("{'op':'world.edit','world':'w2'}"), MOCK_OK);
        mock_reply(mock_expect("{'op':'find','world':'w2'}"), MOCK_ROUTE);
    }
    mock_end_batch();
    for (int version = 1; version <= VERSIONS; version++)
        assert_int_equal(expect_result(client, queries[version], WEND_OK)->version, version);

    mock_reply(mock_expect("{'op':'world.drop','world':'w2'}"), MOCK_BUSY); // once it is idle
    mock_expect("{'op':'world.drop','world':'w2'}");
}

// Expects a round over all versions, and returns the ids of its queries.
static void expect_round(uint64_t ids[VERSIONS + 1]) {
    mock_reply_created(mock_expect("{'op':'world.create','world':'w2','start_version':1}"));
    ids[1] = mock_expect("{'op':'find','world':'w2','version':1}");
    mock_expect("{'op':'world.edit','version':1,'edits':[{'rect':[2,0,1,1],'obstacle':'solid'}]}");
    ids[2] = mock_expect("{'op':'find','world':'w2','version':2}");
    for (int version = 3; version <= VERSIONS; version++) {
        mock_expect("{'op':'world.edit','world':'w2'}");
        ids[version] = mock_expect("{'op':'find','world':'w2'}");
    }
}

// The queries of versions 2 and 3 get `refusal` in the first.
static void expect_second_round(const char *refusal) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket queries[VERSIONS + 1];
    uint64_t ids[VERSIONS + 1];
    overtake_queries(client, mock_open_world(), queries);
    expect_round(ids);
    mock_begin_batch();
    for (int version = 1; version <= VERSIONS; version++)
        mock_reply(ids[version], version == 2 || version == 3 ? refusal : MOCK_ROUTE);
    mock_end_batch();

    mock_expect("{'op':'world.drop','world':'w2'}");
    mock_reply_created(mock_expect("{'op':'world.create','world':'w3','start_version':2}"));
    uint64_t second = mock_expect("{'op':'find','world':'w3','version':2}");
    mock_expect("{'op':'world.edit','world':'w3','version':2}");
    mock_reply(mock_expect("{'op':'find','world':'w3','version':3}"), MOCK_ROUTE);
    mock_reply(second, MOCK_ROUTE);
    for (int version = 1; version <= VERSIONS; version++)
        expect_result(client, queries[version], WEND_OK);
}

TEST(queries_that_a_replay_has_passed_get_the_next_round) {
    expect_second_round(MOCK_BUSY);
}

TEST(so_do_those_behind_an_edit_that_the_replay_was_refused) {
    expect_second_round(MOCK_MISMATCH);
}

TEST(a_query_is_busy_if_its_version_cannot_be_rebuilt) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    wend_ticket queries[VERSIONS + 1];
    overtake_queries(client, world, queries);
    uint64_t create = mock_expect("{'op':'world.create'}");
    assert_true(wend_cancel(client, queries[1]));
    mock_reply(create, MOCK_TOO_LARGE);
    expect_result(client, queries[1], WEND_CANCELLED);
    for (int version = 2; version <= VERSIONS; version++)
        assert_contains(expect_result(client, queries[version], WEND_BUSY)->message, "no room");
    SUBMIT(client, .world = world);
    mock_expect("{'op':'find','world':'w1','version':5}");
}

TEST(a_busy_edit_is_tried_alone_and_then_all_behind_it_follow) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    wend_ticket first = block(world, 1), query = SUBMIT(client, .world = world);
    wend_ticket second = block(world, 2);
    uint64_t busy = mock_expect("{'op':'world.edit'}");
    mock_reply(mock_expect("{'op':'find'}"), MOCK_MISMATCH);
    mock_reply(mock_expect("{'op':'world.edit'}"), MOCK_MISMATCH);
    mock_reply(busy, MOCK_BUSY);

    mock_reply(mock_expect("{'op':'world.edit','version':0}"), MOCK_BUSY);
    uint64_t again = mock_expect("{'op':'world.edit','version':0}");
    wend_ticket third = block(world, 3);
    mock_expect_nothing();
    mock_reply(again, MOCK_OK);
    mock_reply(mock_expect("{'op':'find','world':'w1','version':1}"), MOCK_ROUTE);
    mock_expect("{'op':'world.edit','version':1}");
    mock_reply(mock_expect("{'op':'world.edit','version':2}"), MOCK_OK);
    wend_ticket all[] = {query, third, second, first}; // the third implies the second
    for (size_t i = 0; i < COUNT_OF(all); i++)
        expect_result(client, all[i], WEND_OK);
}

TEST(a_busy_command_holds_up_nothing_but_its_own_world_or_map) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    block(world, 1);
    mock_reply(mock_expect("{'op':'world.edit'}"), BUSY_FOR_LONG);
    put_row(client, "..");
    mock_reply(mock_expect("{'op':'map.put'}"), BUSY_FOR_LONG);
    struct wend_world *opened = wend_world_open(client, "m", 0, NULL);
    mock_reply(mock_expect("{'op':'world.create'}"), BUSY_FOR_LONG);
    mock_expect_nothing(); // so the client has heard all three

    SUBMIT(client, .world = world);
    SUBMIT(client, .map = "u");
    SUBMIT(client, .world = opened);
    SUBMIT(client, .map = "m");
    mock_expect("{'op':'find','map':'m'}");
    mock_expect_nothing();
}

TEST(a_busy_upload_and_open_are_sent_again) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket putting = put_row(client, "........"), opening;
    wend_world_open(client, "u", 0, &opening);
    mock_reply(mock_expect("{'op':'map.put'}"), MOCK_BUSY);
    mock_reply(mock_expect("{'op':'map.put','rows':['........']}"), MOCK_OK);
    mock_reply(mock_expect("{'op':'world.create'}"), MOCK_BUSY);
    mock_reply_created(mock_expect("{'op':'world.create','world':'w1','map':'u'}"));
    mock_reply(mock_expect("{'op':'map.info'}"), MOCK_BUSY);
    mock_serve_tiles(false);
    expect_result(client, putting, WEND_OK);
    expect_result(client, opening, WEND_OK);
}

TEST(an_upload_waits_for_the_busy_drop_of_its_name) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket first = put_row(client, "..");
    mock_reply(mock_expect("{'op':'map.put'}"), MOCK_OK);
    expect_result(client, first, WEND_OK);
    wend_map_drop(client, "u", 0);
    put_row(client, "==");
    mock_reply(mock_expect("{'op':'map.drop','map':'u'}"), MOCK_BUSY);
    mock_reply(mock_expect("{'op':'map.drop','map':'u'}"), MOCK_OK);
    mock_expect("{'op':'map.put','map':'u','rows':['==']}");
}

// The second try comes after the time-out that the first refusal began.
static void refuse_for_longer_than_20_ms(const char *request) {
    for (int i = 0; i < 2; i++)
        mock_reply(mock_expect(request), "{'status':'busy','retry_after_ms':21}");
}

TEST(a_command_ends_as_busy_after_a_time_out_of_refusals) {
    struct wend_client *client = mock_connect(SIZED(wend_options, .timeout_ms = 20));
    struct wend_world *world = mock_open_world();
    wend_ticket edit = block(world, 1), opening;
    refuse_for_longer_than_20_ms("{'op':'world.edit'}");
    assert_contains(expect_result(client, edit, WEND_BUSY)->message, "20 ms");
    assert_int_equal(wend_world_version(world), 0);

    wend_ticket putting = put_row(client, "..");
    refuse_for_longer_than_20_ms("{'op':'map.put'}");
    expect_result(client, putting, WEND_BUSY);
    wend_world_open(client, "m", 0, &opening);
    refuse_for_longer_than_20_ms("{'op':'world.create'}");
    expect_result(client, opening, WEND_BUSY);

    mock_restart(); // but a world that is in play is not given up
    refuse_for_longer_than_20_ms("{'op':'world.create','world':'w1'}");
    mock_reply_created(mock_expect("{'op':'world.create','world':'w1'}"));
    block(world, 1);
    mock_expect("{'op':'world.edit','version':0}");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, NULL, mock_stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(overtaken_queries_share_one_replay_of_the_edits),
        CASE(queries_that_a_replay_has_passed_get_the_next_round),
        CASE(so_do_those_behind_an_edit_that_the_replay_was_refused),
        CASE(a_query_is_busy_if_its_version_cannot_be_rebuilt),
        CASE(a_busy_edit_is_tried_alone_and_then_all_behind_it_follow),
        CASE(a_busy_command_holds_up_nothing_but_its_own_world_or_map),
        CASE(a_busy_upload_and_open_are_sent_again),
        CASE(an_upload_waits_for_the_busy_drop_of_its_name),
        CASE(a_command_ends_as_busy_after_a_time_out_of_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
