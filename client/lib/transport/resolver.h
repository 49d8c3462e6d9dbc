// Looks up host names, each on a thread of its own. libzmq would do that on the one thread that
// carries the frames of a whole context, and for IPv4 or IPv6 alone.
#pragma once

#include <pthread.h>

#include "common/base/problem.h"
#include "common/base/progress.h"
#include "common/wire/endpoint.h"

struct lookup;

// Clients that want the same name at the same time share one lookup. Any thread may use it.
struct resolver {
    pthread_mutex_t lock;
    struct lookup *latest;
};

void resolver_init(struct resolver *resolver);

// It waits for no lookup.
void resolver_free(struct resolver *resolver);

// Whether the endpoint is tcp://HOST:PORT with a name as its host.
bool endpoint_has_name(const char *endpoint);

// For such an endpoint. NULL if no thread can be started.
struct lookup *lookup_start(struct resolver *resolver, const char *endpoint,
                            struct problem *problem);

// Accepts NULL, and a lookup that is still running.
void lookup_release(struct lookup *lookup);

// Once it is done: the endpoint with an address in place of the name. `turn` counts round the
// name's addresses, with those of IPv4 first.
enum progress lookup_result(const struct lookup *lookup, size_t turn, char endpoint[ENDPOINT_SIZE],
                            struct problem *problem);
