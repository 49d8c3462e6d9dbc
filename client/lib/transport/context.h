// What the transports of a process share: libzmq's I/O thread, and the lookups of names. Any thread
// may use it.
#pragma once

#include <stdatomic.h>

#include "client/lib/transport/resolver.h"

struct transport_context {
    void *zmq;
    bool *is_own;                       // true, in a page that fork() gives the child as zeros
    atomic_uint_fast64_t monitor_count; // for naming their endpoints
    struct resolver resolver;
};

struct transport_context *transport_context_new(struct problem *problem);

// After its transports, and never one that is inherited.
void transport_context_free(struct transport_context *context);

// For wend_context_zmq().
void *transport_context_zmq(struct transport_context *context);

// Whether fork() brought it here. Its threads are then missing, and its sockets, rings and epoll
// sets are the parent's too, so none of them may be touched. It makes no system call.
static inline bool transport_context_is_inherited(const struct transport_context *context) {
    return !*context->is_own;
}

#define INHERITED_MESSAGE                                                                          \
    "it was made before fork(): a child needs a context and clients of its own"
