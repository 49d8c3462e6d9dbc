// libwend over each kind of endpoint, and in each way that a game can take its results.
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wend/embed.h>

#include "common/base/random.h"
#include "tests/client/real_service.h"
#include "tests/support/scratch.h"

// ---- Taking results

typedef const struct wend_result *result_taker(void);

static const struct wend_result *by_waiting(void) {
    const struct wend_result *result = wend_wait(client, 0, PATIENCE_MS);
    assert_non_null(result);
    return result;
}

static const struct wend_result *by_ticking(void) {
    const struct wend_result *result;
    for (int64_t ends = now_ns() + PATIENCE_MS * NS_PER_MS; !(result = wend_poll(client));) {
        assert_true(now_ns() < ends);
        usleep(5000);
    }
    return result;
}

static const struct wend_result *by_descriptor(void) {
    const struct wend_result *result;
    for (int64_t ends = now_ns() + PATIENCE_MS * NS_PER_MS; !(result = wend_poll(client));) {
        assert_true(now_ns() < ends);
        assert_int_equal(poll(&(struct pollfd){wend_fd(client), POLLIN, 0}, 1, PATIENCE_MS), 1);
    }
    return result;
}

// In this order, as a client keeps its descriptor.
static result_taker *const TAKERS[] = {by_ticking, by_waiting, by_descriptor};

// It never pings, so that only the transport can tell that the service has gone.
static struct wend_options *patient_options(void) {
    static struct wend_options options;
    options = *SIZED(wend_options, .silence_ms = 100 * PATIENCE_MS, .no_rings = !run_has_rings());
    return &options;
}

// ---- Small and large frames

// A route of every tile of this row doesn't fit a ring, and nor do this many edits.
enum { LONG_ROW = 8192, MANY_EDITS = 1500 };

static const struct wend_cost GROUNDS[] = {{"open", 1, 1}, {"road", 3, 3}, {"water", 7, 7}};

// Each move repaints the row's second tile, and asks for a route over it. The tag is its cost.
static void make_move(struct wend_world *world, int move, uint64_t *seed) {
    static struct wend_edit edits[MANY_EDITS];
    const struct wend_cost *ground = &GROUNDS[move % COUNT_OF(GROUNDS)];
    size_t count = random_next(seed) % 4 ? 1 + random_next(seed) % 2 * 200 : MANY_EDITS;
    for (size_t i = 0; i < count; i++)
        edits[i] = (struct wend_edit){{1, 0, 1, 1}, .terrain = ground->terrain};
    wend_world_edit(world, edits, count, 0);
    int32_t length = random_next(seed) % 4 ? 2 : LONG_ROW - 1;
    SUBMIT(client, .world = world, .to = {length, 0}, .shape = WEND_SHAPE_TILES,
           .tag = ground->straight + length - 1,
           .inline_profile = SIZED(wend_profile, .costs = GROUNDS, .cost_count = 3));
    wend_flush(client);
}

// An edit that overtook another would be refused, and libwend would make the world again.
static void interleave(void) {
    static char row[LONG_ROW + 1];
    expect_result(client, put_row(client, memset(row, '.', LONG_ROW)), WEND_OK);
    struct wend_world *world = open_world(client, "u");
    expect_rings(client, run_has_rings());
    uint64_t seed = 3;
    for (int move = 0; move < 72; move++) {
        make_move(world, move, &seed);
        while (move % 8 == 7 && wend_pending(client)) {
            const struct wend_result *result = TAKERS[move / 24]();
            assert_int_equal(result->status, WEND_OK);
            assert_int_equal(result->cost, result->tag);
        }
    }
    assert_int_equal(service_stat(client, "ops.world.create"), 1);
    assert_int_equal(service_stat(client, "ops.world.edit"), 72);
    assert_int_equal(service_stat(client, "statuses.error"), 0);
}

TEST(order_holds_over_ipc) {
    start_wendd(NULL);
    connect_client(patient_options());
    interleave();
}

TEST(order_holds_over_tcp) {
    choose_tcp_endpoint();
    start_wendd(NULL);
    connect_client(patient_options());
    interleave();
}

static void order_holds_within_the_process(void **state) {
    (void)state;
    struct wend_service *service =
        wend_service_start(SIZED(wend_service_options, .workers = 2), NULL);
    client = wend_service_connect(service, patient_options(), NULL);
    interleave();
    wend_client_free(client);
    client = NULL;
    wend_service_stop(service);
}

// ---- A killed service

static void kill_under_each_taker(void) {
    start_wendd(NULL);
    connect_client(patient_options());
    struct wend_world *world = open_world(client, "lane");
    for (int32_t i = 0; i < (int32_t)COUNT_OF(TAKERS); i++) {
        expect_result(client, block(world, 9 - i), WEND_OK);
        expect_rings(client, run_has_rings());
        kill(wendd, SIGSTOP);
        SUBMIT(client, .world = world, .to = {9, 0}, .nearest = true);
        assert_null(wend_poll(client));
        stop_wendd(SIGKILL);
        start_wendd(NULL);
        const struct wend_result *result = TAKERS[i]();
        assert_int_equal(result->status, WEND_PARTIAL);
        assert_int_equal(result->cost, 1000 * (8 - i));
    }
}

TEST(a_kill_is_noticed_over_ipc) {
    kill_under_each_taker();
}

TEST(a_kill_is_noticed_over_tcp) {
    choose_tcp_endpoint();
    kill_under_each_taker();
}

TEST(a_kill_makes_an_idle_clients_descriptor_readable) {
    start_wendd(NULL);
    connect_client(patient_options());
    struct pollfd watched = {wend_fd(client), POLLIN, 0};
    expect_rings(client, run_has_rings());
    RUN_UNTIL(client, poll(&watched, 1, 600) == 0); // past any timer that was set
    stop_wendd(SIGKILL);
    while (state_of(client) == WEND_CONNECTED) {
        assert_int_equal(poll(&watched, 1, PATIENCE_MS), 1);
        assert_null(wend_poll(client));
    }
    start_wendd(NULL);
}

// ---- Names

TEST(a_name_goes_to_each_service) {
    struct wend_error error;
    assert_null(wend_client_new(SIZED(wend_options, .endpoint = endpoint, .name = "a\n"), &error));
    assert_contains(error.message, "name: ");
    connect_client(SIZED(wend_options, .name = "match 7"));
    for (int run = 0; run < 2; run++) {
        if (run)
            stop_wendd(SIGKILL);
        start_wendd(NULL);
        assert_int_equal(service_stat(client, "ops.connection.name"), 1);
        assert_int_equal(service_stat(client, "statuses.error"), 0);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(order_holds_over_ipc),
        CASE(order_holds_over_tcp),
        cmocka_unit_test(order_holds_within_the_process),
        CASE(a_kill_is_noticed_over_ipc),
        CASE(a_kill_is_noticed_over_tcp),
        CASE(a_kill_makes_an_idle_clients_descriptor_readable),
        CASE(a_name_goes_to_each_service),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
