#include "client/lib/requests/request_table.h"

#include <assert.h>

#include "common/base/prefetch.h"

enum { USUAL_BODY_BYTES = 96 };

struct result_block {
    struct result_block *next;
    max_align_t memory[];
};

// The request that has this node as its `member`, or NULL for NULL.
#define REQUEST_OF(node, member) request_at(node, offsetof(struct client_request, member))

static struct client_request *request_at(void *member, size_t offset) {
    return member ? (struct client_request *)((char *)member - offset) : NULL;
}

static const struct channel *channel_of(const struct request_table *table) {
    return table->dispatcher->channel;
}

// ---- Time-outs and deadlines

static void stop_timer(struct client_request *request) {
    list_remove(&request->in_timeouts);
    heap_remove(&request->table->deadlines, &request->in_deadlines);
}

static void start_timeout(struct client_request *request) {
    struct request_table *table = request->table;
    stop_timer(request);
    request->expires_at = polled_time(table->clock) + duration_of(table->timeout_ms);
    list_append(&table->timeouts, &request->in_timeouts);
}

bool request_set_deadline(struct client_request *query, uint32_t deadline_ms) {
    assert(query->ops->role == REQUEST_QUERY && !query->has_ended);
    struct request_table *table = query->table;
    if (!ARRAY_RESERVE(&table->deadlines, table->deadlines.count + 1))
        return false;
    stop_timer(query);
    query->has_deadline = true;
    query->expires_at = table->clock->now + deadline_ms * NS_PER_MS;
    heap_set(&table->deadlines, &query->in_deadlines, query->expires_at);
    return true;
}

// By the clock.
static int64_t expiry_of(const struct client_request *request) {
    return request->expires_at + (request->has_deadline ? 0 : request->table->clock->paused);
}

static struct client_request *next_to_expire(const struct request_table *table) {
    struct client_request *timed = REQUEST_OF(list_first(&table->timeouts), in_timeouts);
    if (!table->deadlines.count || (timed && expiry_of(timed) <= table->deadlines.items[0].key))
        return timed;
    return REQUEST_OF(table->deadlines.items[0].node, in_deadlines);
}

static void give_up(struct client_request *request, const struct failure *failure) {
    (request->ops->give_up ? request->ops->give_up : request_fail)(request, failure);
    assert(request->has_ended);
}

static void expire(struct client_request *request) {
    const char *why = channel_of(request->table)->why, *joint = why[0] ? ": " : "";
    struct failure failure =
        request->has_deadline
            ? failure_new(WEND_EXPIRED, WEND_CODE_NONE, "its deadline passed%s%s", joint, why)
            : failure_new(WEND_EXPIRED, WEND_CODE_NONE, "no answer came in %d ms%s%s",
                          request->table->timeout_ms, joint, why);
    give_up(request, &failure);
}

void request_table_expire(struct request_table *table) {
    struct client_request *request;
    while ((request = next_to_expire(table)) && expiry_of(request) <= table->clock->now) {
        if (request->ops->role == REQUEST_QUERY || !channel_is_connected(channel_of(table)))
            expire(request);
        else
            stop_timer(request); // it starts again if the connection ends
    }
}

int64_t request_table_due(const struct request_table *table) {
    const struct client_request *next = next_to_expire(table);
    return next ? MIN(expiry_of(next), poll_clock_due(table->clock)) : FAR_FUTURE;
}

bool request_bears_busy(struct client_request *request, struct failure *failure) {
    assert(request->ops->role != REQUEST_QUERY && !request->has_ended);
    if (!request->was_busy)
        start_timeout(request);
    request->was_busy = true;
    if (request->table->clock->now < expiry_of(request))
        return true;
    *failure = failure_new(WEND_BUSY, WEND_CODE_NONE, "the service had no room for it in %d ms",
                           request->table->timeout_ms);
    return false;
}

// ---- Sending and receiving

bool request_write(struct client_request *request, struct record *record, struct problem *problem) {
    struct request_table *table = request->table;
    if (!dispatcher_write(table->dispatcher, &request->rpc, &request->body, record, problem))
        return false;
    if (request->has_deadline) {
        int64_t left_ms = (request->expires_at - table->clock->now + NS_PER_MS - 1) / NS_PER_MS;
        pack_int(record_key(*record, "deadline_ms"), MAX(left_ms, 1));
    }
    return true;
}

void request_send_query(struct client_request *query) {
    struct record record;
    struct problem problem;
    if (!request_write(query, &record, &problem))
        request_fail_for(query, &problem);
}

static void retry_query(struct client_request *query, int64_t wait) {
    struct request_table *table = query->table;
    int64_t retry_at = poll_clock_after(table->clock, wait);
    if (!table->never_retry && retry_at < expiry_of(query)) {
        dispatcher_retry_query(table->dispatcher, &query->rpc, retry_at);
        return;
    }
    struct failure busy =
        failure_new(WEND_BUSY, WEND_CODE_NONE, "the service is busy for another %d ms",
                    (int)(wait / NS_PER_MS));
    request_fail(query, &busy);
}

void request_receive_query(struct client_request *query, struct rpc_reply *reply) {
    if (reply->status == WEND_BUSY) {
        retry_query(query, reply_retry_after(reply));
        return;
    }
    query->result.status = reply->status;
    if (reply_is_answer(reply) && query->read(query, &reply->fields)) {
        request_complete(query);
        return;
    }
    struct failure failure =
        reply_is_answer(reply) ? reply_malformed(reply, query->op) : reply_failure(reply);
    request_fail(query, &failure);
}

const struct request_ops PLAIN_QUERY_OPS = {.role = REQUEST_QUERY};
const struct request_ops PLAIN_WAITER_OPS = {.role = REQUEST_WAITER};

static void send_rpc(struct rpc *rpc) {
    struct client_request *request = REQUEST_OF(rpc, rpc);
    assert(request->ops->role != REQUEST_WAITER && !request->has_ended);
    (request->ops->send ? request->ops->send : request_send_query)(request);
}

static void keep_reply(struct client_request *request, const struct rpc_reply *reply) {
    struct problem ignored; // the result is still good without it
    void *copy = request_alloc(request, reply->size, 1, &ignored);
    if (copy) {
        request->result.reply = memcpy(copy, reply->bytes, reply->size);
        request->result.reply_size = reply->size;
    }
}

static void receive_rpc(struct rpc *rpc, struct rpc_reply *reply) {
    struct client_request *request = REQUEST_OF(rpc, rpc);
    assert(!request->has_ended);
    if (request->table->keep_replies)
        keep_reply(request, reply);
    (request->ops->receive ? request->ops->receive : request_receive_query)(request, reply);
    if (!request->has_ended) { // so the reply is not the cause of its result
        request->result.reply = NULL;
        request->result.reply_size = 0;
    }
}

static const struct rpc_ops REQUEST_RPC_OPS = {.send = send_rpc, .receive = receive_rpc};

// ---- A request's life

static struct client_request *allocate(struct request_table *table, size_t size,
                                       const struct request_ops *ops, enum wend_kind kind,
                                       uint64_t tag) {
    assert(size >= sizeof(struct client_request));
    struct client_request *request = malloc(size);
    if (!request)
        return NULL;
    *request =
        (struct client_request){.result = {.tag = tag, .kind = kind, .message = "", .target = -1},
                                .ops = ops,
                                .rpc.ops = &REQUEST_RPC_OPS,
                                .table = table};
    memset(request + 1, 0, size - sizeof *request);
    return request;
}

static void request_free(struct client_request *request) {
    if (!request)
        return;
    list_remove(&request->in_owner);
    for (struct result_block *block = request->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(request);
}

struct client_request *request_new(struct request_table *table, size_t size,
                                   const struct request_ops *ops, enum wend_kind kind,
                                   const char *op, uint64_t tag) {
    struct client_request *request =
        channel_of(table)->state == WEND_CLOSED ? NULL : allocate(table, size, ops, kind, tag);
    if (!request ||
        !hash_table_add(&table->by_ticket, &request->by_ticket, table->last_ticket + 1)) {
        request_free(request);
        return NULL;
    }
    request->result.ticket = ++table->last_ticket;
    list_append(&table->untaken, &request->in_untaken);
    table->open_count++;
    poll_clock_read(table->clock);
    start_timeout(request);
    request->op = op;
    if (op) {
        request->body.failed = !ARRAY_RESERVE(&request->body, USUAL_BODY_BYTES);
        pack_text(record_key(pack_record(&request->body), "op"), op);
    }
    return request;
}

void *request_alloc(struct client_request *request, size_t count, size_t size,
                    struct problem *problem) {
    struct result_block *block = malloc(sizeof *block + count * size);
    if (!block) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    block->next = request->blocks;
    request->blocks = block;
    return block->memory;
}

// Keeps only what names the request, and the reply if it is the cause.
static void set_failure(struct client_request *request, const struct failure *failure) {
    assert(has_failed(failure) || !request->result.ticket);
    struct wend_result *result = &request->result;
    size_t reply_size = request->has_ended ? 0 : result->reply_size;
    *result = (struct wend_result){.ticket = result->ticket,
                                   .tag = result->tag,
                                   .kind = result->kind,
                                   .status = failure->status,
                                   .code = failure->error.code,
                                   .message = "out of memory",
                                   .world = result->world,
                                   .version = result->version,
                                   .target = -1,
                                   .reply = reply_size ? result->reply : NULL,
                                   .reply_size = reply_size};
    struct problem ignored;
    size_t size = strlen(failure->error.message) + 1;
    char *message = request_alloc(request, size, 1, &ignored);
    if (message)
        result->message = memcpy(message, failure->error.message, size);
}

struct client_request *request_new_event(struct request_table *table, enum wend_kind kind,
                                         uint64_t tag, const struct failure *failure) {
    struct client_request *event = allocate(table, sizeof *event, &PLAIN_WAITER_OPS, kind, tag);
    if (event) {
        set_failure(event, failure);
        event->has_ended = true;
        list_append(&table->events, &event->in_ended);
        table->ended_count++;
    }
    return event;
}

void request_complete(struct client_request *request) {
    struct request_table *table = request->table;
    if (request->has_ended)
        return;
    bool ends_there_too = request->has_deadline && request->expires_at <= table->clock->now;
    if (request->ops->role == REQUEST_QUERY && rpc_id(&request->rpc) && !ends_there_too)
        dispatcher_write_cancel(table->dispatcher, &request->rpc);
    dispatcher_withdraw(table->dispatcher, &request->rpc);
    stop_timer(request);
    request->has_ended = true;
    list_append(&table->ended, &request->in_ended);
    table->open_count--;
    table->ended_count++;
    ARRAY_FREE(&request->body);
    if (request->ops->ended)
        request->ops->ended(request);
}

void request_fail(struct client_request *request, const struct failure *failure) {
    set_failure(request, failure);
    request_complete(request);
}

void request_fail_for(struct client_request *request, const struct problem *problem) {
    struct failure failure = failure_of(problem);
    request_fail(request, &failure);
}

void request_cancel(struct client_request *request, const char *why) {
    struct failure cancelled = failure_new(WEND_CANCELLED, WEND_CODE_NONE, "%s", why);
    request_fail(request, &cancelled);
}

bool request_set_key(struct client_request *query, uint64_t key_hash) {
    struct hash_table *by_key = &query->table->by_key;
    struct client_request *older = REQUEST_OF(hash_table_find(by_key, key_hash), by_key);
    if (older) {
        hash_table_remove(by_key, &older->by_key);
        request_cancel(older, "a newer query has its key");
    }
    return hash_table_add(by_key, &query->by_key, key_hash);
}

// ---- The table

void request_table_init(struct request_table *table, struct dispatcher *dispatcher,
                        const struct wend_options *options) {
    *table = (struct request_table){.dispatcher = dispatcher,
                                    .clock = dispatcher->clock,
                                    .timeout_ms = options->timeout_ms,
                                    .keep_replies = options->keep_replies,
                                    .never_retry = options->never_retry};
    list_init(&table->untaken);
    list_init(&table->timeouts);
    list_init(&table->ended);
    list_init(&table->events);
}

void request_table_free(struct request_table *table) {
    assert(!table->open_count);
    request_table_free_taken(table);
    list_append_all(&table->ended, &table->events);
    for (struct list_node *node; (node = list_take(&table->ended));)
        request_free(REQUEST_OF(node, in_ended));
    ARRAY_FREE(&table->deadlines);
    hash_table_free(&table->by_ticket);
    hash_table_free(&table->by_key);
}

static const struct client_request *newest(const struct request_table *table) {
    return REQUEST_OF(list_last(&table->untaken), in_untaken);
}

void request_table_prefetch(const struct request_table *table) {
    prefetch_bytes(table->by_ticket.buckets, CACHE_LINE_BYTES);
    if (list_is_empty(&table->untaken))
        return;
    prefetch_bytes(request_table_oldest(table), sizeof(struct client_request) + CACHE_LINE_BYTES);
    prefetch_bytes(newest(table), sizeof(struct client_request) + CACHE_LINE_BYTES);
}

void request_table_prefetch_bodies(const struct request_table *table) {
    if (list_is_empty(&table->untaken))
        return;
    prefetch_bytes(request_table_oldest(table)->body.items, 1);
    prefetch_bytes(newest(table)->body.items, 1);
}

struct client_request *request_table_find(const struct request_table *table, wend_ticket ticket) {
    return REQUEST_OF(hash_table_find(&table->by_ticket, ticket), by_ticket);
}

struct client_request *request_table_oldest(const struct request_table *table) {
    return REQUEST_OF(list_first(&table->untaken), in_untaken);
}

static struct client_request *next_untaken(const struct client_request *request) {
    return REQUEST_OF(list_after(&request->table->untaken, &request->in_untaken), in_untaken);
}

struct client_request *request_table_first_ended(const struct request_table *table) {
    const struct list *list = request_table_has_event(table) ? &table->events : &table->ended;
    return REQUEST_OF(list_first(list), in_ended);
}

const struct wend_result *request_table_take(struct request_table *table,
                                             struct client_request *request) {
    assert(request->has_ended && !table->taken);
    list_remove(&request->in_untaken);
    list_remove(&request->in_ended);
    hash_table_remove(&table->by_ticket, &request->by_ticket);
    hash_table_remove(&table->by_key, &request->by_key);
    table->ended_count--;
    table->taken = request;
    if (request->ops->taken)
        request->ops->taken(request);
    return &request->result;
}

void request_table_free_taken(struct request_table *table) {
    request_free(table->taken);
    table->taken = NULL;
}

void request_table_give_up(struct request_table *table, const struct failure *failure,
                           bool edits_too) {
    assert(!channel_is_connected(channel_of(table)));
    for (struct client_request *each = request_table_oldest(table); each; each = next_untaken(each))
        if (!each->has_ended && (edits_too || each->ops->role != REQUEST_EDIT))
            give_up(each, failure);
}

void request_table_requeue(struct request_table *table) {
    for (struct client_request *each = request_table_oldest(table); each;
         each = next_untaken(each)) {
        if (each->has_ended)
            continue;
        if (each->ops->role != REQUEST_WAITER)
            dispatcher_enqueue(table->dispatcher, &each->rpc);
        if (each->ops->role != REQUEST_QUERY) {
            each->was_busy = false;
            start_timeout(each);
        }
    }
}

#ifndef NDEBUG
static void validate_request(const struct client_request *request) {
    const struct rpc *rpc = &request->rpc;
    int places = list_is_linked(&rpc->in_queue) + (rpc->in_delayed.place != 0) + (rpc_id(rpc) != 0);
    int timers = list_is_linked(&request->in_timeouts) + (request->in_deadlines.place != 0);
    assert(request_table_find(request->table, request->result.ticket) == request);
    assert(request->has_ended == list_is_linked(&request->in_ended));
    assert(places <= 1 && timers <= 1);
    assert(!rpc_id(rpc) || channel_is_connected(channel_of(request->table)));
    if (request->has_ended)
        assert(!places && !timers && !request->body.items);
    else if (request->ops->role == REQUEST_QUERY ||
             !channel_is_connected(channel_of(request->table)))
        assert(timers); // so it will end
    if (request->ops->role == REQUEST_WAITER)
        assert(!places);
}

void request_table_validate(const struct request_table *table) {
    size_t untaken = 0, open = 0;
    wend_ticket ticket = 0;
    for (struct client_request *each = request_table_oldest(table); each;
         each = next_untaken(each)) {
        assert(each->table == table && each->result.ticket > ticket);
        validate_request(each);
        ticket = each->result.ticket;
        untaken++;
        open += !each->has_ended;
    }
    size_t ended = list_count(&table->ended) + list_count(&table->events);
    assert(ticket <= table->last_ticket && untaken == table->by_ticket.count);
    assert(open == table->open_count && ended == table->ended_count);

    int64_t expires_at = INT64_MIN;
    for (struct list_node *node = list_first(&table->timeouts); node;
         node = list_after(&table->timeouts, node)) {
        assert(REQUEST_OF(node, in_timeouts)->expires_at >= expires_at);
        expires_at = REQUEST_OF(node, in_timeouts)->expires_at;
    }
}
#endif
