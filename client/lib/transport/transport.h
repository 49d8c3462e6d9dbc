// Carries frames to and from a service, one connection at a time: by ZeroMQ, and on the service's
// own host also through rings in shared memory. Frames keep their order, whichever way each goes.
// It knows nothing of what they say. Nothing here blocks.
//
// With rings, a game that only polls makes no system call on a usual tick.
#pragma once

#include "client/lib/base/poll_clock.h"
#include "client/lib/transport/zeromq.h"
#include "common/base/hash.h"
#include "common/ring/handshake.h"

struct client_transport;

// Copies and checks the endpoint and the keys. It is closed at first.
struct client_transport *transport_new(struct transport_context *context,
                                       const struct wend_options *options,
                                       const struct poll_clock *clock, struct problem *problem);
void transport_free(struct client_transport *transport);

const char *transport_endpoint(const struct client_transport *transport);
bool transport_has_keys(const struct client_transport *transport);

// Looks up the endpoint's host, if that is a name. Call it before each attempt, until it is no
// longer paused. Its first call never tells of a name that is unknown.
enum progress transport_resolve(struct client_transport *transport, struct problem *problem);

// Nothing answered, so the next attempt goes to another of the name's addresses.
void transport_skip_address(struct client_transport *transport);

// Begins one attempt to connect. Frames that are sent meanwhile leave if it succeeds, and never
// on a later connection.
bool transport_open(struct client_transport *transport, enum transport_mode mode,
                    struct problem *problem);

// Harmless if it is closed. Of all these calls, only it and transport_free() may follow a fork().
void transport_close(struct client_transport *transport);

// From the reply to hello.
struct ring_offer {
    char service_id[HASH_TEXT_SIZE];
    char key[RING_KEY_SIZE];
};

// Asks for rings, unless they are turned off. If they can't be had, ZeroMQ goes on alone.
void transport_take_offer(struct client_transport *transport, const struct ring_offer *offer);

// These ask the processor for what a usual tick reads and writes. The second reads the transport.
void transport_prefetch(const struct client_transport *transport);
void transport_prefetch_rings(const struct client_transport *transport);

// Call it before receiving. Anything but TRANSPORT_QUIET ends the attempt, but what has arrived can
// still be received.
enum transport_event transport_check(struct client_transport *transport);

// False if no frame is waiting. The bytes last until the next call, or until it is closed.
bool transport_receive(struct client_transport *transport, const void **bytes, size_t *size);

// False if the connection is of no more use.
bool transport_send(struct client_transport *transport, const void *bytes, size_t size);
bool transport_send_shared(struct client_transport *transport, struct shared_frame *frame);

// Sees to it that the service finds what was sent in good time, for replies that are wanted after
// `patience`. Call it at the end of each of the game's calls that may send.
void transport_flush(struct client_transport *transport, int64_t patience);

// The descriptors that turn readable on news, or -1 in their places. It gains some in
// transport_open() and transport_take_offer().
enum { TRANSPORT_DESCRIPTORS = 3 };
void transport_descriptors(const struct client_transport *transport,
                           int descriptors[TRANSPORT_DESCRIPTORS]);

// Ask before sleeping on those. False if a frame is waiting that they may not signal.
bool transport_may_sleep(struct client_transport *transport);
