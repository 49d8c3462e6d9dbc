// libwend against the real service, inside this process.
#include <pthread.h>
#include <string.h>
#include <wend/embed.h>

#include "common/base/random.h"
#include "tests/client/results.h"
#include "tests/support/scratch.h"

static struct wend_service *service;
static struct wend_client *client;

static struct wend_client *connect_client(void) {
    return wend_service_connect(service, SIZED(wend_options, .no_rings = !run_has_rings()), NULL);
}

static int start(void **state) {
    (void)state;
    const char *map = scratch_print("loop.map", ".....\n.@r@.\n.....\n");
    const char *config = scratch_print("wendd.ini",
                                       "[wendd]\nlisten = ipc://%s\n"
                                       "[profile crab]\nmoves = 4\nopen = 7\n",
                                       scratch_path("none/unused.sock"));
    struct wend_error error;
    service = wend_service_start(
        SIZED(wend_service_options, .maps = &map, .map_count = 1, .config = config, .workers = 2),
        &error);
    if (!service)
        fail_msg("%s", error.message);
    client = connect_client();
    expect_rings(client, run_has_rings());
    return 0;
}

static int stop(void **state) {
    (void)state;
    wend_service_stop(service); // before its client, which is allowed
    wend_client_free(client);
    return 0;
}

TEST(routes_come_with_all_their_parts) {
    const struct wend_result *result = ASK(client, WEND_OK, .map = "loop", .to = {4, 0}, .tag = 5);
    assert_true(result->tag == 5 && result->cost == 4000 && result->path_count == 2);
    assert_true(result->path[1].x == 4 && result->target == -1 && !result->world);

    result = ASK(client, WEND_OK, .map = "loop", .from = {2, 0}, .to = {2, 2}, .profile = "robot",
                 .explosives = true, .shape = WEND_SHAPE_TILES);
    assert_true(result->path_count == 3 && result->obstacle_count == 1);
    assert_int_equal(result->obstacles[0].y, 1);

    struct wend_rect targets[] = {{4, 2, 0, 0}, {0, 2, 2, 1}};
    result = ASK(client, WEND_OK, .map = "loop", .targets = targets, .target_count = 2);
    assert_int_equal(result->target, 1);
    result = ASK(client, WEND_NO_PATH, .map = "loop", .to = {1, 1});
    assert_int_equal(result->reason, WEND_REASON_BLOCKED_GOAL);
    assert_int_equal(result->stage, WEND_STAGE_REGION);
    result = ASK(client, WEND_PARTIAL, .map = "loop", .to = {4, 0}, .max_steps = 2, .seek = true);
    assert_int_equal(result->reason, WEND_REASON_SEEK);
    assert_true(ASK(client, WEND_OK, .map = "loop", .from = {2, 1}, .unstick = true)->moved);
    assert_int_equal(ASK(client, WEND_OK, .map = "loop", .to = {4, 2}, .profile = "crab")->cost,
                     42);

    expect_error(client, SUBMIT(client, .map = "loop", .to = {5, 0}), WEND_CODE_INVALID, "to");
    expect_error(client, SUBMIT(client, .map = "nowhere"), WEND_CODE_UNKNOWN_MAP, "nowhere");
    expect_error(client, SUBMIT(client, .map = "loop", .kind = WEND_LINE, .seek = true),
                 WEND_CODE_UNSUPPORTED, "seek");
}

TEST(every_kind_of_query_is_answered) {
    struct wend_point corner = {0, 0};
    struct wend_rect targets[] = {{4, 0, 0, 0}, {1, 1, 1, 1}};
    assert_true(ASK(client, WEND_OK, .kind = WEND_LINE, .map = "loop", .to = {4, 0})->clear);
    assert_false(ASK(client, WEND_OK, .kind = WEND_LINE, .map = "loop", .to = {4, 2})->clear);

    const struct wend_result *result = ASK(client, WEND_OK, .kind = WEND_FLEE, .map = "loop",
                                           .threats = &corner, .threat_count = 1, .range = 2);
    assert_int_equal(result->cost, 3000);
    result = ASK(client, WEND_OK, .kind = WEND_REACH, .map = "loop", .max_cost = 1000);
    assert_true(result->reached_count == 3 && result->reached[2].cost == 1000);
    result = ASK(client, WEND_OK, .kind = WEND_COSTS, .map = "loop", .sources = &corner,
                 .source_count = 1, .targets = targets, .target_count = 2);
    assert_true(result->costs[0] == 4000 && result->costs[1] == WEND_NO_ROUTE);

    result = ASK(client, WEND_OK, .kind = WEND_FIELD, .map = "loop", .targets = targets,
                 .target_count = 1);
    struct wend_point at = {0, 2};
    int steps = 0;
    while (wend_field_step(&result->field, at, &at) == WEND_STEP_MOVE)
        steps++;
    assert_true(steps == 6 && at.x == 4 && at.y == 0);

    result = ASK(client, WEND_OK, .kind = WEND_HELLO);
    assert_int_equal(result->map_count, 1);
    assert_string_equal(result->maps[0], "loop");
}

TEST(a_world_sees_its_own_edits_at_once) {
    struct wend_world *world = wend_world_open(client, "loop", 0, NULL);
    struct wend_world *other = wend_world_open(client, "loop", 0, NULL);
    wend_ticket tickets[3];
    for (int i = 0; i < 3; i++) {
        set_obstacle(world, 2, i == 1 ? 2 : 0, i < 2 ? WEND_OBSTACLE_SOLID : WEND_OBSTACLE_NONE);
        tickets[i] = SUBMIT(client, .world = world, .to = {4, 0});
    }
    assert_int_equal(ASK(client, WEND_OK, .world = other, .to = {4, 0})->cost, 4000);
    assert_int_equal(expect_result(client, tickets[0], WEND_OK)->cost, 8000);
    assert_int_equal(expect_result(client, tickets[1], WEND_NO_PATH)->version, 2);
    assert_int_equal(expect_result(client, tickets[2], WEND_OK)->cost, 4000);
    assert_int_equal(wend_view_profile(wend_world_view(world, "crab", NULL, false, NULL))->moves,
                     4);

    assert_int_equal(service_stat(client, "worlds"), 2);
    wend_world_close(world);
    RUN_UNTIL(client, service_stat(client, "worlds") == 1);

    wend_ticket opening;
    world = wend_world_open(client, "nowhere", 12, &opening);
    expect_error(client, opening, WEND_CODE_UNKNOWN_MAP, "nowhere");
    assert_int_equal(wend_world_tag(world), 12);
    struct wend_error error;
    assert_null(wend_world_view(world, NULL, NULL, false, &error));
    assert_contains(error.message, "nowhere");
    assert_false(wend_world_edit_offline(other, NULL, 0, &error));
    assert_contains(error.message, "not offline");
}

TEST(an_upload_has_terrains_of_its_own) {
    const char *rows[] = {".m."}, *index = "robot";
    struct wend_letter mud = {'m', "mud", WEND_OBSTACLE_BREAKABLE};
    struct wend_map map = {sizeof map, "sty", rows, 1, {-5, -5}, &mud, 1, &index, .index_count = 1};
    wend_map_put(client, &map, 0);
    struct wend_world *world = open_world(client, "sty");
    expect_result(client, wend_map_drop(client, "sty", 0), WEND_OK);
    assert_string_equal(wend_terrain_at(world, (struct wend_point){-4, -5}), "mud");

    struct wend_cost costs[] = {{"open", 1, 1}, {"mud", 50, 50}};
    const struct wend_result *result =
        ASK(client, WEND_OK, .world = world, .from = {-5, -5}, .to = {-3, -5}, .explosives = true,
            .inline_profile = SIZED(wend_profile, .costs = costs, .cost_count = 2));
    assert_int_equal(result->cost, 51);

    map.name = "loop";
    expect_error(client, wend_map_put(client, &map, 0), WEND_CODE_EXISTS, "loop");
    ASK(client, WEND_OK, .map = "loop");
    expect_error(client, wend_map_drop(client, "loop", 0), WEND_CODE_UNKNOWN_MAP, "uploads");
}

static struct wend_point random_point(uint64_t *seed, struct wend_rect within) {
    int32_t x = random_between(seed, within.x, within.x + within.width - 1);
    return (struct wend_point){x, random_between(seed, within.y, within.y + within.height - 1)};
}

// The map is large enough to come in several pieces.
TEST(local_answers_agree_with_the_service) {
    enum { WIDTH = 1500, HEIGHT = 400 };
    static char tiles[HEIGHT][WIDTH + 1];
    const char *rows[HEIGHT], *profiles[] = {"robot", "vehicle", "crab"};
    uint64_t seed = 1;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++)
            tiles[y][x] = "r#~=..........................."[random_between(&seed, 0, 30)];
        rows[y] = tiles[y];
    }
    wend_map_put(client,
                 SIZED(wend_map, .name = "wide", .rows = rows, .row_count = HEIGHT,
                       .index = profiles, .index_count = 0),
                 0);
    struct wend_world *world = open_world(client, "wide");
    struct wend_rect area = {60, 345, 10, 10};
    int clear_count = 0;
    for (int i = 0; i < 150; i++) {
        struct wend_point at = random_point(&seed, area), from = random_point(&seed, area);
        struct wend_point to = random_point(&seed, area);
        set_obstacle(world, at.x, at.y, i % 9 ? WEND_OBSTACLE_NONE : WEND_OBSTACLE_BREAKABLE);
        const struct wend_view *view = wend_world_view(world, profiles[i % 3], NULL, i % 2, NULL);
        bool clear = ASK(client, WEND_OK, .kind = WEND_LINE, .world = world, .from = from, .to = to,
                         .profile = profiles[i % 3], .explosives = i % 2)
                         ->clear;
        assert_int_equal(wend_line_is_clear(view, from, to), clear);
        clear_count += clear;
    }
    assert_in_range(clear_count, 10, 140);
}

enum { THREADS = 4, CLIENTS_A_THREAD = 50 };

// Counts the right answers.
static void *play_matches(void *right) {
    struct wend_client *clients[CLIENTS_A_THREAD];
    wend_ticket tickets[CLIENTS_A_THREAD];
    for (int i = 0; i < CLIENTS_A_THREAD; i++) {
        clients[i] = connect_client();
        struct wend_world *world = wend_world_open(clients[i], "loop", 0, NULL);
        if (i % 2)
            set_obstacle(world, 2, 0, WEND_OBSTACLE_SOLID);
        tickets[i] = SUBMIT(clients[i], .world = world, .to = {4, 0});
        wend_flush(clients[i]);
    }
    for (int i = 0; i < CLIENTS_A_THREAD; i++) {
        const struct wend_result *result = wend_wait(clients[i], tickets[i], PATIENCE_MS);
        *(int *)right += result && result->cost == (i % 2 ? 8000 : 4000);
        wend_client_free(clients[i]);
    }
    return NULL;
}

TEST(clients_on_many_threads_share_a_context) {
    pthread_t threads[THREADS];
    int right[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, play_matches, &right[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(right[i], CLIENTS_A_THREAD);
}

TEST(a_wrong_start_names_its_cause) {
    const char *flags[] = {"--colour", "--workers=many", "--http=127.0.0.1:0", "missing.map"};
    const char *words[] = {"--colour", "many", "--http", "missing.map"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        struct wend_error error;
        assert_null(wend_service_start(
            SIZED(wend_service_options, .flags = &flags[i], .flag_count = 1), &error));
        assert_contains(error.message, words[i]);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(routes_come_with_all_their_parts),     CASE(every_kind_of_query_is_answered),
        CASE(a_world_sees_its_own_edits_at_once),   CASE(an_upload_has_terrains_of_its_own),
        CASE(local_answers_agree_with_the_service), CASE(clients_on_many_threads_share_a_context),
        CASE(a_wrong_start_names_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
