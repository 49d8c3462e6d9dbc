#include "client/lib/link.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "common/wire/sanitizer.h"

// ZeroMQ can be told not to reconnect, but then it also discards the replies that have arrived.
enum { RECONNECT_NEVER_MS = 1 << 29 };

enum {
    WATCHED_EVENTS = ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED |
                     ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH
};

static bool copy_key(char key[KEY_TEXT_SIZE], const char *text, const char *name,
                     struct problem *problem) {
    uint8_t binary[32];
    if (!text)
        return FAIL(problem, PROBLEM_INVALID, "%s: CURVE needs both server_key and secret_key",
                    name);
    if (strlen(text) != KEY_TEXT_SIZE - 1 || !zmq_z85_decode(binary, text))
        return FAIL(problem, PROBLEM_INVALID, "%s: a key is 40 characters of Z85", name);
    memcpy(key, text, KEY_TEXT_SIZE);
    return true;
}

bool link_init(struct link *link, struct wend_context *context, const struct wend_options *options,
               struct problem *problem) {
    *link = (struct link){.context = context};
    if (!options->endpoint && !endpoint_default(link->endpoint, problem))
        return false;
    if (options->endpoint &&
        snprintf(link->endpoint, ENDPOINT_SIZE, "%s", options->endpoint) >= ENDPOINT_SIZE)
        return FAIL(problem, PROBLEM_INVALID, "endpoint: it is over %d bytes", ENDPOINT_SIZE - 1);
    if (!options->server_key && !options->secret_key)
        return true;
    return copy_key(link->server_key, options->server_key, "server_key", problem) &&
           copy_key(link->secret_key, options->secret_key, "secret_key", problem) &&
           (zmq_curve_public(link->public_key, link->secret_key) == 0 ||
            FAIL(problem, PROBLEM_UNSUPPORTED, "this libzmq was built without CURVE"));
}

static bool set_number(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool set_key(void *socket, int option, const char key[KEY_TEXT_SIZE]) {
    return !key[0] || zmq_setsockopt(socket, option, key, KEY_TEXT_SIZE) == 0;
}

static bool set_keys(const struct link *link) {
    return set_key(link->socket, ZMQ_CURVE_SERVERKEY, link->server_key) &&
           set_key(link->socket, ZMQ_CURVE_PUBLICKEY, link->public_key) &&
           set_key(link->socket, ZMQ_CURVE_SECRETKEY, link->secret_key);
}

// The client bounds what is in flight. With no high-water marks on top of that, a send never
// blocks, and replies leave the service even while the game isn't polling.
static bool configure(const struct link *link) {
    return set_number(link->socket, ZMQ_SNDHWM, 0) && set_number(link->socket, ZMQ_RCVHWM, 0) &&
           set_number(link->socket, ZMQ_RECONNECT_IVL, RECONNECT_NEVER_MS) &&
           set_number(link->socket, ZMQ_IPV6, strchr(link->endpoint, '[') != NULL) &&
           (link->is_scout ? set_number(link->socket, ZMQ_STREAM_NOTIFY, 0) : set_keys(link));
}

static bool start_monitor(struct link *link) {
    if (strncmp(link->endpoint, "inproc:", strlen("inproc:")) == 0)
        return true;
    char name[64];
    snprintf(name, sizeof name, "inproc://libwend-monitor-%" PRIuFAST64,
             link->context->monitor_count++);
    return (link->monitor = zmq_socket(link->context->zmq, ZMQ_PAIR)) &&
           zmq_socket_monitor(link->socket, name, WATCHED_EVENTS) == 0 &&
           zmq_connect(link->monitor, name) == 0;
}

bool link_open(struct link *link, bool as_scout, struct problem *problem) {
    link->is_scout = as_scout;
    link->socket = zmq_socket(link->context->zmq, as_scout ? ZMQ_STREAM : ZMQ_DEALER);
    if (!link->socket || !configure(link) || !start_monitor(link))
        problem_set(problem, PROBLEM_TOO_LARGE, "can't open a socket: %s", zmq_strerror(errno));
    else if (zmq_connect(link->socket, link->endpoint) != 0)
        problem_set(problem, PROBLEM_INVALID,
                    "endpoint: '%s' is not like ipc://PATH or tcp://HOST:PORT (%s)", link->endpoint,
                    zmq_strerror(errno));
    else
        return true;
    link_close(link);
    return false;
}

void link_close(struct link *link) {
    if (link->monitor) {
        zmq_socket_monitor(link->socket, NULL, 0); // or its next event would block the I/O thread
        zmq_close(link->monitor);
    }
    if (link->socket)
        zmq_close(link->socket);
    link->socket = link->monitor = NULL;
}

enum link_event link_check(struct link *link) {
    uint16_t event; // the front of an event's first frame. Only the first event is ever read
    if (!link->monitor || zmq_recv(link->monitor, &event, sizeof event, ZMQ_DONTWAIT) < 0)
        return LINK_QUIET;
    switch (event) {
    case ZMQ_EVENT_CONNECT_RETRIED:
        return LINK_UNREACHABLE;
    case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
        return LINK_HANDSHAKE_CUT;
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        return LINK_HANDSHAKE_FAILED;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        return LINK_KEY_REFUSED;
    default:
        return LINK_DROPPED;
    }
}

bool link_send(struct link *link, const void *bytes, size_t size) {
    while (zmq_send(link->socket, bytes, size, ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

void parcel_release(struct parcel *parcel) {
    if (parcel && refcount_release(&parcel->owners)) {
        ARRAY_FREE(&parcel->frame);
        free(parcel);
    }
}

static void release_sent(void *bytes, void *parcel) {
    ANNOTATE_ACQUIRE(bytes);
    parcel_release(parcel);
}

bool link_send_parcel(struct link *link, struct parcel *parcel) {
    zmq_msg_t frame;
    if (zmq_msg_init_data(&frame, parcel->frame.items, parcel->frame.count, release_sent, parcel))
        return false;
    refcount_retain(&parcel->owners);
    ANNOTATE_RELEASE(parcel->frame.items);
    int sent;
    while ((sent = zmq_msg_send(&frame, link->socket, ZMQ_DONTWAIT)) < 0 && errno == EINTR)
        continue;
    zmq_msg_close(&frame);
    return sent >= 0;
}

bool link_receive(struct link *link, zmq_msg_t *frame) {
    while (zmq_msg_recv(frame, link->socket, ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    ANNOTATE_ACQUIRE(zmq_msg_data(frame));
    return true;
}

static int number_of(void *socket, int option) {
    int value = -1;
    zmq_getsockopt(socket, option, &value, &(size_t){sizeof value});
    return value;
}

bool link_has_input(struct link *link) {
    return link->socket && (number_of(link->socket, ZMQ_EVENTS) & ZMQ_POLLIN);
}

int link_descriptors(const struct link *link, int descriptors[MAX_LINK_DESCRIPTORS]) {
    int count = 0;
    if (link->socket)
        descriptors[count++] = number_of(link->socket, ZMQ_FD);
    if (link->monitor)
        descriptors[count++] = number_of(link->monitor, ZMQ_FD);
    return count;
}

void link_wait(struct link *link, int timeout_ms) {
    int descriptors[MAX_LINK_DESCRIPTORS] = {-1, -1};
    link_descriptors(link, descriptors);
    struct pollfd watched[] = {{descriptors[0], POLLIN, 0}, {descriptors[1], POLLIN, 0}};
    poll(watched, COUNT_OF(watched), timeout_ms);
}
