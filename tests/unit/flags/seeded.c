// Random worlds, edited and asked both as flag maps and as the plain reference.
#include "tests/support/testing.h"

#include "common/base/random.h"
#include "common/flags/answer.h"
#include "tests/unit/flags/reference.h"

enum { WORLDS = 36, MARGIN = 8 };

struct flag_trial {
    uint64_t seed;
    struct flag_reference reference;
    struct rect area; // where edits and queries are anchored
    struct flag_map *map;
    struct flag_answer answer, portable_answer;
    struct problem problem;
};

static struct flag_trial trial;

static int32_t pick(int32_t low, int32_t high) {
    return random_between(&trial.seed, low, high);
}

static bool one_in(int32_t count) {
    return pick(1, count) == 1;
}

static uint32_t few_flags(void) {
    return 1U << pick(0, 31) | 1U << pick(0, 17);
}

// At most `radius` from `centre`.
static struct rect pick_place(struct rect centre, int32_t radius) {
    struct rect within = rect_overlap(rect_grown(centre, radius), trial.area);
    struct rect place;
    place.x = within.x + pick(0, within.width - 1);
    place.y = within.y + pick(0, within.height - 1);
    place.width = one_in(2) ? 1 : pick(2, 5);
    place.height = one_in(2) ? 1 : pick(2, 5);
    return place;
}

static struct flag_edit pick_edit(void) {
    struct flag_edit edit = flag_edit_of(one_in(2) ? FLAG_EDIT_WALL : pick(0, FLAG_EDIT_SET));
    edit.level = trial.reference.level;
    edit.area = pick_place(trial.area, 0);
    edit.shape = one_in(2) ? 0 : pick(1, 5);
    edit.angle = pick(0, 3);
    edit.mask = few_flags();
    edit.add = !one_in(8);
    edit.block_range = one_in(2);
    edit.break_route = one_in(2);
    if (one_in(150))
        edit.kind = FLAG_EDIT_ZONE, edit.add = one_in(2);
    return edit;
}

static void apply(const struct flag_edit *edits, size_t count) {
    struct flag_map *next = flag_map_edit(trial.map, edits, count, &trial.problem);
    assert_non_null(next);
    flag_map_release(trial.map);
    trial.map = next;
    for (size_t i = 0; i < count; i++)
        flag_reference_edit(&trial.reference, &edits[i]);
}

// Open ground, or water under a roof, so that every strategy has somewhere to go.
static void lay_ground(bool is_flooded) {
    struct flag_edits edits = {0};
    struct flag_edit edit = flag_edit_of(is_flooded ? FLAG_EDIT_FLAGS : FLAG_EDIT_ZONE);
    edit.level = trial.reference.level;
    for (int32_t z = 0; z < trial.area.height; z += is_flooded ? 1 : ZONE_SIDE)
        for (int32_t x = 0; x < trial.area.width; x += is_flooded ? 1 : ZONE_SIDE) {
            edit.area = (struct rect){trial.area.x + x, trial.area.y + z, 1, 1};
            edit.mask = FLAG_ROOF | (x < trial.area.width / 2 ? FLAG_FLOOR : 0);
            assert_true(ARRAY_PUSH(&edits, edit));
        }
    apply(edits.items, edits.count);
    ARRAY_FREE(&edits);
}

// In turn: at the origin, at the far corner, and where the tree's largest nodes meet.
static void start_world(int number) {
    static const int32_t CORNERS[] = {0, FLAG_MAP_SIDE - REFERENCE_SIDE, 4000};
    static const int EDITS[] = {20, 1000, 5000, 16000};
    int32_t corner = CORNERS[number % 3];
    trial = (struct flag_trial){.seed = (uint64_t)number};
    trial.reference.corner = (struct point){corner, corner};
    trial.reference.level = pick(0, FLAG_LEVELS - 1);
    int32_t first = corner ? corner + MARGIN : 0;
    int32_t end = corner + REFERENCE_SIDE - (number % 3 == 1 ? 0 : MARGIN);
    trial.area = (struct rect){first, first, end - first, end - first};
    trial.map = flag_map_new(NULL, NULL, &trial.problem);
    trial.portable_answer.search = flag_search_new();
    flag_search_use_portable_code(trial.portable_answer.search);
    lay_ground(number % 5 == 4);
    for (int left = EDITS[number % 4]; left > 0; left -= 20) {
        struct flag_edit edits[20];
        for (size_t i = 0; i < COUNT_OF(edits); i++)
            edits[i] = pick_edit();
        apply(edits, COUNT_OF(edits));
    }
}

static void for_each_world(int cases, void (*check)(void)) {
    for (int world = 0; world < WORLDS; world++) {
        start_world(world);
        for (int i = 0; i < cases; i++)
            check();
        flag_map_release(trial.map);
        flag_answer_free(&trial.answer);
        flag_answer_free(&trial.portable_answer);
    }
}

static struct flag_query pick_query(enum flag_query_kind kind, int32_t radius) {
    struct flag_query query = flag_query_of(kind);
    query.level = trial.reference.level;
    query.src = pick_place(trial.area, 0);
    query.dest = pick_place(rect_of_point(anchor_of(query.src)), radius);
    query.angle = pick(0, 3);
    query.shape = one_in(2) ? pick(-2, 0) : pick(0, 22);
    query.block_access = one_in(2) ? 0 : pick(0, 15);
    query.collision = one_in(2) ? COLLISION_NORMAL : pick(0, COLLISION_COUNT - 1);
    query.extra = kind != FLAG_QUERY_FIND && one_in(2) ? few_flags() : 0;
    return query;
}

static const struct flag_answer *ask(const struct flag_query *query) {
    assert_true(flag_answer_fill(&trial.answer, trial.map, query, &trial.problem));
    return &trial.answer;
}

static void assert_tiles(const struct flag_answer *answer, const struct point *tiles,
                         size_t count) {
    assert_int_equal(answer->tiles.count, count);
    assert_memory_equal(answer->tiles.items, tiles, count * sizeof *tiles);
}

static void check_every_tile(void) {
    const struct flag_reference *reference = &trial.reference;
    struct flag_query query = flag_query_of(FLAG_QUERY_FLAGS_AT);
    query.level = reference->level;
    for (int i = 0; i < REFERENCE_SIDE * REFERENCE_SIDE; i++) {
        int x = query.src.x = reference->corner.x + i % REFERENCE_SIDE;
        int z = query.src.y = reference->corner.y + i / REFERENCE_SIDE;
        assert_int_equal(ask(&query)->number, flag_reference_word(reference, x, z));
        assert_int_equal(trial.answer.allocated, flag_reference_allocated(reference, x, z));
    }
}

static void check_step_and_reach(void) {
    struct flag_query query = pick_query(FLAG_QUERY_STEP, 4);
    int x = query.src.x, z = query.src.y;
    query.offset.x = pick(-1, 1);
    query.offset.y = one_in(20) ? 2 : pick(-1, 1);
    assert_int_equal(ask(&query)->yes, flag_reference_step(&trial.reference, &query, x, z,
                                                           query.offset.x, query.offset.y));
    query.kind = FLAG_QUERY_REACHED;
    assert_int_equal(ask(&query)->yes, flag_reference_reached(&trial.reference, &query, x, z));
}

static void check_line(void) {
    bool is_sight = one_in(2);
    struct flag_query query =
        pick_query(is_sight ? FLAG_QUERY_SIGHT : FLAG_QUERY_WALK_LINE, one_in(4) ? 200 : 8);
    query.symmetric = one_in(3);
    query.stop_at_void = one_in(3);
    struct points there = {0}, back = {0};
    bool clear = flag_reference_line(&trial.reference, &query, query.src, query.dest, &there) &&
                 (!query.symmetric ||
                  flag_reference_line(&trial.reference, &query, query.dest, query.src, &back));
    assert_int_equal(ask(&query)->yes, clear);
    query.kind = is_sight ? FLAG_QUERY_SIGHT_TILES : FLAG_QUERY_WALK_TILES;
    assert_tiles(ask(&query), there.items, clear ? there.count : 0);
    ARRAY_FREE(&there);
    ARRAY_FREE(&back);
}

static int outcomes[ROUTE_OUTCOME_COUNT], cut_routes;

static void check_route(void) {
    static const int32_t RADII[] = {6, 25, 76};
    struct flag_query query = pick_query(FLAG_QUERY_FIND, RADII[pick(0, 2)]);
    query.move_near = !one_in(5);
    query.max_waypoints = one_in(4) ? pick(0, 4) : MAX_WAYPOINTS;
    if (one_in(12))
        query.src.width = one_in(2) ? pick(6, 62) : pick(63, 67);
    struct flag_route expected;
    flag_reference_find(&trial.reference, &query, &expected);
    outcomes[expected.outcome]++;
    cut_routes += expected.cut;
    assert_true(flag_answer_fill(&trial.portable_answer, trial.map, &query, &trial.problem));
    const struct flag_answer *answers[] = {ask(&query), &trial.portable_answer};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        assert_int_equal(answers[i]->outcome, expected.outcome);
        assert_int_equal(answers[i]->cut, expected.cut);
        assert_tiles(answers[i], expected.waypoints, expected.count);
    }
}

static void edits_leave_the_same_words(void **state) {
    (void)state;
    for_each_world(1, check_every_tile);
}

static void steps_and_reach_agree(void **state) {
    (void)state;
    for_each_world(10000, check_step_and_reach);
}

static void lines_agree(void **state) {
    (void)state;
    for_each_world(2000, check_line);
}

static void routes_agree_tie_for_tie_on_both_instruction_sets(void **state) {
    (void)state;
    for_each_world(100, check_route);
    for (int i = 0; i < ROUTE_OUTCOME_COUNT; i++)
        assert_true(outcomes[i] > 300);
    assert_true(cut_routes > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_leave_the_same_words),
        cmocka_unit_test(steps_and_reach_agree),
        cmocka_unit_test(lines_agree),
        cmocka_unit_test(routes_agree_tie_for_tie_on_both_instruction_sets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
