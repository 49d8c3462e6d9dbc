#include "service/session/resources.h"

#include <string.h>
#include <sys/random.h>

static size_t count_threads(const struct settings *settings) {
    return FIRST_WORKER_COUNTERS + (size_t)settings->workers;
}

bool resources_init(struct resources *resources, const struct settings *settings,
                    struct catalog *catalog) {
    const char *usual = BUILT_IN_PROFILES[0].name; // which the configuration may redefine
    *resources = (struct resources){
        .settings = settings,
        .catalog = catalog,
        .default_profile = settings_profile(settings, usual, strlen(usual)),
        .started_ns = now_ns(),
        .capacity = capacity_of(settings),
        .world_quota = quota_new_shared((size_t)settings->world_bytes, "all worlds"),
        .profile_quota = quota_new_shared((size_t)settings->profile_bytes, "all regions"),
        .unread_quota = quota_new(SIZE_MAX, "unread replies", NULL),
        .workspaces = workspace_pool_new((size_t)settings_search_bytes(settings)),
        .counters = calloc(count_threads(settings), sizeof(struct counters))};
    session_list_init(&resources->sessions);
    struct hash id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        id = (struct hash){(uint64_t)clock_ns(CLOCK_REALTIME), (uintptr_t)resources};
    hash_to_text(id, resources->id);
    return resources->world_quota && resources->profile_quota && resources->unread_quota &&
           resources->workspaces && resources->counters;
}

void resources_free(struct resources *resources) {
    quota_release(resources->world_quota);
    quota_release(resources->profile_quota);
    quota_release(resources->unread_quota);
    workspace_pool_free(resources->workspaces);
    free(resources->counters);
}

void resources_stats(const struct resources *resources, struct service_stats *stats) {
    const struct gauges *gauges = &resources->gauges;
    *stats = (struct service_stats){.uptime_ms =
                                        (uint64_t)((now_ns() - resources->started_ns) / NS_PER_MS),
                                    .workers = (uint64_t)resources->settings->workers,
                                    .connections = gauges->connections,
                                    .ring_connections = gauges->ring_connections,
                                    .queued = gauges->queued,
                                    .queued_bytes = gauges->queued_bytes,
                                    .paused = gauges->paused,
                                    .paused_bytes = gauges->paused_bytes,
                                    .unread_bytes = quota_used(resources->unread_quota),
                                    .worlds = (uint64_t)resources->worlds,
                                    .world_bytes = quota_used(resources->world_quota),
                                    .uploads = (uint64_t)resources->uploads,
                                    .profile_bytes = quota_used(resources->profile_quota)};
    stats->cpu_us = (uint64_t)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_US);
    if (resources->read_memory)
        resources->read_memory(&stats->memory);
    for (size_t i = 0; i < count_threads(resources->settings); i++)
        counters_add(&stats->counters, &resources->counters[i]);
}
