#include "service/queue/workers.h"

#include <assert.h>
#include <stdalign.h>
#include <sys/eventfd.h>

#include "service/ops/slow_log.h"
#include "service/thread.h"

enum {
    CACHE_LINE_PAIR = 128,
    SLICES_PER_TRIM = 1024, // so that a worker which never sleeps also frees unused workspaces

    // Reading the thread's CPU time is a system call, so a slice shorter than this is charged by
    // the wall's clock. A longer one is not, or it would pay for time that the host gave to others.
    LEAST_MEASURED_NS = SLICE_NS / 4,
};

struct worker_thread {
    alignas(CACHE_LINE_PAIR) struct worker worker;
    pthread_t thread;
};

struct workers {
    struct worker stand_in; // the front end's
    atomic_bool have_started;
    size_t count, started;
    struct worker_thread items[];
};

// One slice, while it runs.
struct slice_run {
    struct worker *worker;
    struct slice *slice;
    struct worker_context context;
    int64_t now;
};

static void read_time(struct slice_run *run) {
    run->now = run->worker->read_clock(CLOCK_MONOTONIC);
}

static bool has_time(const struct slice_run *run) {
    return run->now - run->slice->began_ns < SLICE_NS;
}

// The search takes the workspace with it. If it is refused, that goes back at once, to be freed.
static enum request_state pause_search(struct slice_run *run, struct job *job) {
    struct worker_context *context = &run->context;
    enum request_state state = request_pause(context, &job->request);
    if (state == REQUEST_SEARCHING) {
        run->slice->search_bytes = context->workspace->counted_bytes;
        job->workspace = context->workspace;
    } else {
        workspace_pool_put(context->workspace, run->now);
    }
    context->workspace = NULL;
    return state;
}

static void count_start(struct slice_run *run, int64_t wait_ns) {
    histogram_add(&run->context.counters->queue_wait, wait_ns);
    run->slice->queries++;
    run->slice->queue_wait_ns += MAX(wait_ns, 0);
}

static void count_answer(struct slice_run *run, const struct job *job) {
    struct counters *counters = run->context.counters;
    const struct served_map *map = job->request.snapshot->map;
    struct map_counters *of_map = &counters->maps[map ? map->row : OTHER_MAPS_ROW];
    histogram_add(&counters->search_time, job->ran_ns);
    counter_add(&of_map->queries, 1);
    counter_add(&of_map->search_ns, (uint64_t)job->ran_ns);
    const struct resources *resources = run->slice->session->resources;
    if (resources->slow_log && job->ran_ns >= resources->settings->slow_ms * NS_PER_MS)
        slow_log_add(resources->slow_log, run->slice->session, &job->request, job->ran_ns);
}

static enum request_state run_query(struct slice_run *run, struct job *job) {
    struct worker_context *context = &run->context;
    enum slice_kind kind = run->slice->kind;
    int64_t began = run->now, budget = kind == SLICE_PROBE ? PROBE_BUDGET : SLICE_BUDGET;
    if (job->deadline_ns <= began) {
        workspace_clear(context->workspace);
        request_end(context, &job->request, STATUS_EXPIRED, 0);
        return REQUEST_ANSWERED;
    }
    if (job->ran_ns == 0)
        count_start(run, began - job->arrived_ns);
    enum request_state state = kind == SLICE_RESUME ? request_resume(context, &job->request, budget)
                                                    : request_begin(context, &job->request, budget);
    read_time(run);
    job->ran_ns += run->now - began;
    if (state == REQUEST_ANSWERED) {
        count_answer(run, job);
        return state;
    }
    if (kind != SLICE_PROBE)
        return pause_search(run, job);
    workspace_clear(context->workspace);
    counter_add(&context->counters->restarts, 1);
    return REQUEST_BOUND;
}

static enum request_state run_job(struct slice_run *run, struct job *job) {
    struct worker_context *context = &run->context;
    if (!context->workspace) {
        request_refuse(context, &job->request, &OUT_OF_MEMORY);
        return REQUEST_ANSWERED;
    }
    if (!slice_has_session(run->slice))
        return run_query(run, job);
    enum request_state state = run->slice->kind == SLICE_CONTINUE
                                   ? request_continue(context, &job->request, SLICE_BUDGET)
                                   : request_run_in_order(context, &job->request, SLICE_BUDGET);
    if (state != REQUEST_BOUND) // binding takes less time than reading the clock
        read_time(run);
    return state;
}

static void run_jobs(struct slice_run *run) {
    struct slice *slice = run->slice;
    struct replies *replies = &run->worker->replies;
    for (size_t i = 0; i < slice->count && has_time(run); i++) {
        struct job *job = slice->jobs[i];
        if (job_ending(job) != STATUS_OK)
            continue;
        if (slice->kind == SLICE_RESUME) {
            run->context.workspace = job->workspace;
            job->workspace = NULL;
        } else if (!run->context.workspace) {
            run->context.workspace = workspace_pool_take(run->worker->workspaces);
        }
        replies_aim(replies, job->destination);
        job->state = run_job(run, job);
        if (job->state == REQUEST_ANSWERED) {
            replies_count(replies);
            job_release(job, slice->session);
        }
        // Later commands may need the memory that garbage holds.
        if (job->state == REQUEST_SEARCHING ||
            (slice_has_session(slice) && !garbage_is_empty(&slice->session->garbage)))
            break;
    }
    worker_context_clear(&run->context);
    workspace_pool_put(run->context.workspace, run->now);
    replies_seal(replies);
}

static void run_close(struct slice_run *run) {
    struct slice *slice = run->slice;
    for (size_t next = 0; has_time(run) && garbage_is_empty(&slice->session->garbage);
         read_time(run)) {
        if (next < slice->count) {
            job_release(slice->jobs[next], slice->session);
            slice->jobs[next++]->state = REQUEST_ANSWERED;
        } else if (!slice->is_last || !session_drop_any(slice->session)) {
            slice->is_session_empty = slice->is_last;
            return;
        }
    }
}

// True if there is none left.
static bool free_garbage(struct slice_run *run) {
    struct garbage *garbage = &run->slice->session->garbage;
    if (garbage_is_empty(garbage))
        return true;
    bool is_empty = garbage_free_some(garbage, &(int64_t){SLICE_BUDGET});
    read_time(run);
    return is_empty;
}

static void run_slice(struct worker *worker, struct slice *slice) {
    struct slice_run run = {.worker = worker,
                            .slice = slice,
                            .context = {.session = slice->session,
                                        .replies = &worker->replies.packer,
                                        .counters = worker->counters},
                            .now = slice->began_ns};
    if (slice->releases_holds)
        session_release_holds(slice->session);
    bool may_go_on = !slice_has_session(slice) || free_garbage(&run);
    if (may_go_on && slice->kind == SLICE_CLOSE)
        run_close(&run);
    else if (may_go_on)
        run_jobs(&run);

    slice->ended_ns = worker->read_clock(CLOCK_MONOTONIC);
    slice->cpu_ns = slice->ended_ns - slice->began_ns;
    if (slice->cpu_ns >= LEAST_MEASURED_NS) {
        int64_t before = worker->cpu_ns;
        worker->cpu_ns = worker->read_clock(CLOCK_THREAD_CPUTIME_ID);
        slice->cpu_ns = CLAMP(worker->cpu_ns - before, 0, slice->cpu_ns);
    } else {
        worker->cpu_ns += slice->cpu_ns;
    }
}

bool worker_run_slice(struct worker *worker, enum slice_choice choice) {
    struct slice slice;
    if (!queue_begin_slice(worker->queue, &slice, choice, worker->read_clock(CLOCK_MONOTONIC)))
        return false;
    if (slice.leaves_work && choice == TAKE_ANY)
        queue_wake(worker->queue);
    run_slice(worker, &slice);
    worker->slice_ended_ns = slice.ended_ns;
    if (queue_end_slice(&slice, &worker->replies) && choice == TAKE_ANY)
        eventfd_write(queue_descriptor(worker->queue), 1);
    worker->left_search = slice.leaves_search;
    return true;
}

void worker_init(struct worker *worker, struct queue *queue, struct resources *resources,
                 size_t thread) {
    *worker = (struct worker){.queue = queue,
                              .workspaces = resources->workspaces,
                              .counters = &resources->counters[thread],
                              .read_clock = clock_ns};
    replies_init(&worker->replies);
}

void worker_free(struct worker *worker) {
    replies_free(&worker->replies);
}

static void *work(void *context) {
    struct worker *worker = context;
    while (queue_wait(worker->queue, workspace_pool_trim(worker->workspaces, now_ns())))
        for (int i = 0; i < SLICES_PER_TRIM && worker_run_slice(worker, TAKE_ANY); i++)
            continue;
    return NULL;
}

struct workers *workers_new(struct queue *queue, struct resources *resources) {
    size_t count = (size_t)resources->settings->workers;
    size_t size = sizeof(struct workers) + count * sizeof(struct worker_thread);
    struct workers *workers = aligned_alloc(alignof(struct workers), size);
    if (!workers)
        return NULL;
    *workers = (struct workers){.count = count};
    worker_init(&workers->stand_in, queue, resources, FRONT_COUNTERS);
    for (size_t i = 0; i < count; i++)
        worker_init(&workers->items[i].worker, queue, resources, FIRST_WORKER_COUNTERS + i);
    return workers;
}

void workers_free(struct workers *workers) {
    if (!workers)
        return;
    assert(workers->started == 0);
    while (worker_run_slice(&workers->stand_in, TAKE_TO_CLOSE))
        continue;
    worker_free(&workers->stand_in);
    for (size_t i = 0; i < workers->count; i++)
        worker_free(&workers->items[i].worker);
    free(workers);
}

bool workers_start(struct workers *workers, struct problem *problem) {
    for (; workers->started < workers->count; workers->started++) {
        struct worker_thread *item = &workers->items[workers->started];
        if (!thread_start(&item->thread, "wend-worker", work, &item->worker, problem))
            return false;
    }
    workers->have_started = true;
    return true;
}

bool workers_stand_in(struct workers *workers) {
    struct worker *worker = &workers->stand_in;
    int64_t end_ns = now_ns() + SLICE_NS;
    while (workers->have_started && worker_run_slice(worker, TAKE_IF_LIGHT))
        // A paused search would take a whole slice more, which requests and replies would wait for.
        if (worker->slice_ended_ns >= end_ns || worker->left_search)
            return queue_stays_with_front(worker->queue, worker->slice_ended_ns);
    return false;
}

void workers_stop(struct workers *workers) {
    queue_stop(workers->stand_in.queue);
    for (; workers->started > 0; workers->started--)
        pthread_join(workers->items[workers->started - 1].thread, NULL);
}
