#include "client/cli/load/durations.h"

#include <math.h>

#include "common/base/array.h"

enum { FINE = 1 << DURATION_FINE_BITS };

static size_t bucket_of(uint64_t ns) {
    int shift = 63 - __builtin_clzll(ns | FINE) - DURATION_FINE_BITS;
    return (size_t)shift * FINE + (ns >> shift);
}

static int64_t last_of(size_t bucket) {
    size_t shift = MAX(bucket / FINE, 1) - 1;
    return (int64_t)((bucket - shift * FINE + 1) << shift) - 1;
}

void durations_add(struct durations *durations, int64_t ns) {
    ns = CLAMP(ns, 0, (INT64_C(1) << DURATION_BITS) - 1);
    durations->buckets[bucket_of((uint64_t)ns)]++;
    durations->count++;
    durations->most_ns = MAX(durations->most_ns, ns);
}

void durations_merge(struct durations *durations, const struct durations *other) {
    for (size_t i = 0; i < COUNT_OF(durations->buckets); i++)
        durations->buckets[i] += other->buckets[i];
    durations->count += other->count;
    durations->most_ns = MAX(durations->most_ns, other->most_ns);
}

int64_t durations_percentile(const struct durations *durations, double share) {
    uint64_t rank = (uint64_t)ceil(share * (double)durations->count - 1e-6), seen = 0;
    for (size_t i = 0; i < COUNT_OF(durations->buckets); i++) {
        seen += durations->buckets[i];
        if (seen >= MAX(rank, 1))
            return MIN(last_of(i), durations->most_ns);
    }
    return 0;
}
