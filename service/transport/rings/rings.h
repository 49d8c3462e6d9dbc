// The transport for clients on this host. It wraps the ZeroMQ transport, which remains each
// client's connection, and carries the frames of those that ask for it through rings in shared
// memory.
//
// A ring is found to have frames in one of two ways. A client that is waiting rings its doorbell.
// One that wants its results only on its next tick has its ring polled a few times a tick, for as
// long as it keeps sending. So the work follows the frames and not the connections, an idle service
// sleeps, and no two clients share any memory.
#pragma once

#include "service/log.h"
#include "service/stats.h"
#include "service/transport/ipc.h"
#include "service/transport/transport.h"

struct rings;

// The pointers outlive it.
struct rings_options {
    struct transport *inner;
    const struct ipc_files *endpoints; // that it listens on
    bool has_tcp;
    const char *service_id;
    struct log *log;
    size_t most_connections;
    counter *connections; // where it publishes how many have rings
    counter *evicted;     // where it counts those that it ends for a corrupt ring
};

struct rings *rings_new(const struct rings_options *options, struct problem *problem);

// After its peers are closed.
void rings_free(struct rings *rings);

struct transport *rings_transport(struct rings *rings);
