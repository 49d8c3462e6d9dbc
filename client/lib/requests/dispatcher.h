// Sends requests in batches, and hands each reply to whoever awaits it. It decides when a request
// may leave, and its owner decides then what to send.
//
// Two things hold requests back. A congestion window bounds those in flight: as in TCP's slow
// start, it grows by one with each answer. It halves when the service is busy, and loses one more
// for each further refusal of that burst. And the library's own work, such as restoring worlds, has
// a budget, so that no poll stalls the game.
#pragma once

#include "client/lib/base/failure.h"
#include "client/lib/transport/channel.h"
#include "common/base/hash_table.h"
#include "common/base/heap.h"
#include "common/base/list.h"
#include "common/wire/codecs.h"
#include "common/wire/frame.h"

// It lasts until its handler returns.
struct rpc_reply {
    enum wend_status status;
    struct fields fields; // of which `id` and `status` have been read
    const void *bytes;    // as it came
    size_t size;
};

// Ok, partial or no_path.
static inline bool reply_is_answer(const struct rpc_reply *reply) {
    return reply->status < WEND_BUSY;
}

// Of one that is not an answer. Each of these two reads its fields, and so works once.
struct failure reply_failure(struct rpc_reply *reply);
int64_t reply_retry_after(struct rpc_reply *reply);

// For an answer whose reader has set the problem.
struct failure reply_malformed(const struct rpc_reply *reply, const char *op);

struct rpc;

// At either call the rpc is idle, and the handler may free it.
struct rpc_ops {
    bool is_internal; // the library's own, which goes first, as far as the budget lasts

    // Its turn has come, and the window has room for one request.
    void (*send)(struct rpc *rpc);
    void (*receive)(struct rpc *rpc, struct rpc_reply *reply);
};

// A request on the wire, with its reply. It lies inside its owner, who may use it again and again.
// It is queued, delayed, held, awaiting its reply, or else idle, as it is with only `ops` set.
struct rpc {
    const struct rpc_ops *ops;
    struct list_node in_queue; // or in its owner's list, while it is held
    struct heap_node in_delayed;
    struct hash_node by_id;
    unsigned busy_count; // replies in a row
    bool is_long_poll; // it may wait for ever, so it doesn't count as in flight. Never withdraw it
};

// Its id while it awaits its reply, and else 0.
static inline uint64_t rpc_id(const struct rpc *rpc) {
    return rpc->by_id.hash;
}

// In the order in which they are served.
enum send_queue { SEND_INTERNAL, SEND_URGENT, SEND_RETRY, SEND_NORMAL, SEND_QUEUE_COUNT };

struct dispatcher {
    struct channel *channel;
    struct poll_clock *clock;
    struct list queues[SEND_QUEUE_COUNT];
    struct heap delayed; // by time
    struct hash_table by_id;
    uint64_t last_id;

    struct packer frame; // empty, or the batch that is being put together
    msgpack_zone zone;   // holds the reply that is being read

    size_t in_flight; // requests that the service has not answered, awaited or not
    size_t window, max_window;
    int64_t resume_at; // the end of the pause after a busy query

    // Internal rpcs count their work off this, as in common/base/progress.h.
    int64_t budget;
    int64_t budget_renewed_at;
};

// False when memory is short.
bool dispatcher_init(struct dispatcher *dispatcher, struct channel *channel, size_t max_in_flight);
void dispatcher_free(struct dispatcher *dispatcher);

// The connection has ended. Each owner has withdrawn its rpcs, or queued them again.
void dispatcher_reset(struct dispatcher *dispatcher);

// ---- Moving an rpc. Each of these first takes it from wherever it is. A reply that it awaited
// will be ignored.

void dispatcher_withdraw(struct dispatcher *dispatcher, struct rpc *rpc);

// To the end of the internal or the normal queue.
void dispatcher_enqueue(struct dispatcher *dispatcher, struct rpc *rpc);

// Ahead of all that is queued normally.
void dispatcher_expedite(struct dispatcher *dispatcher, struct rpc *rpc);

// An internal one has run out of budget, and goes on first once there is more.
void dispatcher_resume(struct dispatcher *dispatcher, struct rpc *rpc);

// Queues it at `time`.
void dispatcher_delay(struct dispatcher *dispatcher, struct rpc *rpc, int64_t time);

// Keeps it in its owner's list, until that is released: ahead of all that came later, in order.
void dispatcher_hold(struct dispatcher *dispatcher, struct rpc *rpc, struct list *held);
void dispatcher_release(struct dispatcher *dispatcher, struct list *held);

// A query was busy, so the service's queue is full. Nothing leaves until `time`, and less after.
void dispatcher_retry_query(struct dispatcher *dispatcher, struct rpc *rpc, int64_t time);

// Anything else was busy, which holds up nothing but itself. It waits longer each time, and the
// longer the more `bytes` it has.
void dispatcher_retry_command(struct dispatcher *dispatcher, struct rpc *rpc,
                              struct rpc_reply *reply, size_t bytes);

// How long to wait before sending so many bytes a second time.
int64_t resend_delay(size_t bytes);

// ---- Writing, while connected

// Adds a request to the batch. `body` is a record that lacks `id`, and `record` takes up to three
// more short fields. `rpc` awaits the reply, unless it is NULL. False if the body is incomplete,
// or too large for a frame.
bool dispatcher_write(struct dispatcher *dispatcher, struct rpc *rpc, const struct packer *body,
                      struct record *record, struct problem *problem);

// Likewise for a body that is only an op and one name. It can't fail but with the connection.
void dispatcher_write_op(struct dispatcher *dispatcher, struct rpc *rpc, const char *op,
                         const char *field, const char *name);

// A request that may be too large to copy, and so is a frame of its own. It can be sent again, also
// on another connection. All zero is empty.
struct large_request {
    struct shared_frame *frame;
    uint64_t id;
};

// Begins one at any time, and gives the record for its fields. False when memory is short.
bool large_request_init(struct large_request *request, struct dispatcher *dispatcher,
                        const char *op, struct record *record);
void large_request_free(struct large_request *request);

static inline size_t large_request_size(const struct large_request *request) {
    return request->frame->bytes.count;
}

// Sends it after the batch so far. It must not change from then on.
bool dispatcher_write_large(struct dispatcher *dispatcher, struct rpc *rpc,
                            const struct large_request *request, struct problem *problem);

// Has the service stop the query that an rpc awaits. It needs no room in the window.
void dispatcher_write_cancel(struct dispatcher *dispatcher, const struct rpc *rpc);

// ---- Running, while connected

// Gives as many rpcs their turn as it may, and sends the batch. False if the connection is of no
// more use.
bool dispatcher_send(struct dispatcher *dispatcher);

// As transport_prefetch().
void dispatcher_prefetch(const struct dispatcher *dispatcher);

// When there is next something to send.
int64_t dispatcher_due(const struct dispatcher *dispatcher);

// A frame_handler, whose context is the dispatcher.
frame_handler dispatcher_receive;

// The game has taken all results, so the next call begins another tick, with a new budget.
void dispatcher_renew_budget(struct dispatcher *dispatcher);
