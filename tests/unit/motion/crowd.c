// Units with bodies: corridors, crowds and the failsafe.
#include "tests/support/testing.h"

#include <math.h>

#include "tests/support/arena.h"

static const struct wend_body SHIP = {3, 10}, BARGE = {9, 3}, CRATE = {2, 2};

static struct arena *open_sea(int32_t width, int32_t height, bool long_bodies) {
    struct wend_motion_options options = {.struct_size = sizeof options,
                                          .long_bodies = long_bodies};
    return arena_random(&(uint64_t){0}, (struct rect){0, 0, width, height}, ".", 0, &options);
}

static wend_unit launch(struct arena *arena, uint32_t size, struct wend_body body, int32_t x,
                        int32_t y) {
    wend_unit unit = arena_add(arena, "jeep", x, y);
    assert_true(wend_unit_set_shape(arena->motion, unit, size, body, NULL));
    return unit;
}

static struct wend_vector centre(struct arena *arena, wend_unit unit) {
    return wend_unit_get(arena->motion, unit)->centre;
}

// Runs until all have arrived, and gives the worst collapse on the way.
static enum wend_collapse see_arrive(struct arena *arena, const wend_unit *units, size_t count,
                                     uint32_t seconds) {
    enum wend_collapse worst = WEND_COLLAPSE_NONE;
    while (arena->story.count < count && arena->tick < seconds * arena->rate) {
        arena_tick(arena);
        for (size_t i = 0; i < count; i++)
            worst = MAX(worst, wend_unit_get(arena->motion, units[i])->collapse);
    }
    for (size_t i = 0; i < count; i++)
        assert_string_equal(arena_story(arena, units[i]), "arrived");
    return worst;
}

// A passage 3 wide along the top and down the right side, into open water.
static struct arena *corner_passage(void) {
    struct arena *arena = open_sea(45, 48, true);
    arena_set_obstacle(arena, (struct rect){0, 3, 42, 30}, OBSTACLE_SOLID);
    return arena;
}

static void ships_in_line_round_a_corner(void **state) {
    (void)state;
    struct arena *arena = corner_passage();
    wend_unit ships[4];
    for (int i = 0; i < 4; i++) {
        ships[i] = launch(arena, 3, SHIP, 9 * i, 0);
        arena_move(arena, ships[i], 2 + 12 * (i % 2), 36 + 7 * (i / 2));
    }
    see_arrive(arena, ships, 4, 130);
    arena_free(arena);
}

static void ships_that_meet_in_a_passage_collapse_and_grow_back(void **state) {
    (void)state;
    struct arena *arena = corner_passage();
    wend_unit ships[] = {launch(arena, 3, SHIP, 0, 0), launch(arena, 3, SHIP, 42, 40)};
    arena_move(arena, ships[0], 42, 40);
    arena_move(arena, ships[1], 0, 0);
    assert_int_equal(see_arrive(arena, ships, 2, 90), WEND_COLLAPSE_THROUGH);
    for (int i = 0; i < 2; i++)
        assert_int_equal(wend_unit_get(arena->motion, ships[i])->collapse, WEND_COLLAPSE_NONE);
    arena_free(arena);
}

static void jostled_units_attack_each_rock_once(void **state) {
    (void)state;
    struct arena *arena = open_sea(30, 12, true);
    arena_set_obstacle(arena, (struct rect){10, 0, 4, 12}, OBSTACLE_BREAKABLE);
    wend_unit tanks[6];
    for (int i = 0; i < 6; i++) {
        tanks[i] = launch(arena, 2, i % 2 ? SHIP : CRATE, 3 * (i / 3), 3 + 2 * (i % 3));
        wend_unit_set_grenades(arena->motion, tanks[i], 1);
        arena_move(arena, tanks[i], 25, 5);
    }
    arena_run(arena, 120);
    for (int i = 0; i < 6; i++)
        assert_int_equal(arena_last(arena, tanks[i]).event.kind, WEND_MOTION_ARRIVED);
    for (size_t i = 0; i < arena->story.count; i++) {
        for (size_t j = 0; j < i; j++) {
            struct wend_motion_event a = arena->story.items[i].event,
                                     b = arena->story.items[j].event;
            assert_false(a.unit == b.unit && a.at.x == b.at.x && a.at.y == b.at.y);
        }
    }
    arena_free(arena);
}

static void ships_that_meet_at_sea_slide_past(void **state) {
    (void)state;
    struct arena *arena = open_sea(60, 30, true);
    wend_unit ships[] = {launch(arena, 3, SHIP, 0, 12), launch(arena, 3, SHIP, 57, 12)};
    arena_move(arena, ships[0], 57, 12);
    arena_move(arena, ships[1], 0, 12);
    assert_true(see_arrive(arena, ships, 2, 65) < WEND_COLLAPSE_THROUGH);
    assert_true(arena_last(arena, ships[0]).seconds > 57 * 16 / 17.0 + 0.2);
    arena_free(arena);
}

static void wide_bodies_get_through_a_crowd(void **state) {
    (void)state;
    struct arena *arena = open_sea(90, 40, true);
    wend_unit crowd[100];
    for (int i = 0; i < 100; i++)
        crowd[i] = launch(arena, 2, CRATE, 30 + i % 10 * 3, i / 10 * 4);
    wend_unit barges[] = {launch(arena, 9, BARGE, 0, 8), launch(arena, 9, BARGE, 0, 20),
                          launch(arena, 9, BARGE, 81, 15)};
    for (int i = 0; i < 3; i++)
        arena_move(arena, barges[i], i < 2 ? 81 : 0, 6 + 9 * i);
    see_arrive(arena, barges, 3, 130);
    int shoved = 0;
    for (int i = 0; i < 100; i++)
        shoved += centre(arena, crowd[i]).x != (31 + i % 10 * 3) * WEND_TILE;
    assert_in_range(shoved, 20, 100);
    arena_free(arena);
}

static void a_fleet_from_one_spot_reaches_one_goal(void **state) {
    (void)state;
    struct arena *arena = open_sea(60, 40, true);
    wend_unit ships[12];
    for (int i = 0; i < 12; i++) {
        ships[i] = launch(arena, 3, SHIP, 5, 20);
        arena_move(arena, ships[i], 50, 20);
    }
    see_arrive(arena, ships, 12, 90);
    arena_free(arena);
}

static void the_long_side_counts_only_with_the_switch(void **state) {
    (void)state;
    for (int on = 0; on < 2; on++) {
        struct arena *arena = open_sea(40, 9, on);
        launch(arena, 3, (struct wend_body){3, 30}, 10, 3);
        wend_unit robot = arena_add(arena, "grunt", 24, 4);
        arena_run(arena, 1);
        assert_int_equal(centre(arena, robot).x != 49 * WEND_TILE / 2, on);
        arena_free(arena);
    }
}

static uint64_t hash_of_square_crowd(bool long_bodies, struct wend_body body) {
    struct arena *arena = open_sea(30, 30, long_bodies);
    for (int i = 0; i < 20; i++)
        arena_move(arena, launch(arena, 2, body, i, i % 2 * 28), 28 - i, 28 - i % 2 * 28);
    arena_run(arena, 20);
    uint64_t hash = wend_motion_hash(arena->motion);
    arena_free(arena);
    return hash;
}

static void square_units_ignore_the_switch(void **state) {
    (void)state;
    const struct wend_body nearly_square = {5, 6}, none = {0, 0};
    assert_int_equal(hash_of_square_crowd(true, CRATE), hash_of_square_crowd(false, CRATE));
    assert_int_equal(hash_of_square_crowd(true, nearly_square), hash_of_square_crowd(false, CRATE));
    assert_int_not_equal(hash_of_square_crowd(true, CRATE), hash_of_square_crowd(true, none));
}

static void bodies_count_between_mobile_units_only(void **state) {
    (void)state;
    double seconds[2];
    for (int guns = 0; guns <= 1; guns++) {
        struct arena *arena = open_sea(30, 3, true);
        wend_unit ship = launch(arena, 3, SHIP, 0, 0);
        if (guns)
            arena_add(arena, "gun", 12, 0);
        arena_move(arena, ship, 27, 0);
        assert_int_equal(see_arrive(arena, &ship, 1, 60), WEND_COLLAPSE_NONE);
        seconds[guns] = arena_last(arena, ship).seconds;
        arena_free(arena);
    }
    assert_true(seconds[0] == seconds[1]);
}

static void cannons_and_unfinished_units_stand_firm(void **state) {
    (void)state;
    struct arena *arena = open_sea(40, 12, true);
    wend_unit gun = arena_add(arena, "gun", 12, 5), hulk = launch(arena, 2, CRATE, 24, 5);
    wend_unit_set_unfinished(arena->motion, hulk, true);
    wend_unit ships[] = {launch(arena, 3, SHIP, 0, 4), launch(arena, 2, CRATE, 38, 5)};
    wend_unit_set_unfinished(arena->motion, ships[1], true);
    arena_move(arena, ships[0], 37, 4);
    arena_move(arena, ships[1], 0, 5);
    see_arrive(arena, ships, 2, 60);
    assert_int_equal(centre(arena, gun).x, 13 * WEND_TILE);
    assert_int_equal(centre(arena, hulk).y, 6 * WEND_TILE);
    arena_free(arena);
}

static void the_push_limit_holds_a_push_to_the_top_speed(void **state) {
    (void)state;
    struct wend_motion_options options = {.struct_size = sizeof options, .push_limit = 1000};
    struct arena *arena =
        arena_random(&(uint64_t){0}, (struct rect){0, 0, 30, 30}, ".", 0, &options);
    wend_unit unit = launch(arena, 9, BARGE, 10, 10);
    launch(arena, 9, BARGE, 10, 9);
    arena_tick(arena);
    assert_int_equal(centre(arena, unit).y - 29 * WEND_TILE / 2, 17 * WEND_TILE / 16 / 30);
    arena_free(arena);
}

static void a_collapse_ends_with_the_last_body(void **state) {
    (void)state;
    struct arena *arena = open_sea(30, 1, true);
    wend_unit wreck = launch(arena, 1, CRATE, 5, 0), robot = arena_add(arena, "grunt", 0, 0);
    wend_unit_set_unfinished(arena->motion, wreck, true);
    arena_move(arena, robot, 29, 0);
    arena_run(arena, 7);
    assert_int_equal(wend_unit_get(arena->motion, robot)->collapse, WEND_COLLAPSE_SQUARE);
    wend_unit_remove(arena->motion, wreck);
    assert_int_equal(wend_unit_get(arena->motion, robot)->collapse, WEND_COLLAPSE_NONE);
    arena_free(arena);
}

static void define(struct arena *arena, const char *name, uint32_t size, uint32_t speed,
                   bool resists) {
    struct wend_unit_type type = {sizeof type,
                                  name,
                                  size == 1 ? "robot" : "vehicle",
                                  .speed = speed * WEND_TILE,
                                  .body = {size, size},
                                  .push_resistant = resists};
    assert_true(wend_motion_define(arena->motion, &type, NULL));
}

static struct arena *open_square(int32_t width, int32_t height) {
    struct arena *arena = open_sea(width, height, true);
    define(arena, "man", 1, 2, false);
    define(arena, "hare", 1, 8, false);
    define(arena, "heavy", 2, 2, true);
    return arena;
}

static double tiles_apart(struct wend_vector a, struct wend_vector b) {
    return hypot((double)(a.x - b.x), (double)(a.y - b.y)) / WEND_TILE;
}

static void assert_still(struct arena *arena, const wend_unit *units, size_t count) {
    struct wend_vector before[100];
    for (size_t i = 0; i < count; i++)
        before[i] = centre(arena, units[i]);
    for (int tick = 0; tick < 30; tick++) {
        arena_tick(arena);
        for (size_t i = 0; i < count; i++)
            assert_true(tiles_apart(before[i], centre(arena, units[i])) == 0);
    }
}

static void a_parked_unit_is_not_shoved_down_a_corridor(void **state) {
    (void)state;
    for (int fast = 0; fast < 2; fast++) {
        struct arena *arena = open_square(40, 1);
        wend_unit parked = arena_add(arena, "man", 9, 0), walkers[3];
        for (int i = 0; i < 3; i++) {
            walkers[i] = arena_add(arena, fast ? "hare" : "man", 2 * i, 0);
            arena_move(arena, walkers[i], 35 + 2 * i, 0);
        }
        see_arrive(arena, walkers, 3, 60);
        assert_in_range(wend_unit_get(arena->motion, parked)->at.x, 8, 11);
        arena_free(arena);
    }
}

// They stand in a cup that opens toward it. In the last case it is sent anew each tick.
static void a_unit_goes_round_parked_ones(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"man", "heavy"}, {"hare", "heavy"}, {"heavy", "heavy"}, {"hare", "man"}, {"man", "heavy"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arena *arena = open_square(40, 30);
        int32_t pitch = cases[i][1][0] == 'h' ? 2 : 1;
        for (int32_t along = 0; along < 12; along += pitch) {
            arena_add(arena, cases[i][1], 20, 10 + along);
            arena_add(arena, cases[i][1], 8 + along, 8);
            arena_add(arena, cases[i][1], 8 + along, 22);
        }
        wend_unit unit = arena_add(arena, cases[i][0], 0, 15);
        arena_move(arena, unit, 37, 16);
        while (wend_unit_get(arena->motion, unit)->at.x < 35) {
            assert_true(arena->tick < 50 * arena->rate);
            if (i == COUNT_OF(cases) - 1)
                arena_move(arena, unit, 37, 16 + (int32_t)arena->tick % 2);
            arena_tick(arena);
            struct wend_point at = wend_unit_get(arena->motion, unit)->at;
            assert_false(at.x == 20 && at.y >= 10 && at.y < 22);
        }
        arena_free(arena);
    }
}

static void a_hundred_gather_at_one_spot_without_passing_through(void **state) {
    (void)state;
    for (int form = 0; form < 3; form++) {
        struct arena *arena = open_square(80, 50);
        if (form == 2) { // a door
            arena_set_obstacle(arena, (struct rect){33, 0, 1, 20}, OBSTACLE_SOLID);
            arena_set_obstacle(arena, (struct rect){33, 22, 1, 28}, OBSTACLE_SOLID);
        }
        wend_unit units[100];
        for (int i = 0; i < 100; i++) {
            units[i] = arena_add(arena, form == 1 ? "heavy" : "man", i % 10 * 3, 9 + i / 10 * 3);
            arena_move(arena, units[i], 60, 25);
        }
        assert_true(see_arrive(arena, units, 100, 90) < WEND_COLLAPSE_THROUGH);
        arena_run(arena, 10);
        assert_still(arena, units, 100);
        double size = form == 1 ? 2 : 1;
        struct wend_vector goal = {60 * WEND_TILE, 25 * WEND_TILE};
        for (int i = 0; i < 100; i++) {
            assert_true(tiles_apart(centre(arena, units[i]), goal) < 13 * size);
            for (int j = 0; j < i; j++)
                assert_true(tiles_apart(centre(arena, units[i]), centre(arena, units[j])) >
                            0.9 * size);
        }
        arena_free(arena);
    }
}

static void units_that_meet_head_on_near_their_goals_dont_queue(void **state) {
    (void)state;
    static const struct wend_point TRIPS[][2] = {
        {{0, 0}, {2, 0}}, {{2, 1}, {0, 1}}, {{1, 1}, {2, 0}}, {{2, 1}, {1, 0}}};
    struct arena *arena = open_sea(4, 3, false);
    define(arena, "tank", 2, 3, true);
    wend_unit units[COUNT_OF(TRIPS)];
    for (size_t i = 0; i < COUNT_OF(TRIPS); i++) {
        units[i] = arena_add(arena, "tank", TRIPS[i][0].x, TRIPS[i][0].y);
        arena_move(arena, units[i], TRIPS[i][1].x, TRIPS[i][1].y);
    }
    see_arrive(arena, units, COUNT_OF(units), 30);
    arena_free(arena);
}

static void an_overfull_room_falls_still(void **state) {
    (void)state;
    struct arena *arena = open_square(8, 8);
    wend_unit units[100];
    for (int i = 0; i < 100; i++)
        units[i] = arena_add(arena, "man", i % 8, i / 8 % 8);
    arena_run(arena, 12);
    assert_still(arena, units, 100);
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ships_in_line_round_a_corner),
        cmocka_unit_test(ships_that_meet_in_a_passage_collapse_and_grow_back),
        cmocka_unit_test(jostled_units_attack_each_rock_once),
        cmocka_unit_test(ships_that_meet_at_sea_slide_past),
        cmocka_unit_test(wide_bodies_get_through_a_crowd),
        cmocka_unit_test(a_fleet_from_one_spot_reaches_one_goal),
        cmocka_unit_test(the_long_side_counts_only_with_the_switch),
        cmocka_unit_test(square_units_ignore_the_switch),
        cmocka_unit_test(bodies_count_between_mobile_units_only),
        cmocka_unit_test(cannons_and_unfinished_units_stand_firm),
        cmocka_unit_test(the_push_limit_holds_a_push_to_the_top_speed),
        cmocka_unit_test(a_collapse_ends_with_the_last_body),
        cmocka_unit_test(a_parked_unit_is_not_shoved_down_a_corridor),
        cmocka_unit_test(a_unit_goes_round_parked_ones),
        cmocka_unit_test(a_hundred_gather_at_one_spot_without_passing_through),
        cmocka_unit_test(units_that_meet_head_on_near_their_goals_dont_queue),
        cmocka_unit_test(an_overfull_room_falls_still),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
