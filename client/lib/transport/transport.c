#include "client/lib/transport/transport.h"

#include <assert.h>
#include <poll.h>
#include <unistd.h>

#include "common/base/bits.h"
#include "common/base/prefetch.h"
#include "common/wire/endpoint.h"

enum {
    // Only a descriptor can tell that the service has gone. With rings, they are looked at after
    // this long with no reply, and now and then in any case.
    QUIET_LOOK_MS = 250,
    ROUTINE_LOOK_MS = 10000,

    // A balancer cuts a TCP connection that seems idle, so after this long a frame goes that way.
    TCP_IDLE_MS = 2000,

    // The rest of the game's tick is the service's to search in. With the margin between these two,
    // a tick that comes a little early rings no doorbell.
    WANTED_POLLS_PER_PATIENCE = 3,
    LEAST_POLLS_PER_PATIENCE = 2,

    // A game that calls so often while its frames lie unread is waiting for them after all.
    IMPATIENT_CALLS = 4,
};

// Places among the descriptors.
enum { OF_FRAMES, OF_EVENTS, OF_DOORBELL };

// What lasts for one connection.
struct ring_client {
    struct ring ring;
    int doorbell;           // -1 unless it has rings, or is waiting for them
    uint32_t flushed, rung; // what `written` was at the last flush, and at the last ring
    uint32_t seen_read;     // how far the service had read at the last flush
    int idle_calls;         // since it last read on
    bool has_slept;         // or was about to, since the descriptors were last looked at
    bool dealer_is_readable, is_broken;
    int64_t replied_at, looked_at, bypassed_at;

    // The dealer's latest frame, while earlier ones are being taken from the ring.
    bool holds_bypass;
    const void *bypass;
    size_t bypass_size;
};

struct client_transport {
    struct ring_client rings;
    const struct poll_clock *clock;
    struct packer received; // the latest frame from the ring
    struct dealer *dealer;
    const struct transport_context *context;
    bool wants_rings, is_tcp;
    char key[RING_KEY_SIZE];
};

struct client_transport *transport_new(struct transport_context *context,
                                       const struct wend_options *options,
                                       const struct poll_clock *clock, struct problem *problem) {
    struct client_transport *transport = malloc(sizeof *transport);
    struct dealer *dealer =
        transport || FAIL_NO_MEMORY(problem) ? dealer_new(context, options, problem) : NULL;
    if (!dealer) {
        free(transport);
        return NULL;
    }
    *transport = (struct client_transport){
        .rings.doorbell = -1,
        .clock = clock,
        .dealer = dealer,
        .context = context,
        .wants_rings = !options->no_rings,
        .is_tcp = endpoint_after_scheme(dealer_endpoint(dealer), "tcp://")};
    return transport;
}

void transport_free(struct client_transport *transport) {
    if (!transport)
        return;
    transport_close(transport);
    dealer_free(transport->dealer);
    ARRAY_FREE(&transport->received);
    free(transport);
}

const char *transport_endpoint(const struct client_transport *transport) {
    return dealer_endpoint(transport->dealer);
}

bool transport_has_keys(const struct client_transport *transport) {
    return dealer_has_keys(transport->dealer);
}

enum progress transport_resolve(struct client_transport *transport, struct problem *problem) {
    return dealer_resolve(transport->dealer, problem);
}

void transport_skip_address(struct client_transport *transport) {
    dealer_skip_address(transport->dealer);
}

bool transport_open(struct client_transport *transport, enum transport_mode mode,
                    struct problem *problem) {
    return dealer_open(transport->dealer, mode, problem);
}

static void close_doorbell(struct ring_client *rings) {
    if (rings->doorbell >= 0)
        close(rings->doorbell);
    rings->doorbell = -1;
}

void transport_close(struct client_transport *transport) {
    dealer_close(transport->dealer);
    // A child of the process may hold copies of the sockets, which would keep the connection open.
    if (transport->rings.doorbell >= 0 && !transport_context_is_inherited(transport->context))
        shutdown(transport->rings.doorbell, SHUT_RDWR);
    close_doorbell(&transport->rings);
    ring_detach(&transport->rings.ring);
    transport->rings = (struct ring_client){.doorbell = -1};
}

void transport_take_offer(struct client_transport *transport, const struct ring_offer *offer) {
    struct ring_client *rings = &transport->rings;
    struct ring_address address;
    const char *path = endpoint_after_scheme(transport_endpoint(transport), "ipc://");
    assert(rings->doorbell < 0);
    if (!transport->wants_rings || !(path ? ring_address_beside(&address, path)
                                          : ring_address_of_service(&address, offer->service_id)))
        return;
    memcpy(transport->key, offer->key, sizeof transport->key);
    rings->doorbell = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(rings->doorbell, (struct sockaddr *)&address.socket, address.size) != 0 ||
        send(rings->doorbell, offer->key, RING_KEY_HALF, MSG_NOSIGNAL) != RING_KEY_HALF)
        close_doorbell(rings);
}

void transport_descriptors(const struct client_transport *transport,
                           int descriptors[TRANSPORT_DESCRIPTORS]) {
    descriptors[OF_FRAMES] = dealer_frame_descriptor(transport->dealer);
    descriptors[OF_EVENTS] = dealer_event_descriptor(transport->dealer);
    descriptors[OF_DOORBELL] = transport->rings.doorbell;
}

// ---- Receiving

void transport_prefetch(const struct client_transport *transport) {
    prefetch_bytes(transport, offsetof(struct client_transport, key));
}

void transport_prefetch_rings(const struct client_transport *transport) {
    ring_prefetch(&transport->rings.ring);
    prefetch_bytes(transport->received.items, 4 * CACHE_LINE_BYTES);
}

static enum transport_event look_at_descriptors(struct client_transport *transport) {
    struct ring_client *rings = &transport->rings;
    int descriptors[TRANSPORT_DESCRIPTORS];
    struct pollfd polled[TRANSPORT_DESCRIPTORS];
    transport_descriptors(transport, descriptors);
    for (int i = 0; i < TRANSPORT_DESCRIPTORS; i++)
        polled[i] = (struct pollfd){descriptors[i], POLLIN, 0};
    poll(polled, TRANSPORT_DESCRIPTORS, 0);
    rings->looked_at = transport->clock->now;
    rings->has_slept = false;
    rings->dealer_is_readable =
        polled[OF_FRAMES].revents || dealer_has_unsignalled_frame(transport->dealer);
    bool has_gone = polled[OF_DOORBELL].revents && !doorbell_answer(rings->doorbell);
    return has_gone ? TRANSPORT_DROPPED : TRANSPORT_QUIET;
}

static bool look_is_due(const struct client_transport *transport, enum ring_next next) {
    const struct ring_client *rings = &transport->rings;
    int64_t now = transport->clock->now;
    if (now - rings->looked_at >= ROUTINE_LOOK_MS * NS_PER_MS)
        return true;
    return next != RING_FRAME &&
           (rings->has_slept ||
            now - MAX(rings->replied_at, rings->looked_at) >= QUIET_LOOK_MS * NS_PER_MS);
}

static enum transport_event check_without_rings(struct client_transport *transport) {
    struct ring_client *rings = &transport->rings;
    enum progress progress =
        rings->doorbell < 0 ? PROGRESS_PAUSED
                            : ring_receive_memory(&rings->ring, rings->doorbell, transport->key);
    if (progress == PROGRESS_FAILED)
        close_doorbell(rings);
    if (progress == PROGRESS_DONE) // the service hangs up the doorbell when the connection ends
        dealer_stop_monitor(transport->dealer);
    return dealer_check(transport->dealer);
}

enum transport_event transport_check(struct client_transport *transport) {
    struct ring_client *rings = &transport->rings;
    if (!rings->ring.memory)
        return check_without_rings(transport);
    size_t size;
    enum ring_next next = ring_peek(&rings->ring, &size);
    if (next == RING_BROKEN || rings->is_broken)
        return TRANSPORT_DROPPED;
    return look_is_due(transport, next) ? look_at_descriptors(transport) : TRANSPORT_QUIET;
}

static bool read_ring(struct client_transport *transport, const void **bytes, size_t size) {
    struct ring_client *rings = &transport->rings;
    rings->is_broken = !ARRAY_RESERVE(&transport->received, size + 1);
    if (rings->is_broken)
        return false;
    ring_read(&rings->ring, transport->received.items, size);
    *bytes = transport->received.items;
    rings->replied_at = transport->clock->now;
    return true;
}

static enum ring_next peek(const struct ring_client *rings, size_t *size) {
    return rings->ring.memory ? ring_peek(&rings->ring, size) : RING_BYPASS;
}

bool transport_receive(struct client_transport *transport, const void **bytes, size_t *size) {
    struct ring_client *rings = &transport->rings;
    enum ring_next next = peek(rings, size);
    if (!rings->holds_bypass && (next == RING_BYPASS || rings->dealer_is_readable)) {
        rings->holds_bypass = rings->dealer_is_readable =
            dealer_receive(transport->dealer, &rings->bypass, &rings->bypass_size);
        next = peek(rings, size); // what was written before that was sent is there by now
    }
    if (next == RING_FRAME)
        return read_ring(transport, bytes, *size);
    if (!rings->holds_bypass)
        return false;
    rings->holds_bypass = false;
    *bytes = rings->bypass;
    *size = rings->bypass_size;
    rings->ring.bypassed_in +=
        *size > 0; // an empty one only asks whether we live, and is uncounted
    return true;
}

// ---- Sending

// False if it must go by ZeroMQ, and is counted as such.
static bool write_to_ring(struct client_transport *transport, const void *bytes, size_t size) {
    struct ring_client *rings = &transport->rings;
    int64_t now = transport->clock->now;
    bool seems_idle = transport->is_tcp && now - rings->bypassed_at >= TCP_IDLE_MS * NS_PER_MS;
    if (rings->ring.memory && !seems_idle && ring_write(&rings->ring, bytes, size))
        return true;
    rings->bypassed_at = now;
    ring_count_bypass(&rings->ring);
    return false;
}

bool transport_send(struct client_transport *transport, const void *bytes, size_t size) {
    return write_to_ring(transport, bytes, size) || dealer_send(transport->dealer, bytes, size);
}

bool transport_send_shared(struct client_transport *transport, struct shared_frame *frame) {
    return write_to_ring(transport, frame->bytes.items, frame->bytes.count) ||
           dealer_send_shared(transport->dealer, frame);
}

// Once rung, the service reads to the end. So there is no need while it has yet to get that far.
static void wake_service(struct ring_client *rings) {
    struct ring *ring = &rings->ring;
    if (!ring_is_unread(ring, ring->written) || ring_is_unread(ring, rings->rung))
        return;
    rings->rung = ring->written;
    doorbell_ring(rings->doorbell);
}

static uint32_t poll_ms_for(int64_t patience) {
    int64_t most_ms = MIN(patience / (WANTED_POLLS_PER_PATIENCE * NS_PER_MS), LONGEST_POLL_MS);
    return most_ms > 0 ? 1U << highest_bit((uint64_t)most_ms) : 0;
}

void transport_flush(struct client_transport *transport, int64_t patience) {
    struct ring_client *rings = &transport->rings;
    struct ring *ring = &rings->ring;
    if (!ring->memory)
        return;
    uint32_t read = ring->other->read;
    if (read != rings->seen_read || read == ring->written)
        rings->idle_calls = 0;
    rings->seen_read = read;
    if (!ring_is_unread(ring, rings->rung))
        rings->rung = read; // so that it is never so old as to wrap round
    if (rings->flushed == ring->written) {
        if (rings->idle_calls < IMPATIENT_CALLS)
            rings->idle_calls++;
        else
            wake_service(rings);
        return;
    }
    rings->flushed = ring->written;
    // The wish needs no order, since the client counts only on what the service says that it does.
    atomic_store_explicit(&ring->own->poll_ms, poll_ms_for(patience), memory_order_relaxed);
    int64_t polled_ns = ring->other->poll_ms * NS_PER_MS;
    if (!polled_ns || polled_ns * LEAST_POLLS_PER_PATIENCE > patience)
        wake_service(rings);
}

bool transport_may_sleep(struct client_transport *transport) {
    struct ring_client *rings = &transport->rings;
    if (!rings->ring.memory)
        return !dealer_has_unsignalled_frame(transport->dealer);
    wake_service(rings);
    rings->has_slept = true;
    rings->ring.own->sleeps = true;
    size_t size;
    enum ring_next next = ring_peek(&rings->ring, &size);
    return (next == RING_EMPTY || next == RING_BYPASS) &&
           !dealer_has_unsignalled_frame(transport->dealer);
}
