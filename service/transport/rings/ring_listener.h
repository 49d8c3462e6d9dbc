// The ring sockets, on which clients begin the handshake of common/ring/handshake.h.
#pragma once

#include "common/ring/handshake.h"
#include "service/log.h"
#include "service/transport/ipc.h"

struct ring_listener;

// The pointers outlive it.
struct ring_listener_options {
    const struct ipc_files *endpoints; // each gets a ring socket, which the same users may open
    const char *service_id;
    bool admits_other_processes; // to the abstract socket, which has no mode
    struct log *log;

    // Takes over a socket that has sent the first half of a key.
    void (*on_key)(void *context, int socket, const char key[RING_KEY_HALF]);
    void *context;
};

// A socket that it can't make is logged, and left out. NULL if it can't make anything.
struct ring_listener *ring_listener_new(const struct ring_listener_options *options);

// Removes the sockets' files.
void ring_listener_free(struct ring_listener *listener);

// Serve it when this is readable.
int ring_listener_descriptor(const struct ring_listener *listener);
void ring_listener_serve(struct ring_listener *listener);
