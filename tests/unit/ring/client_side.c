// libwend's transport, on a clock of our own, against a stand-in for the service. Each frame is one
// letter, or starts with it.
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

#include "client/lib/transport/transport.h"
#include "tests/support/testing.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define TICK (50 * NS_PER_MS)

static struct {
    struct transport_context *context;
    struct client_transport *transport;
    struct poll_clock clock;

    // The service's.
    void *socket;
    struct ring ring;
    int doorbell;
} rig;

static int start(void **state) {
    (void)state;
    struct problem problem;
    memset(&rig, 0, sizeof rig);
    rig.context = transport_context_new(&problem);
    rig.socket = zmq_socket(transport_context_zmq(rig.context), ZMQ_DEALER);
    assert_int_equal(zmq_bind(rig.socket, "inproc://service"), 0);
    rig.transport = transport_new(
        rig.context, &(struct wend_options){.endpoint = "inproc://service"}, &rig.clock, &problem);
    assert_true(transport_open(rig.transport, TRANSPORT_FRAMES, &problem));

    struct ring_offer offer = {.key = "any key"};
    struct ring_address address;
    snprintf(offer.service_id, sizeof offer.service_id, "test-%d-%jd", getpid(),
             (intmax_t)now_ns() % NS_PER_S);
    ring_address_of_service(&address, offer.service_id);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address.socket, address.size), 0);
    assert_int_equal(listen(listener, 1), 0);
    transport_take_offer(rig.transport, &offer);
    rig.doorbell = accept(listener, NULL, NULL);
    assert_true(doorbell_answer(rig.doorbell)); // which takes the key
    assert_true(ring_send_memory(&rig.ring, rig.doorbell, offer.key));
    assert_int_equal(transport_check(rig.transport), TRANSPORT_QUIET);
    return close(listener);
}

static int stop(void **state) {
    (void)state;
    transport_free(rig.transport);
    zmq_close(rig.socket);
    transport_context_free(rig.context);
    ring_detach(&rig.ring);
    return close(rig.doorbell);
}

static void expect_letters(const char *expected) {
    char letters[16] = "";
    const void *bytes;
    assert_int_equal(transport_check(rig.transport), TRANSPORT_QUIET);
    for (size_t size, count = 0; transport_receive(rig.transport, &bytes, &size);)
        if (size)
            letters[count++] = *(const char *)bytes;
    assert_string_equal(letters, expected);
}

static bool has_rung(void) {
    char rings[16];
    return recv(rig.doorbell, rings, sizeof rings, MSG_DONTWAIT) > 0;
}

static void send_frame(int64_t patience) {
    assert_true(transport_send(rig.transport, "a", 1));
    transport_flush(rig.transport, patience);
}

static void read_frame(void) {
    size_t size;
    assert_int_equal(ring_peek(&rig.ring, &size), RING_FRAME);
    ring_read(&rig.ring, &(char){0}, size);
}

TEST(order_holds_whichever_way_is_quicker) {
    ring_write(&rig.ring, "a", 1);
    ring_count_bypass(&rig.ring);
    ring_write(&rig.ring, "c", 1);
    expect_letters("a");
    zmq_send(rig.socket, "", 0, 0); // which only asks whether we live
    expect_letters("");
    zmq_send(rig.socket, "b", 1, 0);
    expect_letters("bc");

    ring_write(&rig.ring, "d", 1);
    ring_count_bypass(&rig.ring);
    zmq_send(rig.socket, "e", 1, 0);
    ring_write(&rig.ring, "f", 1);
    rig.clock.now += 60 * NS_PER_S; // so that it looks at ZeroMQ first
    expect_letters("def");
}

TEST(it_rings_unless_it_is_polled_often_enough) {
    const struct {
        uint32_t polled_ms, patience_ms, wanted_ms;
        bool rings;
    } cases[] = {{0, 50, 16, true}, {16, 50, 16, false},   {16, 47, 8, false},
                 {16, 31, 8, true}, {2, 7, 2, false},      {2, 5, 1, false},
                 {1, 0, 0, true},   {128, 999, 128, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig.ring.own->poll_ms = cases[i].polled_ms;
        send_frame(cases[i].patience_ms * NS_PER_MS);
        assert_int_equal(has_rung(), cases[i].rings);
        assert_int_equal(rig.ring.other->poll_ms, cases[i].wanted_ms);
        read_frame();
    }
}

TEST(it_rings_again_only_once_the_service_has_come) {
    send_frame(0);
    assert_true(has_rung());
    send_frame(0);
    assert_false(has_rung());
    read_frame();
    send_frame(0);
    assert_true(has_rung());
}

TEST(a_game_that_keeps_polling_rings) {
    rig.ring.own->poll_ms = 16;
    send_frame(TICK);
    for (int calls = 1; calls <= 8; calls++) {
        transport_flush(rig.transport, TICK);
        assert_int_equal(has_rung(), calls == 5);
    }
}

TEST(a_game_that_sleeps_rings_and_asks_to_be_woken) {
    rig.ring.own->poll_ms = 16;
    send_frame(TICK);
    assert_false(rig.ring.other->sleeps);
    assert_true(transport_may_sleep(rig.transport));
    assert_true(has_rung() && rig.ring.other->sleeps);
    ring_write(&rig.ring, "a", 1);
    assert_false(transport_may_sleep(rig.transport));
}

TEST(a_service_that_has_gone_is_noticed_and_its_replies_kept) {
    ring_write(&rig.ring, "a", 1);
    shutdown(rig.doorbell, SHUT_RDWR);
    rig.clock.now += NS_PER_S;
    expect_letters("a");
    rig.clock.now += 250 * NS_PER_MS;
    assert_int_equal(transport_check(rig.transport), TRANSPORT_DROPPED);
}

TEST(a_corrupt_ring_ends_the_connection) {
    const void *bytes;
    rig.ring.own->written = RING_BYTES + RING_ALIGNMENT;
    assert_false(transport_may_sleep(rig.transport));
    assert_int_equal(transport_check(rig.transport), TRANSPORT_DROPPED);
    assert_false(transport_receive(rig.transport, &bytes, &(size_t){0}));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(order_holds_whichever_way_is_quicker),
        CASE(it_rings_unless_it_is_polled_often_enough),
        CASE(it_rings_again_only_once_the_service_has_come),
        CASE(a_game_that_keeps_polling_rings),
        CASE(a_game_that_sleeps_rings_and_asks_to_be_woken),
        CASE(a_service_that_has_gone_is_noticed_and_its_replies_kept),
        CASE(a_corrupt_ring_ends_the_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
