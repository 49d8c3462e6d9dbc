// The profiles that a unit type may have: a view's, and those of the service's configuration.
#include <wend/embed.h>
#include <wend/motion.h>

#include "tests/client/results.h"
#include "tests/support/scratch.h"

// The profile's diagonal is above the limit for one that is given, and so are the costs of the
// map's dear tiles.
static const char CONFIG[] = "[profile snail]\nopen = 60000\nroad = 9\n"
                             "[map costs]\nvalue other = cost\n";

static uint64_t cost_across(struct wend_client *client, struct wend_query query) {
    query.from = (struct wend_point){0, 0};
    query.to = (struct wend_point){3, 1};
    uint64_t cost = wend_ask(&query, 0)->cost;
    assert_int_equal(expect_result(client, wend_submit(client, &query), WEND_OK)->cost, cost);
    return cost;
}

TEST(a_views_profile_is_as_good_as_its_name) {
    const char *map = scratch_print("costs.csv", "1,2.5,7,1\n1,0.125,3,1\n");
    struct wend_error error = {0};
    struct wend_service *service = wend_service_start(
        SIZED(wend_service_options, &map, 1, .config = scratch_print("wendd.ini", "%s", CONFIG)),
        &error);
    assert_string_equal(error.message, "");
    struct wend_client *client = wend_service_connect(service, NULL, NULL);
    struct wend_world *world = open_world(client, "costs");
    const struct wend_profile *profile =
        wend_view_profile(wend_world_view(world, "snail", NULL, false, NULL));
    assert_int_equal(profile->cost_count, 6);
    uint64_t cost = cost_across(client, *SIZED(wend_query, .world = world, .profile = "snail"));
    assert_int_equal(
        cost_across(client, *SIZED(wend_query, .world = world, .inline_profile = profile)), cost);

    struct wend_motion *motion = wend_motion_new_on_world(world, NULL, NULL);
    const struct wend_unit_type *types[] = {
        SIZED(wend_unit_type, "named", "snail", .speed = WEND_TILE),
        SIZED(wend_unit_type, "inline", .inline_profile = profile, .speed = WEND_TILE)};
    for (size_t i = 0; i < 2; i++) {
        assert_true(wend_motion_define(motion, types[i], NULL));
        wend_unit unit =
            wend_unit_add(motion, SIZED(wend_unit_options, .type = types[i]->name), NULL);
        wend_unit_move(motion, unit, (struct wend_point){3, 1}, NULL);
        wend_motion_tick(motion);
        struct wend_query query = *wend_motion_poll(motion)->query;
        query.direct = WEND_DIRECT_CHEAPEST;
        assert_int_equal(cost_across(client, query), cost);
    }

    struct wend_cost wrong[] = {{"open", 10, 0}, {"open*2.5", 11, 0}};
    assert_null(wend_world_view(world, NULL, SIZED(wend_profile, .costs = wrong, .cost_count = 2),
                                false, &error));
    assert_contains(error.message, "open*2.5");
    wend_motion_free(motion);
    wend_client_free(client);
    wend_service_stop(service);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_views_profile_is_as_good_as_its_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
