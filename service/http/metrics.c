#include "service/http/metrics.h"

#include <inttypes.h>
#include <string.h>

static void print_heading(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP wend_%s %s\n# TYPE wend_%s %s\n", name, help, name, type);
}

static void print_gauge(FILE *out, const char *name, uint64_t value, const char *help) {
    print_heading(out, name, "gauge", help);
    fprintf(out, "wend_%s %" PRIu64 "\n", name, value);
}

static void print_counter(FILE *out, const char *name, uint64_t value, const char *help) {
    print_heading(out, name, "counter", help);
    fprintf(out, "wend_%s %" PRIu64 "\n", name, value);
}

static void print_histogram(FILE *out, const char *name, const struct histogram *histogram,
                            const char *help) {
    print_heading(out, name, "histogram", help);
    uint64_t count = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS - 1; i++) {
        count += histogram->buckets[i];
        fprintf(out, "wend_%s_bucket{le=\"%.9g\"} %" PRIu64 "\n", name,
                (double)histogram_bound_ns(i) / NS_PER_S, count);
    }
    count += histogram->buckets[HISTOGRAM_BUCKETS - 1];
    fprintf(out, "wend_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    fprintf(out, "wend_%s_sum %.9f\n", name, (double)histogram->sum_ns / NS_PER_S);
    fprintf(out, "wend_%s_count %" PRIu64 "\n", name, count);
}

// Each status of `find` is there from the start, so that Prometheus sees its first rise.
static void print_requests(FILE *out, const struct counters *counters) {
    print_heading(out, "requests_total", "counter", "Requests that were answered.");
    for (size_t op = 0; op_name(op); op++) {
        for (int status = 0; status < STATUS_COUNT; status++) {
            for (int stage = 0; stage <= NO_STAGE; stage++) {
                uint64_t count = counters->replies[op][status][stage];
                if (count || (stage == NO_STAGE && strcmp(op_name(op), "find") == 0))
                    fprintf(out,
                            "wend_requests_total{op=\"%s\",status=\"%s\",stage=\"%s\"} %" PRIu64
                            "\n",
                            op_name(op), STATUS_NAMES[status],
                            stage == NO_STAGE ? "none" : STAGE_NAMES[stage], count);
            }
        }
    }
}

static void print_work(FILE *out, const struct service_stats *stats) {
    print_requests(out, &stats->counters);
    print_histogram(out, "queue_wait_seconds", &stats->counters.queue_wait,
                    "From a query's arrival to its start.");
    print_histogram(out, "search_seconds", &stats->counters.search_time,
                    "Time that a query ran for.");
    print_gauge(out, "queue_depth", stats->queued, "Requests that wait for a worker.");
    print_gauge(out, "queue_bytes", stats->queued_bytes, "Memory of waiting requests.");
    print_gauge(out, "paused_searches", stats->paused, "Long searches in progress.");
    print_gauge(out, "paused_search_bytes", stats->paused_bytes, "Memory of paused searches.");
    print_counter(out, "search_restarts_total", stats->counters.restarts,
                  "Searches that outlasted their probe, and so had to begin again.");
    print_gauge(out, "workers", stats->workers, "Search threads.");
}

static void print_clients(FILE *out, const struct service_stats *stats) {
    print_gauge(out, "connections", stats->connections, "Open connections.");
    print_gauge(out, "ring_connections", stats->ring_connections,
                "Connections that have rings in shared memory.");
    print_counter(out, "connections_expelled_total", stats->counters.evicted,
                  "Connections that were ended for passing a limit, or for a corrupt ring.");
    print_gauge(out, "unread_bytes", stats->unread_bytes, "Replies that clients have yet to take.");
    print_gauge(out, "worlds", stats->worlds, "Worlds that exist.");
    print_gauge(out, "world_bytes", stats->world_bytes, "Memory of worlds.");
    print_gauge(out, "uploads", stats->uploads, "Uploaded maps.");
    print_gauge(out, "profile_bytes", stats->profile_bytes,
                "Memory of the regions of worlds and of profiles with no index.");
}

static void print_maps(FILE *out, const struct catalog_stats *stats) {
    print_gauge(out, "upload_bytes", stats->upload_bytes, "Memory of uploaded maps.");
    print_gauge(out, "uploads_compiling", stats->compiling, "Uploads that are not compiled yet.");
    print_gauge(out, "maps", stats->maps, "Maps from files.");
    print_gauge(out, "map_bytes", stats->map_bytes, "Size of their images.");
    const struct table_stats *tables = &stats->tables;
    print_gauge(out, "table_bytes", tables->bytes,
                "Memory of search tables that were earned by use.");
    print_gauge(out, "table_limit_bytes", tables->limit_bytes, "The limit on that memory.");
    print_counter(out, "table_builds_total", tables->events[TABLE_BUILD],
                  "Times that landmarks were measured afresh.");
    print_counter(out, "table_repairs_total", tables->events[TABLE_REPAIR],
                  "Times that landmarks were repaired after edits.");
    print_counter(out, "table_evictions_total", tables->events[TABLE_EVICTION],
                  "Tables and regions that were dropped to make room.");
    print_counter(out, "reloads_total", stats->reloads, "Reloads that have finished.");
    print_counter(out, "reload_errors_total", stats->reload_errors,
                  "Files and folders that a reload could not read.");
}

static void print_map_series(FILE *out, const char *name, const char *map) {
    fprintf(out, "wend_%s{map=\"", name);
    for (; *map; map++)
        fprintf(out, "%s%c", strchr("\\\"", *map) ? "\\" : "", *map);
    fputs("\"} ", out);
}

static void print_work_by_map(FILE *out, const struct catalog_stats *catalog,
                              const struct map_counters *maps) {
    print_heading(out, "map_queries_total", "counter", "Queries that ran on a map or its worlds.");
    for (size_t row = 0; row < catalog->row_count; row++) {
        print_map_series(out, "map_queries_total", catalog->row_names[row]);
        fprintf(out, "%" PRIu64 "\n", (uint64_t)maps[row].queries);
    }
    print_heading(out, "map_search_seconds_total", "counter", "Time that those ran for.");
    for (size_t row = 0; row < catalog->row_count; row++) {
        print_map_series(out, "map_search_seconds_total", catalog->row_names[row]);
        fprintf(out, "%.9f\n", (double)maps[row].search_ns / NS_PER_S);
    }
}

static void print_allocator(FILE *out, const struct memory_stats *memory) {
    print_gauge(out, "jemalloc_allocated_bytes", memory->allocated, "Heap memory in use.");
    print_gauge(out, "jemalloc_active_bytes", memory->active, "Heap pages in use.");
    print_gauge(out, "jemalloc_resident_bytes", memory->resident, "Heap pages in physical memory.");
    print_gauge(out, "jemalloc_mapped_bytes", memory->mapped, "Heap pages that are mapped.");
}

void metrics_print(FILE *out, const void *metrics) {
    const struct metrics *all = metrics;
    print_heading(out, "build_info", "gauge", "The release, and its revision of routes.");
    fprintf(out, "wend_build_info{release=\"%s\",routes=\"%d\"} 1\n", WEND_RELEASE,
            ROUTES_REVISION);
    print_gauge(out, "ready", all->is_ready, "0 while maps load and while draining, else 1.");
    print_gauge(out, "uptime_seconds", all->service.uptime_ms / 1000, "Time since the start.");
    print_heading(out, "cpu_seconds_total", "counter", "CPU time of the whole process.");
    fprintf(out, "wend_cpu_seconds_total %.6f\n",
            (double)(all->service.cpu_us * NS_PER_US) / NS_PER_S);
    print_work(out, &all->service);
    print_work_by_map(out, &all->catalog, all->service.counters.maps);
    print_clients(out, &all->service);
    print_maps(out, &all->catalog);
    print_allocator(out, &all->service.memory);
}
