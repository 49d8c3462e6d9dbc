// One connection's share of a worker: a few of its jobs, for about a quarter of a millisecond.
#pragma once

#include "service/queue/job.h"

enum {
    SLICE_NS = 250 * NS_PER_US, // a slice starts no job after this long
    SLICE_BUDGET = 5000,        // about that much work; see progress.h
    PROBE_BUDGET = SLICE_BUDGET / 4,
    MAX_SLICE_JOBS = 128,
};

// The first three have the session to themselves, and first free its garbage.
enum slice_kind {
    SLICE_COMMANDS, // run each command, and bind each query, in order
    SLICE_CONTINUE, // go on with one paused command
    SLICE_CLOSE,    // drop the jobs of a closed connection, and at last what its session has
    SLICE_BEGIN,    // begin each query, and stop at one that pauses
    SLICE_PROBE,    // begin each query, and give it up unless it ends within PROBE_BUDGET
    SLICE_RESUME,   // go on with one paused search
};

struct slice {
    enum slice_kind kind;
    struct connection_queue *connection;
    struct session *session;
    int64_t began_ns;
    bool is_from_newest; // its jobs are in that order, and not oldest first
    bool releases_holds; // the jobs that waited are back among the commands
    bool is_last;        // of a closed connection that has no jobs left
    bool leaves_work;    // that another worker could do meanwhile

    // The worker fills these in, and the state of each job that it reaches.
    int64_t ended_ns, cpu_ns;
    uint64_t queries;      // that began for the first time
    int64_t queue_wait_ns; // of those, added up
    size_t search_bytes;   // of the search that paused, if one did
    bool is_session_empty; // after `is_last`

    bool leaves_search; // the queue's, at its end: some search of any connection is paused

    size_t count;
    struct job *jobs[MAX_SLICE_JOBS];
};

static inline bool slice_has_session(const struct slice *slice) {
    return slice->kind <= SLICE_CLOSE;
}
