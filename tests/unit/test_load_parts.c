// The parts of the load tester that its figures and verdicts rest on.
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>

#include "client/cli/load/oracle.h"
#include "client/cli/load/sweep.h"
#include "client/cli/load/workload.h"
#include "common/base/clock.h"
#include "common/base/random.h"

static int compare_times(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void percentiles_are_within_a_hundredth_and_never_low(void **state) {
    (void)state;
    enum { COUNT = 10000 };
    static int64_t times[COUNT];
    static struct durations halves[2];
    uint64_t random = 7;
    for (int i = 0; i < COUNT; i++) {
        int shift = random_between(&random, 24, 63);
        times[i] = (int64_t)(random_next(&random) >> shift);
        durations_add(&halves[i % 2], times[i]);
    }
    durations_merge(&halves[0], &halves[1]);
    qsort(times, COUNT, sizeof *times, compare_times);
    for (int rank = 1; rank <= COUNT; rank += 9)
        assert_in_range(durations_percentile(&halves[0], (double)rank / COUNT), times[rank - 1],
                        times[rank - 1] + times[rank - 1] / 100);
    assert_int_equal(durations_percentile(&halves[0], 1), times[COUNT - 1]);
}

static void durations_take_any_value(void **state) {
    (void)state;
    static struct durations durations;
    assert_int_equal(durations_percentile(&durations, 0.5), 0);
    durations_add(&durations, -5);
    durations_add(&durations, INT64_MAX);
    assert_int_equal(durations_percentile(&durations, 0.5), 0);
    assert_true(durations_percentile(&durations, 1) > 3600 * NS_PER_S);
}

// At the origin -2,-1, for the built-in profile of that name.
static struct reference_grid reference_grid_of(const char *profile, const char *const *rows,
                                               int32_t height) {
    struct reference_grid grid = {0};
    struct problem problem;
    int32_t width = (int32_t)strlen(rows[0]);
    assert_true(tiles_init(&grid.tiles, (struct rect){-2, -1, width, height}, NULL, &problem));
    for (int32_t i = 0; i < width * height; i++)
        grid.tiles.cells[i] = (uint8_t)tile_from_letter(rows[i / width][i % width]);
    assert_true(rules_init(&grid.rules, profile_find(NULL, 0, profile, strlen(profile)), false,
                           &grid.tiles.terrains, &problem));
    return grid;
}

static const char *const YARD[] = {
    "..#...#.", //
    "..#...#.", //
    "======#.",
};

// `fault` is part of the message, or NULL if the answer is right.
static void expect_verdict(const char *profile, struct checked_answer answer, const char *fault) {
    struct reference_grid grid = reference_grid_of(profile, YARD, COUNT_OF(YARD));
    struct oracle oracle;
    struct problem problem = {0};
    assert_true(oracle_init(&oracle, &grid, &problem));
    for (int round = 0; round < 2; round++) // its memory is good for another search
        assert_int_equal(oracle_check(&oracle, &grid, &answer, &problem), !fault);
    if (fault && !strstr(problem.message, fault))
        fail_msg("'%s' lacks '%s'", problem.message, fault);
    oracle_free(&oracle);
    reference_grid_free(&grid);
}

#define ROUTE(price, ...)                                                                          \
    (struct checked_answer) {                                                                      \
        .from = {-1, 0}, .to = {1, 0}, .cost = (price), .path = (struct point[]){__VA_ARGS__},     \
        .path_count = COUNT_OF(((struct point[]){__VA_ARGS__}))                                    \
    }

static void the_oracle_passes_only_the_cheapest_legal_route(void **state) {
    (void)state;
    expect_verdict("walker", ROUTE(4000, {-1, 0}, {-1, 1}, {1, 1}, {1, 0}), NULL);
    expect_verdict("robot", ROUTE(238, {-1, 0}, {-1, 1}, {1, 1}, {1, 0}), NULL);
    expect_verdict("walker", ROUTE(3999, {-1, 0}, {-1, 1}, {1, 1}, {1, 0}), "reply says 3999");
    expect_verdict("walker", ROUTE(2000, {-1, 0}, {1, 0}), "step from -1,0");
    expect_verdict("walker", ROUTE(2828, {-1, 0}, {0, 1}, {1, 0}), "step from -1,0");
    expect_verdict("walker", ROUTE(5414, {-1, 0}, {-1, 1}, {2, 1}, {1, 0}), "cheapest 4000");
    expect_verdict("westward", ROUTE(5414, {-1, 0}, {-1, 1}, {2, 1}, {1, 0}), "step from 2,1");
    expect_verdict("walker", ROUTE(4000, {-1, 0}, {1, 1}, {1, 0}), "no run of steps");
    expect_verdict("walker", ROUTE(4000, {-1, 0}, {-1, 99}, {1, 0}), "no run of steps");
    expect_verdict("walker", ROUTE(3000, {-1, 0}, {-1, 1}, {1, 1}), "does not join");
}

static struct checked_answer refusal(struct point from, struct point to, enum wend_reason reason) {
    return (struct checked_answer){
        .from = from, .to = to, .status = WEND_NO_PATH, .reason = reason};
}

static void the_oracle_checks_the_reason_for_no_path(void **state) {
    (void)state;
    struct point left = {-2, -1}, wall = {0, 0}, middle = {1, -1}, sealed = {5, 0};
    expect_verdict("walker", refusal(left, sealed, WEND_REASON_UNREACHABLE), NULL);
    expect_verdict("walker", refusal(wall, wall, WEND_REASON_BLOCKED_START), NULL);
    expect_verdict("walker", refusal(left, wall, WEND_REASON_BLOCKED_GOAL), NULL);
    expect_verdict("vehicle", refusal(left, middle, WEND_REASON_UNREACHABLE), NULL);
    expect_verdict("walker", refusal(left, middle, WEND_REASON_UNREACHABLE), "not ok");
    expect_verdict("walker", refusal(left, wall, WEND_REASON_UNREACHABLE), "not blocked_goal");
    expect_verdict("walker", (struct checked_answer){.from = left, .to = sealed},
                   "not unreachable");
}

static void a_mix_has_the_trips_that_it_names(void **state) {
    (void)state;
    const char *const rows[] = {"..#............................................................."};
    struct reference_grid grid = reference_grid_of("walker", rows, 1);
    struct trips trips = {0};
    struct problem problem;
    assert_true(workload_mix(&grid, (struct mix){{3, 0, 1}}, 1, &trips, &problem));
    size_t unreachable = 0, near_count = trips.count, far_steps = 0;
    for (size_t i = 0; i < near_count; i++) {
        const struct trip *trip = &trips.items[i];
        assert_true(trip->from.x > 0 && trip->to.x != 0);
        assert_true(trip->to.x < 0 || steps_between(trip->from, trip->to) <= NEAR_TILES);
        unreachable += trip->to.x < 0;
    }
    assert_in_range(unreachable, near_count * 23 / 100, near_count * 27 / 100);
    assert_true(workload_mix(&grid, (struct mix){{0, 1, 0}}, 1, &trips, &problem));
    for (size_t i = near_count; i < trips.count; i++) {
        assert_true(trips.items[i].to.x > 0);
        far_steps += (size_t)steps_between(trips.items[i].from, trips.items[i].to);
    }
    assert_true(far_steps > 30 * (trips.count - near_count));
    ARRAY_FREE(&trips);
    reference_grid_free(&grid);
}

// The knee that a sweep finds on a service which is quick up to `capacity`, and slow beyond it.
static double knee_found(double first_rate, double capacity) {
    struct sweep sweep = {.most_p99_ms = 50};
    static struct load_run run;
    double rate = first_rate;
    while (rate > 0) {
        run = (struct load_run){.rate = rate, .results = {.sent = 1, .statuses[WEND_OK] = 1}};
        durations_add(&run.results.latency, rate <= capacity ? NS_PER_MS : NS_PER_S);
        assert_true(sweep_add(&sweep, &run));
        rate = sweep_next_rate(&sweep);
    }
    double knee = sweep_knee(&sweep) ? sweep_knee(&sweep)->rate : 0;
    ARRAY_FREE(&sweep.runs);
    return knee;
}

static void a_sweep_closes_in_on_the_knee_from_either_side(void **state) {
    (void)state;
    for (int capacity = 100; capacity < 10000000; capacity = capacity * 17 / 10)
        assert_in_range(lround(knee_found(1000, capacity)), capacity * 100 / 115, capacity);
    assert_true(knee_found(1000, 0) == 0);
}

static void a_run_that_sheds_load_does_not_keep_up(void **state) {
    (void)state;
    static struct load_run run = {.results = {.sent = 100, .statuses[WEND_NO_PATH] = 99}};
    const struct sweep sweep = {.most_p99_ms = 50};
    assert_true(sweep_keeps_up(&sweep, &run));
    run.unsent = 1;
    assert_false(sweep_keeps_up(&sweep, &run));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_within_a_hundredth_and_never_low),
        cmocka_unit_test(durations_take_any_value),
        cmocka_unit_test(the_oracle_passes_only_the_cheapest_legal_route),
        cmocka_unit_test(the_oracle_checks_the_reason_for_no_path),
        cmocka_unit_test(a_mix_has_the_trips_that_it_names),
        cmocka_unit_test(a_sweep_closes_in_on_the_knee_from_either_side),
        cmocka_unit_test(a_run_that_sheds_load_does_not_keep_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
