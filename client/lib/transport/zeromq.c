// The transport over ZeroMQ, with all of libwend's workarounds for libzmq.
//
// ZeroMQ would reconnect by itself, and hand the frames in its queue to a service that knows none
// of the worlds that they name. So each attempt has a socket of its own, which never reconnects.
#include "client/lib/transport/transport.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

#include "common/wire/endpoint.h"
#include "common/wire/sanitizer.h"

// ZeroMQ can be told not to reconnect, but then it also discards the replies that have arrived.
enum { RECONNECT_NEVER_MS = 1 << 29 };

enum {
    WATCHED_EVENTS = ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED |
                     ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH
};

enum { KEY_TEXT_SIZE = 41 }; // Z85, with the terminator

struct transport_context {
    void *zmq;
    atomic_uint_fast64_t monitor_count; // for naming their endpoints
};

struct client_transport {
    struct transport_context *context;
    char endpoint[ENDPOINT_SIZE];
    char server_key[KEY_TEXT_SIZE]; // empty without CURVE
    char public_key[KEY_TEXT_SIZE], secret_key[KEY_TEXT_SIZE];

    void *socket;       // NULL while it is closed
    void *monitor;      // tells when the connection ends. One within the process has none
    zmq_msg_t received; // the latest frame
    bool has_sent;      // since the socket was last seen to have no input
};

struct transport_context *transport_context_new(struct problem *problem) {
    struct transport_context *context = calloc(1, sizeof *context);
    if (!context) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    if (!(context->zmq = zmq_ctx_new())) {
        problem_set(problem, PROBLEM_TOO_LARGE, "can't start ZeroMQ: %s", zmq_strerror(errno));
        free(context);
        return NULL;
    }
    zmq_ctx_set(context->zmq, ZMQ_MAX_SOCKETS, zmq_ctx_get(context->zmq, ZMQ_SOCKET_LIMIT));
    zmq_ctx_set(context->zmq, ZMQ_BLOCKY, false); // no socket lingers
    return context;
}

void transport_context_free(struct transport_context *context) {
    while (context && zmq_ctx_term(context->zmq) != 0 && errno == EINTR)
        continue;
    free(context);
}

void *transport_context_zmq(struct transport_context *context) {
    return context->zmq;
}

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

static bool copy_options(struct client_transport *transport, const struct wend_options *options,
                         struct problem *problem) {
    if (!options->endpoint && !endpoint_default(transport->endpoint, problem))
        return false;
    if (options->endpoint &&
        snprintf(transport->endpoint, ENDPOINT_SIZE, "%s", options->endpoint) >= ENDPOINT_SIZE)
        return FAIL(problem, PROBLEM_INVALID, "endpoint: it is over %d bytes", ENDPOINT_SIZE - 1);
    if (!options->server_key && !options->secret_key)
        return true;
    return copy_key(transport->server_key, options->server_key, "server_key", problem) &&
           copy_key(transport->secret_key, options->secret_key, "secret_key", problem) &&
           (zmq_curve_public(transport->public_key, transport->secret_key) == 0 ||
            FAIL(problem, PROBLEM_UNSUPPORTED, "this libzmq was built without CURVE"));
}

struct client_transport *transport_new(struct transport_context *context,
                                       const struct wend_options *options,
                                       struct problem *problem) {
    struct client_transport *transport = calloc(1, sizeof *transport);
    if (!(transport || FAIL_NO_MEMORY(problem)) || !copy_options(transport, options, problem)) {
        free(transport);
        return NULL;
    }
    transport->context = context;
    zmq_msg_init(&transport->received);
    return transport;
}

void transport_free(struct client_transport *transport) {
    if (transport)
        transport_close(transport);
    free(transport);
}

const char *transport_endpoint(const struct client_transport *transport) {
    return transport->endpoint;
}

bool transport_has_keys(const struct client_transport *transport) {
    return transport->server_key[0];
}

static bool set_number(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool set_key(void *socket, int option, const char key[KEY_TEXT_SIZE]) {
    return !key[0] || zmq_setsockopt(socket, option, key, KEY_TEXT_SIZE) == 0;
}

static bool set_keys(const struct client_transport *transport) {
    return set_key(transport->socket, ZMQ_CURVE_SERVERKEY, transport->server_key) &&
           set_key(transport->socket, ZMQ_CURVE_PUBLICKEY, transport->public_key) &&
           set_key(transport->socket, ZMQ_CURVE_SECRETKEY, transport->secret_key);
}

// The client bounds what is in flight. With no high-water marks on top of that, a send never
// blocks, and replies leave the service even while the game isn't polling.
static bool configure(const struct client_transport *transport, enum transport_mode mode) {
    return set_number(transport->socket, ZMQ_SNDHWM, 0) &&
           set_number(transport->socket, ZMQ_RCVHWM, 0) &&
           set_number(transport->socket, ZMQ_RECONNECT_IVL, RECONNECT_NEVER_MS) &&
           set_number(transport->socket, ZMQ_IPV6, strchr(transport->endpoint, '[') != NULL) &&
           (mode == TRANSPORT_PROBE ? set_number(transport->socket, ZMQ_STREAM_NOTIFY, 0)
                                    : set_keys(transport));
}

static bool start_monitor(struct client_transport *transport) {
    if (strncmp(transport->endpoint, "inproc:", strlen("inproc:")) == 0)
        return true;
    char name[64];
    snprintf(name, sizeof name, "inproc://libwend-monitor-%" PRIuFAST64,
             transport->context->monitor_count++);
    return (transport->monitor = zmq_socket(transport->context->zmq, ZMQ_PAIR)) &&
           zmq_socket_monitor(transport->socket, name, WATCHED_EVENTS) == 0 &&
           zmq_connect(transport->monitor, name) == 0;
}

bool transport_open(struct client_transport *transport, enum transport_mode mode,
                    struct problem *problem) {
    assert(!transport->socket);
    transport->socket =
        zmq_socket(transport->context->zmq, mode == TRANSPORT_PROBE ? ZMQ_STREAM : ZMQ_DEALER);
    if (!transport->socket || !configure(transport, mode) || !start_monitor(transport))
        problem_set(problem, PROBLEM_TOO_LARGE, "can't open a socket: %s", zmq_strerror(errno));
    else if (zmq_connect(transport->socket, transport->endpoint) != 0)
        problem_set(problem, PROBLEM_INVALID,
                    "endpoint: '%s' is not like ipc://PATH or tcp://HOST:PORT (%s)",
                    transport->endpoint, zmq_strerror(errno));
    else
        return true;
    transport_close(transport);
    return false;
}

void transport_close(struct client_transport *transport) {
    if (transport->monitor) {
        zmq_socket_monitor(transport->socket, NULL, 0); // or an event would block the I/O thread
        zmq_close(transport->monitor);
    }
    if (transport->socket)
        zmq_close(transport->socket);
    transport->socket = transport->monitor = NULL;
    transport->has_sent = false;
    zmq_msg_close(&transport->received);
    zmq_msg_init(&transport->received);
}

enum transport_event transport_check(struct client_transport *transport) {
    uint16_t event; // the front of an event's first frame. Only the first event is ever read
    if (!transport->monitor || zmq_recv(transport->monitor, &event, sizeof event, ZMQ_DONTWAIT) < 0)
        return TRANSPORT_QUIET;
    switch (event) {
    case ZMQ_EVENT_CONNECT_RETRIED:
        return TRANSPORT_UNREACHABLE;
    case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
        return TRANSPORT_HANDSHAKE_CUT;
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        return TRANSPORT_HANDSHAKE_FAILED;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        return TRANSPORT_KEY_REFUSED;
    default:
        return TRANSPORT_DROPPED;
    }
}

bool transport_send(struct client_transport *transport, const void *bytes, size_t size) {
    transport->has_sent = true;
    while (zmq_send(transport->socket, bytes, size, ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

void shared_frame_release(struct shared_frame *frame) {
    if (frame && refcount_release(&frame->owners)) {
        ARRAY_FREE(&frame->bytes);
        free(frame);
    }
}

// Runs on ZeroMQ's I/O thread.
static void release_sent(void *bytes, void *frame) {
    ANNOTATE_ACQUIRE(bytes);
    shared_frame_release(frame);
}

bool transport_send_shared(struct client_transport *transport, struct shared_frame *frame) {
    zmq_msg_t message;
    if (zmq_msg_init_data(&message, frame->bytes.items, frame->bytes.count, release_sent, frame))
        return false;
    refcount_retain(&frame->owners);
    ANNOTATE_RELEASE(frame->bytes.items);
    transport->has_sent = true;
    int sent;
    while ((sent = zmq_msg_send(&message, transport->socket, ZMQ_DONTWAIT)) < 0 && errno == EINTR)
        continue;
    zmq_msg_close(&message);
    return sent >= 0;
}

bool transport_receive(struct client_transport *transport, const void **bytes, size_t *size) {
    while (zmq_msg_recv(&transport->received, transport->socket, ZMQ_DONTWAIT) < 0) {
        if (errno != EINTR) {
            transport->has_sent = false;
            return false;
        }
    }
    *bytes = zmq_msg_data(&transport->received);
    *size = zmq_msg_size(&transport->received);
    ANNOTATE_ACQUIRE(zmq_msg_data(&transport->received));
    return true;
}

static int get_number(void *socket, int option) {
    int value = -1;
    zmq_getsockopt(socket, option, &value, &(size_t){sizeof value});
    return value;
}

int transport_descriptors(const struct client_transport *transport,
                          int descriptors[MAX_TRANSPORT_DESCRIPTORS]) {
    int count = 0;
    if (transport->socket)
        descriptors[count++] = get_number(transport->socket, ZMQ_FD);
    if (transport->monitor)
        descriptors[count++] = get_number(transport->monitor, ZMQ_FD);
    return count;
}

// ZMQ_FD signals edges, and a send can swallow one.
bool transport_may_sleep(struct client_transport *transport) {
    if (transport->has_sent)
        transport->has_sent = get_number(transport->socket, ZMQ_EVENTS) & ZMQ_POLLIN;
    return !transport->has_sent;
}
