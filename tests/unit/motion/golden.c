// Ten minutes of everything that the movement module does, boiled down to one hash. It must be the
// same from every compiler at every level of optimisation: lockstep games
// depend on it. Each random number is drawn in a statement of its own, as C leaves the order open.
#include <inttypes.h>
#include <stdio.h>

#include "common/base/random.h"
#include "tests/support/arena.h"

#define GOLDEN_HASH UINT64_C(0x43a10e41ee50fad2)

enum { UNITS = 36, GROUP = 8, SECONDS = 300 };

static const struct rect BOUNDS = {-20, -9, 56, 44};
static const char *const TYPES[] = {"grunt", "tough", "jeep", "light_tank", "pyro", "heavy_tank"};

static uint64_t seed = 7, hash;

static void mix(uint64_t value) {
    hash ^= value;
    hash = random_next(&hash);
}

static int32_t draw(int32_t low, int32_t high) {
    return random_between(&seed, low, high);
}

static struct wend_point draw_point(void) {
    int32_t x = draw(0, BOUNDS.width - 4);
    return (struct wend_point){BOUNDS.x + x, BOUNDS.y + draw(0, BOUNDS.height - 4)};
}

static wend_unit enlist(struct arena *arena, int number, wend_unit before) {
    struct wend_point at = draw_point();
    wend_unit unit = arena_add(arena, TYPES[number % 6], at.x, at.y);
    if (number % 3 == 2)
        wend_unit_set_shape(arena->motion, unit, 3, (struct wend_body){3, number % 2 ? 10 : 3},
                            NULL);
    if (number % 6 == 1)
        wend_unit_set_leader(arena->motion, unit, before, NULL);
    wend_unit_set_health(arena->motion, unit, (uint32_t)draw(20, 100), 100);
    wend_unit_set_grenades(arena->motion, unit, number % 12 == 0);
    return unit;
}

static void play_a_second(struct arena *arena, const wend_unit *units) {
    wend_unit unit = units[draw(0, UNITS - 1)];
    struct wend_point at = draw_point();
    arena_move(arena, unit, at.x, at.y);
    wend_unit_run(arena->motion, unit, draw(0, 1));
    at = draw_point();
    int32_t chance = draw(0, 19);
    if (chance < OBSTACLE_COUNT) {
        arena_set_obstacle(arena, (struct rect){at.x, at.y, 2, 1}, (enum obstacle)chance);
        wend_motion_changed(arena->motion, (struct wend_rect){at.x, at.y, 2, 1});
    }
    if (chance >= 16 && chance < 19) {
        struct wend_order order = {sizeof order, at, chance > 16 ? unit : 0,
                                   .follow = chance == 18};
        size_t count = order.target ? 2 : GROUP;
        wend_units_order(arena->motion, units + draw(0, UNITS - GROUP), count, &order, NULL);
    }
    if (chance == 19)
        wend_pickup_add(arena->motion,
                        &(struct wend_pickup_options){
                            .struct_size = sizeof(struct wend_pickup_options), .at = at},
                        NULL);
    for (uint32_t i = 0; i < arena->rate; i++) {
        arena_tick(arena);
        mix(wend_motion_hash(arena->motion));
    }
}

static void stroll(struct wend_walker *walker, int64_t time_ms) {
    struct wend_point path[9] = {wend_walker_next_tile(walker, time_ms)};
    for (size_t i = 1; i < COUNT_OF(path); i++) {
        struct point step = STEPS[draw(0, DIRECTION_COUNT - 1)];
        path[i] = (struct wend_point){path[i - 1].x + step.x, path[i - 1].y + step.y};
    }
    wend_walker_walk(walker, time_ms, path, COUNT_OF(path), 0, NULL);
    mix((uint64_t)wend_walker_centre(walker, time_ms + 777).x);
}

// Gives a bit for each kind of event that came.
static unsigned play(bool follows_z) {
    struct wend_motion_options options = {.struct_size = sizeof options,
                                          .long_bodies = true,
                                          .reroute = !follows_z,
                                          .minions_collide = !follows_z};
    struct arena *arena = arena_random(&seed, BOUNDS, "@r~==", 14, &options);
    struct wend_walker *walker = wend_walker_new(draw_point(), 0, NULL);
    wend_unit units[UNITS];
    for (int i = 0; i < UNITS; i++)
        units[i] = enlist(arena, i, i ? units[i - 1] : 0);
    for (int64_t second = 0; second < SECONDS; second++) {
        play_a_second(arena, units);
        stroll(walker, second * 1000);
    }
    unsigned kinds = 1U << WEND_MOTION_ROUTE;
    for (size_t i = 0; i < arena->story.count; i++)
        kinds |= 1U << arena->story.items[i].event.kind;
    wend_walker_free(walker);
    arena_free(arena);
    return kinds;
}

int main(void) {
    unsigned kinds = play(true);
    kinds |= play(false);
    printf("%016" PRIx64 " with the events %x\n", hash, kinds);
    return hash != GOLDEN_HASH || kinds != (2U << WEND_MOTION_GRAB) - 1;
}
