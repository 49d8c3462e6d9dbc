// What all sessions of a service share, and the figures that each of its parts publishes there.
#pragma once

#include "service/capacity.h"
#include "service/maps/catalog.h"
#include "service/session/session_list.h"
#include "service/session/workspace.h"
#include "service/stats.h"

enum { FRONT_COUNTERS, FIRST_WORKER_COUNTERS }; // places in `counters`

struct resources {
    // Constant once the service listens.
    const struct settings *settings;
    struct catalog *catalog;
    const struct profile *default_profile;
    char id[HASH_TEXT_SIZE]; // of this run of the service
    int64_t started_ns;
    struct capacity capacity;
    void (*read_memory)(struct memory_stats *memory); // the allocator's figures; may be NULL
    struct quota *world_quota, *profile_quota;
    struct quota *unread_quota; // counts the replies that clients have yet to take
    struct workspace_pool *workspaces;
    struct slow_log *slow_log; // or NULL
    struct counters *counters; // one set for each thread

    atomic_int_fast64_t worlds, uploads; // how many exist
    struct gauges gauges;
    struct session_list sessions;
};

// False when memory is short.
bool resources_init(struct resources *resources, const struct settings *settings,
                    struct catalog *catalog);
void resources_free(struct resources *resources);

// Any thread may call it. It takes no lock, so the figures may be from slightly different moments.
void resources_stats(const struct resources *resources, struct service_stats *stats);
