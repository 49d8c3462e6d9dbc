#include "tests/unit/motion/game.h"

#include <stdio.h>
#include <string.h>

struct late_answer {
    uint32_t tick;
    struct wend_result result; // with its own copies of the lists
};

struct game game;

static void *copy_of(const void *items, size_t bytes) {
    void *copy = calloc(1, bytes + 1);
    assert_non_null(copy);
    return bytes ? memcpy(copy, items, bytes) : copy;
}

static void free_answer(const struct late_answer *answer) {
    free((void *)answer->result.path);
    free((void *)answer->result.links);
    free((void *)answer->result.field.directions);
}

int game_close(void **state) {
    (void)state;
    for (size_t i = 0; i < game.answers.count; i++)
        free_answer(&game.answers.items[i]);
    ARRAY_FREE(&game.answers);
    ARRAY_FREE(&game.story);
    wend_motion_free(game.motion);
    wend_world_close(game.world);
    game = (struct game){0};
    return 0;
}

void game_open(int32_t width, int32_t height, const struct wend_motion_options *options) {
    game_close(NULL);
    char row[256] = "";
    const char *rows[256];
    assert_true(width < 256 && height <= 256);
    memset(row, '.', (size_t)width);
    for (int32_t y = 0; y < height; y++)
        rows[y] = row;
    game.world =
        wend_world_open_offline(SIZED(wend_map, .rows = rows, .row_count = (size_t)height), NULL);
    game.motion = wend_motion_new_on_world(game.world, options, NULL);
    assert_true(wend_motion_define(
        game.motion, SIZED(wend_unit_type, "man", .speed = 2 * WEND_TILE, .body = {1, 1}), NULL));
    assert_true(wend_motion_define(
        game.motion, SIZED(wend_unit_type, "hare", .speed = 6 * WEND_TILE, .body = {1, 1}), NULL));
}

void game_wall(int32_t x, int32_t y, int32_t width, int32_t height) {
    assert_true(CHANGE(game.world, WEND_PAINT, WEND_OBSTACLE_SOLID, .rect = {x, y, width, height}));
}

wend_unit game_add(const char *type, int32_t x, int32_t y) {
    wend_unit unit = wend_unit_add(game.motion, SIZED(wend_unit_options, type, .at = {x, y}), NULL);
    assert_true(unit);
    return unit;
}

wend_unit game_send(const char *type, int32_t x, int32_t y, struct wend_point goal) {
    wend_unit unit = game_add(type, x, y);
    assert_true(wend_unit_move(game.motion, unit, goal, NULL));
    return unit;
}

const struct wend_unit_state *game_unit(wend_unit unit) {
    return wend_unit_get(game.motion, unit);
}

static void search(const struct wend_query *query) {
    if (!ARRAY_RESERVE(&game.answers, game.answers.count + 1))
        abort();
    struct wend_result result = *wend_ask(query, 0);
    assert_int_not_equal(result.status, WEND_ERROR);
    struct wend_rect field = result.field.rect;
    result.path = copy_of(result.path, result.path_count * sizeof *result.path);
    result.links = copy_of(result.links, result.link_count * sizeof *result.links);
    result.field.directions =
        copy_of(result.field.directions, (size_t)field.width * (size_t)field.height);
    game.answers.items[game.answers.count++] =
        (struct late_answer){game.tick + game.latency, result};
    ++*(query->kind == WEND_FIELD ? &game.fields : &game.requests);
}

void game_tick(void) {
    wend_motion_tick(game.motion);
    game.tick++;
    for (const struct wend_motion_event *event; (event = wend_motion_poll(game.motion));) {
        if (event->kind == WEND_MOTION_ROUTE)
            search(event->query);
        else
            assert_true(ARRAY_PUSH(&game.story, *event));
    }
    size_t kept = 0;
    for (size_t i = 0; i < game.answers.count; i++) {
        const struct late_answer *answer = &game.answers.items[i];
        if (answer->tick > game.tick) {
            game.answers.items[kept++] = *answer;
        } else {
            wend_motion_take(game.motion, &answer->result);
            free_answer(answer);
        }
    }
    game.answers.count = kept;
}

void game_run(double seconds) {
    for (uint32_t end = game.tick + (uint32_t)(seconds * 30); game.tick < end;)
        game_tick();
}

const char *game_story(wend_unit unit) {
    static const char *const WORDS[] = {"route",  "arrived", "no_path", "blocked",
                                        "attack", "grab",    "failed",  "link"};
    static char text[256];
    text[0] = 0;
    for (size_t i = 0; i < game.story.count; i++) {
        size_t used = strlen(text);
        if (game.story.items[i].unit == unit)
            snprintf(text + used, sizeof text - used, "%s%s", used ? " " : "",
                     WORDS[game.story.items[i].kind]);
    }
    return text;
}
