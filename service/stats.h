// What the service counts.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "common/base/clock.h"
#include "common/search/query.h"
#include "common/wire/protocol.h"

// One thread writes it and any may read it, so counting takes no locked instruction.
typedef _Atomic uint64_t counter;

enum {
    MAX_OPS = 64,
    UNKNOWN_OP_ROW = 0,     // of the counters' `replies`. The ops follow it.
    NO_STAGE = STAGE_COUNT, // of every reply but a route's
    HISTOGRAM_BUCKETS = 25,
};

// Of the counters' `maps`. The names of map files have the rows after these, while those last.
enum { UPLOADS_ROW, OTHER_MAPS_ROW, MAX_MAP_ROWS = 256 };

// Bucket i counts times above the bound before it, up to histogram_bound_ns(i). The last one has no
// bound.
struct histogram {
    counter buckets[HISTOGRAM_BUCKETS];
    counter sum_ns;
};

struct map_counters {
    counter queries, search_ns;
};

// Counts since the start. Each thread keeps its own.
struct counters {
    counter replies[MAX_OPS][STATUS_COUNT][STAGE_COUNT + 1]; // see op_name()
    struct histogram queue_wait;                             // from a query's arrival to its start
    struct histogram search_time;                            // that an answered query ran for
    counter restarts; // probes that ran out, so that their searches had to begin again
    counter evicted;  // connections ended for passing a limit, or for a corrupt ring
    struct map_counters maps[MAX_MAP_ROWS];
};

// Of one connection, since it opened.
struct connection_counters {
    counter queries, queue_wait_ns; // of those that have begun; written under the queue's lock
    counter cpu_ns;                 // of all its slices, likewise
    counter busy;                   // requests that the queue has shed; the front end's
    counter worlds;                 // that it has now; its session's
};

// What the queue and the transport publish of their state. See struct service_stats.
struct gauges {
    counter connections, ring_connections;
    counter queued, queued_bytes, paused, paused_bytes;
};

// In bytes. All zero if the allocator gives none.
struct memory_stats {
    uint64_t allocated, active, resident, mapped;
};

struct service_stats {
    uint64_t cpu_us; // of the whole process
    uint64_t uptime_ms, workers, connections, ring_connections;
    uint64_t queued, queued_bytes; // requests that wait for a worker
    uint64_t paused, paused_bytes; // long searches in progress
    uint64_t unread_bytes;         // of replies that clients have yet to take
    uint64_t worlds, world_bytes, uploads, profile_bytes;
    struct memory_stats memory;
    struct counters counters;
};

// The op of a row of `replies`: "unknown" for requests that named none, and NULL past the last.
const char *op_name(size_t row);

static inline int64_t histogram_bound_ns(int bucket) {
    return NS_PER_US << bucket;
}

static inline void counter_set(counter *total, uint64_t value) {
    atomic_store_explicit(total, value, memory_order_relaxed);
}

static inline void counter_add(counter *total, uint64_t amount) {
    counter_set(total, atomic_load_explicit(total, memory_order_relaxed) + amount);
}

void histogram_add(struct histogram *histogram, int64_t time_ns);

// The bound of the bucket that the quantile (0 to 1) falls in, or 0 if the histogram is empty.
int64_t histogram_quantile_ns(const struct histogram *histogram, double quantile);

void counters_add(struct counters *total, const struct counters *part);
