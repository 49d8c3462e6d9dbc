// World files, written and read with no service.
#include <stdio.h>
#include <string.h>

#include "common/base/random.h"
#include "common/wire/world_file.h"
#include "tests/client/results.h"
#include "tests/support/scratch.h"

#define P(x, y) ((struct wend_point){x, y})

// Never write this file again: it stands for those that games have stored.
#define VERSION_1 "tests/fuzz/seeds/world_file/version-1.wendworld"

static const char *const YARD_ROWS[] = {".....", ".@@@.", "....."};
static const struct wend_map YARD = {sizeof YARD, "yard", YARD_ROWS, .row_count = 3};

static uint64_t cost_for(struct wend_world *world, uint32_t team) {
    return wend_ask(SIZED(wend_query, .world = world, .to = {4, 0}, .has_team = true, .team = team),
                    0)
        ->cost;
}

static struct wend_world *load_bytes(const struct wend_map *map, const void *bytes, size_t size,
                                     struct wend_error *error) {
    return wend_world_load_offline(map, SIZED(wend_load_options, .bytes = bytes, .size = size),
                                   error);
}

static void assert_saves_as(const struct wend_world *world, const void *bytes, size_t size) {
    size_t own_size;
    void *own = wend_world_save_bytes(world, &own_size, NULL);
    assert_int_equal(own_size, size);
    assert_memory_equal(own, bytes, size);
    free(own);
}

TEST(a_file_of_version_1_is_read) {
    struct wend_world *world =
        wend_world_load_offline(&YARD, SIZED(wend_load_options, VERSION_1), NULL);
    assert_non_null(world);
    assert_int_equal(wend_world_version(world), 7);
    assert_string_equal(wend_terrain_at(world, P(1, 2)), "road");
    assert_int_equal(wend_obstacle_at(world, P(2, 1)), WEND_OBSTACLE_BREAKABLE);
    assert_int_equal(cost_for(world, 0), 4050);
    assert_int_equal(cost_for(world, 1), 8000);
    wend_world_close(world);
}

TEST(a_played_world_comes_back_the_same) {
    enum { SIDE = 150 };
    static char row[SIDE + 1];
    const char *rows[SIDE];
    for (int i = 0; i < SIDE; i++) {
        row[i] = "....=rm"[i % 7];
        rows[i] = row;
    }
    struct wend_map map = {
        sizeof map,       NULL, rows, SIDE, {-70, 9}, &(struct wend_letter){'m', "mud", 0},
        .legend_count = 1};
    struct wend_world *world = wend_world_open_offline(&map, NULL);
    uint64_t seed = 1;
    for (int i = 0; i < 400; i++) {
        bool is_area = i % 2;
        struct wend_rect rect = {random_between(&seed, -70, 70), random_between(&seed, 9, 150),
                                 1 + i % 9, 1 + i % 7};
        assert_true(CHANGE(world, is_area ? WEND_PUT_AREA : WEND_PAINT,
                           (enum wend_obstacle)(i / 2 % 4), is_area ? random_next(&seed) >> 11 : 0,
                           rect, i % 3 ? NULL : "mud", is_area ? random_next(&seed) : 0,
                           .extra_cost = is_area ? (uint32_t)i : 0));
    }
    assert_true(wend_world_save(world, scratch_path("a.wendworld"), NULL));
    struct wend_world *loaded =
        wend_world_load_offline(&map, SIZED(wend_load_options, scratch_path("a.wendworld")), NULL);
    for (int i = 0; i < SIDE * SIDE; i++) {
        struct wend_point at = {i % SIDE - 70, i / SIDE + 9};
        assert_string_equal(wend_team_terrain_at(loaded, at, 5),
                            wend_team_terrain_at(world, at, 5));
        assert_int_equal(wend_team_obstacle_at(loaded, at, 63),
                         wend_team_obstacle_at(world, at, 63));
    }
    size_t size;
    void *bytes = wend_world_save_bytes(world, &size, NULL);
    assert_saves_as(loaded, bytes, size);
    free(bytes);
    wend_world_close(loaded);
    wend_world_close(world);
}

static void expect_refusal(const void *bytes, size_t size, enum wend_code code, const char *words) {
    struct wend_error error;
    const char *path = scratch_write("bad.wendworld", bytes, size);
    assert_null(wend_world_load_offline(&YARD, SIZED(wend_load_options, path), &error));
    assert_contains(error.message, path);
    assert_contains(error.message, words);
    assert_null(load_bytes(&YARD, bytes, size, &error));
    assert_contains(error.message, words);
    assert_int_equal(error.code, code);
}

TEST(a_cut_damaged_or_foreign_file_is_refused_by_name) {
    char bytes[1024];
    FILE *file = fopen(VERSION_1, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes - 1, file);
    fclose(file);
    for (size_t cut = 1; cut < size; cut++)
        expect_refusal(bytes, cut, WEND_CODE_INVALID, "cut off");
    bytes[size] = '\n';
    expect_refusal(bytes, size + 1, WEND_CODE_INVALID, "past its end");
    expect_refusal("", 0, WEND_CODE_INVALID, "not a world file");
    expect_refusal("WENDFLAG and all the rest", 25, WEND_CODE_INVALID, "not a world file");
    expect_refusal("WENDWRLD\2\0\0\0\0\0\0\0\0\0\0\0", 20, WEND_CODE_UNSUPPORTED, "version 2");
    expect_refusal("WENDWRLD\1\0\0\0\0\0\0\x10\0\0\0\0", 20, WEND_CODE_TOO_LARGE, "268435456");

    char *field = memmem(bytes, size, "teams", 5);
    assert_non_null(field);
    field[0] = 's';
    expect_refusal(bytes, size, WEND_CODE_INVALID, "checksum");
    world_file_seal(bytes, size);
    expect_refusal(bytes, size, WEND_CODE_UNSUPPORTED, "edits[2]: unknown field 'seams'");
    for (int value = 0; value <= UINT8_MAX; value++) {
        bytes[WORLD_FILE_HEADER_BYTES] = (char)value;
        world_file_seal(bytes, WORLD_FILE_HEADER_BYTES + 1);
        expect_refusal(bytes, WORLD_FILE_HEADER_BYTES + 1, WEND_CODE_INVALID, "malformed");
    }

    struct wend_error error;
    assert_null(wend_world_load_offline(&YARD, SIZED(wend_load_options, "tests"), &error));
    assert_contains(error.message, "not a regular file");
    assert_null(wend_world_load_offline(&YARD, NULL, &error));
    assert_contains(error.message, "path and bytes");
}

TEST(another_map_takes_a_world_only_when_that_is_allowed) {
    static const char *const ROWS[] = {"...", "..~"};
    struct wend_map smaller = {sizeof smaller, .rows = ROWS, .row_count = 2};
    struct wend_error error;
    assert_null(wend_world_load_offline(&smaller, SIZED(wend_load_options, VERSION_1), &error));
    assert_int_equal(error.code, WEND_CODE_MAP_CHANGED);
    struct wend_world *world = wend_world_load_offline(
        &smaller, SIZED(wend_load_options, VERSION_1, .allow_changed_map = true), NULL);
    assert_string_equal(wend_terrain_at(world, P(2, 1)), "water");
    assert_int_equal(wend_obstacle_at(world, P(2, 1)), WEND_OBSTACLE_BREAKABLE);
    assert_int_equal(wend_team_obstacle_at(world, P(2, 0), 1), WEND_OBSTACLE_SOLID);
    wend_world_close(world);
}

TEST(more_tiles_than_one_edit_may_cover_are_loaded) {
    enum { WIDTH = 8192, HEIGHT = 2050 };
    static char row[WIDTH + 1];
    static const char *rows[HEIGHT];
    for (int y = 0; y < HEIGHT; y++)
        rows[y] = memset(row, '.', y ? 0 : WIDTH);
    struct wend_map map = {sizeof map, .rows = rows, .row_count = HEIGHT};
    struct wend_world *world = wend_world_open_offline(&map, NULL);
    for (int32_t half = 0; half < 2; half++)
        CHANGE(world, .rect = {half * WIDTH / 2, 0, WIDTH / 2, HEIGHT}, .terrain = "road");
    size_t size;
    void *bytes = wend_world_save_bytes(world, &size, NULL);
    wend_world_close(world);
    world = load_bytes(&map, bytes, size, NULL);
    assert_string_equal(wend_terrain_at(world, P(0, 0)), "road");
    assert_string_equal(wend_terrain_at(world, P(WIDTH - 1, HEIGHT - 1)), "road");
    free(bytes);
    wend_world_close(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_of_version_1_is_read),
        cmocka_unit_test(a_played_world_comes_back_the_same),
        cmocka_unit_test(a_cut_damaged_or_foreign_file_is_refused_by_name),
        cmocka_unit_test(another_map_takes_a_world_only_when_that_is_allowed),
        cmocka_unit_test(more_tiles_than_one_edit_may_cover_are_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
