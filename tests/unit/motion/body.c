// Contact between bodies, against the figures of the rules, and the index that finds the pairs.
#include "tests/support/testing.h"

#include <math.h>

#include "client/motion/body.h"
#include "client/motion/spatial_hash.h"
#include "common/base/random.h"

static const struct vector EAST_WARD = {ONE, 0}, SOUTH_WARD = {0, ONE};

// At rest, with a mass of 100. The centre is in world units.
static struct rigid_body body_at(struct body_shape shape, double x, double y,
                                 struct vector forward) {
    return (struct rigid_body){.shape = shape,
                               .centre = {llround(x * 8192), llround(y * 8192)},
                               .forward = forward,
                               .weight = 100 * ONE};
}

static double in_world_units(int64_t length) {
    return (double)length / 8192;
}

static void square_roots_round_down(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        int64_t value = (int64_t)(random_next(&seed) >> (2 + i % 62)), root = square_root(value);
        assert_true(root * root <= value && value < (root + 1) * (root + 1));
    }
}

static void shapes_follow_the_table(void **state) {
    (void)state;
    assert_float_equal((double)shape_stretch(3, 10) / ONE, 0.538, 0.001);
    assert_int_equal(shape_stretch(6, 20), shape_stretch(10, 3));
    assert_int_equal(shape_of(3, 10, 3).half_width, 8 * WORLD_UNIT);
    assert_int_equal(shape_of(3, 10, 3).half_length, 36 * WORLD_UNIT);
    assert_int_equal(shape_of(6, 20, 5).half_width, 20 * WORLD_UNIT);
    assert_int_equal(shape_of(6, 20, 5).half_length, 76 * WORLD_UNIT);
    assert_int_equal(shape_of(6, 20, 5).radius, 20 * WORLD_UNIT);
    assert_true(shape_of(4, 5, 1).elongated);
    assert_false(shape_of(5, 6, 1).elongated);
    assert_false(shape_of(9, 11, 1).elongated);
}

static void touching_is_a_collision(void **state) {
    (void)state;
    struct body_shape ship = shape_of(3, 10, 3), crate = shape_of(3, 3, 3);
    struct rigid_body a = body_at(ship, 0, 0, EAST_WARD);
    const struct {
        struct rigid_body other;
        bool collides;
    } cases[] = {
        {body_at(ship, 72, 0, EAST_WARD), true},      {body_at(ship, 72.01, 0, EAST_WARD), false},
        {body_at(ship, 0, 16, EAST_WARD), true},      {body_at(ship, 0, 16.01, EAST_WARD), false},
        {body_at(ship, 72, 16, EAST_WARD), true},     {body_at(ship, 44, 44, SOUTH_WARD), true},
        {body_at(ship, 44.01, 0, SOUTH_WARD), false}, {body_at(crate, 44, 0, EAST_WARD), true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(bodies_collide(&a, &cases[i].other), cases[i].collides);
        assert_int_equal(bodies_collide(&cases[i].other, &a), cases[i].collides);
    }
    struct rigid_body b = body_at(crate, 0, 0, EAST_WARD), c = body_at(crate, 24, 0, EAST_WARD);
    assert_true(bodies_collide(&b, &c));
    c = body_at(crate, 17, 17, EAST_WARD); // as squares they would overlap
    assert_false(bodies_collide(&b, &c));
}

static void abreast_each_moves_as_in_the_example(void **state) {
    (void)state;
    struct rigid_body a = body_at(shape_of(6, 20, 5), 0, 0, EAST_WARD);
    struct rigid_body b = body_at(shape_of(6, 20, 5), 0, 30, EAST_WARD);
    struct vector on_a, on_b;
    assert_true(bodies_push(&a, &b, false, &on_a, &on_b));
    assert_float_equal(in_world_units(on_a.y), -2.519, 0.002);
    assert_float_equal(in_world_units(on_b.y), 2.519, 0.002);
    assert_int_equal(on_a.x, 0);

    // They may overlap up to 20 apart, so the depth is the least: 0.499 of push and 0.5 of slide.
    assert_true(bodies_push(&a, &b, true, &on_a, &on_b));
    assert_float_equal(in_world_units(on_b.y), 0.998, 0.002);

    b.weight *= 9;
    assert_true(bodies_push(&a, &b, false, &on_a, &on_b));
    assert_float_equal(in_world_units(on_a.y), -4.531, 0.002);
    assert_float_equal(in_world_units(on_b.y), 0.504, 0.002);
}

static void separation_keeps_a_gap(void **state) {
    (void)state;
    struct rigid_body a = body_at(shape_of(3, 3, 3), 0, 0, EAST_WARD), b = a;
    struct vector on_a, on_b;
    b.centre.y = 32 * WORLD_UNIT;
    assert_false(bodies_push(&a, &b, false, &on_a, &on_b));
    b.separation = 8 * WORLD_UNIT;
    assert_true(bodies_push(&a, &b, false, &on_a, &on_b));
    assert_true(on_a.y < 0 && on_b.y > 0);
    b.centre.y++;
    assert_false(bodies_push(&a, &b, false, &on_a, &on_b));
}

static struct rigid_body random_body(uint64_t *seed) {
    struct vector forward = {random_between(seed, 1, 99), random_between(seed, -99, 99)};
    struct body_shape shape = shape_of(random_between(seed, 1, 12), random_between(seed, 1, 20),
                                       random_between(seed, 1, 9));
    struct rigid_body body = body_at(shape, random_between(seed, 0, 150),
                                     random_between(seed, 0, 150), vector_direction(forward));
    body.separation = random_between(seed, 0, 1) * ONE;
    return body;
}

static void nothing_pushes_from_beyond_its_reach(void **state) {
    (void)state;
    uint64_t seed = 2;
    int pushes = 0;
    for (int i = 0; i < 100000; i++) {
        struct rigid_body a = random_body(&seed), b = random_body(&seed);
        struct vector on_a, on_b;
        if (bodies_push(&a, &b, i % 2, &on_a, &on_b)) {
            pushes++;
            assert_true(vector_distance(a.centre, b.centre) <= body_reach(&a) + body_reach(&b));
        }
    }
    assert_in_range(pushes, 20000, 80000);
}

static void the_index_finds_what_a_scan_finds(void **state) {
    (void)state;
    enum { MOST = 300 };
    uint64_t seed = 3;
    struct spatial_hash index = {0};
    assert_true(spatial_hash_reserve(&index, MOST));
    for (int round = 0; round < 300; round++) {
        struct vector centres[MOST] = {0};
        int64_t radii[MOST] = {0};
        int count = random_between(&seed, 1, round % 2 ? 5 : MOST), times_found[MOST] = {0};
        for (int i = 0; i < count; i++) {
            centres[i] = (struct vector){random_between(&seed, 0, 60 * ONE),
                                         random_between(&seed, 0, 60 * ONE)};
            radii[i] = random_between(&seed, 0, 20 * ONE);
            spatial_hash_add(&index, centres[i], radii[i], (uint32_t)i);
        }
        spatial_hash_build(&index, random_between(&seed, 0, 9 * ONE));
        spatial_hash_find(&index, centres[0], radii[0], radii[0]);
        for (size_t i = 0; i < index.found.count; i++)
            times_found[index.found.items[i]]++;
        for (int i = 0; i < count; i++) {
            int64_t square = vector_square(vector_sub(centres[i], centres[0]));
            int64_t reach = radii[0] + radii[i];
            assert_int_equal(times_found[i], radii[i] <= radii[0] && square <= reach * reach);
        }
    }
    spatial_hash_free(&index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(square_roots_round_down),
        cmocka_unit_test(shapes_follow_the_table),
        cmocka_unit_test(touching_is_a_collision),
        cmocka_unit_test(abreast_each_moves_as_in_the_example),
        cmocka_unit_test(separation_keeps_a_gap),
        cmocka_unit_test(nothing_pushes_from_beyond_its_reach),
        cmocka_unit_test(the_index_finds_what_a_scan_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
