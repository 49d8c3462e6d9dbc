#include "client/lib/context.h"

#include <errno.h>
#include <zmq.h>

#include "client/lib/base/convert.h"

struct wend_context *wend_context_new(struct wend_error *error) {
    struct wend_context *context = calloc(1, sizeof *context);
    if (!context)
        return report_no_memory(error);
    if (!(context->zmq = zmq_ctx_new())) {
        struct problem problem;
        problem_set(&problem, PROBLEM_TOO_LARGE, "can't start ZeroMQ: %s", zmq_strerror(errno));
        free(context);
        return report(error, &problem);
    }
    zmq_ctx_set(context->zmq, ZMQ_MAX_SOCKETS, zmq_ctx_get(context->zmq, ZMQ_SOCKET_LIMIT));
    zmq_ctx_set(context->zmq, ZMQ_BLOCKY, false); // no socket lingers
    context->owners = 1;
    shared_maps_init(&context->maps);
    return context;
}

struct wend_context *context_retain(struct wend_context *context) {
    refcount_retain(&context->owners);
    return context;
}

void wend_context_free(struct wend_context *context) {
    if (!context || !refcount_release(&context->owners))
        return;
    while (zmq_ctx_term(context->zmq) != 0 && errno == EINTR)
        continue;
    shared_maps_free(&context->maps);
    free(context);
}

void *wend_context_zmq(struct wend_context *context) {
    return context->zmq;
}
