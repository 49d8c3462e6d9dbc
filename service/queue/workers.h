// The threads that take turns from the queue and run them.
#pragma once

#include "service/queue/queue.h"

// What one thread keeps from turn to turn.
struct worker {
    struct counters *counters;
    struct replies replies;
    int64_t charged_cpu_ns; // the thread's CPU time at the end of its last turn
};

// Sleeps until there is a turn, and runs it. False once the queue has stopped.
bool worker_take_turn(struct queue *queue, struct worker *worker);

struct workers;

// NULL when memory is short.
struct workers *workers_new(struct queue *queue, struct resources *resources);
void workers_free(struct workers *workers);

bool workers_start(struct workers *workers, struct problem *problem);

// Stops the queue, and waits for the turns in progress.
void workers_stop(struct workers *workers);
