// Both ends of one connection's rings, in this process.
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

#include "common/ring/ring.h"

struct ring_pair {
    struct ring client, service;
};

// As if `position` bytes and as many bypassing frames had gone each way. Detach only one end.
static inline struct ring_pair ring_pair_at(uint32_t position) {
    struct ring_memory *memory =
        mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    struct ring end = {
        .written = position, .read = position, .bypassed_out = position, .bypassed_in = position};
    struct ring_pair pair = {end, end};
    memory->client.written = memory->client.read = position;
    memory->service.written = memory->service.read = position;
    ring_attach(&pair.client, memory, RING_CLIENT);
    ring_attach(&pair.service, memory, RING_SERVICE);
    return pair;
}
