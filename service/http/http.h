// The service's HTTP side: /healthz, /metrics and the viewer. It runs on threads of its own.
#pragma once

#include "service/service.h"

struct http;

enum health { HEALTH_LOADING, HEALTH_READY, HEALTH_DRAINING };

// Listens on the settings' `http`, as HEALTH_LOADING. The options are the service's, which outlives
// it.
struct http *http_start(struct service *service, const struct service_options *options,
                        struct problem *problem);

// Closes every connection.
void http_free(struct http *http);

// Harmless with NULL.
void http_set_health(struct http *http, enum health health);

// Like "http://127.0.0.1:7800/", with the port that it got if it asked for 0.
const char *http_url(const struct http *http);
