// A request, from its arrival to its reply.
#pragma once

#include <pthread.h>

#include "common/base/heap.h"
#include "service/ops/request.h"
#include "service/queue/replies.h"

struct job {
    struct list_node node; // in one list of its account, or in a turn
    struct request request;
    struct destination destination;
    int64_t arrived_ns, deadline_ns;
    size_t bytes;                // what it counts as in the queue
    struct request_frame *frame; // holds a large request's bytes. A small one's are in `room`.

    // Under the queue's lock.
    struct connection_queue
        *account; // NULL when it is not counted: before admission, and once it has ended
    struct list_node by_age;
    struct hash_node by_id, by_key;
    struct heap_node by_deadline;
    bool taken; // it is in a turn
    bool has_berth;
    struct workspace *paused; // its search
    size_t search_bytes;      // how large that was when it last paused
    pthread_t paused_by;
    int64_t paused_ns;
    int64_t slices; // that it has run for

    // STATUS_OK, or how the queue has ended it. A worker that has it looks here before each slice.
    _Atomic(enum status) ending;

    // The worker's, while it is taken.
    enum request_state state;
    int64_t ran_ns;

    char room[];
};

// The request lies in `frame`, and the job does not depend on the caller keeping that. NULL when
// memory is short.
struct job *job_new(const struct request *request, struct request_frame *frame,
                    struct destination destination, int64_t now);
void job_free(struct job *job);
void jobs_free(struct list *jobs);

static inline struct job *job_of(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct job, node) : NULL;
}

static inline bool job_is_query(const struct job *job) {
    return job->request.op->kind == OP_QUERY;
}

static inline enum status job_ending(const struct job *job) {
    return atomic_load_explicit(&job->ending, memory_order_relaxed);
}
