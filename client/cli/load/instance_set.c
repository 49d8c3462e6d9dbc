#include "client/cli/load/instance_set.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/cli/output.h"
#include "common/base/clock.h"
#include "common/base/random.h"

enum { WATCH_MS = 20, STATS_MS = 200, STATS_PATIENCE_MS = 2000, HEAD_START_MS = 20 };

enum {
    BURST = 64,       // batches sent, or instances polled, before the other gets its turn
    NAP_MS = 100,     // between looks at the clock and at an interrupt
    OVERRUN_MS = 2000 // past the run's end, after which a tester that is behind stops sending
};

// ---- Opening and closing

static bool open_instance(struct instance_set *set, struct instance *instance, uint64_t seed,
                          struct problem *problem) {
    const struct script *script = set->script;
    *instance = (struct instance){.script = script, .random = seed};
    struct wend_options options = {
        .timeout_ms = set->timeout_ms, .never_retry = set->never_retry, .no_rings = set->no_rings};
    instance->client = backend_connect(set->backend, options, problem);
    if (!instance->client)
        return false;
    wend_ticket opened = 0;
    instance->world = wend_world_open(instance->client, set->backend->map, 0, &opened);
    if (!result_check(opened ? wend_wait(instance->client, opened, WEND_FOREVER) : NULL, problem))
        return false;
    if (!script->edit_every)
        return true;
    instance->until_edit = random_between(&instance->random, 1, (int32_t)script->edit_every);
    return result_check(
        instance_edit(instance) ? wend_wait(instance->client, 0, WEND_FOREVER) : NULL, problem);
}

bool instance_set_open(struct instance_set *set, uint64_t seed, struct problem *problem) {
    set->instances = calloc(set->count, sizeof *set->instances);
    bool good = set->instances || FAIL_NO_MEMORY(problem);
    struct progress_line progress = {0};
    for (size_t i = 0; good && i < set->count; i++) {
        good = open_instance(set, &set->instances[i], random_next(&seed), problem);
        if (!good)
            problem_locate(problem, "instance %zu of %zu", i + 1, set->count);
        if (progress_line_is_due(&progress))
            progress_line_show(&progress, "connected %zu of %zu instances", i + 1, set->count);
    }
    progress_line_clear(&progress);
    return good;
}

void instance_set_close(struct instance_set *set) {
    for (size_t i = 0; set->instances && i < set->count; i++)
        instance_free(&set->instances[i]);
    free(set->instances);
}

// ---- Driver threads

// Batch number N is due N intervals after the start, from instance N modulo their count.
struct send_schedule {
    uint64_t batches;
    double interval_ns;
    int64_t start_ns;
};

// A thread that plays its share of the instances: it sends each batch when the schedule says so,
// whether or not earlier ones were answered, and takes results as they come.
struct driver {
    const struct instance_set *set;
    const struct send_schedule *schedule;
    size_t first, stride; // its instances
    uint64_t next_batch;
    size_t pending; // results still to come, over its instances
    int epoll, timer;
    pthread_t thread;
    bool is_started, is_short_of_memory;
    atomic_bool is_done;
    pthread_mutex_t lock; // guards the results
    struct run_results results;
};

static int64_t due_ns(const struct send_schedule *schedule, uint64_t batch) {
    return schedule->start_ns + (int64_t)((double)batch * schedule->interval_ns);
}

// The next of this driver's batches.
static uint64_t batch_after(const struct driver *driver, uint64_t batch) {
    size_t count = driver->set->count, instance = batch % count;
    return instance + driver->stride < count ? batch + driver->stride
                                             : batch - instance + count + driver->first;
}

static void take_results(struct driver *driver, struct instance *instance) {
    const struct instance_set *set = driver->set;
    size_t before = wend_pending(instance->client);
    for (const struct wend_result *result; (result = wend_poll(instance->client));) {
        uint64_t round = result->tag / (uint64_t)set->script->batch;
        uint64_t batch = round * set->count + (size_t)(instance - set->instances);
        int64_t now = now_ns(), latency = now - due_ns(driver->schedule, batch);
        pthread_mutex_lock(&driver->lock);
        driver->is_short_of_memory |= !instance_take(instance, result, latency, &driver->results);
        if (result_is_answer(result))
            driver->results.last_answer_ns = now - driver->schedule->start_ns;
        pthread_mutex_unlock(&driver->lock);
    }
    driver->pending += wend_pending(instance->client) - before;
}

static struct instance *next_instance(const struct driver *driver) {
    return &driver->set->instances[driver->next_batch % driver->set->count];
}

static void send_batch(struct driver *driver, int64_t late_ns) {
    struct instance *instance = next_instance(driver);
    assert((size_t)(instance - driver->set->instances) % driver->stride == driver->first);
    if (driver->set->is_ticking)
        take_results(driver, instance);
    size_t before = wend_pending(instance->client);
    pthread_mutex_lock(&driver->lock);
    durations_add(&driver->results.send_delay, late_ns);
    driver->is_short_of_memory |= !instance_send(instance, &driver->results);
    pthread_mutex_unlock(&driver->lock);
    driver->pending += wend_pending(instance->client) - before;
    driver->next_batch = batch_after(driver, driver->next_batch);
}

// False once there is nothing more to send. A time that has passed fires the timer at once.
static bool send_what_is_due(struct driver *driver) {
    const struct send_schedule *schedule = driver->schedule;
    int64_t end_ns = due_ns(schedule, schedule->batches) + OVERRUN_MS * NS_PER_MS;
    for (int sent = 0;; sent++) {
        int64_t now = now_ns(), due = due_ns(schedule, driver->next_batch);
        bool is_over = driver->next_batch >= schedule->batches || now > end_ns ||
                       atomic_load(driver->set->is_interrupted);
        if (is_over || due > now || sent == BURST) {
            struct itimerspec alarm = {.it_value = {due / NS_PER_S, due % NS_PER_S}};
            timerfd_settime(driver->timer, TFD_TIMER_ABSTIME,
                            is_over ? &(struct itimerspec){0} : &alarm, NULL);
            return !is_over;
        }
        send_batch(driver, now - due);
    }
}

static void wait_and_take(struct driver *driver) {
    struct epoll_event events[BURST];
    int count = epoll_wait(driver->epoll, events, BURST, NAP_MS);
    for (int i = 0; i < count; i++)
        if (events[i].data.ptr)
            take_results(driver, events[i].data.ptr);
}

// Ticking instances keep their turns after the last batch, but go no slower than the naps.
static void tick_without_sending(struct driver *driver) {
    int64_t wait_ns = due_ns(driver->schedule, driver->next_batch) - now_ns();
    nanosleep(&(struct timespec){.tv_nsec = CLAMP(wait_ns, 0, NAP_MS * NS_PER_MS)}, NULL);
    take_results(driver, next_instance(driver));
    driver->next_batch = batch_after(driver, driver->next_batch);
}

// libwend ends every request by its time-out, so these are requests that it dropped.
static void count_unended(struct driver *driver) {
    pthread_mutex_lock(&driver->lock);
    for (size_t i = driver->first; i < driver->set->count; i += driver->stride)
        driver->results.lost += driver->set->instances[i].sent - driver->set->instances[i].ended;
    pthread_mutex_unlock(&driver->lock);
}

static void *drive(void *argument) {
    struct driver *driver = argument;
    while (!driver->is_short_of_memory && send_what_is_due(driver))
        wait_and_take(driver);
    int64_t patience_ms =
        MAX((int64_t)driver->set->script->query.deadline_ms, (int64_t)driver->set->timeout_ms);
    int64_t give_up_ns = now_ns() + (2 * patience_ms + OVERRUN_MS) * NS_PER_MS;
    while (!driver->is_short_of_memory && driver->pending > 0 && now_ns() < give_up_ns)
        (driver->set->is_ticking ? tick_without_sending : wait_and_take)(driver);
    count_unended(driver);
    atomic_store(&driver->is_done, true);
    return NULL;
}

static bool watch_descriptor(struct driver *driver, int descriptor, struct instance *instance) {
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = instance};
    return descriptor >= 0 && epoll_ctl(driver->epoll, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

// Waits for the thread, and frees what the driver holds. False if memory ran short.
static bool driver_finish(struct driver *driver, struct problem *problem) {
    if (driver->is_started)
        pthread_join(driver->thread, NULL);
    close(driver->epoll);
    close(driver->timer);
    pthread_mutex_destroy(&driver->lock);
    return !driver->is_short_of_memory || FAIL_NO_MEMORY(problem);
}

// Takes the instances `first`, `first + stride` and so on. On failure there is nothing to finish.
static bool driver_init(struct driver *driver, const struct instance_set *set,
                        const struct send_schedule *schedule, size_t first, size_t stride,
                        struct problem *problem) {
    *driver = (struct driver){.set = set,
                              .schedule = schedule,
                              .first = first,
                              .stride = stride,
                              .next_batch = first,
                              .epoll = epoll_create1(EPOLL_CLOEXEC),
                              .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    bool good = driver->epoll >= 0 && watch_descriptor(driver, driver->timer, NULL);
    for (size_t i = first; good && i < set->count; i += stride) {
        instance_start_run(&set->instances[i]);
        good = set->is_ticking ||
               watch_descriptor(driver, wend_fd(set->instances[i].client), &set->instances[i]);
    }
    if (!good) {
        problem_set(problem, PROBLEM_TOO_LARGE, "can't wait on the instances: %s", strerror(errno));
        driver_finish(driver, problem);
    }
    return good;
}

static bool driver_start(struct driver *driver, struct problem *problem) {
    int error = pthread_create(&driver->thread, NULL, drive, driver);
    driver->is_started = error == 0;
    return !error || FAIL(problem, PROBLEM_TOO_LARGE, "can't start a thread: %s", strerror(error));
}

// ---- A run

// Takes the service's figures if they have come, and asks for more when it is time.
static void sample_service(struct wend_client *client, struct load_run *run, int64_t *next_ns) {
    for (const struct wend_result *result; (result = wend_poll(client));) {
        for (size_t i = 0; i < result->stat_count; i++) {
            const struct wend_stat *stat = &result->stats[i];
            if (!strcmp(stat->name, "queued"))
                run->peak_queued = MAX(run->peak_queued, stat->value);
            else if (!strcmp(stat->name, "resident_bytes"))
                run->peak_memory = MAX(run->peak_memory, stat->value);
        }
    }
    if (wend_pending(client) == 0 && now_ns() >= *next_ns) {
        *next_ns = now_ns() + STATS_MS * NS_PER_MS;
        wend_submit(client, &(struct wend_query){sizeof(struct wend_query), .kind = WEND_STATS});
        wend_flush(client);
    }
}

// In microseconds since each started. The service's is 0 if it is unknown or not its own.
struct cpu_times {
    double tester, service;
};

static struct cpu_times read_cpu_times(const struct backend *backend) {
    struct cpu_times times = {(double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_US, 0};
    struct wend_query query = {sizeof query, .kind = WEND_STATS};
    wend_ticket ticket = backend->service ? 0 : wend_submit(backend->client, &query);
    const struct wend_result *result =
        ticket ? wend_wait(backend->client, ticket, STATS_PATIENCE_MS) : NULL;
    for (size_t i = 0; result && i < result->stat_count; i++)
        if (!strcmp(result->stats[i].name, "cpu_us"))
            times.service = result->stats[i].value;
    return times;
}

static void measure_cpu(const struct backend *backend, struct cpu_times before,
                        struct load_run *run) {
    struct cpu_times after = read_cpu_times(backend);
    double queries = MAX((double)run->results.sent, 1);
    run->tester_cpu_us = (after.tester - before.tester) / queries;
    if (before.service > 0 && after.service > before.service)
        run->service_cpu_us = (after.service - before.service) / queries;
}

static void sum_drivers(struct driver *drivers, size_t count, struct run_results *results) {
    *results = (struct run_results){0};
    for (struct driver *driver = drivers; driver < drivers + count; driver++) {
        pthread_mutex_lock(&driver->lock);
        results_merge(results, &driver->results);
        pthread_mutex_unlock(&driver->lock);
    }
}

static void watch(struct instance_set *set, struct driver *drivers, size_t count,
                  struct load_run *run) {
    struct progress_line progress = {0};
    int64_t next_stats_ns = 0;
    for (size_t finished = 0; finished < count;) {
        if (atomic_load(&drivers[finished].is_done)) {
            finished++;
            continue;
        }
        nanosleep(&(struct timespec){.tv_nsec = WATCH_MS * NS_PER_MS}, NULL);
        sample_service(set->backend->client, run, &next_stats_ns);
        if (!progress_line_is_due(&progress))
            continue;
        sum_drivers(drivers, count, &run->results);
        progress_line_show(&progress,
                           "%.1f s at %.9g/s: sent %" PRIu64 ", answered %" PRIu64 ", p99 %.2f ms",
                           (double)(now_ns() - drivers->schedule->start_ns) / NS_PER_S, run->rate,
                           run->results.sent, results_answered(&run->results),
                           (double)durations_percentile(&run->results.latency, 0.99) / NS_PER_MS);
    }
    progress_line_clear(&progress);
}

static int compare_figures(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static struct spread spread_of(double *figures, size_t count) {
    if (count == 0)
        return (struct spread){0};
    qsort(figures, count, sizeof *figures, compare_figures);
    return (struct spread){figures[0], figures[count / 2], figures[count - 1]};
}

static bool measure_spread(const struct instance_set *set, struct load_run *run,
                           struct problem *problem) {
    double *figures = calloc(set->count, sizeof *figures);
    if (!figures)
        return FAIL_NO_MEMORY(problem);
    for (size_t i = 0; i < set->count; i++)
        figures[i] = (double)set->instances[i].answered;
    run->answered = spread_of(figures, set->count);
    size_t served = 0;
    for (const struct instance *at = set->instances; at < set->instances + set->count; at++)
        if (at->answered)
            figures[served++] = ceil((double)at->latency_sum_ns / (double)at->answered / NS_PER_US);
    run->mean_latency_us = spread_of(figures, served);
    free(figures);
    return true;
}

// Answers that come after the last query was due stretch the time, so a backlog earns nothing.
static void sum_up(const struct instance_set *set, const struct send_schedule *schedule,
                   struct load_run *run) {
    const struct run_results *results = &run->results;
    if (atomic_load(set->is_interrupted))
        run->seconds = MAX((double)results->sent, 1) / run->rate;
    else
        run->unsent = schedule->batches * (uint64_t)set->script->batch - results->sent;
    run->throughput = (double)results_answered(results) /
                      MAX(run->seconds, (double)results->last_answer_ns / NS_PER_S);
}

bool instance_set_run(struct instance_set *set, struct load_run *run, struct problem *problem) {
    size_t count = MIN(set->threads, set->count), ready = 0, started = 0;
    struct driver *drivers = calloc(count, sizeof *drivers);
    if (!drivers)
        return FAIL_NO_MEMORY(problem);
    double batch = (double)set->script->batch;
    struct send_schedule schedule = {.batches =
                                         (uint64_t)MAX(round(run->rate * run->seconds / batch), 1),
                                     .interval_ns = batch / run->rate * NS_PER_S};
    while (ready < count && driver_init(&drivers[ready], set, &schedule, ready, count, problem))
        ready++;
    struct cpu_times before = read_cpu_times(set->backend);
    schedule.start_ns = now_ns() + HEAD_START_MS * NS_PER_MS;
    while (ready == count && started < count && driver_start(&drivers[started], problem))
        started++;
    watch(set, drivers, started, run);
    sum_drivers(drivers, started, &run->results);
    measure_cpu(set->backend, before, run);
    bool good = started == count;
    for (size_t i = 0; i < ready; i++)
        good = driver_finish(&drivers[i], problem) && good;
    free(drivers);
    sum_up(set, &schedule, run);
    return good && measure_spread(set, run, problem);
}
