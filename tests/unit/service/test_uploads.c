#include <semaphore.h>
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

static void open_catalog(const char *setting, const char *value) {
    settings_init(&settings);
    assert_true(settings_set(&settings, setting, value, NULL, &problem));
    assert_true(settings_finish(&settings, &problem));
    catalog = catalog_new(&settings, NULL, &problem);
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

static struct upload *start(int32_t side, uint64_t seed, struct quota *quota) {
    struct tiles tiles = make_tiles(side, seed);
    return upload_start(catalog_uploads(catalog), &tiles, NULL, quota, on_done, &callbacks,
                        &problem);
}

static struct served_map *finish(struct upload *upload) {
    assert_non_null(upload);
    sem_wait(&callbacks);
    assert_true(upload_is_done(upload));
    struct served_map *served = upload_result(upload, &problem);
    assert_non_null(served);
    upload_free(upload);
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

static void a_connection_pays_until_the_last_release(void **state) {
    (void)state;
    open_catalog("workers", "1");
    struct quota *quota = quota_new(charge_for(SMALL), "a test", NULL);
    struct served_map *served = finish(start(SMALL, 1, quota));
    struct served_map *under_a_world = served_map_retain(served);
    served_map_release(served);
    assert_null(start(SMALL, 1, quota));
    assert_int_equal(problem.code, PROBLEM_TOO_LARGE);
    served_map_release(under_a_world);
    assert_int_equal(quota_used(quota), 0);
    quota_release(quota);
}

static void the_limit_over_all_refuses_and_charges_nothing(void **state) {
    (void)state;
    open_catalog("upload-memory", "100");
    struct quota *quota = quota_new(SIZE_MAX, "a test", NULL);
    assert_null(start(SMALL, 1, quota));
    assert_non_null(strstr(problem.message, "--upload-memory"));
    assert_int_equal(quota_used(quota), 0);
    quota_release(quota);
}

static void a_small_upload_passes_a_huge_one_which_can_be_abandoned(void **state) {
    (void)state;
    open_catalog("cpu-limit", "10");
    struct upload *huge = start(ENDLESS, 1, NULL), *queued = start(ENDLESS, 2, NULL);
    served_map_release(finish(start(SMALL, 1, NULL)));
    assert_false(upload_is_done(huge));
    assert_int_equal(catalog_stats(catalog).compiling, 2);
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
        struct tiles tiles = make_tiles(SMALL, seed / 2);
        struct upload *leaver =
            upload_start(catalog_uploads(catalog), &tiles, NULL, NULL, NULL, NULL, &problem);
        struct upload *stayer = seed % 2 ? start(SMALL, seed / 2, NULL) : NULL;
        usleep((useconds_t)seed * 20);
        upload_free(leaver);
        served_map_release(finish(stayer ? stayer : start(SMALL, seed / 2, NULL)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(identical_uploads_share_an_image_and_count_once, tear_down),
        cmocka_unit_test_teardown(a_connection_pays_until_the_last_release, tear_down),
        cmocka_unit_test_teardown(the_limit_over_all_refuses_and_charges_nothing, tear_down),
        cmocka_unit_test_teardown(a_small_upload_passes_a_huge_one_which_can_be_abandoned,
                                  tear_down),
        cmocka_unit_test_teardown(one_uploader_leaving_does_not_fail_another, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
