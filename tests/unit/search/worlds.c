// Grids, images and what they cost in memory.
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "common/grid/walk.h"
#include "common/map/image.h"
#include "common/map/layer_cache.h"
#include "tests/unit/search/yard.h"

static void a_grid_holds_exactly_its_edits(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct tiles tiles = random_tiles(&seed, 141, 83, "@=~r", 30);
    tiles.bounds.x = -70;
    struct yard yard;
    yard_open(&yard, tiles, NULL);
    uint8_t *read = malloc(tiles_count(&tiles));
    for (int i = 0; i < 60; i++) {
        yard_edit(&yard, random_edit(&seed, &tiles));
        grid_read(world_grid(yard.world), tiles_local_bounds(&tiles), read, 141);
        assert_memory_equal(read, tiles.cells, tiles_count(&tiles));
    }
    free(read);

    // Undoing every difference leaves nothing behind.
    struct edits edits = {0};
    assert_true(grid_differences(world_grid(yard.world), &edits));
    const struct tiles *base = map_tiles(yard.map);
    for (size_t i = 0; i < edits.count; i++) {
        struct rect rect = edits.items[i].rect;
        for (int32_t j = 0; j < rect.width * rect.height; j++) {
            struct point at = {rect.x + j % rect.width, rect.y + j / rect.width};
            uint8_t tile = *patch_tile(NULL, base, tiles_to_local(base, at));
            yard_edit(&yard, (struct edit){rect_of_point(at), (int16_t)tile_terrain(tile),
                                           (int16_t)tile_obstacle(tile)});
        }
    }
    assert_int_equal(world_grid(yard.world)->patch_count, 0);
    ARRAY_FREE(&edits);
    yard_close(&yard);
}

static void local_answers_agree_with_the_model(void **state) {
    (void)state;
    uint64_t seed = 2;
    struct yard yard;
    yard_open(&yard, random_tiles(&seed, 90, 70, "@~r", 200), NULL);
    for (size_t profile = 0; profile < TEST_PROFILE_COUNT; profile++) {
        yard_edit(&yard, random_edit(&seed, &yard.tiles));
        struct model model;
        struct rules rules;
        model_init(&model, &yard.tiles, test_profile(profile), profile % 2);
        assert_true(rules_init(&rules, test_profile(profile), profile % 2, &yard.tiles.terrains,
                               &(struct problem){0}));
        for (int i = 0; i < 300; i++) {
            struct point path[] = {random_position(&seed, &model), {0, 0}};
            path[1] = AT(path[0].x + random_between(&seed, -15, 15),
                         path[0].y + random_between(&seed, -15, 15));
            assert_int_equal(walk_reachable_waypoints(world_grid(yard.world), &rules, path, 2),
                             model_stands(&model, path[0]) +
                                 model_line_is_clear(&model, path[0], path[1]));
        }
        model_free(&model);
    }
    yard_close(&yard);
}

static void a_world_costs_its_edits_and_gives_it_all_back(void **state) {
    (void)state;
    uint64_t seed = 3;
    struct problem problem;
    struct yard yard;
    yard_open(&yard, random_tiles(&seed, 1024, 1024, "@=~r", 60), NULL);
    struct quota *quota = quota_new(256 << 10, "worlds", NULL);
    world_release(yard.world);
    yard.world = world_new(yard.map, quota, &problem);
    assert_in_range(quota_used(quota), 1, 512);
    for (int i = 0; i < 10; i++)
        yard_edit(&yard, (struct edit){{90 * i + 20, 70 * i + 10, 2, 2}, TERRAIN_DEEP, EDIT_KEEP});
    for (int i = 0; i < 4; i++) {
        struct query query = trip(AT(1, 1), AT(9, 9), i < 2 ? ROBOT : VEHICLE);
        query.explosives = i % 2;
        assert_int_not_equal(yard_ask(&yard, &query)->outcome, OUTCOME_ERROR);
    }
    struct edit flood = {{0, 0, 1024, 1024}, TERRAIN_DEEP, EDIT_KEEP};
    size_t used = quota_used(quota);
    assert_null(world_edit(yard.world, &flood, 1, &problem));
    assert_int_equal(problem.code, PROBLEM_TOO_LARGE);
    assert_int_equal(quota_used(quota), used);
    yard_close(&yard);
    assert_int_equal(quota_used(quota), 0);
    quota_release(quota);
}

static struct image compile(const struct tiles *tiles, const struct profile *first,
                            const struct profile *second, const struct compile_host *host) {
    const struct profile *profiles[] = {first, second, first};
    struct compile_input input = {tiles, profiles, COUNT_OF(profiles)};
    struct image image;
    assert_true(compile_map(&input, host, &image, &(struct problem){0}));
    assert_true(hash_equal(((struct image_header *)image.bytes)->key, compile_key(&input)));
    assert_in_range(compile_estimate_size(&input), image.size * 9 / 10, image.size * 2);
    return image;
}

static void unused_layers_make_room_for_new_ones(void **state) {
    (void)state;
    uint64_t seed = 4;
    struct problem problem;
    struct tiles tiles = random_tiles(&seed, 128, 128, "=", 500);
    for (size_t limit = 4 << 10; limit <= 32 << 10; limit *= 8) { // less than one layer, then three
        struct quota *quota = quota_new(limit, "profiles", NULL);
        struct layer_pool pool;
        layer_pool_init(&pool);
        struct map *map = map_open(compile(&tiles, WALKER, WALKER, NULL), &pool, &problem);
        struct yard yard = {
            .map = map, .world = world_new(map, NULL, &problem), .solver = solver_new()};
        struct profile profile = *ROBOT;
        for (; profile.size <= MAX_FOOTPRINT; profile.size++) {
            struct query query = trip(AT(0, 0), AT(50, 90), &profile);
            query.layer_quota = quota;
            assert_int_equal(yard_ask(&yard, &query)->outcome,
                             limit > 4 << 10 ? OUTCOME_OK : OUTCOME_ERROR);
        }
        yard_close(&yard);
        layer_pool_destroy(&pool);
        assert_int_equal(quota_used(quota), 0);
        quota_release(quota);
    }
    tiles_free(&tiles);
}

static void run_backward(void *context, size_t count, void (*task)(void *, size_t),
                         void *argument) {
    (void)context;
    while (count--)
        task(argument, count);
}

static bool give_up(void *context, double done) {
    (void)context;
    return done < 0;
}

static void images_are_repeatable_and_checked(void **state) {
    (void)state;
    uint64_t seed = 5;
    struct problem problem;
    struct tiles tiles = random_tiles(&seed, 70, 40, "@=~r", 30);
    struct image image = compile(&tiles, ROBOT, VEHICLE, NULL);
    struct image again =
        compile(&tiles, VEHICLE, ROBOT, &(struct compile_host){.run_tasks = run_backward});
    assert_int_equal(image.size, again.size);
    assert_memory_equal(image.bytes, again.bytes, image.size);
    munmap(again.bytes, again.size);

    for (int i = 0; i < 200; i++) {
        struct image broken = {.size =
                                   i % 4 ? image.size : 1 + random_next(&seed) % (image.size - 1)};
        broken.bytes =
            mmap(NULL, broken.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(broken.bytes, image.bytes, broken.size);
        if (i % 4)
            ((uint8_t *)broken.bytes)[i < 100 ? (size_t)i : random_next(&seed) % broken.size] ^=
                0x10;
        assert_null(map_open(broken, NULL, &problem));
    }
    munmap(image.bytes, image.size);

    const struct profile *walker = WALKER;
    assert_false(compile_map(&(struct compile_input){&tiles, &walker, 1},
                             &(struct compile_host){.report = give_up}, &image, &problem));
    tiles_free(&tiles);
}

enum { VERSION_COUNT = 24 };

struct player {
    struct world **versions;
    uint64_t costs[VERSION_COUNT][3];
    bool backward;
};

static void *play(void *argument) {
    struct player *player = argument;
    struct solver *solver = solver_new();
    for (int i = 0; i < 3 * VERSION_COUNT; i++) {
        int version = player->backward ? VERSION_COUNT - 1 - i / 3 : i / 3;
        struct query query = trip(AT(3, 3), AT(190, 120), test_profile(i % 3));
        query.unstick = query.nearest = true;
        const struct answer *answer = NULL;
        for (solver_begin(solver, &query, player->versions[version]); !answer;)
            answer = solver_run(solver, 300);
        player->costs[version][i % 3] = answer->cost;
    }
    solver_free(solver);
    return NULL;
}

static void threads_share_the_versions_of_a_world(void **state) {
    (void)state;
    uint64_t seed = 6;
    struct yard yard;
    yard_open(&yard, random_tiles(&seed, 200, 130, "@=~r", 60), WALKER);
    struct world *versions[VERSION_COUNT];
    for (int i = 0; i < VERSION_COUNT; i++) {
        yard_edit(&yard, random_edit(&seed, &yard.tiles));
        versions[i] = world_retain(yard.world);
    }
    struct player players[3];
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        players[i] = (struct player){versions, .backward = i == 1};
        assert_int_equal(pthread_create(&threads[i], NULL, play, &players[i]), 0);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    assert_true(players[0].costs[0][0] > 0);
    assert_memory_equal(players[0].costs, players[1].costs, sizeof players[0].costs);
    assert_memory_equal(players[0].costs, players[2].costs, sizeof players[0].costs);
    for (int i = 0; i < VERSION_COUNT; i++)
        world_release(versions[i]);
    yard_close(&yard);
}

static void an_editors_cost_scales_open_ground(void **state) {
    (void)state;
    struct problem problem;
    struct tiles tiles = tiles_of(".../");
    tiles.cells[1] = (uint8_t)terrain_add_scaled(&tiles.terrains, 2500, &problem);
    tiles.cells[2] = (uint8_t)terrain_add(&tiles.terrains, "lava", 4, &problem);
    assert_string_equal(tiles.terrains.terrains[tiles.cells[1]].name, "open*2.5");
    struct profile salamander = *ROBOT;
    assert_true(profile_set_cost(&salamander, "lava", 4, 7, NULL, &problem));
    struct yard yard;
    yard_open(&yard, tiles, ROBOT);
    struct query query = trip(AT(0, 0), AT(2, 0), ROBOT);
    assert_int_equal(yard_ask(&yard, &query)->reason, REASON_BLOCKED_GOAL);
    query.profile = &salamander;
    assert_int_equal(yard_ask(&yard, &query)->cost, 257);
    yard_close(&yard);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_holds_exactly_its_edits),
        cmocka_unit_test(local_answers_agree_with_the_model),
        cmocka_unit_test(a_world_costs_its_edits_and_gives_it_all_back),
        cmocka_unit_test(unused_layers_make_room_for_new_ones),
        cmocka_unit_test(images_are_repeatable_and_checked),
        cmocka_unit_test(threads_share_the_versions_of_a_world),
        cmocka_unit_test(an_editors_cost_scales_open_ground),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
