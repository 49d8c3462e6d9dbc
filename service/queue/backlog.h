// One connection's jobs, and the order that they run in: rules 2 to 4 of docs/scheduling.md. It has
// no lock and reads no clock.
#pragma once

#include "service/queue/slice.h"

// The queries of one priority.
struct priority_level {
    struct list by_age;   // all of them, wherever they are
    struct list ready;    // bound and not begun, oldest first. One stays here during its probe.
    struct list unprobed; // those of the ready ones that have had no probe
    struct list paused;   // searches between their slices
    size_t ready_count;   // of those that are not taken
    size_t searches;      // that have paused, whether they are running again or not
    bool newest_is_next, side_slice_is_due;
};

struct backlog {
    // Its owner sets these at any time.
    bool is_closed;    // nobody wants its replies any more
    bool is_congested; // no query may begin
    bool is_woken;     // what the waiting commands wait for may have happened
    bool has_garbage;

    struct list commands;        // and queries that are not bound yet, in the order sent
    struct list waiting;         // those that have paused, or wait for an upload or a held name
    struct list paused_commands; // of the waiting ones, which they stay among while they run
    bool session_is_taken, continue_is_next;
    bool may_retry;     // a new job has been reached since the waiting ones were last retried
    int64_t command_ns; // that the commands have had since the queries' last slice
    size_t pace;        // about how many queries a slice gets through
    size_t slices;      // that are running
    struct priority_level levels[PRIORITY_COUNT];
};

void backlog_init(struct backlog *backlog);
void backlog_add(struct backlog *backlog, struct job *job);

// One that is taken is from now on no longer found here, and leaves at the end of its slice.
void backlog_remove(struct backlog *backlog, struct job *job);

// For a closed one: takes over jobs that have left it, to be dropped with the rest.
void backlog_add_unwanted(struct backlog *backlog, struct list *jobs);

bool backlog_has_work(const struct backlog *backlog);
bool backlog_has_paused_search(const struct backlog *backlog); // of the priority that is due

// If it has work: chooses the slice's kind and jobs, by its `began_ns`.
void backlog_take(struct backlog *backlog, struct slice *slice);

// Puts each of the slice's jobs where its state belongs. Those that are answered or ended leave.
void backlog_give_back(struct backlog *backlog, const struct slice *slice);

// The newest query of the lowest priority below `limit`, sparing searches in progress if it can; or
// NULL.
struct job *backlog_least_wanted(const struct backlog *backlog, int limit);

// Any job that is not taken, or NULL.
struct job *backlog_any(const struct backlog *backlog);

// When its oldest query arrived, or NEVER_NS.
int64_t backlog_oldest_ns(const struct backlog *backlog);

// Asserts its invariants, looking at every job. Returns how many queries it has.
size_t backlog_validate(const struct backlog *backlog);
