#include "service/transport/zeromq/zeromq.h"

#include <assert.h>
#include <stdio.h>

#include "common/base/bits.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/hash_table.h"
#include "service/transport/zeromq/peer_table.h"
#include "service/transport/zeromq/socket.h"

enum {
    MESSAGES_PER_ROUND = 256,
    MOST_PARTS = 4, // the routing id, a REQ socket's number and empty part, and the frame
    REQ_NUMBER_BYTES = 4,

    PING_MS = 5000,  // between looks for departed peers in this process
    FLUSH_MS = 2000, // that the last replies get to leave

    FRAMES_PER_PEER = 64, // that libzmq holds for us before it stops reading from a peer
    HANDSHAKE_MS = 10000,

    // libzmq counts CURVE's 33 bytes toward its limit on frames, and cuts a peer off for that limit
    // without telling us why. So its limit is this far above the one that the receiver enforces.
    FRAME_SLACK_BYTES = 64 << 10,

    // A TCP peer has vanished once it has acknowledged nothing for this long: neither replies nor,
    // where there are none, keep-alives. Its kernel does that, however busy the game is.
    UNACKNOWLEDGED_MS = 25000,
    KEEPALIVE_IDLE_S = 10,
    KEEPALIVE_INTERVAL_S = 5,
};

// Places among the transport's descriptors.
enum { OF_SOCKET, OF_PEER_TABLE };

static_assert(OF_PEER_TABLE + PEER_TABLE_DESCRIPTORS <= INNER_DESCRIPTORS, "they fit");
static_assert((int)REQ_NUMBER_BYTES <= MAX_ENVELOPE_BYTES, "it fits");

struct zeromq {
    struct transport transport;
    void *socket;
    bool is_empty; // a receive has failed since the socket was last used, so it is safe to wait
    char inproc_endpoint[64];
    struct listeners listeners;

    struct peer_table *remote;    // NULL if only peers in this process can connect
    struct hash_table in_process; // by routing id
    int64_t ping_ns;              // when those are next due to be pinged
    atomic_bool wants_keys;
};

struct zeromq_peer {
    struct peer peer;
    int descriptor; // -1 for one in this process
    struct hash_node in_process;
    uint32_t silent_looks; // for departed peers, since this one last sent a frame
    char address[64];
    size_t id_size;
    char routing_id[];
};

struct received_frame {
    struct request_frame frame;
    zmq_msg_t message;
};

static struct zeromq *zeromq_of(struct transport *transport) {
    return CONTAINER_OF(transport, struct zeromq, transport);
}

static struct zeromq_peer *zeromq_peer_of(struct peer *peer) {
    return CONTAINER_OF(peer, struct zeromq_peer, peer);
}

static void close_peer(struct peer *peer) {
    struct zeromq *zeromq = zeromq_of(peer->transport);
    struct zeromq_peer *own = zeromq_peer_of(peer);
    if (peer->is_in_process)
        hash_table_remove(&zeromq->in_process, &own->in_process);
    else
        peer_table_hang_up(zeromq->remote, own->descriptor);
    free(own);
}

static void report_departure(struct peer *peer) {
    struct receiver *receiver = peer->transport->receiver;
    receiver->on_departure(receiver, peer);
}

// Sending.

// Addresses a message to the peer. False if it has gone.
static bool send_address(struct zeromq *zeromq, const struct zeromq_peer *peer) {
    zeromq->is_empty = false;
    return socket_send_part(zeromq->socket, peer->routing_id, peer->id_size, true);
}

// libzmq calls it, on any thread, once the frame has left for the peer or been thrown away.
static void forget_reply(void *bytes, void *frame) {
    ANNOTATE_ACQUIRE(bytes);
    reply_frame_free(frame);
}

static bool send_reply(struct peer *peer, struct reply_frame *frame,
                       const struct envelope *envelope) {
    struct zeromq *zeromq = zeromq_of(peer->transport);
    zmq_msg_t message;
    if (zmq_msg_init_data(&message, frame->bytes, frame->size, forget_reply, frame) != 0) {
        reply_frame_free(frame);
        return false;
    }
    ANNOTATE_RELEASE(frame->bytes);
    bool is_there = send_address(zeromq, zeromq_peer_of(peer));
    if (is_there) {
        if (envelope && envelope->size)
            socket_send_part(zeromq->socket, envelope->bytes, envelope->size, true);
        if (envelope)
            socket_send_part(zeromq->socket, "", 0, true);
        zmq_msg_send(&message, zeromq->socket, ZMQ_DONTWAIT);
    }
    zmq_msg_close(&message);
    return is_there;
}

// Only a send can tell that a peer in this process has gone, so each gets an empty frame. One that
// stays silent may not be reading those either, and so gets them ever more seldom.
static void ping_in_process(struct zeromq *zeromq) {
    struct hash_table *table = &zeromq->in_process;
    for (struct hash_node *node = hash_table_next(table, NULL), *next; node; node = next) {
        next = hash_table_next(table, node);
        struct zeromq_peer *peer = CONTAINER_OF(node, struct zeromq_peer, in_process);
        if (count_bits(++peer->silent_looks) != 1)
            continue;
        if (send_address(zeromq, peer))
            socket_send_part(zeromq->socket, "", 0, false);
        else
            report_departure(&peer->peer);
    }
}

// Receiving.

// libzmq gives a TCP peer's IP address, and that of an ipc peer with ":UID:GID:PID" after it.
static void set_address(struct zeromq_peer *peer, const char *address) {
    const char *pid = address && peer->peer.is_local ? strrchr(address, ':') : NULL;
    if (peer->peer.is_in_process)
        address = "this process";
    snprintf(peer->address, sizeof peer->address, "%s%s", pid ? "pid " : "",
             pid       ? pid + 1
             : address ? address
                       : "unknown");
    make_printable(peer->address);
    peer->peer.address = peer->address;
}

static struct zeromq_peer *new_peer(struct zeromq *zeromq, zmq_msg_t *routing_id,
                                    const struct sender *sender) {
    size_t id_size = zmq_msg_size(routing_id);
    struct zeromq_peer *peer = malloc(sizeof *peer + id_size);
    if (!peer)
        return NULL;
    *peer = (struct zeromq_peer){.peer = {.transport = &zeromq->transport,
                                          .is_local = sender->is_local,
                                          .is_in_process = !sender->peer},
                                 .descriptor = sender->descriptor,
                                 .id_size = id_size};
    memcpy(peer->routing_id, zmq_msg_data(routing_id), id_size);
    set_address(peer, sender->address);
    return peer;
}

static struct peer *in_process_peer(struct zeromq *zeromq, zmq_msg_t *routing_id,
                                    const struct sender *sender) {
    size_t size = zmq_msg_size(routing_id);
    uint64_t hash = hash_bytes(zmq_msg_data(routing_id), size).low;
    for (struct hash_node *node = hash_table_find(&zeromq->in_process, hash); node;
         node = hash_table_find_next(node)) {
        struct zeromq_peer *known = CONTAINER_OF(node, struct zeromq_peer, in_process);
        if (known->id_size == size &&
            memcmp(known->routing_id, zmq_msg_data(routing_id), size) == 0)
            return &known->peer;
    }
    struct zeromq_peer *peer = new_peer(zeromq, routing_id, sender);
    if (peer && hash_table_add(&zeromq->in_process, &peer->in_process, hash))
        return &peer->peer;
    free(peer);
    return NULL;
}

// The sender of a message, new if need be. NULL if the message is to be dropped.
static struct peer *find_peer(struct zeromq *zeromq, zmq_msg_t *routing_id,
                              const zmq_msg_t *message) {
    struct sender sender = {.descriptor = -1, .is_local = true};
    if (zeromq->remote && !peer_table_identify(zeromq->remote, message, &sender))
        return NULL;
    if (!sender.peer)
        return in_process_peer(zeromq, routing_id, &sender);
    if (!*sender.peer) {
        sender.address = zmq_msg_gets(message, "Peer-Address");
        struct zeromq_peer *peer = new_peer(zeromq, routing_id, &sender);
        if (peer)
            *sender.peer = &peer->peer;
        else
            peer_table_hang_up(zeromq->remote, sender.descriptor);
    }
    return *sender.peer;
}

// A REQ socket puts an empty part in front of its frame, and maybe a number in front of that.
// Returns which of the parts is the frame.
static size_t read_envelope(zmq_msg_t *parts, size_t count, struct envelope *envelope) {
    if (count > 2 && zmq_msg_size(&parts[1]) == 0) {
        *envelope = (struct envelope){.wants_one_frame = true};
        return 2;
    }
    if (count > 3 && zmq_msg_size(&parts[1]) == REQ_NUMBER_BYTES && zmq_msg_size(&parts[2]) == 0) {
        *envelope = (struct envelope){.wants_one_frame = true, .size = REQ_NUMBER_BYTES};
        memcpy(envelope->bytes, zmq_msg_data(&parts[1]), REQ_NUMBER_BYTES);
        return 3;
    }
    return 1;
}

static void destroy_frame(struct request_frame *frame) {
    struct received_frame *received = CONTAINER_OF(frame, struct received_frame, frame);
    zmq_msg_close(&received->message);
    free(received);
}

static void hand_over(struct peer *peer, zmq_msg_t *parts, size_t count, int64_t now) {
    struct received_frame *received = malloc(sizeof *received);
    if (!received) {
        report_departure(peer); // as a request would go unanswered
        return;
    }
    struct arrival arrival = {.frame = &received->frame, .time_ns = now};
    size_t place = read_envelope(parts, count, &arrival.envelope);
    zmq_msg_init(&received->message);
    if (count > place + 1)
        arrival.fault = "a message must be one frame, and this has more";
    else
        zmq_msg_move(&received->message, &parts[place]);
    received->frame = (struct request_frame){zmq_msg_data(&received->message),
                                             zmq_msg_size(&received->message), 1, destroy_frame};
    struct receiver *receiver = peer->transport->receiver;
    receiver->on_frame(receiver, peer, &arrival);
}

static void receive(struct zeromq *zeromq, int64_t now) {
    struct receiver *receiver = zeromq->transport.receiver;
    zeromq->is_empty = false;
    for (int i = 0; i < MESSAGES_PER_ROUND && receiver->has_room(receiver); i++) {
        zmq_msg_t parts[MOST_PARTS];
        size_t count = socket_receive(zeromq->socket, parts, MOST_PARTS);
        zeromq->is_empty = count == 0;
        if (zeromq->is_empty)
            return;
        struct peer *peer = count > 1 ? find_peer(zeromq, &parts[0], &parts[1]) : NULL;
        if (peer) {
            zeromq_peer_of(peer)->silent_looks = 0;
            hand_over(peer, parts, count, now);
        }
        parts_close(parts, count, MOST_PARTS);
    }
}

static void serve(struct transport *transport, int64_t now) {
    struct zeromq *zeromq = zeromq_of(transport);
    const struct pollfd *polled = transport->descriptors;
    // The socket goes first, as only a receive makes it free a departed peer's routing id.
    if (polled[OF_SOCKET].revents || !zeromq->is_empty)
        receive(zeromq, now);
    if (now >= zeromq->ping_ns) {
        ping_in_process(zeromq);
        zeromq->ping_ns = NEVER_NS;
    }
    if (!zeromq->remote)
        return;
    if (zeromq->wants_keys && atomic_exchange(&zeromq->wants_keys, false))
        peer_table_reload_keys(zeromq->remote);
    if (polled[OF_PEER_TABLE].revents || polled[OF_PEER_TABLE + 1].revents ||
        peer_table_has_work(zeromq->remote))
        peer_table_serve(zeromq->remote);
}

// The socket signals edges, and a send may have taken the signal of a frame that waits.
static int64_t prepare_to_wait(struct transport *transport, int64_t now) {
    struct zeromq *zeromq = zeromq_of(transport);
    if (!zeromq->is_empty)
        receive(zeromq, now);
    if (zeromq->ping_ns == NEVER_NS && zeromq->in_process.count)
        zeromq->ping_ns = now + PING_MS * NS_PER_MS;
    bool has_work = !zeromq->is_empty || (zeromq->remote && peer_table_has_work(zeromq->remote));
    return has_work ? 0 : zeromq->ping_ns;
}

// Opening and closing.

static bool open_socket(struct zeromq *zeromq, const struct zeromq_options *options,
                        struct problem *problem) {
    static const int OPTIONS[][2] = {
        {ZMQ_ROUTER_MANDATORY, 1},
        {ZMQ_SNDHWM, 0}, // a high-water mark would drop replies; the front end counts them instead
        {ZMQ_RCVHWM, FRAMES_PER_PEER},
        {ZMQ_LINGER, FLUSH_MS},
        {ZMQ_BACKLOG, 4096},
        {ZMQ_HANDSHAKE_IVL, HANDSHAKE_MS},
        {ZMQ_TCP_MAXRT, UNACKNOWLEDGED_MS},
        {ZMQ_TCP_KEEPALIVE, 1},
        {ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_S},
        {ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_INTERVAL_S},
    };
    void *socket = zeromq->socket = zmq_socket(options->zmq, ZMQ_ROUTER);
    int64_t frame_bytes = options->settings->frame_bytes + FRAME_SLACK_BYTES;
    uint64_t first_io_thread = 1; // the peer table counts on one order of events
    bool is_set = socket &&
                  zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &frame_bytes, sizeof frame_bytes) == 0 &&
                  zmq_setsockopt(socket, ZMQ_AFFINITY, &first_io_thread, sizeof(uint64_t)) == 0;
    for (size_t i = 0; is_set && i < COUNT_OF(OPTIONS); i++)
        is_set = socket_set(socket, OPTIONS[i][0], OPTIONS[i][1]);
    if (!is_set || zmq_bind(socket, zeromq->inproc_endpoint) != 0)
        return FAIL_ZMQ(problem, "can't open the service's socket");
    zeromq->transport.descriptors[OF_SOCKET] =
        (struct pollfd){socket_descriptor(socket), POLLIN, 0};
    return true;
}

static bool open_to_other_processes(struct zeromq *zeromq, const struct zeromq_options *options,
                                    struct problem *problem) {
    struct peer_table_options table = {options->zmq, zeromq->socket,      options->settings,
                                       options->log, options->most_peers, report_departure};
    if (!(zeromq->remote = peer_table_new(&table, problem)))
        return false;
    peer_table_descriptors(zeromq->remote, &zeromq->transport.descriptors[OF_PEER_TABLE]);
    return listen_all(&zeromq->listeners, zeromq->socket, options->settings, options->log, problem);
}

struct zeromq *zeromq_new(const struct zeromq_options *options, struct problem *problem) {
    struct zeromq *zeromq = malloc(sizeof *zeromq);
    if (!zeromq) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *zeromq = (struct zeromq){.transport = {.descriptors = NO_DESCRIPTORS,
                                            .reaches_other_processes = options->listens,
                                            .serve = serve,
                                            .prepare_to_wait = prepare_to_wait,
                                            .send = send_reply,
                                            .close = close_peer},
                              .ping_ns = NEVER_NS};
    snprintf(zeromq->inproc_endpoint, sizeof zeromq->inproc_endpoint, "inproc://wend-%s",
             options->id);
    if (open_socket(zeromq, options, problem) &&
        (!options->listens || open_to_other_processes(zeromq, options, problem)))
        return zeromq;
    zeromq_free(zeromq);
    return NULL;
}

void zeromq_free(struct zeromq *zeromq) {
    if (!zeromq)
        return;
    assert(zeromq->in_process.count == 0);
    ipc_files_free(&zeromq->listeners.files);
    hash_table_free(&zeromq->in_process);
    peer_table_stop_watching(zeromq->remote);
    if (zeromq->socket)
        zmq_close(zeromq->socket);
    peer_table_free(zeromq->remote);
    free(zeromq);
}

struct transport *zeromq_transport(struct zeromq *zeromq) {
    return &zeromq->transport;
}

const char *zeromq_inproc_endpoint(const struct zeromq *zeromq) {
    return zeromq->inproc_endpoint;
}

const struct listeners *zeromq_listeners(const struct zeromq *zeromq) {
    return &zeromq->listeners;
}

void zeromq_reload_keys(struct zeromq *zeromq) {
    zeromq->wants_keys = true;
}
