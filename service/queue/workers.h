// Runs the queue's slices: on the workers' threads, and when that is cheaper on the front end's.
#pragma once

#include "service/queue/queue.h"

// What one thread keeps from slice to slice.
struct worker {
    struct queue *queue;
    struct workspace_pool *workspaces;
    struct counters *counters;
    int64_t (*read_clock)(clockid_t clock); // clock_ns(), unless a test has its own
    int64_t cpu_ns;                         // the thread's CPU time when it was last read
    int64_t slice_ended_ns;                 // its latest
    bool left_search;                       // paused, when that ended
    struct replies replies;
};

// `thread` is its place in the resources' `counters`.
void worker_init(struct worker *worker, struct queue *queue, struct resources *resources,
                 size_t thread);
void worker_free(struct worker *worker);

// False if there is none to run now.
bool worker_run_slice(struct worker *worker, enum slice_choice choice);

struct workers;

// NULL when memory is short.
struct workers *workers_new(struct queue *queue, struct resources *resources);

// After they have stopped and every connection is closed. It first frees what those have left.
void workers_free(struct workers *workers);

bool workers_start(struct workers *workers, struct problem *problem);

// For the front end. While the queue is light, it runs about a slice's worth of it in a worker's
// place. A few cheap requests cost far less that way than waking a thread for them, and being woken
// for their replies. If the result is true, the caller soon calls again, and meanwhile collects
// only what is announced. Else it calls queue_wake(), and collects all.
bool workers_stand_in(struct workers *workers);

// Stops the queue, and waits for the slices in progress.
void workers_stop(struct workers *workers);
