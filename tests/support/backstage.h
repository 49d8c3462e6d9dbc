// What the service's queue and ops need around them, without its threads or sockets.
#pragma once

#include "service/session/session.h"

struct backstage {
    struct settings settings;
    struct service_options options;
    struct resources resources;
};

// `settings` are names and values in turn, and then NULL. Nothing is cached. Any failure aborts.
void backstage_open(struct backstage *backstage, const char *const *settings);
void backstage_close(struct backstage *backstage);
