#include "service/queue/workers.h"

#include <stdalign.h>

#include "service/thread.h"

enum { CACHE_LINE_PAIR = 128 };

struct worker_thread {
    alignas(CACHE_LINE_PAIR) struct worker worker;
    struct queue *queue;
    pthread_t thread;
};

struct workers {
    struct queue *queue;
    size_t count, started;
    struct worker_thread items[];
};

// `now` is when the job begins, and becomes when it is over.
static enum request_state run_query(struct worker_context *context, const struct turn *turn,
                                    struct job *job, int64_t *now) {
    int64_t began = *now;
    if (job->deadline_ns <= began) {
        request_end(context, &job->request, STATUS_EXPIRED, 0);
        return REQUEST_ANSWERED;
    }
    if (job->ran_ns == 0)
        histogram_add(&context->counters->queue_wait, began - job->arrived_ns);
    enum request_state state = turn->kind == TURN_RESUME
                                   ? request_resume(context, &job->request, turn->budget)
                                   : request_start(context, &job->request, turn->budget);
    *now = now_ns();
    job->ran_ns += *now - began;
    if (state == REQUEST_ANSWERED)
        histogram_add(&context->counters->search_time, job->ran_ns);
    return state;
}

static enum request_state run_job(struct worker_context *context, const struct turn *turn,
                                  struct job *job, int64_t *now) {
    if (!context->workspace) {
        request_refuse(context, &job->request, &OUT_OF_MEMORY);
        return REQUEST_ANSWERED;
    }
    if (turn->kind != TURN_LANE)
        return run_query(context, turn, job, now);
    enum request_state state = request_run_in_order(context, &job->request);
    if (state != REQUEST_BOUND) // binding takes less time than reading the clock
        *now = now_ns();
    return state;
}

static void run_turn(struct turn *turn, struct replies *replies, struct counters *counters) {
    struct worker_context context = {.session = turn->session,
                                     .workspace = turn->workspace,
                                     .replies = &replies->packer,
                                     .counters = counters};
    if (turn->woken)
        session_release_holds(turn->session);
    int64_t now = turn->began_ns;
    for (struct list_node *node = list_first(&turn->jobs); node && now - turn->began_ns < SLICE_NS;
         node = list_after(&turn->jobs, node)) {
        struct job *job = job_of(node);
        if (job_ending(job) != STATUS_OK)
            continue;
        replies_aim(replies, job->destination);
        job->state = run_job(&context, turn, job, &now);
        if (job->state == REQUEST_ANSWERED)
            replies_count(replies);
        else if (job->state == REQUEST_SEARCHING)
            break;
    }
    worker_context_clear(&context);
    replies_seal(replies);
    turn->ended_ns = now_ns();
}

bool worker_take_turn(struct queue *queue, struct worker *worker) {
    struct turn turn;
    if (!turn_begin(queue, &turn))
        return false;
    run_turn(&turn, &worker->replies, worker->counters);
    // Not the wall's clock, or a connection would pay for the time that the host gave to others.
    turn.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - worker->charged_cpu_ns;
    worker->charged_cpu_ns += turn.cpu_ns;
    turn_end(&turn, &worker->replies);
    return true;
}

static void *work(void *context) {
    struct worker_thread *item = context;
    while (worker_take_turn(item->queue, &item->worker))
        continue;
    return NULL;
}

struct workers *workers_new(struct queue *queue, struct resources *resources) {
    size_t count = (size_t)resources->settings->workers;
    size_t size = sizeof(struct workers) + count * sizeof(struct worker_thread);
    struct workers *workers = aligned_alloc(alignof(struct workers), size);
    if (!workers)
        return NULL;
    memset(workers, 0, size);
    *workers = (struct workers){.queue = queue, .count = count};
    for (size_t i = 0; i < count; i++) {
        workers->items[i].queue = queue;
        workers->items[i].worker.counters = &resources->counters[FIRST_WORKER_COUNTERS + i];
        replies_init(&workers->items[i].worker.replies);
    }
    return workers;
}

void workers_free(struct workers *workers) {
    for (size_t i = 0; workers && i < workers->count; i++)
        replies_free(&workers->items[i].worker.replies);
    free(workers);
}

bool workers_start(struct workers *workers, struct problem *problem) {
    for (; workers->started < workers->count; workers->started++) {
        struct worker_thread *item = &workers->items[workers->started];
        if (!thread_start(&item->thread, "wend-worker", work, item, problem))
            return false;
    }
    return true;
}

void workers_stop(struct workers *workers) {
    queue_stop(workers->queue);
    for (; workers->started > 0; workers->started--)
        pthread_join(workers->items[workers->started - 1].thread, NULL);
}
