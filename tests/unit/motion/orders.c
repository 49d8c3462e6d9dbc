// Orders that come often, chases, groups, cut routes and errors, with the real search.
#include "tests/unit/motion/game.h"

#include "common/base/random.h"

static bool order(const wend_unit *units, size_t count, const struct wend_order *given) {
    return wend_units_order(game.motion, units, count, given, NULL);
}

static int32_t tiles_between(struct wend_point a, struct wend_point b) {
    return MAX(abs(a.x - b.x), abs(a.y - b.y));
}

static int32_t tiles_apart(wend_unit a, wend_unit b) {
    struct wend_point at = game_unit(a)->at;
    return tiles_between(at, game_unit(b)->at);
}

// ---- New orders

static void scatter(uint64_t *seed) {
    for (int i = 0; i < 40; i++) {
        struct wend_rect rect;
        rect.x = random_between(seed, 3, 30);
        rect.y = random_between(seed, 0, 35);
        rect.width = random_between(seed, 1, 4);
        rect.height = random_between(seed, 1, 4);
        CHANGE(game.world, WEND_PAINT, i % 3 ? WEND_OBSTACLE_SOLID : WEND_OBSTACLE_KEEP,
               .rect = rect, .terrain = i % 3 ? NULL : "road");
    }
}

// Until it is beside its goal, or 0 with no route. `every` tick it is ordered again, and if it
// `wavers`, each time to the other of two tiles.
static uint32_t ticks_to_cross(uint64_t seed, uint32_t latency, uint32_t every, bool wavers) {
    game_open(40, 40, OPTIONS(.hug_roads = seed % 4 == 0));
    game.latency = latency;
    const char *type = (const char *[]){"hare", "jeep", "man"}[seed % 3];
    scatter(&seed);
    struct wend_point goal = {37, random_between(&seed, 0, 37)};
    wend_unit unit = game_send(type, 0, random_between(&seed, 0, 38), goal);
    while (tiles_between(game_unit(unit)->at, goal) > 1 && game.story.count == 0) {
        assert_true(game.tick < 9000);
        if (every && game.tick % every == 0)
            wend_unit_move(game.motion, unit, P(goal.x + (wavers && game.tick / every % 2), goal.y),
                           NULL);
        game_tick();
    }
    assert_true(game.story.count == 0 || game.story.items[0].kind == WEND_MOTION_NO_PATH);
    return game.story.count ? 0 : game.tick;
}

TEST(a_unit_that_is_ordered_again_and_again_loses_little_time) {
    uint64_t once = 0, often = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        uint32_t latency = (uint32_t[]){0, 1, 4, 0, 9}[seed % 5];
        uint32_t ticks = ticks_to_cross(seed, latency, 0, false);
        once += ticks;
        often += ticks ? ticks_to_cross(seed, latency, seed % 7 ? 1 : 5, seed / 4 % 2) : 0;
    }
    assert_true(once > 8000);
    assert_in_range(often, once * 9 / 10, once * 21 / 20);
}

TEST(a_unit_walks_on_while_it_waits_and_turns_from_where_it_then_is) {
    game_open(40, 20, NULL);
    wend_unit unit = game_send("man", 0, 0, P(39, 0));
    game_run(1);
    game.latency = 60;
    wend_unit_move(game.motion, unit, P(20, 15), NULL);
    for (int64_t x = 0; game.story.count == 0; game_tick()) {
        assert_int_equal(game_unit(unit)->activity, WEND_ACTIVITY_MOVING);
        assert_true(game_unit(unit)->centre.x > x);
        x = game_unit(unit)->centre.x;
    }
    assert_at(unit, 20, 15);
}

TEST(an_old_route_ends_in_no_event) {
    game_open(20, 3, NULL);
    CHANGE(game.world, WEND_PAINT, WEND_OBSTACLE_BREAKABLE, .rect = {3, 1, 1, 1});
    wend_unit units[] = {game_send("grunt", 0, 0, P(2, 0)), game_send("tough", 0, 1, P(9, 1)),
                         game_send("grunt", 0, 2, P(9, 2))};
    game_run(1);
    game_wall(3, 2, 1, 1);
    game.latency = 150;
    for (int i = 0; i < 3; i++)
        wend_unit_move(game.motion, units[i], P(0, i), NULL);
    game_run(15);
    for (int i = 0; i < 3; i++) {
        assert_story(units[i], "arrived");
        assert_at(units[i], 0, i);
    }
}

TEST(a_repeated_order_repeats_no_attack) {
    game_open(9, 1, NULL);
    CHANGE(game.world, WEND_PAINT, WEND_OBSTACLE_BREAKABLE, .rect = {2, 0, 1, 1});
    wend_unit unit = game_add("tough", 0, 0);
    for (; game.tick < 150; game_tick())
        wend_unit_move(game.motion, unit, P(8, 0), NULL);
    assert_story(unit, "attack");
}

// ---- Chases

TEST(a_chaser_catches_its_target_and_seldom_asks) {
    for (uint32_t latency = 0; latency < 6; latency += 5) {
        game_open(200, 60, NULL);
        game.latency = latency;
        game_wall(20, 0, 2, 50);
        wend_unit prey = game_send("man", 80, 5, P(199, 59)), hunter = game_add("hare", 0, 0);
        assert_true(order(&hunter, 1, SIZED(wend_order, .target = prey)));
        while (game.story.count == 0)
            game_tick();
        assert_story(hunter, "arrived");
        assert_int_equal(tiles_apart(hunter, prey), 1);
        assert_in_range(game.tick, 800, 1000);
        assert_in_range(game.requests, 3, 20);
    }
}

TEST(a_follower_stays_in_range_until_its_target_is_gone) {
    game_open(60, 20, NULL);
    wend_unit lord = game_add("grunt", 5, 5), dog = game_add("man", 0, 0);
    assert_true(order(&dog, 1, SIZED(wend_order, .target = lord, .range = 5, .follow = true)));
    game_run(2);
    assert_int_equal(game.requests, 0);
    for (wend_unit_move(game.motion, lord, P(45, 15), NULL); game.tick < 60 * 30; game_tick())
        assert_in_range(tiles_apart(lord, dog), 4, 6);
    assert_int_equal(game_unit(dog)->activity, WEND_ACTIVITY_IDLE);
    assert_in_range(game.requests, 2, 52);
    wend_unit_remove(game.motion, lord);
    game_tick();
    assert_story(dog, "failed");
    assert_string_equal(game.story.items[1].error->message, "its target is gone");
}

TEST(a_pack_ends_round_its_target) {
    game_open(50, 30, NULL);
    wend_unit prey = game_add("man", 40, 15), pack[30];
    for (int i = 0; i < 30; i++)
        pack[i] = game_add("man", 0, i);
    assert_true(order(pack, 30, SIZED(wend_order, .target = prey)));
    game_run(45);
    for (int i = 0; i < 30; i++) {
        assert_story(pack[i], "arrived");
        assert_in_range(tiles_apart(pack[i], prey), 0, 7);
    }
}

// ---- Cut routes

TEST(only_the_units_whose_routes_are_cut_ask_again) {
    for (int form = 0; form < 2; form++) {
        game_open(100, 100, OPTIONS(.reroute = true));
        wend_unit units[50];
        for (int i = 0; i < 50; i++)
            units[i] = game_send("grunt", 0, 2 * i, P(99, 2 * i));
        game_run(9);
        game_wall(2, 0, 1, 100); // behind them
        CHANGE(game.world, form ? WEND_PUT_AREA : WEND_PAINT, WEND_OBSTACLE_SOLID, .id = form,
               .rect = {80, 31, 1, 6});
        game_tick();
        assert_int_equal(game.requests, 50 + 3);
        game_run(120);
        for (int i = 0; i < 50; i++)
            assert_story(units[i], "arrived");
        assert_int_equal(game.requests, 50 + 3);
    }
}

TEST(a_route_that_was_cut_on_its_way_to_the_unit_is_noticed) {
    game_open(60, 3, OPTIONS(.reroute = true));
    game.latency = 5;
    wend_unit unit = game_send("grunt", 0, 0, P(59, 0));
    game_tick();
    game_wall(50, 0, 1, 3);
    game_run(1);
    assert_story(unit, "no_path");
    assert_int_equal(game.story.items[0].reason, WEND_REASON_UNREACHABLE);
}

TEST(another_teams_gate_cuts_no_route) {
    game_open(30, 3, OPTIONS(.reroute = true));
    wend_unit unit = wend_unit_add(
        game.motion, SIZED(wend_unit_options, "grunt", .team = 1, .has_team = true), NULL);
    wend_unit_move(game.motion, unit, P(29, 0), NULL);
    game_run(1);
    CHANGE(game.world, WEND_PUT_AREA, WEND_OBSTACLE_SOLID, .id = 1, .rect = {9, 0, 1, 3},
           .teams = WEND_TEAM(2));
    game_run(40);
    assert_story(unit, "arrived");
    assert_int_equal(game.requests, 1);
}

TEST(a_unit_that_is_built_over_gets_out) {
    for (int form = 0; form < 4; form++) {
        bool reroute = form / 2, is_area = form % 2;
        game_open(30, 12, OPTIONS(.reroute = reroute));
        wend_unit walking = game_send("jeep", 3, 5, P(28, 5)), idle = game_add("man", 6, 3);
        game_run(2);
        CHANGE(game.world, is_area ? WEND_PUT_AREA : WEND_PAINT, WEND_OBSTACLE_SOLID, .id = is_area,
               .rect = {2, 2, 8, 8});
        wend_unit walled_in = game_send("grunt", 8, 8, P(28, 9));
        game_run(1);
        wend_unit_move(game.motion, idle, P(28, 0), NULL);
        wend_unit_move(game.motion, walking, P(28, 5), NULL);
        game_run(60);
        assert_story(idle, "arrived");
        assert_story(walking, reroute ? "arrived" : "blocked arrived");
        assert_story(walled_in, reroute ? "arrived" : "no_path");
    }
}

TEST(an_option_makes_minions_collide) {
    game_open(12, 1, OPTIONS(.minions_collide = true));
    wend_unit leader = game_add("grunt", 0, 0), minion = game_add("grunt", 1, 0);
    wend_unit_set_leader(game.motion, minion, leader, NULL);
    wend_unit_move(game.motion, leader, P(11, 0), NULL);
    game_run(1);
    game_wall(6, 0, 1, 1);
    game_run(20);
    assert_story(minion, "blocked");
    assert_at(minion, 5, 0);
}

// ---- Costs

TEST(a_direct_line_leads_through_no_extra_cost_of_the_units_team) {
    for (uint32_t team = 0; team < 2; team++) {
        game_open(30, 20, NULL);
        struct wend_rect danger = {12, 9, 5, 5};
        CHANGE(game.world, WEND_PUT_AREA, .id = 1, .rect = danger, .extra_cost = 900,
               .teams = WEND_TEAM(0));
        wend_unit unit = wend_unit_add(
            game.motion,
            SIZED(wend_unit_options, "jeep", .at = {0, 8}, .team = team, .has_team = true), NULL);
        wend_unit_move(game.motion, unit, P(28, 8), NULL);
        bool touches = false;
        for (; game.story.count == 0; game_tick())
            touches |= game_unit(unit)->at.x == 14 && game_unit(unit)->at.y >= 8;
        assert_int_equal(touches, team == 1);
    }
}

TEST(a_direct_line_minds_the_break_cost) {
    game_open(9, 2, NULL);
    CHANGE(game.world, WEND_PAINT, WEND_OBSTACLE_BREAKABLE, .rect = {4, 0, 1, 1});
    wend_unit unit =
        wend_unit_add(game.motion, SIZED(wend_unit_options, "tough", .break_cost = 900), NULL);
    wend_unit_move(game.motion, unit, P(8, 0), NULL);
    game_run(20);
    assert_story(unit, "arrived");
}

// ---- Errors

// Answers each query with that error until the unit gives up, or `most` times. Gives how often.
static int refuse(enum wend_code code, int most, struct wend_motion_event *last) {
    int count = 0;
    for (int tick = 0; tick < 300 && count < most; tick++) {
        wend_motion_tick(game.motion);
        const struct wend_motion_event *event = wend_motion_poll(game.motion);
        if (event && !event->query) {
            *last = *event;
            break;
        }
        if (!event)
            continue;
        struct wend_result result = {
            .tag = event->query->tag, .status = WEND_ERROR, .code = code, .message = "why"};
        count += code ? wend_motion_take(game.motion, &result)
                      : wend_motion_answer(game.motion, result.tag, WEND_ERROR, NULL, 0);
    }
    return count;
}

TEST(an_error_is_tried_again_or_named) {
    struct wend_motion_event last = {.error = &(struct wend_error){0}};
    game_open(9, 1, NULL);
    wend_unit unit = game_send("man", 0, 0, P(8, 0));
    assert_int_equal(refuse(WEND_CODE_VERSION_MISMATCH, 4, &last), 4);
    game_run(6);
    assert_story(unit, "arrived");

    const struct {
        enum wend_code code;
        int count;
        enum wend_motion_event_kind kind;
    } cases[] = {{WEND_CODE_DENIED, 1, WEND_MOTION_FAILED},
                 {WEND_CODE_VERSION_MISMATCH, 8, WEND_MOTION_FAILED},
                 {WEND_CODE_NONE, 8, WEND_MOTION_NO_PATH}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wend_unit_move(game.motion, unit, P(0, 0), NULL);
        assert_int_equal(refuse(cases[i].code, 99, &last), cases[i].count);
        assert_int_equal(last.kind, cases[i].kind);
        assert_int_equal(last.error->code, cases[i].code ? cases[i].code : WEND_CODE_OTHER);
        assert_contains(last.error->message, cases[i].code ? "why" : "errors");
    }
}

TEST(a_bad_order_names_its_cause_and_changes_nothing) {
    game_open(9, 1, NULL);
    wend_unit unit = game_add("man", 0, 0), other = game_add("man", 5, 0);
    const struct {
        const struct wend_order *order;
        const char *cause;
    } cases[] = {{SIZED(wend_order, .goal = {9, 0}), "goal: 9,0 is outside"},
                 {SIZED(wend_order, .follow = true), "need a target"},
                 {SIZED(wend_order, .target = 77), "target: there is no such unit"},
                 {SIZED(wend_order, .target = other, .by_field = true), "by_field"},
                 {SIZED(wend_order, .target = other, .range = 16385), "range: 16385"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct wend_error error;
        assert_false(wend_units_order(game.motion, &unit, 1, cases[i].order, &error));
        assert_contains(error.message, cases[i].cause);
    }
    assert_int_equal(game_unit(unit)->activity, WEND_ACTIVITY_IDLE);
}

// ---- Groups

TEST(a_group_gets_places_on_the_goals_side_of_a_wall) {
    for (int by_field = 0; by_field < 2; by_field++) {
        game_open(70, 40, NULL);
        game.latency = 3;
        game_wall(20, 0, 1, 30);
        game_wall(52, 0, 1, 39);
        wend_unit units[41];
        for (int i = 0; i < 40; i++)
            units[i] = game_add(i < 34 ? "man" : "jeep", i % 5 * 3, i / 5 * 3);
        units[40] = units[0];
        assert_true(order(units, 41, SIZED(wend_order, {50, 10}, .by_field = by_field)));
        for (int i = 0; i < 40; i++) {
            struct wend_point place = game_unit(units[i])->goal;
            assert_true(place.x < 52 && tiles_between(place, P(50, 10)) < 13);
            for (int j = 0; j < i; j++)
                assert_true(tiles_between(place, game_unit(units[j])->goal) >= 2);
        }
        game_run(120);
        int misplaced = 0; // the others may shut out a latecomer
        for (int i = 0; i < 40; i++) {
            assert_story(units[i], "arrived");
            misplaced += tiles_between(game_unit(units[i])->at, game_unit(units[i])->goal) > 1;
        }
        assert_in_range(misplaced, 0, 2);
        assert_int_equal(game.fields, 2 * by_field); // one for each kind
        assert_in_range(game.requests, 40 * !by_field, 40 * !by_field + 4);
    }
}

TEST(large_units_of_a_group_get_places_where_only_small_ones_fit_the_goal) {
    for (int by_field = 0; by_field < 2; by_field++) {
        game_open(40, 20, NULL);
        game_wall(31, 0, 9, 20);
        wend_unit units[8];
        for (int i = 0; i < 8; i++)
            units[i] = game_add(i % 2 ? "jeep" : "man", i % 2 * 3, i / 2 * 3);
        assert_true(order(units, 8, SIZED(wend_order, {30, 19}, .by_field = by_field)));
        game_run(45);
        for (int i = 0; i < 8; i++) {
            assert_story(units[i], "arrived");
            assert_in_range(tiles_between(game_unit(units[i])->at, P(30, 19)), 0, 7);
        }
    }
}

TEST(a_field_outlasts_its_first_unit_and_leaves_out_none) {
    game_open(30, 9, NULL);
    game.latency = 3;
    game_wall(0, 7, 30, 1);
    wend_unit units[] = {game_add("man", 0, 0), game_add("man", 0, 2), game_add("man", 0, 4),
                         game_add("man", 0, 8)};
    assert_true(order(units, 4, SIZED(wend_order, {25, 3}, .by_field = true)));
    game_tick();
    wend_unit_remove(game.motion, units[0]);
    wend_unit_move(game.motion, units[1], P(3, 0), NULL);
    game_run(20);
    assert_at(units[1], 3, 0);
    assert_story(units[2], "arrived");
    assert_story(units[3], "no_path");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_unit_that_is_ordered_again_and_again_loses_little_time),
        GAME_TEST(a_unit_walks_on_while_it_waits_and_turns_from_where_it_then_is),
        GAME_TEST(an_old_route_ends_in_no_event),
        GAME_TEST(a_repeated_order_repeats_no_attack),
        GAME_TEST(a_chaser_catches_its_target_and_seldom_asks),
        GAME_TEST(a_follower_stays_in_range_until_its_target_is_gone),
        GAME_TEST(a_pack_ends_round_its_target),
        GAME_TEST(only_the_units_whose_routes_are_cut_ask_again),
        GAME_TEST(a_route_that_was_cut_on_its_way_to_the_unit_is_noticed),
        GAME_TEST(another_teams_gate_cuts_no_route),
        GAME_TEST(a_unit_that_is_built_over_gets_out),
        GAME_TEST(an_option_makes_minions_collide),
        GAME_TEST(a_direct_line_leads_through_no_extra_cost_of_the_units_team),
        GAME_TEST(a_direct_line_minds_the_break_cost),
        GAME_TEST(an_error_is_tried_again_or_named),
        GAME_TEST(a_bad_order_names_its_cause_and_changes_nothing),
        GAME_TEST(a_group_gets_places_on_the_goals_side_of_a_wall),
        GAME_TEST(large_units_of_a_group_get_places_where_only_small_ones_fit_the_goal),
        GAME_TEST(a_field_outlasts_its_first_unit_and_leaves_out_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
