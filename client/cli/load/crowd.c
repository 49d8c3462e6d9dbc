#include "client/cli/load/crowd.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/cli/load/driver.h"
#include "client/cli/output.h"
#include "common/base/clock.h"
#include "common/base/random.h"

enum { WATCH_MS = 20, STATS_MS = 200, HEAD_START_MS = 20 };

static bool open_instance(struct crowd *crowd, struct instance *instance, uint64_t seed,
                          struct problem *problem) {
    const struct script *script = crowd->script;
    *instance = (struct instance){.script = script, .random = seed};
    struct wend_options options = {.timeout_ms = crowd->timeout_ms,
                                   .never_retry = crowd->never_retry};
    instance->client = backend_connect(crowd->backend, options, problem);
    if (!instance->client)
        return false;
    wend_ticket opened = 0;
    instance->world = wend_world_open(instance->client, crowd->backend->map, 0, &opened);
    if (!result_check(opened ? wend_wait(instance->client, opened, WEND_FOREVER) : NULL, problem))
        return false;
    if (!script->edit_every)
        return true;
    instance->until_edit = random_between(&instance->random, 1, (int32_t)script->edit_every);
    return result_check(
        instance_edit(instance) ? wend_wait(instance->client, 0, WEND_FOREVER) : NULL, problem);
}

bool crowd_open(struct crowd *crowd, uint64_t seed, struct problem *problem) {
    crowd->instances = calloc(crowd->count, sizeof *crowd->instances);
    bool good = crowd->instances || FAIL_NO_MEMORY(problem);
    struct progress_line progress = {0};
    for (size_t i = 0; good && i < crowd->count; i++) {
        good = open_instance(crowd, &crowd->instances[i], random_next(&seed), problem);
        if (!good)
            problem_locate(problem, "instance %zu of %zu", i + 1, crowd->count);
        if (progress_line_is_due(&progress))
            progress_line_show(&progress, "connected %zu of %zu instances", i + 1, crowd->count);
    }
    progress_line_clear(&progress);
    return good;
}

void crowd_close(struct crowd *crowd) {
    for (size_t i = 0; crowd->instances && i < crowd->count; i++)
        instance_free(&crowd->instances[i]);
    free(crowd->instances);
}

// Takes the service's figures if they have come, and asks for more when it is time.
static void sample_service(struct wend_client *client, struct run *run, int64_t *next_ns) {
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

static void sum_drivers(struct driver *drivers, size_t count, struct score *score) {
    *score = (struct score){0};
    for (size_t i = 0; i < count; i++)
        driver_add_score(&drivers[i], score);
}

static void watch(struct crowd *crowd, struct driver *drivers, size_t count, struct run *run) {
    struct progress_line progress = {0};
    int64_t next_stats_ns = 0;
    for (size_t finished = 0; finished < count;) {
        if (driver_is_done(&drivers[finished])) {
            finished++;
            continue;
        }
        nanosleep(&(struct timespec){.tv_nsec = WATCH_MS * NS_PER_MS}, NULL);
        sample_service(crowd->backend->client, run, &next_stats_ns);
        if (!progress_line_is_due(&progress))
            continue;
        sum_drivers(drivers, count, &run->score);
        progress_line_show(&progress,
                           "%.1f s at %.9g/s: sent %" PRIu64 ", answered %" PRIu64 ", p99 %.2f ms",
                           (double)(now_ns() - drivers->schedule->start_ns) / NS_PER_S, run->rate,
                           run->score.sent, score_answered(&run->score),
                           (double)durations_percentile(&run->score.latency, 0.99) / NS_PER_MS);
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

static bool measure_spread(const struct crowd *crowd, struct run *run, struct problem *problem) {
    double *figures = calloc(crowd->count, sizeof *figures);
    if (!figures)
        return FAIL_NO_MEMORY(problem);
    for (size_t i = 0; i < crowd->count; i++)
        figures[i] = (double)crowd->instances[i].answered;
    run->answered = spread_of(figures, crowd->count);
    size_t served = 0;
    for (const struct instance *at = crowd->instances; at < crowd->instances + crowd->count; at++)
        if (at->answered)
            figures[served++] = ceil((double)at->latency_sum_ns / (double)at->answered / NS_PER_US);
    run->mean_latency_us = spread_of(figures, served);
    free(figures);
    return true;
}

// Answers that come after the last query was due stretch the time, so a backlog earns nothing.
static void sum_up(const struct crowd *crowd, const struct schedule *schedule, struct run *run) {
    const struct score *score = &run->score;
    if (atomic_load(crowd->is_interrupted))
        run->seconds = MAX((double)score->sent, 1) / run->rate;
    else
        run->unsent = schedule->batches * (uint64_t)crowd->script->batch - score->sent;
    run->throughput =
        (double)score_answered(score) / MAX(run->seconds, (double)score->last_answer_ns / NS_PER_S);
}

bool crowd_run(struct crowd *crowd, struct run *run, struct problem *problem) {
    size_t count = MIN(crowd->threads, crowd->count), ready = 0, started = 0;
    struct driver *drivers = calloc(count, sizeof *drivers);
    if (!drivers)
        return FAIL_NO_MEMORY(problem);
    double batch = (double)crowd->script->batch;
    struct schedule schedule = {.batches =
                                    (uint64_t)MAX(round(run->rate * run->seconds / batch), 1),
                                .interval_ns = batch / run->rate * NS_PER_S};
    while (ready < count && driver_init(&drivers[ready], crowd, &schedule, ready, count, problem))
        ready++;
    schedule.start_ns = now_ns() + HEAD_START_MS * NS_PER_MS;
    while (ready == count && started < count && driver_start(&drivers[started], problem))
        started++;
    watch(crowd, drivers, started, run);
    sum_drivers(drivers, started, &run->score);
    bool good = started == count;
    for (size_t i = 0; i < ready; i++)
        good = driver_finish(&drivers[i], problem) && good;
    free(drivers);
    sum_up(crowd, &schedule, run);
    return good && measure_spread(crowd, run, problem);
}
