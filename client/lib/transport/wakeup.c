#include "client/lib/transport/wakeup.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/base/clock.h"

static bool control(struct wakeup *wakeup, int operation, int descriptor) {
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(wakeup->set, operation, descriptor, &event) == 0;
}

bool wakeup_open(struct wakeup *wakeup) {
    *wakeup = (struct wakeup){.set = epoll_create1(EPOLL_CLOEXEC), .fires_at = INT64_MAX};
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

static bool control_all(struct wakeup *wakeup, int operation,
                        const struct client_transport *transport) {
    int descriptors[TRANSPORT_DESCRIPTORS];
    transport_descriptors(transport, descriptors);
    for (int i = 0; i < TRANSPORT_DESCRIPTORS && wakeup->is_open; i++)
        if (descriptors[i] >= 0 && !control(wakeup, operation, descriptors[i]))
            return false;
    return true;
}

bool wakeup_watch(struct wakeup *wakeup, const struct client_transport *transport) {
    return control_all(wakeup, EPOLL_CTL_ADD, transport);
}

void wakeup_unwatch(struct wakeup *wakeup, const struct client_transport *transport) {
    control_all(wakeup, EPOLL_CTL_DEL, transport);
}

void wakeup_arm(struct wakeup *wakeup, int64_t due, int64_t now) {
    // Firing early is harmless, so most calls need no system call.
    due = MAX(due, now);
    bool has_fired = wakeup->fires_at <= now;
    if (has_fired ? due == now : wakeup->fires_at <= due)
        return;
    struct itimerspec setting = {.it_value = {due / NS_PER_S, due % NS_PER_S}};
    timerfd_settime(wakeup->timer, TFD_TIMER_ABSTIME, &setting, NULL);
    wakeup->fires_at = due;
}
