// What `wend load` was asked to do, from its arguments.
#pragma once

#include "client/cli/load/sweep.h"
#include "client/cli/load/workload.h"
#include "client/cli/unit.h"

struct rates {
    double items[MAX_SWEEP_RUNS];
    size_t count;
};

struct plan {
    struct source source;
    const char *workers; // of a service of its own; may be NULL

    int64_t instances, batch, edit_every, seed, threads;
    double rate, seconds;
    struct unit_kind unit;
    struct mix mix;
    const char *scenario; // in place of the mix, unless NULL
    int64_t deadline_ms, timeout_ms;
    bool is_ticking, no_rings, never_retry, verify, json;

    bool is_sweep;
    struct rates rates; // if there are none, the sweep looks for the knee
    double most_p99_ms;
    const char *svg;
};

bool plan_read(struct plan *plan, const struct arguments *arguments, struct problem *problem);
