#include "common/wire/pack.h"

#include <endian.h>
#include <msgpack.h>

static inline int append(void *context, const char *bytes, size_t size) {
    struct packer *packer = context;
    if (!ARRAY_RESERVE(packer, packer->count + size)) {
        packer->failed = true;
        return -1;
    }
    memcpy(packer->items + packer->count, bytes, size);
    packer->count += size;
    return 0;
}

// Made on the spot, so that the compiler sees which function it calls.
#define WRITER(packer) (&(msgpack_packer){packer, append})

void pack_raw(struct packer *packer, const void *bytes, size_t size) {
    if (size)
        append(packer, bytes, size);
}

void pack_nil(struct packer *packer) {
    msgpack_pack_nil(WRITER(packer));
}

void pack_bool(struct packer *packer, bool flag) {
    if (flag)
        msgpack_pack_true(WRITER(packer));
    else
        msgpack_pack_false(WRITER(packer));
}

void pack_int(struct packer *packer, int64_t number) {
    msgpack_pack_int64(WRITER(packer), number);
}

void pack_unsigned(struct packer *packer, uint64_t number) {
    msgpack_pack_uint64(WRITER(packer), number);
}

void pack_string(struct packer *packer, const char *bytes, size_t size) {
    msgpack_pack_str(WRITER(packer), size);
    pack_raw(packer, bytes, size);
}

void pack_binary(struct packer *packer, const void *bytes, size_t size) {
    msgpack_pack_bin(WRITER(packer), size);
    pack_raw(packer, bytes, size);
}

void pack_array(struct packer *packer, size_t count) {
    msgpack_pack_array(WRITER(packer), count);
}

void pack_map(struct packer *packer, size_t count) {
    msgpack_pack_map(WRITER(packer), count);
}

struct record pack_record(struct packer *packer) {
    struct record record = {packer, packer->count};
    append(packer, "\xde\0\0", 3); // a map with a 16-bit count
    return record;
}

struct packer *record_string_key(struct record record, const char *name, size_t length) {
    if (!record.packer->failed) {
        uint8_t *count = (uint8_t *)record.packer->items + record.start + 1;
        count[0] += ++count[1] == 0;
    }
    pack_string(record.packer, name, length);
    return record.packer;
}

struct sequence pack_sequence(struct packer *packer) {
    struct sequence sequence = {packer, packer->count};
    append(packer, "\xdd\0\0\0\0", 5); // an array with a 32-bit count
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
