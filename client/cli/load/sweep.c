#include "client/cli/load/sweep.h"

#include <assert.h>
#include <math.h>

#include "common/base/clock.h"

enum { MOST_HALVINGS = 6 };
#define KNEE_PRECISION 1.15

bool sweep_keeps_up(const struct sweep *sweep, const struct load_run *run) {
    const struct run_results *results = &run->results;
    return (double)results_answered(results) >= 0.99 * (double)(results->sent + run->unsent) &&
           (double)durations_percentile(&results->latency, 0.99) <= sweep->most_p99_ms * NS_PER_MS;
}

bool sweep_add(struct sweep *sweep, const struct load_run *run) {
    if (!ARRAY_RESERVE(&sweep->runs, sweep->runs.count + 1))
        return false;
    size_t at = sweep->runs.count++;
    for (; at > 0 && sweep->runs.items[at - 1].rate > run->rate; at--)
        sweep->runs.items[at] = sweep->runs.items[at - 1];
    sweep->runs.items[at] = *run;
    return true;
}

const struct load_run *sweep_knee(const struct sweep *sweep) {
    for (size_t i = sweep->runs.count; i-- > 0;)
        if (sweep_keeps_up(sweep, &sweep->runs.items[i]))
            return &sweep->runs.items[i];
    return NULL;
}

double sweep_peak(const struct sweep *sweep) {
    double peak = 0;
    for (size_t i = 0; i < sweep->runs.count; i++)
        peak = MAX(peak, sweep->runs.items[i].throughput);
    return peak;
}

// To three significant digits.
static double round_rate(double rate) {
    double unit = pow(10, floor(log10(rate)) - 2);
    return round(rate / unit) * unit;
}

double sweep_next_rate(const struct sweep *sweep) {
    assert(sweep->runs.count > 0);
    const struct load_run *knee = sweep_knee(sweep), *lowest = sweep->runs.items;
    const struct load_run *highest = lowest + sweep->runs.count - 1;
    double rate = 0;
    if (!knee)
        rate = sweep->runs.count <= MOST_HALVINGS ? lowest->rate / 2 : 0;
    else if (highest - knee < 2)
        rate = highest->rate * 2;
    else if (knee[1].rate > knee->rate * KNEE_PRECISION)
        rate = round_rate(sqrt(knee->rate * knee[1].rate));
    return rate >= LEAST_RATE && rate <= MOST_RATE && sweep->runs.count < MAX_SWEEP_RUNS ? rate : 0;
}
