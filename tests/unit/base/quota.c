// Whom a quota refuses, and how.
#include "common/base/quota.h"

#include "tests/support/testing.h"

enum { MIB = 1 << 20, LIMIT = 8 * MIB };

static struct quota *shared, *large, *small;
static struct problem problem;

static int set_up(void **state) {
    (void)state;
    shared = quota_new_shared(LIMIT, "all");
    large = quota_new(SIZE_MAX, "the large one", shared);
    small = quota_new(MIB, "the small one", shared);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    quota_release(large);
    quota_release(small);
    quota_release(shared);
    return 0;
}

static void expect_refusal(struct quota *quota, size_t bytes, enum problem_code code) {
    size_t before = quota_used(quota), shared_before = quota_used(shared);
    assert_false(quota_take(quota, bytes, &problem));
    assert_int_equal(problem.code, code);
    assert_int_equal(quota_used(quota), before);
    assert_int_equal(quota_used(shared), shared_before);
}

static void what_would_not_fit_alone_is_too_large(void **state) {
    (void)state;
    expect_refusal(small, MIB + 1, PROBLEM_TOO_LARGE);
    expect_refusal(large, 7 * MIB + 1, PROBLEM_TOO_LARGE);
    assert_true(quota_take(large, 7 * MIB, &problem));
    expect_refusal(large, 1, PROBLEM_TOO_LARGE);
    expect_refusal(small, SIZE_MAX, PROBLEM_TOO_LARGE);
}

static void what_others_are_in_the_way_of_is_busy(void **state) {
    (void)state;
    assert_true(quota_take(small, MIB, &problem));
    expect_refusal(large, 7 * MIB, PROBLEM_BUSY);
    expect_refusal(shared, 7 * MIB, PROBLEM_BUSY);
    quota_give(small, MIB);
    assert_true(quota_take(large, 7 * MIB, &problem));
}

static void the_reserve_serves_small_holders(void **state) {
    (void)state;
    assert_true(quota_take(large, 7 * MIB, &problem));
    assert_true(quota_take(small, MIB / 2, &problem));
    expect_refusal(small, 1, PROBLEM_BUSY);
    assert_true(quota_take(shared, MIB / 4, &problem));
}

static void an_overdraft_is_bounded_and_shows(void **state) {
    (void)state;
    assert_true(quota_take(small, MIB, &problem) && quota_check(small, &problem));
    quota_allow_overdraft(small, true);
    assert_true(quota_take(small, MIB / 4, &problem));
    expect_refusal(small, MIB / 4, PROBLEM_TOO_LARGE);
    assert_false(quota_check(small, &problem));
    quota_give(small, MIB / 2);
    assert_true(quota_check(small, &problem));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(what_would_not_fit_alone_is_too_large),
        TEST(what_others_are_in_the_way_of_is_busy),
        TEST(the_reserve_serves_small_holders),
        TEST(an_overdraft_is_bounded_and_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
