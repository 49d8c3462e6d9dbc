// The service as a library, with its peers in the same process.
#include <unistd.h>
#include <zmq.h>

#include "common/wire/pack.h"
#include "common/wire/sanitizer.h"
#include "tests/support/scratch.h"
#include "tests/support/service_fixture.h"
#include "tests/support/testing.h"

static struct service_fixture fixture;
static struct service *service;
static void *client;

static int open_service(void **state) {
    (void)state;
    const char *map = scratch_print("m.map", ".....\n");
    service_fixture_open(&fixture, (const char *const[]){"maps", map, "queue", "2", NULL});
    fixture.options.zmq = zmq_ctx_new();
    service = service_new(&fixture.options, &(struct problem){0});
    client = zmq_socket(fixture.options.zmq, ZMQ_DEALER);
    return !service || zmq_connect(client, service_inproc_endpoint(service)) != 0;
}

static int close_service(void **state) {
    (void)state;
    service_free(service);
    if (client)
        zmq_close(client);
    zmq_ctx_term(fixture.options.zmq);
    service_fixture_close(&fixture);
    return 0;
}

// `world` may be NULL.
static void send_request(const char *op, const char *world) {
    struct packer packer = {0};
    struct record request = pack_record(&packer);
    pack_int(record_key(request, "id"), 1);
    pack_text(record_key(request, "op"), op);
    pack_text(record_key(request, "map"), "m");
    if (world)
        pack_text(record_key(request, "world"), world);
    assert_int_equal(zmq_send(client, packer.items, packer.count, 0), packer.count);
    ARRAY_FREE(&packer);
}

static void expect_replies(int count, const char *packed_status) {
    while (count > 0) {
        zmq_msg_t reply;
        zmq_msg_init(&reply);
        int size = zmq_msg_recv(&reply, client, 0);
        ANNOTATE_ACQUIRE(zmq_msg_data(&reply));
        assert_true(size == 0 ||
                    memmem(zmq_msg_data(&reply), size, packed_status, strlen(packed_status)));
        count -= size > 0;
        zmq_msg_close(&reply);
    }
}

static uint64_t count_worlds(void) {
    struct service_stats stats;
    service_stats(service, &stats);
    return stats.worlds;
}

static void requests_wait_for_the_workers_or_are_busy(void **state) {
    (void)state;
    for (int i = 0; i < 5; i++)
        send_request("map.info", NULL);
    expect_replies(3, "status\244busy");
    assert_true(service_start(service, &(struct problem){0}));
    expect_replies(2, "status\242ok");
}

static void stopping_answers_what_never_ran(void **state) {
    (void)state;
    send_request("world.create", "w");
    send_request("map.info", NULL);
    assert_true(service_is_alive(service));
    service_stop(service);
    assert_false(service_is_alive(service));
    expect_replies(2, "status\244busy");
}

static void a_departed_peers_worlds_are_freed(void **state) {
    (void)state;
    assert_true(service_start(service, &(struct problem){0}));
    send_request("world.create", "w");
    expect_replies(1, "status\242ok");
    assert_int_equal(count_worlds(), 1);
    zmq_close(client);
    client = NULL;
    while (count_worlds() > 0) // CTest's time-out ends a failure
        usleep(10000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_service, close_service)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(requests_wait_for_the_workers_or_are_busy),
        TEST(stopping_answers_what_never_ran),
        TEST(a_departed_peers_worlds_are_freed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
