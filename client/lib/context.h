// What the clients of a process share. Any thread may use it.
#pragma once

#include <wend/wend.h>

#include "client/lib/shared_map.h"
#include "common/base/refcount.h"

struct wend_context {
    refcount owners; // the game, and each client
    void *zmq;
    atomic_uint_fast64_t monitor_count; // for naming their endpoints
    struct shared_maps maps;
};

// wend_context_free() lets go again.
struct wend_context *context_retain(struct wend_context *context);
