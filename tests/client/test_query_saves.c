// wend_query_save(), held to what `wend find` makes of its files.
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/client/real_service.h"
#include "tests/support/scratch.h"

static void expect_replay(const char *path, uint64_t cost) {
    char program[4096], printed[4096] = "", wanted[64];
    snprintf(program, sizeof program, "%s/bin/wend", getenv("WEND_BUILD"));
    const char *words[] = {program, "find", path, "--json", NULL};
    FILE *output = tmpfile();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t finder;
    int status;
    assert_int_equal(posix_spawn(&finder, program, &actions, NULL, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    waitpid(finder, &status, 0);
    assert_int_equal(status, 0);
    rewind(output);
    assert_non_null(fgets(printed, sizeof printed, output));
    fclose(output);
    snprintf(wanted, sizeof wanted, "\"cost\": %ju", (uintmax_t)cost);
    assert_contains(printed, wanted);
}

static void start_with_a_crab(void) {
    start_wendd("--config", scratch_print("crab.ini", "[profile crab]\nopen = 7\nroad = 2\n"),
                NULL);
    connect_client(SIZED(wend_options));
}

TEST(a_query_on_a_world_is_saved_with_no_service) {
    start_with_a_crab();
    put_row(client, "..==..");
    struct wend_world *world = open_world(client, "u");
    CHANGE(world, WEND_PUT_AREA, .id = 1, .rect = {1, 0, 1, 1}, .extra_cost = 100,
           .teams = WEND_TEAM(3));
    struct wend_query *query = SIZED(wend_query, .world = world, .to = {5, 0}, .profile = "crab",
                                     .has_team = true, .team = 3, .key = 9);
    assert_int_equal(expect_result(client, wend_submit(client, query), WEND_OK)->cost, 125);
    wend_close(client);
    assert_true(wend_query_save(NULL, query, scratch_path("team.wendquery"), NULL));
    expect_replay(scratch_path("team.wendquery"), 125);
    query->team = 2;
    assert_true(wend_query_save(NULL, query, scratch_path("team.wendquery"), NULL));
    expect_replay(scratch_path("team.wendquery"), 25);
}

TEST(a_query_on_a_map_leaves_the_games_results_alone) {
    start_with_a_crab();
    expect_result(client, put_row(client, "..==.."), WEND_OK);
    for (int i = 0; i < 2; i++) {
        struct wend_query *query =
            SIZED(wend_query, .map = i ? "u" : "lane", .to = {5, 0}, .profile = "crab");
        wend_ticket later = SUBMIT(client, .map = "lane", .to = {1, 0});
        const struct wend_result *held = expect_result(client, wend_submit(client, query), WEND_OK);
        assert_true(wend_query_save(client, query, scratch_path("bare"), NULL));
        assert_true(held->cost == (i ? 25 : 35) && held->path[1].x == 5);
        expect_replay(scratch_path("bare"), held->cost);
        assert_int_equal(wend_pending(client), 1);
        expect_result(client, later, WEND_OK);
    }
    RUN_UNTIL(client, service_stat(client, "worlds") == 0);
}

static void expect_refusal(const struct wend_query *query, const char *path, const char *words) {
    struct wend_error error;
    assert_false(wend_query_save(client, query, path, &error));
    assert_contains(error.message, words);
}

TEST(a_mistake_is_named_and_writes_nothing) {
    start_with_a_crab();
    char path[4096];
    snprintf(path, sizeof path, "%s", scratch_path("never.wendquery"));
    expect_refusal(NULL, path, "give a query");
    expect_refusal(SIZED(wend_query, .map = "nowhere"), path, "no map named 'nowhere'");
    expect_refusal(SIZED(wend_query, .map = "lane", .to = {LANE, 0}), path, "outside the map");
    expect_refusal(SIZED(wend_query, .map = "lane", .profile = "boat"), path, "boat");
    expect_refusal(SIZED(wend_query, .map = "lane", .team = 1), path, "set has_team");
    expect_refusal(SIZED(wend_query, WEND_STATS, .map = "lane"), path, "kind");
    expect_refusal(SIZED(wend_query, .map = "lane"), NULL, "path");
    expect_refusal(SIZED(wend_query, .map = "lane"), scratch_path("cache"), "can't write");
    assert_int_not_equal(access(path, F_OK), 0);
    assert_int_equal(wend_pending(client), 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_query_on_a_world_is_saved_with_no_service),
        CASE(a_query_on_a_map_leaves_the_games_results_alone),
        CASE(a_mistake_is_named_and_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
