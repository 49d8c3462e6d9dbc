// The front end: the one thread that drives the transport. It takes requests in, and sends replies
// out.
#pragma once

#include "service/queue/workers.h"
#include "service/transport/transport.h"

struct front;

// All of these outlive the front end.
struct front_options {
    struct resources *resources;
    struct log *log;
    struct queue *queue;
    struct workers *workers;
    struct transport *transport;
};

// Starts its thread.
struct front *front_new(const struct front_options *options, struct problem *problem);

// Lets the queue empty for at most `patience_ms`, stops the workers, and answers what is left.
void front_stop(struct front *front, int64_t patience_ms);

// After it has stopped. Closes every connection.
void front_free(struct front *front);

// Any thread may call these.
void front_wake(struct front *front); // so that the transport is served
bool front_is_alive(struct front *front);
