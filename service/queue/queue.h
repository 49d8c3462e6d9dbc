// The queue between the front end and the workers: which jobs it admits, and which connection gets
// the next slice. Those are rules 1 and 5 of docs/scheduling.md, and backlog.h has the others.
//
// One lock guards it, which nobody holds while a request runs. Its callers tell it the time.
#pragma once

#include "service/queue/slice.h"

struct queue;
struct connection_queue; // one connection's part of it

struct queue *queue_new(struct resources *resources, struct problem *problem);

// After every connection is closed, and has had its last slice.
void queue_free(struct queue *queue);

// For the front end. These leave it to queue_wake() to wake a worker.

// `owner` comes back with its completions. NULL when memory is short.
struct connection_queue *queue_open(struct queue *queue, void *owner, bool is_local);

// Workers then drop its jobs unanswered, and free its session.
void queue_close(struct connection_queue *connection);

// The front end may use only its constant members, its counters and the session list.
struct session *queue_session(struct connection_queue *connection);

// Takes the jobs, in order. Those that it refuses, and those that they displace, come back as
// completions. To save waking a worker, the front end may keep them for up to `slack_ns`.
void queue_admit(struct connection_queue *connection, struct list *jobs, int64_t slack_ns);

void queue_cancel(struct connection_queue *connection, uint64_t id);

// Ends all of its jobs that no worker has.
void queue_end_jobs(struct connection_queue *connection, enum status status);

// While its peer is behind with reading, none of its queries begins. Nor does one while half as
// many bytes of replies wait for the front end. So a peer that reads at all stays clear of the
// limits.
static inline size_t congestion_bytes(const struct settings *settings) {
    return (size_t)MIN(settings->unread_bytes, settings->total_unread_bytes) / 4;
}

void queue_set_congested(struct connection_queue *connection, bool is_congested);

// Call it after releasing ended jobs, in case they have left garbage.
void queue_note_garbage(struct connection_queue *connection);

// Ends some of the queries whose time has come, and returns the next deadline, or NEVER_NS.
int64_t queue_expire(struct queue *queue, int64_t now);

// What is due to one connection.
struct completions {
    void *owner;
    struct list frames;
    struct list ended; // jobs to be answered with their `ending`, released and freed
    int64_t retry_after_ms;
    bool lost; // a reply is gone, so the connection must end
};

// An eventfd that workers signal when there are completions. Read it before collecting them.
int queue_descriptor(const struct queue *queue);

// False when there are none. The caller empties the lists.
bool queue_collect(struct queue *queue, struct completions *completions, int64_t now);

// From now on, new queries are busy.
void queue_drain(struct queue *queue);

bool queue_is_empty(struct queue *queue);

// For whoever runs slices. No more run at once than there are workers.

enum slice_choice {
    TAKE_ANY,
    TAKE_IF_LIGHT, // only while no slice runs, and all that the queue has is a few small jobs
    TAKE_TO_CLOSE, // once every connection is closed: heeds neither a stop nor the CPU limit
};

// False if there is none to run now.
bool queue_begin_slice(struct queue *queue, struct slice *slice, enum slice_choice choice,
                       int64_t now);

// Whether there is work that TAKE_IF_LIGHT would take, and no reason to wake workers for it: it has
// the slack to wait, or only one slice may run at a time anyway.
bool queue_stays_with_front(struct queue *queue, int64_t now);

// Whether queue_end_slice() has said that the front end is due to collect, and it has yet to.
bool queue_is_announced(struct queue *queue);

// Takes the sealed replies, and frees the jobs that they answer, which have been released. Returns
// whether the front end is due to collect.
bool queue_end_slice(struct slice *slice, struct replies *replies);

// Sleeps until a slice may begin, or until that time. False once the queue has stopped.
bool queue_wait(struct queue *queue, int64_t until_ns);

// Any thread may call these.
void queue_wake(struct queue *queue); // one worker, if there is work for it
void queue_stop(struct queue *queue);
