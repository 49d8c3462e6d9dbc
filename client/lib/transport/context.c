#include "client/lib/transport/context.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zmq.h>

#include "client/lib/transport/descriptors.h"

// libzmq aborts if it finds no descriptor for a context's threads. It takes 6, and the rest are for
// whatever the game's other threads open meanwhile.
enum { CONTEXT_DESCRIPTORS = 32 };

static bool mark_as_own(struct transport_context *context, struct problem *problem) {
    bool *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return FAIL_NO_MEMORY(problem);
    madvise(page, 1, MADV_WIPEONFORK);
    *page = true;
    context->is_own = page;
    return true;
}

// The first socket starts the threads. It is made here, while there are descriptors for them.
static bool start_zeromq(struct transport_context *context, struct problem *problem) {
    if (!descriptors_claim(CONTEXT_DESCRIPTORS, problem))
        return false;
    void *zmq = context->zmq = zmq_ctx_new(), *first = NULL;
    if (zmq) {
        zmq_ctx_set(zmq, ZMQ_MAX_SOCKETS, zmq_ctx_get(zmq, ZMQ_SOCKET_LIMIT));
        zmq_ctx_set(zmq, ZMQ_BLOCKY, false); // no socket lingers
        first = zmq_socket(zmq, ZMQ_PAIR);
    }
    descriptors_release();
    if (!first)
        return FAIL(problem, PROBLEM_TOO_LARGE, "can't start ZeroMQ: %s", zmq_strerror(errno));
    zmq_close(first);
    return true;
}

struct transport_context *transport_context_new(struct problem *problem) {
    struct transport_context *context = calloc(1, sizeof *context);
    if (!context) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    resolver_init(&context->resolver);
    if (mark_as_own(context, problem) && start_zeromq(context, problem))
        return context;
    transport_context_free(context);
    return NULL;
}

void transport_context_free(struct transport_context *context) {
    while (context->zmq && zmq_ctx_term(context->zmq) != 0 && errno == EINTR)
        continue;
    if (context->is_own)
        munmap(context->is_own, 1);
    resolver_free(&context->resolver);
    free(context);
}

void *transport_context_zmq(struct transport_context *context) {
    return context->zmq;
}
