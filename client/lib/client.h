// A client's state, which the files of the library share.
//
//     query.c, world.c, upload.c  make requests
//     request.c                   keeps them until their results are taken
//     outbox.c, inbox.c           send them, and read their replies
//     session.c                   connects, notices failures, and begins again
//     expiry.c                    ends those that took too long
//     client.c                    drives all that from the game's polls and waits
#pragma once

#include "client/lib/inbox.h"
#include "client/lib/outbox.h"
#include "client/lib/session.h"
#include "client/lib/upload.h"
#include "client/lib/wakeup.h"
#include "client/lib/world.h"
#include "common/base/clock.h"

struct wend_client {
    struct wend_context *context;
    struct wend_options options; // with the defaults filled in, and without its texts
    int64_t now;                 // as of the game's latest call
    uint64_t random;             // for jitter

    struct link link;
    struct wakeup wakeup;
    struct session session;
    struct ledger ledger;
    struct outbox outbox;
    msgpack_zone zone; // holds the reply that is being read

    TAILQ_HEAD(, wend_world) worlds;
    TAILQ_HEAD(, upload) uploads;
    uint64_t last_id;    // on the wire
    uint64_t name_count; // for making up names on the wire
    int64_t tend_at;     // when a world or an upload next has a step to take
};

// A time-out of the options in nanoseconds.
static inline int64_t duration_of(int32_t milliseconds) {
    return milliseconds < 0 ? NEVER : milliseconds * NS_PER_MS;
}

static inline bool client_is_connected(const struct wend_client *client) {
    return client->session.state == WEND_CONNECTED;
}

// Has the worlds and uploads looked at before anything more is sent.
static inline void client_tend_soon(struct wend_client *client) {
    client->tend_at = 0;
}

// Sets `now`.
void client_read_clock(struct wend_client *client);

// Call it last in any public function that may leave work for wend_poll().
void client_settle(struct wend_client *client);

// From the duration to twice that, so that clients don't act in step.
int64_t client_jitter(struct wend_client *client, int64_t duration);
