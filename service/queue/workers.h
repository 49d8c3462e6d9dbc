// The threads that take turns from the queue and run them.
#pragma once

#include "service/queue/queue.h"

struct workers;

// NULL when memory is short.
struct workers *workers_new(struct queue *queue, const struct settings *settings);
void workers_free(struct workers *workers);

bool workers_start(struct workers *workers, struct problem *problem);

// Stops the queue, and waits for the turns in progress.
void workers_stop(struct workers *workers);

// Any thread may call it.
void workers_add_tallies(const struct workers *workers, struct tally *total);
