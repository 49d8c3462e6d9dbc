// What the queue's files share. All of it is under the queue's lock.
#pragma once

#include <pthread.h>

#include "service/queue/queue.h"

// A search counts as long after this many slices.
enum { BRIEF_SLICES = 16, BRIEF_NS = BRIEF_SLICES * SLICE_NS };

// An account's queries of one priority.
struct rank {
    struct list by_age;   // all of them, wherever they are
    struct list fresh;    // bound, and not begun
    struct list berthed;  // searches that have a berth, and take turns
    struct list doubtful; // searches that were dropped for want of one, and may yet prove brief
    struct list dropped;  // long searches that wait for one, to begin again
    size_t berths;
    uint32_t resumes;   // turns that went to the berthed
    int64_t trial_debt; // grows with each slice that is wasted, and shrinks with useful ones
    bool started_last;  // its last turn was not for the berthed
};

struct load {
    size_t count, bytes;
};

struct connection_queue {
    struct queue *queue;
    refcount owners; // the front end, and each turn
    void *owner;     // NULL once it is closed
    struct session session;

    struct list lane;    // jobs before their turn in the connection's order
    struct list waiting; // those that wait there for a map
    struct rank ranks[PRIORITY_COUNT];
    struct hash_table by_id, by_key; // queries
    struct load queries, commands;
    bool lane_taken, lane_went_last, woken, waiting_went_last, congested;

    int64_t used_ns; // of workers' time, on the queue's clock
    int64_t woke_ns; // what that was when it last had nothing to do
    bool may_borrow; // it was not far ahead of the clock when it last began a search
    size_t pace;     // how many fresh queries fit in a turn
    struct heap_node by_use, by_load;
    struct list_node wants_berth;

    struct list_node in_completed;
    struct list frames, ended;
    size_t reply_bytes;
    bool lost_reply;
};

struct spare {
    struct workspace *workspace;
    size_t bytes;
    bool stale; // unused since the last trim
};

// A search that outlasts its first slice needs a berth, to keep its workspace between turns.
struct berths {
    size_t used, most, most_per_rank;
    size_t bytes;          // of the paused searches, but for the oversized one
    struct job *oversized; // the one search that may pass the memory limit, so that it can finish
    struct list wanted_by; // accounts, first come first served
    struct {
        ARRAY_OF(struct spare);
    } spares; // the last used is last
    size_t spare_bytes;
    uint64_t restarts; // of searches that were dropped
};

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t work_due;
    struct resources *resources;
    const struct settings *settings;
    bool draining, stopped;

    size_t accounts;
    struct load queries, commands;
    size_t taken;            // jobs in turns
    struct heap by_use;      // accounts with work to do, the least served first
    struct heap by_load;     // accounts with queries, the heaviest first
    struct heap by_deadline; // jobs
    int64_t clock_ns;        // the `used_ns` of the accounts that are being served
    int64_t resume_ns;       // under a CPU limit, no turn begins before this time
    struct berths berths;

    struct list completed; // accounts
    int64_t completions_since_ns;
    bool completions_announced;
    int descriptor;
};

static inline struct rank *rank_of(struct connection_queue *account, const struct job *job) {
    return &account->ranks[job->request.priority];
}

// queue.c

void account_release(struct connection_queue *account); // not under the lock
void account_post(struct connection_queue *account);    // it has completions

// Call it after any change to an account's jobs.
void account_refresh(struct connection_queue *account);

void queue_publish(struct queue *queue); // its gauges

// Unlocks, and wakes a worker if there is work.
void queue_unlock_and_wake(struct queue *queue);

// Both of those, handing out any berths that came free in between.
void account_settle_and_unlock(struct connection_queue *account);

// admission.c

// Stops counting the job. Harmless if it is not counted.
void job_withdraw(struct job *job);

// Hands a job that has its `ending`, and that no worker has, to the front end.
void job_dismiss(struct connection_queue *account, struct job *job);

// Its share of whichever of the queue's limits it fills more, in bytes.
int64_t load_weight(const struct queue *queue, struct load load);

// turns.c

bool account_has_work(const struct connection_queue *account);
int64_t account_place_ns(const struct connection_queue *account); // its key in `by_use`

// The next query to begin, of a list that is in order of arrival.
struct job *job_to_begin(const struct list *jobs, int64_t now);

// berths.c

bool berths_init(struct berths *berths, size_t workers);
void berths_free(struct berths *berths);
bool rank_wants_berth(const struct queue *queue, const struct rank *rank);

// Keeps the unfinished search that is in `workspace`, or else drops it and returns false.
bool berths_pause(struct connection_queue *account, struct job *job, struct workspace *workspace);

// Drops the account's paused searches.
void berths_vacate(struct connection_queue *account);

// Gives up the job's berth and workspace, if it has them.
void berths_leave(struct connection_queue *account, struct job *job);

// Gives the free berths to dropped searches.
void berths_hand_out(struct queue *queue);

// NULL when memory is short.
struct workspace *spares_take(struct berths *berths);
void spares_put(struct berths *berths, struct workspace *workspace);

// A spare that is not worth its memory, for the caller to free; or NULL.
struct workspace *spares_take_surplus(struct queue *queue);
