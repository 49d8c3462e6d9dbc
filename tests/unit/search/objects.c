// The store of objects, what teams share, and what objects cost in work and memory. Routes among
// objects are held to the reference in engines.c and goals.c.
#include <string.h>

#include "common/grid/composite.h"
#include "common/world/query_setup.h"
#include "tests/unit/search/fixture.h"

#define ONLY(team) (~TEAM_BIT(team))

static struct edit area(uint64_t id, struct rect rect, int obstacle, uint16_t extra_cost) {
    return (struct edit){rect, EDIT_KEEP, (int16_t)obstacle, EDIT_PUT_AREA, extra_cost, .id = id};
}

static struct edit hidden(struct edit object, team_set hidden_from) {
    object.hidden_from = hidden_from;
    return object;
}

static struct edit removal(uint64_t id) {
    return (struct edit){.kind = EDIT_REMOVE, .id = id};
}

// Behind the back of the fixture's plain copy, which would be slow with so many.
static void edit_world(struct fixture *fixture, const struct edit *edits, size_t count) {
    solver_end(fixture->solver);
    struct world *next = world_edit(fixture->world, edits, count, &(struct problem){0});
    assert_non_null(next);
    world_release(fixture->world);
    fixture->world = next;
}

static struct tiles open_tiles(int32_t side) {
    return random_tiles(&(uint64_t){0}, side, side, ".", side * side + 1);
}

static void assert_holds(const struct objects *objects, const struct edits *expected) {
    assert_true(objects_are_sound(objects));
    assert_int_equal(objects_count(objects), expected->count);
    const struct edit *object = objects_after(objects, 0);
    for (size_t i = 0; i < expected->count; i++, object = objects_after(objects, object->id)) {
        assert_non_null(object);
        assert_ptr_equal(objects_find(objects, expected->items[i].id), object);
        assert_memory_equal(&object->rect, &expected->items[i].rect, sizeof object->rect);
        assert_int_equal(object->hidden_from, expected->items[i].hidden_from);
    }
    assert_null(object);
}

static void versions_keep_their_objects_in_order_of_id(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct fixture fixture;
    fixture_open(&fixture, open_tiles(70), NULL);
    struct world *kept = NULL;
    struct edits then = {0};
    for (int i = 0; i < 1500; i++) {
        fixture_edit(&fixture, random_object_edit(&seed, &fixture.tiles));
        assert_holds(world_grid(fixture.world)->objects, &fixture.objects);
        if (i != 300)
            continue;
        kept = world_retain(fixture.world);
        for (size_t j = 0; j < fixture.objects.count; j++)
            assert_true(ARRAY_PUSH(&then, fixture.objects.items[j]));
    }
    assert_holds(world_grid(kept)->objects, &then);
    assert_null(objects_find(world_grid(kept)->objects, 999));
    while (fixture.objects.count)
        fixture_edit(&fixture, removal(fixture.objects.items[0].id));
    assert_null(world_grid(fixture.world)->objects);
    ARRAY_FREE(&then);
    world_release(kept);
    fixture_close(&fixture);
}

static void assert_composite(const struct fixture *fixture, const struct composite *composite) {
    const struct tiles *base = composite->source->base;
    for (struct point at = {0, 0}; at.y < base->bounds.height; at.y++) {
        for (at.x = 0; at.x < base->bounds.width; at.x++) {
            int32_t i = at.y * base->bounds.width + at.x;
            const struct cost_patch *patch =
                extra_costs_patch(composite->extra_costs, chunk_at(base, at));
            if (composite->tiles ? grid_tile(composite->tiles, tiles_from_local(base, at)) !=
                                       fixture->tiles.cells[i]
                                 : cost_patch_at(patch, at) != fixture->extra_costs[i])
                fail_msg("the composite differs at %d,%d", at.x, at.y);
        }
    }
}

// Each team skips versions, so it often has many changes to catch up with.
static void composites_follow_any_history(void **state) {
    (void)state;
    uint64_t seed = 2;
    struct tiles tiles = random_tiles(&seed, 150, 83, "@=~r", 40);
    tiles.bounds.x = -70;
    tiles.bounds.y = INT32_MAX - 200;
    struct fixture fixture;
    fixture_open(&fixture, tiles, NULL);
    struct composite latest[TEST_TEAM_COUNT][ASPECT_COUNT] = {0};
    for (int round = 0; round < 250; round++) {
        for (int edits = round % 50 ? random_between(&seed, 0, 3) : 300; edits; edits--)
            fixture_edit(&fixture, random_object_edit(&seed, &fixture.tiles));
        size_t team = random_next(&seed) % TEST_TEAM_COUNT, other = (team + 1) % TEST_TEAM_COUNT;
        fixture_look(&fixture, TEST_TEAMS[team]);
        for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            struct composite next, *earlier = &latest[team][aspect];
            struct problem problem;
            assert_true(composite_begin(&next, world_grid(fixture.world), fixture.team, aspect,
                                        earlier->source ? earlier : NULL, &latest[other][aspect],
                                        NULL, &problem));
            composite_clear(earlier);
            while (composite_build(&next, &(int64_t){1 + round % 90}, &problem) != PROGRESS_DONE)
                continue;
            *earlier = next;
            assert_composite(&fixture, earlier);
        }
    }
    for (size_t i = 0; i < TEST_TEAM_COUNT * ASPECT_COUNT; i++)
        composite_clear(&latest[i / ASPECT_COUNT][i % ASPECT_COUNT]);
    fixture_close(&fixture);
}

static void assert_refused(const struct grid *grid, struct edit edit, const char *message) {
    struct problem problem;
    assert_null(grid_edit(grid, (struct edit[]){removal(999999), edit}, 2, &problem));
    assert_string_equal(problem.message, message);
}

static void a_world_holds_objects_up_to_its_limits(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, open_tiles(40), NULL);
    struct rect tile = {5, 0, 1, 40};
    assert_refused(world_grid(fixture.world), area(0, tile, 0, 0),
                   "edits[1]: put: the id 0 is not from 1 to 9007199254740991");
    assert_refused(world_grid(fixture.world), area(1, (struct rect){0, 0, 0, 3}, 0, 0),
                   "edits[1]: rect: [0, 0, 0, 3] needs a width and height of 1 or more");
    struct edit *edits = calloc(MAX_OBJECTS, sizeof *edits);
    for (uint32_t i = 0; i < MAX_OBJECTS; i++)
        edits[i] = i < 65536 ? area(i + 1, tile, OBSTACLE_BREAKABLE, MAX_EXTRA_COST)
                             : area(i + 1, (struct rect){-1, -1, 1, 1}, 0, 0);
    edit_world(&fixture, edits, MAX_OBJECTS);
    free(edits);
    assert_refused(world_grid(fixture.world), area(MAX_OBJECT_ID, tile, 0, 0),
                   "put 9007199254740991: a world holds at most 262144 objects");
    assert_refused(world_grid(fixture.world), area(MAX_OBJECTS, tile, 0, 1),
                   "put 262144: the extra costs of a world's areas add up to at most 4294901760");

    struct query query = trip(AT(4, 0), AT(6, 0), WALKER);
    query.explosives = true;
    query.break_cost = MAX_EXTRA_COST;
    assert_int_equal(fixture_ask(&fixture, &query)->cost, 2000 + (uint64_t)UINT32_MAX);
    query.kind = QUERY_FIELD;
    query.with_costs = true;
    query.targets = PLACES({6, 0, 1, 1});
    const uint32_t *costs = fixture_ask(&fixture, &query)->field_costs.items;
    assert_int_equal(costs[4], FIELD_COST_TOO_LARGE);
    assert_int_equal(costs[5], 1000);
    fixture_close(&fixture);
}

// Whichever allocation fails, the version before is whole, and all memory comes back.
static void an_edit_that_runs_out_of_memory_changes_nothing(void **state) {
    (void)state;
    struct tiles tiles = open_tiles(100);
    struct edit edits[60];
    for (uint32_t i = 0; i < COUNT_OF(edits); i++)
        edits[i] =
            i % 7 == 6 ? removal(i / 2) : area(1 + i % 40, (struct rect){(int)i, 9, 3, 3}, 2, 1);
    int refusals = 0;
    for (size_t limit = 8000; limit < 24000; limit += 48) {
        struct problem problem;
        struct quota *quota = quota_new(limit, "a test", NULL);
        struct grid *bare = grid_new(&tiles, quota, &problem);
        struct grid *before = grid_edit(bare, edits, 20, &problem);
        assert_non_null(before);
        size_t used = quota_used(quota);
        struct grid *after = grid_edit(before, edits + 20, 40, &problem);
        refusals += !after;
        assert_true(after ? objects_are_sound(after->objects) : problem.code == PROBLEM_TOO_LARGE);
        while (after && !grid_release_some(after, &(int64_t){5}))
            continue;
        assert_int_equal(quota_used(quota), used);
        assert_true(objects_are_sound(before->objects));
        grid_release(before);
        grid_release(bare);
        assert_int_equal(quota_used(quota), 0);
        quota_release(quota);
    }
    assert_in_range(refusals, 50, 300);
    tiles_free(&tiles);
}

// Of the query after a put, and of the one after its removal.
static uint64_t work_of_change(struct fixture *fixture) {
    struct query query = {QUERY_LINE, .from = AT(0, 0), .to = AT(1, 1)};
    struct edit edits[] = {area(MAX_OBJECT_ID, (struct rect){100, 100, 2, 2}, OBSTACLE_SOLID, 5),
                           removal(MAX_OBJECT_ID)};
    edits[0].terrain = TERRAIN_ROAD;
    uint64_t work = 0;
    fixture_ask(fixture, &query);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        edit_world(fixture, &edits[i], 1);
        work += fixture_ask(fixture, &query)->work;
    }
    return work;
}

static void a_change_costs_about_the_same_among_many_objects(void **state) {
    (void)state;
    enum { COUNT = 20000 };
    struct edit *edits = calloc(COUNT, sizeof *edits);
    for (int layout = 0; layout < 3; layout++) {
        uint64_t seed = 3;
        struct fixture fixture;
        fixture_open(&fixture, open_tiles(256), WALKER);
        for (uint32_t i = 0; i < COUNT; i++) {
            struct point at = {random_between(&seed, 0, 255), random_between(&seed, 0, 255)};
            const struct rect rects[] = {{at.x, at.y, 2, 2}, // scattered, stacked, and all around
                                         {100, 100, 1, 1},
                                         {at.x / 4, at.y / 4, 110 + at.y / 2, 110 + at.x / 2}};
            edits[i] = area(i + 1, rects[layout], EDIT_KEEP, 3);
            edits[i].terrain = (int16_t)(i % 2);
        }
        edit_world(&fixture, edits, 2);
        uint64_t among_few = work_of_change(&fixture);
        edit_world(&fixture, edits, COUNT);
        assert_in_range(work_of_change(&fixture), 1, 3 * among_few);
        fixture_close(&fixture);
    }
    free(edits);
}

static void a_huge_area_is_painted_in_slices_within_any_quota(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, open_tiles(1024), WALKER);
    struct rect everywhere = {INT32_MIN / 2, -5, INT32_MAX, INT32_MAX};
    struct edit flood = area(1, everywhere, EDIT_KEEP, 7);
    flood.terrain = TERRAIN_WATER;
    edit_world(&fixture, &flood, 1);
    assert_in_range(grid_memory(world_grid(fixture.world)), 1, 2000);
    for (size_t limit = 1000; limit < 10000000; limit *= 7) {
        struct query query = trip(AT(0, 0), AT(10, 0), ROBOT);
        query.layer_quota = quota_new(limit, "a test", NULL);
        const struct answer *answer = NULL;
        uint64_t slices = 0;
        for (solver_begin(fixture.solver, &query, fixture.world); !answer; slices++)
            answer = solver_run(fixture.solver, 1000);
        assert_int_equal(answer->cost, 10 * (143 + 7));
        assert_true(answer->work > 50000 && answer->work < 1500 * slices);
        assert_true(quota_used(query.layer_quota) + solver_memory(fixture.solver) > 1024 * 1024);
        solver_end(fixture.solver);
        quota_release(query.layer_quota);
    }
    fixture_close(&fixture);
}

static void set_up(struct query_setup *setup, struct world *world, int team) {
    struct problem problem;
    struct traveller traveller = {ROBOT, .team = team < 0 ? NO_TEAM : TEAM_BIT(team)};
    assert_true(query_setup_begin(setup, world, &traveller, NULL, &problem));
    assert_int_equal(query_setup_prepare(setup, &(int64_t){INT64_MAX}, &problem), PROGRESS_DONE);
}

static void teams_share_what_they_see_alike(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, open_tiles(200), ROBOT);
    const struct edit edits[] = {
        area(1, (struct rect){10, 10, 3, 3}, OBSTACLE_SOLID, 9),
        hidden(area(2, (struct rect){150, 150, 3, 1}, OBSTACLE_SOLID, 0),
               TEAM_BIT(1) | TEAM_BIT(2)),
        hidden(area(3, (struct rect){80, 150, 9, 9}, EDIT_KEEP, 50), TEAM_BIT(2) | TEAM_BIT(3))};
    edit_world(&fixture, edits, COUNT_OF(edits));
    struct query_setup setups[5] = {0}; // of teams 0 to 3, and of none
    const struct graph *seen[COUNT_OF(setups)];
    for (int i = 0; i < (int)COUNT_OF(setups); i++) {
        set_up(&setups[i], fixture.world, i < 4 ? i : -1);
        seen[i] = setups[i].graph;
    }
    assert_true(seen[0]->layer == seen[4]->layer && seen[0]->layer == seen[3]->layer);
    assert_true(seen[1]->layer == seen[2]->layer && seen[1]->layer != seen[0]->layer);
    assert_true(seen[0]->extra_costs == seen[1]->extra_costs);
    assert_true(seen[2]->extra_costs == seen[3]->extra_costs);
    assert_ptr_equal(seen[0]->chunks[0], seen[1]->chunks[0]);
    assert_ptr_equal(seen[0]->patches[0], seen[1]->patches[0]);
    assert_ptr_equal(seen[0]->extra_costs->patches[0], seen[2]->extra_costs->patches[0]);

    // Danger moves, and no layer is made again.
    edit_world(&fixture, (struct edit[]){area(3, (struct rect){0, 0, 9, 9}, EDIT_KEEP, 1)}, 1);
    query_setup_end(&setups[4]);
    set_up(&setups[4], fixture.world, 0);
    assert_ptr_equal(setups[4].graph->layer, seen[0]->layer);
    for (size_t i = 0; i < COUNT_OF(setups); i++) {
        query_setup_end(&setups[i]);
        query_setup_trim(&setups[i]);
    }
    fixture_close(&fixture);
}

static void teams_that_stop_asking_keep_no_old_objects(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, open_tiles(64), WALKER);
    struct quota *quota = quota_new(SIZE_MAX, "a test", NULL);
    world_release(fixture.world);
    fixture.world = world_new(fixture.map, quota, &(struct problem){0});
    size_t first = 0;
    for (int team = 0; team < TEAM_COUNT; team++) {
        for (int32_t i = 0; i < 256; i++) {
            struct edit moved = area(1 + (uint64_t)i, (struct rect){team, i / 4, 2, 2}, 1, 1);
            moved.hidden_from = TEAM_BIT(i % TEAM_COUNT);
            edit_world(&fixture, &moved, 1);
        }
        fixture_ask(&fixture, &(struct query){QUERY_LINE, .team = team, .has_team = true});
        first = first ? first : quota_used(quota);
        assert_true(quota_used(quota) < 4 * first);
    }
    fixture_close(&fixture);
    quota_release(quota);
}

static void break_costs_leave_nothing_in_the_caches(void **state) {
    (void)state;
    uint64_t seed = 4;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 150, 150, "@=~r", 60), ROBOT);
    struct query query = trip(AT(2, 2), AT(147, 147), ROBOT);
    query.explosives = query.unstick = query.nearest = true;
    query.layer_quota = quota_new(SIZE_MAX, "a test", NULL);
    for (query.break_cost = 1; query.break_cost < 2 * MAX_SET_ENTRIES; query.break_cost++)
        assert_int_equal(fixture_ask(&fixture, &query)->stage, STAGE_SEARCH);
    assert_int_equal(table_cache_stats(fixture.cache).bytes + quota_used(query.layer_quota), 0);
    quota_release(query.layer_quota);
    fixture_close(&fixture);
}

// Where the unit starts, on its way to 8,2; or "" if it stays stuck.
static void assert_freed(struct fixture *fixture, struct query query, const char *expected) {
    query.to = AT(8, 2);
    query.has_to = query.nearest = true;
    const struct answer *answer = fixture_ask(fixture, &query);
    assert_int_equal(answer->reason == REASON_BLOCKED_START, !*expected);
    assert_int_equal(answer->moved, *expected != 0);
    assert_points(&(struct points){answer->path.items, .count = answer->moved}, expected);
}

static void strict_unstick_crosses_only_what_lies_on_the_unit(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, tiles_of("@@@@@@@@@/@@@@@@@@@/........./@@@@@@@@@/"), NULL);
    struct query loose = {.from = AT(4, 2), .unstick = true};
    struct query strict = {.from = AT(4, 2), .strict_unstick = true};
    fixture_edit(&fixture, area(1, (struct rect){2, 0, 3, 4}, OBSTACLE_SOLID, 0));
    fixture_edit(&fixture, hidden(area(2, (struct rect){5, 2, 1, 1}, OBSTACLE_SOLID, 0), ONLY(1)));
    assert_freed(&fixture, loose, "6,2");
    assert_freed(&fixture, strict, "1,2");
    strict.has_team = true;
    assert_freed(&fixture, strict, "5,2");
    strict.avoid = PLACES({5, 2, 1, 1});
    assert_freed(&fixture, strict, "1,2");

    // What lies under the building still counts, unless that is under the unit too.
    fixture_edit(&fixture, (struct edit){{3, 2, 1, 1}, EDIT_KEEP, .obstacle = OBSTACLE_BREAKABLE});
    assert_freed(&fixture, strict, "");
    strict.from = AT(3, 2);
    assert_freed(&fixture, strict, "1,2");
    strict.from = AT(4, 2);
    strict.explosives = true;
    assert_freed(&fixture, strict, "1,2");

    // A bridge under the unit stays, and a wall that is an area goes.
    fixture_edit(&fixture, (struct edit){{2, 2, 3, 1}, TERRAIN_DEEP, .obstacle = OBSTACLE_NONE});
    assert_freed(&fixture, strict, "");
    struct edit cover = area(3, (struct rect){2, 2, 3, 1}, EDIT_KEEP, 0);
    for (cover.terrain = TERRAIN_BRIDGE; cover.id <= 4; cover.id++, cover.terrain = TERRAIN_WALL) {
        fixture_edit(&fixture, cover);
        assert_freed(&fixture, strict, "1,2");
    }
    fixture_close(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_keep_their_objects_in_order_of_id),
        cmocka_unit_test(composites_follow_any_history),
        cmocka_unit_test(a_world_holds_objects_up_to_its_limits),
        cmocka_unit_test(an_edit_that_runs_out_of_memory_changes_nothing),
        cmocka_unit_test(a_change_costs_about_the_same_among_many_objects),
        cmocka_unit_test(a_huge_area_is_painted_in_slices_within_any_quota),
        cmocka_unit_test(teams_share_what_they_see_alike),
        cmocka_unit_test(teams_that_stop_asking_keep_no_old_objects),
        cmocka_unit_test(break_costs_leave_nothing_in_the_caches),
        cmocka_unit_test(strict_unstick_crosses_only_what_lies_on_the_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
