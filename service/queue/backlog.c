#include "service/queue/backlog.h"

#include <assert.h>

enum {
    // A search is long after this many slices. Every other slice is then a side slice, for the
    // connection's other queries.
    LONG_SLICES = 4,

    // When the connection is behind, probes would waste time that its queries need to finish in.
    // There is then one side slice for so many.
    BEHIND_NS = 100 * NS_PER_MS,
    SLICES_PER_SIDE_SLICE_IF_BEHIND = 16,

    // A side slice begins no more than so many at once, and then only probes.
    SEARCHES_PER_LEVEL = 2,

    FIRST_PACE = 16,
};

static struct job *by_age(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct job, by_age) : NULL;
}

static struct job *in_subset(struct list_node *node) {
    return node ? CONTAINER_OF(node, struct job, in_subset) : NULL;
}

static struct priority_level *level_of(struct backlog *backlog, const struct job *job) {
    return &backlog->levels[job->request.priority];
}

// Of a job that is not taken.
static bool is_ready(const struct job *job) {
    return job->state == REQUEST_BOUND;
}

void backlog_init(struct backlog *backlog) {
    *backlog = (struct backlog){.may_retry = true, .pace = FIRST_PACE};
    list_init(&backlog->commands);
    list_init(&backlog->waiting);
    list_init(&backlog->paused_commands);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        struct priority_level *level = &backlog->levels[priority];
        list_init(&level->by_age);
        list_init(&level->ready);
        list_init(&level->unprobed);
        list_init(&level->paused);
    }
}

void backlog_add(struct backlog *backlog, struct job *job) {
    assert(!backlog->is_closed && job->state == REQUEST_UNTOUCHED);
    list_append(&backlog->commands, &job->node);
    if (job_is_query(job))
        list_append(&level_of(backlog, job)->by_age, &job->by_age);
}

void backlog_add_unwanted(struct backlog *backlog, struct list *jobs) {
    assert(backlog->is_closed);
    list_append_all(&backlog->commands, jobs);
}

static void forget(struct backlog *backlog, struct job *job) {
    list_remove(&job->node);
    list_remove(&job->by_age);
    list_remove(&job->in_subset);
    level_of(backlog, job)->searches -= job->slices > 0;
    job->slices = 0;
}

void backlog_remove(struct backlog *backlog, struct job *job) {
    list_remove(&job->by_age);
    if (job->is_taken)
        return;
    level_of(backlog, job)->ready_count -= is_ready(job);
    job->state = REQUEST_UNTOUCHED;
    forget(backlog, job);
}

// Finding jobs.

static struct job *first_not_taken(const struct list *jobs, bool from_newest) {
    struct list_node *node = from_newest ? list_last(jobs) : list_first(jobs);
    while (node && job_of(node)->is_taken)
        node = from_newest ? list_before(jobs, node) : list_after(jobs, node);
    return job_of(node);
}

struct job *backlog_any(const struct backlog *backlog) {
    struct job *job = job_of(list_first(&backlog->commands));
    job = job ? job : first_not_taken(&backlog->waiting, false);
    for (int priority = 0; priority < PRIORITY_COUNT && !job; priority++) {
        job = job_of(list_first(&backlog->levels[priority].paused));
        job = job ? job : first_not_taken(&backlog->levels[priority].ready, false);
    }
    return job;
}

struct job *backlog_least_wanted(const struct backlog *backlog, int limit) {
    for (int priority = 0; priority < limit; priority++) {
        const struct list *queries = &backlog->levels[priority].by_age;
        struct list_node *node = list_last(queries);
        while (node && by_age(node)->slices > 0)
            node = list_before(queries, node);
        if (!list_is_empty(queries))
            return by_age(node ? node : list_last(queries));
    }
    return NULL;
}

int64_t backlog_oldest_ns(const struct backlog *backlog) {
    int64_t oldest_ns = NEVER_NS;
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        const struct job *oldest = by_age(list_first(&backlog->levels[priority].by_age));
        if (oldest)
            oldest_ns = MIN(oldest_ns, oldest->arrived_ns);
    }
    return oldest_ns;
}

// What is due.

static bool may_begin(const struct backlog *backlog, const struct priority_level *level) {
    return level->ready_count > 0 && !backlog->is_congested;
}

// The highest priority that has something to run, or -1.
static int priority_due(const struct backlog *backlog) {
    int priority = PRIORITY_COUNT - 1;
    while (priority >= 0 && list_is_empty(&backlog->levels[priority].paused) &&
           !may_begin(backlog, &backlog->levels[priority]))
        priority--;
    return priority;
}

static bool commands_are_due(const struct backlog *backlog) {
    return !list_is_empty(&backlog->commands) || backlog->has_garbage ||
           (backlog->is_woken && !list_is_empty(&backlog->waiting));
}

static bool session_is_due(const struct backlog *backlog) {
    return !backlog->session_is_taken &&
           (commands_are_due(backlog) || !list_is_empty(&backlog->paused_commands));
}

bool backlog_has_work(const struct backlog *backlog) {
    if (backlog->is_closed)
        return backlog->slices == 0;
    return session_is_due(backlog) || priority_due(backlog) >= 0;
}

bool backlog_has_paused_search(const struct backlog *backlog) {
    int priority = priority_due(backlog);
    return priority >= 0 && !list_is_empty(&backlog->levels[priority].paused);
}

// Under overload the oldest always is about to expire, and serving those would finish none of them.
static bool is_half_late(const struct priority_level *level, int64_t now) {
    const struct job *oldest = job_of(list_first(&level->ready));
    return oldest && oldest->deadline_ns != NEVER_NS &&
           oldest->deadline_ns - now < now - oldest->arrived_ns;
}

static bool is_behind(const struct priority_level *level, int64_t now) {
    const struct job *oldest = job_of(list_first(&level->ready));
    return is_half_late(level, now) || (oldest && now - oldest->arrived_ns > BEHIND_NS);
}

// Taking a slice.

// The job keeps its place in the list of its `node`.
static void take_in_place(struct backlog *backlog, struct slice *slice, struct job *job) {
    assert(!job->is_taken && slice->count < MAX_SLICE_JOBS);
    level_of(backlog, job)->ready_count -= is_ready(job);
    list_remove(&job->in_subset);
    job->is_taken = true;
    job->state = REQUEST_UNTOUCHED;
    slice->jobs[slice->count++] = job;
}

static void take(struct backlog *backlog, struct slice *slice, struct job *job) {
    take_in_place(backlog, slice, job);
    list_remove(&job->node);
}

static void take_to_close(struct backlog *backlog, struct slice *slice) {
    slice->kind = SLICE_CLOSE;
    for (struct job *job; slice->count < MAX_SLICE_JOBS && (job = backlog_any(backlog));)
        take(backlog, slice, job);
    slice->is_last = !backlog_any(backlog);
}

// They go back to the front, where each runs again, or finds its names held again.
static void retry_waiting(struct backlog *backlog, struct slice *slice) {
    while (list_take(&backlog->paused_commands))
        continue;
    list_prepend_all(&backlog->commands, &backlog->waiting);
    backlog->is_woken = backlog->may_retry = false;
    slice->releases_holds = true;
}

static void take_commands(struct backlog *backlog, struct slice *slice) {
    struct job *paused = in_subset(list_first(&backlog->paused_commands));
    bool continues = paused && (backlog->continue_is_next || !commands_are_due(backlog));
    backlog->continue_is_next = !continues;
    slice->kind = continues ? SLICE_CONTINUE : SLICE_COMMANDS;
    if (continues) {
        take_in_place(backlog, slice, paused);
        return;
    }
    if (backlog->is_woken && (backlog->may_retry || list_is_empty(&backlog->commands)))
        retry_waiting(backlog, slice);
    while (slice->count < MAX_SLICE_JOBS && !list_is_empty(&backlog->commands))
        take(backlog, slice, job_of(list_first(&backlog->commands)));
}

static void take_to_begin(struct backlog *backlog, struct priority_level *level,
                          struct slice *slice, bool is_late) {
    slice->kind = SLICE_BEGIN;
    slice->is_from_newest = is_late || level->newest_is_next;
    while (slice->count < backlog->pace && level->ready_count > 0)
        take(backlog, slice, first_not_taken(&level->ready, slice->is_from_newest));
}

static void take_to_probe(struct backlog *backlog, struct priority_level *level,
                          struct slice *slice) {
    slice->kind = SLICE_PROBE;
    slice->is_from_newest = true;
    while (slice->count < backlog->pace && !list_is_empty(&level->unprobed))
        take_in_place(backlog, slice, in_subset(list_last(&level->unprobed)));
}

static void take_queries(struct backlog *backlog, struct priority_level *level,
                         struct slice *slice) {
    struct job *search = job_of(list_first(&level->paused));
    bool is_late = is_half_late(level, slice->began_ns);
    bool is_side_slice = level->side_slice_is_due && may_begin(backlog, level);
    level->side_slice_is_due = false;
    if (!search || (is_side_slice && !is_late && level->searches < SEARCHES_PER_LEVEL)) {
        take_to_begin(backlog, level, slice, is_late);
    } else if (is_side_slice && !list_is_empty(&level->unprobed)) {
        take_to_probe(backlog, level, slice);
    } else {
        slice->kind = SLICE_RESUME;
        take(backlog, slice, search);
    }
}

// Commands and queries take turns by time, as binding a query costs next to nothing.
void backlog_take(struct backlog *backlog, struct slice *slice) {
    assert(backlog_has_work(backlog));
    int priority = priority_due(backlog);
    slice->count = 0;
    slice->is_from_newest = slice->releases_holds = slice->is_last = false;
    if (backlog->is_closed) {
        take_to_close(backlog, slice);
    } else if (session_is_due(backlog) && (priority < 0 || backlog->command_ns < SLICE_NS)) {
        take_commands(backlog, slice);
    } else {
        take_queries(backlog, &backlog->levels[priority], slice);
        backlog->command_ns = 0;
    }
    backlog->session_is_taken |= slice_has_session(slice);
    backlog->slices++;
}

// Giving it back.

static void add_at_end(struct list *list, struct list_node *node, bool is_newest) {
    if (is_newest)
        list_append(list, node);
    else
        list_prepend(list, node);
}

static void make_ready(struct priority_level *level, struct job *job, bool is_newest) {
    job->state = REQUEST_BOUND;
    level->ready_count++;
    if (!list_is_linked(&job->node))
        add_at_end(&level->ready, &job->node, is_newest);
    if (!job->is_probed)
        add_at_end(&level->unprobed, &job->in_subset, is_newest);
}

static void pause_search(struct priority_level *level, struct job *job, int64_t now) {
    level->searches += job->slices++ == 0;
    list_append(&level->paused, &job->node);
    level->side_slice_is_due =
        job->slices >= LONG_SLICES &&
        (job->slices % SLICES_PER_SIDE_SLICE_IF_BEHIND == 0 || !is_behind(level, now));
}

static void make_wait(struct backlog *backlog, struct job *job) {
    job->has_waited = true;
    if (!list_is_linked(&job->node))
        list_append(&backlog->waiting, &job->node);
    if (job->state == REQUEST_PAUSED)
        list_append(&backlog->paused_commands, &job->in_subset);
}

static void put_reached(struct backlog *backlog, const struct slice *slice, struct job *job) {
    switch (job->state) {
    case REQUEST_BOUND:
        job->is_probed = slice->kind == SLICE_PROBE;
        make_ready(level_of(backlog, job), job, true);
        break;
    case REQUEST_SEARCHING:
        pause_search(level_of(backlog, job), job, slice->ended_ns);
        break;
    default:
        assert(job->state == REQUEST_PAUSED || job->state == REQUEST_WAITING);
        make_wait(backlog, job);
    }
}

static void put_unreached(struct backlog *backlog, const struct slice *slice, struct job *job) {
    if (slice->kind == SLICE_BEGIN || slice->kind == SLICE_PROBE)
        make_ready(level_of(backlog, job), job, slice->is_from_newest);
    else if (slice->kind == SLICE_CONTINUE)
        list_prepend(&backlog->paused_commands, &job->in_subset);
    else
        list_prepend(&backlog->commands, &job->node);
}

static void note_progress(struct backlog *backlog, const struct slice *slice, size_t reached) {
    if (slice_has_session(slice)) {
        backlog->session_is_taken = false;
        backlog->command_ns += slice->cpu_ns;
        // A command that is over holds its names no longer.
        backlog->is_woken |=
            slice->kind == SLICE_CONTINUE && slice->jobs[0]->state == REQUEST_ANSWERED;
    } else if (slice->kind != SLICE_RESUME) {
        size_t fitting = reached < slice->count ? reached + 1 : MAX(backlog->pace, 2 * reached);
        backlog->pace = MIN(fitting, MAX_SLICE_JOBS);
    }
    if (slice->kind == SLICE_BEGIN) {
        struct priority_level *level = level_of(backlog, slice->jobs[0]);
        level->newest_is_next = level->ready_count > 0 && !slice->is_from_newest;
    }
}

void backlog_give_back(struct backlog *backlog, const struct slice *slice) {
    size_t reached = 0;
    for (size_t i = 0; i < slice->count; i++) {
        struct job *job = slice->jobs[i];
        bool is_over = job->state == REQUEST_ANSWERED || job_ending(job) != STATUS_OK;
        if (!is_over && job->state == REQUEST_UNTOUCHED)
            continue;
        reached++;
        backlog->may_retry |= slice->kind == SLICE_COMMANDS && !job->has_waited;
        job->is_taken = false;
        if (is_over)
            forget(backlog, job);
        else
            put_reached(backlog, slice, job);
    }
    // The others go back last first, to keep their order.
    for (size_t i = slice->count; i-- > 0;) {
        struct job *job = slice->jobs[i];
        if (job->is_taken)
            put_unreached(backlog, slice, job);
        job->is_taken = false;
    }
    note_progress(backlog, slice, reached);
    backlog->slices--;
}

static void validate_level(const struct priority_level *level) {
    size_t ready = 0, unprobed = 0;
    for (struct list_node *node = list_first(&level->ready); node;
         node = list_after(&level->ready, node)) {
        const struct job *job = job_of(node);
        assert(job->slices == 0 && (job->is_taken || (is_ready(job) && job->request.snapshot)));
        ready += !job->is_taken;
        unprobed += !job->is_taken && !job->is_probed;
    }
    for (struct list_node *node = list_first(&level->paused); node;
         node = list_after(&level->paused, node))
        assert(!job_of(node)->is_taken && job_of(node)->slices > 0 && job_of(node)->workspace);
    assert(ready == level->ready_count && unprobed == list_count(&level->unprobed));
    assert(list_count(&level->paused) <= level->searches);
    (void)ready, (void)unprobed;
}

size_t backlog_validate(const struct backlog *backlog) {
    size_t queries = 0;
    assert(!backlog->session_is_taken || backlog->slices > 0);
    assert(list_count(&backlog->paused_commands) <= list_count(&backlog->waiting));
    assert(backlog->pace >= 1 && backlog->pace <= MAX_SLICE_JOBS);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        validate_level(&backlog->levels[priority]);
        queries += list_count(&backlog->levels[priority].by_age);
    }
    return queries;
}
