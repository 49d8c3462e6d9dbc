// Who works next, and on what. The account that has had the least of the workers' time gets a turn
// of about one slice.
#include <sys/eventfd.h>

#include "service/queue/state.h"

enum {
    SLICE_EFFORT = 5000, // about SLICE_NS of searching; see solver_run()
    MOST_PACE = 128,     // fresh queries in one turn
    LANE_PACE = 1024,    // jobs in one turn of a lane

    // A search counts as long after this many slices. Until then its rank starts nothing else, so
    // that ordinary searches run one after another in one warm workspace.
    BRIEF_SLICES = 16,

    // Trying a fresh query beside long searches wastes a slice if it is long too. A rank may do so
    // FREE_TRIALS times, and then once for every TRIAL_COST useful slices.
    TRIAL_COST = 16,
    FREE_TRIALS = 128,

    MAIL_DELAY_NS = NS_PER_MS,     // how long replies may wait for more of their batch
    CPU_BURST_NS = 10 * NS_PER_MS, // of idle time that a CPU limit lets the workers make up for
};

static bool lane_is_due(const struct account *account) {
    return !account->lane_taken && (!list_is_empty(&account->lane) ||
                                    (account->woken && !list_is_empty(&account->waiting)));
}

// The highest priority that has something to run, or -1.
static int priority_due(const struct account *account) {
    if (account->congested ||
        account->parcel_bytes > congestion_bytes(account->queue->settings) / 2)
        return -1;
    int priority = PRIORITY_HIGH;
    while (priority >= 0 && list_is_empty(&account->ranks[priority].fresh) &&
           list_is_empty(&account->ranks[priority].berthed))
        priority--;
    return priority;
}

bool account_has_work(const struct account *account) {
    return account->owner && (lane_is_due(account) || priority_due(account) >= 0);
}

// The oldest, unless its time is nearly up. Under overload the oldest always is about to expire,
// and serving those would finish none of them.
struct job *job_to_begin(const struct list *jobs, int64_t now) {
    struct job *oldest = job_of(list_first(jobs));
    bool is_late = oldest && oldest->deadline_ns != NEVER &&
                   oldest->deadline_ns - now < (oldest->deadline_ns - oldest->arrived_ns) / 8;
    return is_late ? job_of(list_last(jobs)) : oldest;
}

static void take(struct turn *turn, struct job *job) {
    link_remove(&job->link);
    list_append(&turn->jobs, &job->link);
    job->taken = true;
    job->progress = PROGRESS_NONE;
    turn->account->queue->taken++;
}

static void take_lane(struct turn *turn) {
    struct account *account = turn->account;
    turn->kind = TURN_LANE;
    turn->woken = account->woken;
    if (account->woken)
        list_prepend_all(&account->lane, &account->waiting);
    account->woken = false;
    account->lane_taken = true;
    for (int i = 0; i < LANE_PACE && !list_is_empty(&account->lane); i++)
        take(turn, job_of(list_first(&account->lane)));
}

static bool has_long_search(const struct rank *rank) {
    for (struct link *link = list_first(&rank->berthed); link;
         link = list_after(&rank->berthed, link))
        if (job_of(link)->slices >= BRIEF_SLICES)
            return true;
    return false;
}

// Beside long searches, every other turn is for fresh queries.
static bool fresh_goes_next(const struct rank *rank) {
    if (list_is_empty(&rank->fresh) || list_is_empty(&rank->berthed))
        return list_is_empty(&rank->berthed);
    return !rank->started_last && rank->trial_debt < FREE_TRIALS * TRIAL_COST &&
           has_long_search(rank);
}

static void take_fresh(struct turn *turn, struct rank *rank, int64_t now) {
    const struct berths *berths = &turn->account->queue->berths;
    turn->kind = TURN_START;
    // When others leave no room to pause in, a search that is not long runs through in one go.
    if ((berths->used == berths->most || berths->oversized) && rank->berths == 0 &&
        list_is_empty(&rank->dropped))
        turn->effort *= BRIEF_SLICES;
    for (size_t i = 0; i < turn->account->pace && !list_is_empty(&rank->fresh); i++)
        take(turn, job_to_begin(&rank->fresh, now));
}

static void take_berthed(struct turn *turn, struct rank *rank) {
    struct job *job = job_of(list_first(&rank->berthed));
    take(turn, job);
    turn->kind = job->paused ? TURN_RESUME : TURN_START;
    turn->workspace = job->paused;
    job->paused = NULL;
    rank->trial_debt -= rank->trial_debt > 0;
}

static void take_turn(struct queue *queue, struct turn *turn, int64_t now) {
    struct account *account = CONTAINER_OF(queue->by_use.items[0].node, struct account, by_use);
    *turn = (struct turn){
        .account = account, .session = &account->session, .effort = SLICE_EFFORT, .began_ns = now};
    list_init(&turn->jobs);
    refcount_retain(&account->owners);

    int priority = priority_due(account);
    account->lane_went_last = lane_is_due(account) && (priority < 0 || !account->lane_went_last);
    if (account->lane_went_last) {
        take_lane(turn);
    } else {
        struct rank *rank = &account->ranks[priority];
        rank->started_last = fresh_goes_next(rank);
        if (rank->started_last)
            take_fresh(turn, rank, now);
        else
            take_berthed(turn, rank);
    }
    if (!turn->workspace)
        turn->workspace = spares_take(&queue->berths);

    // A slice is charged in advance, so that the other workers turn to other accounts.
    queue->clock_ns = MAX(queue->clock_ns, account->used_ns);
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
    job->slices++;
    turn->restarts = !berths_pause(turn->account, job, turn->workspace);
    turn->workspace = NULL;
    rank_of(turn->account, job)->trial_debt += turn->restarts ? TRIAL_COST : 0;
}

// Moves a job from its turn to where its progress has brought it.
static void give_back(struct turn *turn, struct job *job, struct list *answered) {
    struct account *account = turn->account;
    link_remove(&job->link);
    if (job->progress == PROGRESS_ANSWERED || !account->owner)
        job_withdraw(job);
    account->queue->taken -= job->account != NULL;
    job->taken = false;

    if (job->progress == PROGRESS_ANSWERED) {
        berths_leave(account, job);
        list_append(answered, &job->link);
    } else if (!job->account) {
        job_dismiss(account, job);
    } else if (job->progress == PROGRESS_SEARCHING) {
        pause_search(turn, job);
    } else if (job->progress == PROGRESS_BOUND) {
        list_append(&rank_of(account, job)->fresh, &job->link);
    } else if (job->progress == PROGRESS_WAITING) {
        list_append(&account->waiting, &job->link);
    } else { // the turn did not reach it
        list_prepend(turn->kind == TURN_LANE ? &account->lane : &rank_of(account, job)->fresh,
                     &job->link);
    }
}

// Returns how many of them the turn reached. The others go back last first, to keep their order.
static size_t give_all_back(struct turn *turn, struct list *answered) {
    size_t reached = 0;
    for (struct link *link = list_first(&turn->jobs), *next; link; link = next) {
        next = list_after(&turn->jobs, link);
        if (job_of(link)->progress != PROGRESS_NONE) {
            give_back(turn, job_of(link), answered);
            reached++;
        }
    }
    while (!list_is_empty(&turn->jobs))
        give_back(turn, job_of(list_last(&turn->jobs)), answered);
    return reached;
}

static void charge(struct turn *turn, size_t reached) {
    struct account *account = turn->account;
    struct queue *queue = account->queue;
    int64_t spent_ns = turn->ended_ns - turn->began_ns;
    account->used_ns += turn->cpu_ns - SLICE_NS;
    if (turn->kind == TURN_LANE)
        account->lane_taken = false;
    else if (turn->kind == TURN_START && spent_ns >= SLICE_NS)
        account->pace = MAX(reached, 1);
    else if (turn->kind == TURN_START)
        account->pace = CLAMP(2 * reached, account->pace, MOST_PACE);
    if (queue->settings->cpu_limit)
        queue->resume_ns = MAX(queue->resume_ns, turn->began_ns - CPU_BURST_NS) +
                           turn->cpu_ns * 100 / queue->settings->cpu_limit;
}

// Waking the front end costs as much as several searches. So while the account has more to answer
// and this worker is going straight on, its replies wait a moment for the rest.
static bool mail_is_due(const struct turn *turn) {
    const struct queue *queue = turn->account->queue;
    if (queue->mail_announced || list_is_empty(&queue->mail))
        return false;
    return !account_has_work(turn->account) || queue->resume_ns > turn->ended_ns ||
           turn->ended_ns - queue->mail_since_ns >= MAIL_DELAY_NS;
}

static void post_replies(struct account *account, struct replies *replies) {
    if (!list_is_empty(&replies->parcels) || replies->lost)
        account_post(account);
    for (struct link *link; (link = list_take(&replies->parcels));) {
        account->parcel_bytes += CONTAINER_OF(link, struct parcel, link)->size;
        list_append(&account->parcels, link);
    }
    account->lost_reply |= replies->lost;
    replies->lost = false;
}

void turn_end(struct turn *turn, struct replies *replies) {
    struct account *account = turn->account;
    struct queue *queue = account->queue;
    struct list answered;
    list_init(&answered);

    pthread_mutex_lock(&queue->lock);
    post_replies(account, replies);
    charge(turn, give_all_back(turn, &answered));
    if (turn->workspace)
        spares_put(&queue->berths, turn->workspace);
    account_refresh(account);
    berths_hand_out(queue);
    struct workspace *surplus = spares_take_surplus(queue);
    bool announce = mail_is_due(turn);
    queue->mail_announced |= announce;
    pthread_mutex_unlock(&queue->lock);

    if (announce)
        eventfd_write(queue->mail_descriptor, 1);
    jobs_free(&answered);
    workspace_free(surplus);
    account_release(account);
}
