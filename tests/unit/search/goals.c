// Every kind of goal and option against brute force, on seeded random maps and worlds. The
// second half of each world's trials are among objects.
#include <math.h>

#include "tests/unit/search/fixture.h"

struct trial {
    struct fixture *fixture;
    const struct reference *reference;
    uint64_t *seed;
    struct query query;    // with a profile, and a start where the unit can stand
    const uint64_t *least; // from there
};

static void run_trials(uint64_t seed, int count, void (*check)(struct trial *)) {
    static const size_t PROFILES[] = {0, 1, 2, 3, 5, 9};
    for (size_t i = 0; i < COUNT_OF(PROFILES); i++) {
        const struct profile *profile = test_profile(PROFILES[i]);
        struct fixture fixture;
        fixture_open(&fixture, random_tiles(&seed, 76, 67, i ? "@@@==~rW" : "@@r", 34), profile);
        for (int round = 0; round < count; round++) {
            if (round % 5 == 4)
                fixture_edit(&fixture, random_edit(&seed, &fixture.tiles));
            struct query query = {.profile = profile, .explosives = round % 2};
            if (round >= count / 2) {
                for (int edits = round == count / 2 ? 20 : 1; edits; edits--)
                    fixture_edit(&fixture, random_object_edit(&seed, &fixture.tiles));
                fixture_pick_team(&fixture, &seed, &query);
            }
            struct reference reference;
            fixture_reference(&fixture, &query, &reference);
            do
                query.from = random_position(&seed, &reference);
            while (!reference_stands(&reference, query.from));
            uint64_t *least = reference_costs(&reference, &query.from, 1, false);
            struct trial trial = {&fixture, &reference, &seed, query, least};
            check(&trial);
            free(least);
            reference_free(&reference);
        }
        fixture_close(&fixture);
    }
}

static struct places random_places(struct trial *trial, struct rect *rects, size_t count,
                                   int32_t longest) {
    for (size_t i = 0; i < count; i++) {
        rects[i].width = random_between(trial->seed, 1, longest);
        rects[i].height = random_between(trial->seed, 1, longest);
        rects[i].x = random_between(trial->seed, 0, trial->reference->width - rects[i].width);
        rects[i].y = random_between(trial->seed, 0, trial->reference->height - rects[i].height);
    }
    return (struct places){rects, count};
}

static struct rect footprint(const struct reference *reference, struct point at) {
    return (struct rect){at.x, at.y, reference->size, reference->size};
}

static int32_t distance(const struct reference *reference, struct point at, struct rect target) {
    struct point gap = rect_gap(footprint(reference, at), target);
    return MAX(gap.x, gap.y);
}

// Between any pair of closest tiles.
static bool sees(const struct tiles *tiles, struct rect a, struct rect b) {
    struct point gap = rect_gap(a, b);
    struct rect both = rect_around(a, b);
    for (int32_t i = 0; i < a.width * a.height * b.width * b.height; i++) {
        int32_t in_a = i % (a.width * a.height), in_b = i / (a.width * a.height);
        struct point from = {a.x + in_a % a.width, a.y + in_a / a.width};
        struct point to = {b.x + in_b % b.width, b.y + in_b / b.width};
        bool clear = abs(from.x - to.x) == gap.x && abs(from.y - to.y) == gap.y;
        for (int32_t j = 0; clear && j < both.width * both.height; j++) {
            struct point at = {both.x + j % both.width, both.y + j / both.width};
            uint8_t tile = tiles->cells[at.y * tiles->bounds.width + at.x];
            clear = !reference_sweeps(from, to, at) || rect_contains(a, at) ||
                    rect_contains(b, at) ||
                    (tile_terrain(tile) != TERRAIN_WALL && !tile_obstacle(tile));
        }
        if (clear)
            return true;
    }
    return false;
}

static bool reaches(const struct trial *trial, struct point at, struct rect target) {
    const struct query *query = &trial->query;
    struct point gap = rect_gap(footprint(trial->reference, at), target);
    if (query->next_to)
        return trial->reference->diagonals ? MAX(gap.x, gap.y) == 1 : gap.x + gap.y == 1;
    return MAX(gap.x, gap.y) <= query->range &&
           (!query->sight || sees(&trial->fixture->tiles, footprint(trial->reference, at), target));
}

static bool is_goal(const struct trial *trial, struct point at) {
    const struct query *query = &trial->query;
    bool goal = query->kind == QUERY_FLEE;
    for (size_t i = 0; i < query->threats.count; i++)
        goal &= distance(trial->reference, at, query->threats.items[i]) > query->range;
    for (size_t i = 0; i < query->targets.count && !goal; i++)
        goal = reaches(trial, at, query->targets.items[i]);
    return goal;
}

static void expect_cheapest(struct trial *trial) {
    uint64_t least = NO_ROUTE;
    bool standable = trial->query.kind == QUERY_FLEE;
    for (size_t i = 0; i < reference_area(trial->reference); i++) {
        struct point at = reference_point(trial->reference, i);
        if (reference_stands(trial->reference, at) && is_goal(trial, at)) {
            standable = true;
            least = MIN(least, trial->least[i]);
        }
    }
    const struct answer *answer = fixture_ask(trial->fixture, &trial->query);
    if (least == NO_ROUTE) {
        assert_int_equal(answer->reason, standable ? REASON_UNREACHABLE : REASON_BLOCKED_GOAL);
        assert_int_equal(answer->stage, STAGE_REGION);
        return;
    }
    assert_int_equal(answer->outcome, OUTCOME_OK);
    assert_walkable(trial->reference, answer, trial->query.from);
    assert_int_equal(answer->cost, least);
    assert_true(is_goal(trial, last_of(&answer->path)));
    for (int32_t i = 0; i <= answer->target; i++)
        assert_int_equal(reaches(trial, last_of(&answer->path), trial->query.targets.items[i]),
                         i == answer->target);
    assert_int_equal(answer->target >= 0, trial->query.kind == QUERY_FIND);
}

static void check_targets(struct trial *trial) {
    struct rect rects[40];
    size_t count = random_next(trial->seed) % 6 ? 1 + random_next(trial->seed) % 3 : 40;
    struct query *query = &trial->query;
    query->targets = random_places(trial, rects, count, 3);
    expect_cheapest(trial);
    query->next_to = true;
    expect_cheapest(trial);
    query->next_to = false;
    query->has_range = true;
    query->range = random_between(trial->seed, 0, 7);
    expect_cheapest(trial);
    query->sight = true;
    query->targets.count = MIN(count, 3);
    expect_cheapest(trial);
}

static void check_flee(struct trial *trial) {
    struct rect threats[4];
    trial->query.kind = QUERY_FLEE;
    trial->query.threats = random_places(trial, threats, COUNT_OF(threats), 1);
    threats[0] = rect_of_point(trial->query.from);
    trial->query.has_range = true;
    trial->query.range = random_between(trial->seed, 0, 35);
    expect_cheapest(trial);
}

static void check_nearest(struct trial *trial) {
    struct rect rects[2];
    struct query *query = &trial->query;
    struct places targets = random_places(trial, rects, 2, 2);
    query->nearest = true;
    query->has_to = random_next(trial->seed) % 3;
    query->to = (struct point){rects[0].x, rects[0].y};
    query->targets = query->has_to ? (struct places){0} : targets;
    int32_t closest = INT32_MAX;
    uint64_t least = NO_ROUTE;
    for (size_t i = 0; i < 2 * reference_area(trial->reference); i++) {
        struct point at = reference_point(trial->reference, i / 2);
        struct point gap = query->has_to ? rect_gap(rect_of_point(at), rect_of_point(query->to))
                                         : rect_gap(footprint(trial->reference, at), rects[i % 2]);
        int32_t square = gap.x * gap.x + gap.y * gap.y;
        if (trial->least[i / 2] == NO_ROUTE || square > closest)
            continue;
        least = square < closest ? trial->least[i / 2] : MIN(least, trial->least[i / 2]);
        closest = square;
    }
    const struct answer *answer = fixture_ask(trial->fixture, query);
    assert_int_equal(answer->outcome, closest ? OUTCOME_PARTIAL : OUTCOME_OK);
    assert_int_equal(answer->reason, closest ? REASON_NEAREST : REASON_NONE);
    assert_walkable(trial->reference, answer, query->from);
    assert_int_equal(answer->cost, least);
}

// Asks for a plain route, as tiles, and keeps them. False if there is none.
static bool plain_route(struct trial *trial, struct points *tiles) {
    trial->query.to = random_position(trial->seed, trial->reference);
    trial->query.has_to = true;
    trial->query.shape = SHAPE_TILES;
    const struct answer *answer = fixture_ask(trial->fixture, &trial->query);
    for (size_t i = 0; answer->outcome == OUTCOME_OK && i < answer->path.count; i++)
        assert_true(ARRAY_PUSH(tiles, answer->path.items[i]));
    return tiles->count;
}

static void expect_prefix(struct trial *trial, const struct points *whole, int64_t steps,
                          enum reason reason) {
    const struct answer *answer = fixture_ask(trial->fixture, &trial->query);
    assert_int_equal(answer->reason, reason);
    assert_int_equal(answer->outcome, reason ? OUTCOME_PARTIAL : OUTCOME_OK);
    assert_int_equal(assert_walkable(trial->reference, answer, trial->query.from), steps);
    assert_memory_equal(answer->path.items, whole->items,
                        answer->path.count * sizeof(struct point));
}

static void check_cuts(struct trial *trial) {
    struct points whole = {0};
    if (!plain_route(trial, &whole))
        return;
    struct query *query = &trial->query;
    int64_t steps = (int64_t)whole.count - 1;
    query->has_max_steps = true;
    query->max_steps = steps;
    expect_prefix(trial, &whole, steps, REASON_NONE);
    query->drop_last = true;
    expect_prefix(trial, &whole, MAX(steps - 1, 0), REASON_NONE);
    query->drop_last = false;

    struct rect area;
    query->stop_at = random_places(trial, &area, 1, 40);
    int64_t inside = 0;
    while (inside < steps && distance(trial->reference, whole.items[inside], area) > 0)
        inside++;
    inside = inside ? inside : steps;
    expect_prefix(trial, &whole, inside, inside < steps ? REASON_STOPPED : REASON_NONE);
    query->stop_at.count = 0;

    if (steps > 1) {
        query->max_steps = random_between(trial->seed, 1, (int32_t)steps - 1);
        assert_int_equal(fixture_ask(trial->fixture, query)->reason, REASON_TOO_FAR);
        query->seek = true;
        expect_prefix(trial, &whole, query->max_steps, REASON_SEEK);
    }
    ARRAY_FREE(&whole);
}

static void check_avoid(struct trial *trial) {
    struct rect rects[5];
    struct query *query = &trial->query;
    query->avoid = random_places(trial, rects, COUNT_OF(rects), 20);
    query->to = random_position(trial->seed, trial->reference);
    query->has_to = true;
    struct reference avoiding;
    fixture_reference(trial->fixture, query, &avoiding);
    for (size_t i = 0; i < reference_area(&avoiding) * COUNT_OF(rects); i++)
        if (!distance(&avoiding, reference_point(&avoiding, i / COUNT_OF(rects)),
                      rects[i % COUNT_OF(rects)]))
            avoiding.entry[i / COUNT_OF(rects)].straight = 0;
    uint64_t *least = reference_costs(&avoiding, &query->from, 1, false);
    const struct answer *answer = fixture_ask(trial->fixture, query);
    assert_int_equal(answer->outcome ? NO_ROUTE : answer->cost,
                     least[reference_index(&avoiding, query->to)]);
    query->avoid.count = 0;
    answer = fixture_ask(trial->fixture, query);
    assert_int_equal(answer->outcome ? NO_ROUTE : answer->cost,
                     trial->least[reference_index(&avoiding, query->to)]);
    free(least);
    reference_free(&avoiding);
}

static double walking_cost(const struct reference *reference, const struct points *path) {
    double total = 0;
    for (size_t i = 1; i < path->count; i++) {
        struct point a = path->items[i - 1], b = path->items[i];
        int32_t samples = 200 * steps_between(a, b);
        for (int32_t j = 0; j < samples; j++) {
            double t = (j + 0.5) / samples;
            struct point at = {(int32_t)lround(a.x + t * (b.x - a.x)),
                               (int32_t)lround(a.y + t * (b.y - a.y))};
            total += reference->entry[reference_index(reference, at)].straight *
                     hypot(b.x - a.x, b.y - a.y) / samples;
        }
    }
    return total;
}

static void expect_obstacles(const struct trial *trial, const struct answer *answer) {
    const struct reference *reference = trial->reference;
    size_t *first_segment = calloc(reference_area(reference), sizeof *first_segment),
           count = 0; // 1 + its number
    for (size_t segment = 0; segment < answer->path.count; segment++) {
        for (size_t i = 0; i < reference_area(reference); i++) {
            struct point at = reference_point(reference, i);
            if (!reference_sweeps(answer->path.items[segment ? segment - 1 : 0],
                                  answer->path.items[segment], at))
                continue;
            for (int32_t j = 0; j < reference->size * reference->size; j++) {
                size_t tile = reference_index(
                    reference, AT(at.x + j % reference->size, at.y + j / reference->size));
                if (tile_obstacle(trial->fixture->tiles.cells[tile]) && !first_segment[tile]) {
                    first_segment[tile] = 1 + segment;
                    count++;
                }
            }
        }
    }
    assert_int_equal(answer->obstacles.count, count);
    for (size_t i = 0, segment = 1; i < count; i++) {
        size_t *met = &first_segment[reference_index(reference, answer->obstacles.items[i])];
        assert_true(*met >= segment);
        segment = *met;
        *met = 0;
    }
    free(first_segment);
}

static void check_shapes(struct trial *trial) {
    struct points tiles = {0};
    if (!plain_route(trial, &tiles))
        return;
    trial->query.shape = SHAPE_CORNERS;
    expect_obstacles(trial, fixture_ask(trial->fixture, &trial->query));
    trial->query.shape = SHAPE_SMOOTH;
    const struct answer *answer = fixture_ask(trial->fixture, &trial->query);
    expect_obstacles(trial, answer);
    const struct points *path = &answer->path;
    assert_true(point_equal(path->items[0], trial->query.from));
    assert_true(point_equal(last_of(path), trial->query.to));
    for (size_t i = 1; i < path->count; i++)
        assert_true(reference_line_is_clear(trial->reference, path->items[i - 1], path->items[i]));
    assert_true(walking_cost(trial->reference, path) <=
                walking_cost(trial->reference, &tiles) * 1.002);
    ARRAY_FREE(&tiles);
}

static void check_reach_and_costs(struct trial *trial) {
    struct query *query = &trial->query;
    const struct reference *reference = trial->reference;
    query->kind = QUERY_REACH;
    query->max_cost =
        14 * (uint64_t)reference->entry[reference_index(reference, query->from)].straight;
    const struct answer *answer = fixture_ask(trial->fixture, query);
    size_t count = 0;
    for (size_t i = 0; i < reference_area(reference); i++)
        count += trial->least[i] <= query->max_cost;
    assert_int_equal(answer->reached.count, count);
    for (size_t i = 0; i < count; i++) {
        struct reached reached = answer->reached.items[i];
        assert_int_equal(reached.cost, trial->least[reference_index(reference, reached.at)]);
        assert_in_range(reached.cost, i ? answer->reached.items[i - 1].cost : 0, query->max_cost);
    }

    struct rect sources[2], targets[30];
    query->kind = QUERY_COSTS;
    query->sources = random_places(trial, sources, 2, 1);
    query->targets = random_places(trial, targets, 3 + random_next(trial->seed) % 28, 1);
    sources[1] = targets[2] = rect_of_point(query->from);
    targets[1] = targets[0];
    answer = fixture_ask(trial->fixture, query);
    assert_int_equal(answer->costs.count, 2 * query->targets.count);
    for (size_t i = 0; i < query->targets.count; i++)
        assert_int_equal(answer->costs.items[query->targets.count + i],
                         trial->least[reference_index(reference, AT(targets[i].x, targets[i].y))]);
}

static void check_field(struct trial *trial) {
    struct query query = trial->query;
    struct rect targets[2];
    query.kind = QUERY_FIELD;
    query.targets = random_places(trial, targets, 2, 3);
    query.has_range = random_next(trial->seed) % 2;
    query.range = query.has_range ? 2 : 0;
    query.has_rect = random_next(trial->seed) % 2;
    query.rect = query.has_rect ? (struct rect){9, 5, 60, 55} : trial->fixture->tiles.bounds;

    struct reference reference;
    fixture_reference(trial->fixture, &query, &reference);
    struct points goals = {0};
    for (size_t i = 0; i < 2 * reference_area(&reference); i++) {
        struct point at = reference_point(&reference, i / 2);
        if (!rect_contains(query.rect, at))
            reference.entry[i / 2].straight = 0;
        if (query.has_range ? distance(&reference, at, targets[i % 2]) <= 2
                            : rect_contains(targets[i % 2], at))
            assert_true(ARRAY_PUSH(&goals, at));
    }
    uint64_t *left = reference_costs(&reference, goals.items, goals.count, true);
    const struct answer *answer = fixture_ask(trial->fixture, &query);
    assert_int_equal(answer->directions.count, query.rect.width * query.rect.height);
    for (int32_t i = 0; i < (int32_t)answer->directions.count; i++) {
        struct point at = {query.rect.x + i % query.rect.width,
                           query.rect.y + i / query.rect.width};
        uint64_t cost = left[reference_index(&reference, at)];
        uint8_t way = answer->directions.items[i];
        if (cost == 0 || cost == NO_ROUTE) {
            assert_int_equal(way, cost ? FIELD_NO_ROUTE : FIELD_TARGET);
            continue;
        }
        assert_in_range(way, 0, DIRECTION_COUNT - 1);
        assert_int_equal(reference_step(&reference, at, way),
                         cost - left[reference_index(&reference, point_along(at, way, 1))]);
    }
    free(left);
    ARRAY_FREE(&goals);
    reference_free(&reference);
}

#define TRIALS(name, count)                                                                        \
    static void brute_force_agrees_on_##name(void **state) {                                       \
        (void)state;                                                                               \
        run_trials(count, count, check_##name);                                                    \
    }

TRIALS(targets, 30)
TRIALS(flee, 20)
TRIALS(nearest, 50)
TRIALS(cuts, 30)
TRIALS(avoid, 15)
TRIALS(shapes, 25)
TRIALS(reach_and_costs, 15)
TRIALS(field, 10)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brute_force_agrees_on_targets),
        cmocka_unit_test(brute_force_agrees_on_flee),
        cmocka_unit_test(brute_force_agrees_on_nearest),
        cmocka_unit_test(brute_force_agrees_on_cuts),
        cmocka_unit_test(brute_force_agrees_on_avoid),
        cmocka_unit_test(brute_force_agrees_on_shapes),
        cmocka_unit_test(brute_force_agrees_on_reach_and_costs),
        cmocka_unit_test(brute_force_agrees_on_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
