#include "service/service.h"

#include "service/front/front.h"
#include "service/ops/slow_log.h"
#include "service/transport/rings/rings.h"
#include "service/transport/zeromq/zeromq.h"

struct service {
    struct service_options options;
    struct resources resources;
    struct queue *queue;
    struct workers *workers;
    struct zeromq *zeromq;
    struct rings *rings; // or NULL
    struct front *front;
    bool has_workers;
};

bool service_check(const struct settings *settings, struct problem *problem) {
    return listen_check(settings, problem);
}

// ZeroMQ, inside the rings if any connection may have those. NULL on failure.
static struct transport *open_transport(struct service *service, struct problem *problem) {
    const struct service_options *options = &service->options;
    struct resources *resources = &service->resources;
    bool listens = options->settings->listen.count > 0 || options->default_socket;
    if (listens)
        capacity_fit_to_descriptors(&resources->capacity, options->log);
    struct zeromq_options zeromq = {options->zmq, options->settings,
                                    options->log, resources->id,
                                    listens,      resources->capacity.connections};
    if (!(service->zeromq = zeromq_new(&zeromq, problem)))
        return NULL;
    if (!resources->capacity.ring_connections)
        return zeromq_transport(service->zeromq);

    const struct listeners *listeners = zeromq_listeners(service->zeromq);
    struct rings_options rings = {.inner = zeromq_transport(service->zeromq),
                                  .endpoints = &listeners->files,
                                  .has_tcp = listeners->has_tcp,
                                  .service_id = resources->id,
                                  .log = options->log,
                                  .most_connections = (size_t)resources->capacity.ring_connections,
                                  .connections = &resources->gauges.ring_connections,
                                  .evicted = &resources->counters[FRONT_COUNTERS].evicted};
    service->rings = rings_new(&rings, problem);
    return service->rings ? rings_transport(service->rings) : NULL;
}

static bool open_parts(struct service *service, struct problem *problem) {
    const struct service_options *options = &service->options;
    struct resources *resources = &service->resources;
    if (!resources_init(resources, options->settings, options->catalog))
        return FAIL_NO_MEMORY(problem);
    resources->read_memory = options->read_memory;
    resources->sessions.log = options->log;
    if (options->settings->slow_log &&
        !(resources->slow_log = slow_log_new(resources, options->log, problem)))
        return false;
    if (!(service->queue = queue_new(resources, problem)))
        return false;
    if (!(service->workers = workers_new(service->queue, resources)))
        return FAIL_NO_MEMORY(problem);

    struct transport *transport = open_transport(service, problem);
    struct front_options front = {resources, options->log, service->queue, service->workers,
                                  transport};
    return transport && (service->front = front_new(&front, problem));
}

struct service *service_new(const struct service_options *options, struct problem *problem) {
    if (!service_check(options->settings, problem))
        return NULL;
    struct service *service = malloc(sizeof *service);
    if (!service) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *service = (struct service){.options = *options};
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
    rings_free(service->rings);
    zeromq_free(service->zeromq);
    workers_free(service->workers);
    queue_free(service->queue);
    slow_log_free(service->resources.slow_log);
    resources_free(&service->resources);
    free(service);
}

const char *service_inproc_endpoint(const struct service *service) {
    return zeromq_inproc_endpoint(service->zeromq);
}

void service_reload_keys(struct service *service) {
    zeromq_reload_keys(service->zeromq);
    front_wake(service->front);
}

void service_announce_reload(struct service *service) {
    front_wake(service->front);
}

bool service_is_alive(struct service *service) {
    return front_is_alive(service->front);
}

void service_stats(struct service *service, struct service_stats *stats) {
    resources_stats(&service->resources, stats);
}
