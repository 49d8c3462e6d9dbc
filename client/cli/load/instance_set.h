// All the instances of a load test, and the threads that drive them on a schedule.
//
// The load is open-loop, as in wrk2: a batch is sent when it is due, whether or not earlier ones
// were answered, and latency counts from then. So a stall can't hide by coordinated omission.
#pragma once

#include <stdatomic.h>

#include "client/cli/backend.h"
#include "client/cli/load/instance.h"

struct instance_set {
    struct backend *backend;
    const struct script *script;
    size_t count, threads;
    int32_t timeout_ms; // for a query with no deadline
    bool is_ticking;    // an instance is polled only on its turn, and has no wend_fd()
    bool no_rings, never_retry;
    const atomic_bool *is_interrupted; // once true, nothing more is sent
    struct instance *instances;
};

// The least, the middle and the greatest of a figure, over all instances.
struct spread {
    double least, median, most;
};

// One stretch of load at one rate.
struct load_run {
    double rate, seconds; // as asked for; queries a second, over all instances

    struct run_results results;
    uint64_t unsent;   // queries that the tester was too slow for
    double throughput; // answers a second
    struct spread answered, mean_latency_us;
    double peak_queued, peak_memory; // the service's own figures; 0 if it gave none

    // CPU time for each query sent. The service's is 0 if it gave none, or is in this process.
    double tester_cpu_us, service_cpu_us;
};

// Connects the instances, opens their worlds, and edits each once. All but `instances` is set by
// the caller, who closes the set even if this fails.
bool instance_set_open(struct instance_set *set, uint64_t seed, struct problem *problem);
void instance_set_close(struct instance_set *set);

// Sends for the run's time, waits until every request has ended, and fills in the rest of the run.
bool instance_set_run(struct instance_set *set, struct load_run *run, struct problem *problem);
