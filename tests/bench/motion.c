// How the CPU time of a tick grows with the number of units, at equal density.
//
// Units with bodies cross open ground in all directions, and get a new goal on arriving. One in
// four is a 3x10 ship. The sizes take turns, so that both see the same machine.
#include <math.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "tests/support/arena.h"

enum { TILES_PER_UNIT = 64, TRIP = 24, WARM_UP_TICKS = 300, ROUNDS = 21, ROUND_TICKS = 30 };

struct army {
    int count;
    struct arena *arena;
    uint64_t seed;
};

static void send_off(struct army *army, wend_unit unit) {
    struct wend_point at = wend_unit_get(army->arena->motion, unit)->at;
    int32_t last = army->arena->tiles.bounds.width - 3;
    int32_t x = at.x + random_between(&army->seed, -TRIP, TRIP);
    int32_t y = at.y + random_between(&army->seed, -TRIP, TRIP);
    arena_move(army->arena, unit, CLAMP(x, 0, last), CLAMP(y, 0, last));
}

// The CPU time of the ticks alone, in microseconds a tick. On open ground every route is a line.
static double run(struct army *army, int ticks) {
    struct wend_motion *motion = army->arena->motion;
    int64_t spent_ns = 0;
    for (int i = 0; i < ticks; i++) {
        spent_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID);
        wend_motion_tick(motion);
        spent_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (const struct wend_motion_event *event; (event = wend_motion_poll(motion));) {
            if (event->kind == WEND_MOTION_ROUTE)
                wend_motion_answer(motion, event->query->tag, WEND_OK,
                                   (struct wend_point[]){event->query->from, event->query->to}, 2);
            else
                send_off(army, event->unit);
        }
    }
    return (double)spent_ns / NS_PER_US / ticks;
}

static struct army gather(int count) {
    struct army army = {.count = count};
    int32_t side = (int32_t)lround(sqrt(count * TILES_PER_UNIT));
    struct wend_motion_options options = {.struct_size = sizeof options, .long_bodies = true};
    army.arena = arena_random(&army.seed, (struct rect){0, 0, side, side}, ".", 0, &options);
    for (int i = 0; i < count; i++) {
        int32_t x = random_between(&army.seed, 0, side - 3);
        wend_unit unit = arena_add(army.arena, "jeep", x, random_between(&army.seed, 0, side - 3));
        struct wend_body body = i % 4 ? (struct wend_body){2, 2} : (struct wend_body){3, 10};
        wend_unit_set_shape(army.arena->motion, unit, body.width, body, NULL);
        send_off(&army, unit);
    }
    run(&army, WARM_UP_TICKS);
    return army;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

int main(void) {
    struct army armies[] = {gather(1000), gather(10000)};
    double times[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < 2; i++)
            times[i][round] = run(&armies[i], ROUND_TICKS);
    for (int i = 0; i < 2; i++) {
        printf("%6d units  %8.0f us a tick\n", armies[i].count, median(times[i]));
        arena_free(armies[i].arena);
    }
    printf("ratio %.1f\n", median(times[1]) / median(times[0]));
    return 0;
}
