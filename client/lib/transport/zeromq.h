// A connection over ZeroMQ. transport.h says what the calls of the same names do.
#pragma once

#include <wend/wend.h>

#include "client/lib/transport/context.h"
#include "common/base/refcount.h"
#include "common/wire/pack.h"

enum transport_mode {
    TRANSPORT_FRAMES,
    TRANSPORT_PROBE, // a bare connection, which sends nothing and receives the peer's first bytes
};

enum transport_event {
    TRANSPORT_QUIET,
    TRANSPORT_UNREACHABLE,
    TRANSPORT_DROPPED,
    TRANSPORT_HANDSHAKE_CUT,    // as by a service with another key, or a balancer with no service
    TRANSPORT_HANDSHAKE_FAILED, // only one side uses keys, or the peer is not Wend
    TRANSPORT_KEY_REFUSED,
};

// A frame that is too large to copy each time it is sent. Once sent it must never change.
struct shared_frame {
    refcount owners;
    struct packer bytes;
};

// Accepts NULL.
void shared_frame_release(struct shared_frame *frame);

struct dealer;

struct dealer *dealer_new(struct transport_context *context, const struct wend_options *options,
                          struct problem *problem);
void dealer_free(struct dealer *dealer);

const char *dealer_endpoint(const struct dealer *dealer);
bool dealer_has_keys(const struct dealer *dealer);

enum progress dealer_resolve(struct dealer *dealer, struct problem *problem);
void dealer_skip_address(struct dealer *dealer);

bool dealer_open(struct dealer *dealer, enum transport_mode mode, struct problem *problem);
void dealer_close(struct dealer *dealer);

// Gives back two descriptors. dealer_check() is quiet from then on.
void dealer_stop_monitor(struct dealer *dealer);

// Each of these makes system calls.
enum transport_event dealer_check(struct dealer *dealer);
bool dealer_send(struct dealer *dealer, const void *bytes, size_t size);
bool dealer_send_shared(struct dealer *dealer, struct shared_frame *frame);
bool dealer_receive(struct dealer *dealer, const void **bytes, size_t *size);

// What turns readable for dealer_receive() and for dealer_check(), once each has found nothing; or
// -1.
int dealer_frame_descriptor(const struct dealer *dealer);
int dealer_event_descriptor(const struct dealer *dealer);

// Whether a frame is waiting that its descriptor may not signal.
bool dealer_has_unsignalled_frame(struct dealer *dealer);
