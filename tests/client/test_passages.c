// Links and fences in libwend: as changes, in results, in the local copy, and as a map's own.
#include <signal.h>
#include <string.h>

#include "common/base/random.h"
#include "tests/client/real_service.h"

#define P(x, y) ((struct wend_point){x, y})
#define TOP_ID ((UINT64_C(1) << 53) - 1)

static const char *const ROWS[] = {"...@...", "...@...", "...@..."};
static const struct wend_change STAIRS = {sizeof STAIRS, WEND_PUT_LINK, .from = {2, 1},
                                          .to = {4, 1}, .cost = 300};
static const struct wend_change LEDGE = {sizeof LEDGE, WEND_PUT_FENCE, .rect = {4, 0, 3, 2},
                                         .side = WEND_SIDE_SOUTH, .stops = WEND_STOPS_ENTERING};
static const struct wend_point ACROSS[] = {{0, 1}, {2, 1}, {4, 1}, {6, 1}};

static struct wend_map floors(const struct wend_change *passages, size_t count) {
    return (struct wend_map){
        sizeof(struct wend_map), "floors", ROWS, COUNT_OF(ROWS), .passages = passages,
        .passage_count = count};
}

static struct wend_change with_id(struct wend_change change, uint64_t id) {
    change.id = id;
    return change;
}

static void put(struct wend_world *world, struct wend_change change) {
    assert_true(wend_world_change(world, &change, 1, 0));
}

static void assert_takes_the_stairs(const struct wend_result *route, uint64_t id) {
    assert_int_equal(route->path_count, COUNT_OF(ACROSS));
    assert_memory_equal(route->path, ACROSS, sizeof ACROSS);
    assert_int_equal(route->link_count, 1);
    assert_int_equal(route->links[0].index, 1);
    assert_int_equal(route->links[0].id, id);
}

TEST(the_local_answers_honour_them) {
    struct wend_map map = floors(NULL, 0);
    struct wend_world *world = wend_world_open_offline(&map, NULL);
    const struct wend_view *view = wend_world_view(world, NULL, NULL, false, NULL);
    const struct wend_view *wide = wend_world_view(world, "vehicle", NULL, false, NULL);
    assert_int_equal(wend_route_walkable(view, ACROSS, 4), 2);
    put(world, with_id(STAIRS, 5));
    put(world, with_id(LEDGE, 6));

    assert_takes_the_stairs(
        wend_ask(SIZED(wend_query, .world = world, .from = {0, 1}, .to = {6, 1}), 0), 5);
    assert_int_equal(wend_route_walkable(view, ACROSS, 4), 4);
    assert_int_equal(wend_route_walkable(wide, ACROSS, 4), 1);
    assert_int_equal(wend_route_cost(view, ACROSS, 4), 4300);
    assert_false(wend_line_is_clear(view, P(2, 1), P(4, 1)));
    assert_true(wend_route_verify(view, ACROSS, 4, WEND_SHAPE_CORNERS, 5, NULL));
    assert_false(wend_route_verify(view, ACROSS, 4, WEND_SHAPE_CORNERS, 4, NULL));
    assert_true(wend_route_verify(view, ACROSS + 1, 2, WEND_SHAPE_TILES, 1, NULL));

    const struct wend_point down[] = {{4, 0}, {6, 2}}, up[] = {{6, 2}, {4, 0}};
    assert_true(wend_reachable(view, P(0, 0), P(6, 2)));
    assert_false(wend_reachable(view, P(6, 2), P(0, 0)));
    assert_int_equal(wend_route_cost(view, down, 2), 2828);
    assert_int_equal(wend_route_cost(view, up, 2), WEND_NO_ROUTE);
    assert_true(wend_route_verify(view, down, 2, WEND_SHAPE_CORNERS, 0, NULL));
    assert_false(wend_route_verify(view, up, 2, WEND_SHAPE_CORNERS, 0, NULL));
    wend_world_close(world);
}

TEST(an_object_reads_back_as_it_was_put) {
    struct wend_map map = floors(&LEDGE, 1);
    struct wend_world *world = wend_world_open_offline(&map, NULL);
    struct wend_change link = with_id(STAIRS, 5), read = {.struct_size = sizeof read};
    link.one_way = link.has_teams = true;
    link.max_size = 3;
    link.teams = WEND_TEAM(2);
    put(world, link);
    assert_true(wend_world_object(world, 0, &read));
    assert_memory_equal(&read, &link, sizeof read);
    assert_true(wend_world_object(world, 6, &read));
    struct wend_change ledge = with_id(LEDGE, TOP_ID);
    assert_memory_equal(&read, &ledge, sizeof read);
    assert_false(wend_world_object(world, TOP_ID + 1, &read));
    assert_false(wend_world_object(world, 0, &(struct wend_change){0}));
    struct {
        struct wend_change change;
        uint64_t added_later;
    } newer = {{.struct_size = sizeof newer}, 1};
    assert_true(wend_world_object(world, 0, &newer.change));
    assert_int_equal(newer.added_later, 0);
    wend_world_close(world);
}

static void expect_bad_passage(struct wend_change passage, const char *words) {
    struct wend_map map = floors((struct wend_change[]){LEDGE, passage}, 2);
    struct wend_error error;
    assert_null(wend_world_open_offline(&map, &error));
    assert_contains(error.message, "passages[1]");
    assert_contains(error.message, words);
}

TEST(a_maps_bad_passage_is_named) {
    size_t size = sizeof STAIRS;
    expect_bad_passage(with_id(STAIRS, 1), "id");
    expect_bad_passage((struct wend_change){size, WEND_PUT_LINK, .to = {1, 0}}, "cost");
    expect_bad_passage((struct wend_change){size, WEND_PUT_LINK, .to = {7, 0}, .cost = 1},
                       "outside");
    expect_bad_passage((struct wend_change){size, WEND_PUT_LINK, .cost = 1, .teams = 1}, "teams");
    expect_bad_passage((struct wend_change){size, WEND_PUT_FENCE, .side = 4}, "side");
    expect_bad_passage((struct wend_change){size, WEND_PUT_FENCE, .cost = 1}, "cost");
    expect_bad_passage((struct wend_change){size, .kind = WEND_PUT_AREA}, "neither");
}

// An upload has no image, so its passages are downloaded, in several pieces.
TEST(an_uploads_own_reach_the_local_copy_and_last) {
    enum { COUNT = 5000 };
    static struct wend_change passages[COUNT];
    for (int i = 0; i < COUNT; i++)
        passages[i] = i == 0 ? STAIRS : LEDGE;
    passages[COUNT - 1].rect = (struct wend_rect){0, 0, 3, 2};
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .no_rings = false));
    struct wend_map map = floors(passages, COUNT);
    expect_result(client, wend_map_put(client, &map, 0), WEND_OK);
    struct wend_world *world = open_world(client, "floors");
    const struct wend_view *view = wend_world_view(world, NULL, NULL, false, NULL);
    assert_false(wend_line_is_clear(view, P(0, 2), P(0, 1)));
    assert_takes_the_stairs(ASK(client, WEND_OK, .world = world, .from = {0, 1}, .to = {6, 1}),
                            TOP_ID);

    const struct wend_result *field =
        ASK(client, WEND_OK, .kind = WEND_FIELD, .world = world, .rect = {1, 1, 5, 2},
            .targets = &(struct wend_rect){1, 1, 1, 1}, .target_count = 1);
    assert_int_equal(field->link_count, 1);
    assert_int_equal(field->links[0].index, 3);
    assert_int_equal(wend_field_step(&field->field, P(4, 1), &P(0, 0)), WEND_STEP_LINK);

    put(world, with_id(STAIRS, 9));
    CHANGE(world, WEND_REMOVE, .id = TOP_ID);
    expect_result(client, CHANGE(world, WEND_REMOVE, .id = TOP_ID - (COUNT - 1)), WEND_OK);
    assert_true(wend_line_is_clear(view, P(0, 2), P(0, 1)));
    stop_wendd(SIGKILL);
    start_wendd(NULL);
    ASK(client, WEND_OK, .world = world, .from = {0, 2}, .to = {6, 1});

    size_t size;
    void *bytes = wend_world_save_bytes(world, &size, NULL);
    assert_true(size < 500);
    struct wend_world *loaded =
        wend_world_load_offline(&map, SIZED(wend_load_options, .bytes = bytes, .size = size), NULL);
    struct wend_change object = {.struct_size = sizeof object};
    assert_false(wend_world_object(loaded, TOP_ID, &object));
    assert_takes_the_stairs(
        wend_ask(SIZED(wend_query, .world = loaded, .from = {0, 1}, .to = {6, 1}), 0), 9);
    wend_world_close(loaded);
    free(bytes);

    expect_result(client, wend_world_move(world, "lane", 0), WEND_OK);
    assert_false(wend_world_object(world, 0, &object));
}

static struct wend_point random_place(uint64_t *seed) {
    return P((int32_t)(random_next(seed) % 7), (int32_t)(random_next(seed) % 3));
}

static struct wend_change random_passage(uint64_t *seed) {
    struct wend_change change = random_next(seed) % 2 ? STAIRS : LEDGE;
    struct wend_point at = random_place(seed);
    if (change.kind == WEND_PUT_LINK) {
        change.from = at;
        change.to = random_place(seed);
        change.one_way = random_next(seed) % 2;
    } else {
        change.rect = (struct wend_rect){at.x, at.y, 2, 2};
        change.side = (enum wend_side)(random_next(seed) % 4);
    }
    return change;
}

// The service, the local copy and a saved one give the same field.
static void compare_copies(struct wend_world *world, const struct wend_map *map,
                           struct wend_point to) {
    size_t size;
    void *bytes = wend_world_save_bytes(world, &size, NULL);
    struct wend_world *loaded =
        wend_world_load_offline(map, SIZED(wend_load_options, .bytes = bytes, .size = size), NULL);
    const struct wend_rect target = {to.x, to.y, 1, 1};
    const struct wend_result *there = ASK(client, WEND_OK, .kind = WEND_FIELD, .world = world,
                                          .targets = &target, .target_count = 1);
    for (int i = 0; i < 2; i++) {
        const struct wend_result *here =
            wend_ask(SIZED(wend_query, .kind = WEND_FIELD, .world = i ? loaded : world,
                           .targets = &target, .target_count = 1),
                     0);
        assert_memory_equal(here->field.directions, there->field.directions, 7 * 3);
        assert_int_equal(here->link_count, there->link_count);
        for (size_t link = 0; link < here->link_count; link++)
            assert_int_equal(here->links[link].id, there->links[link].id);
    }
    wend_world_close(loaded);
    free(bytes);
}

TEST(copies_agree_as_a_maps_own_are_changed_and_the_world_moves) {
    uint64_t seed = 1;
    struct wend_change own[2][6];
    struct wend_map maps[2] = {floors(own[0], 6), floors(own[1], 4)};
    maps[1].name = "other";
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .no_rings = false));
    for (int i = 0; i < 2; i++) {
        for (size_t j = 0; j < maps[i].passage_count; j++)
            own[i][j] = random_passage(&seed);
        expect_result(client, wend_map_put(client, &maps[i], 0), WEND_OK);
    }
    struct wend_world *world = open_world(client, "floors");
    for (int round = 1, current = 0; round <= 200; round++) {
        size_t number = random_next(&seed) % 6, how = random_next(&seed) % 3;
        struct wend_change change = how == 0
                                        ? (struct wend_change){sizeof change, .kind = WEND_REMOVE}
                                    : how == 1 ? own[0][number]
                                               : random_passage(&seed);
        change.id = TOP_ID - number;
        expect_result(client, wend_world_change(world, &change, 1, 0), WEND_OK);
        if (round % 7 == 0)
            expect_result(client, wend_world_move(world, maps[current ^= 1].name, 0), WEND_OK);
        if (round % 80 == 0) {
            stop_wendd(SIGKILL);
            start_wendd(NULL);
        }
        compare_copies(world, &maps[current], random_place(&seed));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_local_answers_honour_them),
        cmocka_unit_test(an_object_reads_back_as_it_was_put),
        cmocka_unit_test(a_maps_bad_passage_is_named),
        cmocka_unit_test_setup_teardown(an_uploads_own_reach_the_local_copy_and_last, prepare,
                                        clean_up),
        cmocka_unit_test_setup_teardown(copies_agree_as_a_maps_own_are_changed_and_the_world_moves,
                                        prepare, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
