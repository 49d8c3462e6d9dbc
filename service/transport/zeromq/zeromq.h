// The ZeroMQ transport: one ROUTER socket for peers over ipc, over TCP and in this process. This
// folder has all that the service does about libzmq's ways.
#pragma once

#include "service/transport/transport.h"
#include "service/transport/zeromq/listen.h"

struct zeromq;

// The pointers outlive it.
struct zeromq_options {
    void *zmq; // a context
    const struct settings *settings;
    struct log *log;
    const char *id; // makes its inproc endpoint unique
    bool listens;   // on the settings' endpoints, or if there are none on the default one
    int64_t most_peers;
};

// Listens.
struct zeromq *zeromq_new(const struct zeromq_options *options, struct problem *problem);

// After its peers are closed. The last replies leave when the context is terminated.
void zeromq_free(struct zeromq *zeromq);

struct transport *zeromq_transport(struct zeromq *zeromq);

// Any thread may call the rest.

const char *zeromq_inproc_endpoint(const struct zeromq *zeromq);

const struct listeners *zeromq_listeners(const struct zeromq *zeromq);

// Has the list of allowed client keys read again, when it is next served.
void zeromq_reload_keys(struct zeromq *zeromq);
