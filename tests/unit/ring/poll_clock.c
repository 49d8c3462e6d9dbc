// How libwend learns the length of a game's tick.
#include "client/lib/base/poll_clock.h"
#include "tests/support/testing.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static void call_after(struct poll_clock *clock, int64_t gap_us) {
    poll_clock_set(clock, clock->now + gap_us * NS_PER_US);
}

// Each tick has a burst of calls.
static void play(struct poll_clock *clock, int ticks, int64_t gap_us) {
    for (int tick = 0; tick < ticks; tick++) {
        call_after(clock, gap_us);
        for (int call = 0; call < 5; call++)
            call_after(clock, 3);
    }
}

static int64_t tick_us(const struct poll_clock *clock) {
    return poll_clock_tick(clock) / NS_PER_US;
}

TEST(two_ticks_tell_their_length) {
    const int64_t gaps_us[] = {500, 6944, 16667, 50000, 600000};
    for (size_t i = 0; i < COUNT_OF(gaps_us); i++) {
        struct poll_clock clock = {0};
        play(&clock, 1, gaps_us[i]);
        assert_int_equal(tick_us(&clock), 0);
        for (int tick = 0; tick < 10; tick++) {
            play(&clock, 1, gaps_us[i]);
            assert_int_equal(tick_us(&clock), gaps_us[i]);
        }
        assert_int_equal(clock.paused, 0);
    }
}

TEST(one_pause_does_not_lengthen_the_tick) {
    struct poll_clock clock = {0};
    play(&clock, 3, 16000);
    play(&clock, 1, 5000000);
    for (int tick = 0; tick < 200; tick++) {
        assert_int_equal(tick_us(&clock), 16000);
        play(&clock, 1, 16000);
    }
    assert_int_equal(clock.paused, 5 * NS_PER_S - LONGEST_POLL_GAP);
}

TEST(a_new_pace_is_learnt) {
    struct poll_clock clock = {0};
    play(&clock, 3, 50000);
    play(&clock, 1, 30000);
    assert_int_equal(tick_us(&clock), 30000);
    play(&clock, 9, 7000); // just over two of the ticks before
    assert_int_equal(tick_us(&clock), 7000);
    play(&clock, 2, 100000);
    assert_int_equal(tick_us(&clock), 100000);
    play(&clock, 12000, 3); // it spins
    assert_int_equal(tick_us(&clock), 3);
}

TEST(of_two_parts_of_a_tick_the_shorter_counts) {
    struct poll_clock clock = {0};
    for (int tick = 0; tick < 5; tick++) {
        play(&clock, 1, 10000);
        play(&clock, 1, 6000);
    }
    assert_int_equal(tick_us(&clock), 6000);
}

TEST(a_game_that_waits_has_no_tick) {
    struct poll_clock clock = {0};
    play(&clock, 3, 50000);
    for (int wait = 0; wait < 3; wait++) {
        poll_clock_forget_ticks(&clock);
        play(&clock, 1, 50000);
        assert_int_equal(tick_us(&clock), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_ticks_tell_their_length),
        cmocka_unit_test(one_pause_does_not_lengthen_the_tick),
        cmocka_unit_test(a_new_pace_is_learnt),
        cmocka_unit_test(of_two_parts_of_a_tick_the_shorter_counts),
        cmocka_unit_test(a_game_that_waits_has_no_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
