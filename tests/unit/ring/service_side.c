// The service's ring transport, on a clock of our own, between a stand-in for ZeroMQ and one for
// the front end. Each frame is one letter, or starts with it.
#include <stdio.h>
#include <unistd.h>

#include "common/ring/handshake.h"
#include "service/transport/rings/rings.h"
#include "tests/support/testing.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static struct {
    struct transport inner, *outer;
    struct peer peer, flooder; // of the inner transport
    bool is_flooding;
    struct receiver front;
    struct rings *rings;
    char id[32];
    counter connections, evicted;
    int64_t now;

    struct peer *announced; // the latest that sent a frame
    char letters[1 << 13];  // of the frames so far
    size_t count, room;
    size_t echo_size; // if not 0, each frame makes the client write another of this size

    struct ring ring; // the client's
    int doorbell;
} rig;

static void write_letter(char letter, size_t size) {
    static char bytes[MAX_RING_FRAME_BYTES];
    bytes[0] = letter;
    assert_true(ring_write(&rig.ring, bytes, size));
}

static void keep_frame(struct request_frame *frame) {
    (void)frame;
}

static void bypass(struct peer *peer, char letter) {
    struct request_frame frame = {&letter, 1, 1, keep_frame};
    rig.inner.receiver->on_frame(rig.inner.receiver, peer,
                                 &(struct arrival){&frame, .time_ns = rig.now});
}

static void serve_inner(struct transport *inner, int64_t now) {
    (void)now;
    while (rig.is_flooding && inner->receiver->has_room(inner->receiver))
        bypass(&rig.flooder, 'z');
}

static int64_t prepare_inner(struct transport *inner, int64_t now) {
    serve_inner(inner, now);
    return NEVER_NS;
}

static void close_inner(struct peer *peer) {
    peer->owner = NULL;
}

static bool has_room(const struct receiver *front) {
    (void)front;
    return rig.count < rig.room;
}

static bool on_frame(struct receiver *front, struct peer *peer, const struct arrival *arrival) {
    (void)front;
    assert_true(rig.count + 1 < sizeof rig.letters);
    rig.announced = peer;
    rig.letters[rig.count++] = arrival->frame->bytes[0];
    request_frame_release(arrival->frame);
    if (rig.echo_size && rig.ring.written == rig.ring.other->read)
        write_letter('e', rig.echo_size);
    return true;
}

static void on_departure(struct receiver *front, struct peer *peer) {
    (void)front;
    peer->transport->close(peer);
}

// Returns when the next is due.
static int64_t serve_round(void) {
    poll(rig.outer->descriptors, MAX_TRANSPORT_DESCRIPTORS, 0);
    rig.outer->serve(rig.outer, rig.now);
    return rig.outer->prepare_to_wait(rig.outer, rig.now);
}

static int start(void **state) {
    (void)state;
    static const struct ipc_files NO_FILES;
    memset(&rig, 0, sizeof rig);
    rig.inner = (struct transport){NO_DESCRIPTORS, .serve = serve_inner,
                                   .prepare_to_wait = prepare_inner, .close = close_inner};
    rig.peer = rig.flooder = (struct peer){.transport = &rig.inner};
    rig.front = (struct receiver){has_room, on_frame, on_departure};
    rig.room = SIZE_MAX;
    snprintf(rig.id, sizeof rig.id, "test-%d-%jd", getpid(), (intmax_t)now_ns() % NS_PER_S);
    struct rings_options options = {&rig.inner,
                                    &NO_FILES,
                                    .service_id = rig.id,
                                    .most_connections = 1,
                                    .connections = &rig.connections,
                                    .evicted = &rig.evicted};
    rig.rings = rings_new(&options, &(struct problem){0});
    assert_non_null(rig.rings);
    rig.outer = rings_transport(rig.rings);
    rig.outer->receiver = &rig.front;

    ring_count_bypass(&rig.ring);
    bypass(&rig.peer, 'h');
    struct ring_address address;
    ring_address_of_service(&address, rig.id);
    rig.doorbell = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(connect(rig.doorbell, (struct sockaddr *)&address.socket, address.size), 0);
    serve_round(); // so that the key comes late
    assert_int_equal(write(rig.doorbell, rig.announced->ring_key, RING_KEY_HALF), RING_KEY_HALF);
    serve_round();
    assert_int_equal(ring_receive_memory(&rig.ring, rig.doorbell, rig.announced->ring_key),
                     PROGRESS_DONE);
    assert_int_equal(rig.connections, 1);
    return 0;
}

static int stop(void **state) {
    (void)state;
    rig.inner.receiver->on_departure(rig.inner.receiver, &rig.peer);
    rig.inner.receiver->on_departure(rig.inner.receiver, &rig.flooder);
    assert_int_equal(rig.connections, 0);
    rings_free(rig.rings);
    ring_detach(&rig.ring);
    return close(rig.doorbell);
}

TEST(order_holds_whichever_way_is_quicker) {
    write_letter('a', 1);
    ring_count_bypass(&rig.ring);
    write_letter('c', 1);
    ring_count_bypass(&rig.ring);
    write_letter('e', 1);
    bypass(&rig.peer, 'b');
    assert_string_equal(rig.letters, "hab");
    assert_int_equal(serve_round(), NEVER_NS);
    assert_string_equal(rig.letters, "habc");
    bypass(&rig.peer, 'd');
    serve_round();
    assert_string_equal(rig.letters, "habcde");
}

TEST(a_ring_is_polled_until_it_stays_empty) {
    rig.ring.own->poll_ms = 21;
    write_letter('a', 1);
    doorbell_ring(rig.doorbell);
    for (int tick = 0; tick < 100; tick++) {
        assert_int_equal(serve_round(), rig.now + 16 * NS_PER_MS);
        assert_int_equal(rig.ring.other->poll_ms, 16);
        assert_int_equal(rig.count, 2 + tick);
        write_letter('b', 1);
        rig.now += 16 * NS_PER_MS;
    }
    int polls = 0;
    while ((rig.now = serve_round()) != NEVER_NS)
        assert_in_range(++polls, 1, 32);
    assert_int_equal(rig.ring.other->poll_ms, 0);

    rig.now = 10 * NS_PER_S;
    rig.ring.own->poll_ms = UINT32_MAX;
    write_letter('c', 1);
    doorbell_ring(rig.doorbell);
    serve_round();
    assert_int_equal(rig.count, 103);
    assert_int_equal(rig.ring.other->poll_ms, LONGEST_POLL_MS);
}

// The front end makes room for one frame, in every round or only now and then.
TEST(neither_way_can_take_all_the_room) {
    rig.is_flooding = true;
    rig.echo_size = 1;
    write_letter('e', 1);
    doorbell_ring(rig.doorbell);
    for (int round = 0; round < 30; round++) {
        if (round % 10 == 0) {
            memset(rig.letters, 0, rig.count);
            rig.count = 0;
        }
        rig.room = rig.count + 1;
        rig.outer->prepare_to_wait(rig.outer, rig.now);
        for (int i = 0; i <= round / 10; i++)
            serve_round();
        if (round % 10 == 9)
            assert_true(strchr(rig.letters, 'e') && strchr(rig.letters, 'z'));
    }
}

TEST(a_client_that_keeps_writing_gets_a_ring_of_frames_at_a_time) {
    rig.echo_size = RING_BYTES / 4;
    write_letter('e', rig.echo_size);
    bypass(&rig.peer, 'b');
    assert_string_equal(rig.letters, "heeeeb");
}

TEST(a_client_that_could_not_map_its_rings_keeps_its_connection) {
    shutdown(rig.doorbell, SHUT_RDWR);
    serve_round();
    assert_int_equal(rig.connections, 0);
    assert_non_null(rig.peer.owner);
    bypass(&rig.peer, 'a');
    assert_string_equal(rig.letters, "ha");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(order_holds_whichever_way_is_quicker),
        CASE(a_ring_is_polled_until_it_stays_empty),
        CASE(neither_way_can_take_all_the_room),
        CASE(a_client_that_keeps_writing_gets_a_ring_of_frames_at_a_time),
        CASE(a_client_that_could_not_map_its_rings_keeps_its_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
