// <wend/tile.h> against a service in this process, which it reaches through a socket.
#include <stdio.h>
#include <string.h>
#include <wend/embed.h>
#include <wend/tile.h>

#include "common/base/random.h"
#include "tests/client/results.h"
#include "tests/support/scratch.h"

#define QUERY(...) SIZED(wend_tile_query, __VA_ARGS__)
#define EDIT(world, ...) wend_tile_world_edit(world, &(struct wend_tile_edit){__VA_ARGS__}, 1, 0)

enum { CORNER = 3200, SIDE = 400 }; // of the file, which takes more than one piece to download

static struct wend_service *service;
static struct wend_client *client;
static char endpoint[256];
static uint64_t seed;

static int32_t pick(int32_t low, int32_t high) {
    return random_between(&seed, low, high);
}

static struct wend_tile_place pick_place(int32_t side) {
    struct wend_tile_place place = {.x = CORNER + pick(-2, side)};
    place.z = CORNER + pick(-2, side);
    place.level = pick(0, 15) == 0;
    place.width = pick(0, 2);
    place.length = pick(0, 2);
    return place;
}

static struct wend_tile_edit pick_edit(int32_t side) {
    struct wend_tile_edit edit = {.kind = pick(0, WEND_TILE_EDIT_ZONE), .at = pick_place(side)};
    edit.shape = pick(0, 3);
    edit.angle = pick(0, 3);
    edit.mask = 1U << pick(0, 31);
    edit.remove = edit.kind != WEND_TILE_EDIT_SET && pick(0, 4) == 0;
    edit.block_range = pick(0, 1);
    edit.break_route = pick(0, 1);
    return edit;
}

static struct wend_tile_query pick_query(struct wend_world *world) {
    struct wend_tile_query query = {sizeof query, pick(0, WEND_TILE_FLAGGED), .world = world};
    query.src = pick_place(12);
    query.dest = pick_place(12);
    query.target = pick(0, WEND_TILE_LOC);
    query.shape = query.target == WEND_TILE_LOC ? pick(-2, 22) : 0;
    query.angle = pick(0, 3);
    query.block_access = (uint32_t)pick(0, 15);
    query.collision = pick(0, 1) ? WEND_COLLISION_NORMAL : pick(0, WEND_COLLISION_LINE_OF_SIGHT);
    query.mask = 1U << pick(0, 31);
    query.dx = pick(-1, 1);
    query.dz = pick(-1, 1);
    query.range = pick(0, 9);
    query.max_waypoints = (uint32_t)pick(0, 3);
    query.must_arrive = pick(0, 1);
    query.symmetric = pick(0, 1);
    query.stop_at_void = pick(0, 1);
    query.seed = random_next(&seed);
    return query;
}

static void write_game(uint64_t game) {
    static struct wend_tile_edit edits[20000];
    seed = game;
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        edits[i] = pick_edit(SIDE);
    struct wend_world *world = wend_tile_world_open_offline(NULL, NULL);
    assert_true(wend_tile_world_edit_offline(world, edits, COUNT_OF(edits), NULL));
    assert_true(wend_tile_world_save(world, scratch_path("game.flags"), NULL));
    wend_world_close(world);
}

static void start_service(void) {
    wend_service_stop(service);
    const char *flags[] = {"--listen", endpoint, "--cache", scratch_path("cache"), "--max-edits=9"};
    const char *map = scratch_path("game.flags");
    service = wend_service_start(SIZED(wend_service_options, .maps = &map, .map_count = 1,
                                       .workers = 2, .flags = flags, .flag_count = COUNT_OF(flags)),
                                 NULL);
    assert_non_null(service);
}

static void connect_client(bool download_maps) {
    wend_client_free(client);
    client = wend_client_new(SIZED(wend_options, .endpoint = endpoint, .timeout_ms = PATIENCE_MS,
                                   .download_maps = download_maps, .no_rings = !run_has_rings()),
                             NULL);
    assert_non_null(client);
    expect_rings(client, run_has_rings());
}

static int prepare(void **state) {
    (void)state;
    snprintf(endpoint, sizeof endpoint, "ipc://%s", scratch_path("wendd.sock"));
    write_game(1);
    start_service();
    connect_client(false);
    return 0;
}

static int clean_up(void **state) {
    (void)state;
    wend_client_free(client);
    wend_service_stop(service);
    client = NULL;
    service = NULL;
    return 0;
}

static struct wend_world *open_flags(const char *map) {
    wend_ticket opening;
    struct wend_world *world = wend_tile_world_open(client, map, 0, &opening);
    expect_result(client, opening, WEND_OK);
    return world;
}

static uint32_t flags_at(struct wend_world *world, int32_t x, int32_t z) {
    const struct wend_tile_answer *answer = wend_tile_ask(
        QUERY(.kind = WEND_TILE_FLAGS_AT, .world = world, .src = {x, z, 0, 0, 0}), NULL);
    assert_non_null(answer);
    return answer->number;
}

static void assert_service_agrees(struct wend_world *world, int queries) {
    for (int i = 0; i < queries; i++) {
        struct wend_tile_query query = pick_query(world);
        const struct wend_tile_answer *here = wend_tile_ask(&query, NULL);
        const struct wend_result *result =
            expect_result(client, wend_tile_submit(client, &query), WEND_OK);
        const struct wend_tile_answer *there = result->tile;
        assert_int_equal(result->version, wend_world_version(world));
        assert_true(here->kind == there->kind && here->yes == there->yes &&
                    here->number == there->number && here->outcome == there->outcome &&
                    here->cut == there->cut && here->allocated == there->allocated);
        assert_int_equal(here->tile_count, there->tile_count);
        assert_memory_equal(here->tiles, there->tiles, here->tile_count * sizeof *here->tiles);
        assert_int_equal(wend_tile_test(&query), there->yes);
    }
}

static void play(struct wend_world *world, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        struct wend_tile_edit edit = pick_edit(12);
        wend_ticket editing = wend_tile_world_edit(world, &edit, 1, 0);
        assert_service_agrees(world, 10);
        expect_result(client, editing, WEND_OK);
    }
}

TEST(local_answers_are_the_services_on_empty_mapped_and_downloaded_worlds) {
    play(open_flags(NULL), 40);
    play(open_flags("game"), 40);
    connect_client(true);
    play(open_flags("game"), 40);
}

TEST(worlds_are_restored_after_a_restart) {
    struct wend_world *worlds[] = {open_flags(NULL), open_flags("game")};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(worlds); i++)
            play(worlds[i], 30);
        start_service();
        for (size_t i = 0; i < COUNT_OF(worlds); i++)
            assert_service_agrees(worlds[i], 200);
    }
}

TEST(a_world_is_lost_if_its_file_has_changed_by_then) {
    struct wend_world *world = open_flags("game");
    write_game(2);
    start_service();
    expect_error(client, wend_tile_submit(client, QUERY(.world = world)), WEND_CODE_MAP_CHANGED,
                 "");
}

TEST(edits_made_before_the_local_copy_is_there_count) {
    wend_ticket opening;
    struct wend_world *world = wend_tile_world_open(client, "game", 0, &opening);
    EDIT(world, WEND_TILE_EDIT_SET, .at.x = CORNER, .at.z = CORNER, .mask = 77);
    struct wend_error error;
    assert_null(wend_tile_ask(QUERY(.world = world), &error));
    assert_contains(error.message, "no local copy");
    expect_result(client, opening, WEND_OK);
    assert_int_equal(flags_at(world, CORNER, CORNER), 77);
    assert_service_agrees(world, 50);
}

TEST(an_edit_that_the_service_refuses_is_taken_back) {
    struct wend_world *world = open_flags(NULL);
    struct wend_tile_edit floors[10] = {0};
    wend_ticket editing = wend_tile_world_edit(world, floors, COUNT_OF(floors), 0);
    wend_ticket behind = wend_tile_submit(client, QUERY(.world = world));
    assert_int_equal(flags_at(world, 0, 0), WEND_FLAG_FLOOR);
    expect_error(client, editing, WEND_CODE_TOO_LARGE, "edits");
    expect_error(client, behind, WEND_CODE_VERSION_MISMATCH, "");
    assert_int_equal(flags_at(world, 0, 0), ~WEND_FLAG_ROOF);
    assert_int_equal(wend_world_version(world), 0);
}

TEST(mistakes_are_named) {
    struct wend_world *world = open_flags("game");
    const struct {
        struct wend_tile_query *query;
        const char *words;
    } mistakes[] = {
        {QUERY(.world = world, .src.x = 16384), "src_x: 16384"},
        {QUERY(.world = world, .src.level = 4), "level: 4"},
        {QUERY(.world = world, .dest.width = 256), "dest_width"},
        {QUERY(.world = world, .kind = 99), "kind"},
        {QUERY(.world = world, .collision = 5), "collision"},
        {QUERY(.world = world, .shape = 10), "WEND_TILE_LOC"},
        {NULL, ""},
    };
    struct wend_error error;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_null(wend_tile_ask(mistakes[i].query, &error));
        assert_contains(error.message, mistakes[i].words);
        expect_error(client, wend_tile_submit(client, mistakes[i].query), WEND_CODE_INVALID,
                     mistakes[i].words);
    }
    wend_ticket unsized = wend_tile_submit(client, &(struct wend_tile_query){.tag = 3});
    assert_int_equal(expect_result(client, unsized, WEND_ERROR)->tag, 3);
    expect_error(client, EDIT(world, .at.z = -1), WEND_CODE_INVALID, "edits[0]: z: -1");
    expect_error(client, SUBMIT(client, .world = world), WEND_CODE_INVALID, "flags");
    assert_false(wend_tile_world_edit_offline(world, NULL, 0, &error));
    assert_contains(error.message, "not offline");
    assert_false(wend_tile_world_save(world, "/dev/null/game.flags", &error));
    assert_contains(error.message, "/dev/null/game.flags");
    assert_null(wend_tile_world_open_offline(scratch_print("text.flags", "....\n"), &error));
    assert_contains(error.message, "not a flag file");
}

TEST(a_saved_world_opens_with_its_base_and_its_edits) {
    struct wend_world *world = open_flags("game");
    play(world, 10);
    assert_true(wend_tile_world_save(world, scratch_path("saved.flags"), NULL));
    struct wend_world *saved = wend_tile_world_open_offline(scratch_path("saved.flags"), NULL);
    for (int32_t i = 0; i < 40 * 40; i++) {
        int32_t x = CORNER - 8 + i % 40, z = CORNER - 8 + i / 40;
        assert_int_equal(flags_at(saved, x, z), flags_at(world, x, z));
    }
    wend_world_close(saved);
}

TEST(shapes_have_their_layers) {
    const char *layers = "-00001111122222222222223-";
    for (int32_t shape = -1; shape <= 23; shape++)
        assert_int_equal(wend_tile_shape_layer(shape),
                         layers[shape + 1] == '-' ? -1 : layers[shape + 1] - '0');
}

int main(void) {
#define SERVED(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)
    const struct CMUnitTest tests[] = {
        SERVED(local_answers_are_the_services_on_empty_mapped_and_downloaded_worlds),
        SERVED(worlds_are_restored_after_a_restart),
        SERVED(a_world_is_lost_if_its_file_has_changed_by_then),
        SERVED(edits_made_before_the_local_copy_is_there_count),
        SERVED(an_edit_that_the_service_refuses_is_taken_back),
        SERVED(mistakes_are_named),
        SERVED(a_saved_world_opens_with_its_base_and_its_edits),
        cmocka_unit_test(shapes_have_their_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
