// Carries frames to and from a service, one connection at a time. It knows nothing of what they
// say. Nothing here blocks.
#pragma once

#include <wend/wend.h>

#include "common/base/problem.h"
#include "common/base/refcount.h"
#include "common/wire/pack.h"

// What the transports of a process share, such as an I/O thread. Any thread may use it.
struct transport_context;

struct transport_context *transport_context_new(struct problem *problem);

// After its transports. Accepts NULL.
void transport_context_free(struct transport_context *context);

// For wend_context_zmq().
void *transport_context_zmq(struct transport_context *context);

struct client_transport;

// Copies and checks the endpoint and the keys. It is closed at first.
struct client_transport *transport_new(struct transport_context *context,
                                       const struct wend_options *options, struct problem *problem);
void transport_free(struct client_transport *transport);

const char *transport_endpoint(const struct client_transport *transport);
bool transport_has_keys(const struct client_transport *transport);

enum transport_mode {
    TRANSPORT_FRAMES,
    TRANSPORT_PROBE, // a bare connection, which sends nothing and receives the peer's first bytes
};

// Begins one attempt to connect. Frames that are sent meanwhile leave if it succeeds, and never
// on a later connection.
bool transport_open(struct client_transport *transport, enum transport_mode mode,
                    struct problem *problem);

// Harmless if it is closed.
void transport_close(struct client_transport *transport);

enum transport_event {
    TRANSPORT_QUIET,
    TRANSPORT_UNREACHABLE,
    TRANSPORT_DROPPED,
    TRANSPORT_HANDSHAKE_CUT,    // as by a service with another key, or a balancer with no service
    TRANSPORT_HANDSHAKE_FAILED, // only one side uses keys, or the peer is not Wend
    TRANSPORT_KEY_REFUSED,
};

// Anything but TRANSPORT_QUIET ends the attempt. What has arrived can still be received.
enum transport_event transport_check(struct client_transport *transport);

// False if the connection is of no more use.
bool transport_send(struct client_transport *transport, const void *bytes, size_t size);

// A frame that is too large to copy each time it is sent. Once sent it must never change.
struct shared_frame {
    refcount owners;
    struct packer bytes;
};

bool transport_send_shared(struct client_transport *transport, struct shared_frame *frame);

// Accepts NULL.
void shared_frame_release(struct shared_frame *frame);

// False if no frame is waiting. The bytes last until the next call, or until it is closed.
bool transport_receive(struct client_transport *transport, const void **bytes, size_t *size);

// The descriptors that turn readable on news, of which a closed one has none. Returns how many.
enum { MAX_TRANSPORT_DESCRIPTORS = 2 };
int transport_descriptors(const struct client_transport *transport,
                          int descriptors[MAX_TRANSPORT_DESCRIPTORS]);

// Ask before sleeping on those. False if a frame is waiting that they may not signal.
bool transport_may_sleep(struct client_transport *transport);
