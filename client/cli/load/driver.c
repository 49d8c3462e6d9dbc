#include "client/cli/load/driver.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/base/clock.h"

enum {
    TURN = 64,        // batches sent, or instances polled, before the other gets its turn
    NAP_MS = 100,     // between looks at the clock and at an interrupt
    OVERRUN_MS = 2000 // past the run's end, after which a tester that is behind stops sending
};

static int64_t due_ns(const struct schedule *schedule, uint64_t batch) {
    return schedule->start_ns + (int64_t)((double)batch * schedule->interval_ns);
}

// The next of this driver's batches.
static uint64_t batch_after(const struct driver *driver, uint64_t batch) {
    size_t count = driver->crowd->count, instance = batch % count;
    return instance + driver->stride < count ? batch + driver->stride
                                             : batch - instance + count + driver->first;
}

static void send_batch(struct driver *driver, int64_t late_ns) {
    struct instance *instance =
        &driver->crowd->instances[driver->next_batch % driver->crowd->count];
    size_t before = wend_pending(instance->client);
    pthread_mutex_lock(&driver->lock);
    durations_add(&driver->score.send_delay, late_ns);
    driver->is_short_of_memory |= !instance_send(instance, &driver->score);
    pthread_mutex_unlock(&driver->lock);
    driver->pending += wend_pending(instance->client) - before;
    driver->next_batch = batch_after(driver, driver->next_batch);
}

// False once there is nothing more to send. A time that has passed fires the timer at once.
static bool send_what_is_due(struct driver *driver) {
    const struct schedule *schedule = driver->schedule;
    int64_t end_ns = due_ns(schedule, schedule->batches) + OVERRUN_MS * NS_PER_MS;
    for (int sent = 0;; sent++) {
        int64_t now = now_ns(), due = due_ns(schedule, driver->next_batch);
        bool is_over = driver->next_batch >= schedule->batches || now > end_ns ||
                       atomic_load(driver->crowd->is_interrupted);
        if (is_over || due > now || sent == TURN) {
            struct itimerspec alarm = {.it_value = {due / NS_PER_S, due % NS_PER_S}};
            timerfd_settime(driver->timer, TFD_TIMER_ABSTIME,
                            is_over ? &(struct itimerspec){0} : &alarm, NULL);
            return !is_over;
        }
        send_batch(driver, now - due);
    }
}

static void take_results(struct driver *driver, struct instance *instance) {
    const struct crowd *crowd = driver->crowd;
    size_t before = wend_pending(instance->client);
    for (const struct wend_result *result; (result = wend_poll(instance->client));) {
        uint64_t round = result->tag / (uint64_t)crowd->script->batch;
        uint64_t batch = round * crowd->count + (size_t)(instance - crowd->instances);
        int64_t now = now_ns(), latency = now - due_ns(driver->schedule, batch);
        pthread_mutex_lock(&driver->lock);
        driver->is_short_of_memory |= !instance_take(instance, result, latency, &driver->score);
        if (result_is_answer(result))
            driver->score.last_answer_ns = now - driver->schedule->start_ns;
        pthread_mutex_unlock(&driver->lock);
    }
    driver->pending += wend_pending(instance->client) - before;
}

static void wait_and_take(struct driver *driver) {
    struct epoll_event events[TURN];
    int count = epoll_wait(driver->epoll, events, TURN, NAP_MS);
    for (int i = 0; i < count; i++)
        if (events[i].data.ptr)
            take_results(driver, events[i].data.ptr);
}

// libwend ends every request by its time-out, so these are requests that it dropped.
static void count_unended(struct driver *driver) {
    pthread_mutex_lock(&driver->lock);
    for (size_t i = driver->first; i < driver->crowd->count; i += driver->stride)
        driver->score.lost += driver->crowd->instances[i].sent - driver->crowd->instances[i].ended;
    pthread_mutex_unlock(&driver->lock);
}

static void *drive(void *argument) {
    struct driver *driver = argument;
    while (!driver->is_short_of_memory && send_what_is_due(driver))
        wait_and_take(driver);
    int64_t patience_ms =
        MAX((int64_t)driver->crowd->script->query.deadline_ms, (int64_t)driver->crowd->timeout_ms);
    int64_t give_up_ns = now_ns() + (2 * patience_ms + OVERRUN_MS) * NS_PER_MS;
    while (!driver->is_short_of_memory && driver->pending > 0 && now_ns() < give_up_ns)
        wait_and_take(driver);
    count_unended(driver);
    atomic_store(&driver->is_done, true);
    return NULL;
}

static bool watch_descriptor(struct driver *driver, int descriptor, struct instance *instance) {
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = instance};
    return descriptor >= 0 && epoll_ctl(driver->epoll, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

bool driver_init(struct driver *driver, const struct crowd *crowd, const struct schedule *schedule,
                 size_t first, size_t stride, struct problem *problem) {
    *driver = (struct driver){.crowd = crowd,
                              .schedule = schedule,
                              .first = first,
                              .stride = stride,
                              .next_batch = first,
                              .epoll = epoll_create1(EPOLL_CLOEXEC),
                              .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    bool good = driver->epoll >= 0 && watch_descriptor(driver, driver->timer, NULL);
    for (size_t i = first; good && i < crowd->count; i += stride) {
        instance_start_run(&crowd->instances[i]);
        good = watch_descriptor(driver, wend_fd(crowd->instances[i].client), &crowd->instances[i]);
    }
    if (!good) {
        problem_set(problem, PROBLEM_TOO_LARGE, "can't wait on the instances: %s", strerror(errno));
        driver_finish(driver, problem);
    }
    return good;
}

bool driver_start(struct driver *driver, struct problem *problem) {
    int error = pthread_create(&driver->thread, NULL, drive, driver);
    driver->is_started = error == 0;
    return !error || FAIL(problem, PROBLEM_TOO_LARGE, "can't start a thread: %s", strerror(error));
}

bool driver_finish(struct driver *driver, struct problem *problem) {
    if (driver->is_started)
        pthread_join(driver->thread, NULL);
    close(driver->epoll);
    close(driver->timer);
    pthread_mutex_destroy(&driver->lock);
    return !driver->is_short_of_memory || FAIL_NO_MEMORY(problem);
}

void driver_add_score(struct driver *driver, struct score *sum) {
    pthread_mutex_lock(&driver->lock);
    score_merge(sum, &driver->score);
    pthread_mutex_unlock(&driver->lock);
}
