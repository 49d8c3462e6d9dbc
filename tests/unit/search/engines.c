// Every engine against the reference's canonical route, tile by tile, while the cache builds,
// repairs and evicts at random. WEND_TEST_SEEDS in the environment asks for more cases than CI
// runs.
#include <string.h>

#include "tests/unit/search/fixture.h"

enum { MOST_PLACES = 4 };

// A query, and the cost of going to its goal from every position.
struct question {
    struct query query;
    struct rect targets[MOST_PLACES], avoid[MOST_PLACES];
    struct reference reference;
    uint64_t *costs;
};

static struct rect random_rect(uint64_t *seed, struct rect map, int32_t longest) {
    struct rect rect = {.width = random_between(seed, 1, MIN(longest, map.width))};
    rect.height = random_between(seed, 1, MIN(longest, map.height));
    rect.x = random_between(seed, 0, map.width - rect.width);
    rect.y = random_between(seed, 0, map.height - rect.height);
    return rect;
}

static void see_tiles(struct question *question, const struct fixture *fixture) {
    const struct tiles *tiles = &fixture->tiles;
    struct tiles avoiding = *tiles;
    avoiding.cells = malloc(tiles_count(tiles));
    memcpy(avoiding.cells, tiles->cells, tiles_count(tiles));
    for (size_t i = 0; i < question->query.avoid.count; i++) {
        struct rect rect = question->avoid[i];
        for (int32_t y = rect.y; y < rect.y + rect.height; y++)
            memset(&avoiding.cells[y * tiles->bounds.width + rect.x],
                   tile_make(TERRAIN_OPEN, OBSTACLE_SOLID), (size_t)rect.width);
    }
    reference_init(&question->reference, &avoiding, question->query.profile,
                   question->query.explosives);
    reference_charge(&question->reference, &avoiding, fixture->extra_costs,
                     (uint64_t)question->query.break_cost);
    reference_add_passages(&question->reference, &fixture->objects, fixture->team, AT(0, 0));
    free(avoiding.cells);
}

static void flood_from_goal(struct question *question) {
    const struct reference *reference = &question->reference;
    struct points goal = {0};
    for (size_t i = 0; i < reference_area(reference); i++) {
        struct point at = reference_point(reference, i);
        for (size_t target = 0; target < question->query.targets.count; target++) {
            struct point gap = rect_gap((struct rect){at.x, at.y, reference->size, reference->size},
                                        question->targets[target]);
            if (MAX(gap.x, gap.y) <= question->query.range)
                assert_true(ARRAY_PUSH(&goal, at));
        }
    }
    question->costs = reference_costs(reference, goal.items, goal.count, true);
    ARRAY_FREE(&goal);
}

static void make_question(struct question *question, uint64_t *seed, struct fixture *fixture,
                          const struct profile *profile) {
    const struct tiles *tiles = &fixture->tiles;
    struct query *query = &question->query;
    *query = (struct query){
        .profile = profile, .shape = SHAPE_TILES, .direct = DIRECT_NEVER, .has_range = true};
    query->explosives = random_next(seed) % (fixture->objects.count ? 3 : 5) == 0;
    if (fixture->objects.count)
        fixture_pick_team(fixture, seed, query);
    query->avoid = (struct places){question->avoid, random_next(seed) % 4 ? 0 : MOST_PLACES};
    for (size_t i = 0; i < query->avoid.count; i++)
        question->avoid[i] = random_rect(seed, tiles->bounds, i ? 3 : 25);
    see_tiles(question, fixture);
    bool is_plain = random_next(seed) % 2;
    query->has_targets = true;
    query->targets = (struct places){question->targets,
                                     is_plain ? 1 : (size_t)random_between(seed, 1, MOST_PLACES)};
    for (size_t i = 0; i < query->targets.count; i++)
        question->targets[i] = is_plain || i % 2
                                   ? rect_of_point(random_position(seed, &question->reference))
                                   : random_rect(seed, tiles->bounds, i ? 40 : 4);
    query->range = is_plain ? 0 : random_between(seed, 0, 3);
    flood_from_goal(question);
}

// In slices of a random size, on a random engine and instruction set, the quickest most often.
static const struct answer *ask(struct fixture *fixture, uint64_t *seed,
                                const struct query *query) {
    static const enum engine_kind ENGINES[] = {ENGINE_JUMPS,  ENGINE_JUMPS,  ENGINE_JUMPS,
                                               ENGINE_JUMPS,  ENGINE_BLOCKS, ENGINE_BLOCKS,
                                               ENGINE_BLOCKS, ENGINE_TILES};
    struct solver_options options = {ENGINES[random_next(seed) % COUNT_OF(ENGINES)],
                                     .keeps_turns = true};
    options.is_portable = random_next(seed) % 3 == 0;
    solver_configure(fixture->solver, options);
    int64_t slice = INT64_C(1) << random_next(seed) % 20;
    if (random_next(seed) % 8 == 0) { // a query that is dropped halfway must leave no harm
        solver_begin(fixture->solver, query, fixture->world);
        solver_run(fixture->solver, slice % 1000);
    }
    const struct answer *answer = NULL;
    for (solver_begin(fixture->solver, query, fixture->world); !answer;)
        answer = solver_run(fixture->solver, slice);
    assert_int_not_equal(answer->outcome, OUTCOME_ERROR);
    return answer;
}

// That the answer's link of this number is the canonical one. Returns where it leads.
static struct point check_link(const struct question *question, const struct answer *answer,
                               size_t number, size_t index, struct point at) {
    const struct reference_link *link =
        reference_first_link(&question->reference, question->costs, at);
    assert_true(number < answer->links.count);
    assert_int_equal(answer->links.items[number].index, index);
    assert_int_equal(answer->links.items[number].id, link->id);
    return link->to;
}

static void check_route(struct fixture *fixture, uint64_t *seed, const struct question *question) {
    const struct reference *reference = &question->reference;
    struct query query = question->query;
    struct point at = query.from = random_position(seed, reference);
    const struct answer *answer = ask(fixture, seed, &query);
    uint64_t cost = question->costs[reference_index(reference, at)];
    assert_int_equal(answer->outcome == OUTCOME_OK ? answer->cost : NO_ROUTE, cost);
    for (size_t i = 0, links = 0; cost != NO_ROUTE; i++) {
        assert_true(i < answer->path.count && point_equal(answer->path.items[i], at));
        int direction = reference_first_step(reference, question->costs, at);
        if (direction == FIELD_TARGET) {
            assert_int_equal(answer->path.count, i + 1);
            assert_int_equal(answer->links.count, links);
            return;
        }
        at = direction == FIELD_LINK ? check_link(question, answer, links++, i, at)
                                     : point_along(at, direction, 1);
    }
}

static void check_field(struct fixture *fixture, uint64_t *seed, const struct question *question) {
    const struct reference *reference = &question->reference;
    struct query query = question->query;
    query.kind = QUERY_FIELD;
    query.with_costs = true;
    const struct answer *answer = ask(fixture, seed, &query);
    size_t links = 0;
    for (size_t i = 0; i < reference_area(reference); i++) {
        assert_int_equal(
            answer->directions.items[i],
            reference_first_step(reference, question->costs, reference_point(reference, i)));
        uint64_t cost = question->costs[i];
        assert_int_equal(answer->field_costs.items[i],
                         cost == NO_ROUTE ? UINT32_MAX : MIN(cost, UINT32_MAX - 1));
        if (answer->directions.items[i] == FIELD_LINK)
            check_link(question, answer, links++, i, reference_point(reference, i));
    }
    assert_int_equal(answer->links.count, links);
}

// With this many pairs the rest of a row is flooded, in one direction and then in the other.
static void check_costs(struct fixture *fixture, uint64_t *seed, const struct question *question) {
    const struct reference *reference = &question->reference;
    struct point hub = random_position(seed, reference);
    struct rect one = rect_of_point(hub), many[60];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = rect_of_point(random_position(seed, reference));
    for (int backward = 0; backward <= 1; backward++) {
        struct query query = question->query;
        query.kind = QUERY_COSTS;
        *(backward ? &query.targets : &query.sources) = (struct places){&one, 1};
        *(backward ? &query.sources : &query.targets) = (struct places){many, COUNT_OF(many)};
        const struct answer *answer = ask(fixture, seed, &query);
        uint64_t *costs = reference_costs(reference, &hub, 1, backward);
        for (size_t i = 0; i < COUNT_OF(many); i++)
            assert_int_equal(answer->costs.items[i],
                             costs[reference_index(reference, AT(many[i].x, many[i].y))]);
        free(costs);
    }
}

typedef struct edit edit_maker(uint64_t *seed, const struct tiles *tiles);

static void play(struct fixture *fixture, uint64_t *seed, const struct profile *profile,
                 edit_maker *make_edit, int rounds) {
    for (int round = 0; round < rounds; round++) {
        for (int edits = round ? random_between(seed, 0, 3) : 0; edits; edits--)
            fixture_edit(fixture, make_edit(seed, &fixture->tiles));
        struct question question;
        make_question(&question, seed, fixture, profile);
        for (int i = 0; i < 12; i++)
            check_route(fixture, seed, &question);
        if (round % 6 == 0)
            check_field(fixture, seed, &question);
        if (round % 6 == 3)
            check_costs(fixture, seed, &question);
        reference_free(&question.reference);
        free(question.costs);
    }
}

static uint64_t seed_count(void) {
    const char *given = getenv("WEND_TEST_SEEDS");
    return given ? strtoull(given, NULL, 10) : 1;
}

// Returns what the cache did.
static struct table_stats play_on(uint64_t seed, const char *letters, int32_t sparseness,
                                  const struct profile *profile, edit_maker *make_edit,
                                  int rounds) {
    struct table_cache *cache = table_cache_new(SIZE_MAX);
    table_cache_randomize(cache, seed);
    int32_t width = random_between(&seed, 40, 140), height = 170 - width;
    struct fixture fixture;
    struct tiles tiles = random_tiles(&seed, width, height, letters, sparseness);
    fixture_open_with(&fixture, tiles, random_next(&seed) % 2 ? profile : NULL, cache);
    play(&fixture, &seed, profile, make_edit, rounds);
    struct table_stats stats = table_cache_stats(cache);
    fixture_close(&fixture);
    return stats;
}

static void add_events(struct table_stats *sum, struct table_stats more) {
    for (int event = 0; event < TABLE_EVENT_COUNT; event++)
        sum->events[event] += more.events[event];
}

static void assert_cache_was_busy(struct table_stats stats) {
    for (int event = 0; event < TABLE_EVENT_COUNT; event++)
        assert_true(stats.events[event] >= 10);
}

static void every_profile_gets_the_canonical_route(void **state) {
    (void)state;
    struct table_stats sum = {0};
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        for (size_t profile = 0; profile < TEST_PROFILE_COUNT; profile++) {
            int32_t sparseness = 25 * (int32_t)test_profile(profile)->size;
            add_events(&sum, play_on(1000 * seed + profile, "@@==~r", sparseness,
                                     test_profile(profile), random_edit, 10));
            add_events(&sum, play_on(1000 * seed + profile + 100, "@r", 4 * sparseness,
                                     test_profile(profile), random_edit, 6));
        }
    }
    assert_cache_was_busy(sum);
}

// Corners are few enough here for the jump search, whose ties are the hardest to get right.
static void uniform_ground_gets_the_canonical_route(void **state) {
    (void)state;
    static const struct profile WIDE = {
        .size = 3, .moves = 8, .built_in = {{2, 3}, {2, 3}, [TERRAIN_WATER] = {2, 3}}};
    struct table_stats sum = {0};
    for (uint64_t seed = 0; seed < 6 * seed_count(); seed++)
        add_events(&sum, play_on(seed, "@@r", 70 << seed % 3 * 2, seed % 6 == 4 ? &WIDE : WALKER,
                                 random_edit, 30));
    assert_cache_was_busy(sum);
}

static void every_team_gets_the_canonical_route_among_objects(void **state) {
    (void)state;
    struct table_stats sum = {0};
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        for (size_t profile = 0; profile < TEST_PROFILE_COUNT; profile++)
            add_events(&sum, play_on(1000 * seed + profile + 200, "@@==~r",
                                     25 * (int32_t)test_profile(profile)->size,
                                     test_profile(profile), random_object_edit, 7));
        for (int32_t sparseness = 70; sparseness < 2000; sparseness *= 4) // for the jump search
            add_events(&sum, play_on(1000 * seed + (uint64_t)sparseness, "@@r", sparseness, WALKER,
                                     random_object_edit, 30));
    }
    assert_cache_was_busy(sum);
}

// The map brings that many links and fences, and edits put more.
static struct table_stats play_among_passages(uint64_t seed, const char *letters,
                                              int32_t sparseness, const struct profile *profile,
                                              size_t links, size_t fences, int rounds) {
    struct table_cache *cache = table_cache_new(SIZE_MAX);
    table_cache_randomize(cache, seed);
    int32_t width = random_between(&seed, 40, 140);
    struct tiles tiles = random_tiles(&seed, width, 170 - width, letters, sparseness);
    add_random_passages(&seed, &tiles, links, fences);
    struct fixture fixture;
    fixture_open_with(&fixture, tiles, random_next(&seed) % 2 ? profile : NULL, cache);
    play(&fixture, &seed, profile, random_passage_edit, rounds);
    struct table_stats stats = table_cache_stats(cache);
    fixture_close(&fixture);
    return stats;
}

static void links_and_fences_give_the_canonical_route(void **state) {
    (void)state;
    struct table_stats sum = {0};
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        for (size_t i = 0; i < TEST_PROFILE_COUNT; i++) {
            size_t mix = i + seed, size = test_profile(i)->size;
            add_events(&sum,
                       play_among_passages(1000 * seed + i + 300, "@@==~r", 25 * (int32_t)size,
                                           test_profile(i), mix % 3 * 10, mix % 4 * 100 / size, 7));
        }
        for (size_t i = 0; i < 4; i++) // for the jump search
            add_events(&sum, play_among_passages(1000 * seed + i + 400, "@@r", 150, WALKER,
                                                 i % 2 * 3, i / 2 * 3, 20));
        add_events(&sum, play_among_passages(1000 * seed + 500, "@", 5, WALKER, 400, 0, 4));
        add_events(&sum, play_among_passages(1000 * seed + 501, "@=", 80, ROBOT, 5, 2000, 7));
    }
    assert_cache_was_busy(sum);
}

static struct edit moving_danger(uint64_t *seed, const struct tiles *tiles) {
    return (struct edit){random_rect(seed, tiles->bounds, 70),
                         EDIT_KEEP,
                         EDIT_KEEP,
                         EDIT_PUT_AREA,
                         .extra_cost = 301,
                         .id = 1 + random_next(seed) % 2};
}

// Landmarks that were measured across it overrate the ground that it has left.
static void routes_follow_danger_that_moves(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 2 * seed_count(); seed++)
        play_on(seed, "@=~", 100, ROBOT, moving_danger, 18);
}

// A winding corridor makes both a block's table and a whole route overflow.
static void costs_past_16_and_32_bits_are_exact(void **state) {
    (void)state;
    static const uint32_t FACTORS[] = {COST_FACTOR_ONE, 30 * COST_FACTOR_ONE, MAX_COST_FACTOR};
    static const struct profile DEAR = {.size = 1, .moves = 8, .built_in = {{9001, 12729}}};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(FACTORS); i++) {
        struct tiles tiles = random_tiles(&seed, 90, 60, ".", 1000);
        memset(tiles.cells, terrain_add_scaled(&tiles.terrains, FACTORS[i], &(struct problem){0}),
               tiles_count(&tiles));
        for (int32_t y = 1; y < 60; y += 2)
            memset(&tiles.cells[y * 90 + y % 4 / 2], TERRAIN_WALL, 89);
        struct table_cache *cache = table_cache_new(SIZE_MAX);
        table_cache_randomize(cache, seed);
        struct fixture fixture;
        fixture_open_with(&fixture, tiles, &DEAR, cache);
        struct query query = trip(AT(0, 0), AT(89, 58), &DEAR);
        assert_int_equal(fixture_ask(&fixture, &query)->cost > INT32_MAX / 4, i > 0);
        play(&fixture, &seed, &DEAR, random_edit, 7);
        fixture_close(&fixture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_profile_gets_the_canonical_route),
        cmocka_unit_test(uniform_ground_gets_the_canonical_route),
        cmocka_unit_test(every_team_gets_the_canonical_route_among_objects),
        cmocka_unit_test(links_and_fences_give_the_canonical_route),
        cmocka_unit_test(routes_follow_danger_that_moves),
        cmocka_unit_test(costs_past_16_and_32_bits_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
