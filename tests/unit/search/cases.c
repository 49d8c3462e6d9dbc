// Small maps with known answers: the mistakes that grid pathfinders are prone to, and the edges of
// each option.
#include <string.h>

#include "tests/unit/search/fixture.h"

// Open ground costs 1000, water nine times that, and road a quarter.
static const struct profile HIKER = {.size = 1,
                                     .moves = 8,
                                     .built_in = {[TERRAIN_OPEN] = {1000, 1414},
                                                  [TERRAIN_WATER] = {9000, 12726},
                                                  [TERRAIN_ROAD] = {250, 354}}};
static const struct profile WIDE = {.size = 2, .moves = 8, .built_in = {{250, 354}}};
static const struct profile KING = {.size = 1, .moves = 8, .built_in = {{1, 1}}};

struct known {
    const char *rows;
    struct query query;
    enum reason reason;
    uint64_t cost;
    const char *path; // NULL where there are several as good
};

#define TRIP(x1, y1, x2, y2) .from = {x1, y1}, .to = {x2, y2}, .has_to = true

static void expect(const struct known *cases, size_t count) {
    for (size_t i = 0; i < 2 * count; i++) {
        struct known known = cases[i / 2];
        if (!known.query.profile)
            known.query.profile = &HIKER;
        struct fixture fixture;
        fixture_open(&fixture, tiles_of(known.rows), i % 2 ? known.query.profile : NULL);
        const struct answer *answer = fixture_ask(&fixture, &known.query);
        if (answer->reason != known.reason || answer->cost != known.cost)
            fail_msg("%s: '%s' at a cost of %d", known.rows, REASON_NAMES[answer->reason],
                     (int)answer->cost);
        assert_int_equal(answer->outcome, known.reason >= REASON_BLOCKED_START ? OUTCOME_NO_PATH
                                          : known.reason                       ? OUTCOME_PARTIAL
                                                                               : OUTCOME_OK);
        if (known.path)
            assert_points(&answer->path, known.path);
        fixture_close(&fixture);
    }
}

#define EXPECT(...)                                                                                \
    do {                                                                                           \
        const struct known cases[] = {__VA_ARGS__};                                                \
        expect(cases, COUNT_OF(cases));                                                            \
    } while (0)

static void ends_that_are_equal_or_blocked(void **state) {
    (void)state;
    EXPECT({"../", {TRIP(0, 0, 0, 0)}, REASON_NONE, 0, "0,0"},
           {"../", {TRIP(0, 0, 0, 0), .direct = DIRECT_NEVER}, REASON_NONE, 0, "0,0"},
           {"../", {TRIP(0, 0, 1, 0)}, REASON_NONE, 1000, "0,0 1,0"},
           {"#../", {TRIP(0, 0, 2, 0)}, REASON_BLOCKED_START, 0, ""},
           {"#../", {TRIP(0, 0, 0, 0)}, REASON_BLOCKED_START, 0, ""},
           {"...#/", {TRIP(0, 0, 3, 0)}, REASON_BLOCKED_GOAL, 0, ""},
           {"...#/", {TRIP(0, 0, 3, 0), .nearest = true}, REASON_NEAREST, 2000, "0,0 2,0"},
           {"..#../..#../", {TRIP(0, 0, 4, 1)}, REASON_UNREACHABLE, 0, ""},
           {"...#./...../",
            {TRIP(0, 0, 3, 0), .range = 1, .has_range = true},
            REASON_NONE,
            2000,
            "0,0 2,0"});
}

static void corners_are_never_cut(void **state) {
    (void)state;
    EXPECT(
        {".#/#./", {TRIP(0, 0, 1, 1)}, REASON_UNREACHABLE, 0, ""},
        {".#/../", {TRIP(0, 0, 1, 1)}, REASON_NONE, 2000, "0,0 0,1 1,1"},
        {".#/../", {TRIP(0, 0, 1, 1), .direct = DIRECT_ALWAYS}, REASON_NONE, 2000, "0,0 0,1 1,1"},
        {".#.../...#./", {TRIP(0, 0, 4, 1)}, REASON_NONE, 7000, NULL},
        {"..#./..../", {TRIP(0, 0, 3, 1), .shape = SHAPE_SMOOTH}, REASON_NONE, 3414, "0,0 1,1 3,1"},
        {"...#.../......./...#.../...#.../", {TRIP(0, 0, 5, 2)}, REASON_NONE, 5828, NULL},
        {"...#.../......./...#.../...#.../",
         {TRIP(0, 0, 5, 2), .profile = &WIDE},
         REASON_UNREACHABLE,
         0,
         ""},
        {"...#.../......./......./...#.../",
         {TRIP(0, 0, 5, 2), .profile = &WIDE},
         REASON_NONE,
         5832,
         NULL});
}

static void shortcuts_mind_costs(void **state) {
    (void)state;
    EXPECT({".~~~./...../", {TRIP(0, 0, 4, 0)}, REASON_NONE, 4828, "0,0 1,1 3,1 4,0"},
           {".~~~./...../", {TRIP(0, 0, 4, 0), .direct = DIRECT_NEVER}, REASON_NONE, 4828, NULL},
           {".~~~./...../",
            {TRIP(0, 0, 4, 0), .direct = DIRECT_ALWAYS},
            REASON_NONE,
            28000,
            "0,0 4,0"},
           {".~./.../", {TRIP(0, 0, 2, 0)}, REASON_NONE, 2828, "0,0 1,1 2,0"},
           {"......./=======/", {TRIP(0, 0, 6, 0)}, REASON_NONE, 2604, "0,0 1,1 6,1 6,0"},
           {"...../.~~~./.~~~./.~~~./",
            {TRIP(0, 0, 4, 3), .shape = SHAPE_SMOOTH},
            REASON_NONE,
            6414,
            "0,0 3,0 4,1 4,3"},
           {"...../...../...../",
            {TRIP(0, 0, 4, 1), .shape = SHAPE_SMOOTH},
            REASON_NONE,
            4414,
            "0,0 4,1"});
}

static void smoothing_bends_at_corners_that_the_grid_route_passes(void **state) {
    (void)state;
    const char *rows = "................/.....@........../.....@........../";
    EXPECT(
        {rows, {TRIP(0, 2, 15, 1)}, REASON_NONE, 16242, "0,2 2,0 14,0 15,1"},
        {rows, {TRIP(0, 2, 15, 1), .shape = SHAPE_SMOOTH}, REASON_NONE, 16242, "0,2 4,0 6,0 15,1"});
}

static void ties_follow_one_rule(void **state) {
    (void)state;
    const char *open = "......../......../......../";
    EXPECT({open, {TRIP(0, 0, 3, 2), .profile = WESTWARD}, REASON_NONE, 5, "0,0 3,0 3,2"},
           {open,
            {TRIP(0, 1, 6, 1), .profile = &KING, .direct = DIRECT_NEVER},
            REASON_NONE,
            6,
            "0,1 6,1"},
           {open, {TRIP(0, 0, 7, 2)}, REASON_NONE, 7828, "0,0 2,2 7,2"});
}

static void limits_are_not_mistaken_for_walls(void **state) {
    (void)state;
    const char *hook = "...../####./...../", *hall = "........../";
    EXPECT(
        {hook,
         {TRIP(0, 0, 0, 2), .max_steps = 10, .has_max_steps = true},
         REASON_NONE,
         10000,
         NULL},
        {hook, {TRIP(0, 0, 0, 2), .max_steps = 9, .has_max_steps = true}, REASON_TOO_FAR, 0, ""},
        {hook,
         {TRIP(0, 0, 0, 2), .max_steps = 4, .has_max_steps = true, .seek = true, .drop_last = true},
         REASON_SEEK,
         4000,
         "0,0 4,0"},
        {".#.../",
         {TRIP(0, 0, 4, 0), .max_steps = 1, .has_max_steps = true},
         REASON_UNREACHABLE,
         0,
         ""},
        {hall,
         {TRIP(0, 0, 9, 0), .stop_at = PLACES({0, 0, 2, 1}, {5, 0, 2, 1})},
         REASON_STOPPED,
         5000,
         "0,0 5,0"},
        {hall,
         {TRIP(0, 0, 9, 0), .stop_at = PLACES({7, 0, 1, 1}, {3, 0, 1, 1}, {5, 0, 1, 1})},
         REASON_STOPPED,
         3000,
         "0,0 3,0"},
        {hall,
         {TRIP(0, 0, 9, 0), .stop_at = PLACES({4, 0, 1, 1}), .max_steps = 4, .has_max_steps = true,
          .seek = true},
         REASON_STOPPED,
         4000,
         "0,0 4,0"},
        {hall, {TRIP(0, 0, 9, 0), .stop_at = PLACES({9, 0, 1, 1})}, REASON_NONE, 9000, "0,0 9,0"},
        {hall, {TRIP(0, 0, 0, 0), .drop_last = true}, REASON_NONE, 0, "0,0"});
}

static int count_slices(struct fixture *fixture, const struct query *query) {
    int slices = 1;
    for (solver_begin(fixture->solver, query, fixture->world); !solver_run(fixture->solver, 1);)
        slices++;
    return slices;
}

static void many_areas_to_stop_at_take_many_slices(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, tiles_of("...../####./...../"), WALKER);
    struct rect areas[100];
    for (size_t i = 0; i < COUNT_OF(areas); i++)
        areas[i] = (struct rect){0, 1, 1, 1};
    struct query query = {TRIP(0, 0, 0, 2), .stop_at = {areas, COUNT_OF(areas)}};
    assert_true(count_slices(&fixture, &query) >= (int)COUNT_OF(areas));
    fixture_close(&fixture);
}

// One step along the line from 0,2, the line is no longer clear and the cheapest way is back.
static void seeking_arrives_even_where_lines_always_win(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, tiles_of("========/=######=/=~~~###=/~~~~~~~=/~~~~~~==/"), NULL);
    struct query query = {TRIP(0, 2, 6, 4), .profile = &HIKER,     .direct = DIRECT_ALWAYS,
                          .max_steps = 1,   .has_max_steps = true, .seek = true};
    for (int hops = 0; hops < 20; hops++)
        query.from = last_of(&fixture_ask(&fixture, &query)->path);
    assert_true(point_equal(query.from, query.to));
    query.from = AT(0, 2);
    query.max_steps = 6;
    assert_points(&fixture_ask(&fixture, &query)->path, "0,2 6,4");
    fixture_close(&fixture);
}

static void stuck_units_get_out_the_near_way(void **state) {
    (void)state;
    EXPECT(
        {"..#./..#./",
         {TRIP(3, 0, 0, 0), .unstick = true, .profile = &WIDE},
         REASON_BLOCKED_START,
         0,
         ""},
        {"#../", {TRIP(0, 0, 2, 0), .unstick = true}, REASON_NONE, 1000, "1,0 2,0"},
        {"..#../", {TRIP(2, 0, 0, 0), .unstick = true}, REASON_NONE, 1000, "1,0 0,0"},
        {"..#../", {TRIP(2, 0, 4, 0), .unstick = true}, REASON_NONE, 1000, "3,0 4,0"},
        {".#rrr../", {TRIP(2, 0, 6, 0), .unstick = true}, REASON_NONE, 1000, "5,0 6,0"},
        {".#WWW../", {TRIP(2, 0, 0, 0), .unstick = true}, REASON_UNREACHABLE, 0, ""},
        {"r#./#../", {TRIP(0, 0, 2, 1), .unstick = true}, REASON_BLOCKED_START, 0, ""},
        {"################./", {TRIP(0, 0, 16, 0), .unstick = true}, REASON_NONE, 0, "16,0"},
        {"#################./", {TRIP(0, 0, 17, 0), .unstick = true}, REASON_BLOCKED_START, 0, ""},
        {"..../..../..../",
         {TRIP(3, 2, 0, 1), .unstick = true, .profile = &WIDE},
         REASON_NONE,
         2000,
         "2,1 0,1"});
}

static void obstacles_come_in_the_order_met(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, tiles_of(".r..r./.####./....../"), NULL);
    struct query query = trip(AT(5, 0), AT(0, 0), ROBOT);
    assert_int_equal(fixture_ask(&fixture, &query)->cost, 900);
    query.explosives = true;
    assert_points(&fixture_ask(&fixture, &query)->obstacles, "4,0 1,0");
    query.stop_at = PLACES({3, 0, 1, 1});
    assert_points(&fixture_ask(&fixture, &query)->obstacles, "4,0");
    fixture_close(&fixture);
}

static void each_edit_shows_at_once_and_in_its_world_alone(void **state) {
    (void)state;
    struct fixture fixture;
    fixture_open(&fixture, tiles_of("...../.###./...../"), WALKER);
    struct world *untouched = world_retain(fixture.world);
    struct query query = trip(AT(0, 0), AT(4, 0), WALKER);
    fixture_edit(&fixture, (struct edit){{2, 0, 1, 1}, EDIT_KEEP, .obstacle = OBSTACLE_SOLID});
    assert_int_equal(fixture_ask(&fixture, &query)->cost, 8000);
    fixture_edit(&fixture, (struct edit){{2, 2, 1, 1}, TERRAIN_WALL, .obstacle = EDIT_KEEP});
    assert_int_equal(fixture_ask(&fixture, &query)->reason, REASON_UNREACHABLE);
    solver_begin(fixture.solver, &query, untouched);
    assert_int_equal(solver_run(fixture.solver, INT64_MAX)->cost, 4000);
    fixture_edit(&fixture, (struct edit){{2, 0, 1, 1}, EDIT_KEEP, .obstacle = OBSTACLE_NONE});
    assert_int_equal(fixture_ask(&fixture, &query)->cost, 4000);
    world_release(untouched);
    fixture_close(&fixture);
}

static void origins_may_be_anywhere(void **state) {
    (void)state;
    struct tiles tiles = tiles_of("..r../...../");
    tiles.bounds.x = -2;
    tiles.bounds.y = INT32_MAX - 1;
    struct fixture fixture;
    fixture_open(&fixture, tiles, WALKER);
    struct query query = trip(AT(-2, INT32_MAX - 1), AT(2, INT32_MAX - 1), WALKER);
    query.explosives = true;
    query.avoid = query.stop_at = PLACES({-2, INT32_MAX, 5, 1});
    assert_points(&fixture_ask(&fixture, &query)->path, "-2,2147483646 2,2147483646");
    assert_points(&fixture_ask(&fixture, &query)->obstacles, "0,2147483646");
    query.to.x = 3;
    assert_non_null(
        strstr(fixture_ask(&fixture, &query)->problem.message, "to: 3,2147483646 is outside"));
    fixture_close(&fixture);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const struct profile TYPO = {
        .size = 1, .moves = 8, .own_count = 1, .own = {{"raod", {1, 1}}}};
    const struct {
        struct query query;
        const char *words;
    } mistakes[] = {
        {{TRIP(-1, 0, 0, 0)}, "from: -1,0"},
        {{TRIP(0, 0, 1, 4)}, "to: 1,4"},
        {{.kind = QUERY_FIND}, "to or targets"},
        {{TRIP(0, 0, 1, 1), .targets = PLACES({0, 0, 1, 1})}, "to and targets"},
        {{.targets = PLACES({0, 0, 1, 1}, {4, 0, 2, 1})}, "targets[1]"},
        {{TRIP(0, 0, 1, 1), .avoid = PLACES({0, 0, 0, 1})}, "avoid[0]"},
        {{TRIP(0, 0, 1, 1), .stop_at = PLACES({1, 1, INT32_MAX, 1})}, "stop_at[0]"},
        {{TRIP(0, 0, 1, 1), .next_to = true, .has_range = true}, "next_to and range"},
        {{TRIP(0, 0, 1, 1), .sight = true}, "sight needs a range"},
        {{TRIP(0, 0, 1, 1), .seek = true}, "seek needs a max_steps"},
        {{TRIP(0, 0, 1, 1), .range = -1, .has_range = true}, "range: -1"},
        {{TRIP(0, 0, 1, 1), .profile = &TYPO}, "'raod'"},
        {{.kind = QUERY_FLEE, .has_range = true}, "threats"},
        {{.kind = QUERY_COSTS, .sources = PLACES({0, 0, 2, 1})}, "sources[0]"},
        {{.kind = QUERY_FIELD, .targets = PLACES({0, 0, 1, 1}), .has_rect = true}, "rect"},
    };
    struct fixture fixture;
    fixture_open(&fixture, tiles_of("...../...../"), NULL);
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const struct answer *answer = fixture_ask(&fixture, &mistakes[i].query);
        assert_int_equal(answer->outcome, OUTCOME_ERROR);
        if (!strstr(answer->problem.message, mistakes[i].words))
            fail_msg("no '%s' in '%s'", mistakes[i].words, answer->problem.message);
    }
    fixture_close(&fixture);
}

// Counted in units of work, which don't depend on the machine.
static void work_follows_the_question_and_not_the_map(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct fixture fixture;
    fixture_open(&fixture, random_tiles(&seed, 1024, 1024, "@", 300), NULL);
    fixture_edit(&fixture, (struct edit){{490, 480, 40, 40}, TERRAIN_OPEN, .obstacle = EDIT_KEEP});
    fixture_edit(&fixture, (struct edit){{510, 0, 1, 1020}, EDIT_KEEP, .obstacle = OBSTACLE_SOLID});
    for (int four_way = 0; four_way <= 1; four_way++) {
        struct query query = trip(AT(500, 500), AT(520, 500), four_way ? WESTWARD : WALKER);
        query.has_max_steps = true;
        query.max_steps = 36;
        assert_int_equal(fixture_ask(&fixture, &query)->reason, REASON_TOO_FAR);
        assert_in_range(fixture_ask(&fixture, &query)->work, 1, 36 * 36);
    }
    fixture_edit(&fixture, (struct edit){{510, 1020, 1, 4}, EDIT_KEEP, .obstacle = OBSTACLE_SOLID});
    struct query query = trip(AT(500, 500), AT(520, 500), WALKER);
    assert_int_equal(fixture_ask(&fixture, &query)->reason, REASON_UNREACHABLE);
    assert_in_range(fixture_ask(&fixture, &query)->work, 0, 5);
    query.nearest = true;
    query.direct = DIRECT_NEVER;
    assert_points(&fixture_ask(&fixture, &query)->path, "500,500 509,500");
    assert_in_range(fixture_ask(&fixture, &query)->work, 1, 200);

    query = (struct query){QUERY_REACH, .from = {500, 500}, .max_cost = UINT64_MAX};
    assert_int_equal(fixture_ask(&fixture, &query)->problem.code, PROBLEM_TOO_LARGE);
    fixture_close(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_that_are_equal_or_blocked),
        cmocka_unit_test(corners_are_never_cut),
        cmocka_unit_test(shortcuts_mind_costs),
        cmocka_unit_test(smoothing_bends_at_corners_that_the_grid_route_passes),
        cmocka_unit_test(ties_follow_one_rule),
        cmocka_unit_test(limits_are_not_mistaken_for_walls),
        cmocka_unit_test(seeking_arrives_even_where_lines_always_win),
        cmocka_unit_test(many_areas_to_stop_at_take_many_slices),
        cmocka_unit_test(stuck_units_get_out_the_near_way),
        cmocka_unit_test(obstacles_come_in_the_order_met),
        cmocka_unit_test(each_edit_shows_at_once_and_in_its_world_alone),
        cmocka_unit_test(origins_may_be_anywhere),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(work_follows_the_question_and_not_the_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
