// The endpoints that the service listens on, and who may reach each.
#pragma once

#include "service/log.h"
#include "service/settings/settings.h"
#include "service/transport/ipc.h"

// What the peer table is told of an ipc peer, as its ZAP domain.
#define LOCAL_DOMAIN "ipc"

struct listeners {
    struct ipc_files files;
    bool has_tcp;
};

bool listen_check(const struct settings *settings, struct problem *problem);

// Binds the socket to the endpoints of the settings, or if there are none to the default one.
bool listen_all(struct listeners *listeners, void *router, const struct settings *settings,
                struct log *log, struct problem *problem);
