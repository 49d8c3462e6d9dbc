// Keeps a client connected: it opens the transport, greets the service, pings it when it is quiet,
// and tries again after a failure, with exponential back-off.
//
// A connection takes all that the service knew with it. So after any call that may end one, look
// whether the channel is still connected.
#pragma once

#include "client/lib/base/poll_clock.h"
#include "client/lib/transport/wakeup.h"
#include "common/grid/profile.h"
#include "common/wire/endpoint.h"

// Of the channel's own requests. Ids above it are free for the layers above.
enum { CHANNEL_REQUEST_ID = 1 };

// At most one byte in this time gets through a slow network.
enum { SLOW_NETWORK_NS_PER_BYTE = 1000 };

// What the latest service said in its reply to hello.
struct greeting {
    size_t max_frame_bytes, max_waiting_commands;
    struct packer profiles; // a map from name to definition, or empty
    uint64_t routes;        // the revision
    uint64_t profiles_hash; // which the order of their names doesn't change
    bool takes_pieces;      // it has the op world.restore
};

// The layers above read the first three members, and touch no others.
struct channel {
    enum wend_state state;
    char why[ENDPOINT_SIZE + 256]; // the cause of the state, or ""
    struct greeting greeting;

    const bool *is_own; // its context's
    struct poll_clock *clock;
    struct client_transport *transport;
    struct wakeup wakeup;
    char *name;      // the game's for it, or NULL
    int64_t silence; // after which a service counts as hung

    enum { ATTEMPT_NONE, ATTEMPT_FRAMES, ATTEMPT_PROBE } attempt;
    bool has_connected;    // ever, which shows that the keys are right
    int failed_attempts;   // in a row
    int cut_handshakes;    // in a row
    int64_t retry_at;      // between attempts
    int64_t probe_ends_at; // FAR_FUTURE, unless a probe has been greeted

    int64_t heard_at;     // when the service last sent anything
    bool is_pinging;      // it has been sent a hello or a ping since
    int64_t pinged_at;    // in polled time
    int64_t delivered_at; // when even a slow network will have carried all that was sent
};

// Starts a zeroed channel, and its first attempt. Free it also after a failure.
bool channel_init(struct channel *channel, struct transport_context *context,
                  const struct wend_options *options, struct poll_clock *clock,
                  struct problem *problem);
void channel_free(struct channel *channel);

// Disconnects for good.
void channel_close(struct channel *channel);

static inline bool channel_is_connected(const struct channel *channel) {
    return channel->state == WEND_CONNECTED;
}

static inline bool channel_is_inherited(const struct channel *channel) {
    return !*channel->is_own;
}

static inline void channel_prefetch(const struct channel *channel) {
    __builtin_prefetch(channel->is_own);
    transport_prefetch(channel->transport);
}

// Takes a frame of replies. False if it is such that some request may never be answered.
typedef bool frame_handler(void *context, const void *bytes, size_t size, struct problem *problem);

// Hands on the frames that have come, and connects, pings or gives up if that is due. False if the
// service has just refused the keys, or the channel is inherited, which waiting would not mend.
bool channel_run(struct channel *channel, frame_handler *handle, void *context);

// When to run it again, if no frame arrives before.
int64_t channel_due(const struct channel *channel);

// Only while connected. After false, call channel_fail().
bool channel_send(struct channel *channel, const struct packer *frame);
bool channel_send_shared(struct channel *channel, struct shared_frame *frame);

// As transport_flush().
void channel_flush(struct channel *channel, int64_t patience);

// Every request has been answered, so no frame is still on its way.
void channel_note_delivered(struct channel *channel);

// Ends the connection or the attempt, and plans the next.
void channel_fail(struct channel *channel, const char *cause);

// Sleeps until there may be news, or until `time`.
void channel_sleep(struct channel *channel, int64_t time);

// As wend_fd().
int channel_fd(struct channel *channel);

static inline bool channel_has_fd(const struct channel *channel) {
    return channel->wakeup.is_open;
}

// Has that descriptor turn readable on news, and at `time` at the latest.
void channel_arm_fd(struct channel *channel, int64_t time);

// A profile that the service has named, now or before the connection was lost.
bool channel_find_profile(const struct channel *channel, const char *name, struct profile *profile,
                          struct problem *problem);
