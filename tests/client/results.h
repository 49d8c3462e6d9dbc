// Short ways to ask libwend something, and to hold it to a result.
#pragma once

#include <wend/wend.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "tests/support/testing.h"

enum { PATIENCE_MS = 60000 }; // for what must happen, however loaded the machine is

#define TEST(name) static void name(void **state __attribute__((unused)))

#define SIZED(type, ...) (&(struct type){.struct_size = sizeof(struct type), __VA_ARGS__})
#define SUBMIT(client, ...) wend_submit(client, SIZED(wend_query, __VA_ARGS__))

#define CHANGE(world, ...) wend_world_change(world, SIZED(wend_change, __VA_ARGS__), 1, 0)

// Submits a query, and waits for a result with this status.
#define ASK(client, status, ...) expect_result(client, SUBMIT(client, __VA_ARGS__), status)

// Keeps a client going, and takes none of its results, until the condition holds.
#define RUN_UNTIL(client, condition)                                                               \
    for (int64_t patience_ends = now_ns() + PATIENCE_MS * NS_PER_MS; !(condition);) {              \
        assert_true(now_ns() < patience_ends);                                                     \
        run_once(client);                                                                          \
    }

void run_once(struct wend_client *client);

static inline enum wend_state state_of(const struct wend_client *client) {
    return wend_client_state(client, NULL);
}

const struct wend_result *expect_result(struct wend_client *client, wend_ticket ticket,
                                        enum wend_status status);

// Its message must hold `words`.
void expect_error(struct wend_client *client, wend_ticket ticket, enum wend_code code,
                  const char *words);
void assert_contains(const char *text, const char *words);

// Waits until it is ready.
struct wend_world *open_world(struct wend_client *client, const char *map);

wend_ticket set_obstacle(struct wend_world *world, int32_t x, int32_t y,
                         enum wend_obstacle obstacle);

// Makes the tile at x, 0 solid.
wend_ticket block(struct wend_world *world, int32_t x);

// Uploads one row as the map "u".
wend_ticket put_row(struct wend_client *client, const char *row);

// The figure of that name in the service's stats.
double service_stat(struct wend_client *client, const char *name);

// Tests against a real service run twice: with rings, and with `no_rings`.
bool run_has_rings(void);

// Holds the service's stats to it that all of its clients have rings, or else none.
void expect_rings(struct wend_client *client, bool has_rings);
