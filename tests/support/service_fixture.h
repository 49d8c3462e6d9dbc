// What the service's queue and ops need around them, without its threads or sockets.
#pragma once

#include "service/service.h"
#include "service/session/session.h"

struct service_fixture {
    struct settings settings;
    struct service_options options;
    struct resources resources;
};

// `settings` are names and values in turn, and then NULL. Nothing is cached. Any failure aborts.
void service_fixture_open(struct service_fixture *fixture, const char *const *settings);
void service_fixture_close(struct service_fixture *fixture);
