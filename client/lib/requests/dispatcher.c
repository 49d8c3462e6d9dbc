#include "client/lib/requests/dispatcher.h"

#include <assert.h>

#include "client/lib/base/convert.h"
#include "common/base/prefetch.h"
#include "common/wire/protocol.h"

enum {
    ENVELOPE_BYTES = 96,        // at most, of what goes with a body: id, world, version, deadline
    KEPT_FRAME_BYTES = 1 << 18, // a larger buffer is freed after use
    ZONE_BYTES = 4096,
    MAX_REPLY_VALUES = 1 << 23, // room for the longest route with all of its obstacles
    LEAST_WINDOW = 16,
    MAX_RETRY_AFTER_MS = 60000,
    MAX_RETRY_DOUBLINGS = 9, // of one millisecond
    MAX_RESEND_DELAY_MS = 5000,

    BUDGET = 40000,        // some 2 ms
    BUDGET_PERIOD_MS = 10, // it is renewed this often for a game that never runs out of results
    RPC_WORK = 10,
    FRAME_WORK = 100,
    BYTES_PER_WORK = 128,
};

_Static_assert((int)WEND_BUSY == STATUS_BUSY && (int)WEND_ERROR == STATUS_ERROR,
               "the statuses run in step");

// ---- Replies

struct failure reply_failure(struct rpc_reply *reply) {
    assert(!reply_is_answer(reply));
    msgpack_object_str code = {0, ""}, message = {0, ""};
    field_string(&reply->fields, "code", OPTIONAL, &code);
    field_string(&reply->fields, "message", OPTIONAL, &message);
    if (reply->status == WEND_EXPIRED && !message.size)
        return failure_new(WEND_EXPIRED, WEND_CODE_NONE, "its deadline passed at the service");
    struct failure failure =
        failure_new(reply->status, reply->status == WEND_ERROR ? WEND_CODE_OTHER : WEND_CODE_NONE,
                    "%.*s", (int)MIN(message.size, sizeof failure.error.message), message.ptr);
    for (int i = 0; i < PROBLEM_CODE_COUNT; i++)
        if (string_is(code, PROBLEM_CODE_NAMES[i]))
            failure.error.code = public_code(i);
    return failure;
}

int64_t reply_retry_after(struct rpc_reply *reply) {
    uint64_t wait_ms = 1;
    field_unsigned(&reply->fields, "retry_after_ms", OPTIONAL, &wait_ms);
    return (int64_t)CLAMP(wait_ms, 1, MAX_RETRY_AFTER_MS) * NS_PER_MS;
}

struct failure reply_malformed(const struct rpc_reply *reply, const char *op) {
    return failure_new(WEND_ERROR, WEND_CODE_OTHER, "can't use the service's reply to %s: %s", op,
                       reply->fields.problem->message);
}

// ---- Its life

bool dispatcher_init(struct dispatcher *dispatcher, struct channel *channel, size_t max_in_flight) {
    *dispatcher = (struct dispatcher){.channel = channel,
                                      .clock = channel->clock,
                                      .last_id = CHANNEL_REQUEST_ID,
                                      .window = max_in_flight,
                                      .max_window = max_in_flight};
    for (int i = 0; i < SEND_QUEUE_COUNT; i++)
        list_init(&dispatcher->queues[i]);
    return msgpack_zone_init(&dispatcher->zone, ZONE_BYTES);
}

void dispatcher_free(struct dispatcher *dispatcher) {
    assert(!dispatcher->by_id.count && !dispatcher->delayed.count);
    ARRAY_FREE(&dispatcher->delayed);
    ARRAY_FREE(&dispatcher->frame);
    hash_table_free(&dispatcher->by_id);
    msgpack_zone_destroy(&dispatcher->zone);
}

void dispatcher_reset(struct dispatcher *dispatcher) {
    assert(!dispatcher->by_id.count && !dispatcher->delayed.count);
    ARRAY_FREE(&dispatcher->frame);
    dispatcher->frame.failed = false;
    dispatcher->in_flight = 0;
    dispatcher->window = dispatcher->max_window;
    dispatcher->resume_at = 0;
}

// ---- Moving an rpc

void dispatcher_withdraw(struct dispatcher *dispatcher, struct rpc *rpc) {
    list_remove(&rpc->in_queue);
    heap_remove(&dispatcher->delayed, &rpc->in_delayed);
    hash_table_remove(&dispatcher->by_id, &rpc->by_id);
}

void dispatcher_hold(struct dispatcher *dispatcher, struct rpc *rpc, struct list *held) {
    dispatcher_withdraw(dispatcher, rpc);
    list_append(held, &rpc->in_queue);
}

// `queue` is for the game's rpcs.
static struct list *queue_for(struct dispatcher *dispatcher, const struct rpc *rpc,
                              enum send_queue queue) {
    return &dispatcher->queues[rpc->ops->is_internal ? SEND_INTERNAL : queue];
}

void dispatcher_enqueue(struct dispatcher *dispatcher, struct rpc *rpc) {
    dispatcher_hold(dispatcher, rpc, queue_for(dispatcher, rpc, SEND_NORMAL));
}

void dispatcher_expedite(struct dispatcher *dispatcher, struct rpc *rpc) {
    dispatcher_hold(dispatcher, rpc, queue_for(dispatcher, rpc, SEND_URGENT));
}

void dispatcher_resume(struct dispatcher *dispatcher, struct rpc *rpc) {
    assert(rpc->ops->is_internal && dispatcher->budget <= 0);
    dispatcher_withdraw(dispatcher, rpc);
    list_prepend(&dispatcher->queues[SEND_INTERNAL], &rpc->in_queue);
}

static void enqueue_retry(struct dispatcher *dispatcher, struct rpc *rpc) {
    dispatcher_hold(dispatcher, rpc, queue_for(dispatcher, rpc, SEND_RETRY));
}

void dispatcher_release(struct dispatcher *dispatcher, struct list *held) {
    for (struct list_node *last; (last = list_last(held));) {
        list_remove(last);
        list_prepend(queue_for(dispatcher, CONTAINER_OF(last, struct rpc, in_queue), SEND_NORMAL),
                     last);
    }
}

void dispatcher_delay(struct dispatcher *dispatcher, struct rpc *rpc, int64_t time) {
    dispatcher_withdraw(dispatcher, rpc);
    if (ARRAY_RESERVE(&dispatcher->delayed, dispatcher->delayed.count + 1))
        heap_set(&dispatcher->delayed, &rpc->in_delayed, time);
    else
        dispatcher->frame.failed = true; // the next connection begins everything again
}

static bool is_pausing(const struct dispatcher *dispatcher) {
    return dispatcher->clock->now < dispatcher->resume_at;
}

void dispatcher_retry_query(struct dispatcher *dispatcher, struct rpc *rpc, int64_t time) {
    enqueue_retry(dispatcher, rpc);
    size_t window = dispatcher->window - 1;
    if (!is_pausing(dispatcher)) { // a burst of refusals halves it once, and keeps its jitter
        dispatcher->resume_at = time;
        window = dispatcher->window / 2;
    }
    dispatcher->window = MIN(dispatcher->window, MAX(window, LEAST_WINDOW));
}

int64_t resend_delay(size_t bytes) {
    return MIN((int64_t)bytes * SLOW_NETWORK_NS_PER_BYTE, MAX_RESEND_DELAY_MS * NS_PER_MS);
}

void dispatcher_retry_command(struct dispatcher *dispatcher, struct rpc *rpc,
                              struct rpc_reply *reply, size_t bytes) {
    int64_t asked = reply_retry_after(reply), for_size = resend_delay(bytes);
    int64_t backed_off = NS_PER_MS << MIN(rpc->busy_count, MAX_RETRY_DOUBLINGS);
    int64_t wait = MAX(asked, MAX(for_size, backed_off));
    dispatcher_delay(dispatcher, rpc, poll_clock_after(dispatcher->clock, wait));
}

// ---- Writing

static bool flush(struct dispatcher *dispatcher) {
    struct packer *frame = &dispatcher->frame;
    if (frame->count && !frame->failed)
        frame->failed = !channel_send(dispatcher->channel, frame);
    frame->count = 0;
    if (frame->capacity > KEPT_FRAME_BYTES)
        ARRAY_FREE(frame);
    return !frame->failed;
}

// Counts one more request, in a new frame if this one has no room for its body.
static struct packer *make_room(struct dispatcher *dispatcher, size_t body_bytes) {
    assert(channel_is_connected(dispatcher->channel));
    struct packer *frame = &dispatcher->frame;
    if (frame->count + body_bytes + ENVELOPE_BYTES > dispatcher->channel->greeting.max_frame_bytes)
        flush(dispatcher);
    dispatcher->in_flight++;
    return sequence_add(frame->count ? (struct sequence){frame, 0} : pack_sequence(frame), 1);
}

// The service would end the connection for a frame over its limit.
static bool check_body(const struct dispatcher *dispatcher, const struct packer *body,
                       struct problem *problem) {
    size_t size = body->count + ENVELOPE_BYTES;
    size_t limit = dispatcher->channel->greeting.max_frame_bytes;
    if (body->failed)
        return FAIL_NO_MEMORY(problem);
    return size <= limit ||
           FAIL(problem, PROBLEM_TOO_LARGE,
                "the request takes %zu bytes, and the service's max_frame_bytes is %zu", size,
                limit);
}

static void await_reply(struct dispatcher *dispatcher, struct rpc *rpc, uint64_t id) {
    assert(!rpc_id(rpc) && !list_is_linked(&rpc->in_queue) && !rpc->in_delayed.place);
    if (!hash_table_add(&dispatcher->by_id, &rpc->by_id, id))
        dispatcher->frame.failed = true;
}

static void add_id(struct dispatcher *dispatcher, struct rpc *rpc, struct record record) {
    uint64_t id = ++dispatcher->last_id;
    pack_unsigned(record_key(record, "id"), id);
    if (rpc) {
        await_reply(dispatcher, rpc, id);
        dispatcher->in_flight -= rpc->is_long_poll;
    }
}

bool dispatcher_write(struct dispatcher *dispatcher, struct rpc *rpc, const struct packer *body,
                      struct record *record, struct problem *problem) {
    if (!check_body(dispatcher, body, problem))
        return false;
    struct packer *frame = make_room(dispatcher, body->count);
    *record = (struct record){frame, frame->count};
    pack_raw(frame, body->items, body->count);
    add_id(dispatcher, rpc, *record);
    if (!rpc || rpc->ops->is_internal)
        dispatcher->budget -= (int64_t)(body->count / BYTES_PER_WORK);
    return true;
}

static struct record write_op(struct dispatcher *dispatcher, struct rpc *rpc, const char *op,
                              size_t more_bytes) {
    struct record record = pack_record(make_room(dispatcher, more_bytes));
    pack_text(record_key(record, "op"), op);
    add_id(dispatcher, rpc, record);
    return record;
}

void dispatcher_write_op(struct dispatcher *dispatcher, struct rpc *rpc, const char *op,
                         const char *field, const char *name) {
    pack_text(record_key(write_op(dispatcher, rpc, op, strlen(name)), field), name);
}

void dispatcher_write_cancel(struct dispatcher *dispatcher, const struct rpc *rpc) {
    assert(rpc_id(rpc));
    pack_unsigned(record_key(write_op(dispatcher, NULL, "cancel", 0), "request"), rpc_id(rpc));
}

bool large_request_init(struct large_request *request, struct dispatcher *dispatcher,
                        const char *op, struct record *record) {
    assert(!request->frame);
    if (!(request->frame = malloc(sizeof *request->frame)))
        return false;
    *request->frame = (struct shared_frame){.owners = 1};
    request->id = ++dispatcher->last_id;
    *record = pack_record(sequence_add(pack_sequence(&request->frame->bytes), 1));
    pack_unsigned(record_key(*record, "id"), request->id);
    pack_text(record_key(*record, "op"), op);
    return true;
}

void large_request_free(struct large_request *request) {
    shared_frame_release(request->frame);
    *request = (struct large_request){0};
}

bool dispatcher_write_large(struct dispatcher *dispatcher, struct rpc *rpc,
                            const struct large_request *request, struct problem *problem) {
    if (!check_body(dispatcher, &request->frame->bytes, problem))
        return false;
    await_reply(dispatcher, rpc, request->id);
    dispatcher->budget -= FRAME_WORK;
    dispatcher->in_flight++;
    if (!flush(dispatcher) || !channel_send_shared(dispatcher->channel, request->frame))
        dispatcher->frame.failed = true;
    return true;
}

// ---- Running

void dispatcher_prefetch(const struct dispatcher *dispatcher) {
    prefetch_bytes(dispatcher->by_id.buckets, CACHE_LINE_BYTES);
    prefetch_bytes(dispatcher->zone.chunk_list.head, 8 * CACHE_LINE_BYTES);
    prefetch_bytes(dispatcher->frame.items, 3 * CACHE_LINE_BYTES);
}

// Within the service's limit on commands, it refuses none for their number.
static bool has_room(const struct dispatcher *dispatcher) {
    return dispatcher->in_flight < dispatcher->window &&
           dispatcher->in_flight < dispatcher->channel->greeting.max_waiting_commands;
}

static struct rpc *first_queued(const struct dispatcher *dispatcher, enum send_queue from) {
    for (int i = from; i < SEND_QUEUE_COUNT; i++)
        if (!list_is_empty(&dispatcher->queues[i]))
            return CONTAINER_OF(list_first(&dispatcher->queues[i]), struct rpc, in_queue);
    return NULL;
}

void dispatcher_renew_budget(struct dispatcher *dispatcher) {
    dispatcher->budget = BUDGET;
    dispatcher->budget_renewed_at = dispatcher->clock->now;
}

bool dispatcher_send(struct dispatcher *dispatcher) {
    int64_t now = dispatcher->clock->now;
    if (now - dispatcher->budget_renewed_at >= BUDGET_PERIOD_MS * NS_PER_MS)
        dispatcher_renew_budget(dispatcher);
    struct heap *delayed = &dispatcher->delayed;
    while (delayed->count && delayed->items[0].key <= now)
        enqueue_retry(dispatcher, CONTAINER_OF(delayed->items[0].node, struct rpc, in_delayed));

    while (!is_pausing(dispatcher) && has_room(dispatcher)) {
        struct rpc *rpc =
            first_queued(dispatcher, dispatcher->budget > 0 ? SEND_INTERNAL : SEND_URGENT);
        if (!rpc)
            break;
        list_remove(&rpc->in_queue);
        if (rpc->ops->is_internal)
            dispatcher->budget -= RPC_WORK;
        rpc->ops->send(rpc);
    }
    return flush(dispatcher);
}

int64_t dispatcher_due(const struct dispatcher *dispatcher) {
    if (dispatcher->frame.count || dispatcher->frame.failed)
        return 0;
    if (!has_room(dispatcher))
        return FAR_FUTURE;
    if (first_queued(dispatcher, SEND_INTERNAL))
        return dispatcher->resume_at;
    return dispatcher->delayed.count ? dispatcher->delayed.items[0].key : FAR_FUTURE;
}

static void count_reply(struct dispatcher *dispatcher, const struct rpc_reply *reply) {
    if (dispatcher->in_flight && !--dispatcher->in_flight)
        channel_note_delivered(dispatcher->channel);
    if (reply_is_answer(reply) && !is_pausing(dispatcher) &&
        dispatcher->window < dispatcher->max_window)
        dispatcher->window++;
}

static bool take_reply(struct dispatcher *dispatcher, struct frame_reader *frame,
                       struct problem *problem) {
    const uint8_t *start = frame->next;
    msgpack_object value;
    if (!frame_unpack_next(frame, &dispatcher->zone, &value, problem))
        return false;
    struct rpc_reply reply = {.fields = fields_open(&value, problem),
                              .bytes = start,
                              .size = (size_t)(frame->next - start)};
    uint64_t id = 0;
    int status = 0;
    field_unsigned(&reply.fields, "id", REQUIRED, &id);
    field_choice(&reply.fields, "status", REQUIRED, STATUS_NAMES, STATUS_COUNT, &status);
    if (reply.fields.failed || id == CHANNEL_REQUEST_ID)
        return !reply.fields.failed;
    reply.status = (enum wend_status)status;

    struct hash_node *awaiting = hash_table_find(&dispatcher->by_id, id);
    struct rpc *rpc = awaiting ? CONTAINER_OF(awaiting, struct rpc, by_id) : NULL;
    if (!rpc || !rpc->is_long_poll)
        count_reply(dispatcher, &reply);
    if (rpc) {
        hash_table_remove(&dispatcher->by_id, awaiting);
        rpc->busy_count = reply.status == WEND_BUSY ? rpc->busy_count + 1 : 0;
        rpc->ops->receive(rpc, &reply);
    }
    return true;
}

bool dispatcher_receive(void *context, const void *bytes, size_t size, struct problem *problem) {
    struct dispatcher *dispatcher = context;
    struct frame_reader frame = frame_open(bytes, size, MAX_REPLY_VALUES);
    bool is_readable = true;
    while (is_readable && frame.left) {
        is_readable = take_reply(dispatcher, &frame, problem);
        msgpack_zone_clear(&dispatcher->zone);
    }
    return is_readable;
}
