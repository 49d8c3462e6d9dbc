// Over random maps and the real search: whatever the search allows can be walked, and no push puts
// a unit where it can't stand.
#include "tests/support/testing.h"

#include <stdio.h>

#include "client/lib/base/convert.h"
#include "client/motion/fixed.h"
#include "common/base/random.h"
#include "common/grid/walk.h"
#include "common/search/solver.h"
#include "tests/support/arena.h"

enum { MOST_UNITS = 24 };

struct motion_trial {
    uint64_t seed;
    struct arena *arena;
    struct world *world;
    struct solver *solver;
    struct table_cache *cache;
    enum shape shape;
    size_t count;
    struct {
        wend_unit id;
        struct rules rules;
        struct point goal;
        bool has_route;
    } units[MOST_UNITS];
};

static const struct answer *search(struct motion_trial *trial, const struct query *query) {
    solver_begin(trial->solver, query, trial->world);
    const struct answer *answer;
    while (!(answer = solver_run(trial->solver, 1 << 20)))
        continue;
    assert_int_not_equal(answer->outcome, OUTCOME_ERROR);
    return answer;
}

static void route_by_search(struct arena *arena, const struct wend_query *asked,
                            struct points *path) {
    struct motion_trial *trial = arena->context;
    struct problem problem;
    struct profile profile;
    assert_true(profile_from(asked->inline_profile, &profile, &problem));
    struct query query = {.profile = &profile,
                          .explosives = asked->explosives,
                          .from = point_from(asked->from),
                          .to = point_from(asked->to),
                          .has_to = true,
                          .shape = trial->shape,
                          .direct = (enum direct)asked->direct};
    const struct answer *answer = search(trial, &query);
    for (size_t i = 0; answer->outcome == OUTCOME_OK && i < answer->path.count; i++)
        assert_true(ARRAY_PUSH(path, answer->path.items[i]));
    solver_end(trial->solver);
}

static void open_map(struct motion_trial *trial) {
    uint64_t *seed = &trial->seed;
    struct wend_motion_options options = {.struct_size = sizeof options,
                                          .ticks_per_second = random_between(seed, 1, 3) * 15,
                                          .push_limit = random_between(seed, 0, 1) * 2000,
                                          .hug_roads = random_between(seed, 0, 1),
                                          .long_bodies = random_between(seed, 0, 3),
                                          .no_overlap = random_between(seed, 0, 1)};
    struct rect bounds = {random_between(seed, -40, 40), random_between(seed, -40, 40),
                          random_between(seed, 12, 44), random_between(seed, 12, 44)};
    trial->arena = arena_random(seed, bounds, "@@@r~=", random_between(seed, 5, 35), &options);
    trial->arena->router = route_by_search;
    trial->arena->context = trial;
    trial->shape = (enum shape)random_between(seed, 0, SHAPE_COUNT - 1);

    struct problem problem;
    struct image image;
    assert_true(compile_map(&(struct compile_input){.tiles = &trial->arena->tiles}, NULL, &image,
                            &problem));
    trial->cache = table_cache_new(0);
    struct map *map = map_open(image, trial->cache, &problem);
    trial->world = world_new(map, NULL, &problem);
    map_release(map);
}

static struct point free_position(struct motion_trial *trial, const struct rules *rules) {
    struct rect bounds = trial->arena->tiles.bounds;
    struct point at;
    int tries = 50;
    do
        at = (struct point){bounds.x + random_between(&trial->seed, 0, bounds.width - 1),
                            bounds.y + random_between(&trial->seed, 0, bounds.height - 1)};
    while (!walk_can_stand(trial->arena->grid, rules, at) && --tries);
    return at;
}

static void add_unit(struct motion_trial *trial, int number, bool with_body) {
    uint64_t *seed = &trial->seed;
    struct problem problem;
    struct wend_unit_type type = {.struct_size = sizeof type};
    assert_true(wend_unit_type_preset(random_between(seed, 0, 1) ? "grunt" : "jeep", &type));
    char name[12];
    snprintf(name, sizeof name, "%d", number);
    type.name = name;
    type.speed = random_between(seed, WEND_TILE, 6 * WEND_TILE);
    type.mass = random_between(seed, 1, 1000);
    type.separation = random_between(seed, 0, 1) * WEND_TILE / 2;
    type.explosive = random_between(seed, 0, 3) == 0;
    type.push_resistant = random_between(seed, 0, 7) == 0;
    if (with_body)
        type.body = (struct wend_body){random_between(seed, 1, 9), random_between(seed, 1, 12)};
    assert_true(wend_motion_define(trial->arena->motion, &type, NULL));

    struct profile profile = BUILT_IN_PROFILES[type.boards ? 1 : 2];
    profile.size = random_between(seed, 1, 4);
    struct rules *rules = &trial->units[trial->count].rules;
    assert_true(rules_init(rules, &profile, false, &trial->arena->tiles.terrains, &problem));
    struct point from = free_position(trial, rules), to = free_position(trial, rules);
    if (!walk_can_stand(trial->arena->grid, rules, from))
        return;
    wend_unit id = arena_add(trial->arena, name, from.x, from.y);
    assert_true(wend_unit_set_shape(trial->arena->motion, id, profile.size, type.body, NULL));
    arena_move(trial->arena, id, to.x, to.y);

    struct query query = {
        .profile = &profile, .explosives = type.explosive, .from = from, .to = to, .has_to = true};
    trial->units[trial->count].has_route = search(trial, &query)->outcome == OUTCOME_OK;
    solver_end(trial->solver);
    trial->units[trial->count].goal = to;
    trial->units[trial->count++].id = id;
}

// Between positions a footprint overlaps just what it does at the positions around it.
static void assert_stands(const struct motion_trial *trial, const struct rules *rules,
                          const struct wend_unit_state *unit) {
    int64_t x = unit->centre.x - unit->size * ONE / 2, y = unit->centre.y - unit->size * ONE / 2;
    for (struct point at = {0, fixed_floor(y)}; at.y <= fixed_ceil(y); at.y++)
        for (at.x = fixed_floor(x); at.x <= fixed_ceil(x); at.x++)
            assert_true(walk_can_stand(trial->arena->grid, rules, at));
}

// Gives how many units arrived.
static size_t run_trial(struct motion_trial *trial) {
    struct arena *arena = trial->arena;
    for (bool busy = true; busy;) {
        assert_true(arena->tick < 300 * arena->rate);
        arena_tick(arena);
        busy = false;
        for (size_t i = 0; i < trial->count; i++) {
            const struct wend_unit_state *unit = wend_unit_get(arena->motion, trial->units[i].id);
            assert_stands(trial, &trial->units[i].rules, unit);
            busy = busy || unit->activity != WEND_ACTIVITY_IDLE;
        }
    }
    size_t arrived = 0;
    for (size_t i = 0; i < trial->count; i++) {
        struct wend_motion_event end = arena_last(arena, trial->units[i].id).event;
        bool has_route = trial->units[i].has_route;
        assert_int_equal(end.kind, has_route ? WEND_MOTION_ARRIVED : WEND_MOTION_NO_PATH);
        assert_true(!has_route || point_equal(point_from(end.at), trial->units[i].goal));
        arrived += has_route;
    }
    return arrived;
}

static size_t run_trials(uint64_t count, bool with_bodies) {
    size_t arrived = 0;
    struct solver *solver = solver_new();
    for (uint64_t seed = 0; seed < count; seed++) {
        struct motion_trial trial = {.seed = seed, .solver = solver};
        open_map(&trial);
        for (int i = random_between(&trial.seed, 2, MOST_UNITS); i > 0; i--)
            add_unit(&trial, i, with_bodies && i % 4);
        arrived += run_trial(&trial);
        world_release(trial.world);
        table_cache_free(trial.cache);
        arena_free(trial.arena);
    }
    solver_free(solver);
    return arrived;
}

static void every_route_can_be_walked(void **state) {
    (void)state;
    assert_true(run_trials(100, false) > 500);
}

static void pushes_neither_strand_nor_pin_a_unit(void **state) {
    (void)state;
    assert_true(run_trials(120, true) > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_route_can_be_walked),
        cmocka_unit_test(pushes_neither_strand_nor_pin_a_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
