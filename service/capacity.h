// How many connections the service can hold.
#pragma once

#include "service/log.h"
#include "service/settings/settings.h"

struct capacity {
    int64_t connections;
    int64_t ring_connections; // of those, how many may have rings
};

// What the settings allow.
struct capacity capacity_of(const struct settings *settings);

// Raises the process's limit of descriptors to fit, and if that fails lowers the capacity. A
// connection takes one, and its rings another if any are left over.
void capacity_fit_to_descriptors(struct capacity *capacity, struct log *log);
