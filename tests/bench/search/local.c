// libwend's local searches beside a plain A*, in the CPU time of the game's thread.
#include <math.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "tests/bench/search/workload.h"

enum { LAPS = 5, LOOKUP_REPEATS = 50, EDITS = 200 };

// Seconds for one call.
struct local_times {
    double ask, reachable, first, after_edit;
};

static double time_asking(const struct workload *workload, struct wend_world *world,
                          uint64_t plain_cost) {
    double started = 0;
    uint64_t total_cost = 0;
    for (size_t i = workload->trips.count; i-- > 0;) {
        if (i + 1 == workload->timed) {
            total_cost = 0;
            started = cpu_seconds();
        }
        struct wend_query query = find_of(workload, world, i);
        total_cost += wend_ask(&query, 0)->cost;
    }
    double seconds = cpu_seconds() - started;
    if (total_cost != plain_cost)
        give_up("Wend's costs differ from those of plain A*");
    return seconds / (double)workload->timed;
}

static bool is_reachable(const struct wend_view *view, struct trip trip) {
    return wend_reachable(view, (struct wend_point){trip.from.x, trip.from.y},
                          (struct wend_point){trip.to.x, trip.to.y});
}

static double time_lookups(const struct workload *workload, const struct wend_view *view) {
    double started = cpu_seconds();
    for (int repeat = 0; repeat < LOOKUP_REPEATS; repeat++)
        for (size_t i = 0; i < workload->trips.count; i++)
            if (!is_reachable(view, workload->trips.items[i]))
                give_up("a trip that has a route is not reachable");
    return (cpu_seconds() - started) / LOOKUP_REPEATS / (double)workload->trips.count;
}

// Each edit blocks the start of a trip. By the wall clock, which takes less to read.
static double time_after_edits(const struct workload *workload, struct wend_world *world,
                               const struct wend_view *view) {
    size_t count = MIN(workload->trips.count, EDITS);
    int64_t spent = 0;
    for (size_t i = 0; i < count; i++) {
        struct trip trip = workload->trips.items[i];
        wend_world_edit(
            world, &(struct wend_edit){{trip.from.x, trip.from.y, 1, 1}, NULL, WEND_OBSTACLE_SOLID},
            1, 0);
        int64_t started = now_ns();
        if (is_reachable(view, trip))
            give_up("a trip from a blocked start is reachable");
        spent += now_ns() - started;
    }
    return (double)spent / NS_PER_S / (double)count;
}

// With a service and a context of its own, so that nothing is left from the lap before.
static struct local_times run_lap(const struct workload *workload, uint64_t plain_cost) {
    struct wend_service *service = start_service(workload, 1);
    struct wend_client *client = wend_service_connect(service, NULL, NULL);
    struct wend_world *world = open_world(workload, client);
    const struct wend_view *view = wend_world_view(world, workload->options.profile->name, NULL,
                                                   workload->options.explosives, NULL);
    struct local_times times = {.first = -cpu_seconds()};
    is_reachable(view, workload->trips.items[0]);
    times.first += cpu_seconds();
    times.reachable = time_lookups(workload, view);
    times.ask = time_asking(workload, world, plain_cost);
    times.after_edit = time_after_edits(workload, world, view);
    wend_client_free(client);
    wend_service_stop(service);
    return times;
}

static void compare_on(const struct workload *workload) {
    double plain = INFINITY;
    struct local_times best = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < LAPS; i++) {
        struct lap lap = run_plain(workload);
        struct local_times times = run_lap(workload, lap.total_cost);
        plain = fmin(plain, lap.seconds / (double)workload->timed);
        best = (struct local_times){
            fmin(best.ask, times.ask), fmin(best.reachable, times.reachable),
            fmin(best.first, times.first), fmin(best.after_edit, times.after_edit)};
    }
    printf("%-20s %12.2f %8.2f %6.1fx %13.0f %7.0fx %10.0f %15.1f\n", workload->source.name,
           plain * 1e6, best.ask * 1e6, plain / best.ask, best.reachable * 1e9,
           plain / best.reachable, best.first * 1e6, best.after_edit * 1e6);
}

void compare_local(const struct paths *maps, const struct workload_options *options) {
    printf("%-20s %12s %8s %7s %13s %8s %10s %15s\n", "map", "plain A*, us", "ask, us", "",
           "reachable, ns", "", "first, us", "after edit, us");
    for (size_t i = 0; i < maps->count; i++) {
        struct workload workload;
        workload_open(&workload, maps->items[i], options);
        if (workload.timed)
            compare_on(&workload);
        workload_close(&workload);
    }
    printf("Each is the best of %d laps. Ratios are the CPU time of plain A* over the call's. The "
           "last two\nare a context's first wend_reachable(), and one that follows an edit of a "
           "tile.\n",
           LAPS);
}
