// Who is connected over ipc and TCP: it checks their keys, caps their number, tells one from
// another, and hangs up on them. A ROUTER socket offers none of that by itself.
//
// A routing id is the peer's own choice, and a descriptor's number is reused at once. So the peer
// table answers each handshake's ZAP request with a serial number, which libzmq then stamps on that
// peer's messages, and follows the descriptors on a socket monitor.
#pragma once

#include <poll.h>
#include <zmq.h>

#include "service/log.h"
#include "service/settings/settings.h"

struct peer;
struct peer_table;

struct peer_table_options {
    void *zmq, *router; // which is not bound yet
    const struct settings *settings;
    struct log *log;
    int64_t most_peers;
    void (*on_departure)(struct peer *peer); // called from peer_table_serve() alone
};

struct peer_table *peer_table_new(const struct peer_table_options *options,
                                  struct problem *problem);

// Call the first before the router is closed, and the second after.
void peer_table_stop_watching(struct peer_table *table);
void peer_table_free(struct peer_table *table);

enum { PEER_TABLE_DESCRIPTORS = 2 };
void peer_table_descriptors(const struct peer_table *table, struct pollfd *descriptors);

// Call it when one of those is readable, and when peer_table_has_work().
void peer_table_serve(struct peer_table *table);
bool peer_table_has_work(const struct peer_table *table);

// A list that can't be read is logged, and the old one stays.
void peer_table_reload_keys(struct peer_table *table);

struct sender {
    const char *address; // as libzmq gives it, or NULL. It is the caller's to fill in
    int descriptor;      // -1 for one in this process
    bool is_local;
    struct peer **peer; // in its slot, NULL at first. The slot may move in peer_table_serve().
};

// Who sent a message. False if that peer has gone, or is being hung up on.
bool peer_table_identify(struct peer_table *table, const zmq_msg_t *message, struct sender *sender);

// Forgets its peer, and closes the connection in the next peer_table_serve().
void peer_table_hang_up(struct peer_table *table, int descriptor);
