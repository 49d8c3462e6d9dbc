// Who works next, and on what. The account that has had the least of the workers' time gets a turn
// of about one slice.
#include <sys/eventfd.h>

#include "service/queue/state.h"

enum {
    SLICE_BUDGET = 5000, // about SLICE_NS of searching; see solver_run()
    MOST_PACE = 128,     // fresh queries in one turn
    LANE_PACE = 1024,    // jobs in one turn of a lane

    // Of a rank's paused searches, the one that has come furthest gets all turns but one in so
    // many. With equal shares they would all finish late, or under a deadline never.
    SIDE_TURN = 4,

    // Trying a query beside long searches is a waste if it is long too. A rank may waste 128
    // slices, and then one for every TRIAL_COST useful ones.
    TRIAL_COST = 16,
    FREE_TRIAL_DEBT = 128 * TRIAL_COST,

    // So that one slow turn doesn't put a quiet account behind a crowd for long.
    MOST_LOAN_NS = 32 * NS_PER_MS,

    WARM_NS = 4 * SLICE_NS, // how long a paused search is kept for the worker that had it

    COMPLETIONS_DELAY_NS = NS_PER_MS, // how long replies may wait for more of their batch
    CPU_BURST_NS = 10 * NS_PER_MS,    // of idle time that a CPU limit lets the workers make up for
};

static bool lane_is_due(const struct connection_queue *account) {
    return !account->lane_taken && (!list_is_empty(&account->lane) ||
                                    (account->woken && !list_is_empty(&account->waiting)));
}

// The highest priority that has something to run, or -1.
static int priority_due(const struct connection_queue *account) {
    if (account->congested || account->reply_bytes > congestion_bytes(account->queue->settings) / 2)
        return -1;
    int priority = PRIORITY_HIGH;
    while (priority >= 0 && list_is_empty(&account->ranks[priority].fresh) &&
           list_is_empty(&account->ranks[priority].berthed) &&
           list_is_empty(&account->ranks[priority].doubtful))
        priority--;
    return priority;
}

// Moving a search to another core costs a good part of a slice in cache misses.
static bool is_warm_elsewhere(const struct job *job, int64_t now) {
    return job->paused && now - job->paused_ns < WARM_NS &&
           !pthread_equal(job->paused_by, pthread_self());
}

// Of its paused searches, the one that has run for the most slices (`sign` is 1) or the fewest
// (-1). Those that another worker has just had come last.
static struct job *berthed_by_slices(const struct rank *rank, int sign, int64_t now) {
    struct job *best = job_of(list_first(&rank->berthed));
    for (struct list_node *node = &best->node; (node = list_after(&rank->berthed, node));) {
        struct job *job = job_of(node);
        int colder = is_warm_elsewhere(best, now) - is_warm_elsewhere(job, now);
        if (colder ? colder > 0 : sign * (job->slices - best->slices) > 0)
            best = job;
    }
    return best;
}

static bool has_only_brief_searches(const struct rank *rank) {
    struct list_node *node = list_first(&rank->berthed);
    while (node && job_of(node)->slices < BRIEF_SLICES)
        node = list_after(&rank->berthed, node);
    return !node && !list_is_empty(&rank->berthed);
}

// An account may borrow time to get ahead of the busy ones. First come those that have just
// woken, for a slice. Then comes a brief search, or each would hold one half done, in cold memory.
int64_t account_place_ns(const struct connection_queue *account) {
    int64_t used_ns = account->used_ns, clock_ns = account->queue->clock_ns;
    const struct rank *rank = &account->ranks[MAX(priority_due(account), 0)];
    if (account->may_borrow && has_only_brief_searches(rank))
        return clock_ns - SLICE_NS / 2;
    bool is_quiet = !account->woken &&
                    used_ns < MIN(account->woke_ns + SLICE_NS, clock_ns + MOST_LOAN_NS) &&
                    list_is_empty(&rank->berthed) && list_is_empty(&rank->doubtful);
    return is_quiet ? MIN(used_ns, clock_ns - SLICE_NS) : MAX(used_ns, clock_ns);
}

bool account_has_work(const struct connection_queue *account) {
    return account->owner && (lane_is_due(account) || priority_due(account) >= 0);
}

// The oldest, unless half of its time is up. Under overload the oldest always is about to expire,
// and serving those would finish none of them.
struct job *job_to_begin(const struct list *jobs, int64_t now) {
    struct job *oldest = job_of(list_first(jobs));
    bool is_late = oldest && oldest->deadline_ns != NEVER_NS &&
                   oldest->deadline_ns - now < (oldest->deadline_ns - oldest->arrived_ns) / 2;
    return is_late ? job_of(list_last(jobs)) : oldest;
}

static void take(struct turn *turn, struct job *job) {
    list_remove(&job->node);
    list_append(&turn->jobs, &job->node);
    job->taken = true;
    job->state = REQUEST_UNTOUCHED;
    turn->account->queue->taken++;
}

static void take_lane(struct turn *turn) {
    struct connection_queue *account = turn->account;
    turn->kind = TURN_LANE;
    // A command that wakes itself at each turn gets only every other one.
    turn->woken = account->woken && (!account->waiting_went_last || list_is_empty(&account->lane));
    account->waiting_went_last = turn->woken;
    if (turn->woken) {
        list_prepend_all(&account->lane, &account->waiting);
        account->woken = false;
    }
    account->lane_taken = true;
    for (int i = 0; i < LANE_PACE && !list_is_empty(&account->lane); i++)
        take(turn, job_of(list_first(&account->lane)));
}

// Beside a long search, every other turn is for trying others. Beside brief ones none is, so that
// ordinary searches run one after another in one warm workspace.
static bool may_try(const struct rank *rank, const struct list *jobs, int64_t most_debt) {
    if (list_is_empty(jobs) || list_is_empty(&rank->berthed))
        return !list_is_empty(jobs);
    return !rank->started_last && rank->trial_debt < most_debt && !has_only_brief_searches(rank);
}

static void take_fresh(struct turn *turn, struct rank *rank, int64_t now) {
    turn->kind = TURN_START;
    for (size_t i = 0; i < turn->account->pace && !list_is_empty(&rank->fresh); i++)
        take(turn, job_to_begin(&rank->fresh, now));
}

// The newest gets the time that a brief search needs, in one go.
static void take_doubtful(struct turn *turn, struct rank *rank) {
    turn->kind = TURN_START;
    turn->budget *= BRIEF_SLICES;
    take(turn, job_of(list_last(&rank->doubtful)));
}

static void take_berthed(struct turn *turn, struct rank *rank) {
    struct job *youngest = berthed_by_slices(rank, -1, turn->began_ns);
    bool is_side_turn = ++rank->resumes % (youngest->slices < BRIEF_SLICES ? 2 : SIDE_TURN) == 0;
    struct job *job = is_side_turn ? youngest : berthed_by_slices(rank, 1, turn->began_ns);
    take(turn, job);
    turn->kind = job->paused ? TURN_RESUME : TURN_START;
    turn->workspace = job->paused;
    job->paused = NULL;
    rank->trial_debt -= rank->trial_debt > 0;
}

static void take_from_rank(struct turn *turn, struct rank *rank, int64_t now) {
    bool tries_fresh = may_try(rank, &rank->fresh, FREE_TRIAL_DEBT);
    rank->started_last = tries_fresh || may_try(rank, &rank->doubtful, FREE_TRIAL_DEBT / 2);
    if (tries_fresh)
        take_fresh(turn, rank, now);
    else if (rank->started_last)
        take_doubtful(turn, rank);
    else
        take_berthed(turn, rank);
}

static void take_turn(struct queue *queue, struct turn *turn, int64_t now) {
    struct connection_queue *account =
        CONTAINER_OF(queue->by_use.items[0].node, struct connection_queue, by_use);
    *turn = (struct turn){
        .account = account, .session = &account->session, .budget = SLICE_BUDGET, .began_ns = now};
    list_init(&turn->jobs);
    refcount_retain(&account->owners);
    queue->clock_ns = MAX(queue->clock_ns, queue->by_use.items[0].key);

    int priority = priority_due(account);
    account->lane_went_last = lane_is_due(account) && (priority < 0 || !account->lane_went_last);
    if (account->lane_went_last)
        take_lane(turn);
    else
        take_from_rank(turn, &account->ranks[priority], now);
    if (!turn->workspace)
        turn->workspace = spares_take(&queue->berths);

    if (turn->kind == TURN_START)
        account->may_borrow = account->used_ns < queue->clock_ns + BRIEF_NS;

    // A slice is charged in advance, so that the other workers turn to other accounts.
    account->used_ns += SLICE_NS;
    account_refresh(account);
}

bool turn_begin(struct queue *queue, struct turn *turn) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->stopped) {
        int64_t now = now_ns();
        if (queue->by_use.count == 0) {
            pthread_cond_wait(&queue->work_due, &queue->lock);
        } else if (now < queue->resume_ns) {
            struct timespec until = {queue->resume_ns / NS_PER_S, queue->resume_ns % NS_PER_S};
            pthread_cond_timedwait(&queue->work_due, &queue->lock, &until);
        } else {
            take_turn(queue, turn, now);
            queue_unlock_and_wake(queue);
            return true;
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return false;
}

static void pause_search(struct turn *turn, struct job *job) {
    struct rank *rank = rank_of(turn->account, job);
    int64_t slices = turn->budget / SLICE_BUDGET;
    job->slices += slices;
    job->paused_by = pthread_self();
    job->paused_ns = turn->ended_ns;
    if (!berths_pause(turn->account, job, turn->workspace))
        rank->trial_debt = MIN(rank->trial_debt, FREE_TRIAL_DEBT) + slices * TRIAL_COST;
    turn->workspace = NULL;
}

// Moves a job from its turn to where its state belongs.
static void give_back(struct turn *turn, struct job *job, struct list *answered) {
    struct connection_queue *account = turn->account;
    list_remove(&job->node);
    if (job->state == REQUEST_ANSWERED || !account->owner)
        job_withdraw(job);
    account->queue->taken -= job->account != NULL;
    job->taken = false;

    if (job->state == REQUEST_ANSWERED) {
        berths_leave(account, job);
        list_append(answered, &job->node);
    } else if (!job->account) {
        job_dismiss(account, job);
    } else if (job->state == REQUEST_SEARCHING) {
        pause_search(turn, job);
    } else if (job->state == REQUEST_BOUND) {
        list_append(&rank_of(account, job)->fresh, &job->node);
    } else if (job->state == REQUEST_WAITING || job->state == REQUEST_PAUSED) {
        account->woken |= job->state == REQUEST_PAUSED;
        list_append(&account->waiting, &job->node);
    } else { // the turn did not reach it
        list_prepend(turn->kind == TURN_LANE ? &account->lane : &rank_of(account, job)->fresh,
                     &job->node);
    }
}

// Returns how many of them the turn reached. The others go back last first, to keep their order.
static size_t give_all_back(struct turn *turn, struct list *answered) {
    size_t reached = 0;
    for (struct list_node *node = list_first(&turn->jobs), *next; node; node = next) {
        next = list_after(&turn->jobs, node);
        if (job_of(node)->state != REQUEST_UNTOUCHED) {
            give_back(turn, job_of(node), answered);
            reached++;
        }
    }
    while (!list_is_empty(&turn->jobs))
        give_back(turn, job_of(list_last(&turn->jobs)), answered);
    return reached;
}

static void charge(struct turn *turn, size_t reached) {
    struct connection_queue *account = turn->account;
    int64_t spent_ns = turn->ended_ns - turn->began_ns;
    // The CPU time includes tidying up after the turn before, which was maybe another account's.
    account->used_ns += MIN(turn->cpu_ns, spent_ns) - SLICE_NS;
    if (turn->kind == TURN_LANE)
        account->lane_taken = false;
    else if (turn->kind == TURN_START && spent_ns >= SLICE_NS)
        account->pace = MAX(reached, 1);
    else if (turn->kind == TURN_START)
        account->pace = CLAMP(2 * reached, account->pace, MOST_PACE);
}

static void hold_to_cpu_limit(struct queue *queue, const struct turn *turn) {
    if (!queue->settings->cpu_limit)
        return;
    int64_t shares = catalog_is_compiling(queue->resources->catalog) ? 2 : 1;
    queue->resume_ns = MAX(queue->resume_ns, turn->began_ns - CPU_BURST_NS) +
                       turn->cpu_ns * 100 * shares / queue->settings->cpu_limit;
}

// Waking the front end costs as much as several searches. So while the account has more to answer
// and this worker is going straight on, its replies wait a moment for the rest.
static bool completions_is_due(const struct turn *turn) {
    const struct queue *queue = turn->account->queue;
    if (queue->completions_announced || list_is_empty(&queue->completed))
        return false;
    return !account_has_work(turn->account) || queue->resume_ns > turn->ended_ns ||
           turn->ended_ns - queue->completions_since_ns >= COMPLETIONS_DELAY_NS;
}

static void post_replies(struct connection_queue *account, struct replies *replies) {
    if (!list_is_empty(&replies->frames) || replies->lost)
        account_post(account);
    for (struct list_node *node; (node = list_take(&replies->frames));) {
        account->reply_bytes += CONTAINER_OF(node, struct reply_frame, node)->size;
        list_append(&account->frames, node);
    }
    account->lost_reply |= replies->lost;
    replies->lost = false;
}

void turn_end(struct turn *turn, struct replies *replies) {
    struct connection_queue *account = turn->account;
    struct queue *queue = account->queue;
    struct list answered;
    list_init(&answered);

    pthread_mutex_lock(&queue->lock);
    post_replies(account, replies);
    charge(turn, give_all_back(turn, &answered));
    hold_to_cpu_limit(queue, turn);
    if (turn->workspace)
        spares_put(&queue->berths, turn->workspace);
    account_refresh(account);
    berths_hand_out(queue);
    struct workspace *surplus = spares_take_surplus(queue);
    bool announce = completions_is_due(turn);
    queue->completions_announced |= announce;
    queue_publish(queue);
    pthread_mutex_unlock(&queue->lock);

    if (announce)
        eventfd_write(queue->descriptor, 1);
    jobs_free(&answered);
    workspace_free(surplus);
    account_release(account);
}
