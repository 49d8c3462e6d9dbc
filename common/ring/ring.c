#include "common/ring/ring.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/array.h"
#include "common/base/prefetch.h"

static_assert(ATOMIC_INT_LOCK_FREE == 2, "a lock would not reach the other process");
static_assert(sizeof(struct ring_side) == 64, "a side is one cache line");
static_assert((RING_BYTES & (RING_BYTES - 1)) == 0, "positions wrap round with their counts");

static uint32_t record_bytes(size_t size) {
    return (uint32_t)(sizeof(struct ring_record) + size + RING_ALIGNMENT - 1) & -RING_ALIGNMENT;
}

static size_t frame_offset(uint32_t position) {
    return (position + sizeof(struct ring_record)) % RING_BYTES;
}

void ring_attach(struct ring *ring, struct ring_memory *memory, enum ring_role role) {
    assert(!ring->memory);
    bool is_client = role == RING_CLIENT;
    ring->memory = memory;
    ring->own = is_client ? &memory->client : &memory->service;
    ring->other = is_client ? &memory->service : &memory->client;
    ring->out = is_client ? memory->requests : memory->replies;
    ring->in = is_client ? memory->replies : memory->requests;
    ring->own->bypassed = ring->bypassed_out;
}

void ring_detach(struct ring *ring) {
    if (ring->memory)
        munmap(ring->memory, sizeof *ring->memory);
    *ring = (struct ring){.bypassed_out = ring->bypassed_out, .bypassed_in = ring->bypassed_in};
}

void ring_prefetch(const struct ring *ring) {
    if (!ring->memory)
        return;
    prefetch_bytes(ring->memory, 2 * sizeof(struct ring_side));
    prefetch_bytes(ring->in + ring->read % RING_BYTES, 4 * CACHE_LINE_BYTES);
    prefetch_bytes(ring->out + ring->written % RING_BYTES, 3 * CACHE_LINE_BYTES);
}

bool ring_write(struct ring *ring, const void *bytes, size_t size) {
    uint32_t used = ring->written - ring->other->read;
    if (size > MAX_RING_FRAME_BYTES || used > RING_BYTES - record_bytes(size))
        return false;
    struct ring_record record = {(uint32_t)size, ring->bypassed_out};
    memcpy(ring->out + ring->written % RING_BYTES, &record, sizeof record);
    size_t offset = frame_offset(ring->written), first = MIN(size, RING_BYTES - offset);
    memcpy(ring->out + offset, bytes, first);
    if (first < size)
        memcpy(ring->out, (const char *)bytes + first, size - first);
    ring->own->written = ring->written += record_bytes(size);
    return true;
}

void ring_count_bypass(struct ring *ring) {
    ring->bypassed_out++;
    if (ring->memory)
        ring->own->bypassed = ring->bypassed_out;
}

enum ring_next ring_peek(const struct ring *ring, size_t *size) {
    // In this order, or a frame that was written before a bypass might seem to come after it.
    uint32_t bypassed = ring->other->bypassed, available = ring->other->written - ring->read;
    if (!available)
        return (int32_t)(bypassed - ring->bypassed_in) > 0 ? RING_BYPASS : RING_EMPTY;
    // Volatile, so that what is checked is what is used.
    struct ring_record record =
        *(const volatile struct ring_record *)(ring->in + ring->read % RING_BYTES);
    if (available > RING_BYTES || record.size > MAX_RING_FRAME_BYTES ||
        record_bytes(record.size) > available || (int32_t)(record.bypassed - ring->bypassed_in) < 0)
        return RING_BROKEN;
    *size = record.size;
    return record.bypassed == ring->bypassed_in ? RING_FRAME : RING_BYPASS;
}

void ring_read(struct ring *ring, void *bytes, size_t size) {
    assert(size <= MAX_RING_FRAME_BYTES);
    size_t offset = frame_offset(ring->read), first = MIN(size, RING_BYTES - offset);
    memcpy(bytes, ring->in + offset, first);
    if (first < size)
        memcpy((char *)bytes + first, ring->in, size - first);
    ring->own->read = ring->read += record_bytes(size);
}
