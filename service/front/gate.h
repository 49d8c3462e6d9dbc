// Who is connected over ipc and TCP: it checks their keys, caps their number, tells one from
// another, and hangs up on them. A ROUTER socket offers none of that by itself.
//
// A routing id is the peer's own choice, and a descriptor's number is reused at once. So the gate
// answers each handshake's ZAP request with a serial number, which libzmq then stamps on that
// peer's messages, and follows the descriptors on a socket monitor.
#pragma once

#include <poll.h>
#include <zmq.h>

#include "service/log.h"
#include "service/settings/settings.h"

struct gate;

struct gate_options {
    void *zmq, *router; // which is not bound yet
    const struct settings *settings;
    struct log *log;
    int64_t most_peers;
    void (*on_departure)(void *occupant); // called from gate_serve() alone
};

// The most peers that the settings and the process's descriptors allow, after raising its limit.
int64_t gate_capacity(const struct settings *settings, struct log *log);

struct gate *gate_new(const struct gate_options *options, struct problem *problem);

// Call the first before the router is closed, and the second after.
void gate_stop_watching(struct gate *gate);
void gate_free(struct gate *gate);

enum { GATE_DESCRIPTORS = 2 };
void gate_descriptors(const struct gate *gate, struct pollfd descriptors[GATE_DESCRIPTORS]);

// Call it when one of those is readable, and when gate_has_work().
void gate_serve(struct gate *gate);
bool gate_has_work(const struct gate *gate);

// A list that can't be read is logged, and the old one stays.
void gate_reload_keys(struct gate *gate);

struct peer {
    int descriptor; // -1 for one in this process
    bool is_local;
    void **occupant; // the caller's note on it, NULL at first; it may move in gate_serve()
};

// Who sent a message. False if that peer has gone, or is being hung up on.
bool gate_identify(struct gate *gate, const zmq_msg_t *message, struct peer *peer);

// Forgets its occupant, and closes the connection in the next gate_serve().
void gate_hang_up(struct gate *gate, int descriptor);
