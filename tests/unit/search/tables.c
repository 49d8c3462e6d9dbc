// What tables do for the work of a search, and what they cost in memory. Work is counted in the
// solver's units, which don't depend on the machine.
#include <string.h>

#include "tests/unit/search/fixture.h"

enum { SIDE = 200, PROBES = 20 };

// Rows of rooms with a door at alternate ends, so that the octile distance is of little use.
static struct tiles winding_tiles(const char *letters) {
    uint64_t seed = 1;
    struct tiles tiles = random_tiles(&seed, SIDE, SIDE, letters, 150);
    for (int32_t y = 40; y < SIDE; y += 40)
        memset(&tiles.cells[y * SIDE + (y % 80 ? 0 : 30)], TERRAIN_WALL, SIDE - 30);
    return tiles;
}

static uint64_t work_of(struct fixture *fixture, const struct query *query) {
    const struct answer *answer = fixture_ask(fixture, query);
    assert_int_not_equal(answer->outcome, OUTCOME_ERROR);
    return answer->work;
}

// Of some long trips, each time the same.
static uint64_t work_of_trips(struct fixture *fixture, const struct profile *profile, int rounds) {
    uint64_t work = 0;
    for (int i = 0; i < rounds * PROBES; i++) {
        int32_t x = 5 + i % PROBES * 9;
        struct query query = trip(AT(x, 50), AT(SIDE - x, 150), profile);
        query.unstick = query.nearest = true;
        work = (i % PROBES ? work : 0) + work_of(fixture, &query);
    }
    return work;
}

static uint64_t events(const struct fixture *fixture, enum table_event event) {
    return table_cache_stats(fixture->cache).events[event];
}

static size_t table_bytes(const struct fixture *fixture) {
    return table_cache_stats(fixture->cache).bytes;
}

static void every_profile_earns_what_an_index_gives(void **state) {
    (void)state;
    static const struct profile INLINE = {.size = 2, .moves = 8, .built_in = {{7, 10}, {3, 4}}};
    const struct profile *profiles[] = {WALKER, ROBOT, VEHICLE, WESTWARD, &INLINE};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        struct fixture indexed, earning, without;
        fixture_open(&indexed, winding_tiles("@="), profiles[i]);
        fixture_open(&earning, winding_tiles("@="), NULL);
        fixture_open_with(&without, winding_tiles("@="), NULL, table_cache_new(0));
        uint64_t work = work_of_trips(&indexed, profiles[i], 1);
        assert_int_equal(work_of_trips(&earning, profiles[i], 12), work);
        assert_int_equal(events(&earning, TABLE_BUILD), 1);
        assert_true(work_of_trips(&without, profiles[i], 12) > work * 3 / 2);
        assert_int_equal(table_bytes(&without) + table_bytes(&indexed), 0);
        fixture_close(&indexed);
        fixture_close(&earning);
        fixture_close(&without);
    }
}

static void passing_profiles_displace_no_index_in_use(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, winding_tiles("@="), NULL);
    work_of_trips(&fixture, ROBOT, 12);
    size_t bytes = table_bytes(&fixture);
    for (uint32_t i = 0; i < MAX_SET_ENTRIES + 10; i++) {
        struct profile passing = {.size = 1, .moves = 8, .built_in = {{20 + i, 30 + i}, {3, 4}}};
        struct query query = trip(AT(5, 50), AT(SIDE - 5, 150), &passing);
        query.unstick = query.nearest = true;
        work_of(&fixture, &query);
    }
    assert_true(table_bytes(&fixture) > bytes);
    fixture_close(&fixture);
}

static void a_world_gets_its_speed_back_after_any_edits(void **state) {
    (void)state;
    for (size_t profile = 0; profile < 2; profile++) {
        uint64_t seed = 2;
        struct fixture fixture;
        fixture_open(&fixture, winding_tiles("@="), test_profile(profile));
        for (int count = 1; count <= 400; count *= 20) {
            for (int i = 0; i < count; i++) {
                struct rect rect = {random_between(&seed, 0, SIDE - 3), 39, 3, 3};
                rect.y = count == 1 ? 79 : random_between(&seed, 0, SIDE - 3);
                fixture_edit(&fixture, (struct edit){rect, i % 3 ? TERRAIN_WALL : TERRAIN_ROAD,
                                                     .obstacle = OBSTACLE_NONE});
            }
            struct fixture fresh;
            struct tiles tiles = winding_tiles(".");
            memcpy(tiles.cells, fixture.tiles.cells, tiles_count(&tiles));
            fixture_open(&fresh, tiles, test_profile(profile));
            assert_true(work_of_trips(&fixture, test_profile(profile), 20) <
                        work_of_trips(&fresh, test_profile(profile), 1) * 3 / 2);
            fixture_close(&fresh);
            assert_true(events(&fixture, TABLE_REPAIR) > 0);
        }
        fixture_close(&fixture);
    }
}

static void worlds_share_equal_blocks(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, winding_tiles("@=~"), ROBOT);
    struct world *bare = world_retain(fixture.world), *worlds[2];
    size_t bytes[3] = {0};
    for (int i = 0; i < 2; i++) {
        for (int32_t x = 7; x < SIDE; x += 15)
            fixture_edit(&fixture,
                         (struct edit){{x, 100, 2, 2}, EDIT_KEEP, .obstacle = OBSTACLE_SOLID});
        work_of_trips(&fixture, ROBOT, 10);
        solver_end(fixture.solver);
        bytes[i + 1] = table_bytes(&fixture);
        worlds[i] = fixture.world;
        fixture.world = world_new(fixture.map, NULL, &(struct problem){0});
    }
    assert_in_range(bytes[2] - bytes[1], 1, bytes[1] / 4);
    world_release(worlds[0]);
    world_release(worlds[1]);
    world_release(bare);
    assert_int_equal(table_bytes(&fixture), 0);
    fixture_close(&fixture);
}

static void tables_keep_to_their_limit(void **state) {
    (void)state;
    for (size_t limit = 1 << 10; limit <= 4 << 20; limit *= 8) {
        struct fixture fixture;
        fixture_open_with(&fixture, winding_tiles("@=~"), NULL, table_cache_new(limit));
        for (size_t profile = 0; profile < BUILT_IN_PROFILE_COUNT; profile++) {
            work_of_trips(&fixture, test_profile(profile), 8);
            assert_in_range(table_bytes(&fixture), 0, limit);
        }
        assert_true(limit < 4 << 20 || events(&fixture, TABLE_BUILD) > 0);
        fixture_close(&fixture);
    }
}

static void idle_layers_make_room_and_none_is_no_error(void **state) {
    (void)state;
    for (size_t limit = 0; limit <= 160 << 10; limit += 160 << 10) { // no layer, and then two
        struct quota *quota = quota_new(limit, "layers", NULL);
        struct fixture fixture;
        fixture_open(&fixture, winding_tiles("="), NULL);
        fixture_edit(&fixture,
                     (struct edit){{100, 20, 2, 2}, EDIT_KEEP, .obstacle = OBSTACLE_SOLID});
        for (struct profile profile = *ROBOT; profile.size <= MAX_FOOTPRINT; profile.size++) {
            struct query query = trip(AT(0, 0), AT(50, 90), &profile);
            query.layer_quota = quota;
            assert_int_equal(fixture_ask(&fixture, &query)->outcome, OUTCOME_OK);
            assert_in_range(quota_used(quota), limit / 4, limit);
        }
        fixture_close(&fixture);
        assert_int_equal(quota_used(quota), 0);
        quota_release(quota);
    }
}

static void a_short_route_costs_the_same_whatever_lies_elsewhere(void **state) {
    (void)state;
    uint64_t seed = 3;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 2048, 1024, "=", 100000), NULL);
    fixture_edit(&fixture, (struct edit){{10, 5, 1, 10}, EDIT_KEEP, .obstacle = OBSTACLE_SOLID});
    uint64_t work[2][2];
    for (int has_others = 0; has_others <= 1; has_others++) {
        for (int i = 0; i < 300 * has_others; i++)
            fixture_edit(&fixture, (struct edit){{100 + i * 6, 100 + i * 3, 3, 3},
                                                 EDIT_KEEP,
                                                 .obstacle = OBSTACLE_SOLID});
        for (size_t profile = 0; profile < 2; profile++) {
            struct query query = trip(AT(5, 10), AT(15, 10), test_profile(profile));
            work_of(&fixture, &query); // which derives the layer
            work[profile][has_others] = work_of(&fixture, &query);
            assert_in_range(solver_memory(fixture.solver), 1, 128 << 10);
        }
    }
    for (size_t profile = 0; profile < 2; profile++)
        assert_in_range(work[profile][1], 1, work[profile][0] * 5 / 4);
    fixture_close(&fixture);
}

static void avoiding_counts_as_the_solvers_memory(void **state) {
    (void)state;
    uint64_t seed = 4;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 1024, 1024, ".", 100000), NULL);
    struct rect walls[16];
    for (int32_t i = 0; i < 16; i++)
        walls[i] = (struct rect){64 * i + 30, 5, 1, 1019};
    struct query query = trip(AT(0, 0), AT(3, 0), WALKER);
    query.avoid = (struct places){walls, COUNT_OF(walls)};
    work_of(&fixture, &query);
    assert_in_range(solver_memory(fixture.solver), 1024 * 1024 / 2, 1024 * 1024);
    solver_end(fixture.solver);
    assert_in_range(solver_memory(fixture.solver), 1, 128 << 10);
    fixture_close(&fixture);
}

static void far_targets_cost_only_their_reading(void **state) {
    (void)state;
    static struct rect targets[MAX_TARGETS];
    for (int32_t i = 0; i < MAX_TARGETS; i++)
        targets[i] = (struct rect){i % SIDE, 100 + i / SIDE % 100, 1, 1};
    targets[MAX_TARGETS - 1] = (struct rect){20, 20, 1, 1};
    for (size_t profile = 0; profile < 2; profile++) {
        struct fixture fixture;
        fixture_open(&fixture, winding_tiles("="), test_profile(profile));
        struct query query = {
            .profile = test_profile(profile), .from = {2, 3}, .targets = {targets, MAX_TARGETS}};
        assert_in_range(work_of(&fixture, &query), 1, MAX_TARGETS * 2 / 3);
        assert_int_equal(fixture_ask(&fixture, &query)->target, MAX_TARGETS - 1);
        fixture_close(&fixture);
    }
}

static void costs_take_no_more_work_than_finds(void **state) {
    (void)state;
    uint64_t seed = 5;
    struct rect places[300];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        places[i] = (struct rect){random_between(&seed, 0, SIDE - 1), 0, 1, 1};
        places[i].y = random_between(&seed, 0, SIDE - 1);
    }
    for (size_t profile = 0; profile < 2; profile++) {
        struct fixture fixture;
        fixture_open(&fixture, winding_tiles("@="), test_profile(profile));
        for (size_t count = 3; count <= COUNT_OF(places); count *= 10) {
            uint64_t singly = 0;
            for (size_t i = 0; i < 2 * count; i++) {
                struct query query =
                    trip(AT(places[i % 2].x, places[i % 2].y), AT(places[i / 2].x, places[i / 2].y),
                         test_profile(profile));
                singly += work_of(&fixture, &query);
            }
            struct query table = {QUERY_COSTS, test_profile(profile), .sources = {places, 2},
                                  .targets = {places, count}};
            assert_in_range(work_of(&fixture, &table), 1, count < 300 ? singly : singly / 3);
        }
        fixture_close(&fixture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_profile_earns_what_an_index_gives),
        cmocka_unit_test(passing_profiles_displace_no_index_in_use),
        cmocka_unit_test(a_world_gets_its_speed_back_after_any_edits),
        cmocka_unit_test(worlds_share_equal_blocks),
        cmocka_unit_test(tables_keep_to_their_limit),
        cmocka_unit_test(idle_layers_make_room_and_none_is_no_error),
        cmocka_unit_test(a_short_route_costs_the_same_whatever_lies_elsewhere),
        cmocka_unit_test(avoiding_counts_as_the_solvers_memory),
        cmocka_unit_test(far_targets_cost_only_their_reading),
        cmocka_unit_test(costs_take_no_more_work_than_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
