// ZeroMQ would reconnect by itself, and hand the frames in its queue to a service that knows none
// of the worlds that they name. So each attempt has a socket of its own, which never reconnects.
#include "client/lib/transport/zeromq.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

#include "client/lib/transport/descriptors.h"
#include "common/wire/endpoint.h"
#include "common/wire/sanitizer.h"

// ZeroMQ can be told not to reconnect, but then it also discards the replies that have arrived.
enum { RECONNECT_NEVER_MS = 1 << 29 };

enum {
    WATCHED_EVENTS = ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED |
                     ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH
};

enum { CONNECTION_DESCRIPTORS = 5 };
enum { KEY_TEXT_SIZE = 41 }; // Z85, with the terminator

struct dealer {
    struct transport_context *context;
    char endpoint[ENDPOINT_SIZE];
    char resolved[ENDPOINT_SIZE];   // the same, with an address in place of a name
    struct lookup *lookup;          // of that name, while it is awaited
    size_t address_turn;            // see lookup_result()
    char server_key[KEY_TEXT_SIZE]; // empty without CURVE
    char public_key[KEY_TEXT_SIZE], secret_key[KEY_TEXT_SIZE];

    void *socket;  // NULL while it is closed
    void *monitor; // tells when the connection ends. One within the process has none
    int frame_descriptor, event_descriptor;
    zmq_msg_t received; // the latest frame
    bool was_used;      // since the socket was last seen to have no input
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

static bool copy_options(struct dealer *dealer, const struct wend_options *options,
                         struct problem *problem) {
    if (transport_context_is_inherited(dealer->context))
        return FAIL(problem, PROBLEM_DENIED, "context: " INHERITED_MESSAGE);
    if (!options->endpoint && !endpoint_default(dealer->endpoint, problem))
        return false;
    if (options->endpoint &&
        snprintf(dealer->endpoint, ENDPOINT_SIZE, "%s", options->endpoint) >= ENDPOINT_SIZE)
        return FAIL(problem, PROBLEM_INVALID, "endpoint: it is over %d bytes", ENDPOINT_SIZE - 1);
    if (!options->server_key && !options->secret_key)
        return true;
    return copy_key(dealer->server_key, options->server_key, "server_key", problem) &&
           copy_key(dealer->secret_key, options->secret_key, "secret_key", problem) &&
           (zmq_curve_public(dealer->public_key, dealer->secret_key) == 0 ||
            FAIL(problem, PROBLEM_UNSUPPORTED, "this libzmq was built without CURVE"));
}

struct dealer *dealer_new(struct transport_context *context, const struct wend_options *options,
                          struct problem *problem) {
    struct dealer *dealer = calloc(1, sizeof *dealer);
    if (dealer)
        dealer->context = context;
    if (!(dealer || FAIL_NO_MEMORY(problem)) || !copy_options(dealer, options, problem)) {
        free(dealer);
        return NULL;
    }
    memcpy(dealer->resolved, dealer->endpoint, ENDPOINT_SIZE);
    dealer->frame_descriptor = dealer->event_descriptor = -1;
    zmq_msg_init(&dealer->received);
    return dealer;
}

void dealer_free(struct dealer *dealer) {
    if (dealer)
        dealer_close(dealer);
    free(dealer);
}

const char *dealer_endpoint(const struct dealer *dealer) {
    return dealer->endpoint;
}

bool dealer_has_keys(const struct dealer *dealer) {
    return dealer->server_key[0];
}

static void drop_lookup(struct dealer *dealer) {
    lookup_release(dealer->lookup);
    dealer->lookup = NULL;
}

enum progress dealer_resolve(struct dealer *dealer, struct problem *problem) {
    if (!endpoint_has_name(dealer->endpoint))
        return PROGRESS_DONE;
    if (!dealer->lookup) {
        dealer->lookup = lookup_start(&dealer->context->resolver, dealer->endpoint, problem);
        return dealer->lookup ? PROGRESS_PAUSED : PROGRESS_FAILED;
    }
    enum progress progress =
        lookup_result(dealer->lookup, dealer->address_turn, dealer->resolved, problem);
    if (progress != PROGRESS_PAUSED)
        drop_lookup(dealer);
    return progress;
}

void dealer_skip_address(struct dealer *dealer) {
    dealer->address_turn++;
}

static bool set_number(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

// -1 for no socket.
static int get_number(void *socket, int option) {
    int value = -1;
    if (socket)
        zmq_getsockopt(socket, option, &value, &(size_t){sizeof value});
    return value;
}

static bool set_key(void *socket, int option, const char key[KEY_TEXT_SIZE]) {
    return !key[0] || zmq_setsockopt(socket, option, key, KEY_TEXT_SIZE) == 0;
}

static bool set_keys(const struct dealer *dealer) {
    return set_key(dealer->socket, ZMQ_CURVE_SERVERKEY, dealer->server_key) &&
           set_key(dealer->socket, ZMQ_CURVE_PUBLICKEY, dealer->public_key) &&
           set_key(dealer->socket, ZMQ_CURVE_SECRETKEY, dealer->secret_key);
}

// The client bounds what is in flight. With no high-water marks on top of that, a send never
// blocks, and replies leave the service even while the game isn't polling.
static bool configure(const struct dealer *dealer, enum transport_mode mode) {
    return set_number(dealer->socket, ZMQ_SNDHWM, 0) && set_number(dealer->socket, ZMQ_RCVHWM, 0) &&
           set_number(dealer->socket, ZMQ_RECONNECT_IVL, RECONNECT_NEVER_MS) &&
           set_number(dealer->socket, ZMQ_IPV6, strchr(dealer->resolved, '[') != NULL) &&
           (mode == TRANSPORT_PROBE ? set_number(dealer->socket, ZMQ_STREAM_NOTIFY, 0)
                                    : set_keys(dealer));
}

static bool start_monitor(struct dealer *dealer) {
    if (endpoint_after_scheme(dealer->endpoint, "inproc:"))
        return true;
    char name[64];
    snprintf(name, sizeof name, "inproc://libwend-monitor-%" PRIuFAST64,
             dealer->context->monitor_count++);
    return (dealer->monitor = zmq_socket(dealer->context->zmq, ZMQ_PAIR)) &&
           zmq_socket_monitor(dealer->socket, name, WATCHED_EVENTS) == 0 &&
           zmq_connect(dealer->monitor, name) == 0;
}

bool dealer_open(struct dealer *dealer, enum transport_mode mode, struct problem *problem) {
    assert(!dealer->socket);
    // libzmq would report a connection that lacks a descriptor as one that found no service.
    if (!descriptors_claim(CONNECTION_DESCRIPTORS, problem))
        return false;
    dealer->socket =
        zmq_socket(dealer->context->zmq, mode == TRANSPORT_PROBE ? ZMQ_STREAM : ZMQ_DEALER);
    bool is_made = dealer->socket && configure(dealer, mode) && start_monitor(dealer);
    descriptors_release();
    dealer->frame_descriptor = get_number(dealer->socket, ZMQ_FD);
    dealer->event_descriptor = get_number(dealer->monitor, ZMQ_FD);
    if (!is_made) // despite the claim, if other threads have just opened their connections
        problem_set(problem, PROBLEM_TOO_LARGE, "can't open a socket: %s%s", zmq_strerror(errno),
                    errno == EMFILE ? ": raise RLIMIT_NOFILE" : "");
    else if (zmq_connect(dealer->socket, dealer->resolved) != 0)
        problem_set(problem, PROBLEM_INVALID,
                    "endpoint: '%s' is not like ipc://PATH or tcp://HOST:PORT (%s)",
                    dealer->endpoint, zmq_strerror(errno));
    else
        return true;
    dealer_close(dealer);
    return false;
}

void dealer_stop_monitor(struct dealer *dealer) {
    if (dealer->monitor) {
        zmq_socket_monitor(dealer->socket, NULL, 0); // or an event would block the I/O thread
        zmq_close(dealer->monitor);
    }
    dealer->monitor = NULL;
    dealer->event_descriptor = -1;
}

void dealer_close(struct dealer *dealer) {
    if (transport_context_is_inherited(dealer->context))
        dealer->socket = dealer->monitor = NULL;
    drop_lookup(dealer);
    dealer_stop_monitor(dealer);
    if (dealer->socket)
        zmq_close(dealer->socket);
    dealer->socket = NULL;
    dealer->frame_descriptor = -1;
    dealer->was_used = false;
    zmq_msg_close(&dealer->received);
    zmq_msg_init(&dealer->received);
}

enum transport_event dealer_check(struct dealer *dealer) {
    uint16_t event; // the front of an event's first frame. Only the first event is ever read
    if (!dealer->monitor || zmq_recv(dealer->monitor, &event, sizeof event, ZMQ_DONTWAIT) < 0)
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

bool dealer_send(struct dealer *dealer, const void *bytes, size_t size) {
    dealer->was_used = true;
    while (zmq_send(dealer->socket, bytes, size, ZMQ_DONTWAIT) < 0)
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

bool dealer_send_shared(struct dealer *dealer, struct shared_frame *frame) {
    zmq_msg_t message;
    if (zmq_msg_init_data(&message, frame->bytes.items, frame->bytes.count, release_sent, frame))
        return false;
    refcount_retain(&frame->owners);
    ANNOTATE_RELEASE(frame->bytes.items);
    dealer->was_used = true;
    int sent;
    while ((sent = zmq_msg_send(&message, dealer->socket, ZMQ_DONTWAIT)) < 0 && errno == EINTR)
        continue;
    zmq_msg_close(&message);
    return sent >= 0;
}

bool dealer_receive(struct dealer *dealer, const void **bytes, size_t *size) {
    while (zmq_msg_recv(&dealer->received, dealer->socket, ZMQ_DONTWAIT) < 0) {
        if (errno != EINTR) {
            dealer->was_used = false;
            return false;
        }
    }
    dealer->was_used = true;
    *bytes = zmq_msg_data(&dealer->received);
    *size = zmq_msg_size(&dealer->received);
    ANNOTATE_ACQUIRE(zmq_msg_data(&dealer->received));
    return true;
}

int dealer_frame_descriptor(const struct dealer *dealer) {
    return dealer->frame_descriptor;
}

int dealer_event_descriptor(const struct dealer *dealer) {
    return dealer->event_descriptor;
}

// ZMQ_FD signals edges, and any use of the socket can swallow one.
bool dealer_has_unsignalled_frame(struct dealer *dealer) {
    if (dealer->was_used)
        dealer->was_used = get_number(dealer->socket, ZMQ_EVENTS) & ZMQ_POLLIN;
    return dealer->was_used;
}
