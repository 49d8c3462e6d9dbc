// Runs at one rate after another, and the search among them for the knee: the highest rate that
// the service keeps up with.
#pragma once

#include "client/cli/load/instance_set.h"

enum { MAX_SWEEP_RUNS = 40 };
#define LEAST_RATE 0.1
#define MOST_RATE 1e8

struct sweep {
    double most_p99_ms; // of a run that keeps up
    struct {
        ARRAY_OF(struct load_run);
    } runs; // by ascending rate
};

// It answered 99% of what was scheduled, and 99% of those answers came in time.
bool sweep_keeps_up(const struct sweep *sweep, const struct load_run *run);

// False when memory is short.
bool sweep_add(struct sweep *sweep, const struct load_run *run);

// The run at the highest rate that kept up, or NULL.
const struct load_run *sweep_knee(const struct sweep *sweep);

// The most answers a second of any run.
double sweep_peak(const struct sweep *sweep);

// The rate to try after one run or more, or 0 when the knee is found. It doubles until two rates
// in a row are too high, and then narrows the gap above the knee.
double sweep_next_rate(const struct sweep *sweep);
