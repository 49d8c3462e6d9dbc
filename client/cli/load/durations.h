// A histogram of durations, which tells their percentiles within 1% in fixed memory. Its buckets
// are log-linear, as in HdrHistogram, with one fixed range and precision.
#pragma once

#include <stdint.h>

// Each power of two has 128 buckets, up to 2^44 ns, which is nearly five hours.
enum { DURATION_FINE_BITS = 7, DURATION_BITS = 44 };

// All zero is empty.
struct durations {
    uint64_t count;
    int64_t most_ns;
    uint64_t buckets[(DURATION_BITS - DURATION_FINE_BITS + 1) << DURATION_FINE_BITS];
};

void durations_add(struct durations *durations, int64_t ns);
void durations_merge(struct durations *durations, const struct durations *other);

// The duration that `share` of them, from 0 to 1, don't exceed. It errs upward. 0 if it is empty.
int64_t durations_percentile(const struct durations *durations, double share);
