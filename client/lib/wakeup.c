#include "client/lib/wakeup.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/base/clock.h"

static bool control(struct wakeup *wakeup, int operation, int descriptor) {
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(wakeup->set, operation, descriptor, &event) == 0;
}

bool wakeup_open(struct wakeup *wakeup) {
    *wakeup = (struct wakeup){.set = epoll_create1(EPOLL_CLOEXEC), .rings_at = INT64_MAX};
    if (wakeup->set < 0)
        return false;
    wakeup->is_open = true;
    wakeup->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (wakeup->timer < 0 || !control(wakeup, EPOLL_CTL_ADD, wakeup->timer))
        wakeup_close(wakeup);
    return wakeup->is_open;
}

void wakeup_close(struct wakeup *wakeup) {
    if (!wakeup->is_open)
        return;
    if (wakeup->timer >= 0)
        close(wakeup->timer);
    close(wakeup->set);
    wakeup->is_open = false;
}

static bool control_link(struct wakeup *wakeup, int operation, const struct link *link) {
    int descriptors[MAX_LINK_DESCRIPTORS];
    int count = wakeup->is_open ? link_descriptors(link, descriptors) : 0;
    for (int i = 0; i < count; i++)
        if (!control(wakeup, operation, descriptors[i]))
            return false;
    return true;
}

bool wakeup_watch(struct wakeup *wakeup, const struct link *link) {
    return control_link(wakeup, EPOLL_CTL_ADD, link);
}

void wakeup_unwatch(struct wakeup *wakeup, const struct link *link) {
    control_link(wakeup, EPOLL_CTL_DEL, link);
}

void wakeup_arm(struct wakeup *wakeup, int64_t due, int64_t now) {
    // Ringing early is harmless, so most calls need no system call.
    due = MAX(due, now);
    bool has_rung = wakeup->rings_at <= now;
    if (has_rung ? due == now : wakeup->rings_at <= due)
        return;
    struct itimerspec setting = {.it_value = {due / NS_PER_S, due % NS_PER_S}};
    timerfd_settime(wakeup->timer, TFD_TIMER_ABSTIME, &setting, NULL);
    wakeup->rings_at = due;
}
