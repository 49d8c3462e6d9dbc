// libwend against a real wendd, which is killed, stopped, overloaded and locked with keys.
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/random.h"
#include "tests/client/real_service.h"
#include "tests/support/scratch.h"

// A game whose every answer shows which tiles it was answered on: each has a cost of its own.
struct game {
    uint64_t seed;
    struct wend_world *worlds[2];
    int grounds[2][LANE];
    size_t ending_count;
    bool has_ended[1 << 14];
};

static const struct wend_cost GROUNDS[] = {{"open", 1, 1}, {"road", 30, 30}, {"water", 900, 900}};

// The tag is the cost that the query must have.
static void play_tick(struct game *game) {
    for (int move = 0; move < 40; move++) {
        int world = move % 2, *grounds = game->grounds[world];
        int32_t x = random_between(&game->seed, 1, LANE - 1);
        if (random_between(&game->seed, 0, 2) == 0) {
            grounds[x] = random_between(&game->seed, 0, 2);
            struct wend_edit edit = {.rect = {x, 0, 1, 1}, .terrain = GROUNDS[grounds[x]].terrain};
            wend_world_edit(game->worlds[world], &edit, 1, 0);
            continue;
        }
        uint64_t cost = 0;
        for (int i = 1; i < LANE; i++)
            cost += GROUNDS[grounds[i]].straight;
        SUBMIT(client, .world = game->worlds[world], .to = {LANE - 1, 0}, .tag = cost,
               .inline_profile = SIZED(wend_profile, .costs = GROUNDS, .cost_count = 3));
    }
    wend_flush(client);
}

static void take_results(struct game *game, size_t leave) {
    while (wend_pending(client) > leave) {
        const struct wend_result *result = wend_wait(client, 0, PATIENCE_MS);
        assert_non_null(result);
        assert_string_equal(result->message, "");
        assert_int_equal(result->status, WEND_OK);
        assert_int_equal(result->cost, result->tag);
        assert_false(game->has_ended[result->ticket]);
        game->has_ended[result->ticket] = true;
        game->ending_count++;
    }
}

// One world is over a file, and the other over an upload that has been dropped.
static void play(int ticks, void (*between_ticks)(int tick)) {
    static struct game game;
    game = (struct game){.seed = 7};
    connect_client(SIZED(wend_options, .context = NULL));
    const char *row = "........................";
    wend_map_put(client, SIZED(wend_map, .name = "own", .rows = &row, .row_count = 1), 0);
    game.worlds[0] = wend_world_open(client, "lane", 0, NULL);
    game.worlds[1] = wend_world_open(client, "own", 0, NULL);
    wend_map_drop(client, "own", 0);
    for (int tick = 0; tick < ticks; tick++) {
        play_tick(&game);
        take_results(&game, (size_t)random_between(&game.seed, 0, 100));
        if (between_ticks)
            between_ticks(tick);
    }
    take_results(&game, 0);
    assert_int_equal(game.ending_count, wend_flush(client));
}

static void restart_now_and_then(int tick) {
    if (tick % 10 != 9)
        return;
    stop_wendd(tick % 20 == 9 ? SIGKILL : SIGTERM);
    start_wendd(NULL);
}

TEST(kills_and_restarts_lose_nothing) {
    start_wendd(NULL);
    play(100, restart_now_and_then);
}

TEST(a_tiny_queue_loses_nothing) {
    start_wendd("--queue=8", "--max-connection-commands=4", NULL);
    play(10, NULL);
    RUN_UNTIL(client, service_stat(client, "worlds") == 2); // no replay is left behind
}

TEST(a_full_queue_does_not_make_the_client_send_its_world_for_each_version) {
    enum { VERSIONS = 400 };
    start_wendd("--queue=32", NULL);
    connect_client(SIZED(wend_options, .context = NULL));
    struct wend_world *world = open_world(client, "lane");
    for (uint64_t version = 1; version <= VERSIONS; version++) {
        set_obstacle(world, 2, 0, version % 2 ? WEND_OBSTACLE_SOLID : WEND_OBSTACLE_NONE);
        SUBMIT(client, .world = world, .to = {4, 0}, .tag = version);
    }
    for (const struct wend_result *result; (result = wend_wait(client, 0, PATIENCE_MS));)
        assert_int_equal(result->status, result->tag % 2 ? WEND_NO_PATH : WEND_OK);
    assert_int_equal(wend_pending(client), 0);
    assert_in_range(service_stat(client, "ops.world.create"), 1, VERSIONS / 10);
}

TEST(a_changed_map_is_reported) {
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .context = NULL));
    struct wend_world *world = open_world(client, "lane");
    stop_wendd(SIGKILL);
    scratch_print("lane.map", "..=.....................\n");
    start_wendd(NULL);
    expect_error(client, SUBMIT(client, .world = world), WEND_CODE_MAP_CHANGED, "lane");
    assert_int_equal(wend_poll(client)->kind, WEND_WORLD_LOST);
    world = open_world(client, "lane");
    assert_string_equal(wend_terrain_at(world, (struct wend_point){2, 0}), "road");
}

TEST(an_edit_past_the_services_limit_is_rolled_back) {
    start_wendd("--max-edits=1", NULL);
    connect_client(SIZED(wend_options, .context = NULL));
    struct wend_world *world = open_world(client, "lane");
    struct wend_edit walls[] = {{{1, 0, 1, 1}, "wall", 0}, {{2, 0, 1, 1}, "wall", 0}};
    wend_ticket edit = wend_world_edit(world, walls, 2, 0);
    assert_string_equal(wend_terrain_at(world, (struct wend_point){1, 0}), "wall");
    expect_error(client, SUBMIT(client, .world = world, .to = {4, 0}), WEND_CODE_VERSION_MISMATCH,
                 "refused");
    expect_error(client, edit, WEND_CODE_TOO_LARGE, "edits");
    assert_string_equal(wend_terrain_at(world, (struct wend_point){1, 0}), "open");
    assert_int_equal(ASK(client, WEND_OK, .world = world, .to = {4, 0})->version, 0);
}

// A large frame is given time to cross a slow network, but only until it is answered.
TEST(a_hang_after_a_large_upload_is_noticed_in_time) {
    enum { SIDE = 8192 };
    static char row[SIDE + 1];
    static const char *rows[SIDE];
    memset(row, '?', SIDE); // so that the service has nothing to compile
    for (int y = 0; y < SIDE; y++)
        rows[y] = row;
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .silence_ms = 500));
    struct wend_map *map = SIZED(wend_map, .name = "vast", .rows = rows, .row_count = SIDE);
    expect_error(client, wend_map_put(client, map, 0), WEND_CODE_INVALID, "letter");
    kill(wendd, SIGSTOP);
    RUN_UNTIL(client, state_of(client) == WEND_RECONNECTING);
}

TEST(a_stopped_service_is_only_a_delay) {
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .silence_ms = 500));
    struct wend_world *world = open_world(client, "lane");
    kill(wendd, SIGSTOP);
    waitpid(wendd, NULL, WUNTRACED);
    set_obstacle(world, 2, 0, WEND_OBSTACLE_SOLID);
    wend_ticket query = SUBMIT(client, .world = world, .to = {4, 0});
    RUN_UNTIL(client, state_of(client) == WEND_RECONNECTING);
    kill(wendd, SIGCONT);
    assert_int_equal(expect_result(client, query, WEND_NO_PATH)->version, 1);
}

static bool has_image_mapped(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    bool found = false;
    for (char line[4096]; fgets(line, sizeof line, maps);)
        found |= strstr(line, scratch_path("cache")) != NULL;
    fclose(maps);
    return found;
}

TEST(on_one_host_the_image_is_mapped) {
    start_wendd(NULL);
    for (int download = 0; download < 2; download++) {
        connect_client(SIZED(wend_options, .download_maps = download));
        assert_int_equal(wend_world_bounds(open_world(client, "lane")).width, LANE);
        assert_int_equal(has_image_mapped(), !download);
    }
}

// By a new file, as the service reads the old one.
static void damage_image(void) {
    glob_t images;
    assert_int_equal(glob(scratch_path("cache/*"), 0, NULL, &images), 0);
    for (size_t i = 0; i < images.gl_pathc; i++) {
        struct stat status;
        assert_int_equal(stat(images.gl_pathv[i], &status), 0);
        const char *junk = scratch_print("junk", "WENDMAP");
        assert_int_equal(truncate(junk, status.st_size), 0);
        assert_int_equal(rename(junk, images.gl_pathv[i]), 0);
    }
    globfree(&images);
}

// Open ground, with road at 7 on the last row.
static void write_square_map(size_t side) {
    size_t size = side * (side + 1);
    char *text = memset(malloc(size), '.', size);
    for (size_t y = 0; y < side; y++)
        text[y * (side + 1) + side] = '\n';
    text[(side - 1) * (side + 1) + 7] = '=';
    scratch_print("lane.map", "%.*s", (int)size, text);
    free(text);
}

// It is large enough to be checked on a thread.
TEST(a_large_map_is_mapped_or_else_downloaded) {
    enum { SIDE = 1200 };
    write_square_map(SIDE);
    start_wendd("--index=none", NULL);
    for (int damaged = 0; damaged < 2; damaged++) {
        connect_client(SIZED(wend_options, .context = NULL));
        struct wend_world *first = wend_world_open(client, "lane", 0, NULL);
        struct wend_world *second = open_world(client, "lane");
        assert_string_equal(wend_terrain_at(second, (struct wend_point){7, SIDE - 1}), "road");
        ASK(client, WEND_OK, .world = first, .to = {4, 0});
        assert_int_equal(has_image_mapped(), !damaged);
        damage_image();
    }
}

// A query that waited for the new service would come after the world, if that took only one poll.
TEST(a_large_world_is_restored_over_several_polls) {
    enum { SIDE = 1024 };
    write_square_map(SIDE);
    start_wendd("--index=none", NULL);
    connect_client(SIZED(wend_options, .context = NULL));
    struct wend_world *world = open_world(client, "lane");
    struct wend_edit paving = {{0, 0, SIDE, SIDE}, .terrain = "road"};
    expect_result(client, wend_world_edit(world, &paving, 1, 0), WEND_OK);

    stop_wendd(SIGKILL);
    RUN_UNTIL(client, state_of(client) == WEND_RECONNECTING);
    start_wendd("--index=none", NULL);
    assert_int_equal(service_stat(client, "worlds"), 0);
    const struct wend_result *route = ASK(client, WEND_OK, .world = world, .profile = "robot",
                                          .from = {0, SIDE - 1}, .to = {SIDE - 1, SIDE - 1});
    assert_int_equal(route->cost, 46 * (SIDE - 1));
}

static void expect_denial(const char *server_key, const char *secret_key, const char *words) {
    connect_client(SIZED(wend_options, .server_key = server_key, .secret_key = secret_key));
    expect_error(client, SUBMIT(client, .map = "lane"), WEND_CODE_DENIED, words);
    assert_int_equal(state_of(client), WEND_DENIED);
}

TEST(a_wrong_key_gives_a_clear_error) {
    struct {
        char public[41], secret[41];
    } server, friend, stranger;
    zmq_curve_keypair(server.public, server.secret);
    zmq_curve_keypair(friend.public, friend.secret);
    zmq_curve_keypair(stranger.public, stranger.secret);
    choose_tcp_endpoint();
    umask(077);
    start_wendd("--secret-key", scratch_print("server.key", "%s\n", server.secret), "--client-keys",
                scratch_print("clients.pub", "%s\n", friend.public), NULL);

    connect_client(SIZED(wend_options, .server_key = server.public, .secret_key = friend.secret));
    ASK(client, WEND_OK, .world = open_world(client, "lane"), .to = {4, 0});
    expect_denial(server.public, stranger.secret, "not on the service's list");
    expect_denial(stranger.public, friend.secret, "server key");
    expect_denial(NULL, NULL, "has none");

    stop_wendd(SIGKILL);
    start_wendd(NULL);
    RUN_UNTIL(client, state_of(client) == WEND_CONNECTED); // it has kept trying
    expect_denial(server.public, friend.secret, "key");
}

TEST(full_frames_pass_with_keys) {
    char server_key[41], server_secret[41], public[41], secret[41];
    zmq_curve_keypair(server_key, server_secret);
    zmq_curve_keypair(public, secret);
    choose_tcp_endpoint();
    umask(077);
    start_wendd("--secret-key", scratch_print("server.key", "%s\n", server_secret),
                "--max-frame=1K", NULL);
    connect_client(SIZED(wend_options, .server_key = server_key, .secret_key = secret));
    struct wend_world *world = open_world(client, "lane");
    wend_ticket tickets[500];
    for (size_t i = 0; i < COUNT_OF(tickets); i++)
        tickets[i] = SUBMIT(client, .world = world, .to = {4, 0});
    for (size_t i = 0; i < COUNT_OF(tickets); i++)
        expect_result(client, tickets[i], WEND_OK);
    assert_int_equal(service_stat(client, "ops.world.create"), 1);
}

TEST(a_full_service_is_not_taken_for_a_wrong_key) {
    choose_tcp_endpoint();
    start_wendd("--max-connections=1", NULL);
    connect_client(SIZED(wend_options, .context = NULL));
    ASK(client, WEND_OK, .map = "lane");
    struct wend_client *first = client;
    client = NULL;
    connect_client(SIZED(wend_options, .context = NULL));
    wend_ticket query = SUBMIT(client, .map = "lane");
    assert_null(wend_wait(client, query, 2000)); // many attempts
    wend_client_free(first);
    expect_result(client, query, WEND_OK);
}

TEST(an_empty_balancer_is_not_taken_for_a_wrong_key) {
    int balancer = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", scratch_path("wendd.sock"));
    unlink(address.sun_path);
    assert_int_equal(bind(balancer, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(balancer, 1), 0);
    connect_client(SIZED(wend_options, .context = NULL));
    wend_ticket query = SUBMIT(client, .map = "lane");
    for (int cuts = 0, peer; cuts < 6; cuts++) {
        RUN_UNTIL(client, (peer = accept(balancer, NULL, NULL)) >= 0);
        close(peer);
    }
    close(balancer);
    start_wendd(NULL);
    expect_result(client, query, WEND_OK);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(kills_and_restarts_lose_nothing),
        CASE(a_tiny_queue_loses_nothing),
        CASE(a_full_queue_does_not_make_the_client_send_its_world_for_each_version),
        CASE(a_large_world_is_restored_over_several_polls),
        CASE(a_changed_map_is_reported),
        CASE(an_edit_past_the_services_limit_is_rolled_back),
        CASE(a_stopped_service_is_only_a_delay),
        CASE(a_hang_after_a_large_upload_is_noticed_in_time),
        CASE(on_one_host_the_image_is_mapped),
        CASE(a_large_map_is_mapped_or_else_downloaded),
        CASE(a_wrong_key_gives_a_clear_error),
        CASE(full_frames_pass_with_keys),
        CASE(a_full_service_is_not_taken_for_a_wrong_key),
        CASE(an_empty_balancer_is_not_taken_for_a_wrong_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
