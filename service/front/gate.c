#include "service/front/gate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/keys/key_file.h"
#include "service/front/listen.h"
#include "service/front/socket.h"

// libzmq aborts if it runs out of descriptors, and it can accept about 1,000 peers before it has to
// wait for the monitor's reader. This many are kept for those and for the rest of the process.
enum { SPARE_DESCRIPTORS = 2048 };

// So that a storm of handshakes leaves time for requests.
enum { HANDSHAKES_PER_TURN = 64 };

// The parts of a ZAP request (ZeroMQ RFC 27).
enum { ZAP_VERSION, ZAP_ID, ZAP_DOMAIN, ZAP_ADDRESS, ZAP_ROUTING_ID, ZAP_MECHANISM, ZAP_KEY };
enum { ZAP_PARTS = ZAP_KEY + 1, KEY_BYTES = 32 };

enum seat_state { SEAT_FREE, SEAT_OPEN, SEAT_CLOSING };

// What is known of one descriptor.
struct seat {
    enum seat_state state;
    uint64_t first_serial; // a message with a lower one is from an earlier holder of the number
    void *occupant;
};

struct gate {
    struct gate_options options;
    void *monitor, *zap;
    struct keys allowed;
    struct {
        ARRAY_OF(struct seat);
    } seats; // by descriptor
    struct {
        ARRAY_OF(int);
    } to_close;
    int64_t open_seats;
    uint64_t next_serial;
    bool has_handshakes;
};

int64_t gate_capacity(const struct settings *settings, struct log *log) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t wanted = MIN((rlim_t)settings->connections + SPARE_DESCRIPTORS, limit.rlim_max);
    if (wanted > limit.rlim_cur &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, limit.rlim_max}) == 0)
        limit.rlim_cur = wanted;
    int64_t descriptors = (int64_t)MIN(limit.rlim_cur, wanted);
    int64_t room = descriptors - MIN(descriptors / 2, SPARE_DESCRIPTORS);
    if (room < settings->connections)
        log_write(log, LOG_WARNING,
                  "the limit of %" PRId64 " descriptors allows only %" PRId64 " connections",
                  descriptors, room);
    return MIN(room, settings->connections);
}

static bool open_monitor(struct gate *gate) {
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "inproc://wend-monitor-%p", (void *)gate);
    int events = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
    return (gate->monitor = zmq_socket(gate->options.zmq, ZMQ_PAIR)) &&
           socket_set(gate->monitor, ZMQ_RCVHWM, 1) && socket_set(gate->monitor, ZMQ_LINGER, 0) &&
           zmq_socket_monitor(gate->options.router, endpoint, events) == 0 &&
           zmq_connect(gate->monitor, endpoint) == 0;
}

static bool open_zap(struct gate *gate) {
    return (gate->zap = zmq_socket(gate->options.zmq, ZMQ_REP)) &&
           socket_set(gate->zap, ZMQ_LINGER, 0) &&
           zmq_bind(gate->zap, "inproc://zeromq.zap.01") == 0;
}

struct gate *gate_new(const struct gate_options *options, struct problem *problem) {
    struct gate *gate = calloc(1, sizeof *gate);
    if (!gate) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    gate->options = *options;
    gate->has_handshakes = true; // a socket signals nothing until it has been found empty
    const char *keys = options->settings->client_keys;
    if ((!keys || key_file_read_list(keys, &gate->allowed, problem)) &&
        ((open_zap(gate) && open_monitor(gate)) || FAIL_ZMQ(problem, "can't watch connections")))
        return gate;
    gate_stop_watching(gate);
    gate_free(gate);
    return NULL;
}

void gate_free(struct gate *gate) {
    if (!gate)
        return;
    if (gate->monitor)
        zmq_close(gate->monitor);
    if (gate->zap)
        zmq_close(gate->zap);
    ARRAY_FREE(&gate->allowed);
    ARRAY_FREE(&gate->seats);
    ARRAY_FREE(&gate->to_close);
    free(gate);
}

void gate_descriptors(const struct gate *gate, struct pollfd descriptors[GATE_DESCRIPTORS]) {
    descriptors[0] = (struct pollfd){socket_descriptor(gate->monitor), POLLIN, 0};
    descriptors[1] = (struct pollfd){socket_descriptor(gate->zap), POLLIN, 0};
}

void gate_reload_keys(struct gate *gate) {
    const char *path = gate->options.settings->client_keys;
    struct problem problem;
    struct keys keys = {0};
    if (path && key_file_read_list(path, &keys, &problem)) {
        ARRAY_FREE(&gate->allowed);
        gate->allowed = keys;
        log_unlimited(gate->options.log, LOG_INFO, "allowing %zu client keys", keys.count);
    } else if (path) {
        ARRAY_FREE(&keys);
        log_unlimited(gate->options.log, LOG_ERROR, "keeping the old keys: %s", problem.message);
    }
}

static struct seat *find_seat(struct gate *gate, int descriptor) {
    return (size_t)descriptor < gate->seats.count ? &gate->seats.items[descriptor] : NULL;
}

void gate_hang_up(struct gate *gate, int descriptor) {
    struct seat *seat = find_seat(gate, descriptor);
    if (!seat || seat->state != SEAT_OPEN)
        return;
    *seat = (struct seat){.state = SEAT_CLOSING};
    gate->open_seats--;
    if (!ARRAY_PUSH(&gate->to_close, descriptor))
        log_write(gate->options.log, LOG_ERROR, "out of memory: a connection is left unanswered");
}

static void note_departure(struct gate *gate, int descriptor) {
    struct seat *seat = find_seat(gate, descriptor);
    if (!seat)
        return;
    void *occupant = seat->occupant;
    gate->open_seats -= seat->state == SEAT_OPEN;
    *seat = (struct seat){.state = SEAT_FREE};
    if (occupant)
        gate->options.on_departure(occupant);
}

static void note_arrival(struct gate *gate, int descriptor) {
    while (gate->seats.count <= (size_t)descriptor)
        if (!ARRAY_PUSH(&gate->seats, (struct seat){.state = SEAT_FREE}))
            return;
    note_departure(gate, descriptor);
    gate->seats.items[descriptor] = (struct seat){SEAT_OPEN, gate->next_serial, NULL};
    if (++gate->open_seats > gate->options.most_peers) {
        log_write(gate->options.log, LOG_WARNING,
                  "closed a new connection: the limit of %" PRId64 " is reached",
                  gate->options.most_peers);
        gate_hang_up(gate, descriptor);
    }
}

static const char *describe_failure(int32_t error) {
    if (error == ZMQ_PROTOCOL_ERROR_ZMTP_CRYPTOGRAPHIC)
        return "the client has a wrong server key";
    if (error == ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH)
        return "only one side uses CURVE";
    return "the peer broke ZeroMQ's protocol";
}

// False when there is none.
static bool read_event(struct gate *gate, uint16_t *event, int32_t *value) {
    zmq_msg_t part;
    if (socket_receive(gate->monitor, &part, 1) == 0)
        return false;
    memcpy(event, zmq_msg_data(&part), sizeof *event);
    memcpy(value, (char *)zmq_msg_data(&part) + sizeof *event, sizeof *value);
    zmq_msg_close(&part);
    return true;
}

static void follow_monitor(struct gate *gate) {
    uint16_t event;
    int32_t value;
    while (read_event(gate, &event, &value)) {
        if (event == ZMQ_EVENT_ACCEPTED)
            note_arrival(gate, value);
        else if (event == ZMQ_EVENT_DISCONNECTED)
            note_departure(gate, value);
        else
            log_write(gate->options.log, LOG_WARNING, "a handshake failed: %s",
                      describe_failure(value));
    }
}

void gate_stop_watching(struct gate *gate) {
    uint16_t event;
    int32_t value;
    if (!gate)
        return;
    while (gate->monitor && read_event(gate, &event, &value))
        continue; // libzmq's thread may be waiting to report, with the lock that is needed next
    zmq_socket_monitor(gate->options.router, NULL, 0);
}

// The descriptor is libzmq's, which may close it and reuse its number at any moment. But it reports
// that first. So a copy is the right socket if the monitor has said nothing since it was made.
static void close_seats(struct gate *gate) {
    while (gate->to_close.count) {
        int descriptor = gate->to_close.items[--gate->to_close.count];
        int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        size_t others = gate->to_close.count;
        follow_monitor(gate);
        bool was_reused = false;
        for (size_t i = others; i < gate->to_close.count; i++)
            was_reused |= gate->to_close.items[i] == descriptor;
        if (find_seat(gate, descriptor)->state == SEAT_CLOSING && !was_reused)
            shutdown(copy >= 0 ? copy : descriptor, SHUT_RDWR);
        if (copy >= 0)
            close(copy);
    }
}

static bool part_is(zmq_msg_t *part, const char *word) {
    return text_is(zmq_msg_data(part), zmq_msg_size(part), word);
}

static bool is_allowed(const struct gate *gate, zmq_msg_t *request, size_t parts) {
    if (!gate->options.settings->client_keys || part_is(&request[ZAP_DOMAIN], LOCAL_DOMAIN))
        return true;
    struct key key = {"(none)"};
    if (parts == ZAP_PARTS && zmq_msg_size(&request[ZAP_KEY]) == KEY_BYTES)
        zmq_z85_encode(key.text, zmq_msg_data(&request[ZAP_KEY]), KEY_BYTES);
    for (size_t i = 0; i < gate->allowed.count; i++)
        if (strcmp(key.text, gate->allowed.items[i].text) == 0)
            return true;
    log_write(gate->options.log, LOG_WARNING, "refused %.*s: its key %s is not in --client-keys",
              (int)zmq_msg_size(&request[ZAP_ADDRESS]), (char *)zmq_msg_data(&request[ZAP_ADDRESS]),
              key.text);
    return false;
}

// False when no handshake waits.
static bool answer_handshake(struct gate *gate) {
    zmq_msg_t request[ZAP_PARTS];
    size_t parts = socket_receive(gate->zap, request, ZAP_PARTS);
    if (parts == 0)
        return false;
    follow_monitor(gate); // its arrival was reported before it asked
    bool allowed = parts > ZAP_MECHANISM && is_allowed(gate, request, parts);
    bool is_local = allowed && part_is(&request[ZAP_DOMAIN], LOCAL_DOMAIN);
    char user[32];
    snprintf(user, sizeof user, "%c%" PRIu64, is_local ? 'L' : 'R', gate->next_serial++);
    const char *verdict[] = {allowed ? "200" : "400", "", user, ""}; // code, text, user, metadata
    for (size_t i = ZAP_VERSION; i <= ZAP_ID && i < parts; i++)
        zmq_msg_send(&request[i], gate->zap, ZMQ_DONTWAIT | ZMQ_SNDMORE);
    for (size_t i = 0; i < COUNT_OF(verdict); i++)
        socket_send_part(gate->zap, verdict[i], strlen(verdict[i]), i + 1 < COUNT_OF(verdict));
    parts_close(request, parts, ZAP_PARTS);
    return true;
}

void gate_serve(struct gate *gate) {
    follow_monitor(gate);
    close_seats(gate);
    gate->has_handshakes = true;
    for (int i = 0; i < HANDSHAKES_PER_TURN && gate->has_handshakes; i++) {
        gate->has_handshakes = answer_handshake(gate);
        close_seats(gate);
    }
}

bool gate_has_work(const struct gate *gate) {
    return gate->has_handshakes || gate->to_close.count > 0;
}

bool gate_identify(struct gate *gate, const zmq_msg_t *message, struct peer *peer) {
    *peer = (struct peer){.descriptor = zmq_msg_get(message, ZMQ_SRCFD), .is_local = true};
    const char *user = zmq_msg_gets(message, "User-Id");
    if (peer->descriptor < 0 && !user)
        return true;
    struct seat *seat = find_seat(gate, peer->descriptor);
    if (!seat || seat->state != SEAT_OPEN || !user ||
        strtoull(user + 1, NULL, 10) < seat->first_serial)
        return false;
    peer->is_local = user[0] == 'L';
    peer->occupant = &seat->occupant;
    return true;
}
