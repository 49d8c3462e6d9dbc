// The descriptor that a client offers to event loops: an epoll set of a timer and of the current
// connection. It costs nothing until it is opened.
#pragma once

#include "client/lib/transport/transport.h"

struct wakeup {
    bool is_open;
    int set, timer;
    int64_t fires_at;
};

// False sets errno.
bool wakeup_open(struct wakeup *wakeup);
void wakeup_close(struct wakeup *wakeup);

// Call the one after a transport's descriptors change, and the other before. False sets errno.
bool wakeup_watch(struct wakeup *wakeup, const struct client_transport *transport);
void wakeup_unwatch(struct wakeup *wakeup, const struct client_transport *transport);

// Makes it readable at `due` or sooner, and silences a timer that has fired.
void wakeup_arm(struct wakeup *wakeup, int64_t due, int64_t now);
