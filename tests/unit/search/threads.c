// Several threads on the versions of one world, whose tables they build, repair and evict.
#include <pthread.h>

#include "tests/unit/search/fixture.h"

enum { VERSIONS = 16, TRIPS = 12, THREADS = 3 };

struct player {
    struct world **versions;
    enum engine_kind engine;
    bool goes_backward;
    uint64_t routes[VERSIONS][TRIPS]; // hashed
};

static void *play(void *argument) {
    struct player *player = argument;
    struct solver *solver = solver_new();
    solver_configure(solver, (struct solver_options){.first_engine = player->engine});
    for (int i = 0; i < VERSIONS * TRIPS; i++) {
        int version = player->goes_backward ? VERSIONS - 1 - i / TRIPS : i / TRIPS, n = i % TRIPS;
        struct query query = trip(AT(3, 3 + 5 * n), AT(125, 65 - 5 * n), test_profile(n % 2));
        query.unstick = query.nearest = query.has_team = true;
        query.team = n % 3;
        const struct answer *answer = NULL;
        for (solver_begin(solver, &query, player->versions[version]); !answer;)
            answer = solver_run(solver, 300);
        player->routes[version][n] =
            hash_bytes(answer->path.items, answer->path.count * sizeof(struct point)).low +
            answer->cost;
    }
    solver_free(solver);
    return NULL;
}

static void threads_get_the_routes_of_a_plain_search(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 6; round++) {
        uint64_t seed = round;
        struct table_cache *cache = table_cache_new(SIZE_MAX);
        table_cache_randomize(cache, round);
        struct fixture fixture;
        fixture_open_with(&fixture, random_tiles(&seed, 130, 70, "@@=~r", 60),
                          round % 2 ? WALKER : ROBOT, cache);
        struct world *versions[VERSIONS];
        for (int i = 0; i < VERSIONS; i++) {
            versions[i] = world_retain(fixture.world);
            fixture_edit(&fixture, random_edit(&seed, &fixture.tiles));
            if (round >= 4)
                fixture_edit(&fixture, random_object_edit(&seed, &fixture.tiles));
        }
        struct player players[THREADS], plain = {versions, .engine = ENGINE_TILES};
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++) {
            players[i] = (struct player){versions, .goes_backward = i == 1 && round % 4 < 2};
            assert_int_equal(pthread_create(&threads[i], NULL, play, &players[i]), 0);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        play(&plain);
        for (int i = 0; i < THREADS; i++)
            assert_memory_equal(players[i].routes, plain.routes, sizeof plain.routes);
        assert_true(table_cache_stats(cache).events[TABLE_BUILD] > 0);
        for (int i = 0; i < VERSIONS; i++)
            world_release(versions[i]);
        fixture_close(&fixture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_get_the_routes_of_a_plain_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
