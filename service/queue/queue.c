// Connections share the workers by start-time fair queueing (Goyal, Vin and Cheng), with CPU time
// in place of bytes. Since a slice's length is known only afterwards, a usual one is charged in
// advance, and corrected at its end.
#include "service/queue/queue.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/random.h"
#include "service/queue/backlog.h"

enum {
    // While all waiting commands together fill the queue's memory, a connection may still have the
    // first of these waiting, and one more command of up to the second.
    ASSURED_COMMAND_BYTES = 1 << 20,
    ASSURED_LARGE_COMMAND_BYTES = 8 << 20,

    // How far a connection may run ahead of its share while it is in a search. Else a crowd would
    // hold as many searches half done, and each would resume in cold memory, at half the speed.
    SEARCH_LEAD_NS = 2 * NS_PER_MS,

    // And for its first slice after being idle, less what it used when it was last busy. That puts
    // a quiet game before busy and bursty ones, much as FQ-CoDel favours sparse flows.
    WAKING_LEAD_NS = 8 * NS_PER_MS,

    // The most that the queue holds while it is light.
    LIGHT_JOBS = 256,
    LIGHT_BYTES = 256 << 10,

    EXPIRIES_PER_CALL = 1024,
    LEAST_RETRY_MS = 5,
    MOST_RETRY_MS = 1000,
    REPLY_DELAY_NS = 2 * NS_PER_MS, // how long replies may wait for more of their batch
    CPU_BURST_NS = 10 * NS_PER_MS,  // of idle time that a CPU limit lets the workers make up for
    MOST_VALIDATED_JOBS = 512,      // past this, validating would make a debug build quadratic
};

struct usage {
    size_t count, bytes;
};

struct connection_queue {
    struct queue *queue;
    void *owner; // NULL once it is closed
    struct session session;
    uint64_t salt; // sets the hashes of its ids and keys apart from those of others

    // The rest is under the queue's lock.
    struct backlog backlog;
    struct usage queries, commands;
    int64_t used_ns;    // of the workers' time, on the queue's virtual clock
    int64_t woke_at_ns; // what that was when it last stopped being idle
    int64_t waking_lead_ns;
    bool is_idle;
    bool is_awaited; // its latest jobs came with no slack
    struct heap_node by_use, by_weight;
    bool peer_is_congested;

    struct list_node in_completed;
    struct list frames, ended;
    size_t reply_bytes; // in those frames
    bool lost_reply;
};

struct queue {
    struct resources *resources;
    const struct settings *settings;
    int descriptor;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t work_due;
    bool is_draining, is_stopped;

    uint64_t seed; // of the salts
    size_t open_connections, closed_connections;
    struct usage queries, commands;
    struct usage searches; // that have paused
    size_t slices;         // that are running
    size_t taken_jobs;     // in those

    struct hash_table by_id, by_key; // queries
    struct heap by_use;              // connections with work to do, the least served first
    struct heap by_weight;           // connections with queries, the heaviest first
    struct heap by_deadline;         // jobs
    int64_t virtual_ns;              // the place of the connections that are being served
    int64_t slack_ends_ns;           // the earliest, of all jobs since the queue was last empty
    int64_t resume_ns;               // under a CPU limit, no slice begins before this time

    struct list completed; // connections
    int64_t completed_since_ns;
    bool is_announced; // the front end is going to collect
};

static struct usage usage_with(struct usage usage, size_t bytes) {
    return (struct usage){usage.count + 1, usage.bytes + bytes};
}

static struct usage usage_without(struct usage usage, size_t bytes) {
    assert(usage.count > 0 && usage.bytes >= bytes);
    return (struct usage){usage.count - 1, usage.bytes - bytes};
}

// Its share of whichever of the queue's limits it fills more, in bytes.
static int64_t weight_of(const struct queue *queue, struct usage queries) {
    int64_t bytes_per_query = queue->settings->queue_bytes / queue->settings->queue + 1;
    return MAX((int64_t)queries.count * bytes_per_query, (int64_t)queries.bytes);
}

static size_t count_jobs(const struct queue *queue) {
    return queue->queries.count + queue->commands.count;
}

static struct connection_queue *least_served(const struct queue *queue) {
    return CONTAINER_OF(queue->by_use.items[0].node, struct connection_queue, by_use);
}

static bool has_work_for_a_worker(const struct queue *queue) {
    return queue->by_use.count > 0 && queue->slices < (size_t)queue->settings->workers;
}

static bool is_light(const struct queue *queue) {
    return queue->slices + queue->closed_connections == 0 && count_jobs(queue) <= LIGHT_JOBS &&
           queue->queries.bytes + queue->commands.bytes <= LIGHT_BYTES;
}

// Locking.

static void validate(const struct connection_queue *connection) {
#ifndef NDEBUG
    const struct queue *queue = connection->queue;
    assert(queue->slices <= (size_t)queue->settings->workers);
    assert(queue->queries.count <= (size_t)queue->settings->queue);
    assert(queue->queries.bytes <= (size_t)queue->settings->queue_bytes);
    assert(queue->taken_jobs <= count_jobs(queue) && queue->searches.count <= count_jobs(queue));
    assert(queue->by_deadline.count <= queue->queries.count);
    assert(connection->queries.count <= queue->queries.count);
    assert(connection->commands.count <= queue->commands.count);
    assert(queue->by_id.count == queue->queries.count && queue->by_key.count <= queue->by_id.count);
    assert(!connection->by_use.place == !backlog_has_work(&connection->backlog));
    assert(!connection->by_weight.place == !connection->queries.count);
    assert(connection->owner || !list_is_linked(&connection->in_completed));
    if (connection->queries.count + connection->commands.count <= MOST_VALIDATED_JOBS)
        assert(backlog_validate(&connection->backlog) == connection->queries.count);
#endif
    (void)connection;
}

static void stop_being_idle(struct connection_queue *connection) {
    int64_t last_busy_ns = connection->used_ns - connection->woke_at_ns;
    connection->waking_lead_ns = MAX(WAKING_LEAD_NS - last_busy_ns, 0);
    connection->used_ns = MAX(connection->used_ns, connection->queue->virtual_ns);
    connection->woke_at_ns = connection->used_ns;
}

// Its key in `by_use`.
static int64_t place_of(const struct connection_queue *connection) {
    int64_t used_ns = connection->used_ns, virtual_ns = connection->queue->virtual_ns;
    if (used_ns - connection->woke_at_ns < SLICE_NS)
        return used_ns - connection->waking_lead_ns;
    if (backlog_has_paused_search(&connection->backlog))
        return MIN(used_ns, MAX(used_ns - SEARCH_LEAD_NS, virtual_ns - 1));
    return used_ns;
}

// Call it after any change to a connection.
static void refresh(struct connection_queue *connection) {
    struct queue *queue = connection->queue;
    struct backlog *backlog = &connection->backlog;
    backlog->has_garbage = !garbage_is_empty(&connection->session.garbage);
    backlog->is_congested = connection->peer_is_congested ||
                            connection->reply_bytes > congestion_bytes(queue->settings) / 2;
    if (backlog_has_work(backlog)) {
        if (connection->is_idle)
            stop_being_idle(connection);
        heap_set(&queue->by_use, &connection->by_use, place_of(connection));
    } else {
        heap_remove(&queue->by_use, &connection->by_use);
    }
    connection->is_idle = !connection->by_use.place && backlog->slices == 0;
    if (connection->queries.count)
        heap_set(&queue->by_weight, &connection->by_weight, -weight_of(queue, connection->queries));
    else
        heap_remove(&queue->by_weight, &connection->by_weight);
    validate(connection);
}

static void lock(struct queue *queue) {
    pthread_mutex_lock(&queue->lock);
}

static void unlock(struct queue *queue) {
    struct gauges *gauges = &queue->resources->gauges;
    counter_set(&gauges->connections, queue->open_connections);
    counter_set(&gauges->queued, count_jobs(queue) - queue->taken_jobs);
    counter_set(&gauges->queued_bytes, queue->queries.bytes + queue->commands.bytes);
    counter_set(&gauges->paused, queue->searches.count);
    counter_set(&gauges->paused_bytes, queue->searches.bytes);
    pthread_mutex_unlock(&queue->lock);
}

static void refresh_and_unlock(struct connection_queue *connection) {
    refresh(connection);
    unlock(connection->queue);
}

// How jobs leave.

static void count_search(struct queue *queue, struct job *job, size_t bytes) {
    if (job->search_bytes)
        queue->searches = usage_without(queue->searches, job->search_bytes);
    if (bytes)
        queue->searches = usage_with(queue->searches, bytes);
    job->search_bytes = bytes;
}

// Stops counting the job. Harmless if it is not counted.
static void withdraw(struct job *job) {
    struct connection_queue *connection = job->connection;
    if (!connection)
        return;
    struct queue *queue = connection->queue;
    job->connection = NULL;
    queue->taken_jobs -= job->is_taken;
    if (!job_is_query(job)) {
        connection->commands = usage_without(connection->commands, job->bytes);
        queue->commands = usage_without(queue->commands, job->bytes);
        return;
    }
    connection->queries = usage_without(connection->queries, job->bytes);
    queue->queries = usage_without(queue->queries, job->bytes);
    count_search(queue, job, 0);
    hash_table_remove(&queue->by_id, &job->by_id);
    hash_table_remove(&queue->by_key, &job->by_key);
    heap_remove(&queue->by_deadline, &job->by_deadline);
}

static void note_completion(struct connection_queue *connection) {
    if (connection->owner && !list_is_linked(&connection->in_completed))
        list_append(&connection->queue->completed, &connection->in_completed);
}

// Hands a job that has its `ending`, and that has left its backlog, to the front end.
static void dismiss(struct connection_queue *connection, struct job *job) {
    job->state = REQUEST_UNTOUCHED;
    list_append(&connection->ended, &job->node);
    note_completion(connection);
    if (!connection->owner)
        backlog_add_unwanted(&connection->backlog, &connection->ended);
}

// A worker that has the job may yet answer it. If not, the end of its slice dismisses it.
static void end_job(struct connection_queue *connection, struct job *job, enum status status) {
    withdraw(job);
    backlog_remove(&connection->backlog, job);
    atomic_store_explicit(&job->ending, status, memory_order_relaxed);
    if (!job->is_taken)
        dismiss(connection, job);
}

// How they enter.

// Ids and keys mostly count up. Neighbours stay neighbours in the table, for the cache's sake.
static uint64_t number_hash(const struct connection_queue *connection, uint64_t number) {
    uint64_t run = (number >> 6) ^ connection->salt;
    return random_next(&run) + number;
}

static uint64_t key_hash(const struct connection_queue *connection, const struct request *request) {
    msgpack_object_str name = request->world.ptr ? request->world : request->map;
    return number_hash(connection, request->key) + hash_bytes(name.ptr, name.size).low;
}

static bool has_same_key(const struct request *a, const struct request *b) {
    return a->key == b->key && a->op == b->op && string_equal(a->world, b->world) &&
           string_equal(a->map, b->map);
}

static void cancel_same_key(struct connection_queue *connection, const struct request *request) {
    struct hash_node *node =
        hash_table_find(&connection->queue->by_key, key_hash(connection, request));
    for (; node; node = hash_table_find_next(node)) {
        struct job *job = CONTAINER_OF(node, struct job, by_key);
        if (job->connection == connection && has_same_key(request, &job->request)) {
            end_job(connection, job, STATUS_CANCELLED);
            return;
        }
    }
}

// What must give way to the job: a query of the connection that holds the most, or one of its own
// connection's with a lower priority. NULL if the job itself must.
static struct job *choose_victim(const struct connection_queue *connection, const struct job *job) {
    const struct queue *queue = connection->queue;
    if (queue->by_weight.count) {
        const struct connection_queue *heaviest =
            CONTAINER_OF(queue->by_weight.items[0].node, struct connection_queue, by_weight);
        if (weight_of(queue, heaviest->queries) >
            weight_of(queue, usage_with(connection->queries, job->bytes)))
            return backlog_least_wanted(&heaviest->backlog, PRIORITY_COUNT);
    }
    return backlog_least_wanted(&connection->backlog, job->request.priority);
}

static bool make_room(const struct connection_queue *connection, const struct job *job) {
    const struct queue *queue = connection->queue;
    while (queue->queries.count >= (size_t)queue->settings->queue ||
           queue->queries.bytes + job->bytes > (size_t)queue->settings->queue_bytes) {
        struct job *victim = choose_victim(connection, job);
        if (!victim)
            return false;
        struct connection_queue *holder = victim->connection;
        end_job(holder, victim, STATUS_BUSY);
        refresh(holder);
    }
    return true;
}

static bool enter_query(struct connection_queue *connection, struct job *job) {
    struct queue *queue = connection->queue;
    const struct request *request = &job->request;
    if (request->has_key)
        cancel_same_key(connection, request);
    if (queue->is_draining || !make_room(connection, job))
        return false;
    job->connection = connection;
    connection->queries = usage_with(connection->queries, job->bytes);
    queue->queries = usage_with(queue->queries, job->bytes);
    if (job->deadline_ns != NEVER_NS) {
        if (!ARRAY_RESERVE(&queue->by_deadline, queue->by_deadline.count + 1))
            return false;
        heap_set(&queue->by_deadline, &job->by_deadline, job->deadline_ns);
    }
    return hash_table_add(&queue->by_id, &job->by_id, number_hash(connection, request->id)) &&
           (!request->has_key ||
            hash_table_add(&queue->by_key, &job->by_key, key_hash(connection, request)));
}

static bool enter_command(struct connection_queue *connection, struct job *job) {
    struct queue *queue = connection->queue;
    bool is_assured = connection->commands.bytes <= ASSURED_COMMAND_BYTES &&
                      job->bytes <= ASSURED_LARGE_COMMAND_BYTES;
    if (connection->commands.count >= (size_t)queue->settings->commands_per_connection ||
        (queue->commands.bytes > (size_t)queue->settings->queue_bytes && !is_assured))
        return false;
    job->connection = connection;
    connection->commands = usage_with(connection->commands, job->bytes);
    queue->commands = usage_with(queue->commands, job->bytes);
    return true;
}

void queue_admit(struct connection_queue *connection, struct list *jobs, int64_t slack_ns) {
    struct queue *queue = connection->queue;
    if (list_is_empty(jobs))
        return;
    int64_t slack_ends_ns = job_of(list_first(jobs))->arrived_ns + slack_ns;
    lock(queue);
    if (count_jobs(queue) == 0 || slack_ends_ns < queue->slack_ends_ns)
        queue->slack_ends_ns = slack_ends_ns;
    connection->is_awaited = slack_ns == 0;
    for (struct job *job; (job = job_of(list_take(jobs)));) {
        if (job_is_query(job) ? enter_query(connection, job) : enter_command(connection, job))
            backlog_add(&connection->backlog, job);
        else
            end_job(connection, job, STATUS_BUSY);
    }
    refresh(connection);
    // Much work does not wait for the front end to finish its round.
    bool wakes = !is_light(queue) && has_work_for_a_worker(queue);
    unlock(queue);
    if (wakes)
        pthread_cond_signal(&queue->work_due);
}

void queue_cancel(struct connection_queue *connection, uint64_t id) {
    lock(connection->queue);
    struct hash_node *node =
        hash_table_find(&connection->queue->by_id, number_hash(connection, id));
    for (struct hash_node *next; node; node = next) {
        next = hash_table_find_next(node);
        struct job *job = CONTAINER_OF(node, struct job, by_id);
        if (job->connection == connection && job->request.id == id)
            end_job(connection, job, STATUS_CANCELLED);
    }
    refresh_and_unlock(connection);
}

void queue_end_jobs(struct connection_queue *connection, enum status status) {
    assert(connection->owner);
    lock(connection->queue);
    for (struct job *job; (job = backlog_any(&connection->backlog));)
        end_job(connection, job, status);
    refresh_and_unlock(connection);
}

int64_t queue_expire(struct queue *queue, int64_t now) {
    struct heap *deadlines = &queue->by_deadline;
    lock(queue);
    for (int i = 0; i < EXPIRIES_PER_CALL && deadlines->count && deadlines->items[0].key <= now;
         i++) {
        struct job *job = CONTAINER_OF(deadlines->items[0].node, struct job, by_deadline);
        struct connection_queue *connection = job->connection;
        end_job(connection, job, STATUS_EXPIRED);
        refresh(connection);
    }
    int64_t next = deadlines->count ? deadlines->items[0].key : NEVER_NS;
    unlock(queue);
    return next;
}

// Connections.

static void wake_commands(void *context) {
    struct connection_queue *connection = context;
    lock(connection->queue);
    connection->backlog.is_woken = true;
    refresh_and_unlock(connection);
    queue_wake(connection->queue);
}

static void free_connection(struct connection_queue *connection) {
    reply_frames_free(&connection->frames);
    session_free(&connection->session);
    free(connection);
}

struct connection_queue *queue_open(struct queue *queue, void *owner, bool is_local) {
    struct connection_queue *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (struct connection_queue){.queue = queue, .owner = owner, .is_idle = true};
    backlog_init(&connection->backlog);
    list_init(&connection->frames);
    list_init(&connection->ended);
    if (!session_init(&connection->session, queue->resources, is_local, wake_commands,
                      connection)) {
        free(connection);
        return NULL;
    }

    lock(queue);
    size_t all = queue->open_connections + queue->closed_connections + 1;
    bool has_room = ARRAY_RESERVE(&queue->by_use, all) && ARRAY_RESERVE(&queue->by_weight, all);
    queue->open_connections += has_room;
    connection->salt = random_next(&queue->seed);
    unlock(queue);
    if (has_room)
        return connection;
    free_connection(connection);
    return NULL;
}

void queue_close(struct connection_queue *connection) {
    struct queue *queue = connection->queue;
    lock(queue);
    connection->owner = NULL;
    connection->backlog.is_closed = true;
    backlog_add_unwanted(&connection->backlog, &connection->ended);
    list_remove(&connection->in_completed);
    queue->open_connections--;
    queue->closed_connections++;
    refresh_and_unlock(connection);
}

struct session *queue_session(struct connection_queue *connection) {
    return &connection->session;
}

void queue_set_congested(struct connection_queue *connection, bool is_congested) {
    lock(connection->queue);
    connection->peer_is_congested = is_congested;
    refresh_and_unlock(connection);
}

void queue_note_garbage(struct connection_queue *connection) {
    if (garbage_is_empty(&connection->session.garbage))
        return;
    lock(connection->queue);
    refresh_and_unlock(connection);
}

// Half as long as its oldest query has waited: that follows how far behind the service is with it.
static int64_t retry_after_ms(const struct connection_queue *connection, int64_t now) {
    int64_t oldest_ns = backlog_oldest_ns(&connection->backlog);
    return CLAMP((now - MIN(oldest_ns, now)) / 2 / NS_PER_MS, LEAST_RETRY_MS, MOST_RETRY_MS);
}

bool queue_collect(struct queue *queue, struct completions *completions, int64_t now) {
    lock(queue);
    struct list_node *node = list_take(&queue->completed);
    queue->is_announced = node != NULL; // the caller is coming back
    if (!node) {
        unlock(queue);
        return false;
    }
    struct connection_queue *connection = CONTAINER_OF(node, struct connection_queue, in_completed);
    *completions = (struct completions){.owner = connection->owner, .lost = connection->lost_reply};
    if (!list_is_empty(&connection->ended))
        completions->retry_after_ms = retry_after_ms(connection, now);
    list_init(&completions->frames);
    list_init(&completions->ended);
    list_append_all(&completions->frames, &connection->frames);
    list_append_all(&completions->ended, &connection->ended);
    connection->reply_bytes = 0;
    refresh_and_unlock(connection);
    return true;
}

// Slices.

static bool may_begin_slice(const struct queue *queue, enum slice_choice choice, int64_t now) {
    if (!has_work_for_a_worker(queue))
        return false;
    if (choice == TAKE_TO_CLOSE)
        return true;
    return !queue->is_stopped && now >= queue->resume_ns &&
           (choice == TAKE_ANY || (is_light(queue) && !least_served(queue)->backlog.has_garbage));
}

bool queue_begin_slice(struct queue *queue, struct slice *slice, enum slice_choice choice,
                       int64_t now) {
    lock(queue);
    if (!may_begin_slice(queue, choice, now)) {
        unlock(queue);
        return false;
    }
    struct connection_queue *connection = least_served(queue);
    slice->connection = connection;
    slice->session = &connection->session;
    slice->began_ns = now;
    slice->is_session_empty = false;
    slice->queries = 0;
    slice->queue_wait_ns = 0;
    backlog_take(&connection->backlog, slice);
    for (size_t i = 0; i < slice->count; i++)
        queue->taken_jobs += slice->jobs[i]->connection != NULL;
    queue->slices++;

    queue->virtual_ns = MAX(queue->virtual_ns, queue->by_use.items[0].key);
    connection->used_ns += SLICE_NS;
    refresh(connection);
    slice->leaves_work = has_work_for_a_worker(queue);
    unlock(queue);
    return true;
}

bool queue_stays_with_front(struct queue *queue, int64_t now) {
    lock(queue);
    bool stays = (now < queue->slack_ends_ns || queue->settings->workers == 1) &&
                 may_begin_slice(queue, TAKE_IF_LIGHT, now);
    unlock(queue);
    return stays;
}

bool queue_is_announced(struct queue *queue) {
    lock(queue);
    bool is_announced = queue->is_announced;
    unlock(queue);
    return is_announced;
}

static void take_replies(struct connection_queue *connection, struct replies *replies) {
    if (!list_is_empty(&replies->frames) || replies->lost)
        note_completion(connection);
    for (struct list_node *node; (node = list_take(&replies->frames));) {
        connection->reply_bytes += CONTAINER_OF(node, struct reply_frame, node)->size;
        list_append(&connection->frames, node);
    }
    connection->lost_reply |= replies->lost;
    replies->lost = false;
}

// Leaves the answered jobs in the slice, and no others.
static void take_back_jobs(struct connection_queue *connection, struct slice *slice) {
    struct queue *queue = connection->queue;
    size_t answered = 0;
    backlog_give_back(&connection->backlog, slice);
    for (size_t i = 0; i < slice->count; i++) {
        struct job *job = slice->jobs[i];
        queue->taken_jobs -= job->connection != NULL;
        if (job->state == REQUEST_ANSWERED) {
            withdraw(job);
            slice->jobs[answered++] = job;
        } else if (job_ending(job) != STATUS_OK) {
            dismiss(connection, job);
        } else if (job->state == REQUEST_SEARCHING) {
            count_search(queue, job, slice->search_bytes);
        }
    }
    slice->count = answered;
}

static void charge(struct connection_queue *connection, const struct slice *slice) {
    struct queue *queue = connection->queue;
    struct connection_counters *counters = &connection->session.counters;
    counter_add(&counters->queries, slice->queries);
    counter_add(&counters->queue_wait_ns, (uint64_t)slice->queue_wait_ns);
    counter_add(&counters->cpu_ns, (uint64_t)slice->cpu_ns);
    connection->used_ns += slice->cpu_ns - SLICE_NS;
    if (!queue->settings->cpu_limit)
        return;
    int64_t shares = catalog_is_compiling(queue->resources->catalog) ? 2 : 1;
    queue->resume_ns = MAX(queue->resume_ns, slice->began_ns - CPU_BURST_NS) +
                       slice->cpu_ns * 100 * shares / queue->settings->cpu_limit;
}

// Waking a thread to send replies costs as much as several searches. So while this one is going
// straight on, replies wait a moment for more, unless they are the last that a client is waiting
// for.
static bool announcement_is_due(const struct connection_queue *connection, int64_t now) {
    const struct queue *queue = connection->queue;
    bool goes_on = connection->is_awaited ? connection->by_use.place : queue->by_use.count;
    return !queue->is_announced && !list_is_empty(&queue->completed) &&
           (!goes_on || queue->resume_ns > now ||
            now - queue->completed_since_ns >= REPLY_DELAY_NS);
}

bool queue_end_slice(struct slice *slice, struct replies *replies) {
    struct connection_queue *connection = slice->connection;
    struct queue *queue = connection->queue;
    lock(queue);
    if (list_is_empty(&queue->completed))
        queue->completed_since_ns = slice->ended_ns;
    take_replies(connection, replies);
    take_back_jobs(connection, slice);
    charge(connection, slice);
    queue->slices--;
    refresh(connection);
    if (queue->by_use.count + queue->slices == 0) // a lead that nobody waited for is no debt
        queue->virtual_ns = MAX(queue->virtual_ns, connection->used_ns);
    if (slice->is_session_empty) {
        assert(slice->is_last && connection->queries.count + connection->commands.count == 0);
        heap_remove(&queue->by_use, &connection->by_use);
        queue->closed_connections--;
    }
    slice->leaves_search = queue->searches.count > 0;
    bool announces = announcement_is_due(connection, slice->ended_ns);
    queue->is_announced |= announces;
    unlock(queue);

    for (size_t i = 0; i < slice->count; i++)
        job_free(slice->jobs[i]);
    if (slice->is_session_empty)
        free_connection(connection);
    return announces;
}

bool queue_wait(struct queue *queue, int64_t until_ns) {
    lock(queue);
    for (int64_t now; !queue->is_stopped && !may_begin_slice(queue, TAKE_ANY, now = now_ns()) &&
                      now < until_ns;) {
        int64_t due_ns = has_work_for_a_worker(queue) ? MIN(until_ns, queue->resume_ns) : until_ns;
        struct timespec due = {due_ns / NS_PER_S, due_ns % NS_PER_S};
        pthread_cond_clockwait(&queue->work_due, &queue->lock, CLOCK_MONOTONIC, &due);
    }
    bool goes_on = !queue->is_stopped;
    unlock(queue);
    return goes_on;
}

// The queue as a whole.

struct queue *queue_new(struct resources *resources, struct problem *problem) {
    struct queue *queue = malloc(sizeof *queue);
    int descriptor = queue ? eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC) : -1;
    if (descriptor < 0) {
        problem_set(problem, PROBLEM_TOO_LARGE, "can't make the queue: %s", strerror(errno));
        free(queue);
        return NULL;
    }
    *queue = (struct queue){.resources = resources,
                            .settings = resources->settings,
                            .descriptor = descriptor,
                            .seed = (uint64_t)resources->started_ns,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .work_due = PTHREAD_COND_INITIALIZER};
    list_init(&queue->completed);
    return queue;
}

void queue_free(struct queue *queue) {
    if (!queue)
        return;
    assert(queue->open_connections + queue->closed_connections + count_jobs(queue) == 0);
    close(queue->descriptor);
    hash_table_free(&queue->by_id);
    hash_table_free(&queue->by_key);
    ARRAY_FREE(&queue->by_use);
    ARRAY_FREE(&queue->by_weight);
    ARRAY_FREE(&queue->by_deadline);
    pthread_cond_destroy(&queue->work_due);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

int queue_descriptor(const struct queue *queue) {
    return queue->descriptor;
}

void queue_drain(struct queue *queue) {
    lock(queue);
    queue->is_draining = true;
    unlock(queue);
}

bool queue_is_empty(struct queue *queue) {
    lock(queue);
    bool is_empty = count_jobs(queue) == 0;
    unlock(queue);
    return is_empty;
}

void queue_wake(struct queue *queue) {
    lock(queue);
    bool has_work = has_work_for_a_worker(queue);
    unlock(queue);
    if (has_work)
        pthread_cond_signal(&queue->work_due);
}

void queue_stop(struct queue *queue) {
    lock(queue);
    queue->is_stopped = true;
    unlock(queue);
    pthread_cond_broadcast(&queue->work_due);
}
