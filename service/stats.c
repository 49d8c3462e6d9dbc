#include "service/stats.h"

void histogram_add(struct histogram *histogram, int64_t time_ns) {
    uint64_t whole_us_below = time_ns > 0 ? (uint64_t)(time_ns - 1) / NS_PER_US : 0;
    int bucket = whole_us_below ? 64 - __builtin_clzll(whole_us_below) : 0;
    counter_add(&histogram->buckets[MIN(bucket, HISTOGRAM_BUCKETS - 1)], 1);
    counter_add(&histogram->sum_ns, (uint64_t)MAX(time_ns, 0));
}

int64_t histogram_quantile_ns(const struct histogram *histogram, double quantile) {
    uint64_t total = 0, so_far = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
        total += histogram->buckets[i];
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        so_far += histogram->buckets[i];
        if (so_far && (double)so_far >= quantile * (double)total)
            return histogram_bound_ns(i);
    }
    return 0;
}

static void add_each(counter *totals, const counter *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        counter_add(&totals[i], atomic_load_explicit(&parts[i], memory_order_relaxed));
}

static void histograms_add(struct histogram *total, const struct histogram *part) {
    add_each(total->buckets, part->buckets, HISTOGRAM_BUCKETS);
    counter_add(&total->sum_ns, part->sum_ns);
}

void counters_add(struct counters *total, const struct counters *part) {
    for (int op = 0; op < MAX_OPS; op++)
        for (int status = 0; status < STATUS_COUNT; status++)
            add_each(total->replies[op][status], part->replies[op][status], STAGE_COUNT + 1);
    histograms_add(&total->queue_wait, &part->queue_wait);
    histograms_add(&total->search_time, &part->search_time);
    counter_add(&total->restarts, part->restarts);
    counter_add(&total->evicted, part->evicted);
    for (int row = 0; row < MAX_MAP_ROWS; row++) {
        counter_add(&total->maps[row].queries, part->maps[row].queries);
        counter_add(&total->maps[row].search_ns, part->maps[row].search_ns);
    }
}
