// Grids, images and what they cost in memory.
#include <string.h>
#include <sys/mman.h>

#include "common/grid/walk.h"
#include "common/map/image.h"
#include "tests/unit/search/fixture.h"

static void a_grid_holds_exactly_its_edits(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct tiles tiles = random_tiles(&seed, 141, 83, "@=~r", 30);
    tiles.bounds.x = -70;
    struct fixture fixture;
    fixture_open(&fixture, tiles, NULL);
    uint8_t *read = malloc(tiles_count(&tiles));
    for (int i = 0; i < 60; i++) {
        fixture_edit(&fixture, random_edit(&seed, &tiles));
        grid_read(world_grid(fixture.world), tiles_local_bounds(&tiles), read, 141);
        assert_memory_equal(read, tiles.cells, tiles_count(&tiles));
    }
    free(read);

    // Undoing every difference leaves nothing behind.
    struct edits edits = {0};
    assert_true(grid_differences(world_grid(fixture.world), &edits));
    const struct tiles *base = map_tiles(fixture.map);
    for (size_t i = 0; i < edits.count; i++) {
        struct rect rect = edits.items[i].rect;
        for (int32_t j = 0; j < rect.width * rect.height; j++) {
            struct point at = {rect.x + j % rect.width, rect.y + j / rect.width};
            uint8_t tile = *patch_tile(NULL, base, tiles_to_local(base, at));
            fixture_edit(&fixture, (struct edit){rect_of_point(at), (int16_t)tile_terrain(tile),
                                                 .obstacle = (int16_t)tile_obstacle(tile)});
        }
    }
    assert_int_equal(world_grid(fixture.world)->patch_count, 0);
    ARRAY_FREE(&edits);
    fixture_close(&fixture);
}

static void local_answers_agree_with_the_reference(void **state) {
    (void)state;
    uint64_t seed = 2;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 90, 70, "@~r", 200), NULL);
    for (size_t profile = 0; profile < TEST_PROFILE_COUNT; profile++) {
        fixture_edit(&fixture, random_edit(&seed, &fixture.tiles));
        struct reference reference;
        struct rules rules;
        reference_init(&reference, &fixture.tiles, test_profile(profile), profile % 2);
        assert_true(rules_init(&rules, test_profile(profile), profile % 2, &fixture.tiles.terrains,
                               &(struct problem){0}));
        for (int i = 0; i < 300; i++) {
            struct point path[] = {random_position(&seed, &reference), {0, 0}};
            path[1] = AT(path[0].x + random_between(&seed, -15, 15),
                         path[0].y + random_between(&seed, -15, 15));
            assert_int_equal(walk_reachable_waypoints(world_grid(fixture.world), &rules, path, 2),
                             reference_stands(&reference, path[0]) +
                                 reference_line_is_clear(&reference, path[0], path[1]));
        }
        reference_free(&reference);
    }
    fixture_close(&fixture);
}

static void a_world_costs_its_edits_and_gives_it_all_back(void **state) {
    (void)state;
    uint64_t seed = 3;
    struct problem problem;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 1024, 1024, "@=~r", 60), NULL);
    struct quota *quota = quota_new(256 << 10, "worlds", NULL);
    world_release(fixture.world);
    fixture.world = world_new(fixture.map, quota, &problem);
    assert_in_range(quota_used(quota), 1, 512);
    for (int i = 0; i < 10; i++)
        fixture_edit(
            &fixture,
            (struct edit){{90 * i + 20, 70 * i + 10, 2, 2}, TERRAIN_DEEP, .obstacle = EDIT_KEEP});
    for (int i = 0; i < 4; i++) {
        struct query query = trip(AT(1, 1), AT(9, 9), i < 2 ? ROBOT : VEHICLE);
        query.explosives = i % 2;
        assert_int_not_equal(fixture_ask(&fixture, &query)->outcome, OUTCOME_ERROR);
    }
    struct edit flood = {{0, 0, 1024, 1024}, TERRAIN_DEEP, .obstacle = EDIT_KEEP};
    size_t used = quota_used(quota);
    assert_null(world_edit(fixture.world, &flood, 1, &problem));
    assert_int_equal(problem.code, PROBLEM_TOO_LARGE);
    assert_int_equal(quota_used(quota), used);
    fixture_close(&fixture);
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
    assert_in_range(compile_estimate_size(&input), image.size, image.size * 4);
    return image;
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

    struct table_cache *cache = table_cache_new(0);
    for (int i = 0; i < 200; i++) {
        struct image broken = {.size =
                                   i % 4 ? image.size : 1 + random_next(&seed) % (image.size - 1)};
        broken.bytes =
            mmap(NULL, broken.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(broken.bytes, image.bytes, broken.size);
        if (i % 4)
            ((uint8_t *)broken.bytes)[i < 100 ? (size_t)i : random_next(&seed) % broken.size] ^=
                0x10;
        assert_null(map_open(broken, cache, &problem));
    }
    munmap(image.bytes, image.size);
    table_cache_free(cache);

    const struct profile *walker = WALKER;
    assert_false(compile_map(&(struct compile_input){&tiles, &walker, 1},
                             &(struct compile_host){.report = give_up}, &image, &problem));
    tiles_free(&tiles);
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
    struct fixture fixture;
    fixture_open(&fixture, tiles, ROBOT);
    struct query query = trip(AT(0, 0), AT(2, 0), ROBOT);
    assert_int_equal(fixture_ask(&fixture, &query)->reason, REASON_BLOCKED_GOAL);
    query.profile = &salamander;
    assert_int_equal(fixture_ask(&fixture, &query)->cost, 257);
    fixture_close(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_holds_exactly_its_edits),
        cmocka_unit_test(local_answers_agree_with_the_reference),
        cmocka_unit_test(a_world_costs_its_edits_and_gives_it_all_back),
        cmocka_unit_test(images_are_repeatable_and_checked),
        cmocka_unit_test(an_editors_cost_scales_open_ground),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
