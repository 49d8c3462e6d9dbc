// A thread that plays its share of the instances: it sends each batch when the schedule says so,
// whether or not earlier ones were answered, and takes results as they come.
#pragma once

#include <pthread.h>

#include "client/cli/load/crowd.h"

// Batch number N is due N intervals after the start, from instance N modulo their count.
struct schedule {
    uint64_t batches;
    double interval_ns;
    int64_t start_ns;
};

struct driver {
    const struct crowd *crowd;
    const struct schedule *schedule;
    size_t first, stride; // its instances
    uint64_t next_batch;
    size_t pending; // results still to come, over its instances
    int epoll, timer;
    pthread_t thread;
    bool is_started, is_short_of_memory;
    atomic_bool is_done;
    pthread_mutex_t lock; // guards the score
    struct score score;
};

// Takes the instances `first`, `first + stride` and so on. On failure there is nothing to finish.
bool driver_init(struct driver *driver, const struct crowd *crowd, const struct schedule *schedule,
                 size_t first, size_t stride, struct problem *problem);
bool driver_start(struct driver *driver, struct problem *problem);

// Waits for the thread, and frees what the driver holds. False if memory ran short.
bool driver_finish(struct driver *driver, struct problem *problem);

// Any thread may call these two.

void driver_add_score(struct driver *driver, struct score *sum);

static inline bool driver_is_done(const struct driver *driver) {
    return atomic_load(&driver->is_done);
}
