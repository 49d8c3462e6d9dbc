#include "service/transport/zeromq/peer_table.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/keys/key_file.h"
#include "service/transport/zeromq/listen.h"
#include "service/transport/zeromq/socket.h"

// So that a storm of handshakes leaves time for requests.
enum { HANDSHAKES_PER_ROUND = 64 };

// The parts of a ZAP request (ZeroMQ RFC 27).
enum { ZAP_VERSION, ZAP_ID, ZAP_DOMAIN, ZAP_ADDRESS, ZAP_ROUTING_ID, ZAP_MECHANISM, ZAP_KEY };
enum { ZAP_PARTS = ZAP_KEY + 1, KEY_BYTES = 32 };

enum slot_state { SLOT_FREE, SLOT_OPEN, SLOT_CLOSING };

// What is known of one descriptor.
struct slot {
    enum slot_state state;
    uint64_t first_serial; // a message with a lower one is from an earlier holder of the number
    struct peer *peer;
};

struct peer_table {
    struct peer_table_options options;
    void *monitor, *zap;
    struct keys allowed;
    struct {
        ARRAY_OF(struct slot);
    } slots; // by descriptor
    struct {
        ARRAY_OF(int);
    } to_close;
    int64_t open_slots;
    uint64_t next_serial;
    bool has_handshakes;
};

static bool open_monitor(struct peer_table *table) {
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "inproc://wend-monitor-%p", (void *)table);
    int events = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
    return (table->monitor = zmq_socket(table->options.zmq, ZMQ_PAIR)) &&
           socket_set(table->monitor, ZMQ_RCVHWM, 1) && socket_set(table->monitor, ZMQ_LINGER, 0) &&
           zmq_socket_monitor(table->options.router, endpoint, events) == 0 &&
           zmq_connect(table->monitor, endpoint) == 0;
}

static bool open_zap(struct peer_table *table) {
    return (table->zap = zmq_socket(table->options.zmq, ZMQ_REP)) &&
           socket_set(table->zap, ZMQ_LINGER, 0) &&
           zmq_bind(table->zap, "inproc://zeromq.zap.01") == 0;
}

struct peer_table *peer_table_new(const struct peer_table_options *options,
                                  struct problem *problem) {
    struct peer_table *table = calloc(1, sizeof *table);
    if (!table) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    table->options = *options;
    table->has_handshakes = true; // a socket signals nothing until it has been found empty
    const char *keys = options->settings->client_keys;
    if ((!keys || key_file_read_list(keys, &table->allowed, problem)) &&
        ((open_zap(table) && open_monitor(table)) || FAIL_ZMQ(problem, "can't watch connections")))
        return table;
    peer_table_stop_watching(table);
    peer_table_free(table);
    return NULL;
}

void peer_table_free(struct peer_table *table) {
    if (!table)
        return;
    if (table->monitor)
        zmq_close(table->monitor);
    if (table->zap)
        zmq_close(table->zap);
    ARRAY_FREE(&table->allowed);
    ARRAY_FREE(&table->slots);
    ARRAY_FREE(&table->to_close);
    free(table);
}

void peer_table_descriptors(const struct peer_table *table, struct pollfd *descriptors) {
    descriptors[0] = (struct pollfd){socket_descriptor(table->monitor), POLLIN, 0};
    descriptors[1] = (struct pollfd){socket_descriptor(table->zap), POLLIN, 0};
}

void peer_table_reload_keys(struct peer_table *table) {
    const char *path = table->options.settings->client_keys;
    struct problem problem;
    struct keys keys = {0};
    if (path && key_file_read_list(path, &keys, &problem)) {
        ARRAY_FREE(&table->allowed);
        table->allowed = keys;
        log_unlimited(table->options.log, LOG_INFO, "allowing %zu client keys", keys.count);
    } else if (path) {
        ARRAY_FREE(&keys);
        log_unlimited(table->options.log, LOG_ERROR, "keeping the old keys: %s", problem.message);
    }
}

static struct slot *find_slot(struct peer_table *table, int descriptor) {
    return (size_t)descriptor < table->slots.count ? &table->slots.items[descriptor] : NULL;
}

void peer_table_hang_up(struct peer_table *table, int descriptor) {
    struct slot *slot = find_slot(table, descriptor);
    if (!slot || slot->state != SLOT_OPEN)
        return;
    *slot = (struct slot){.state = SLOT_CLOSING};
    assert(table->open_slots > 0);
    table->open_slots--;
    if (!ARRAY_PUSH(&table->to_close, descriptor))
        log_write(table->options.log, LOG_ERROR, "out of memory: a connection is left unanswered");
}

static void note_departure(struct peer_table *table, int descriptor) {
    struct slot *slot = find_slot(table, descriptor);
    if (!slot)
        return;
    struct peer *peer = slot->peer;
    table->open_slots -= slot->state == SLOT_OPEN;
    *slot = (struct slot){.state = SLOT_FREE};
    if (peer)
        table->options.on_departure(peer);
}

static void note_arrival(struct peer_table *table, int descriptor) {
    while (table->slots.count <= (size_t)descriptor)
        if (!ARRAY_PUSH(&table->slots, (struct slot){.state = SLOT_FREE}))
            return;
    note_departure(table, descriptor);
    table->slots.items[descriptor] = (struct slot){SLOT_OPEN, table->next_serial, NULL};
    if (++table->open_slots > table->options.most_peers) {
        log_write(table->options.log, LOG_WARNING,
                  "closed a new connection: the limit of %" PRId64 " is reached",
                  table->options.most_peers);
        peer_table_hang_up(table, descriptor);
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
static bool read_event(struct peer_table *table, uint16_t *event, int32_t *value) {
    zmq_msg_t part;
    if (socket_receive(table->monitor, &part, 1) == 0)
        return false;
    memcpy(event, zmq_msg_data(&part), sizeof *event);
    memcpy(value, (char *)zmq_msg_data(&part) + sizeof *event, sizeof *value);
    zmq_msg_close(&part);
    return true;
}

static void follow_monitor(struct peer_table *table) {
    uint16_t event;
    int32_t value;
    while (read_event(table, &event, &value)) {
        if (event == ZMQ_EVENT_ACCEPTED)
            note_arrival(table, value);
        else if (event == ZMQ_EVENT_DISCONNECTED)
            note_departure(table, value);
        else
            log_write(table->options.log, LOG_WARNING, "a handshake failed: %s",
                      describe_failure(value));
    }
}

void peer_table_stop_watching(struct peer_table *table) {
    uint16_t event;
    int32_t value;
    if (!table)
        return;
    while (table->monitor && read_event(table, &event, &value))
        continue; // libzmq's thread may be waiting to report, with the lock that is needed next
    zmq_socket_monitor(table->options.router, NULL, 0);
}

// The descriptor is libzmq's, which may close it and reuse its number at any moment. But it reports
// that first. So a copy is the right socket if the monitor has said nothing since it was made.
static void close_slots(struct peer_table *table) {
    while (table->to_close.count) {
        int descriptor = table->to_close.items[--table->to_close.count];
        int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        size_t others = table->to_close.count;
        follow_monitor(table);
        bool was_reused = false;
        for (size_t i = others; i < table->to_close.count; i++)
            was_reused |= table->to_close.items[i] == descriptor;
        if (find_slot(table, descriptor)->state == SLOT_CLOSING && !was_reused)
            shutdown(copy >= 0 ? copy : descriptor, SHUT_RDWR);
        if (copy >= 0)
            close(copy);
    }
}

static bool part_is(zmq_msg_t *part, const char *word) {
    return text_is(zmq_msg_data(part), zmq_msg_size(part), word);
}

static bool is_allowed(const struct peer_table *table, zmq_msg_t *request, size_t parts) {
    if (!table->options.settings->client_keys || part_is(&request[ZAP_DOMAIN], LOCAL_DOMAIN))
        return true;
    struct key key = {"(none)"};
    if (parts == ZAP_PARTS && zmq_msg_size(&request[ZAP_KEY]) == KEY_BYTES)
        zmq_z85_encode(key.text, zmq_msg_data(&request[ZAP_KEY]), KEY_BYTES);
    for (size_t i = 0; i < table->allowed.count; i++)
        if (strcmp(key.text, table->allowed.items[i].text) == 0)
            return true;
    log_write(table->options.log, LOG_WARNING, "refused %.*s: its key %s is not in --client-keys",
              (int)zmq_msg_size(&request[ZAP_ADDRESS]), (char *)zmq_msg_data(&request[ZAP_ADDRESS]),
              key.text);
    return false;
}

// False when no handshake waits.
static bool answer_handshake(struct peer_table *table) {
    zmq_msg_t request[ZAP_PARTS];
    size_t parts = socket_receive(table->zap, request, ZAP_PARTS);
    if (parts == 0)
        return false;
    follow_monitor(table); // its arrival was reported before it asked
    bool allowed = parts > ZAP_MECHANISM && is_allowed(table, request, parts);
    bool is_local = allowed && part_is(&request[ZAP_DOMAIN], LOCAL_DOMAIN);
    char user[32];
    snprintf(user, sizeof user, "%c%" PRIu64, is_local ? 'L' : 'R', table->next_serial++);
    const char *verdict[] = {allowed ? "200" : "400", "", user, ""}; // code, text, user, metadata
    for (size_t i = ZAP_VERSION; i <= ZAP_ID && i < parts; i++)
        zmq_msg_send(&request[i], table->zap, ZMQ_DONTWAIT | ZMQ_SNDMORE);
    for (size_t i = 0; i < COUNT_OF(verdict); i++)
        socket_send_part(table->zap, verdict[i], strlen(verdict[i]), i + 1 < COUNT_OF(verdict));
    parts_close(request, parts, ZAP_PARTS);
    return true;
}

void peer_table_serve(struct peer_table *table) {
    follow_monitor(table);
    close_slots(table);
    table->has_handshakes = true;
    for (int i = 0; i < HANDSHAKES_PER_ROUND && table->has_handshakes; i++) {
        table->has_handshakes = answer_handshake(table);
        close_slots(table);
    }
}

bool peer_table_has_work(const struct peer_table *table) {
    return table->has_handshakes || table->to_close.count > 0;
}

bool peer_table_identify(struct peer_table *table, const zmq_msg_t *message,
                         struct sender *sender) {
    *sender = (struct sender){.descriptor = zmq_msg_get(message, ZMQ_SRCFD), .is_local = true};
    const char *user = zmq_msg_gets(message, "User-Id");
    if (sender->descriptor < 0 && !user)
        return true;
    struct slot *slot = find_slot(table, sender->descriptor);
    if (!slot || slot->state != SLOT_OPEN || !user ||
        strtoull(user + 1, NULL, 10) < slot->first_serial)
        return false;
    sender->is_local = user[0] == 'L';
    sender->peer = &slot->peer;
    return true;
}
