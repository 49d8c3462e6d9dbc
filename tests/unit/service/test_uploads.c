#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/random.h"
#include "service/maps/catalog.h"
#include "service/maps/uploads.h"
#include "tests/support/testing.h"

// Under a CPU limit, ENDLESS takes thousands of times as long as SMALL. No test waits for it.
enum { SMALL = 16, ENDLESS = 1500 };

static struct settings settings;
static struct catalog *catalog;
static struct problem problem;
static sem_t callbacks;
static struct uploader uploaders[100];
static size_t uploader_count;

static bool hashes_collide;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(tiles_hash) __real_tiles_hash, __wrap_tiles_hash;

struct hash __wrap_tiles_hash(const struct tiles *tiles) {
    return hashes_collide ? (struct hash){1, 1} : __real_tiles_hash(tiles);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void open_catalog(const char *setting, const char *value) {
    settings_init(&settings);
    assert_true(settings_set(&settings, setting, value, NULL, &problem));
    assert_true(settings_finish(&settings, &problem));
    catalog = catalog_new(&settings, NULL, &problem);
    uploader_count = 0;
    hashes_collide = false;
    sem_init(&callbacks, 0, 0);
}

static int tear_down(void **state) {
    (void)state;
    while (catalog_stats(catalog).compiling)
        usleep(1000);
    assert_int_equal(catalog_stats(catalog).upload_bytes, 0);
    catalog_free(catalog);
    settings_free(&settings);
    sem_destroy(&callbacks);
    return 0;
}

static struct tiles make_tiles(int32_t side, uint64_t seed) {
    struct tiles tiles;
    assert_true(tiles_init(&tiles, (struct rect){0, 0, side, side}, NULL, &problem));
    for (size_t i = 0; i < tiles_count(&tiles) / 8; i++)
        tiles.cells[random_next(&seed) % tiles_count(&tiles)] = TERRAIN_WALL;
    return tiles;
}

static size_t charge_for(int32_t side) {
    struct tiles tiles = make_tiles(side, 1);
    const struct profile *walker = BUILT_IN_PROFILES;
    size_t bytes = compile_estimate_size(&(struct compile_input){&tiles, &walker, 1});
    tiles_free(&tiles);
    return bytes;
}

static void on_done(void *semaphore) {
    sem_post(semaphore);
}

static struct uploader *uploader_of(struct quota *quota) {
    assert_true(uploader_count < COUNT_OF(uploaders));
    uploaders[uploader_count] = (struct uploader){quota, on_done, &callbacks, {0}};
    return &uploaders[uploader_count++];
}

static struct upload *start_as(struct uploader *uploader, int32_t side, uint64_t seed) {
    struct tiles tiles = make_tiles(side, seed);
    struct upload *upload =
        upload_new(catalog_uploads(catalog), uploader, tiles.bounds, &tiles.terrains, &problem);
    if (upload) {
        memcpy(upload_tiles(upload)->cells, tiles.cells, tiles_count(&tiles));
        assert_true(upload_submit(
            upload, &(struct indexed_profiles){.items = {BUILT_IN_PROFILES}, .count = 1},
            &problem));
    }
    tiles_free(&tiles);
    return upload;
}

static struct upload *start(int32_t side, uint64_t seed, struct quota *quota) {
    return start_as(uploader_of(quota), side, seed);
}

// NULL if it was refused, at once or later.
static struct served_map *await(struct upload *upload) {
    while (upload && !upload_is_done(upload))
        sem_wait(&callbacks);
    struct served_map *served = upload ? upload_result(upload, &problem) : NULL;
    upload_free(upload);
    return served;
}

static struct served_map *finish(struct upload *upload) {
    struct served_map *served = await(upload);
    assert_non_null(served);
    return served;
}

static void identical_uploads_share_an_image_and_count_once(void **state) {
    (void)state;
    open_catalog("workers", "3");
    struct upload *first = start(64, 1, NULL), *at_once = start(64, 1, NULL);
    struct served_map *maps[4] = {finish(first), finish(at_once)};
    maps[2] = finish(start(64, 1, NULL));
    assert_ptr_equal(maps[0]->map, maps[1]->map);
    assert_ptr_equal(maps[0]->map, maps[2]->map);
    assert_int_equal(catalog_stats(catalog).upload_bytes, charge_for(64));

    maps[3] = finish(start(64, 2, NULL));
    assert_false(hash_equal(map_content(maps[0]->map), map_content(maps[3]->map)));
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        assert_int_equal(map_tiles(maps[i]->map)->bounds.width, 64);
        served_map_release(maps[i]);
    }
}

static struct served_map *upload_one_tile(const char *own_terrain, uint8_t tile) {
    struct terrain_table terrains;
    terrain_table_init(&terrains);
    assert_true(terrain_add(&terrains, own_terrain, strlen(own_terrain), &problem) > 0);
    struct upload *upload = upload_new(catalog_uploads(catalog), uploader_of(NULL),
                                       (struct rect){0, 0, 1, 1}, &terrains, &problem);
    upload_tiles(upload)->cells[0] = tile;
    assert_true(upload_submit(upload, NULL, &problem));
    return finish(upload);
}

static void uploads_with_one_hash_share_nothing_unless_they_are_the_same(void **state) {
    (void)state;
    open_catalog("workers", "1");
    hashes_collide = true;
    struct served_map *first = upload_one_tile("ice", TERRAIN_BUILT_IN_COUNT);
    const struct {
        const char *terrain;
        uint8_t tile;
        bool is_shared;
    } cases[] = {{"ice", TERRAIN_BUILT_IN_COUNT, true},
                 {"ice", TERRAIN_OPEN, false},
                 {"lava", TERRAIN_BUILT_IN_COUNT, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct served_map *other = upload_one_tile(cases[i].terrain, cases[i].tile);
        assert_true(hash_equal(served_map_key(other), served_map_key(first)));
        assert_int_equal(other->map == first->map, cases[i].is_shared);
        served_map_release(other);
    }
    served_map_release(first);
}

static void a_connection_pays_until_the_last_release(void **state) {
    (void)state;
    open_catalog("workers", "1");
    struct quota *quota = quota_new(charge_for(SMALL), "a test", NULL);
    struct served_map *served = finish(start(SMALL, 1, quota));
    struct served_map *under_a_world = served_map_retain(served);
    served_map_release(served);
    assert_null(await(start(SMALL, 1, quota)));
    assert_int_equal(problem.code, PROBLEM_TOO_LARGE);
    served_map_release(under_a_world);
    assert_int_equal(quota_used(quota), 0);
    quota_release(quota);
}

static void the_limit_over_all_refuses_and_charges_nothing(void **state) {
    (void)state;
    open_catalog("upload-memory", "100");
    struct quota *quota = quota_new(SIZE_MAX, "a test", NULL);
    assert_null(await(start(SMALL, 1, quota)));
    assert_true(problem.code == PROBLEM_TOO_LARGE && strstr(problem.message, "--upload-memory"));
    assert_int_equal(quota_used(quota), 0);
    quota_release(quota);
}

static void what_others_leave_no_room_for_is_busy(void **state) {
    (void)state;
    char limit[32];
    snprintf(limit, sizeof limit, "%zu", charge_for(64) * 3 / 2);
    open_catalog("upload-memory", limit);
    struct served_map *first = finish(start(64, 1, NULL));
    assert_null(await(start(64, 2, NULL)));
    assert_int_equal(problem.code, PROBLEM_BUSY);
    served_map_release(first);
    served_map_release(finish(start(64, 2, NULL)));
}

static atomic_int done_count, quiet_place;

static void count_done(void *is_quiet) {
    int place = done_count++;
    if (is_quiet)
        quiet_place = place;
    sem_post(&callbacks);
}

static void connections_take_turns(void **state) {
    (void)state;
    enum { CROWD = 60 };
    struct uploader greedy = {.on_done = count_done};
    struct uploader quiet = {.on_done = count_done, .context = &quiet};
    struct upload *crowd[CROWD];
    open_catalog("cpu-limit", "20"); // so that they queue up
    for (int i = 0; i < CROWD; i++)
        crowd[i] = start_as(&greedy, 64, (uint64_t)i);
    struct upload *own = start_as(&quiet, 64, CROWD);
    int done_before = done_count;
    served_map_release(finish(own));
    assert_true(quiet_place <= done_before + 2);
    for (int i = 0; i < CROWD; i++)
        upload_free(crowd[i]);
}

static void a_small_upload_passes_a_huge_one_which_can_be_abandoned(void **state) {
    (void)state;
    open_catalog("cpu-limit", "10");
    struct upload *huge = start(ENDLESS, 1, NULL), *queued = start(ENDLESS, 2, NULL);
    served_map_release(finish(start(SMALL, 1, NULL)));
    assert_false(upload_is_done(huge));
    assert_int_equal(catalog_stats(catalog).compiling, 2);
    while (sem_trywait(&callbacks) == 0)
        continue;
    upload_free(queued);
    upload_free(huge);
    while (catalog_stats(catalog).compiling)
        usleep(1000);
    assert_int_not_equal(sem_trywait(&callbacks), 0);
}

static void one_uploader_leaving_does_not_fail_another(void **state) {
    (void)state;
    open_catalog("workers", "2");
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct upload *leaver = start(SMALL, seed / 2, NULL);
        struct upload *stayer = seed % 2 ? start(SMALL, seed / 2, NULL) : NULL;
        usleep((useconds_t)seed * 20);
        upload_free(leaver);
        served_map_release(finish(stayer ? stayer : start(SMALL, seed / 2, NULL)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(identical_uploads_share_an_image_and_count_once, tear_down),
        cmocka_unit_test_teardown(uploads_with_one_hash_share_nothing_unless_they_are_the_same,
                                  tear_down),
        cmocka_unit_test_teardown(a_connection_pays_until_the_last_release, tear_down),
        cmocka_unit_test_teardown(the_limit_over_all_refuses_and_charges_nothing, tear_down),
        cmocka_unit_test_teardown(what_others_leave_no_room_for_is_busy, tear_down),
        cmocka_unit_test_teardown(connections_take_turns, tear_down),
        cmocka_unit_test_teardown(a_small_upload_passes_a_huge_one_which_can_be_abandoned,
                                  tear_down),
        cmocka_unit_test_teardown(one_uploader_leaving_does_not_fail_another, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
