// A request, from its arrival to its reply.
#pragma once

#include "common/base/heap.h"
#include "service/ops/request.h"
#include "service/queue/replies.h"

struct job {
    struct list_node node; // in one list at a time, of whoever has the job
    struct request request;
    struct destination destination;
    int64_t arrived_ns, deadline_ns;
    size_t bytes;                // what it counts as in the queue
    struct request_frame *frame; // holds a large request's bytes. A small one's are in `room`.

    // The queue's.
    struct connection_queue *connection; // NULL before it is admitted, and once it has ended
    struct hash_node by_id, by_key;
    struct heap_node by_deadline;
    size_t search_bytes; // of its search, when that last paused; 0 if it has none

    // STATUS_OK, or how the queue has ended it. A worker that has it looks here before it runs it.
    _Atomic(enum status) ending;

    // Its backlog's.
    struct list_node by_age, in_subset;
    int64_t slices; // that its paused search has run for; 0 if it has none
    bool is_taken, is_probed, has_waited;

    // The worker's, while it is taken.
    enum request_state state;
    int64_t ran_ns;
    struct workspace *workspace; // holds its paused search

    char room[];
};

// The request lies in `frame`, and the job does not depend on the caller keeping that. NULL when
// memory is short.
struct job *job_new(const struct request *request, struct request_frame *frame,
                    struct destination destination, int64_t now);

// Lets go of its world and its search. What takes long to free becomes the session's garbage.
void job_release(struct job *job, struct session *session);

// After that, or if it never ran.
void job_free(struct job *job);

static inline struct job *job_of(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct job, node) : NULL;
}

static inline bool job_is_query(const struct job *job) {
    return job->request.op->kind == OP_QUERY;
}

static inline enum status job_ending(const struct job *job) {
    return atomic_load_explicit(&job->ending, memory_order_relaxed);
}
