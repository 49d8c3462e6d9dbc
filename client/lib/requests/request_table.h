// The game's requests, from their start until their results are taken. Each gets a ticket, and ends
// exactly once: by its reply, by its time-out, or by whoever owns it.
#pragma once

#include "client/lib/requests/dispatcher.h"

struct client_request;

enum request_role {
    REQUEST_QUERY,  // changes nothing, so it may be cancelled, and sent again at any time
    REQUEST_EDIT,   // is sent in order, and outlasts a denial of the keys
    REQUEST_WAITER, // is never sent: its world or its upload ends it
};

// What a request's owner does at each step. Any but `role` may be NULL, for what a plain query
// does.
struct request_ops {
    enum request_role role;

    // As in struct rpc_ops.
    void (*send)(struct client_request *request);
    void (*receive)(struct client_request *request, struct rpc_reply *reply);

    // No reply will come. It must end the request, and may end others.
    void (*give_up)(struct client_request *request, const struct failure *failure);

    void (*ended)(struct client_request *request); // lets go of all that only sending needs
    void (*taken)(struct client_request *request);
};

// Those of a request that has no owner, or none yet.
extern const struct request_ops PLAIN_QUERY_OPS, PLAIN_WAITER_OPS;

// Reads a reply whose status is ok, partial or no_path. False, with the reply's problem set, if it
// is malformed.
typedef bool reply_reader(struct client_request *request, struct fields *reply);

// An owner that needs more makes it the first member of a larger struct.
struct client_request {
    struct wend_result result;
    const char *op;
    struct packer body; // a record that lacks `id`, `world`, `version` and `deadline_ms`
    reply_reader *read;
    size_t source_count, target_count; // which its answer is held to

    // The owner's. The node leaves its list when the request is freed, if not before.
    const struct request_ops *ops;
    void *owner;
    struct list_node in_owner;
    struct rpc rpc;

    // The table's.
    struct request_table *table;
    bool has_ended, has_deadline, was_busy;
    int64_t expires_at; // by the clock for a deadline, and in polled time for a time-out
    struct list_node in_untaken, in_timeouts, in_ended;
    struct heap_node in_deadlines;
    struct hash_node by_ticket, by_key;
    struct result_block *blocks; // what the result points to
};

struct request_table {
    struct dispatcher *dispatcher;
    struct poll_clock *clock;
    int32_t timeout_ms;
    bool keep_replies, never_retry;

    struct list untaken;          // all that have a ticket, in that order
    struct list timeouts;         // these all last equally long, so the first is due first
    struct heap deadlines;        // by time
    struct list ended;            // in that order
    struct list events;           // likewise. They count as ended, and are taken first
    struct client_request *taken; // whose result the game may be reading
    struct hash_table by_ticket, by_key;
    wend_ticket last_ticket;
    size_t open_count, ended_count;
};

// `options` has its defaults filled in.
void request_table_init(struct request_table *table, struct dispatcher *dispatcher,
                        const struct wend_options *options);

// Every request must have ended.
void request_table_free(struct request_table *table);

// Asserts its invariants, in time that grows with its size. Only debug builds have it.
void request_table_validate(const struct request_table *table);

// These ask the processor for the oldest and the newest request, and then for what they point to.
void request_table_prefetch(const struct request_table *table);
void request_table_prefetch_bodies(const struct request_table *table);

// Each gives NULL if there is no such request.
struct client_request *request_table_find(const struct request_table *table, wend_ticket ticket);
struct client_request *request_table_oldest(const struct request_table *table);
struct client_request *request_table_first_ended(const struct request_table *table);

static inline bool request_table_has_event(const struct request_table *table) {
    return !list_is_empty(&table->events);
}

// Hands out the result of a request that has ended. It lasts until the other call.
const struct wend_result *request_table_take(struct request_table *table,
                                             struct client_request *request);
void request_table_free_taken(struct request_table *table);

// Gives up the requests whose time has passed. Any but a query expires only while not connected.
void request_table_expire(struct request_table *table);
int64_t request_table_due(const struct request_table *table);

// Of the queries that have one, or FAR_FUTURE.
static inline int64_t request_table_first_deadline(const struct request_table *table) {
    return table->deadlines.count ? table->deadlines.items[0].key : FAR_FUTURE;
}

// Gives up every open request, with or without the edits. Only while not connected.
void request_table_give_up(struct request_table *table, const struct failure *failure,
                           bool edits_too);

// The connection has ended, so whatever is unanswered lines up again in its first order.
void request_table_requeue(struct request_table *table);

// Zeroed, of `size` bytes, with the next ticket. `op`, a constant, is in its body unless it is
// NULL. It is not queued yet. NULL if memory is short or the client is closed.
struct client_request *request_new(struct request_table *table, size_t size,
                                   const struct request_ops *ops, enum wend_kind kind,
                                   const char *op, uint64_t tag);

// An event: a result with no ticket, which has ended already. Its status may be ok. NULL if memory
// is short.
struct client_request *request_new_event(struct request_table *table, enum wend_kind kind,
                                         uint64_t tag, const struct failure *failure);

static inline struct record request_record(struct client_request *request) {
    return (struct record){&request->body, 0};
}

// Room for `count` items that lasts as long as the result. NULL, with the problem set, if memory is
// short.
void *request_alloc(struct client_request *request, size_t count, size_t size,
                    struct problem *problem);

// In place of the time-out. False when memory is short.
bool request_set_deadline(struct client_request *query, uint32_t deadline_ms);

// Cancels the untaken query that has this hash for its key. False when memory is short.
bool request_set_key(struct client_request *query, uint64_t key_hash);

// Adds it to the batch, as dispatcher_write() does.
bool request_write(struct client_request *request, struct record *record, struct problem *problem);

// What a plain query does with its turn and its reply. A busy one is retried while there is time.
void request_send_query(struct client_request *query);
void request_receive_query(struct client_request *query, struct rpc_reply *reply);

// For any but a query, each time that the service is busy for it. False, with the failure to end it
// with, once that has gone on for the whole time-out.
bool request_bears_busy(struct client_request *request, struct failure *failure);

// Ends it with the result that it has. Harmless if it has ended.
void request_complete(struct client_request *request);

// Ends it with this result instead, even if it has ended before.
void request_fail(struct client_request *request, const struct failure *failure);
void request_fail_for(struct client_request *request, const struct problem *problem);
void request_cancel(struct client_request *request, const char *why);
