#include "service/service.h"

#include "service/front/front.h"
#include "service/front/listen.h"

struct service {
    struct service_options options;
    struct resources resources;
    struct queue *queue;
    struct workers *workers;
    struct front *front;
    int64_t started_ns;
    bool has_workers;
};

bool service_check(const struct settings *settings, struct problem *problem) {
    return listen_check(settings, problem);
}

static bool open_parts(struct service *service, struct problem *problem) {
    const struct service_options *options = &service->options;
    struct resources *resources = &service->resources;
    if (!resources_init(resources, service, options))
        return FAIL_NO_MEMORY(problem);
    if (!(service->queue = queue_new(resources, problem)))
        return false;
    if (!(service->workers = workers_new(service->queue, (size_t)options->settings->workers)))
        return FAIL_NO_MEMORY(problem);
    service->front = front_new(options, resources, service->queue, service->workers, problem);
    return service->front;
}

struct service *service_new(const struct service_options *options, struct problem *problem) {
    if (!service_check(options->settings, problem))
        return NULL;
    struct service *service = malloc(sizeof *service);
    if (!service) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *service = (struct service){.options = *options, .started_ns = now_ns()};
    if (open_parts(service, problem))
        return service;
    service_free(service);
    return NULL;
}

bool service_start(struct service *service, struct problem *problem) {
    service->has_workers = workers_start(service->workers, problem);
    return service->has_workers;
}

void service_stop(struct service *service) {
    if (service->front)
        front_stop(service->front, service->has_workers ? service->options.settings->stop_ms : 0);
}

void service_free(struct service *service) {
    if (!service)
        return;
    service_stop(service);
    front_free(service->front);
    workers_free(service->workers);
    queue_free(service->queue);
    resources_free(&service->resources);
    free(service);
}

const char *service_inproc_endpoint(const struct service *service) {
    return front_inproc_endpoint(service->front);
}

void service_reload_keys(struct service *service) {
    front_reload_keys(service->front);
}

bool service_is_alive(struct service *service) {
    return front_is_alive(service->front);
}

void service_stats(struct service *service, struct service_stats *stats) {
    const struct resources *resources = &service->resources;
    memset(stats, 0, sizeof *stats);
    stats->uptime_ms = (uint64_t)((now_ns() - service->started_ns) / NS_PER_MS);
    stats->workers = (uint64_t)resources->settings->workers;
    stats->worlds = (uint64_t)resources->worlds;
    stats->uploads = (uint64_t)resources->uploads;
    stats->world_bytes = quota_used(resources->world_quota);
    stats->profile_bytes = quota_used(resources->profile_quota);
    if (service->options.read_memory)
        service->options.read_memory(&stats->memory);
    queue_stats(service->queue, stats);
    front_stats(service->front, stats);
    workers_add_tallies(service->workers, &stats->tally);
}
