// Units take links and respect fences, with the real search.
#include "tests/unit/motion/game.h"

#include "client/lib/base/convert.h"
#include "common/base/random.h"

static void put_link(uint64_t id, struct wend_point from, struct wend_point to) {
    assert_true(CHANGE(game.world, WEND_PUT_LINK, .id = id, .from = from, .to = to, .cost = 100));
}

static void put_fence(uint64_t id, struct wend_rect rect, enum wend_side side,
                      enum wend_stops stops) {
    assert_true(
        CHANGE(game.world, WEND_PUT_FENCE, .id = id, .rect = rect, .side = side, .stops = stops));
}

// Two floors, with stairs near their top and near their bottom.
static void open_floors(const struct wend_motion_options *options) {
    game_open(41, 20, options);
    game_wall(20, 0, 1, 20);
    put_link(1, P(10, 2), P(30, 2));
    put_link(2, P(10, 17), P(30, 17));
}

TEST(a_link_is_an_event_and_takes_a_step) {
    open_floors(NULL);
    wend_unit unit = game_send("man", 0, 2, P(40, 2));
    while (game.story.count < 2)
        game_tick();
    assert_story(unit, "link arrived");
    struct wend_motion_event link = game.story.items[0];
    assert_true(link.link == 1 && link.at.x == 10 && link.to.x == 30);
    assert_in_range(game.tick, 21 * 15, 21 * 15 + 4);
}

TEST(a_bare_path_takes_its_links) {
    open_floors(NULL);
    wend_unit unit = game_send("man", 0, 2, P(40, 2));
    wend_motion_tick(game.motion);
    const struct wend_result *route = wend_ask(wend_motion_poll(game.motion)->query, 0);
    wend_motion_answer(game.motion, route->tag, route->status, route->path, route->path_count);
    game_run(12);
    assert_story(unit, "link arrived");
}

TEST(a_unit_that_is_ordered_each_tick_takes_a_link_once) {
    for (uint32_t latency = 0; latency < 20; latency += 3) {
        open_floors(NULL);
        game.latency = latency;
        wend_unit unit = game_add("hare", 0, 0);
        for (; game_unit(unit)->at.x < 37; game_tick()) {
            assert_true(game.tick < 250);
            wend_unit_move(game.motion, unit, P(40, (int32_t)game.tick % 2), NULL);
        }
        assert_story(unit, "link");
    }
}

TEST(a_route_is_cut_by_a_links_going_a_building_on_its_end_or_a_fence) {
    for (int form = 0; form < 6; form++) {
        bool reroute = form % 2;
        open_floors(OPTIONS(.reroute = reroute));
        wend_unit unit = game_send("man", 0, 2, P(40, 2));
        game_run(1);
        if (form / 2 == 0)
            CHANGE(game.world, WEND_REMOVE, .id = 1);
        else if (form / 2 == 1)
            game_wall(30, 2, 1, 1);
        else
            put_fence(3, (struct wend_rect){8, 0, 1, 9}, WEND_SIDE_WEST, WEND_STOPS_ENTERING);
        game_tick();
        assert_int_equal(game.requests, 1 + reroute);
        game_run(40);
        assert_story(unit, reroute ? "link arrived" : "blocked");
        assert_int_equal(game_unit(unit)->at.x, reroute ? 40 : form / 2 == 2 ? 7 : 10);
    }
}

TEST(a_crowd_takes_the_stairs_by_a_field) {
    open_floors(NULL);
    wend_unit units[30];
    for (int i = 0; i < 30; i++)
        units[i] = game_add("man", i % 5, i / 5 * 2);
    assert_true(wend_units_order(game.motion, units, 30,
                                 SIZED(wend_order, {35, 9}, .by_field = true), NULL));
    game_run(60);
    for (int i = 0; i < 30; i++)
        assert_story(units[i], "link arrived");
    assert_int_equal(game.fields, 1);
    assert_in_range(game.requests, 0, 3);
}

TEST(only_a_shot_reaches_across_a_fence) {
    for (uint32_t range = 1; range <= 2; range++) {
        game_open(20, 9, NULL);
        put_fence(1, (struct wend_rect){0, 4, 16, 1}, WEND_SIDE_NORTH, WEND_STOPS_BOTH);
        wend_unit prey = game_add("grunt", 5, 4), hunter = game_add("man", 5, 0);
        wend_units_order(game.motion, &hunter, 1, SIZED(wend_order, .target = prey, .range = range),
                         NULL);
        game_run(20);
        assert_story(hunter, "arrived");
        assert_int_equal(game_unit(hunter)->at.y >= 4, range == 1);
    }
}

TEST(nobody_is_shoved_off_a_ledge) {
    game_open(12, 6, NULL);
    put_fence(1, (struct wend_rect){0, 3, 12, 3}, WEND_SIDE_NORTH, WEND_STOPS_LEAVING);
    wend_unit units[50];
    for (int i = 0; i < 50; i++)
        units[i] = game_add("man", i % 12, i / 12 % 3);
    wend_unit_move(game.motion, units[0], P(11, 5), NULL);
    game_run(30);
    assert_story(units[0], "arrived");
    for (int i = 1; i < 50; i++)
        assert_true(game_unit(units[i])->centre.y <= 5 * WEND_TILE / 2);
}

TEST(a_group_gets_no_place_below_a_ledge) {
    game_open(12, 12, NULL);
    put_fence(1, (struct wend_rect){0, 6, 12, 6}, WEND_SIDE_NORTH, WEND_STOPS_LEAVING);
    wend_unit units[9];
    for (int i = 0; i < 9; i++)
        units[i] = game_add("man", i, 0);
    assert_true(wend_units_order(game.motion, units, 9, SIZED(wend_order, .goal = {6, 5}), NULL));
    for (int i = 0; i < 9; i++)
        assert_in_range(game_unit(units[i])->goal.y, 0, 5);
}

// ---- Random fences and links

enum { SIDE = 24, UNITS = 16 };

static struct wend_point draw_point(uint64_t *seed) {
    int32_t x = random_between(seed, 0, SIDE - 2);
    return P(x, random_between(seed, 0, SIDE - 2));
}

static void scatter(uint64_t *seed) {
    for (uint64_t id = 1; id <= 24; id++) {
        struct wend_point at = draw_point(seed);
        int32_t length = random_between(seed, 1, 7), side = random_between(seed, 0, 3);
        if (id <= 3)
            put_link(id, at, P(SIDE - 1 - at.y, at.x == SIDE - 1 - at.y ? SIDE - 1 : at.x));
        else if (id <= 7)
            game_wall(at.x, at.y, 2, 1);
        else
            put_fence(id, (struct wend_rect){at.x, at.y, length, length}, (enum wend_side)side,
                      id % 3 ? WEND_STOPS_BOTH : WEND_STOPS_ENTERING);
    }
}

static bool has_taken_link(wend_unit unit, size_t since) {
    while (since < game.story.count && (game.story.items[since].unit != unit ||
                                        game.story.items[since].kind != WEND_MOTION_LINK))
        since++;
    return since < game.story.count;
}

// Whether steps within the rectangle round two near positions lead from one to the other.
static bool are_joined(const struct wend_query *unit, struct wend_point from,
                       struct wend_point to) {
    struct wend_query query = *unit;
    query.kind = WEND_FIELD;
    query.targets = &(struct wend_rect){to.x, to.y, 1, 1};
    query.target_count = 1;
    query.rect = public_rect(rect_overlap(
        rect_grown(rect_around(rect_of_point(point_from(from)), rect_of_point(point_from(to))), 1),
        (struct rect){0, 0, SIDE, SIDE}));
    return wend_field_step(&wend_ask(&query, 0)->field, from, &to) != WEND_STEP_NO_ROUTE;
}

// Gives how many arrived.
static int run_trial(uint64_t seed) {
    bool by_field = seed % 2;
    game_open(SIDE, SIDE, OPTIONS(.reroute = seed % 3 == 0));
    game.latency = seed % 5 == 0 ? 4 : 0;
    scatter(&seed);
    wend_unit units[UNITS];
    struct wend_point was[UNITS];
    struct wend_query kinds[] = {*SIZED(wend_query, .world = game.world, .profile = "walker"),
                                 *SIZED(wend_query, .world = game.world, .profile = "vehicle")};
    for (int i = 0; i < UNITS; i++) {
        do
            was[i] = draw_point(&seed);
        while (!wend_can_stand(wend_query_view(&kinds[i % 4 == 0], NULL), was[i]));
        units[i] = game_add(i % 4 == 0 ? "jeep" : i % 2 ? "man" : "hare", was[i].x, was[i].y);
    }
    for (int i = 0; i < UNITS; i += UNITS / 2)
        wend_units_order(game.motion, units + i, UNITS / 2,
                         SIZED(wend_order, draw_point(&seed), .by_field = by_field), NULL);
    for (bool busy = true; busy;) {
        assert_true(game.tick < 300 * 30);
        size_t told = game.story.count;
        game_tick();
        busy = false;
        for (int i = 0; i < UNITS; i++) {
            struct wend_unit_state unit = *game_unit(units[i]);
            if (!point_equal(point_from(unit.at), point_from(was[i])) &&
                !has_taken_link(units[i], told))
                assert_true(are_joined(&kinds[i % 4 == 0], was[i], unit.at));
            was[i] = unit.at;
            busy = busy || unit.activity != WEND_ACTIVITY_IDLE;
        }
    }
    int arrived = 0;
    for (size_t i = 0; i < game.story.count; i++) {
        assert_int_not_equal(game.story.items[i].kind, WEND_MOTION_BLOCKED);
        arrived += game.story.items[i].kind == WEND_MOTION_ARRIVED;
    }
    return arrived;
}

TEST(no_walk_or_push_crosses_a_fence_and_every_order_ends) {
    int arrived = 0;
    for (uint64_t seed = 0; seed < 30; seed++)
        arrived += run_trial(seed);
    assert_true(arrived > 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_link_is_an_event_and_takes_a_step),
        GAME_TEST(a_bare_path_takes_its_links),
        GAME_TEST(a_unit_that_is_ordered_each_tick_takes_a_link_once),
        GAME_TEST(a_route_is_cut_by_a_links_going_a_building_on_its_end_or_a_fence),
        GAME_TEST(a_crowd_takes_the_stairs_by_a_field),
        GAME_TEST(only_a_shot_reaches_across_a_fence),
        GAME_TEST(nobody_is_shoved_off_a_ledge),
        GAME_TEST(a_group_gets_no_place_below_a_ledge),
        GAME_TEST(no_walk_or_push_crosses_a_fence_and_every_order_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
