// Small helpers for the service's ZeroMQ sockets, none of which ever blocks.
#pragma once

#include <errno.h>
#include <zmq.h>

#include "common/base/problem.h"
#include "common/wire/sanitizer.h"

static inline bool socket_set(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

// It signals edges only: after using the socket, receive until that fails before waiting on it.
static inline int socket_descriptor(void *socket) {
    int descriptor = -1;
    zmq_getsockopt(socket, ZMQ_FD, &descriptor, &(size_t){sizeof descriptor});
    return descriptor;
}

// Receives one whole message, and keeps its first `room` parts. Returns how many it had, or 0 if
// there was none. Close what was kept with parts_close().
static inline size_t socket_receive(void *socket, zmq_msg_t *parts, size_t room) {
    size_t count = 0;
    for (bool more = true; more; count++) {
        zmq_msg_t surplus, *part = count < room ? &parts[count] : &surplus;
        zmq_msg_init(part);
        if (zmq_msg_recv(part, socket, ZMQ_DONTWAIT) < 0)
            break; // a message arrives whole, so this was its first part
        ANNOTATE_ACQUIRE(zmq_msg_data(part));
        more = zmq_msg_more(part);
        if (part == &surplus)
            zmq_msg_close(part);
    }
    return count;
}

static inline void parts_close(zmq_msg_t *parts, size_t count, size_t room) {
    for (size_t i = 0; i < count && i < room; i++)
        zmq_msg_close(&parts[i]);
}

static inline bool socket_send_part(void *socket, const void *bytes, size_t size, bool more) {
    return zmq_send(socket, bytes, size, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) >= 0;
}

#define FAIL_ZMQ(problem, what) FAIL(problem, PROBLEM_DENIED, "%s: %s", what, zmq_strerror(errno))
