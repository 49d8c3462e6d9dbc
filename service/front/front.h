// The front end: the one thread that has the sockets. It takes requests in, and sends replies out.
#pragma once

#include "service/queue/queue.h"
#include "service/queue/workers.h"

struct front;

// Listens and starts its thread. Sets `resources->max_connections`.
struct front *front_new(const struct service_options *options, struct resources *resources,
                        struct queue *queue, struct workers *workers, struct problem *problem);

// Lets the queue empty for at most `patience_ms`, stops the workers, and answers what is left.
void front_stop(struct front *front, int64_t patience_ms);
void front_free(struct front *front);

// Any thread may call the rest.
const char *front_inproc_endpoint(const struct front *front);
void front_reload_keys(struct front *front);
bool front_is_alive(struct front *front);
void front_stats(struct front *front, struct service_stats *stats);
