// The memory of searches: the berths of paused ones, and the spare workspaces.
#include "service/queue/state.h"

enum {
    EXTRA_BERTHS_PER_RANK = 3, // beyond one for each worker
    RANKS_OF_BERTHS = 8,       // so a connection's three priorities hold at most 3/8 of the berths
    SMALL_SPARE_BYTES = 16 << 20, // a worker's spare of up to this size is kept for good
};

bool berths_init(struct berths *berths, size_t workers) {
    berths->most_per_rank = workers + EXTRA_BERTHS_PER_RANK;
    berths->most = RANKS_OF_BERTHS * berths->most_per_rank;
    list_init(&berths->wanted_by);
    // A workspace is made only when there is no spare, so there are never more than this.
    return ARRAY_RESERVE(&berths->spares, berths->most + workers);
}

void berths_free(struct berths *berths) {
    for (size_t i = 0; i < berths->spares.count; i++)
        workspace_free(berths->spares.items[i].workspace);
    ARRAY_FREE(&berths->spares);
}

struct workspace *spares_take(struct berths *berths) {
    if (berths->spares.count == 0)
        return workspace_new();
    struct spare spare = berths->spares.items[--berths->spares.count];
    berths->spare_bytes -= spare.bytes;
    return spare.workspace;
}

void spares_put(struct berths *berths, struct workspace *workspace) {
    workspace_clear(workspace);
    size_t bytes = solver_memory(workspace->solver);
    berths->spares.items[berths->spares.count++] = (struct spare){workspace, bytes, false};
    berths->spare_bytes += bytes;
}

static bool is_surplus(const struct queue *queue, size_t index) {
    const struct berths *berths = &queue->berths;
    struct spare spare = berths->spares.items[index];
    if (berths->spares.count - index > (size_t)queue->settings->workers)
        return spare.stale || berths->spare_bytes > (size_t)queue->settings->search_bytes;
    return spare.stale && spare.bytes > SMALL_SPARE_BYTES;
}

struct workspace *spares_take_surplus(struct queue *queue) {
    struct berths *berths = &queue->berths;
    for (size_t i = 0; i < berths->spares.count; i++) {
        struct spare spare = berths->spares.items[i];
        if (is_surplus(queue, i)) {
            berths->spare_bytes -= spare.bytes;
            memmove(&berths->spares.items[i], &berths->spares.items[i + 1],
                    (--berths->spares.count - i) * sizeof spare);
            return spare.workspace;
        }
        if (!spare.stale)
            break;
    }
    return NULL;
}

bool queue_trim(struct queue *queue) {
    struct berths *berths = &queue->berths;
    pthread_mutex_lock(&queue->lock);
    for (struct workspace *surplus; (surplus = spares_take_surplus(queue));) {
        pthread_mutex_unlock(&queue->lock);
        workspace_free(surplus);
        pthread_mutex_lock(&queue->lock);
    }
    bool any_in_use = queue->queries.count > 0;
    for (size_t i = 0; i < berths->spares.count; i++) {
        any_in_use |= !berths->spares.items[i].stale;
        berths->spares.items[i].stale = true;
    }
    pthread_mutex_unlock(&queue->lock);
    return any_in_use;
}

static bool has_dropped_any(const struct rank *rank) {
    return !list_is_empty(&rank->dropped) || !list_is_empty(&rank->doubtful);
}

// Dropped searches begin again no more than one for each worker, since sharing a worker would only
// make all of them later.
bool rank_wants_berth(const struct queue *queue, const struct rank *rank) {
    return has_dropped_any(rank) && rank->berths < (size_t)queue->settings->workers;
}

static bool fits(const struct queue *queue, size_t bytes) {
    return queue->berths.bytes + bytes <= (size_t)queue->settings->search_bytes;
}

// Extra berths come from the first half of the pool, so that a few connections can't take all.
static bool has_berth_for(const struct queue *queue, const struct rank *rank) {
    const struct berths *berths = &queue->berths;
    if (has_dropped_any(rank))
        return false; // those come first
    if (rank->berths < (size_t)queue->settings->workers)
        return berths->used < berths->most;
    return rank->berths < berths->most_per_rank && 2 * berths->used < berths->most &&
           fits(queue, berths->bytes);
}

static void take_berth(struct connection_queue *account, struct job *job) {
    job->has_berth = true;
    job->search_bytes = 0;
    rank_of(account, job)->berths++;
    account->queue->berths.used++;
}

static void uncount_memory(struct berths *berths, const struct job *job) {
    if (berths->oversized == job)
        berths->oversized = NULL;
    else
        berths->bytes -= job->search_bytes;
}

void berths_leave(struct connection_queue *account, struct job *job) {
    struct berths *berths = &account->queue->berths;
    if (!job->has_berth)
        return;
    uncount_memory(berths, job);
    job->has_berth = false;
    rank_of(account, job)->berths--;
    berths->used--;
    if (job->paused)
        spares_put(berths, job->paused);
    job->paused = NULL;
}

// Counts the search's memory as it is now, if there is room for it.
static bool count_memory(struct queue *queue, struct job *job, size_t bytes) {
    struct berths *berths = &queue->berths;
    uncount_memory(berths, job);
    job->search_bytes = 0;
    if (fits(queue, bytes))
        berths->bytes += bytes;
    else if (!berths->oversized)
        berths->oversized = job;
    else
        return false;
    job->search_bytes = bytes;
    return true;
}

static void drop(struct connection_queue *account, struct job *job) {
    struct rank *rank = rank_of(account, job);
    berths_leave(account, job);
    list_append(job->slices < BRIEF_SLICES ? &rank->doubtful : &rank->dropped, &job->node);
    job->slices = 0;
    account->queue->berths.restarts++;
}

bool berths_pause(struct connection_queue *account, struct job *job, struct workspace *workspace) {
    struct queue *queue = account->queue;
    struct rank *rank = rank_of(account, job);
    size_t bytes = solver_memory(workspace->solver);
    if (!job->has_berth && has_berth_for(queue, rank))
        take_berth(account, job);
    if (job->has_berth && !account->congested && count_memory(queue, job, bytes)) {
        job->paused = workspace;
        list_append(&rank->berthed, &job->node);
        return true;
    }
    drop(account, job);
    spares_put(&queue->berths, workspace);
    job->search_bytes = bytes;
    return false;
}

void berths_vacate(struct connection_queue *account) {
    for (struct rank *rank = account->ranks; rank < account->ranks + PRIORITY_COUNT; rank++)
        for (struct job *job; (job = job_of(list_take(&rank->berthed)));)
            drop(account, job);
}

static struct job *next_to_restart(const struct rank *rank) {
    struct job *doubtful = job_of(list_first(&rank->doubtful));
    struct job *dropped = job_of(list_first(&rank->dropped));
    bool doubtful_is_older = !dropped || (doubtful && doubtful->arrived_ns < dropped->arrived_ns);
    return job_to_begin(doubtful_is_older ? &rank->doubtful : &rank->dropped, now_ns());
}

void berths_hand_out(struct queue *queue) {
    struct berths *berths = &queue->berths;
    while (berths->used < berths->most && !list_is_empty(&berths->wanted_by)) {
        struct connection_queue *account =
            CONTAINER_OF(list_first(&berths->wanted_by), struct connection_queue, wants_berth);
        struct rank *rank = &account->ranks[PRIORITY_HIGH];
        while (!rank_wants_berth(queue, rank))
            rank--;
        struct job *job = next_to_restart(rank);
        if (berths->oversized && !fits(queue, job->search_bytes))
            return; // it would only be dropped again
        take_berth(account, job);
        list_remove(&job->node);
        list_append(&rank->berthed, &job->node);
        list_remove(&account->wants_berth);
        account_refresh(account);
    }
}
