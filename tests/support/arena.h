// A motion on a small map, with the part of a game that answers its events.
#pragma once

#include <wend/motion.h>

#include "common/grid/grid.h"
#include "common/grid/profile.h"

struct arena;

// Appends the route, or nothing if there is none.
typedef void arena_router(struct arena *arena, const struct wend_query *query, struct points *path);

struct happening {
    double seconds;
    struct wend_motion_event event;
};

struct arena {
    struct tiles tiles;
    struct grid *grid;
    struct wend_motion *motion;
    arena_router *router; // at first the straight line, or else a breadth-first search
    void *context;        // for another router
    uint32_t rate, tick;
    size_t requests;
    struct {
        ARRAY_OF(struct happening);
    } story; // every event but the requests
};

// `rows` are letters, with '\n' after each row. `options` may be NULL.
struct arena *arena_new(const char *rows, const struct wend_motion_options *options);

// Open ground, with blocks of these letters thrown over about `percent` of it.
struct arena *arena_random(uint64_t *seed, struct rect bounds, const char *letters, int percent,
                           const struct wend_motion_options *options);
void arena_free(struct arena *arena);

void arena_set_obstacle(struct arena *arena, struct rect rect, enum obstacle obstacle);
wend_unit arena_add(struct arena *arena, const char *type, int32_t x, int32_t y);
void arena_move(struct arena *arena, wend_unit unit, int32_t x, int32_t y);

// One tick, whose requests are answered for the next. An obstacle falls after a second's attack.
void arena_tick(struct arena *arena);
void arena_run(struct arena *arena, double seconds);

// The unit's events as words, such as "attack arrived". The text lasts until the next call.
const char *arena_story(const struct arena *arena, wend_unit unit);

// The unit's latest event. It has one.
struct happening arena_last(const struct arena *arena, wend_unit unit);

// The rules by which the search would answer the query.
struct rules arena_rules(const struct arena *arena, const struct wend_query *query);
