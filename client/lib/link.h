// One attempt to reach the service, and the connection that comes of it. Nothing here blocks but
// link_wait().
//
// ZeroMQ would reconnect by itself, and hand the frames in its queue to a service that knows none
// of the worlds that they name. So each attempt has a socket of its own, which never reconnects.
#pragma once

#include <zmq.h>

#include "client/lib/context.h"
#include "common/wire/endpoint.h"
#include "common/wire/pack.h"

enum { KEY_TEXT_SIZE = 41 }; // Z85, with the terminator

struct link {
    struct wend_context *context;
    char endpoint[ENDPOINT_SIZE];
    char server_key[KEY_TEXT_SIZE]; // empty without CURVE
    char public_key[KEY_TEXT_SIZE], secret_key[KEY_TEXT_SIZE];

    void *socket;  // NULL between attempts
    void *monitor; // tells when it ends. An in-process link has none
    bool is_scout; // the socket is a bare one, which sends nothing and hears the peer's first bytes
};

enum link_event {
    LINK_QUIET,
    LINK_UNREACHABLE,
    LINK_DROPPED,
    LINK_HANDSHAKE_CUT,    // as by a service that has another key, or by a balancer that has none
    LINK_HANDSHAKE_FAILED, // one side uses CURVE and the other doesn't, or the peer is not Wend
    LINK_KEY_REFUSED,
};

// Copies and checks the endpoint and the keys.
bool link_init(struct link *link, struct wend_context *context, const struct wend_options *options,
               struct problem *problem);

bool link_open(struct link *link, bool as_scout, struct problem *problem);
void link_close(struct link *link);

// Anything but LINK_QUIET ends the attempt. What has arrived can still be received.
enum link_event link_check(struct link *link);

bool link_send(struct link *link, const void *bytes, size_t size);

// A frame that is too large to copy each time it is sent. ZeroMQ shares it, so it never changes.
struct parcel {
    refcount owners;
    struct packer frame;
};

bool link_send_parcel(struct link *link, struct parcel *parcel);

// Accepts NULL.
void parcel_release(struct parcel *parcel);

// False if no frame is waiting. `frame` has been initialised.
bool link_receive(struct link *link, zmq_msg_t *frame);

// Sending can swallow the signal on a descriptor, so ask this before sleeping on one.
bool link_has_input(struct link *link);

// The descriptors that signal news, of which there are none between attempts. Returns how many.
enum { MAX_LINK_DESCRIPTORS = 2 };
int link_descriptors(const struct link *link, int descriptors[MAX_LINK_DESCRIPTORS]);

// Sleeps until there may be news, or for `timeout_ms`.
void link_wait(struct link *link, int timeout_ms);
