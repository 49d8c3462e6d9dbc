// Reads the counts of all of a service's connections. libwend has no call for that, so this drives
// its channel directly.
#pragma once

#include "client/cli/backend.h"
#include "client/lib/transport/channel.h"
#include "common/wire/protocol.h"

// As in the reply to connection.list. The texts are printable.
struct connection_counts {
    uint64_t number, age_us, queries, busy, cpu_us, queue_wait_us, worlds, bytes;
    bool rings;
    char address[64], name[MAX_NAME_BYTES + 1];
};

// All zero is empty.
struct sample {
    char service[HASH_TEXT_SIZE];       // the id of its run
    ARRAY_OF(struct connection_counts); // by number
};

struct sampler {
    struct transport_context *context;
    struct poll_clock clock;
    struct channel channel;
};

// It starts as all zero. Close it even if this fails.
bool sampler_open(struct sampler *sampler, const struct source *source, struct problem *problem);
void sampler_close(struct sampler *sampler);

// In place of what `sample` held. It outlasts a restart of the service, and gives up on one that
// has been out of reach for a few seconds.
bool sampler_take(struct sampler *sampler, struct sample *sample, struct problem *problem);
