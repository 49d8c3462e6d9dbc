// A service that a test plays line by line, on the test's own thread. Messages are written as JSON
// with single quotes. There is one mock at a time, with one client.
#pragma once

#include "tests/client/results.h"

#define MOCK_ROUTE "{'status':'ok','path':[[0,0],[4,0]],'cost':4,'stage':'direct'}"
#define MOCK_BUSY "{'status':'busy','retry_after_ms':2}"
#define MOCK_OK "{'status':'ok'}"
#define MOCK_MISMATCH "{'status':'error','code':'version_mismatch','message':'not that version'}"
#define MOCK_TOO_LARGE "{'status':'error','code':'too_large','message':'no room'}"
#define MOCK_ROCK(x) "{'rect':[" #x ",0,1,1],'obstacle':'solid'}"

enum { MOCK_MAX_FRAME_BYTES = 4096 };

// Listens, and makes a client, which has not been greeted. `options` may be NULL.
struct wend_client *mock_start(const struct wend_options *options);

// Likewise, and greets it.
struct wend_client *mock_connect(const struct wend_options *options);

// A CMocka teardown, which frees the client too.
int mock_stop(void **state);

// The one drops the connection, and the other listens again.
void mock_crash(void);
void mock_listen(void);

// Both, and then greets the client.
void mock_restart(void);

// Expects hello, answers it, and runs the client until it is connected.
void mock_greet(void);

// Runs the client until its next request comes, which must have these fields, and none of those
// that are null here. Returns its id.
uint64_t mock_expect(const char *fields);

// Shows that the client has sent nothing more: a request that it sends now arrives next.
void mock_expect_nothing(void);

// Of the frame that held the last request.
size_t mock_frame_size(void);

void mock_reply(uint64_t id, const char *fields);
void mock_send(const void *bytes, size_t size);

// The replies between these two leave as one frame.
void mock_begin_batch(void);
void mock_end_batch(void);

// The map "m" is 8x2 tiles of open ground. This answers the `world.create` with its hash.
void mock_reply_created(uint64_t id);

// Expects `map.info` and `map.tiles`, and answers with tiles that are right, or else damaged.
void mock_serve_tiles(bool damaged);

// The client's first world, "w1", over that map.
struct wend_world *mock_open_world(void);
