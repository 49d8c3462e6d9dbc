// Plain routes against Dijkstra's algorithm, on seeded random maps and worlds.
#include <string.h>

#include "tests/unit/search/fixture.h"

static void judge(const struct reference *reference, const struct query *query,
                  const struct answer *answer, const uint64_t *least) {
    uint64_t cost = least[reference_index(reference, query->to)];
    enum reason reason = !reference_stands(reference, query->from) ? REASON_BLOCKED_START
                         : !reference_stands(reference, query->to) ? REASON_BLOCKED_GOAL
                         : cost == NO_ROUTE                        ? REASON_UNREACHABLE
                                                                   : REASON_NONE;
    assert_int_equal(answer->reason, reason);
    assert_int_equal(answer->outcome, reason ? OUTCOME_NO_PATH : OUTCOME_OK);
    if (reason) {
        assert_int_equal(answer->stage, STAGE_REGION);
        return;
    }
    int64_t steps = assert_walkable(reference, answer, query->from);
    assert_true(point_equal(last_of(&answer->path), query->to));
    assert_int_equal(answer->cost, cost);
    if (query->shape == SHAPE_TILES)
        assert_int_equal(answer->path.count, steps + 1);
    if (answer->stage == STAGE_DIRECT)
        assert_true(reference_line_is_clear(reference, query->from, query->to));
}

static void compare(struct fixture *fixture, uint64_t *seed, const struct profile *profile,
                    bool explosives, int starts) {
    struct reference reference;
    reference_init(&reference, &fixture->tiles, profile, explosives);
    for (int start = 0; start < starts; start++) {
        struct point from = random_position(seed, &reference);
        uint64_t *least = reference_costs(&reference, &from, 1, false);
        for (int goal = 0; goal < 24; goal++) {
            struct query query = trip(from, random_position(seed, &reference), profile);
            query.explosives = explosives;
            query.shape = goal % 4 ? SHAPE_CORNERS : SHAPE_TILES;
            query.direct = goal % 3 ? DIRECT_CHEAPEST : DIRECT_NEVER;
            judge(&reference, &query, fixture_ask(fixture, &query), least);
        }
        free(least);
    }
    reference_free(&reference);
}

static void routes_are_cheapest_on_maps(void **state) {
    (void)state;
    static const struct {
        int32_t width, height, sparseness;
        const char *letters;
    } MAPS[] = {{1, 70, 60, "@=~"},     {140, 1, 90, "@=~"}, {64, 64, 30, "@@==~r"},
                {129, 65, 25, "@@=~r"}, {70, 131, 40, "@"},  {150, 90, 400, "@=~"},
                {63, 40, 6, "=~."}};
    uint64_t seed = 1;
    for (size_t map = 0; map < COUNT_OF(MAPS); map++) {
        for (size_t profile = 0; profile < TEST_PROFILE_COUNT; profile++) {
            struct fixture fixture;
            fixture_open(&fixture,
                         random_tiles(&seed, MAPS[map].width, MAPS[map].height, MAPS[map].letters,
                                      MAPS[map].sparseness),
                         (map + profile) % 3 ? test_profile(profile) : NULL);
            compare(&fixture, &seed, test_profile(profile), false, 2);
            compare(&fixture, &seed, test_profile(profile), true, 2);
            fixture_close(&fixture);
        }
    }
}

static void routes_are_cheapest_after_edits(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (size_t profile = 0; profile < TEST_PROFILE_COUNT; profile++) {
        struct fixture fixture;
        fixture_open(&fixture, random_tiles(&seed, 134, 70, profile % 4 ? "@@@==~r" : "@@r", 32),
                     test_profile(profile));
        for (int edit = 0; edit < (profile < BUILT_IN_PROFILE_COUNT ? 40 : 10); edit++) {
            fixture_edit(&fixture, random_edit(&seed, &fixture.tiles));
            compare(&fixture, &seed, test_profile(profile), edit % 3 == 0, 1);
        }
        fixture_close(&fixture);
    }
}

// Long walls with holes made in them: until they are repaired, the landmarks overrate nearly every
// route.
static void routes_take_breaches(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (size_t profile = 0; profile < 3; profile++) {
        struct tiles tiles = random_tiles(&seed, 520, 400, "=", 900);
        for (int32_t y = 20; y < 400; y += 40)
            memset(&tiles.cells[y * 520 + (y % 80 == 20 ? 0 : 4)], TERRAIN_WALL, 516);
        struct fixture fixture;
        fixture_open(&fixture, tiles, test_profile(profile));
        for (int holes = 1; holes <= 240; holes++) {
            struct rect hole = {random_between(&seed, 0, 517), 0, 3, 1};
            hole.y = 20 + 40 * random_between(&seed, 0, 9);
            fixture_edit(&fixture, (struct edit){hole, TERRAIN_OPEN, .obstacle = EDIT_KEEP});
            if (holes == 2 || holes == 12 || holes == 240)
                compare(&fixture, &seed, test_profile(profile), false, 1);
        }
        fixture_close(&fixture);
    }
}

static void jumps_cross_wide_open_ground(void **state) {
    (void)state;
    uint64_t seed = 4;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 2560, 80, "@", 9000), NULL);
    compare(&fixture, &seed, WALKER, false, 2);
    fixture_close(&fixture);
}

// One world gets its content by a long history with queries between, and the other in one go. The
// second is searched by the portable code, in the smallest slices.
static void answers_depend_on_tiles_and_objects_alone(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (size_t profile = 0; profile < BUILT_IN_PROFILE_COUNT; profile++) {
        struct fixture fixture;
        fixture_open(&fixture, random_tiles(&seed, 140, 100, "@@==~r", 35), test_profile(profile));
        struct query query = trip(AT(0, 0), AT(139, 99), test_profile(profile));
        for (int edit = 0; edit < 30; edit++) {
            fixture_edit(&fixture, random_edit(&seed, &fixture.tiles));
            if (profile % 2 == 0) {
                fixture_edit(&fixture, random_object_edit(&seed, &fixture.tiles));
                fixture_pick_team(&fixture, &seed, &query);
            }
            fixture_ask(&fixture, &query);
        }
        struct problem problem;
        struct edits edits = {0};
        assert_true(grid_differences(world_grid(fixture.world), &edits));
        struct world *bare = world_new(fixture.map, NULL, &problem);
        struct world *twin = world_edit(bare, edits.items, edits.count, &problem);
        struct solver *other = solver_new();
        solver_configure(other, (struct solver_options){.is_portable = true});
        struct reference reference;
        reference_init(&reference, &fixture.tiles, query.profile, true);
        for (int i = 0; i < 240; i++) {
            query =
                (struct query){.profile = query.profile, .explosives = i % 2, .with_costs = true};
            fixture_pick_team(&fixture, &seed, &query);
            query.strict_unstick = i % 3 == 0;
            query.from = random_position(&seed, &reference);
            struct rect place = rect_of_point(random_position(&seed, &reference));
            query.kind = i % 12 < QUERY_FIELD + 1 ? (enum query_kind)(i % 12) : QUERY_FIND;
            query.has_to = query.kind == QUERY_LINE;
            query.targets = query.sources = query.threats = (struct places){&place, 1};
            query.avoid = PLACES({60, 40, i % 5 ? 1 : 30, 9});
            query.has_range = i % 4 || query.kind == QUERY_FLEE;
            query.range = query.has_range ? i % 7 : 0;
            query.sight = query.has_range && i % 5 == 1;
            query.nearest = query.unstick = query.kind == QUERY_FIND;
            query.shape = (enum shape)(i / 12 % SHAPE_COUNT);
            query.max_cost = 3000;
            const struct answer *sliced = NULL;
            for (solver_begin(other, &query, twin); !sliced;)
                sliced = solver_run(other, 1);
            assert_int_not_equal(sliced->outcome, OUTCOME_ERROR);
            assert_same_answer(sliced, fixture_ask(&fixture, &query));
        }
        reference_free(&reference);
        solver_free(other);
        world_release(twin);
        world_release(bare);
        ARRAY_FREE(&edits);
        fixture_close(&fixture);
    }
}

static void open_ground_takes_one_turn_at_most(void **state) {
    (void)state;
    uint64_t seed = 6;
    for (size_t profile = 0; profile < TEST_PROFILE_COUNT; profile++) {
        struct step_cost open = test_profile(profile)->built_in[TERRAIN_OPEN];
        if (open.diagonal < open.straight)
            continue; // there a zig-zag really is cheaper
        struct fixture fixture;
        fixture_open(&fixture, random_tiles(&seed, 90, 90, ".", 1000),
                     profile % 2 ? NULL : test_profile(profile));
        for (int i = 0; i < 60; i++) {
            struct query query =
                trip(AT(i, 70 - i), AT(i * 37 % 71, i * 53 % 73), test_profile(profile));
            query.direct = i % 4 ? DIRECT_NEVER : DIRECT_CHEAPEST;
            assert_in_range(fixture_ask(&fixture, &query)->path.count, 1, 3);
        }
        fixture_close(&fixture);
    }
}

static void assert_no_needless_turn(const struct reference *reference, const struct points *path) {
    for (const struct point *at = path->items; at + 3 < path->items + path->count; at++) {
        struct point early = {at[0].x + at[2].x - at[1].x, at[0].y + at[2].y - at[1].y};
        struct point late = {at[1].x + at[3].x - at[2].x, at[1].y + at[3].y - at[2].y};
        if (direction_toward(at[0], at[1]) != direction_toward(at[2], at[3]))
            continue;
        assert_false(reference_line_is_clear(reference, at[0], early) &&
                     reference_line_is_clear(reference, early, at[3]));
        assert_false(reference_line_is_clear(reference, at[0], late) &&
                     reference_line_is_clear(reference, late, at[3]));
    }
}

static void no_three_segments_could_be_two(void **state) {
    (void)state;
    uint64_t seed = 8;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 120, 120, "@", 40), WALKER);
    static const struct profile KING = {.size = 1, .moves = 8, .built_in = {{1, 1}}};
    const struct profile *profiles[] = {WALKER, WESTWARD, &KING};
    for (size_t kind = 0; kind < COUNT_OF(profiles); kind++) {
        const struct profile *profile = profiles[kind];
        struct reference reference;
        reference_init(&reference, &fixture.tiles, profile, false);
        for (int i = 0; i < 1000; i++) {
            struct point from = random_position(&seed, &reference);
            struct query query = trip(from, random_position(&seed, &reference), profile);
            const struct answer *answer = fixture_ask(&fixture, &query);
            if (answer->outcome == OUTCOME_OK)
                assert_no_needless_turn(&reference, &answer->path);
        }
        reference_free(&reference);
    }
    fixture_close(&fixture);
}

static void a_limit_that_is_met_changes_no_route(void **state) {
    (void)state;
    static const struct profile DEAR = {.size = 1, .moves = 8, .built_in = {{65535, 65535}}};
    uint64_t seed = 9;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 40, 40, "@", 40), NULL);
    for (int i = 0; i < 1600; i++) {
        struct query query = trip(AT(i % 40, i / 40), AT(i * 7 % 40, i * 13 % 39), &DEAR);
        query.has_range = true;
        query.range = 3;
        const struct answer *answer = fixture_ask(&fixture, &query);
        if (answer->outcome != OUTCOME_OK)
            continue;
        struct point end = last_of(&answer->path);
        query.has_max_steps = true;
        query.max_steps = (int64_t)answer->cost / 65535;
        assert_true(point_equal(last_of(&fixture_ask(&fixture, &query)->path), end));
    }
    fixture_close(&fixture);
}

static void a_clear_line_on_uniform_ground_needs_no_search(void **state) {
    (void)state;
    uint64_t seed = 7;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 80, 80, "@", 150), NULL);
    for (int i = 0; i < 600; i++) {
        struct reference reference;
        reference_init(&reference, &fixture.tiles, i % 2 ? WALKER : WESTWARD, false);
        struct query query =
            trip(random_position(&seed, &reference), AT(0, 0), i % 2 ? WALKER : WESTWARD);
        query.to = random_position(&seed, &reference);
        bool clear = reference_line_is_clear(&reference, query.from, query.to);
        assert_int_equal(fixture_ask(&fixture, &query)->stage == STAGE_DIRECT, clear);
        query.direct = DIRECT_ALWAYS;
        if (clear) {
            assert_in_range(fixture_ask(&fixture, &query)->path.count, 1, 2);
            query.shape = SHAPE_TILES;
            const struct answer *answer = fixture_ask(&fixture, &query);
            assert_walkable(&reference, answer, query.from);
            assert_true(point_equal(last_of(&answer->path), query.to));
        }
        query.kind = QUERY_LINE;
        assert_int_equal(fixture_ask(&fixture, &query)->clear, clear);
        reference_free(&reference);
    }
    fixture_close(&fixture);
}

// Games in lockstep count on this. A change that fails here raises ROUTES_REVISION.
static void routes_are_those_of_this_revision(void **state) {
    (void)state;
    uint64_t seed = 11;
    struct hash hash = {0};
    for (size_t profile = 0; profile < BUILT_IN_PROFILE_COUNT; profile++) {
        struct fixture fixture;
        fixture_open(&fixture, random_tiles(&seed, 150, 100, "@@==~r", 40), test_profile(profile));
        for (int i = 0; i < 200; i++) {
            if (i % 50 == 49)
                fixture_edit(&fixture, random_edit(&seed, &fixture.tiles));
            struct query query = trip(AT(i % 150, i * 7 % 100), AT(i * 31 % 150, i * 17 % 100),
                                      test_profile(profile));
            query.unstick = query.nearest = true;
            query.shape = i % 3 ? SHAPE_CORNERS : SHAPE_SMOOTH;
            const struct points *path = &fixture_ask(&fixture, &query)->path;
            hash = hash_extend(hash, path->items, path->count * sizeof *path->items);
        }
        fixture_close(&fixture);
    }
    assert_int_equal(ROUTES_REVISION, 2);
    assert_int_equal(hash.low, 0x234dd0e3e00d29a9U);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_are_cheapest_on_maps),
        cmocka_unit_test(routes_are_cheapest_after_edits),
        cmocka_unit_test(routes_take_breaches),
        cmocka_unit_test(jumps_cross_wide_open_ground),
        cmocka_unit_test(answers_depend_on_tiles_and_objects_alone),
        cmocka_unit_test(open_ground_takes_one_turn_at_most),
        cmocka_unit_test(no_three_segments_could_be_two),
        cmocka_unit_test(a_limit_that_is_met_changes_no_route),
        cmocka_unit_test(a_clear_line_on_uniform_ground_needs_no_search),
        cmocka_unit_test(routes_are_those_of_this_revision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
