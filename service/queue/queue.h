// The queue between the front end and the workers. docs/scheduling.md gives its rules.
//
// One lock guards it. The front end takes that once for a batch and a worker twice for a turn, and
// nobody holds it while a request runs.
#pragma once

#include "service/queue/job.h"

struct queue;
struct connection_queue; // one connection's standing in the queue

struct queue *queue_new(struct resources *resources, struct problem *problem);

// After its accounts are closed, its completions is collected and its workers have ended.
void queue_free(struct queue *queue);

// For the front end.

// `owner` comes back with the account's completions. NULL when memory is short.
struct connection_queue *queue_open(struct queue *queue, void *owner, bool is_local);

// Its jobs are dropped unanswered. Its session goes once no worker uses it.
void queue_close(struct connection_queue *account);

// Only its constant members are the front end's to read.
struct session *queue_session(struct connection_queue *account);

// Takes the jobs, in order. Those that it refuses, and those that they displace, come back as
// completions.
void queue_admit(struct connection_queue *account, struct list *jobs);

void queue_cancel(struct connection_queue *account, uint64_t id);

// Ends all of its jobs that no worker has.
void queue_end_jobs(struct connection_queue *account, enum status status);

// While its peer is behind with reading, its queries wait without berths. They also do while half
// as many bytes of replies wait for the front end. So a peer that reads at all stays clear of the
// limit.
static inline size_t congestion_bytes(const struct settings *settings) {
    return (size_t)settings->unread_bytes / 4;
}

void queue_set_congested(struct connection_queue *account, bool congested);

// Ends the queries whose time has come, and returns the next deadline, or NEVER_NS.
int64_t queue_expire(struct queue *queue, int64_t now);

// What is due to one connection.
struct completions {
    void *owner;
    struct list frames;
    struct list ended; // jobs to be answered with their `ending`
    int64_t retry_after_ms;
    bool lost; // a reply is gone, so the connection must end
};

// An eventfd that workers signal when there is completions. The front end reads it before it
// collects.
int queue_descriptor(const struct queue *queue);

// False when there is none. The caller empties the lists.
bool queue_collect(struct queue *queue, struct completions *completions);

// Frees the search memory that has gone unused since the last call. Returns whether a later call
// could free more.
bool queue_trim(struct queue *queue);

// From now on, new queries are busy.
void queue_drain(struct queue *queue);

bool queue_is_empty(struct queue *queue);

// For workers.

enum { SLICE_NS = 250 * NS_PER_US }; // a turn starts no job after this long

enum turn_kind {
    TURN_LANE,   // give each job its place in the connection's order
    TURN_START,  // start each query, and stop at one that does not finish
    TURN_RESUME, // go on with the one search that is in the workspace
};

struct turn {
    enum turn_kind kind;
    struct list jobs;
    struct connection_queue *account;
    struct session *session;
    struct workspace *workspace; // NULL if memory is short
    bool woken;     // the jobs that waited are back in the lane, so their holds are over
    int64_t budget; // for each search
    int64_t began_ns;

    // The worker fills these in, and each job's state.
    int64_t ended_ns;
    int64_t cpu_ns;
};

// Sleeps until there is one. False once the queue has stopped.
bool turn_begin(struct queue *queue, struct turn *turn);

// Takes the sealed replies, and frees the jobs that they answer.
void turn_end(struct turn *turn, struct replies *replies);

// Any thread may call it.
void queue_stop(struct queue *queue);
