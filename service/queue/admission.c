// How jobs enter the queue, and the ways that they leave it without running: refused, shed,
// cancelled or expired.
#include "common/base/random.h"
#include "service/queue/state.h"

// While all waiting commands together fill the queue's memory, a connection may still have this
// much waiting, and one command more.
enum { ASSURED_COMMAND_BYTES = 1 << 20 };

// A table that a burst has left larger than this is freed once it is empty.
enum { KEPT_BUCKETS = 1024 };

// Ids and keys mostly count up. Neighbours stay neighbours in the table, for the cache's sake.
static uint64_t number_hash(uint64_t number) {
    uint64_t run = number >> 6;
    return random_next(&run) + number;
}

static uint64_t key_hash(const struct request *request) {
    msgpack_object_str name = request->world.ptr ? request->world : request->map;
    return number_hash(request->key) + hash_bytes(name.ptr, name.size).low;
}

static struct load load_with(struct load load, const struct job *job) {
    return (struct load){load.count + 1, load.bytes + job->bytes};
}

static struct load load_without(struct load load, const struct job *job) {
    return (struct load){load.count - 1, load.bytes - job->bytes};
}

int64_t load_weight(const struct queue *queue, struct load load) {
    int64_t bytes_per_query = queue->settings->queue_bytes / queue->settings->queue + 1;
    return MAX((int64_t)load.count * bytes_per_query, (int64_t)load.bytes);
}

static void unlist(struct hash_table *table, struct hash_node *node) {
    hash_table_remove(table, node);
    if (table->count == 0 && table->bucket_count > KEPT_BUCKETS)
        hash_table_free(table);
}

void job_withdraw(struct job *job) {
    struct connection_queue *account = job->account;
    if (!account)
        return;
    struct queue *queue = account->queue;
    job->account = NULL;
    queue->taken -= job->taken;
    if (!job_is_query(job)) {
        account->commands = load_without(account->commands, job);
        queue->commands = load_without(queue->commands, job);
        return;
    }
    account->queries = load_without(account->queries, job);
    queue->queries = load_without(queue->queries, job);
    list_remove(&job->by_age);
    unlist(&account->by_id, &job->by_id);
    unlist(&account->by_key, &job->by_key);
    heap_remove(&queue->by_deadline, &job->by_deadline);
}

void job_dismiss(struct connection_queue *account, struct job *job) {
    list_remove(&job->node);
    berths_leave(account, job);
    list_append(&account->ended, &job->node);
    account_post(account);
}

// A worker that has the job may yet answer it. If not, the end of its turn dismisses it.
static void end_job(struct connection_queue *account, struct job *job, enum status status) {
    job_withdraw(job);
    atomic_store_explicit(&job->ending, status, memory_order_relaxed);
    if (!job->taken)
        job_dismiss(account, job);
}

static bool enter_command(struct connection_queue *account, struct job *job) {
    struct queue *queue = account->queue;
    if (account->commands.count >= (size_t)queue->settings->commands_per_connection ||
        (queue->commands.bytes > (size_t)queue->settings->queue_bytes &&
         account->commands.bytes > ASSURED_COMMAND_BYTES))
        return false;
    job->account = account;
    account->commands = load_with(account->commands, job);
    queue->commands = load_with(queue->commands, job);
    return true;
}

static bool has_same_key(const struct request *a, const struct request *b) {
    return a->key == b->key && a->op == b->op && string_equal(a->world, b->world) &&
           string_equal(a->map, b->map);
}

static void cancel_same_key(struct connection_queue *account, const struct request *request) {
    struct hash_node *node = hash_table_find(&account->by_key, key_hash(request));
    while (node && !has_same_key(request, &CONTAINER_OF(node, struct job, by_key)->request))
        node = hash_table_find_next(node);
    if (node)
        end_job(account, CONTAINER_OF(node, struct job, by_key), STATUS_CANCELLED);
}

// The newest query of the lowest priority that is below `limit`, or NULL.
static struct job *least_wanted(struct connection_queue *account, int limit) {
    for (int priority = 0; priority < limit; priority++) {
        struct list_node *newest = list_last(&account->ranks[priority].by_age);
        if (newest)
            return CONTAINER_OF(newest, struct job, by_age);
    }
    return NULL;
}

// What must give way to the job: a query of the account that holds the most, or one of its own
// account's with a lower priority. NULL if the job itself must.
static struct job *choose_victim(struct connection_queue *account, const struct job *job) {
    const struct queue *queue = account->queue;
    if (queue->by_load.count) {
        struct connection_queue *heaviest =
            CONTAINER_OF(queue->by_load.items[0].node, struct connection_queue, by_load);
        if (load_weight(queue, heaviest->queries) >
            load_weight(queue, load_with(account->queries, job)))
            return least_wanted(heaviest, PRIORITY_COUNT);
    }
    return least_wanted(account, job->request.priority);
}

static bool make_room(struct connection_queue *account, const struct job *job) {
    struct queue *queue = account->queue;
    while (queue->queries.count >= (size_t)queue->settings->queue ||
           queue->queries.bytes + job->bytes > (size_t)queue->settings->queue_bytes) {
        struct job *victim = choose_victim(account, job);
        if (!victim)
            return false;
        struct connection_queue *holder = victim->account;
        end_job(holder, victim, STATUS_BUSY);
        account_refresh(holder);
    }
    return true;
}

static bool enter_query(struct connection_queue *account, struct job *job) {
    struct queue *queue = account->queue;
    const struct request *request = &job->request;
    if (request->has_key)
        cancel_same_key(account, request);
    if (queue->draining || !make_room(account, job))
        return false;
    job->account = account;
    account->queries = load_with(account->queries, job);
    queue->queries = load_with(queue->queries, job);
    list_append(&rank_of(account, job)->by_age, &job->by_age);
    if (job->deadline_ns != NEVER_NS) {
        if (!ARRAY_RESERVE(&queue->by_deadline, queue->by_deadline.count + 1))
            return false;
        heap_set(&queue->by_deadline, &job->by_deadline, job->deadline_ns);
    }
    return hash_table_add(&account->by_id, &job->by_id, number_hash(request->id)) &&
           (!request->has_key || hash_table_add(&account->by_key, &job->by_key, key_hash(request)));
}

void queue_admit(struct connection_queue *account, struct list *jobs) {
    if (list_is_empty(jobs))
        return;
    pthread_mutex_lock(&account->queue->lock);
    for (struct job *job; (job = job_of(list_take(jobs)));) {
        if (job_is_query(job) ? enter_query(account, job) : enter_command(account, job))
            list_append(&account->lane, &job->node);
        else
            end_job(account, job, STATUS_BUSY);
    }
    account_settle_and_unlock(account);
}

void queue_cancel(struct connection_queue *account, uint64_t id) {
    pthread_mutex_lock(&account->queue->lock);
    for (struct hash_node *node = hash_table_find(&account->by_id, number_hash(id)), *next; node;
         node = next) {
        next = hash_table_find_next(node);
        struct job *job = CONTAINER_OF(node, struct job, by_id);
        if (job->request.id == id)
            end_job(account, job, STATUS_CANCELLED);
    }
    account_settle_and_unlock(account);
}

void queue_end_jobs(struct connection_queue *account, enum status status) {
    pthread_mutex_lock(&account->queue->lock);
    for (struct job *job; (job = job_of(list_first(&account->waiting))) ||
                          (job = job_of(list_first(&account->lane))) ||
                          (job = least_wanted(account, PRIORITY_COUNT));)
        end_job(account, job, status);
    account_settle_and_unlock(account);
}

int64_t queue_expire(struct queue *queue, int64_t now) {
    struct heap *deadlines = &queue->by_deadline;
    pthread_mutex_lock(&queue->lock);
    bool any_is_due = deadlines->count && deadlines->items[0].key <= now;
    while (deadlines->count && deadlines->items[0].key <= now) {
        struct job *job = CONTAINER_OF(deadlines->items[0].node, struct job, by_deadline);
        struct connection_queue *account = job->account;
        end_job(account, job, STATUS_EXPIRED);
        account_refresh(account);
    }
    int64_t next = deadlines->count ? deadlines->items[0].key : NEVER_NS;
    if (any_is_due) {
        berths_hand_out(queue);
        queue_unlock_and_wake(queue);
    } else {
        pthread_mutex_unlock(&queue->lock);
    }
    return next;
}
