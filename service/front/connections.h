// The front end's connections. It turns their frames into jobs, sends their replies, and holds them
// to the limits on unread replies. Only the front end's thread calls these.
#pragma once

#include "service/queue/queue.h"
#include "service/transport/transport.h"

struct connections;

// NULL when memory is short.
struct connections *connections_new(struct resources *resources, struct queue *queue,
                                    struct log *log);

// Closes them all, with their jobs, their worlds and their peers.
void connections_free(struct connections *connections);

// What the transport brings its frames to.
struct receiver *connections_receiver(struct connections *connections);

// Whether any frames have come that are not read through yet.
bool connections_have_frames(const struct connections *connections);
int64_t connections_last_arrival_ns(const struct connections *connections);

// Reads a short way on in each connection's frames, so that a huge batch holds nobody up.
void connections_read(struct connections *connections);

// Sends some of what the queue has completed, unless it holds that back, and sees to watches and
// congestion. Returns when it is next due, unless the queue signals before.
int64_t connections_deliver(struct connections *connections, bool holds_replies, int64_t now);

// Once the workers have stopped: answers every request that is left as busy.
void connections_refuse_the_rest(struct connections *connections);
