// A motion on an offline world, whose queries the real search answers after some ticks.
#pragma once

#include <wend/motion.h>

#include "common/base/array.h"
#include "tests/client/results.h"

#define P(x, y) ((struct wend_point){x, y})
#define OPTIONS(...) SIZED(wend_motion_options, __VA_ARGS__)

struct game {
    struct wend_world *world;
    struct wend_motion *motion;
    uint32_t tick;
    uint32_t latency; // ticks by which an answer comes later than the next
    size_t requests, fields;
    struct {
        ARRAY_OF(struct late_answer);
    } answers;
    struct {
        ARRAY_OF(struct wend_motion_event);
    } story; // every event but the requests
};

extern struct game game;

// Starts a game on open ground, in place of the last. Besides the presets it has "man" and "hare",
// which have bodies and walk 2 and 6 tiles a second. `options` may be NULL.
void game_open(int32_t width, int32_t height, const struct wend_motion_options *options);
int game_close(void **state);

void game_wall(int32_t x, int32_t y, int32_t width, int32_t height);
wend_unit game_add(const char *type, int32_t x, int32_t y);
wend_unit game_send(const char *type, int32_t x, int32_t y, struct wend_point goal);
const struct wend_unit_state *game_unit(wend_unit unit);

void game_tick(void);
void game_run(double seconds);

// The unit's events as words, such as "link arrived". The text lasts until the next call.
const char *game_story(wend_unit unit);

#define assert_story(unit, words) assert_string_equal(game_story(unit), words)
#define assert_at(unit, x_, y_)                                                                    \
    (assert_int_equal(game_unit(unit)->at.x, x_), assert_int_equal(game_unit(unit)->at.y, y_))
#define GAME_TEST(name) cmocka_unit_test_teardown(name, game_close)
