// The rings and their handshake.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/random.h"
#include "common/ring/handshake.h"
#include "tests/support/ring_pair.h"
#include "tests/support/testing.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static const uint32_t NEAR_THE_WRAP = -64U;

static void fill(char *bytes, size_t size, uint64_t number) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(number * 31 + i + i / 251);
}

static bool write_frame(struct ring *ring, size_t size, uint64_t number) {
    static _Thread_local char bytes[RING_BYTES];
    fill(bytes, size, number);
    return ring_write(ring, bytes, size);
}

static enum ring_next next_of(const struct ring *ring) {
    return ring_peek(ring, &(size_t){0});
}

static void expect_frame(struct ring *ring, size_t size, uint64_t number) {
    char bytes[RING_BYTES], expected[RING_BYTES];
    size_t found;
    assert_int_equal(ring_peek(ring, &found), RING_FRAME);
    assert_int_equal(found, size);
    ring_read(ring, bytes, size);
    fill(expected, size, number);
    assert_memory_equal(bytes, expected, size);
}

TEST(frames_wrap_round_the_end_and_so_do_the_counts) {
    const size_t sizes[] = {0, 1, 7, 8, 9, 47, 48, 49, 56, 57, 1000, MAX_RING_FRAME_BYTES};
    for (uint32_t position = NEAR_THE_WRAP; position != RING_ALIGNMENT;
         position += RING_ALIGNMENT) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct ring_pair pair = ring_pair_at(position);
            assert_true(write_frame(&pair.client, sizes[i], 1));
            assert_true(write_frame(&pair.service, sizes[i], 2));
            assert_true(ring_is_unread(&pair.client, pair.client.written));
            expect_frame(&pair.service, sizes[i], 1);
            expect_frame(&pair.client, sizes[i], 2);
            assert_false(ring_is_unread(&pair.client, pair.client.written));
            assert_int_equal(next_of(&pair.service), RING_EMPTY);
            ring_detach(&pair.client);
        }
    }
}

TEST(a_full_ring_takes_no_more_until_it_is_read) {
    enum { SIZE = 64 - sizeof(struct ring_record), COUNT = RING_BYTES / 64 };
    struct ring_pair pair = ring_pair_at(NEAR_THE_WRAP);
    assert_false(write_frame(&pair.client, MAX_RING_FRAME_BYTES + 1, 0));
    assert_false(ring_write(&pair.client, "", (size_t)UINT32_MAX + 1));
    for (int i = 0; i < COUNT; i++)
        assert_true(write_frame(&pair.client, SIZE, i));
    assert_false(write_frame(&pair.client, 0, 0));
    expect_frame(&pair.service, SIZE, 0);
    assert_false(write_frame(&pair.client, SIZE + 1, 0));
    assert_true(write_frame(&pair.client, SIZE, COUNT));
    for (int i = 1; i <= COUNT; i++)
        expect_frame(&pair.service, SIZE, i);
    ring_detach(&pair.client);
}

TEST(bypassing_frames_keep_their_places) {
    struct ring_pair pair = ring_pair_at(NEAR_THE_WRAP);
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        uint64_t bypasses = random_next(&seed);
        for (int i = 0; i < 64; i++) {
            if (bypasses >> i & 1)
                ring_count_bypass(&pair.client);
            else
                assert_true(write_frame(&pair.client, 20, i));
        }
        for (int i = 0; i < 64; i++) {
            if (bypasses >> i & 1) {
                assert_int_equal(next_of(&pair.service), RING_BYPASS);
                pair.service.bypassed_in++;
            } else {
                expect_frame(&pair.service, 20, i);
            }
        }
        assert_int_equal(next_of(&pair.service), RING_EMPTY);
    }
    ring_detach(&pair.client);
}

TEST(nonsense_is_found_out) {
    const struct {
        uint32_t written;
        struct ring_record record;
    } cases[] = {{RING_BYTES + 8, {8, 0}},
                 {-8U, {8, 0}},
                 {4, {0, 0}},
                 {16, {9, 0}},
                 {RING_BYTES, {MAX_RING_FRAME_BYTES + 1, 0}},
                 {16, {UINT32_MAX, 0}},
                 {16, {8, -1U}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ring_pair pair = ring_pair_at(0);
        memcpy(pair.client.out, &cases[i].record, sizeof cases[i].record);
        assert_int_equal(next_of(&pair.service), RING_EMPTY); // it counts only once it is whole
        pair.client.own->written = cases[i].written;
        assert_int_equal(next_of(&pair.service), RING_BROKEN);
        pair.client.own->read = 8; // past what was written
        assert_false(write_frame(&pair.service, 1, 0));
        ring_detach(&pair.client);
    }
}

enum { STREAM_FRAMES = 20000 };

// A frame is a number, and the size of each follows from that. 0 is for one that bypasses.
static size_t size_in_stream(uint64_t number) {
    return random_next(&number) % 8 * (random_next(&number) % 150);
}

static void *write_stream(void *ring) {
    for (uint64_t i = 0; i < STREAM_FRAMES; i++) {
        size_t size = size_in_stream(i);
        if (!size)
            ring_count_bypass(ring);
        while (size && !write_frame(ring, size, i))
            sched_yield();
    }
    return NULL;
}

TEST(a_writer_and_a_reader_need_no_lock) {
    struct ring_pair pair = ring_pair_at(NEAR_THE_WRAP);
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, write_stream, &pair.client), 0);
    for (uint64_t i = 0; i < STREAM_FRAMES; i++) {
        enum ring_next next;
        while ((next = next_of(&pair.service)) == RING_EMPTY)
            sched_yield();
        assert_int_equal(next, size_in_stream(i) ? RING_FRAME : RING_BYPASS);
        if (next == RING_FRAME)
            expect_frame(&pair.service, size_in_stream(i), i);
        else
            pair.service.bypassed_in++;
    }
    pthread_join(writer, NULL);
    ring_detach(&pair.client);
}

static const char KEY[RING_KEY_SIZE] = "0123456789abcdef0123456789abcdef"
                                       "fedcba9876543210fedcba9876543210";

// The lowest that is free, which a leak would raise.
static int next_descriptor(void) {
    int descriptor = open("/", O_RDONLY);
    close(descriptor);
    return descriptor;
}

TEST(the_handshake_shares_memory_only_for_the_whole_key) {
    char wrong[RING_KEY_SIZE];
    memcpy(wrong, KEY, sizeof wrong);
    wrong[RING_KEY_SIZE - 2] ^= 1;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    int unused = next_descriptor();
    struct ring client = {0}, service = {0};
    assert_int_equal(ring_receive_memory(&client, ends[0], KEY), PROGRESS_PAUSED);
    assert_true(ring_send_memory(&service, ends[1], wrong));
    assert_int_equal(ring_receive_memory(&client, ends[0], KEY), PROGRESS_FAILED);
    assert_null(client.memory);
    ring_detach(&service);

    ring_count_bypass(&client); // before it has memory
    assert_true(ring_send_memory(&service, ends[1], KEY));
    assert_int_equal(ring_receive_memory(&client, ends[0], KEY), PROGRESS_DONE);
    assert_true(write_frame(&client, 5, 1));
    assert_int_equal(next_of(&service), RING_BYPASS);
    service.bypassed_in++;
    expect_frame(&service, 5, 1);
    ring_detach(&client);
    ring_detach(&service);
    assert_int_equal(next_descriptor(), unused);

    close(ends[1]);
    assert_int_equal(ring_receive_memory(&client, ends[0], KEY), PROGRESS_FAILED);
    close(ends[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_wrap_round_the_end_and_so_do_the_counts),
        cmocka_unit_test(a_full_ring_takes_no_more_until_it_is_read),
        cmocka_unit_test(bypassing_frames_keep_their_places),
        cmocka_unit_test(nonsense_is_found_out),
        cmocka_unit_test(a_writer_and_a_reader_need_no_lock),
        cmocka_unit_test(the_handshake_shares_memory_only_for_the_whole_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
