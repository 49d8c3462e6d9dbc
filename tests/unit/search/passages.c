// Links and fences: what the queries make of them, and how worlds share those of their map.
// engines.c holds the routes themselves to the reference.
#include "common/grid/map_passages.h"
#include "common/grid/passage_builder.h"
#include "common/grid/transfer.h"
#include "common/world/query_setup.h"
#include "tests/unit/search/fixture.h"

static struct edit link_of(uint64_t id, struct point from, struct point to, uint32_t cost,
                           bool one_way) {
    return passage_edit(&(struct passage){PASSAGE_LINK, .link = {from, to, cost, 0, one_way}}, id);
}

static struct edit fence_of(uint64_t id, struct rect rect, uint32_t side, uint32_t stops) {
    return passage_edit(&(struct passage){PASSAGE_FENCE, .fence = {rect, side, stops}}, id);
}

static void assert_link(const struct answer *answer, size_t index, uint64_t id) {
    assert_int_equal(answer->links.count, 1);
    assert_int_equal(answer->links.items[0].index, index);
    assert_int_equal(answer->links.items[0].id, id);
}

static void open_two_rooms(struct fixture *fixture) {
    fixture_open(fixture,
                 tiles_of("....#..../"
                          "r...#.r../"),
                 NULL);
    fixture_edit(fixture, link_of(7, AT(2, 0), AT(6, 0), 500, true));
}

static void a_link_is_one_step_and_a_leg_of_its_own(void **state) {
    (void)state;
    struct fixture fixture;
    open_two_rooms(&fixture);
    struct query query = trip(AT(0, 0), AT(8, 0), WALKER);
    for (query.shape = 0; query.shape < SHAPE_COUNT; query.shape++) {
        const struct answer *answer = fixture_ask(&fixture, &query);
        bool every_tile = query.shape == SHAPE_TILES;
        assert_points(&answer->path, every_tile ? "0,0 1,0 2,0 6,0 7,0 8,0" : "0,0 2,0 6,0 8,0");
        assert_link(answer, every_tile ? 2 : 1, 7);
        assert_int_equal(answer->cost, 4500);
    }
    query = trip(AT(0, 0), AT(8, 0), WALKER);
    query.has_max_steps = true;
    query.max_steps = 5;
    assert_int_equal(fixture_ask(&fixture, &query)->outcome, OUTCOME_OK);
    query.max_steps = 3;
    assert_int_equal(fixture_ask(&fixture, &query)->reason, REASON_TOO_FAR);
    query.seek = true;
    assert_points(&fixture_ask(&fixture, &query)->path, "0,0 2,0 6,0");
    assert_int_equal(fixture_ask(&fixture, &query)->cost, 2500);
    query.max_steps = 2;
    assert_int_equal(fixture_ask(&fixture, &query)->links.count, 0);

    query = trip(AT(0, 0), AT(6, 0), WALKER);
    query.drop_last = true;
    assert_points(&fixture_ask(&fixture, &query)->path, "0,0 2,0");
    fixture_close(&fixture);
}

static void a_link_meets_nothing_between_its_ends(void **state) {
    (void)state;
    struct fixture fixture;
    open_two_rooms(&fixture);
    struct query query = trip(AT(0, 0), AT(8, 0), WALKER);
    query.stop_at = PLACES({3, 0, 3, 1});
    assert_int_equal(fixture_ask(&fixture, &query)->outcome, OUTCOME_OK);
    query.stop_at = PLACES({5, 0, 3, 1});
    assert_points(&fixture_ask(&fixture, &query)->path, "0,0 2,0 6,0");

    fixture_edit(&fixture, link_of(7, AT(1, 1), AT(8, 1), 1, false));
    query = trip(AT(0, 1), AT(8, 1), WALKER);
    query.explosives = true;
    assert_points(&fixture_ask(&fixture, &query)->obstacles, "0,1");
    fixture_close(&fixture);
}

static void of_equal_routes_a_step_comes_first_and_then_the_least_id(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, tiles_of("....../"), NULL);
    struct query query = trip(AT(0, 0), AT(5, 0), WALKER);
    query.direct = DIRECT_NEVER;
    fixture_edit(&fixture, link_of(9, AT(0, 0), AT(5, 0), 5000, false));
    assert_int_equal(fixture_ask(&fixture, &query)->links.count, 0);
    fixture_edit(&fixture, link_of(9, AT(0, 0), AT(5, 0), 4999, false));
    fixture_edit(&fixture, link_of(3, AT(4, 0), AT(0, 0), 3999, false));
    assert_link(fixture_ask(&fixture, &query), 0, 3);
    query.direct = DIRECT_CHEAPEST;
    assert_link(fixture_ask(&fixture, &query), 0, 3);
    query.direct = DIRECT_ALWAYS;
    assert_int_equal(fixture_ask(&fixture, &query)->links.count, 0);
    fixture_close(&fixture);
}

static void a_unit_is_not_freed_across_a_fence(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, tiles_of(".rr./"), NULL);
    fixture_edit(&fixture, fence_of(1, (struct rect){1, 0, 1, 1}, WEST, STOPS_LEAVING));
    struct query query = trip(AT(1, 0), AT(3, 0), WALKER);
    query.unstick = true;
    assert_points(&fixture_ask(&fixture, &query)->path, "3,0");
    fixture_close(&fixture);
}

static void one_way_moves_are_settled_without_a_search(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&(uint64_t){1}, 500, 500, ".", 1000), NULL);
    fixture_edit(&fixture, fence_of(1, (struct rect){0, 0, 500, 250}, SOUTH, STOPS_ENTERING));
    struct query query = trip(AT(9, 9), AT(400, 400), WALKER);
    assert_int_equal(fixture_ask(&fixture, &query)->outcome, OUTCOME_OK);
    query = trip(AT(400, 400), AT(9, 9), WALKER);
    const struct answer *answer = fixture_ask(&fixture, &query);
    assert_int_equal(answer->reason, REASON_UNREACHABLE);
    assert_int_equal(answer->stage, STAGE_REGION);
    assert_true(answer->work < 20);
    fixture_close(&fixture);
}

// ---- Random cases

static bool has_link(const struct reference *reference, struct point from, struct point to,
                     uint64_t id, uint64_t *cost) {
    for (size_t i = 0; i < reference->links.count; i++) {
        struct reference_link link = reference->links.items[i];
        *cost = link.cost;
        if (link.id == id && point_equal(link.from, from) && point_equal(link.to, to))
            return true;
    }
    return false;
}

// That each leg can be taken, and unless the route is smooth that they add up to its cost.
static void check_legs(const struct reference *reference, const struct answer *answer,
                       enum shape shape) {
    uint64_t total = 0, cost = 0;
    size_t links = 0;
    for (size_t i = 0; i + 1 < answer->path.count; i++, total += cost) {
        struct points leg = {&answer->path.items[i], .count = 2};
        if (links < answer->links.count && answer->links.items[links].index == i) {
            assert_true(has_link(reference, leg.items[0], leg.items[1],
                                 answer->links.items[links++].id, &cost));
        } else {
            assert_true(reference_line_is_clear(reference, leg.items[0], leg.items[1]));
            cost = shape == SHAPE_SMOOTH ? 0 : reference_walk(reference, &leg, &(int64_t){0});
        }
    }
    assert_int_equal(links, answer->links.count);
    assert_true(shape == SHAPE_SMOOTH || total == answer->cost);
}

static const struct answer *ask_in_slices(struct fixture *fixture, const struct query *query) {
    const struct answer *answer = NULL;
    for (solver_begin(fixture->solver, query, fixture->world); !answer;)
        answer = solver_run(fixture->solver, 7);
    return answer;
}

static int64_t square_between(struct point a, struct point b) {
    return (int64_t)(a.x - b.x) * (a.x - b.x) + (int64_t)(a.y - b.y) * (a.y - b.y);
}

// `costs` are from the query's start, where the unit can stand.
static void check_pair(struct fixture *fixture, const struct reference *reference,
                       const uint64_t *costs, struct query query) {
    query.kind = QUERY_LINE;
    assert_int_equal(fixture_ask(fixture, &query)->clear,
                     reference_line_is_clear(reference, query.from, query.to));
    query.kind = QUERY_REACHABLE;
    assert_int_equal(fixture_ask(fixture, &query)->reachable,
                     costs[reference_index(reference, query.to)] != NO_ROUTE);

    int64_t closest = INT64_MAX;
    uint64_t cheapest = NO_ROUTE;
    for (size_t i = 0; i < reference_area(reference); i++) {
        int64_t square = square_between(reference_point(reference, i), query.to);
        if (costs[i] != NO_ROUTE && square <= closest) {
            cheapest = square < closest ? costs[i] : MIN(cheapest, costs[i]);
            closest = square;
        }
    }
    query.kind = QUERY_FIND;
    query.nearest = true;
    const struct answer *answer = ask_in_slices(fixture, &query);
    assert_int_equal(answer->outcome, closest ? OUTCOME_PARTIAL : OUTCOME_OK);
    assert_int_equal(square_between(last_of(&answer->path), query.to), closest);
    assert_int_equal(answer->cost, cheapest);
    check_legs(reference, answer, query.shape);
}

static void check_flee_and_reach(struct fixture *fixture, const struct reference *reference,
                                 const uint64_t *costs, struct query query) {
    struct rect threat = rect_of_point(query.from);
    uint64_t cheapest = NO_ROUTE, most = 20 * (uint64_t)query.profile->built_in[0].straight;
    size_t within = 0;
    query.range = 12;
    for (size_t i = 0; i < reference_area(reference); i++) {
        struct point at = reference_point(reference, i);
        struct point gap =
            rect_gap((struct rect){at.x, at.y, reference->size, reference->size}, threat);
        cheapest = MAX(gap.x, gap.y) > query.range ? MIN(cheapest, costs[i]) : cheapest;
        within += costs[i] <= most;
    }
    query.has_to = false;
    query.kind = QUERY_FLEE;
    query.threats = (struct places){&threat, 1};
    const struct answer *answer = ask_in_slices(fixture, &query);
    assert_int_equal(answer->outcome == OUTCOME_OK ? answer->cost : NO_ROUTE, cheapest);
    if (cheapest != NO_ROUTE)
        check_legs(reference, answer, query.shape);

    query.kind = QUERY_REACH;
    query.max_cost = most;
    answer = ask_in_slices(fixture, &query);
    assert_int_equal(answer->reached.count, within);
    for (size_t i = 0; i < within; i++)
        assert_int_equal(answer->reached.items[i].cost,
                         costs[reference_index(reference, answer->reached.items[i].at)]);
}

static void check_from_somewhere(struct fixture *fixture, uint64_t *seed,
                                 const struct profile *profile) {
    struct query query = trip(AT(0, 0), AT(0, 0), profile);
    fixture_pick_team(fixture, seed, &query);
    struct reference reference;
    fixture_reference(fixture, &query, &reference);
    query.from = random_position(seed, &reference);
    uint64_t *costs = reference_costs(&reference, &query.from, 1, false);
    for (int i = 0; i < 12 && reference_stands(&reference, query.from); i++) {
        query.shape = i % SHAPE_COUNT;
        query.to = random_position(seed, &reference);
        if (i % 2) // near, where lines are often clear
            query.to = AT(query.from.x + (query.to.x - query.from.x) / 8,
                          query.from.y + (query.to.y - query.from.y) / 8);
        check_pair(fixture, &reference, costs, query);
        if (i < SHAPE_COUNT)
            check_flee_and_reach(fixture, &reference, costs, query);
    }
    free(costs);
    reference_free(&reference);
}

static void every_query_honours_them(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 2 * TEST_PROFILE_COUNT; round++) {
        const struct profile *profile = test_profile(round / 2);
        struct tiles tiles = random_tiles(&seed, 80, 70, "@@=~", 40 * (int32_t)profile->size);
        add_random_passages(&seed, &tiles, round % 3 * 8, round % 2 * 150 / profile->size);
        struct fixture fixture;
        fixture_open(&fixture, tiles, NULL);
        for (int i = 0; i < 24; i++) {
            fixture_edit(&fixture, random_passage_edit(&seed, &fixture.tiles));
            if (i % 6 == 0)
                check_from_somewhere(&fixture, &seed, profile);
        }
        fixture_close(&fixture);
    }
}

static void thousands_of_links_keep_routes_cheapest(void **state) {
    (void)state;
    for (uint64_t links = 2000, seed = 1; links <= 20000; links *= 10) {
        struct tiles tiles = random_tiles(&seed, 60, 50, "@", 30);
        add_random_passages(&seed, &tiles, links, 0);
        struct fixture fixture;
        fixture_open(&fixture, tiles, WALKER);
        fixture_edit(&fixture, edit_removing(MAX_OBJECT_ID));
        check_from_somewhere(&fixture, &seed, WALKER);
        fixture_close(&fixture);
    }
}

// These searches are long enough for the ends of the links to be measured against the landmarks.
static void a_few_links_on_winding_ground_keep_routes_cheapest(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 4; round++) {
        const struct profile *profile = round % 2 ? ROBOT : WALKER;
        struct tiles tiles = random_tiles(&seed, 160, 160, "@@@@=", 24);
        struct passage links[6];
        for (size_t i = 0; i < COUNT_OF(links); i++) {
            links[i] = (struct passage){PASSAGE_LINK, .link = {.cost = 50, .one_way = i % 2}};
            links[i].link.from = AT(random_between(&seed, 0, 159), random_between(&seed, 0, 159));
            links[i].link.to = AT(random_between(&seed, 0, 159), random_between(&seed, 0, 159));
        }
        assert_true(tiles_set_passages(&tiles, links, COUNT_OF(links), &(struct problem){0}));
        struct fixture fixture;
        fixture_open(&fixture, tiles, profile);
        struct query query = trip(AT(0, 0), AT(0, 0), profile);
        struct reference reference;
        fixture_reference(&fixture, &query, &reference);
        for (int start = 0; start < 5; start++) {
            query.from = random_position(&seed, &reference);
            uint64_t *costs = reference_costs(&reference, &query.from, 1, false);
            for (int goal = 0; goal < 40; goal++) {
                query.to = random_position(&seed, &reference);
                const struct answer *answer = ask_in_slices(&fixture, &query);
                assert_int_equal(answer->outcome == OUTCOME_OK ? answer->cost : NO_ROUTE,
                                 costs[reference_index(&reference, query.to)]);
            }
            free(costs);
        }
        reference_free(&reference);
        fixture_close(&fixture);
    }
}

// ---- Work and memory

enum { SPOKES = 100 * 100 - 1 };

// Links lead from the first position of an open map to all the others.
static struct tiles hub_and_spokes(void) {
    static struct passage links[SPOKES];
    struct tiles tiles = random_tiles(&(uint64_t){1}, 100, 100, ".", 1000);
    for (int32_t i = 1; i <= SPOKES; i++)
        links[i - 1] =
            (struct passage){PASSAGE_LINK, .link = {{0, 0}, {i % 100, i / 100}, .cost = 9}};
    assert_true(tiles_set_passages(&tiles, links, SPOKES, &(struct problem){0}));
    return tiles;
}

static void the_links_of_one_position_are_followed_in_slices(void **state) {
    (void)state;
    enum { SLICE = 100 };
    struct fixture fixture;
    fixture_open(&fixture, hub_and_spokes(), WALKER);
    struct query queries[] = {trip(AT(50, 50), AT(0, 0), WALKER), trip(AT(0, 0), AT(0, 0), WALKER)};
    queries[1].kind = QUERY_REACH;
    queries[1].max_cost = 1;
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        const struct answer *answer = NULL;
        for (solver_begin(fixture.solver, &queries[i], fixture.world); !answer;) {
            uint64_t before = solver_work(fixture.solver);
            answer = solver_run(fixture.solver, SLICE);
            assert_in_range(solver_work(fixture.solver) - before, 0, SPOKES / 4);
        }
        assert_int_equal(answer->outcome, OUTCOME_OK);
        assert_true(answer->work >= SPOKES);
    }
    fixture_close(&fixture);
}

static void looking_through_many_regions_counts_as_work(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&(uint64_t){1}, 64, 64, ".", 1000), NULL);
    for (int32_t i = 1; i < 64; i++) { // each position is a region, with no way north or west
        uint64_t id = 2 * (uint64_t)i;
        fixture_edit(&fixture, fence_of(id, (struct rect){0, 0, i, 64}, EAST, STOPS_ENTERING));
        fixture_edit(&fixture, fence_of(id + 1, (struct rect){0, 0, 64, i}, SOUTH, STOPS_ENTERING));
    }
    struct query query = trip(AT(63, 63), AT(0, 0), WALKER);
    query.has_range = true;
    query.range = 60;
    fixture_ask(&fixture, &query); // builds the regions
    const struct answer *answer = fixture_ask(&fixture, &query);
    assert_int_equal(answer->reason, REASON_UNREACHABLE);
    assert_true(answer->work >= 60 * 60);
    fixture_close(&fixture);
}

static void links_that_wait_to_be_sorted_count_against_the_quota(void **state) {
    (void)state;
    struct tiles tiles = hub_and_spokes();
    struct quota *quota = quota_new(SIZE_MAX, "a test", NULL);
    struct problem problem;
    struct passage_builder *builder = passage_builder_new(
        NULL, (struct passages){0}, tiles_objects(&tiles), NO_TEAM, &tiles, quota, &problem);
    assert_int_equal(passage_builder_run(builder, &(int64_t){1000}, &problem), PROGRESS_PAUSED);
    assert_true(quota_used(quota) > 1000 * sizeof(struct link_end));
    passage_builder_free(builder);
    assert_int_equal(quota_used(quota), 0);
    quota_release(quota);
    tiles_free(&tiles);
}

// ---- A map's own

static struct layer *layer_of(struct fixture *fixture) {
    struct query_setup setup = {0};
    struct problem problem;
    assert_true(query_setup_begin(&setup, fixture->world, &(struct traveller){.profile = WALKER},
                                  NULL, &problem));
    assert_int_equal(query_setup_prepare(&setup, &(int64_t){INT64_MAX}, &problem), PROGRESS_DONE);
    struct layer *layer = setup.graph->layer;
    query_setup_end(&setup);
    query_setup_trim(&setup);
    return layer;
}

static void a_world_holds_only_what_it_changes_of_its_maps(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct tiles tiles = random_tiles(&seed, 200, 200, ".", 1000);
    struct hash without = tiles_hash(&tiles);
    add_random_passages(&seed, &tiles, 10, 20000);
    assert_false(hash_equal(tiles_hash(&tiles), without));
    struct fixture fixture;
    fixture_open(&fixture, tiles, WALKER);
    assert_true(hash_equal(map_content(fixture.map), tiles_hash(&tiles)));
    assert_true(layer_of(&fixture)->is_in_image);

    const struct edit edits[] = {link_of(4, AT(1, 1), AT(9, 9), 1, false),
                                 link_of(map_passage_id(5000), AT(2, 2), AT(9, 9), 1, false),
                                 edit_removing(map_passage_id(3))};
    struct quota *quota = quota_new(16 << 10, "a test", NULL);
    struct problem problem;
    struct grid *bare = grid_new(map_tiles(fixture.map), quota, &problem);
    struct grid *edited = grid_edit(bare, edits, COUNT_OF(edits), &problem);
    assert_non_null(edited);
    assert_true(objects_are_sound(edited->objects));
    struct edits differences = {0};
    assert_true(grid_differences(edited, &differences));
    assert_int_equal(differences.count, COUNT_OF(edits));
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        assert_int_equal(differences.items[i].id, edits[i].id);
        assert_int_equal(differences.items[i].kind, edits[i].kind);
    }

    fixture_edit(&fixture, edits[0]);
    assert_false(layer_of(&fixture)->is_in_image);
    fixture_edit(&fixture, edit_removing(4));
    assert_true(layer_of(&fixture)->is_in_image);

    ARRAY_FREE(&differences);
    grid_release(edited);
    grid_release(bare);
    quota_release(quota);
    fixture_close(&fixture);
}

static void a_link_that_leaves_another_map_is_left_out(void **state) {
    (void)state;
    struct tiles small = tiles_of("..../");
    struct edit edits[] = {link_of(1, AT(0, 0), AT(3, 0), 1, false),
                           link_of(2, AT(0, 0), AT(4, 0), 1, false),
                           fence_of(3, (struct rect){INT32_MAX, INT32_MIN, INT32_MAX, 9}, EAST, 0)};
    struct grid *grid = grid_transfer(&(struct edits){edits, .count = COUNT_OF(edits)},
                                      &small.terrains, &small, &(struct problem){0});
    assert_non_null(grid);
    assert_int_equal(objects_count(grid->objects), 2);
    assert_null(objects_find(grid->objects, 2));
    grid_release(grid);
    tiles_free(&small);
}

static void paints_are_carried_over_at_the_largest_coordinates(void **state) {
    (void)state;
    struct tiles small = tiles_of("..../..../");
    small.bounds.x = INT32_MAX - 3;
    small.bounds.y = INT32_MAX - 1;
    struct edit edits[] = {{{INT32_MAX - 9, INT32_MAX, 7, 1}, TERRAIN_ROAD, .obstacle = EDIT_KEEP},
                           {{INT32_MAX, INT32_MAX, 1, 1}, TERRAIN_WALL, .obstacle = EDIT_KEEP},
                           {{INT32_MIN, INT32_MIN, 9, 9}, TERRAIN_DEEP, .obstacle = EDIT_KEEP}};
    struct grid *grid = grid_transfer(&(struct edits){edits, .count = COUNT_OF(edits)},
                                      &small.terrains, &small, &(struct problem){0});
    assert_non_null(grid);
    uint8_t tiles[2][4];
    grid_read(grid, tiles_local_bounds(&small), *tiles, sizeof *tiles);
    const uint8_t expected[2][4] = {{0}, {TERRAIN_ROAD, TERRAIN_OPEN, TERRAIN_OPEN, TERRAIN_WALL}};
    assert_memory_equal(tiles, expected, sizeof tiles);
    grid_release(grid);
    tiles_free(&small);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_one_step_and_a_leg_of_its_own),
        cmocka_unit_test(a_link_meets_nothing_between_its_ends),
        cmocka_unit_test(of_equal_routes_a_step_comes_first_and_then_the_least_id),
        cmocka_unit_test(a_unit_is_not_freed_across_a_fence),
        cmocka_unit_test(one_way_moves_are_settled_without_a_search),
        cmocka_unit_test(every_query_honours_them),
        cmocka_unit_test(thousands_of_links_keep_routes_cheapest),
        cmocka_unit_test(a_few_links_on_winding_ground_keep_routes_cheapest),
        cmocka_unit_test(the_links_of_one_position_are_followed_in_slices),
        cmocka_unit_test(looking_through_many_regions_counts_as_work),
        cmocka_unit_test(links_that_wait_to_be_sorted_count_against_the_quota),
        cmocka_unit_test(a_world_holds_only_what_it_changes_of_its_maps),
        cmocka_unit_test(a_link_that_leaves_another_map_is_left_out),
        cmocka_unit_test(paints_are_carried_over_at_the_largest_coordinates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
