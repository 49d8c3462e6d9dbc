#include "common/wire/pack.h"

#include <assert.h>
#include <endian.h>
#include <msgpack.h>

enum { MAX_HEADER_BYTES = 9 }; // of a number, or of what precedes a value's contents

// msgpack-c writes through a cursor, into room that was reserved beforehand.
static inline int write_at(void *cursor, const char *bytes, size_t size) {
    *(char **)cursor = mempcpy(*(char **)cursor, bytes, size);
    return 0;
}

// Made on the spot, so that the compiler sees which function it calls.
#define WRITER(cursor) (&(msgpack_packer){&(cursor), write_at})

// The cursor at the end, with room for `size` bytes; or NULL.
static inline char *reserve(struct packer *packer, size_t size) {
    if (ARRAY_RESERVE(packer, packer->count + size))
        return packer->items + packer->count;
    packer->failed = true;
    return NULL;
}

static inline void commit(struct packer *packer, const char *cursor) {
    packer->count = (size_t)(cursor - packer->items);
    assert(packer->count <= packer->capacity);
}

// Packs one number or header with that function of msgpack-c's.
#define PACK_WITH(function, packer, number)                                                        \
    do {                                                                                           \
        char *cursor = reserve(packer, MAX_HEADER_BYTES);                                          \
        if (cursor) {                                                                              \
            function(WRITER(cursor), number);                                                      \
            commit(packer, cursor);                                                                \
        }                                                                                          \
    } while (0)

void pack_raw(struct packer *packer, const void *bytes, size_t size) {
    char *cursor = size ? reserve(packer, size) : NULL;
    if (cursor)
        commit(packer, mempcpy(cursor, bytes, size));
}

void pack_nil(struct packer *packer) {
    pack_raw(packer, "\xc0", 1);
}

void pack_bool(struct packer *packer, bool flag) {
    pack_raw(packer, flag ? "\xc3" : "\xc2", 1);
}

void pack_int(struct packer *packer, int64_t number) {
    PACK_WITH(msgpack_pack_int64, packer, number);
}

void pack_unsigned(struct packer *packer, uint64_t number) {
    PACK_WITH(msgpack_pack_uint64, packer, number);
}

void pack_string(struct packer *packer, const char *bytes, size_t size) {
    PACK_WITH(msgpack_pack_str, packer, size);
    pack_raw(packer, bytes, size);
}

void pack_binary(struct packer *packer, const void *bytes, size_t size) {
    PACK_WITH(msgpack_pack_bin, packer, size);
    pack_raw(packer, bytes, size);
}

void pack_array(struct packer *packer, size_t count) {
    PACK_WITH(msgpack_pack_array, packer, count);
}

void pack_map(struct packer *packer, size_t count) {
    PACK_WITH(msgpack_pack_map, packer, count);
}

void pack_points(struct packer *packer, const struct point *points, size_t count) {
    enum { MAX_POINT_BYTES = 11 };
    char *cursor = reserve(packer, MAX_HEADER_BYTES + count * MAX_POINT_BYTES);
    if (!cursor)
        return;
    msgpack_pack_array(WRITER(cursor), count);
    for (size_t i = 0; i < count; i++) {
        msgpack_pack_array(WRITER(cursor), 2);
        msgpack_pack_int32(WRITER(cursor), points[i].x);
        msgpack_pack_int32(WRITER(cursor), points[i].y);
    }
    commit(packer, cursor);
}

struct record pack_record(struct packer *packer) {
    struct record record = {packer, packer->count};
    pack_raw(packer, "\xde\0\0", 3); // a map with a 16-bit count
    return record;
}

struct sequence pack_sequence(struct packer *packer) {
    struct sequence sequence = {packer, packer->count};
    pack_raw(packer, "\xdd\0\0\0\0", 5); // an array with a 32-bit count
    return sequence;
}

struct packer *sequence_add(struct sequence sequence, uint32_t count) {
    if (!sequence.packer->failed) {
        char *place = sequence.packer->items + sequence.start + 1;
        uint32_t total;
        memcpy(&total, place, sizeof total);
        total = htobe32(be32toh(total) + count);
        memcpy(place, &total, sizeof total);
    }
    return sequence.packer;
}
