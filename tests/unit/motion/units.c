// Z's units: speed, stamina, obstacles, squads, grabbing, and requests for routes.
#include "tests/support/testing.h"

#include <string.h>

#include "tests/support/arena.h"

#define assert_story(unit, words) assert_string_equal(arena_story(arena, unit), words)
#define assert_point(point, x_, y_)                                                                \
    (assert_int_equal((point).x, x_), assert_int_equal((point).y, y_))

static struct arena *arena;

static int free_arena(void **state) {
    (void)state;
    arena_free(arena);
    arena = NULL;
    return 0;
}

static void open_field(char letter, int width, int height) {
    static char rows[4096];
    memset(rows, 0, sizeof rows);
    for (int i = 0; i < (width + 1) * height; i++)
        rows[i] = (char)(i % (width + 1) == width ? '\n' : letter);
    if (arena)
        arena_free(arena);
    arena = arena_new(rows, NULL);
}

static const struct wend_unit_state *state_of(wend_unit unit) {
    return wend_unit_get(arena->motion, unit);
}

static double pixels_per_second(wend_unit unit) {
    return state_of(unit)->speed * 16.0 / WEND_TILE;
}

static wend_unit send(const char *type, int32_t x, int32_t y, int32_t to_x, int32_t to_y) {
    wend_unit unit = arena_add(arena, type, x, y);
    arena_move(arena, unit, to_x, to_y);
    return unit;
}

static wend_unit add_minion(const char *type, int32_t x, int32_t y, wend_unit leader) {
    wend_unit minion = arena_add(arena, type, x, y);
    assert_true(wend_unit_set_leader(arena->motion, minion, leader, NULL));
    return minion;
}

static wend_pickup drop(int32_t x, int32_t y, const char *vehicle, uint64_t team) {
    struct wend_pickup_options options = {sizeof options, {x, y}, vehicle, team};
    wend_pickup pickup = wend_pickup_add(arena->motion, &options, NULL);
    assert_true(pickup);
    return pickup;
}

static void speed_is_base_terrain_damage_and_gait(void **state) {
    (void)state;
    const struct {
        const char *type;
        uint32_t health;
        char ground;
        bool run;
        double speed;
    } cases[] = {
        {"grunt", 100, '.', false, 14},      {"grunt", 100, '~', false, 9.8},
        {"grunt", 100, '=', true, 42.563},   {"grunt", 70, 'B', false, 23.646},
        {"grunt", 69, '.', true, 22.68},     {"grunt", 40, '.', false, 12.6},
        {"grunt", 39, '.', true, 11.2},      {"tough", 100, 'S', false, 8.4},
        {"jeep", 100, '=', false, 28.713},   {"crane", 100, '.', true, 14},
        {"heavy_tank", 50, '.', false, 8.1}, {"missile_launcher", 100, '.', true, 10.8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_field(cases[i].ground, 12, 2);
        wend_unit unit = send(cases[i].type, 0, 0, 10, 0);
        wend_unit_set_health(arena->motion, unit, cases[i].health, 100);
        wend_unit_run(arena->motion, unit, cases[i].run);
        arena_run(arena, 1);
        assert_float_equal(pixels_per_second(unit), cases[i].speed, 0.001);
        arena_run(arena, 30);
        assert_story(unit, "arrived");
        assert_float_equal(arena_last(arena, unit).seconds, 160 / cases[i].speed + 0.05, 0.018);
        assert_int_equal(state_of(unit)->centre.y, state_of(unit)->size * WEND_TILE / 2);
    }
}

static void speed_changes_as_the_centre_enters_a_tile(void **state) {
    (void)state;
    arena =
        arena_new("..~~==.\n",
                  &(struct wend_motion_options){.struct_size = sizeof(struct wend_motion_options),
                                                .ticks_per_second = 1000});
    wend_unit unit = send("grunt", 0, 0, 6, 0);
    arena_run(arena, 9);
    assert_float_equal(arena_last(arena, unit).seconds, 32 / 14.0 + 32 / 9.8 + 32 / 23.646, 0.004);
}

static void stamina_drains_and_recharges(void **state) {
    (void)state;
    open_field('.', 99, 1);
    wend_unit unit = send("tough", 0, 0, 98, 0);
    assert_true(wend_unit_run(arena->motion, unit, true));
    arena_run(arena, 6.5);
    assert_true(state_of(unit)->running);
    arena_run(arena, 0.5);
    assert_float_equal(pixels_per_second(unit), 12, 0.001);
    assert_false(wend_unit_run(arena->motion, unit, true));
    arena_run(arena, 0.7);
    assert_true(wend_unit_run(arena->motion, unit, true));
    arena_move(arena, unit, 97, 0);
    assert_false(state_of(unit)->running);
    arena_run(arena, 30);
    assert_int_equal(state_of(unit)->stamina_ms, 6500);
}

static void minions_copy_the_order_and_the_gait(void **state) {
    (void)state;
    open_field('.', 40, 3);
    wend_unit leader = arena_add(arena, "grunt", 0, 0);
    wend_unit fit = add_minion("tough", 0, 1, leader), hurt = add_minion("grunt", 0, 2, leader);
    wend_unit_set_health(arena->motion, hurt, 1, 10);
    arena_move(arena, leader, 39, 1);
    assert_false(wend_unit_run(arena->motion, fit, true));
    wend_unit_run(arena->motion, leader, true);
    arena_run(arena, 10); // past the Tough's own stamina
    assert_true(state_of(fit)->running);
    assert_false(state_of(hurt)->running);
    arena_run(arena, 2);
    assert_false(state_of(fit)->running);
    wend_unit_remove(arena->motion, leader);
    arena_run(arena, 60);
    assert_story(fit, "arrived");
    assert_point(state_of(hurt)->at, 39, 1);
}

static void explosives_pick_the_grid(void **state) {
    (void)state;
    arena = arena_new(".....r.....\n", NULL);
    wend_unit plain = send("grunt", 0, 0, 10, 0), tough = send("tough", 0, 0, 10, 0);
    wend_unit under_tough = add_minion("grunt", 0, 0, tough);
    wend_unit armed = arena_add(arena, "grunt", 0, 0),
              under_armed = add_minion("grunt", 0, 0, armed);
    wend_unit_set_grenades(arena->motion, armed, 1);
    arena_move(arena, armed, 10, 0);
    arena_move(arena, under_tough, 10, 0);
    arena_run(arena, 5);
    assert_int_equal(state_of(armed)->activity, WEND_ACTIVITY_ATTACKING);
    assert_point(arena_last(arena, armed).event.at, 5, 0);
    arena_run(arena, 20);
    assert_story(plain, "no_path");
    assert_story(under_tough, "no_path");
    assert_story(tough, "attack arrived");
    assert_story(armed, "attack arrived");
    assert_story(under_armed, "arrived");
    assert_float_equal(arena_last(arena, armed).seconds, 160 / 14.0 + 1, 0.1);
}

static void a_vehicle_clears_every_rock_in_its_way(void **state) {
    (void)state;
    arena = arena_new("...r...\n...r...\n", NULL);
    wend_unit tank = send("light_tank", 0, 0, 5, 0);
    arena_run(arena, 20);
    assert_story(tank, "attack attack arrived");
}

static void a_blocked_unit_stops_and_its_minion_goes_on(void **state) {
    (void)state;
    arena = arena_new(".....B.....\n...........\n", NULL);
    wend_unit leader = arena_add(arena, "tough", 0, 0), minion = add_minion("grunt", 0, 0, leader);
    arena_move(arena, leader, 10, 0);
    arena_run(arena, 1);
    arena_set_obstacle(arena, (struct rect){5, 0, 1, 1}, OBSTACLE_SOLID);
    arena_run(arena, 30);
    assert_story(leader, "blocked");
    assert_point(arena_last(arena, leader).event.at, 4, 0);
    assert_story(minion, "arrived");
    assert_int_equal(arena->requests, 2);
}

static void a_unit_that_was_built_on_can_step_off(void **state) {
    (void)state;
    arena = arena_new(".....\n.....\n", NULL);
    wend_unit unit = send("grunt", 0, 0, 4, 0);
    arena_run(arena, 1.5); // to 1.3
    arena_set_obstacle(arena, (struct rect){2, 0, 1, 1}, OBSTACLE_SOLID);
    arena_run(arena, 1);
    arena_move(arena, unit, 4, 0);
    arena_run(arena, 9);
    assert_story(unit, "blocked arrived");
}

static void the_fastest_unit_passes_through_no_wall(void **state) {
    (void)state;
    open_field('.', 99, 1);
    struct wend_unit_type rocket = {
        .struct_size = sizeof rocket, .name = "rocket", .speed = 64 * WEND_TILE};
    assert_true(wend_motion_define(arena->motion, &rocket, NULL));
    wend_unit unit = send("rocket", 0, 0, 98, 0);
    arena_tick(arena);
    arena_set_obstacle(arena, (struct rect){50, 0, 1, 1}, OBSTACLE_SOLID);
    arena_run(arena, 2);
    assert_story(unit, "blocked");
    assert_float_equal(arena_last(arena, unit).seconds, 0.8, 0.04);
}

static void cannons_never_move(void **state) {
    (void)state;
    open_field('.', 9, 2);
    wend_unit gun = arena_add(arena, "howitzer", 0, 0);
    struct wend_error error;
    assert_false(wend_unit_move(arena->motion, gun, (struct wend_point){5, 0}, &error));
    assert_string_equal(error.message, "a howitzer never moves");
    assert_true(state_of(gun)->explosives);
}

static void grabbing_reaches_220_pixels(void **state) {
    (void)state;
    open_field('.', 41, 16);
    drop(20, 14, NULL, 0);
    wend_unit first = send("grunt", 0, 0, 40, 0);
    arena_run(arena, 60);
    assert_story(first, "arrived");

    wend_pickup near = drop(5, 13, NULL, 0); // from there the other is in range on the way back
    wend_unit second = send("jeep", 0, 0, 39, 0);
    arena_run(arena, 90);
    assert_story(second, "grab grab arrived");
    assert_int_equal(arena->story.items[1].event.pickup, near);
    assert_point(arena->story.items[1].event.at, 5, 13);
}

static void a_pickup_goes_to_one_unit_and_the_others_resume(void **state) {
    (void)state;
    open_field('.', 30, 9);
    drop(9, 8, NULL, 0);
    wend_unit leader = arena_add(arena, "grunt", 1, 0), minion = add_minion("grunt", 2, 1, leader);
    wend_unit slow = send("tough", 0, 0, 29, 0), idle = arena_add(arena, "grunt", 9, 7);
    arena_move(arena, leader, 29, 0);
    arena_run(arena, 9);
    assert_true(state_of(minion)->at.y > 5);
    arena_run(arena, 60);
    assert_story(leader, "grab arrived");
    assert_story(minion, "arrived");
    assert_story(slow, "arrived");
    assert_story(idle, "");
}

static void only_robots_board_and_own_flags_stay(void **state) {
    (void)state;
    open_field('.', 20, 9);
    drop(5, 5, "apc", 0);
    drop(7, 5, NULL, 1);
    wend_pickup jeep = drop(9, 5, "jeep", 0);
    const char *const types[] = {"crane", "grunt"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct wend_unit_options options = {
            .struct_size = sizeof options, .type = types[i], .team = 1};
        wend_unit unit = wend_unit_add(arena->motion, &options, NULL);
        arena_move(arena, unit, 18, 0);
        arena_run(arena, 60);
        assert_story(unit, i ? "grab arrived" : "arrived");
    }
    assert_int_equal(arena->story.items[1].event.pickup, jeep);
}

static void a_pickup_out_of_reach_is_tried_once(void **state) {
    (void)state;
    arena = arena_new("..........\n@@@@@@@@@@\n..........\n", NULL);
    drop(5, 2, NULL, 0);
    wend_unit unit = send("grunt", 0, 0, 9, 0);
    arena_run(arena, 11);
    assert_story(unit, "arrived");
    assert_int_equal(arena->requests, 2);
}

static struct wend_query next_request(void) {
    wend_motion_tick(arena->motion);
    const struct wend_motion_event *event = wend_motion_poll(arena->motion);
    assert_int_equal(event->kind, WEND_MOTION_ROUTE);
    return *event->query;
}

static void a_new_order_replaces_the_request(void **state) {
    (void)state;
    open_field('.', 9, 1);
    wend_unit unit = send("grunt", 0, 0, 8, 0);
    struct wend_query old = next_request();
    assert_int_equal(old.direct, WEND_DIRECT_ALWAYS);
    arena_run(arena, 2);
    assert_int_equal(state_of(unit)->activity, WEND_ACTIVITY_WAITING);
    assert_int_equal(state_of(unit)->centre.x, WEND_TILE / 2);

    arena_move(arena, unit, 3, 0);
    struct wend_query new = next_request();
    assert_int_equal(new.key, old.key);
    const struct wend_point far[] = {{0, 0}, {8, 0}}, near[] = {{0, 0}, {3, 0}};
    assert_false(wend_motion_answer(arena->motion, old.tag, WEND_OK, far, 2));
    assert_true(wend_motion_answer(arena->motion, new.tag, WEND_BUSY, NULL, 0));
    assert_true(wend_motion_answer(arena->motion, next_request().tag, WEND_OK, near, 2));
    arena_run(arena, 9);
    assert_point(arena_last(arena, unit).event.at, 3, 0);
}

static void a_game_can_ask_to_hug_roads(void **state) {
    (void)state;
    struct wend_motion_options options = {.struct_size = sizeof options, .hug_roads = true};
    arena = arena_new("...\n", &options);
    send("grunt", 0, 0, 2, 0);
    assert_int_equal(next_request().direct, WEND_DIRECT_CHEAPEST);
}

static void a_game_tells_of_changes_to_its_own_ground(void **state) {
    (void)state;
    struct wend_motion_options options = {.struct_size = sizeof options, .reroute = true};
    arena = arena_new("............\n............\n", &options);
    wend_unit unit = send("grunt", 0, 0, 11, 0);
    arena_run(arena, 1);
    arena_set_obstacle(arena, (struct rect){9, 0, 1, 1}, OBSTACLE_SOLID);
    wend_motion_changed(arena->motion, (struct wend_rect){9, INT32_MIN + 9, INT32_MAX, INT32_MAX});
    arena_tick(arena);
    assert_int_equal(arena->requests, 2);
    arena_run(arena, 20);
    assert_story(unit, "arrived");
}

static const char *open_terrain(void *context, struct wend_point at) {
    (void)context, (void)at;
    return "open";
}

static bool stops_team_one_going_east(void *context, struct wend_point from, struct wend_point to,
                                      int32_t team) {
    (void)context;
    return team == 1 && from.x == -3 && to.x == -2;
}

static void the_games_own_fences_stop_units(void **state) {
    (void)state;
    struct wend_ground ground = {sizeof ground,
                                 {-5, 0, 6, 1},
                                 .terrain_at = open_terrain,
                                 .is_fenced = stops_team_one_going_east};
    const struct wend_point path[] = {{-5, 0}, {0, 0}};
    for (uint64_t team = 0; team < 2; team++) {
        struct wend_motion *motion = wend_motion_new(&ground, NULL, NULL);
        struct wend_unit_options options = {sizeof options, "grunt", path[0], .team = team,
                                            .has_team = true};
        wend_unit unit = wend_unit_add(motion, &options, NULL);
        wend_unit_move(motion, unit, path[1], NULL);
        wend_motion_tick(motion);
        wend_motion_answer(motion, wend_motion_poll(motion)->query->tag, WEND_OK, path, 2);
        for (int i = 0; i < 300; i++)
            wend_motion_tick(motion);
        assert_int_equal(wend_unit_get(motion, unit)->at.x, team ? -3 : 0);
        wend_motion_free(motion);
    }
}

static void a_type_of_the_games_walks_a_terrain_of_the_games(void **state) {
    (void)state;
    const char *const rows[] = {"LLLL"};
    struct wend_map map = {sizeof map,
                           .rows = rows,
                           .row_count = 1,
                           .origin = {-2, -7},
                           .legend = &(struct wend_letter){'L', "lava", WEND_OBSTACLE_NONE},
                           .legend_count = 1};
    struct wend_world *world = wend_world_open_offline(&map, NULL);
    struct wend_motion *motion = wend_motion_new_on_world(world, NULL, NULL);
    struct wend_profile fireproof = {sizeof fireproof, .costs = &(struct wend_cost){"lava", 9, 0},
                                     .cost_count = 1};
    struct wend_unit_type imp = {sizeof imp,
                                 "imp",
                                 .inline_profile = &fireproof,
                                 .terrain_speeds = &(struct wend_terrain_speed){"lava", 3000},
                                 .terrain_speed_count = 1,
                                 .speed = WEND_TILE};
    assert_true(wend_motion_define(motion, &imp, NULL));
    const struct wend_point path[] = {{-2, -7}, {1, -7}};
    struct wend_unit_options options = {sizeof options, "imp", .at = path[0]};
    wend_unit unit = wend_unit_add(motion, &options, NULL);
    wend_unit_move(motion, unit, path[1], NULL);

    wend_motion_tick(motion);
    const struct wend_query *query = wend_motion_poll(motion)->query;
    assert_ptr_equal(query->world, world);
    const struct wend_view *view = wend_world_view(world, NULL, query->inline_profile, false, NULL);
    assert_true(wend_line_is_clear(view, query->from, query->to));
    assert_true(wend_motion_answer(motion, query->tag, WEND_OK, path, 2));
    for (int i = 0; i < 30; i++)
        wend_motion_tick(motion);
    assert_int_equal(wend_motion_poll(motion)->kind, WEND_MOTION_ARRIVED);
    assert_int_equal(wend_unit_get(motion, unit)->centre.y, -13 * WEND_TILE / 2);
    wend_motion_free(motion);
    wend_world_close(world);
}

static void bad_calls_name_their_cause(void **state) {
    (void)state;
    open_field('.', 9, 2);
    struct wend_motion *motion = arena->motion;
    struct wend_error error;
    struct wend_unit_options options = {.struct_size = sizeof options, .type = "dragon"};
    assert_false(wend_unit_add(motion, &options, &error));
    assert_string_equal(error.message, "there is no unit type 'dragon'");

    wend_unit gone = arena_add(arena, "grunt", 0, 0);
    wend_unit_remove(motion, gone);
    wend_unit unit = arena_add(arena, "grunt", 0, 0), minion = add_minion("grunt", 0, 0, unit);
    assert_null(state_of(gone));
    assert_false(wend_unit_move(motion, gone, (struct wend_point){1, 0}, NULL));
    assert_false(wend_unit_move(motion, unit, (struct wend_point){9, 0}, &error));
    assert_string_equal(error.message, "goal: 9,0 is outside the map, which is 9x2 from 0,0");
    assert_false(wend_unit_set_leader(motion, unit, minion, NULL));
    assert_false(wend_unit_set_leader(motion, unit, unit, NULL));
    assert_false(wend_unit_set_shape(motion, unit, 17, (struct wend_body){0}, NULL));
    assert_false(wend_unit_set_shape(motion, unit, 0, (struct wend_body){3, 0}, NULL));

    struct wend_unit_type type = {.struct_size = sizeof type};
    assert_true(wend_unit_type_preset("grunt", &type));
    assert_false(wend_unit_type_preset("grunt", &(struct wend_unit_type){0}));
    assert_int_equal(type.squad_size, 3);
    assert_false(wend_motion_define(motion, &type, &error));
    assert_int_equal(error.code, WEND_CODE_EXISTS);
    type.name = "heavy";
    type.mass = 100001;
    assert_false(wend_motion_define(motion, &type, &error));
    assert_string_equal(error.message, "mass: 100001 is more than 100000");
}

#define TEST(name) cmocka_unit_test_teardown(name, free_arena)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(speed_is_base_terrain_damage_and_gait),
        TEST(speed_changes_as_the_centre_enters_a_tile),
        TEST(stamina_drains_and_recharges),
        TEST(minions_copy_the_order_and_the_gait),
        TEST(explosives_pick_the_grid),
        TEST(a_vehicle_clears_every_rock_in_its_way),
        TEST(a_blocked_unit_stops_and_its_minion_goes_on),
        TEST(a_unit_that_was_built_on_can_step_off),
        TEST(the_fastest_unit_passes_through_no_wall),
        TEST(cannons_never_move),
        TEST(grabbing_reaches_220_pixels),
        TEST(a_pickup_goes_to_one_unit_and_the_others_resume),
        TEST(only_robots_board_and_own_flags_stay),
        TEST(a_pickup_out_of_reach_is_tried_once),
        TEST(a_new_order_replaces_the_request),
        TEST(a_game_can_ask_to_hug_roads),
        cmocka_unit_test(the_games_own_fences_stop_units),
        TEST(a_game_tells_of_changes_to_its_own_ground),
        cmocka_unit_test(a_type_of_the_games_walks_a_terrain_of_the_games),
        TEST(bad_calls_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
