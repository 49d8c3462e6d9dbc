// How the ZeroMQ transport finds that a peer in its process has gone. The test gives it the time.
#include <zmq.h>

#include "common/base/clock.h"
#include "service/transport/zeromq/zeromq.h"
#include "tests/support/testing.h"

static struct peer *known;
static int64_t now;

static bool has_room(const struct receiver *receiver) {
    (void)receiver;
    return true;
}

static bool on_frame(struct receiver *receiver, struct peer *peer, const struct arrival *arrival) {
    (void)receiver;
    known = peer;
    request_frame_release(arrival->frame);
    return true;
}

static void on_departure(struct receiver *receiver, struct peer *peer) {
    (void)receiver;
    known = NULL;
    peer->transport->close(peer);
}

static void serve_when_due(struct transport *transport) {
    int64_t due = transport->prepare_to_wait(transport, now);
    now = MAX(now, due);
    transport->descriptors[0].revents = POLLIN;
    transport->serve(transport, now);
}

static void say_something(void *client, struct transport *transport) {
    assert_int_equal(zmq_send(client, "\xc0", 1, 0), 1);
    transport->descriptors[0].revents = POLLIN;
    transport->serve(transport, now);
}

static int take_pings(void *client) {
    int count = 0;
    while (zmq_recv(client, &(char){0}, 1, ZMQ_DONTWAIT) == 0)
        count++;
    return count;
}

static void pings_do_not_pile_up_at_a_silent_peer(void **state) {
    (void)state;
    static const struct settings NO_SETTINGS;
    struct zeromq_options options = {zmq_ctx_new(), &NO_SETTINGS, .id = "pings"};
    struct zeromq *zeromq = zeromq_new(&options, &(struct problem){0});
    struct transport *transport = zeromq_transport(zeromq);
    transport->receiver = &(struct receiver){has_room, on_frame, on_departure};
    void *client = zmq_socket(options.zmq, ZMQ_DEALER);
    assert_int_equal(zmq_connect(client, zeromq_inproc_endpoint(zeromq)), 0);
    say_something(client, transport);
    assert_non_null(known);

    while (now < 24 * 3600 * NS_PER_S)
        serve_when_due(transport);
    assert_in_range(take_pings(client), 1, 20);

    say_something(client, transport);
    serve_when_due(transport);
    assert_int_equal(take_pings(client), 1);

    zmq_close(client);
    while (known)
        serve_when_due(transport);
    zeromq_free(zeromq);
    zmq_ctx_term(options.zmq);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pings_do_not_pile_up_at_a_silent_peer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
