#include "service/front/connections.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    // A round of reading is shared among the connections, and counted in MessagePack values. A
    // request counts as so many more, and its bytes as one for so many, for being copied.
    VALUES_PER_ROUND = 32768,
    LEAST_VALUES_PER_CONNECTION = 1024,
    VALUES_PER_REQUEST = 32,
    BYTES_PER_VALUE = 64,

    DELIVERIES_PER_ROUND = 256,
    RECHECK_MS = 10,      // between looks at a congested connection
    WATCH_RETRY_MS = 250, // for a watch that a stopping service refuses
};

struct connections {
    struct receiver receiver;
    struct resources *resources;
    const struct settings *settings;
    struct queue *queue;
    struct log *log;

    struct list all;
    struct list readers; // those with frames that are not yet read through
    size_t frame_bytes;  // of those frames
    int64_t last_arrival_ns;
    size_t batched_bytes; // of the replies that wait in all reply batches
    struct list congested;
    int64_t recheck_ns;
    uint64_t reloads; // of the maps, that the watches have been answered for

    struct replies replies; // that the front end packs itself; empty between connections
};

// A connection's `map.watch`.
struct watch {
    const struct op *op; // NULL while none waits
    uint64_t id;
    struct destination destination;
    uint64_t reloads; // that the connection has been told of, or that came before it
};

struct connection {
    struct connections *connections;
    struct peer *peer;
    struct connection_queue *queue;
    struct quota *unread;
    bool must_close; // see settle()
    struct list frames, batches;
    size_t batched_bytes; // of the replies in those
    struct watch watch;
    struct list_node in_all, in_readers, in_congested;
};

// A frame that has come, and is not yet read through.
struct pending_frame {
    struct list_node node;
    struct arrival arrival;
    struct frame_reader reader;
    struct message *paused; // one that takes more than a round to walk through
    struct destination destination;
};

// The replies so far to a frame whose peer wants them all in one.
struct reply_batch {
    struct list_node node;
    struct envelope envelope;
    size_t awaited; // replies, and one more until its frame is read through
    size_t bytes;   // of the replies so far
    struct packer packer;
    struct sequence array; // `packer` is NULL unless the frame was an array
};

// Opening and closing.

static void drop_frame(struct connection *connection, struct pending_frame *pending) {
    size_t bytes = pending->arrival.frame->size + FRAME_OVERHEAD_BYTES;
    assert(connection->connections->frame_bytes >= bytes);
    connection->connections->frame_bytes -= bytes;
    request_frame_release(pending->arrival.frame);
    free(pending->paused);
    free(pending);
}

static void free_batch(struct connection *connection, struct reply_batch *batch) {
    connection->batched_bytes -= batch->bytes;
    connection->connections->batched_bytes -= batch->bytes;
    list_remove(&batch->node);
    ARRAY_FREE(&batch->packer);
    free(batch);
}

static void close_connection(struct connection *connection) {
    if (connection->queue) {
        session_list_remove(queue_session(connection->queue));
        queue_close(connection->queue);
    }
    connection->peer->transport->close(connection->peer);
    for (struct list_node *node; (node = list_take(&connection->frames));)
        drop_frame(connection, CONTAINER_OF(node, struct pending_frame, node));
    for (struct list_node *node; (node = list_take(&connection->batches));)
        free_batch(connection, CONTAINER_OF(node, struct reply_batch, node));
    list_remove(&connection->in_all);
    list_remove(&connection->in_readers);
    list_remove(&connection->in_congested);
    quota_release(connection->unread);
    free(connection);
}

// Nothing closes a connection under its caller. It sets `must_close`, and leaves that to this.
static void settle(struct connection *connection) {
    if (connection->must_close)
        close_connection(connection);
}

static void evict(struct connection *connection, const char *reason) {
    struct connections *connections = connection->connections;
    if (connection->must_close)
        return;
    log_write(connections->log, LOG_WARNING, "ended %s: %s",
              session_title(queue_session(connection->queue)).text, reason);
    counter_add(&connections->resources->counters[FRONT_COUNTERS].evicted, 1);
    connection->must_close = true;
}

// If memory is short, it closes the peer and returns NULL.
static struct connection *open_connection(struct connections *connections, struct peer *peer) {
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) {
        peer->transport->close(peer);
        return NULL;
    }
    *connection = (struct connection){
        .connections = connections,
        .peer = peer,
        .watch.reloads = catalog_reloads(connections->resources->catalog),
        .queue = queue_open(connections->queue, connection, peer->is_local),
        .unread = quota_new(SIZE_MAX, "unread replies", connections->resources->unread_quota)};
    peer->owner = connection;
    list_init(&connection->frames);
    list_init(&connection->batches);
    list_append(&connections->all, &connection->in_all);
    if (!connection->queue || !connection->unread) {
        close_connection(connection);
        return NULL;
    }
    session_list_add(queue_session(connection->queue), peer->address, &peer->has_rings);
    if (peer->ring_key)
        memcpy(queue_session(connection->queue)->ring_key, peer->ring_key, RING_KEY_SIZE);
    return connection;
}

// Sending.

static void hold_to_unread_limit(struct connection *connection) {
    struct connections *connections = connection->connections;
    size_t unread = quota_used(connection->unread);
    if (unread > (size_t)connections->settings->unread_bytes && !connection->peer->is_in_process) {
        evict(connection, "it left more replies unread than --max-unread");
    } else if (unread > congestion_bytes(connections->settings) &&
               !list_is_linked(&connection->in_congested)) {
        list_append(&connections->congested, &connection->in_congested);
        queue_set_congested(connection->queue, true);
    }
}

// Takes over the frame. `envelope` may be NULL.
static void send_frame(struct connection *connection, struct reply_frame *frame,
                       const struct envelope *envelope) {
    hold_to_unread_limit(connection);
    if (connection->must_close) {
        reply_frame_free(frame);
        return;
    }
    reply_frame_count(frame, connection->unread);
    connection->must_close = !connection->peer->transport->send(connection->peer, frame, envelope);
}

// Counts off one thing that the batch awaits, and sends it after the last.
static void count_off(struct connection *connection, struct reply_batch *batch) {
    assert(batch->awaited > 0);
    if (--batch->awaited > 0)
        return;
    struct reply_frame *whole = reply_frame_new(&batch->packer);
    if (whole)
        send_frame(connection, whole, &batch->envelope);
    else
        evict(connection, OUT_OF_MEMORY.message);
    free_batch(connection, batch);
}

static void add_to_batch(struct connection *connection, struct reply_frame *reply) {
    struct reply_batch *batch = reply->batch;
    if (connection->batched_bytes > (size_t)connection->connections->settings->unread_bytes)
        evict(connection, "the replies that wait for the rest of their frames passed --max-unread");
    batch->bytes += reply->size;
    connection->batched_bytes += reply->size;
    connection->connections->batched_bytes += reply->size;
    if (batch->array.packer)
        sequence_add(batch->array, 1);
    if (!connection->must_close)
        pack_raw(&batch->packer, reply->bytes, reply->size);
    reply_frame_free(reply);
    count_off(connection, batch);
}

static void send_frames(struct connection *connection, struct list *frames, bool any_lost) {
    if (any_lost)
        evict(connection, OUT_OF_MEMORY.message);
    for (struct list_node *node; (node = list_take(frames));) {
        struct reply_frame *frame = CONTAINER_OF(node, struct reply_frame, node);
        if (frame->batch)
            add_to_batch(connection, frame);
        else
            send_frame(connection, frame, NULL);
    }
}

// Where the front end packs replies of its own, for send_own_replies().
static struct worker_context own_context(struct connection *connection) {
    struct connections *connections = connection->connections;
    return (struct worker_context){.session = queue_session(connection->queue),
                                   .replies = &connections->replies.packer,
                                   .counters = &connections->resources->counters[FRONT_COUNTERS]};
}

static void send_own_replies(struct connection *connection) {
    struct replies *replies = &connection->connections->replies;
    replies_seal(replies);
    send_frames(connection, &replies->frames, replies->lost);
    replies->lost = false;
}

static void deliver(struct completions *completions) {
    struct connection *connection = completions->owner;
    struct replies *replies = &connection->connections->replies;
    struct worker_context context = own_context(connection);
    send_frames(connection, &completions->frames, completions->lost);
    for (struct job *job; (job = job_of(list_take(&completions->ended)));) {
        replies_aim(replies, job->destination);
        counter_add(&context.session->counters.busy, job_ending(job) == STATUS_BUSY);
        request_end(&context, &job->request, job_ending(job), completions->retry_after_ms);
        replies_count(replies);
        job_release(job, context.session);
        job_free(job);
    }
    queue_note_garbage(connection->queue);
    send_own_replies(connection);
    settle(connection);
}

// Packs the reply, for send_own_replies(), if a watch waits.
static void end_watch(struct connection *connection, enum status status) {
    struct watch *watch = &connection->watch;
    if (!watch->op)
        return;
    struct replies *replies = &connection->connections->replies;
    struct worker_context context = own_context(connection);
    replies_aim(replies, watch->destination);
    request_end(&context, &(struct request){.op = watch->op, .id = watch->id, .has_id = true},
                status, WATCH_RETRY_MS);
    replies_count(replies);
    watch->op = NULL;
}

static void end_watch_if_due(struct connection *connection) {
    struct watch *watch = &connection->watch;
    if (watch->op && watch->reloads < connection->connections->reloads) {
        watch->reloads = connection->connections->reloads;
        end_watch(connection, STATUS_OK);
    }
}

static void announce_reloads(struct connections *connections) {
    uint64_t reloads = catalog_reloads(connections->resources->catalog);
    if (reloads == connections->reloads)
        return;
    connections->reloads = reloads;
    for (struct list_node *node = list_first(&connections->all), *next; node; node = next) {
        next = list_after(&connections->all, node);
        struct connection *connection = CONTAINER_OF(node, struct connection, in_all);
        end_watch_if_due(connection);
        send_own_replies(connection);
        settle(connection);
    }
}

static size_t bytes_held_for(const struct connection *connection) {
    return quota_used(connection->unread) + connection->batched_bytes;
}

// The count of all unread replies lags behind connections that were just closed, so this adds up
// the open ones.
static void hold_to_total_unread_limit(struct connections *connections) {
    size_t most = (size_t)connections->settings->total_unread_bytes, total = 0;
    struct connection *worst = NULL;
    if (quota_used(connections->resources->unread_quota) + connections->batched_bytes <= most)
        return;
    for (struct list_node *node = list_first(&connections->all); node;
         node = list_after(&connections->all, node)) {
        struct connection *connection = CONTAINER_OF(node, struct connection, in_all);
        if (connection->peer->is_in_process)
            continue;
        total += bytes_held_for(connection);
        if (!worst || bytes_held_for(connection) > bytes_held_for(worst))
            worst = connection;
    }
    if (worst && total > most) {
        evict(worst, "it had the most unread replies when they passed --unread-memory");
        settle(worst);
    }
}

// Lets the connections that have caught up with their reading be served again.
static void recheck_congested(struct connections *connections) {
    for (struct list_node *node = list_first(&connections->congested), *next; node; node = next) {
        next = list_after(&connections->congested, node);
        struct connection *connection = CONTAINER_OF(node, struct connection, in_congested);
        if (quota_used(connection->unread) <= congestion_bytes(connections->settings)) {
            list_remove(node);
            queue_set_congested(connection->queue, false);
        }
    }
}

int64_t connections_deliver(struct connections *connections, bool holds_replies, int64_t now) {
    struct completions completions;
    int count = 0;
    for (; !holds_replies && count < DELIVERIES_PER_ROUND &&
           queue_collect(connections->queue, &completions, now);
         count++)
        deliver(&completions);
    announce_reloads(connections);
    hold_to_total_unread_limit(connections);
    if (now >= connections->recheck_ns) {
        recheck_congested(connections);
        connections->recheck_ns = now + RECHECK_MS * NS_PER_MS;
    }
    if (count == DELIVERIES_PER_ROUND)
        return now;
    return list_is_empty(&connections->congested) ? NEVER_NS : connections->recheck_ns;
}

// Receiving.

static struct reply_batch *open_batch(struct connection *connection,
                                      const struct pending_frame *pending) {
    struct reply_batch *batch = malloc(sizeof *batch);
    if (!batch)
        return NULL;
    *batch = (struct reply_batch){.envelope = pending->arrival.envelope, .awaited = 1};
    if (pending->reader.is_batch)
        batch->array = pack_sequence(&batch->packer);
    list_append(&connection->batches, &batch->node);
    return batch;
}

// Takes over the frame, also when memory is short and it returns false.
static bool keep_frame(struct connection *connection, const struct arrival *arrival) {
    struct connections *connections = connection->connections;
    struct request_frame *frame = arrival->frame;
    struct pending_frame *pending = malloc(sizeof *pending);
    if (!pending) {
        request_frame_release(frame);
        return false;
    }
    *pending = (struct pending_frame){
        .arrival = *arrival, .reader = frame_open(frame->bytes, frame->size, MAX_REQUEST_VALUES)};
    list_append(&connection->frames, &pending->node);
    connections->frame_bytes += frame->size + FRAME_OVERHEAD_BYTES;
    if (!list_is_linked(&connection->in_readers))
        list_append(&connections->readers, &connection->in_readers);
    if (!arrival->envelope.wants_one_frame) {
        pending->destination.in_array = pending->reader.is_batch;
        return true;
    }
    pending->destination.batch = open_batch(connection, pending);
    return pending->destination.batch;
}

static bool has_room(const struct receiver *receiver) {
    const struct connections *connections = CONTAINER_OF(receiver, struct connections, receiver);
    return connections->frame_bytes < 2 * (size_t)connections->settings->frame_bytes;
}

static bool on_frame(struct receiver *receiver, struct peer *peer, const struct arrival *arrival) {
    struct connections *connections = CONTAINER_OF(receiver, struct connections, receiver);
    struct connection *connection = peer->owner ? peer->owner : open_connection(connections, peer);
    connections->last_arrival_ns = arrival->time_ns;
    if (!connection) {
        request_frame_release(arrival->frame);
        return false;
    }
    if (arrival->frame->size > (size_t)connections->settings->frame_bytes) {
        char reason[64];
        snprintf(reason, sizeof reason, "its frame of %zu bytes is over --max-frame",
                 arrival->frame->size);
        evict(connection, reason);
        request_frame_release(arrival->frame);
    } else if (keep_frame(connection, arrival)) {
        return true;
    }
    close_connection(connection);
    return false;
}

static void on_departure(struct receiver *receiver, struct peer *peer) {
    (void)receiver;
    if (peer->owner)
        close_connection(peer->owner);
    else
        peer->transport->close(peer);
}

// Reading.

// One connection's part in a round of reading.
struct connection_reader {
    struct connection *connection;
    struct worker_context context;
    struct list jobs; // read, and not yet admitted
    int64_t budget;
};

static enum progress walk_message(struct connection_reader *reader, struct pending_frame *pending,
                                  struct message *message, struct problem *problem) {
    if (pending->reader.is_paused)
        *message = *pending->paused;
    enum progress progress = frame_next_within(&pending->reader, message, &reader->budget, problem);
    if (progress != PROGRESS_PAUSED)
        return progress;
    if (!pending->paused && !(pending->paused = malloc(sizeof *message)))
        return PROGRESS_IF(frame_next(&pending->reader, message, problem));
    *pending->paused = *message;
    return PROGRESS_PAUSED;
}

static bool read_request(const struct connection_reader *reader,
                         const struct pending_frame *pending, const struct message *message,
                         bool is_well_formed, struct request *request, struct problem *problem) {
    int64_t most_bytes = reader->connection->connections->settings->queue_bytes / 4;
    bool is_good = request_read(message, is_well_formed, request, problem);
    if (pending->arrival.fault)
        return FAIL(problem, PROBLEM_INVALID, "%s", pending->arrival.fault);
    // Else it would be busy for ever.
    return is_good &&
           (request->op->kind != OP_QUERY || request->size <= (size_t)most_bytes ||
            FAIL(problem, PROBLEM_TOO_LARGE, "a query may have %" PRId64 " bytes", most_bytes));
}

static void answer_at_once(struct connection_reader *reader, const struct request *request,
                           const struct message *message) {
    uint64_t cancelled_id;
    if (!request_answer_at_once(&reader->context, request, message, &cancelled_id))
        return;
    queue_admit(reader->connection->queue, &reader->jobs, 0); // it may be one of these
    queue_cancel(reader->connection->queue, cancelled_id);
}

static void begin_watch(struct connection *connection, const struct request *request,
                        struct destination destination) {
    end_watch(connection, STATUS_CANCELLED);
    connection->watch =
        (struct watch){request->op, request->id, destination, connection->watch.reloads};
    end_watch_if_due(connection);
}

static void take_request(struct connection_reader *reader, struct pending_frame *pending) {
    struct replies *replies = &reader->connection->connections->replies;
    struct message message;
    struct request request;
    struct problem problem;
    enum progress progress = walk_message(reader, pending, &message, &problem);
    if (progress == PROGRESS_PAUSED)
        return;
    bool is_good =
        read_request(reader, pending, &message, progress == PROGRESS_DONE, &request, &problem);
    reader->budget -= VALUES_PER_REQUEST + (int64_t)(request.size / BYTES_PER_VALUE);
    if (pending->destination.batch)
        pending->destination.batch->awaited++;
    if (is_good && request.op->kind != OP_IMMEDIATE) {
        struct job *job = job_new(&request, pending->arrival.frame, pending->destination,
                                  pending->arrival.time_ns);
        if (job) {
            list_append(&reader->jobs, &job->node);
            return;
        }
        is_good = FAIL_NO_MEMORY(&problem);
    }
    if (is_good && request_is_watch(&request, &message)) {
        begin_watch(reader->connection, &request, pending->destination);
        return;
    }
    replies_aim(replies, pending->destination);
    if (is_good)
        answer_at_once(reader, &request, &message);
    else
        request_refuse(&reader->context, &request, &problem);
    replies_count(replies);
}

static void read_on(struct connection *connection, int64_t budget) {
    struct connection_reader reader = {
        .connection = connection, .context = own_context(connection), .budget = budget};
    int64_t slack_ns = NEVER_NS;
    list_init(&reader.jobs);
    for (struct list_node *node; (node = list_take(&connection->frames));) {
        struct pending_frame *pending = CONTAINER_OF(node, struct pending_frame, node);
        slack_ns = MIN(slack_ns, pending->arrival.slack_ns);
        while (pending->reader.left && reader.budget > 0)
            take_request(&reader, pending);
        if (pending->reader.left) {
            list_prepend(&connection->frames, node);
            break;
        }
        if (pending->destination.batch)
            count_off(connection, pending->destination.batch);
        drop_frame(connection, pending);
    }
    queue_admit(connection->queue, &reader.jobs, slack_ns);
    send_own_replies(connection);
}

void connections_read(struct connections *connections) {
    struct list round;
    list_init(&round);
    list_append_all(&round, &connections->readers);
    int64_t count = (int64_t)list_count(&round), share = VALUES_PER_ROUND / MAX(count, 1);
    for (struct list_node *node; (node = list_take(&round));) {
        struct connection *connection = CONTAINER_OF(node, struct connection, in_readers);
        read_on(connection, MAX(share, LEAST_VALUES_PER_CONNECTION));
        if (!list_is_empty(&connection->frames))
            list_append(&connections->readers, node);
        settle(connection);
    }
}

// All connections together.

struct connections *connections_new(struct resources *resources, struct queue *queue,
                                    struct log *log) {
    struct connections *connections = malloc(sizeof *connections);
    if (!connections)
        return NULL;
    *connections = (struct connections){.receiver = {has_room, on_frame, on_departure},
                                        .resources = resources,
                                        .settings = resources->settings,
                                        .queue = queue,
                                        .log = log};
    list_init(&connections->all);
    list_init(&connections->readers);
    list_init(&connections->congested);
    replies_init(&connections->replies);
    return connections;
}

void connections_free(struct connections *connections) {
    if (!connections)
        return;
    for (struct list_node *node; (node = list_take(&connections->all));)
        close_connection(CONTAINER_OF(node, struct connection, in_all));
    assert(connections->frame_bytes == 0 && connections->batched_bytes == 0);
    replies_free(&connections->replies);
    free(connections);
}

struct receiver *connections_receiver(struct connections *connections) {
    return &connections->receiver;
}

bool connections_have_frames(const struct connections *connections) {
    return !list_is_empty(&connections->readers);
}

int64_t connections_last_arrival_ns(const struct connections *connections) {
    return connections->last_arrival_ns;
}

void connections_refuse_the_rest(struct connections *connections) {
    while (connections_have_frames(connections))
        connections_read(connections);
    for (struct list_node *node = list_first(&connections->all); node;
         node = list_after(&connections->all, node)) {
        struct connection *connection = CONTAINER_OF(node, struct connection, in_all);
        queue_end_jobs(connection->queue, STATUS_BUSY);
        end_watch(connection, STATUS_BUSY);
        send_own_replies(connection);
    }
    for (struct completions completions; queue_collect(connections->queue, &completions, now_ns());)
        deliver(&completions);
}
