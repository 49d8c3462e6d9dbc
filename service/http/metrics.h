// The service's figures in Prometheus's text format.
#pragma once

#include <stdio.h>

#include "service/maps/catalog.h"
#include "service/stats.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct metrics {
    struct service_stats service;
    struct catalog_stats catalog;
    bool is_ready;
};

// Takes a `struct metrics`. No label holds a client's text, so the number of series is bounded.
void metrics_print(FILE *out, const void *metrics);
