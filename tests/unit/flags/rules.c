// Cases worked out from the rules: the chaser, the interaction checks, and the search's limits.
#include "tests/unit/flags/build.h"

#include "common/flags/answer.h"

static struct flag_map *map;
static struct flag_answer answer;

static int lay_open_ground(void **state) {
    (void)state;
    map = map_over(NULL, NULL);
    APPLY(&map, loc_edit((struct rect){0, 0, 255, 255}, false));
    return 0;
}

static int clear_up(void **state) {
    (void)state;
    flag_map_release(map);
    flag_answer_free(&answer);
    answer = (struct flag_answer){0};
    return 0;
}

static struct flag_query between(enum flag_query_kind kind, struct rect src, struct rect dest) {
    struct flag_query query = flag_query_of(kind);
    query.src = src;
    query.dest = dest;
    return query;
}

static struct rect tile(int32_t x, int32_t z) {
    return (struct rect){x, z, 1, 1};
}

static const struct flag_answer *ask(struct flag_query query) {
    struct problem problem;
    assert_true(flag_answer_fill(&answer, map, &query, &problem));
    return &answer;
}

static void assert_ends_at(struct flag_query query, int32_t x, int32_t z) {
    assert_true(ask(query)->tiles.count > 0);
    assert_int_equal(answer.tiles.items[answer.tiles.count - 1].x, x);
    assert_int_equal(answer.tiles.items[answer.tiles.count - 1].y, z);
}

static void a_chaser_heads_for_the_side_that_faces_it(void **state) {
    (void)state;
    static const struct {
        struct rect mover;
        struct point expected;
    } CASES[] = {
        {{10, 20, 1, 1}, {19, 20}}, {{30, 21, 1, 1}, {21, 20}}, {{21, 30, 1, 1}, {20, 21}},
        {{19, 10, 1, 1}, {20, 19}}, {{15, 15, 1, 1}, {20, 19}}, {{25, 25, 1, 1}, {20, 21}},
        {{15, 25, 1, 1}, {20, 21}}, {{25, 15, 1, 1}, {20, 19}}, {{10, 20, 3, 3}, {17, 20}},
        {{30, 20, 3, 2}, {21, 20}}, {{20, 10, 2, 3}, {20, 17}}, {{20, 40, 2, 2}, {20, 21}},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_ends_at(between(FLAG_QUERY_NAIVE, CASES[i].mover, tile(20, 20)), CASES[i].expected.x,
                       CASES[i].expected.y);
}

static void a_large_chaser_slides_until_something_stops_it(void **state) {
    (void)state;
    struct flag_query query = between(FLAG_QUERY_NAIVE, (struct rect){17, 19, 3, 3}, tile(20, 20));
    assert_ends_at(query, 18, 20);
    APPLY(&map, EDIT(NPC, 20, 20, ));
    assert_ends_at(query, 18, 20);
    query.extra = FLAG_NPC;
    assert_ends_at(query, 17, 20);
    APPLY(&map, EDIT(FLOOR, 18, 22, ));
    assert_ends_at(query, 17, 19);
}

static void the_seed_decides_how_a_chaser_steps_off_its_target(void **state) {
    (void)state;
    int counts[DIRECTION_COUNT] = {0};
    struct flag_query query = between(FLAG_QUERY_NAIVE, tile(20, 20), (struct rect){19, 19, 3, 3});
    for (query.seed = 0; query.seed < 4000; query.seed++) {
        struct point to = ask(query)->tiles.items[0];
        assert_int_equal(abs(to.x - 20) + abs(to.y - 20), 1);
        assert_ends_at(query, to.x, to.y);
        counts[direction_toward((struct point){20, 20}, to)]++;
    }
    for (int side = 0; side < DIRECTION_COUNT; side += 2)
        assert_in_range(counts[side], 900, 1100);
}

static void operating_depends_on_the_kind_of_target(void **state) {
    (void)state;
    struct flag_query beside = between(FLAG_QUERY_CAN_OPERATE, tile(9, 10), tile(10, 10));
    struct flag_query on = between(FLAG_QUERY_CAN_OPERATE, tile(10, 10), tile(10, 10));
    beside.target = on.target = TARGET_ITEM;
    assert_true(ask(on)->yes && !ask(beside)->yes);
    APPLY(&map, EDIT(LOC, 10, 10, ));
    assert_true(!ask(on)->yes && ask(beside)->yes);
    beside.target = on.target = TARGET_CREATURE;
    assert_true(!ask(on)->yes && ask(beside)->yes);
    beside.target = TARGET_LOC;
    beside.shape = SHAPE_SCENERY;
    beside.block_access = 4; // south, which one turn makes west
    assert_true(ask(beside)->yes);
    beside.dest_level = 1;
    assert_false(ask(beside)->yes);
    beside.dest_level = 0;
    beside.angle = 1;
    assert_false(ask(beside)->yes);
}

static void acting_at_range_needs_sight_and_room(void **state) {
    (void)state;
    struct flag_query query =
        between(FLAG_QUERY_IN_RANGE, (struct rect){10, 10, 2, 1}, tile(11, 16));
    query.target = TARGET_CREATURE;
    query.range = 4;
    assert_false(ask(query)->yes);
    query.range = 5;
    assert_true(ask(query)->yes);
    query.dest_level = 2;
    assert_false(ask(query)->yes);
    query.dest_level = 0;
    APPLY(&map, EDIT(PLAYER, 11, 16, ), EDIT(NPC, 11, 14, ));
    assert_true(ask(query)->yes);
    APPLY(&map, EDIT(PLAYER, 11, 13, ));
    assert_false(ask(query)->yes);
    query.dest = tile(11, 11);
    assert_false(ask(query)->yes);
    query.target = TARGET_LOC;
    assert_true(ask(query)->yes);
}

static void distance_is_between_the_closest_tiles(void **state) {
    (void)state;
    struct rect large = {10, 10, 3, 2};
    assert_int_equal(ask(between(FLAG_QUERY_DISTANCE, large, tile(12, 11)))->number, 0);
    assert_int_equal(ask(between(FLAG_QUERY_DISTANCE, large, tile(13, 12)))->number, 1);
    assert_int_equal(ask(between(FLAG_QUERY_DISTANCE, large, tile(15, 19)))->number, 8);
    assert_int_equal(ask(between(FLAG_QUERY_DISTANCE, (struct rect){1, 9, 4, 4}, large))->number,
                     6);
}

static void symmetric_sight_closes_a_one_way_view(void **state) {
    (void)state;
    APPLY(&map, EDIT(LOC, 11, 10, .block_range = true));
    struct flag_query there = between(FLAG_QUERY_SIGHT, tile(10, 10), tile(11, 11));
    struct flag_query back = between(FLAG_QUERY_SIGHT, tile(11, 11), tile(10, 10));
    assert_true(ask(there)->yes && !ask(back)->yes);
    there.symmetric = back.symmetric = true;
    assert_true(!ask(there)->yes && !ask(back)->yes);
}

static void a_line_may_cross_the_whole_map(void **state) {
    (void)state;
    struct flag_query query = between(FLAG_QUERY_WALK_TILES, tile(16383, 16383), tile(0, 1));
    assert_ends_at(query, 0, 1);
    assert_int_equal(answer.tiles.count, 16383 + 16382);
    query.stop_at_void = true;
    assert_int_equal(ask(query)->tiles.count, 0);
}

static void the_window_reaches_64_tiles_down_and_63_up(void **state) {
    (void)state;
    for (int32_t start = 100; start < 108; start++) {
        struct flag_query query =
            between(FLAG_QUERY_FIND, tile(start, start), tile(start - 65, start - 65));
        assert_ends_at(query, start - 64, start - 64);
        query.dest = tile(start + 64, start + 64);
        assert_ends_at(query, start + 63, start + 63);
        query.src.width = 3;
        assert_ends_at(query, start + 61, start + 61);
        assert_int_equal(answer.outcome, ROUTE_NEAR);
    }
}

// A ring for each of 16,384 positions is the most that a search can be made to keep.
static void a_corridor_may_fill_the_window(void **state) {
    (void)state;
    for (int32_t z = 1; z < 128; z++)
        for (int32_t x = z % 2; x < 127 + z % 2; x++)
            APPLY(&map, EDIT(WALL, x, z, .angle = 3));
    struct flag_query query = between(FLAG_QUERY_FIND, tile(64, 64), tile(64, 127));
    query.max_waypoints = MAX_WAYPOINTS;
    assert_ends_at(query, 64, 127);
    assert_int_equal(answer.tiles.count, 2 * 63 + 1);
    query.dest = tile(64, 200);
    assert_int_equal(ask(query)->outcome, ROUTE_NONE);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, lay_open_ground, clear_up)
    const struct CMUnitTest tests[] = {
        TEST(a_chaser_heads_for_the_side_that_faces_it),
        TEST(a_large_chaser_slides_until_something_stops_it),
        TEST(the_seed_decides_how_a_chaser_steps_off_its_target),
        TEST(operating_depends_on_the_kind_of_target),
        TEST(acting_at_range_needs_sight_and_room),
        TEST(distance_is_between_the_closest_tiles),
        TEST(symmetric_sight_closes_a_one_way_view),
        TEST(a_line_may_cross_the_whole_map),
        TEST(the_window_reaches_64_tiles_down_and_63_up),
        TEST(a_corridor_may_fill_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
