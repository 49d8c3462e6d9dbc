// One connection's frames in shared memory: a ring buffer each way, with one writer and one reader
// (Lamport's queue). The client and the service use the same code, and neither trusts the other.
// Each keeps its own positions privately, and checks whatever it reads.
//
// A frame that doesn't fit bypasses the ring, by ZeroMQ. Each frame in a ring says how many had
// done so before it, so the reader can put the two streams back in order.
//
// Reading and writing never block, and make no system call. A reader that is going to stop looking
// says so, and then looks once more. A writer writes, and then sees whether the reader has stopped.
// All four steps are sequentially consistent, so one of the two always notices the other.
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RING_VERSION = 1, // of this layout, and of how it is handed over
    RING_BYTES = 32 << 10,
    RING_ALIGNMENT = 8,

    LONGEST_POLL_MS = 128, // an interval of polling is a power of two up to this
};

// What comes before each frame. Both are padded to RING_ALIGNMENT, so only the frame can wrap.
struct ring_record {
    uint32_t size, bypassed;
};

enum { MAX_RING_FRAME_BYTES = RING_BYTES - sizeof(struct ring_record) };

// What one side writes, in a cache line of its own. The counts wrap round.
struct ring_side {
    alignas(64) _Atomic uint32_t written; // bytes
    _Atomic uint32_t read;
    _Atomic uint32_t bypassed; // frames that it has sent by ZeroMQ

    // The client says how often it wants its ring polled, and the service how often it does. 0 is
    // not at all: the client then rings the doorbell for its frames.
    _Atomic uint32_t poll_ms;

    _Atomic uint32_t sleeps; // the client's. The service clears it, and rings the doorbell.
};

// All zero is empty.
struct ring_memory {
    struct ring_side client, service;
    alignas(4096) char requests[RING_BYTES];
    char replies[RING_BYTES];
};

// One side's hold on that memory. It counts bypassing frames from the start of the connection, and
// so also while it has no memory yet. All zero has none.
struct ring {
    struct ring_memory *memory;
    struct ring_side *own, *other;
    char *out;
    const char *in;
    uint32_t written, read;
    uint32_t bypassed_out, bypassed_in;
};

enum ring_role { RING_CLIENT, RING_SERVICE };

// It takes over a mapping of the memory, and the second call unmaps that, if there is one.
void ring_attach(struct ring *ring, struct ring_memory *memory, enum ring_role role);
void ring_detach(struct ring *ring);

// Asks the processor for what a few small frames each way would read and write.
void ring_prefetch(const struct ring *ring);

// False if it doesn't fit now.
bool ring_write(struct ring *ring, const void *bytes, size_t size);

// Call it before sending a frame by ZeroMQ.
void ring_count_bypass(struct ring *ring);

// Whether the other side has yet to read up to a position that `written` once had.
static inline bool ring_is_unread(const struct ring *ring, uint32_t position) {
    return (int32_t)(position - ring->other->read) > 0;
}

enum ring_next {
    RING_EMPTY,
    RING_FRAME,
    RING_BYPASS, // the next frame comes by ZeroMQ. Add one to `bypassed_in` when it has.
    RING_BROKEN, // the other side has written nonsense
};

// What is next in order. For RING_FRAME it gives the size, which is at most MAX_RING_FRAME_BYTES.
enum ring_next ring_peek(const struct ring *ring, size_t *size);

// Copies out the frame of that size, and makes room for more.
void ring_read(struct ring *ring, void *bytes, size_t size);
