// The descriptor that a client offers to event loops: an epoll set of a timer and of whichever
// socket is current. It costs nothing until it is opened.
#pragma once

#include "client/lib/link.h"

struct wakeup {
    bool is_open;
    int set, timer;
    int64_t rings_at;
};

// False sets errno.
bool wakeup_open(struct wakeup *wakeup);
void wakeup_close(struct wakeup *wakeup);

// Call the one after a link opens, and the other before it closes. False sets errno.
bool wakeup_watch(struct wakeup *wakeup, const struct link *link);
void wakeup_unwatch(struct wakeup *wakeup, const struct link *link);

// Makes it readable at `due` or sooner, and silences a timer that has rung.
void wakeup_arm(struct wakeup *wakeup, int64_t due, int64_t now);
