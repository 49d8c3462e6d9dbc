#include "service/transport/rings/rings.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/bits.h"
#include "common/base/hash.h"
#include "common/base/hash_table.h"
#include "common/base/prefetch.h"
#include "service/transport/rings/ring_listener.h"

enum {
    POLL_INTERVALS = 8,    // of 1 ms, 2 ms, 4 ms and so on
    MOST_EMPTY_POLLS = 32, // in a row, after which the client must ring again
    DOORBELLS_PER_ROUND = 64,
    FRAMES_PER_TURN = 64, // of one ring
    FRAMES_PER_ROUND = 256,
};

static_assert(1 << (POLL_INTERVALS - 1) == LONGEST_POLL_MS, "each interval has a list");

// Places among the transport's descriptors.
enum { OF_DOORBELLS = INNER_DESCRIPTORS, OF_LISTENER };

struct rings {
    struct transport transport;
    struct receiver receiver; // of the inner transport
    struct rings_options options;
    struct ring_listener *listener;
    int doorbells;            // an epoll set
    struct hash_table by_key; // the peers that have not used theirs
    size_t count;             // of peers that have rings

    struct list due;                    // peers whose rings are to be read now
    struct list polled[POLL_INTERVALS]; // peers, by the logarithm of their interval
    int64_t polled_ms;                  // the time when they were last made due
    bool goes_first;                    // before the inner transport
};

struct ring_peer {
    struct list_node node; // in `due` or `polled`, or in neither
    struct ring ring;
    uint32_t poll_ms; // what its ring says
    int empty_polls;
    bool has_rung; // since its ring was last read to the end
    bool is_used;  // a frame has come through its ring, which shows that the client has it
    int doorbell;  // -1 unless it has rings
    struct peer peer, *inner;
    struct hash_node by_key;
    char key[RING_KEY_SIZE];
};

struct copied_frame {
    struct request_frame frame;
    char bytes[];
};

static struct rings *rings_of(struct transport *transport) {
    return CONTAINER_OF(transport, struct rings, transport);
}

static struct ring_peer *ring_peer_of(struct peer *peer) {
    return CONTAINER_OF(peer, struct ring_peer, peer);
}

// Peers.

static struct ring_peer *new_peer(struct rings *rings, struct peer *inner) {
    struct ring_peer *peer = malloc(sizeof *peer);
    if (!peer)
        return NULL;
    *peer = (struct ring_peer){.doorbell = -1, .peer = *inner, .inner = inner};
    peer->peer.transport = &rings->transport;
    inner->owner = peer;
    struct hash random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return peer;
    hash_to_text(random[0], peer->key);
    hash_to_text(random[1], peer->key + RING_KEY_HALF);
    if (hash_table_add(&rings->by_key, &peer->by_key, hash_bytes(peer->key, RING_KEY_HALF).low))
        peer->peer.ring_key = peer->key;
    return peer;
}

static void drop_rings(struct rings *rings, struct ring_peer *peer) {
    if (peer->doorbell < 0)
        return;
    // A child of the process may hold a copy, which would keep it in the set and open.
    epoll_ctl(rings->doorbells, EPOLL_CTL_DEL, peer->doorbell, NULL);
    shutdown(peer->doorbell, SHUT_RDWR);
    close(peer->doorbell);
    peer->doorbell = -1;
    peer->peer.has_rings = false;
    list_remove(&peer->node);
    ring_detach(&peer->ring);
    counter_set(rings->options.connections, --rings->count);
}

static void give_rings(void *context, int socket, const char key[RING_KEY_HALF]) {
    struct rings *rings = context;
    struct hash_node *node = hash_table_find(&rings->by_key, hash_bytes(key, RING_KEY_HALF).low);
    struct ring_peer *peer = node ? CONTAINER_OF(node, struct ring_peer, by_key) : NULL;
    if (!peer || memcmp(peer->key, key, RING_KEY_HALF) != 0 ||
        rings->count == rings->options.most_connections) {
        close(socket);
        return;
    }
    hash_table_remove(&rings->by_key, node);
    peer->doorbell = socket;
    peer->peer.has_rings = true;
    counter_set(rings->options.connections, ++rings->count);
    struct epoll_event event = {EPOLLIN, {.ptr = peer}};
    if (epoll_ctl(rings->doorbells, EPOLL_CTL_ADD, socket, &event) != 0 ||
        !ring_send_memory(&peer->ring, socket, peer->key))
        drop_rings(rings, peer);
}

static void close_peer(struct peer *closed) {
    struct rings *rings = rings_of(closed->transport);
    struct ring_peer *peer = ring_peer_of(closed);
    hash_table_remove(&rings->by_key, &peer->by_key);
    drop_rings(rings, peer);
    peer->inner->transport->close(peer->inner);
    free(peer);
}

// Returns false, as the peer is closed.
static bool report_departure(struct rings *rings, struct ring_peer *peer) {
    rings->transport.receiver->on_departure(rings->transport.receiver, &peer->peer);
    return false;
}

// Sending.

static bool send_reply(struct peer *addressee, struct reply_frame *frame,
                       const struct envelope *envelope) {
    struct ring_peer *peer = ring_peer_of(addressee);
    struct ring *ring = &peer->ring;
    if (envelope || !peer->is_used || !ring_write(ring, frame->bytes, frame->size)) {
        ring_count_bypass(ring);
        return peer->inner->transport->send(peer->inner, frame, envelope);
    }
    reply_frame_free(frame);
    if (ring->other->sleeps && atomic_exchange(&ring->other->sleeps, false))
        doorbell_ring(peer->doorbell);
    return true;
}

// Receiving.

static void destroy_frame(struct request_frame *frame) {
    free(CONTAINER_OF(frame, struct copied_frame, frame));
}

// This and the next are false if the peer is closed.
static bool hand_over(struct rings *rings, struct ring_peer *peer, size_t size, int64_t now) {
    struct copied_frame *copy = malloc(sizeof *copy + size);
    if (!copy)
        return report_departure(rings, peer);
    copy->frame = (struct request_frame){copy->bytes, size, 1, destroy_frame};
    ring_read(&peer->ring, copy->bytes, size);
    peer->is_used = true;
    struct arrival arrival = {.frame = &copy->frame,
                              .time_ns = now,
                              .slack_ns = peer->has_rung ? 0 : peer->poll_ms * NS_PER_MS / 2};
    return rings->transport.receiver->on_frame(rings->transport.receiver, &peer->peer, &arrival);
}

// Hands over the frames that are next in order, and counts them off `left`. It takes about a ring's
// worth at most, so that a client which keeps writing can't hold the thread or fill the memory.
static bool read_ring(struct rings *rings, struct ring_peer *peer, int *left, int64_t now) {
    for (uint32_t start = peer->ring.read; *left > 0;) {
        size_t size;
        enum ring_next next = ring_peek(&peer->ring, &size);
        if (next == RING_BROKEN) {
            log_write(rings->options.log, LOG_WARNING, "ended a connection: its ring is corrupt");
            counter_add(rings->options.evicted, 1);
            return report_departure(rings, peer);
        }
        if (next != RING_FRAME)
            return true;
        if (!hand_over(rings, peer, size, now))
            return false;
        *left = peer->ring.read - start < RING_BYTES ? *left - 1 : 0;
    }
    return true;
}

static void make_due(struct rings *rings, struct ring_peer *peer) {
    list_remove(&peer->node);
    list_append(&rings->due, &peer->node);
}

// Once its ring has been read to the end.
static void plan_next_poll(struct rings *rings, struct ring_peer *peer) {
    uint32_t wanted_ms = peer->empty_polls < MOST_EMPTY_POLLS ? peer->ring.other->poll_ms : 0;
    int interval = wanted_ms ? highest_bit(MIN(wanted_ms, LONGEST_POLL_MS)) : 0;
    uint32_t poll_ms = wanted_ms ? 1U << interval : 0;
    peer->has_rung = false;
    if (poll_ms != peer->poll_ms) {
        peer->ring.own->poll_ms = peer->poll_ms = poll_ms;
        make_due(rings, peer); // the client may just have counted on the interval before
    } else if (poll_ms) {
        list_append(&rings->polled[interval], &peer->node);
    }
}

// The intervals are in step, so that one waking serves them all.
static void make_polls_due(struct rings *rings, int64_t now) {
    int64_t now_ms = now / NS_PER_MS;
    for (int i = 0; i < POLL_INTERVALS && now_ms >> i != rings->polled_ms >> i; i++)
        list_append_all(&rings->due, &rings->polled[i]);
    rings->polled_ms = now_ms;
}

static int64_t next_poll_ns(const struct rings *rings) {
    for (int i = 0; i < POLL_INTERVALS; i++)
        if (!list_is_empty(&rings->polled[i]))
            return (((rings->polled_ms >> i) + 1) << i) * NS_PER_MS;
    return NEVER_NS;
}

// A ring that is polled has left the processor's caches since it was last read.
static void prefetch_next_due(const struct rings *rings) {
    struct list_node *next = list_first(&rings->due);
    if (!next)
        return;
    const struct ring_peer *peer = CONTAINER_OF(next, struct ring_peer, node);
    prefetch_bytes(list_after(&rings->due, next), offsetof(struct ring_peer, by_key));
    prefetch_bytes(peer->peer.owner, 2 * CACHE_LINE_BYTES);
    ring_prefetch(&peer->ring);
}

static void read_due_rings(struct rings *rings, int64_t now) {
    struct receiver *receiver = rings->transport.receiver;
    for (int frames = 0; frames < FRAMES_PER_ROUND && !list_is_empty(&rings->due) &&
                         receiver->has_room(receiver);) {
        struct ring_peer *peer = CONTAINER_OF(list_take(&rings->due), struct ring_peer, node);
        int left = FRAMES_PER_TURN;
        prefetch_next_due(rings);
        if (!read_ring(rings, peer, &left, now))
            continue;
        frames += FRAMES_PER_TURN - left;
        peer->empty_polls =
            left == FRAMES_PER_TURN ? MIN(peer->empty_polls + 1, MOST_EMPTY_POLLS) : 0;
        if (left)
            plan_next_poll(rings, peer);
        else
            make_due(rings, peer);
    }
}

static void answer_doorbells(struct rings *rings) {
    struct epoll_event events[DOORBELLS_PER_ROUND];
    int count = epoll_wait(rings->doorbells, events, DOORBELLS_PER_ROUND, 0);
    for (int i = 0; i < count; i++) {
        struct ring_peer *peer = events[i].data.ptr;
        if ((peer->has_rung = doorbell_answer(peer->doorbell)))
            make_due(rings, peer);
        else if (peer->is_used)
            report_departure(rings, peer);
        else
            drop_rings(rings, peer); // the client could not map them
    }
}

// As the inner transport's receiver.

static struct rings *rings_behind(const struct receiver *receiver) {
    return CONTAINER_OF(receiver, struct rings, receiver);
}

static bool has_room(const struct receiver *receiver) {
    const struct receiver *outer = rings_behind(receiver)->transport.receiver;
    return outer->has_room(outer);
}

// What was written to the ring before this frame was sent is there by now, and goes first.
static bool on_bypass(struct receiver *receiver, struct peer *inner,
                      const struct arrival *arrival) {
    struct rings *rings = rings_behind(receiver);
    struct ring_peer *peer = inner->owner ? inner->owner : new_peer(rings, inner);
    if (!peer)
        inner->transport->close(inner);
    if (!peer ||
        (peer->ring.memory && !read_ring(rings, peer, &(int){INT_MAX}, arrival->time_ns))) {
        request_frame_release(arrival->frame);
        return false;
    }
    peer->ring.bypassed_in++;
    if (peer->ring.memory)
        make_due(rings, peer); // for frames that were waiting for this one
    return rings->transport.receiver->on_frame(rings->transport.receiver, &peer->peer, arrival);
}

static void on_departure(struct receiver *receiver, struct peer *inner) {
    if (inner->owner)
        report_departure(rings_behind(receiver), inner->owner);
    else
        inner->transport->close(inner);
}

// As a transport.

// Either this or the inner transport could use up all the room, so they take turns to go first.
static void serve(struct transport *transport, int64_t now) {
    struct rings *rings = rings_of(transport);
    struct transport *inner = rings->options.inner;
    if (transport->descriptors[OF_LISTENER].revents)
        ring_listener_serve(rings->listener);
    if (transport->descriptors[OF_DOORBELLS].revents)
        answer_doorbells(rings);
    make_polls_due(rings, now);
    if (has_room(&rings->receiver))
        rings->goes_first = !rings->goes_first;
    if (rings->goes_first)
        read_due_rings(rings, now);
    memcpy(inner->descriptors, transport->descriptors, INNER_DESCRIPTORS * sizeof(struct pollfd));
    inner->serve(inner, now);
    read_due_rings(rings, now);
}

// The inner transport may take frames here, which would be out of turn while rings are due.
static int64_t prepare_to_wait(struct transport *transport, int64_t now) {
    struct rings *rings = rings_of(transport);
    if (!list_is_empty(&rings->due))
        return 0;
    int64_t inner_ns = rings->options.inner->prepare_to_wait(rings->options.inner, now);
    int64_t own_ns = list_is_empty(&rings->due) ? next_poll_ns(rings) : 0;
    return MIN(inner_ns, own_ns);
}

struct rings *rings_new(const struct rings_options *options, struct problem *problem) {
    struct rings *rings = malloc(sizeof *rings);
    if (!rings) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    struct ring_listener_options listener = {
        options->endpoints, options->service_id, options->has_tcp, options->log, give_rings, rings};
    *rings = (struct rings){.transport = *options->inner,
                            .receiver = {has_room, on_bypass, on_departure},
                            .options = *options,
                            .listener = ring_listener_new(&listener),
                            .doorbells = epoll_create1(EPOLL_CLOEXEC)};
    if (!rings->listener || rings->doorbells < 0) {
        problem_set(problem, PROBLEM_TOO_LARGE, "can't make the rings: %s", strerror(errno));
        rings_free(rings);
        return NULL;
    }
    struct transport *transport = &rings->transport;
    transport->descriptors[OF_DOORBELLS] = (struct pollfd){rings->doorbells, POLLIN, 0};
    transport->descriptors[OF_LISTENER] =
        (struct pollfd){ring_listener_descriptor(rings->listener), POLLIN, 0};
    transport->serve = serve;
    transport->prepare_to_wait = prepare_to_wait;
    transport->send = send_reply;
    transport->close = close_peer;
    options->inner->receiver = &rings->receiver;
    list_init(&rings->due);
    for (int i = 0; i < POLL_INTERVALS; i++)
        list_init(&rings->polled[i]);
    return rings;
}

void rings_free(struct rings *rings) {
    if (!rings)
        return;
    assert(rings->count + rings->by_key.count == 0);
    ring_listener_free(rings->listener);
    if (rings->doorbells >= 0)
        close(rings->doorbells);
    hash_table_free(&rings->by_key);
    free(rings);
}

struct transport *rings_transport(struct rings *rings) {
    return &rings->transport;
}
