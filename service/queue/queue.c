// The queue's accounts, and the completions that goes back to the front end.
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "service/queue/state.h"

enum { FIRST_PACE = 64, LEAST_RETRY_MS = 5, MOST_RETRY_MS = 1000 };

struct queue *queue_new(struct resources *resources, struct problem *problem) {
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    queue->resources = resources;
    queue->settings = resources->settings;
    list_init(&queue->completed);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->work_due, &monotonic);
    pthread_condattr_destroy(&monotonic);
    queue->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (queue->descriptor >= 0 && berths_init(&queue->berths, (size_t)queue->settings->workers))
        return queue;
    problem_set(problem, PROBLEM_TOO_LARGE, "can't make the queue: %s", strerror(errno));
    queue_free(queue);
    return NULL;
}

void queue_free(struct queue *queue) {
    if (!queue)
        return;
    if (queue->descriptor >= 0)
        close(queue->descriptor);
    berths_free(&queue->berths);
    ARRAY_FREE(&queue->by_use);
    ARRAY_FREE(&queue->by_load);
    ARRAY_FREE(&queue->by_deadline);
    pthread_cond_destroy(&queue->work_due);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

void queue_publish(struct queue *queue) {
    struct gauges *gauges = &queue->resources->gauges;
    const struct berths *berths = &queue->berths;
    counter_set(&gauges->connections, queue->accounts);
    counter_set(&gauges->queued, queue->queries.count + queue->commands.count - queue->taken);
    counter_set(&gauges->queued_bytes, queue->queries.bytes + queue->commands.bytes);
    counter_set(&gauges->restarts, berths->restarts);
    counter_set(&gauges->paused, berths->used);
    counter_set(&gauges->paused_bytes,
                berths->bytes + (berths->oversized ? berths->oversized->search_bytes : 0));
}

void queue_unlock_and_wake(struct queue *queue) {
    bool has_work = queue->by_use.count > 0;
    queue_publish(queue);
    pthread_mutex_unlock(&queue->lock);
    if (has_work)
        pthread_cond_signal(&queue->work_due);
}

void queue_drain(struct queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->draining = true;
    pthread_mutex_unlock(&queue->lock);
}

bool queue_is_empty(struct queue *queue) {
    pthread_mutex_lock(&queue->lock);
    bool is_empty = queue->queries.count + queue->commands.count == 0;
    pthread_mutex_unlock(&queue->lock);
    return is_empty;
}

void queue_stop(struct queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->stopped = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->work_due);
}

void account_refresh(struct connection_queue *account) {
    struct queue *queue = account->queue;
    if (!account_has_work(account)) {
        heap_remove(&queue->by_use, &account->by_use);
    } else {
        // Idle time is not saved up, but for one slice.
        if (!account->by_use.place)
            account->woke_ns = account->used_ns = MAX(account->used_ns, queue->clock_ns - SLICE_NS);
        heap_set(&queue->by_use, &account->by_use, account_place_ns(account));
    }

    if (account->queries.count)
        heap_set(&queue->by_load, &account->by_load, -load_weight(queue, account->queries));
    else
        heap_remove(&queue->by_load, &account->by_load);

    bool wants_berth = false;
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        wants_berth |= rank_wants_berth(queue, &account->ranks[priority]);
    if (!wants_berth || account->congested)
        list_remove(&account->wants_berth);
    else if (!list_is_linked(&account->wants_berth))
        list_append(&queue->berths.wanted_by, &account->wants_berth);
}

void account_settle_and_unlock(struct connection_queue *account) {
    account_refresh(account);
    berths_hand_out(account->queue);
    queue_unlock_and_wake(account->queue);
}

static void wake_account(void *context) {
    struct connection_queue *account = context;
    pthread_mutex_lock(&account->queue->lock);
    account->woken = true;
    account_settle_and_unlock(account);
}

struct connection_queue *queue_open(struct queue *queue, void *owner, bool is_local) {
    struct connection_queue *account = malloc(sizeof *account);
    if (!account)
        return NULL;
    *account =
        (struct connection_queue){.queue = queue, .owners = 1, .owner = owner, .pace = FIRST_PACE};
    if (!session_init(&account->session, queue->resources, is_local, wake_account, account)) {
        free(account);
        return NULL;
    }
    list_init(&account->lane);
    list_init(&account->waiting);
    list_init(&account->frames);
    list_init(&account->ended);
    for (struct rank *rank = account->ranks; rank < account->ranks + PRIORITY_COUNT; rank++) {
        list_init(&rank->by_age);
        list_init(&rank->fresh);
        list_init(&rank->berthed);
        list_init(&rank->doubtful);
        list_init(&rank->dropped);
    }

    pthread_mutex_lock(&queue->lock);
    queue->accounts++;
    bool has_room = ARRAY_RESERVE(&queue->by_use, queue->accounts) &&
                    ARRAY_RESERVE(&queue->by_load, queue->accounts);
    pthread_mutex_unlock(&queue->lock);
    if (has_room)
        return account;
    queue_close(account);
    return NULL;
}

void queue_close(struct connection_queue *account) {
    struct queue *queue = account->queue;
    pthread_mutex_lock(&queue->lock);
    account->owner = NULL;
    queue->accounts--;
    list_remove(&account->in_completed);
    pthread_mutex_unlock(&queue->lock);
    queue_end_jobs(account, STATUS_CANCELLED);
    account_release(account);
}

void account_release(struct connection_queue *account) {
    if (!refcount_release(&account->owners))
        return;
    reply_frames_free(&account->frames);
    jobs_free(&account->ended);
    session_free(&account->session);
    hash_table_free(&account->by_id);
    hash_table_free(&account->by_key);
    free(account);
}

struct session *queue_session(struct connection_queue *account) {
    return &account->session;
}

void queue_set_congested(struct connection_queue *account, bool congested) {
    pthread_mutex_lock(&account->queue->lock);
    account->congested = congested;
    if (congested)
        berths_vacate(account); // it may never read again
    account_settle_and_unlock(account);
}

void account_post(struct connection_queue *account) {
    struct queue *queue = account->queue;
    if (!account->owner || list_is_linked(&account->in_completed))
        return;
    if (list_is_empty(&queue->completed))
        queue->completions_since_ns = now_ns();
    list_append(&queue->completed, &account->in_completed);
}

int queue_descriptor(const struct queue *queue) {
    return queue->descriptor;
}

// Half as long as its oldest query has waited: that follows how far behind the service is with it.
static int64_t retry_after_ms(const struct connection_queue *account) {
    int64_t now = now_ns(), oldest = now;
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        struct list_node *first = list_first(&account->ranks[priority].by_age);
        if (first)
            oldest = MIN(oldest, CONTAINER_OF(first, struct job, by_age)->arrived_ns);
    }
    return CLAMP((now - oldest) / 2 / NS_PER_MS, LEAST_RETRY_MS, MOST_RETRY_MS);
}

bool queue_collect(struct queue *queue, struct completions *completions) {
    pthread_mutex_lock(&queue->lock);
    struct list_node *node = list_take(&queue->completed);
    queue->completions_announced = node != NULL; // the caller is coming back
    if (!node) {
        pthread_mutex_unlock(&queue->lock);
        return false;
    }
    struct connection_queue *account = CONTAINER_OF(node, struct connection_queue, in_completed);
    *completions = (struct completions){.owner = account->owner, .lost = account->lost_reply};
    if (!list_is_empty(&account->ended))
        completions->retry_after_ms = retry_after_ms(account);
    list_init(&completions->frames);
    list_init(&completions->ended);
    list_append_all(&completions->frames, &account->frames);
    list_append_all(&completions->ended, &account->ended);
    account->reply_bytes = 0;
    account_settle_and_unlock(account);
    return true;
}
