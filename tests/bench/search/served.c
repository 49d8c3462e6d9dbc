// The trips through a service.
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wend/embed.h>

#include "common/base/clock.h"
#include "tests/bench/search/workload.h"
#include "tests/support/scratch.h"

enum { TICK = 256, PATIENCE_MS = 600000 }; // a tick's trips are sent as one frame

static uint64_t take_results(struct wend_client *client) {
    uint64_t total_cost = 0;
    while (wend_pending(client)) {
        const struct wend_result *result = wend_wait(client, 0, WEND_FOREVER);
        if (result->status != WEND_OK)
            give_up(*result->message ? result->message : wend_status_name(result->status));
        total_cost += result->cost;
    }
    return total_cost;
}

struct wend_query find_of(const struct workload *workload, struct wend_world *world, size_t trip) {
    struct point from = workload->trips.items[trip].from, to = workload->trips.items[trip].to;
    return (struct wend_query){sizeof(struct wend_query),
                               .map = world ? NULL : workload->source.name,
                               .world = world,
                               .profile = workload->options.profile->name,
                               .explosives = workload->options.explosives,
                               .from = {from.x, from.y},
                               .to = {to.x, to.y}};
}

static uint64_t ask(const struct workload *workload, struct wend_client *client,
                    struct wend_world *world, size_t first, size_t end) {
    uint64_t total_cost = 0;
    for (size_t i = first; i < end; i++) {
        struct wend_query query = find_of(workload, world, i);
        wend_submit(client, &query);
        if ((i - first + 1) % TICK == 0 || i + 1 == end)
            total_cost += take_results(client);
    }
    return total_cost;
}

void send_edit(struct wend_world *world, struct edit made) {
    struct wend_edit edit = {{made.rect.x, made.rect.y, made.rect.width, made.rect.height},
                             made.terrain == EDIT_KEEP ? NULL : TERRAIN_NAMES[made.terrain],
                             WEND_OBSTACLE_NONE + made.obstacle};
    wend_world_edit(world, &edit, 1, 0);
}

struct wend_world *open_world(const struct workload *workload, struct wend_client *client) {
    struct wend_world *world = wend_world_open(client, workload->source.name, 0, NULL);
    for (size_t i = 0; i < workload->edits.count; i++)
        send_edit(world, workload->edits.items[i]);
    take_results(client);
    return world;
}

static const char *index_of(const struct workload *workload) {
    const struct profile *profile = workload->options.profile;
    if (workload->options.tables == TABLES_EARNED) // any other will do
        return BUILT_IN_PROFILES[profile == BUILT_IN_PROFILES].name;
    return workload->options.tables == TABLES_INDEXED ? profile->name : "none";
}

struct wendd wendd_start(const struct workload *workload) {
    struct wendd wendd;
    snprintf(wendd.endpoint, sizeof wendd.endpoint, "ipc://%s", scratch_path("socket"));
    const char *words[] = {WENDD,
                           "--listen",
                           wendd.endpoint,
                           "--cache",
                           scratch_path("cache"),
                           "--workers",
                           "1",
                           "--index",
                           index_of(workload),
                           "--log-level",
                           "error",
                           workload->path,
                           NULL};
    if (posix_spawn(&wendd.process, WENDD, NULL, NULL, (char **)words, environ) != 0 ||
        clock_getcpuclockid(wendd.process, &wendd.clock) != 0)
        give_up("can't start " WENDD);
    return wendd;
}

void wendd_stop(const struct wendd *wendd) {
    kill(wendd->process, SIGTERM);
    waitpid(wendd->process, NULL, 0);
}

struct lap run_service(const struct workload *workload) {
    struct wendd wendd = wendd_start(workload);
    struct wend_options options = {sizeof options, wendd.endpoint, .timeout_ms = PATIENCE_MS,
                                   .silence_ms = PATIENCE_MS};
    struct wend_client *client = wend_client_new(&options, NULL);
    struct wend_world *world = workload->edits.count ? open_world(workload, client) : NULL;
    ask(workload, client, world, workload->timed, workload->trips.count);
    int64_t started = clock_ns(wendd.clock);
    struct lap lap = {.total_cost = ask(workload, client, world, 0, workload->timed)};
    lap.seconds = (double)(clock_ns(wendd.clock) - started) / NS_PER_S;
    wend_client_free(client);
    wendd_stop(&wendd);
    return lap;
}

struct wend_service *start_service(const struct workload *workload, size_t workers) {
    const char *flags[] = {"--index", index_of(workload), "--cache", scratch_path("cache")};
    struct wend_service_options options = {
        sizeof options,     &workload->path, 1,
        .workers = workers, .flags = flags,  .flag_count = COUNT_OF(flags)};
    struct wend_error error;
    struct wend_service *service = wend_service_start(&options, &error);
    if (!service)
        give_up(error.message);
    return service;
}

// The better of two rounds, by the wall clock.
static double seconds_with_workers(const struct workload *workload, size_t workers) {
    struct wend_service *service = start_service(workload, workers);
    struct wend_client *client = wend_service_connect(service, NULL, NULL);
    struct wend_world *world = workload->edits.count ? open_world(workload, client) : NULL;
    int64_t best = INT64_MAX;
    for (int round = 0; round < 2; round++) {
        int64_t started = now_ns();
        ask(workload, client, world, 0, workload->trips.count);
        int64_t spent = now_ns() - started;
        best = MIN(best, spent);
    }
    wend_client_free(client);
    wend_service_stop(service);
    return (double)best / NS_PER_S;
}

void compare_workers(const struct paths *maps, const struct workload_options *options) {
    printf("%-26s %14s %14s %8s\n", "map", "1 worker, us", "2 workers, us", "gain");
    for (size_t i = 0; i < maps->count; i++) {
        struct workload workload;
        workload_open(&workload, maps->items[i], options);
        double each = 1e6 / (double)workload.trips.count;
        double one = INFINITY, two = INFINITY;
        for (int round = 0; round < 4; round++) { // in turn, as a shared host's speed drifts
            one = fmin(one, seconds_with_workers(&workload, 1));
            two = fmin(two, seconds_with_workers(&workload, 2));
        }
        printf("%-26s %14.1f %14.1f %7.2fx\n", workload.source.name, one * each, two * each,
               one / two);
        workload_close(&workload);
    }
}
