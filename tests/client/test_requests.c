// The life of a query, against a scripted service.
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/client/mock.h"

#define FIND(client, ...) SUBMIT(client, .map = "m", .to = {4, 0}, __VA_ARGS__)

static bool is_readable(int descriptor, int timeout_ms) {
    return poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, timeout_ms) == 1;
}

TEST(a_tick_is_one_frame_and_comes_back_in_its_order) {
    struct wend_client *client = mock_connect(NULL);
    uint64_t ids[5];
    for (uint64_t tag = 0; tag < 5; tag++)
        FIND(client, .tag = 100 + tag);
    wend_ticket last = wend_flush(client), later = FIND(client, .tag = 0);
    for (int i = 0; i < 5; i++)
        ids[i] = mock_expect("{'op':'find','map':'m','from':[0,0],'to':[4,0],'key':null}");
    assert_int_equal(mock_frame_size(), 5);

    for (int i = 4; i >= 0; i--)
        mock_reply(ids[i], MOCK_ROUTE);
    for (uint64_t tag = 0; tag < 5; tag++)
        assert_int_equal(wend_wait_in_order(client, last)->tag, 100 + tag);
    assert_null(wend_wait_in_order(client, last));
    assert_null(wend_wait(client, later, 1));
    assert_int_equal(wend_pending(client), 1);
}

TEST(every_field_goes_out) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_rect places[] = {{1, 2, 0, 0}, {3, 4, 5, 6}};
    struct wend_cost costs[] = {{"mud", 10, 0}};
    SUBMIT(client, .map = "m", .from = {-1, 1}, .targets = places, .target_count = 2, .range = 3,
           .inline_profile = SIZED(wend_profile, .size = 2, .costs = costs, .cost_count = 1),
           .explosives = true, .sight = true, .next_to = true, .nearest = true, .unstick = true,
           .shape = WEND_SHAPE_SMOOTH, .direct = WEND_DIRECT_NEVER, .max_steps = 9, .seek = true,
           .drop_last = true, .avoid = places + 1, .avoid_count = 1, .stop_at = places + 1,
           .stop_at_count = 1, .with_work = true, .priority = WEND_PRIORITY_LOW);
    mock_expect("{'from':[-1,1],'to':null,'targets':[[1,2],[3,4,5,6]],'range':3,'explosives':true,"
                "'profile':{'size':2,'moves':8,'costs':{'mud':[10,14]}},'sight':true,"
                "'next_to':true,'nearest':true,'unstick':true,'shape':'smooth','direct':'never',"
                "'max_steps':9,'seek':true,'drop_last':true,'avoid':[[3,4,5,6]],"
                "'stop_at':[[3,4,5,6]],'with_work':true,'priority':'low','deadline_ms':null}");
    SUBMIT(client, .map = "m", .targets = places, .target_count = 0);
    mock_expect("{'to':null,'targets':[],'with_work':null}");
}

TEST(no_route_is_delivered_after_a_cancel) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket answered = FIND(client, .tag = 1);
    mock_reply(mock_expect("{'op':'find'}"), MOCK_ROUTE);
    mock_expect_nothing(); // so the route has reached the client
    assert_true(wend_cancel(client, answered));
    assert_null(expect_result(client, answered, WEND_CANCELLED)->path);
    assert_null(wend_poll(client));

    wend_ticket running = FIND(client, .tag = 2);
    uint64_t id = mock_expect("{'op':'find'}");
    assert_false(wend_cancel(client, answered)); // an old ticket can't hit a newer request
    assert_true(wend_cancel(client, running));
    char cancel[64];
    snprintf(cancel, sizeof cancel, "{'op':'cancel','request':%d}", (int)id);
    mock_expect(cancel);
    mock_reply(id, MOCK_ROUTE);

    wend_ticket unsent = FIND(client, .tag = 3);
    assert_true(wend_cancel(client, unsent));
    mock_expect_nothing();
    expect_result(client, running, WEND_CANCELLED);
    expect_result(client, unsent, WEND_CANCELLED);
    assert_int_equal(wend_pending(client), 0);
}

TEST(a_key_replaces_only_its_own_query) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket older = FIND(client, .key = 7);
    FIND(client, .key = 8);
    FIND(client, .key = 7, .kind = WEND_LINE);
    SUBMIT(client, .key = 7, .map = "other");
    FIND(client, .key = 7, .from = {1, 1});
    assert_int_equal(wend_poll(client)->ticket, older);
    assert_null(wend_poll(client));
    mock_expect("{'op':'find'}");
    assert_int_equal(mock_frame_size(), 4);
}

TEST(a_key_replaces_its_query_also_in_a_full_client) {
    struct wend_client *client = mock_connect(SIZED(wend_options, .max_pending = 1));
    wend_ticket older = FIND(client, .key = 7), newer = FIND(client, .key = 7);
    expect_result(client, older, WEND_CANCELLED);
    mock_reply(mock_expect("{'op':'find'}"), MOCK_ROUTE);
    expect_result(client, newer, WEND_OK);
}

TEST(time_outs_and_deadlines_end_a_query_once) {
    struct wend_client *client = mock_connect(SIZED(wend_options, .timeout_ms = 30));
    wend_ticket slow = FIND(client, .tag = 1), patient = FIND(client, .deadline_ms = PATIENCE_MS);
    wend_flush(client);
    assert_contains(expect_result(client, slow, WEND_EXPIRED)->message, "30 ms");
    assert_contains(ASK(client, WEND_EXPIRED, .deadline_ms = 1)->message, "deadline");
    uint64_t id = mock_expect("{'op':'find'}");
    if (mock_frame_size() == 2) { // unless the machine was so slow that it never left
        mock_reply(id, MOCK_ROUTE);
        id = mock_expect("{'op':'find'}");
    }
    mock_reply(id, MOCK_ROUTE);
    assert_int_equal(wend_wait(client, 0, PATIENCE_MS)->ticket, patient);
    assert_int_equal(wend_pending(client), 0);
}

TEST(a_passed_deadline_needs_no_cancel) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket ticket = FIND(client, .deadline_ms = 1);
    wend_flush(client);
    expect_result(client, ticket, WEND_EXPIRED);
    mock_expect("{'op':'find','deadline_ms':1}");
    mock_expect_nothing();
}

TEST(a_close_ends_everything) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *world = mock_open_world();
    FIND(client, .tag = 0);
    set_obstacle(world, 1, 1, WEND_OBSTACLE_SOLID);
    wend_flush(client);
    wend_world_open(client, "m", 0, NULL);
    wend_map_put(client, SIZED(wend_map, .name = "u"), 0);
    wend_close(client);
    assert_int_equal(state_of(client), WEND_CLOSED);
    for (int i = 0; i < 4; i++)
        assert_int_equal(wend_poll(client)->status, WEND_CANCELLED);
    assert_null(wend_wait(client, 0, WEND_FOREVER));
    assert_int_equal(FIND(client, .tag = 0), 0);
    assert_int_equal(set_obstacle(world, 0, 0, WEND_OBSTACLE_SOLID), 0);
    assert_null(wend_world_open(client, "m", 0, NULL));
}

TEST(flight_and_backlog_are_bounded) {
    struct wend_client *client =
        mock_connect(SIZED(wend_options, .max_in_flight = 2, .max_pending = 4));
    for (int x = 0; x < 3; x++)
        FIND(client, .from = {x, 0});
    uint64_t first = mock_expect("{'from':[0,0]}"), second = mock_expect("{'from':[1,0]}");
    assert_int_equal(mock_frame_size(), 2);
    FIND(client, .from = {9, 0}, .priority = WEND_PRIORITY_HIGH);
    assert_contains(expect_result(client, FIND(client, .tag = 0), WEND_BUSY)->message,
                    "max_pending");

    mock_reply(first, MOCK_ROUTE);
    mock_expect("{'from':[9,0],'priority':'high'}");
    assert_int_equal(mock_frame_size(), 1);
    mock_reply(second, MOCK_ROUTE);
    mock_expect("{'from':[2,0]}");
}

TEST(busy_is_retried_within_the_deadline) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket ticket = FIND(client, .deadline_ms = PATIENCE_MS / 2);
    uint64_t id = mock_expect("{'op':'find'}");
    int64_t refused_at = now_ns();
    mock_reply(id, "{'status':'busy','retry_after_ms':20}");
    mock_reply(mock_expect("{'op':'find'}"), MOCK_ROUTE);
    assert_true(now_ns() - refused_at >= 20 * NS_PER_MS);
    expect_result(client, ticket, WEND_OK);

    ticket = FIND(client, .deadline_ms = PATIENCE_MS / 2);
    mock_reply(mock_expect("{'op':'find'}"), "{'status':'busy','retry_after_ms':50000}");
    expect_result(client, ticket, WEND_BUSY);
    mock_expect_nothing();
}

TEST(retries_can_be_turned_off) {
    struct wend_client *client =
        mock_connect(SIZED(wend_options, .never_retry = true, .keep_replies = true));
    wend_ticket ticket = FIND(client, .tag = 0);
    mock_reply(mock_expect("{'op':'find'}"), MOCK_BUSY);
    const struct wend_result *result = expect_result(client, ticket, WEND_BUSY);
    assert_non_null(memmem(result->reply, result->reply_size, "retry_after_ms", 14));
}

TEST(no_frame_passes_the_limit) {
    struct wend_client *client = mock_connect(NULL);
    static struct wend_rect places[MOCK_MAX_FRAME_BYTES / 5];
    expect_error(client, FIND(client, .avoid = places, .avoid_count = COUNT_OF(places)),
                 WEND_CODE_TOO_LARGE, "max_frame_bytes");
    for (int i = 0; i < 200; i++)
        FIND(client, .tag = 0);
    for (int i = 0; i < 200; i++)
        mock_expect("{'op':'find'}"); // which checks the size
}

TEST(a_newer_service_is_borne_with) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket route = FIND(client, .tag = 0), refused = FIND(client, .tag = 0);
    uint64_t id = mock_expect("{}");
    mock_send("", 0);
    mock_reply(999, MOCK_OK);
    mock_reply(id, "{'status':'partial','reason':'tired','stage':'magic','path':[[1.0,2]],"
                   "'cost':0,'colour':{'a':[1]}}");
    mock_reply(mock_expect("{}"), "{'status':'error','code':'cursed','message':'a\\nb'}");
    const struct wend_result *result = expect_result(client, route, WEND_PARTIAL);
    assert_int_equal(result->reason, WEND_REASON_OTHER);
    assert_int_equal(result->stage, WEND_STAGE_OTHER);
    assert_int_equal(result->path[0].y, 2);
    expect_error(client, refused, WEND_CODE_OTHER, "a?b");
}

TEST(a_malformed_answer_is_an_error) {
    static const struct {
        enum wend_kind kind;
        const char *reply, *word;
    } CASES[] = {
        {WEND_FIND, "{'status':'ok','cost':1}", "path"},
        {WEND_FIND, "{'status':'ok','cost':1,'path':[]}", "path"},
        {WEND_FIND, "{'status':'ok','cost':1,'path':[[1]]}", "path"},
        {WEND_FIND, "{'status':'ok','cost':1,'path':[[1,1]],'target':1}", "target"},
        {WEND_LINE, "{'status':'ok','clear':1}", "clear"},
        {WEND_REACH, "{'status':'ok','tiles':[[1,2]]}", "tiles"},
        {WEND_COSTS, "{'status':'ok','costs':[]}", "costs"},
        {WEND_COSTS, "{'status':'ok','costs':[[1,2]]}", "costs"},
        {WEND_FIELD, "{'status':'ok','rect':[0,0,2,2],'directions':'abc'}", "directions"},
        {WEND_HELLO, "{'status':'ok','maps':[1]}", "maps"},
    };
    struct wend_client *client = mock_connect(NULL);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        wend_ticket ticket = SUBMIT(client, .kind = CASES[i].kind, .source_count = 1,
                                    .sources = &(struct wend_point){0}, .target_count = 1,
                                    .targets = &(struct wend_rect){0});
        mock_reply(mock_expect("{}"), CASES[i].reply);
        expect_error(client, ticket, WEND_CODE_OTHER, CASES[i].word);
    }
}

TEST(a_broken_frame_costs_only_a_reconnect) {
    struct wend_client *client = mock_connect(NULL);
    wend_ticket ticket = FIND(client, .tag = 0);
    mock_expect("{'op':'find'}");
    mock_send("\xdd\xff\xff\xff\xff", 5);
    mock_greet();
    mock_reply(mock_expect("{'op':'find'}"), MOCK_ROUTE);
    expect_result(client, ticket, WEND_OK);
}

TEST(a_hung_service_is_noticed) {
    struct wend_client *client = mock_connect(SIZED(wend_options, .silence_ms = 400));
    RUN_UNTIL(client, state_of(client) == WEND_RECONNECTING);
    const char *why;
    wend_client_state(client, &why);
    assert_contains(why, "stopped answering");
    mock_expect("{'op':'ping'}");
}

TEST(a_pause_of_the_game_loses_nothing) {
    // The pause is longer than either time-out, but counts as one second.
    struct wend_client *client = mock_connect(
        SIZED(wend_options, .timeout_ms = 1900, .silence_ms = 1900, .max_in_flight = 1));
    wend_ticket sent = FIND(client, .tag = 1), held = FIND(client, .tag = 2);
    mock_reply(mock_expect("{'op':'find'}"), MOCK_ROUTE);
    usleep(2000000);
    expect_result(client, sent, WEND_OK);
    assert_null(wend_wait(client, held, 0));
    assert_int_equal(state_of(client), WEND_CONNECTED);
}

TEST(the_descriptor_alone_can_drive_a_client) {
    struct wend_client *client = mock_connect(NULL);
    int descriptor = wend_fd(client);
    for (int round = 0; round < 2; round++) {
        while (is_readable(descriptor, 0))
            assert_null(wend_poll(client));
        wend_ticket ticket = FIND(client, .tag = 0);
        assert_true(is_readable(descriptor, PATIENCE_MS)); // there is something to send
        mock_reply(mock_expect("{'op':'find'}"), MOCK_ROUTE);
        wend_ticket doomed = FIND(client, .deadline_ms = 5);
        for (int ended = 0; ended < 2;) {
            assert_true(is_readable(descriptor, PATIENCE_MS));
            const struct wend_result *result = wend_poll(client);
            ended += result != NULL;
            assert_true(!result || result->ticket == (result->status ? doomed : ticket));
        }
        mock_crash();
        while (state_of(client) == WEND_CONNECTED) {
            assert_true(is_readable(descriptor, PATIENCE_MS));
            assert_null(wend_poll(client));
        }
        mock_listen();
        mock_greet();
        assert_int_equal(wend_fd(client), descriptor);
    }
}

TEST(with_no_service_a_query_says_where_it_looked) {
    struct wend_client *client = mock_start(SIZED(wend_options, .timeout_ms = 20));
    mock_crash();
    assert_int_equal(state_of(client), WEND_CONNECTING);
    assert_contains(ASK(client, WEND_EXPIRED, .map = "m")->message, "mock.sock");
}

TEST(mistakes_are_named_in_the_result) {
    struct wend_client *client = mock_connect(NULL);
    struct wend_world *offline = wend_world_open_offline(
        SIZED(wend_map, .rows = (const char *[]){"."}, .row_count = 1), NULL);
    const struct wend_profile *giant = SIZED(wend_profile, .size = 99);
    const enum wend_code invalid = WEND_CODE_INVALID;
    expect_error(client, FIND(client, .kind = WEND_WORLD_EDIT), invalid, "kind");
    expect_error(client, FIND(client, .shape = 9), invalid, "shape");
    expect_error(client, FIND(client, .priority = 9), invalid, "priority");
    expect_error(client, FIND(client, .avoid_count = 1), invalid, "avoid");
    expect_error(client, FIND(client, .inline_profile = giant), invalid, "size");
    expect_error(client, FIND(client, .inline_profile = giant, .profile = "a"), invalid, "both");
    expect_error(client, FIND(client, .world = offline), invalid, "both");
    expect_error(client, SUBMIT(client, .world = offline), WEND_CODE_UNKNOWN_WORLD, "world");
    expect_error(client, wend_submit(client, &(struct wend_query){0}), invalid, "struct_size");
    wend_world_close(offline);
    mock_expect_nothing();
}

TEST(structs_of_other_releases_work) {
    struct wend_client *client = mock_connect(NULL);
    struct {
        struct wend_query query;
        uint64_t added_later;
    } newer = {{sizeof newer, .map = "m", .max_steps = 3}, 0};
    wend_submit(client, &newer.query);
    mock_expect("{'map':'m','max_steps':3}");
    newer.added_later = 1;
    expect_error(client, wend_submit(client, &newer.query), WEND_CODE_UNSUPPORTED, "wend_query");
    newer.added_later = 0;
    newer.query.reserved[0] = true;
    expect_error(client, wend_submit(client, &newer.query), WEND_CODE_UNSUPPORTED, "wend_query");
    newer.query.struct_size = offsetof(struct wend_query, targets);
    wend_submit(client, &newer.query);
    mock_expect("{'map':'m','max_steps':null}");
}

TEST(bad_options_are_refused) {
    static const char KEY[] = "0123456789012345678901234567890123456789";
    const struct wend_options *options[] = {
        SIZED(wend_options, .endpoint = "localhost"),
        SIZED(wend_options, .endpoint = "inproc://none", .server_key = KEY),
        SIZED(wend_options, .endpoint = "inproc://none", .server_key = "a", .secret_key = KEY),
        &(struct wend_options){.endpoint = "inproc://none"}};
    const char *words[] = {"tcp://HOST:PORT", "secret_key", "server_key", "struct_size"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct wend_error error;
        assert_null(wend_client_new(options[i], &error));
        assert_int_equal(error.code, WEND_CODE_INVALID);
        assert_contains(error.message, words[i]);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, NULL, mock_stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_tick_is_one_frame_and_comes_back_in_its_order),
        CASE(every_field_goes_out),
        CASE(no_route_is_delivered_after_a_cancel),
        CASE(a_key_replaces_only_its_own_query),
        CASE(a_key_replaces_its_query_also_in_a_full_client),
        CASE(time_outs_and_deadlines_end_a_query_once),
        CASE(a_passed_deadline_needs_no_cancel),
        CASE(a_close_ends_everything),
        CASE(flight_and_backlog_are_bounded),
        CASE(busy_is_retried_within_the_deadline),
        CASE(retries_can_be_turned_off),
        CASE(no_frame_passes_the_limit),
        CASE(a_newer_service_is_borne_with),
        CASE(a_malformed_answer_is_an_error),
        CASE(a_broken_frame_costs_only_a_reconnect),
        CASE(a_hung_service_is_noticed),
        CASE(a_pause_of_the_game_loses_nothing),
        CASE(the_descriptor_alone_can_drive_a_client),
        CASE(with_no_service_a_query_says_where_it_looked),
        CASE(mistakes_are_named_in_the_result),
        CASE(structs_of_other_releases_work),
        CASE(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
