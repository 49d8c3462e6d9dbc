// All the instances of a load test, and the threads that drive them on a schedule.
#pragma once

#include <stdatomic.h>

#include "client/cli/backend.h"
#include "client/cli/load/instance.h"

struct crowd {
    struct backend *backend;
    const struct script *script;
    size_t count, threads;
    int32_t timeout_ms; // for a query with no deadline
    bool never_retry;
    const atomic_bool *is_interrupted; // once true, nothing more is sent
    struct instance *instances;
};

// The least, the middle and the greatest of a figure, over all instances.
struct spread {
    double least, median, most;
};

// One stretch of load at one rate.
struct run {
    double rate, seconds; // as asked for; queries a second, over all instances

    struct score score;
    uint64_t unsent;   // queries that the tester was too slow for
    double throughput; // answers a second
    struct spread answered, mean_latency_us;
    double peak_queued, peak_memory; // the service's own figures; 0 if it gave none
};

// Connects the instances, opens their worlds, and edits each once. All but `instances` is set by
// the caller, who closes the crowd even if this fails.
bool crowd_open(struct crowd *crowd, uint64_t seed, struct problem *problem);
void crowd_close(struct crowd *crowd);

// Sends for the run's time, waits until every request has ended, and fills in the rest of the run.
bool crowd_run(struct crowd *crowd, struct run *run, struct problem *problem);

// Has the referee judge each answer of the last run, on every core.
bool crowd_verify(const struct crowd *crowd, struct score *score, struct problem *problem);
