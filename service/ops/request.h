// The life of one request, apart from when and where each step of it runs: that is the queue's.
#pragma once

#include "common/wire/frame.h"
#include "service/ops/op.h"

enum { NO_DEADLINE = -1 };

// What is needed to queue a request. The rest is left packed until its op runs.
struct request {
    const struct op *op; // NULL if it names none that we have
    const char *bytes;
    size_t size;
    uint64_t unread; // the fields that are left for the op
    uint64_t id, version, key;
    msgpack_object_str map, world; // `ptr` is NULL if the request has none
    int64_t deadline_ms;
    enum priority priority;
    bool has_id, has_version, has_key;
    struct value_span list_spans[MAX_LIST_FIELDS];
    struct snapshot *snapshot;         // a query's, once it is bound
    struct continuation *continuation; // a long command's, between its slices
};

// Lets go of those two.
void request_release(struct request *request);

// Reads a message that a frame reader has passed, or else has refused with that problem. The
// request then points into the frame. Even one that is refused has its id and op, if those were
// readable.
bool request_read(const struct message *message, bool is_well_formed, struct request *request,
                  struct problem *problem);

// Copies the request's bytes to `room`, and points it there.
void request_move(struct request *request, char *room);

static const struct problem OUT_OF_MEMORY = {PROBLEM_TOO_LARGE, "out of memory"};

// Where one thread serves a run of one connection's requests.
struct worker_context {
    struct session *session;
    struct workspace *workspace;
    struct packer *replies;
    struct counters *counters;

    struct snapshot *last_map; // spares the catalog's lock when requests name the same map
    msgpack_object_str last_map_name;
};

// Ends the run. Until then, its requests must stay in memory.
void worker_context_clear(struct worker_context *context);

enum request_state {
    REQUEST_UNTOUCHED,
    REQUEST_WAITING,   // for a name that is held, or for its upload
    REQUEST_PAUSED,    // a command has more work to do
    REQUEST_BOUND,     // a query has its snapshot, and may begin at any time
    REQUEST_SEARCHING, // the context's workspace holds its search
    REQUEST_ANSWERED,  // one reply has been packed
};

// Each of these works for about `budget`; see progress.h.

// A request's place in its connection's order: runs a command, or binds a query. One that waits or
// pauses holds its names, and comes here again once the session's holds are released.
enum request_state request_run_in_order(struct worker_context *context, struct request *request,
                                        int64_t budget);

// Goes on with a paused command, whose names are still held.
enum request_state request_continue(struct worker_context *context, struct request *request,
                                    int64_t budget);

// Run a bound query, from the start or from where it paused.
enum request_state request_begin(struct worker_context *context, struct request *request,
                                 int64_t budget);
enum request_state request_resume(struct worker_context *context, const struct request *request,
                                  int64_t budget);

// Before a search is kept for a later slice. It is answered if there is no memory for that.
enum request_state request_pause(struct worker_context *context, const struct request *request);

// Whether it is a `map.watch` with no mistake, which is answered only after a reload.
bool request_is_watch(const struct request *request, const struct message *message);

// Answers an OP_IMMEDIATE. Returns whether the query `cancelled_id` is then to be cancelled.
bool request_answer_at_once(struct worker_context *context, const struct request *request,
                            const struct message *message, uint64_t *cancelled_id);

// These answer a request without running it. `retry_after_ms` goes with STATUS_BUSY.
void request_refuse(struct worker_context *context, const struct request *request,
                    const struct problem *problem);
void request_end(struct worker_context *context, const struct request *request, enum status status,
                 int64_t retry_after_ms);
