// What carries frames between clients and the front end. The front end drives it from its one
// thread, and makes every call here. Nothing in it may block.
//
// A transport announces a peer by its first frame. It may wrap another transport, whose receiver it
// then is.
#pragma once

#include <poll.h>

#include "service/transport/frames.h"

// One client, as a transport knows it. It is the transport's memory, and lasts until close().
struct peer {
    struct transport *transport; // that its replies go to
    void *owner;                 // the receiver's; NULL at first
    const char *ring_key;        // with which it can get rings, or NULL
    const char *address;         // printable: where it connects from
    atomic_bool has_rings;       // any thread may read it
    bool is_local;               // it can open this host's files
    bool is_in_process; // it can't be hung up on, and its unread replies are its own memory
};

enum { MAX_ENVELOPE_BYTES = 4 };

// How a frame came, which says how its replies must go.
struct envelope {
    bool wants_one_frame; // with all of the replies, sent in this same envelope
    uint8_t size;
    char bytes[MAX_ENVELOPE_BYTES];
};

struct arrival {
    struct request_frame *frame; // the receiver takes it over
    struct envelope envelope;
    const char *fault; // NULL, or why the message is `invalid`. Its frame is then empty.
    int64_t time_ns;
    int64_t slack_ns; // by which its replies may be late at no loss, as nobody is waiting for them
};

// Where a transport brings what it finds, from inside serve() and prepare_to_wait() alone.
struct receiver {
    // While it is false, frames are left where they are.
    bool (*has_room)(const struct receiver *receiver);

    // False if it has closed the peer.
    bool (*on_frame)(struct receiver *receiver, struct peer *peer, const struct arrival *arrival);

    // It closes the peer.
    void (*on_departure)(struct receiver *receiver, struct peer *peer);
};

// Those of a transport that wraps another come after the inner one's.
enum { INNER_DESCRIPTORS = 3, MAX_TRANSPORT_DESCRIPTORS = 5 };

// clang-format off
#define NO_DESCRIPTORS {{.fd = -1}, {.fd = -1}, {.fd = -1}, {.fd = -1}, {.fd = -1}}
// clang-format on

struct transport {
    // Set by the transport, which leaves the unused ones at -1.
    struct pollfd descriptors[MAX_TRANSPORT_DESCRIPTORS];
    bool reaches_other_processes;

    struct receiver *receiver; // set by whoever drives it, as are the descriptors' `revents`

    // Does a bounded amount of its work.
    void (*serve)(struct transport *transport, int64_t now);

    // Returns when serve() is next due, unless a descriptor is ready before: 0 for at once.
    int64_t (*prepare_to_wait)(struct transport *transport, int64_t now);

    // Takes over the frame, and frees it once it has left or is thrown away. It drops none while
    // the peer is there. False if the peer has gone. `envelope` may be NULL.
    bool (*send)(struct peer *peer, struct reply_frame *frame, const struct envelope *envelope);

    // Forgets the peer, and hangs up if it is still there.
    void (*close)(struct peer *peer);
};
