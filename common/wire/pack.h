// Writes MessagePack to a growing buffer.
//
//     struct record request = pack_record(&packer);
//     pack_unsigned(record_key(request, "id"), 7);
//     pack_text(record_key(request, "op"), "hello");
//     if (packer.failed)
//         ...
#pragma once

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "common/grid/geometry.h"

// All zero is empty. Lower `count` to take back what was written, and free it with ARRAY_FREE.
struct packer {
    ARRAY_OF(char);
    bool failed; // memory was short, and something is missing. It stays set until it is cleared.
};

void pack_nil(struct packer *packer);
void pack_bool(struct packer *packer, bool flag);
void pack_int(struct packer *packer, int64_t number);
void pack_unsigned(struct packer *packer, uint64_t number);
void pack_string(struct packer *packer, const char *bytes, size_t size);
void pack_binary(struct packer *packer, const void *bytes, size_t size);

// To be followed by that many values, or pairs of them.
void pack_array(struct packer *packer, size_t count);
void pack_map(struct packer *packer, size_t count);

// Bytes that are MessagePack already.
void pack_raw(struct packer *packer, const void *bytes, size_t size);

// [[X, Y], ...]
void pack_points(struct packer *packer, const struct point *points, size_t count);

// Inline, because for a name that is known when compiling it comes to a few stores.
static inline void pack_name(struct packer *packer, const char *name, size_t length) {
    if (length >= 32 || packer->capacity - packer->count <= length) {
        pack_string(packer, name, length);
        return;
    }
    char *end = packer->items + packer->count;
    packer->count += 1 + length;
    end[0] = (char)(0xa0 | length);
    memcpy(end + 1, name, length);
}

static inline void pack_text(struct packer *packer, const char *text) {
    pack_name(packer, text, strlen(text));
}

// A map that counts its own fields, up to 65535 of them. It needs no ending.
struct record {
    struct packer *packer;
    size_t start;
};

struct record pack_record(struct packer *packer);

// Adds a field, whose value must be packed next.
static inline struct packer *record_string_key(struct record record, const char *name,
                                               size_t length) {
    if (!record.packer->failed) {
        uint8_t *count = (uint8_t *)record.packer->items + record.start + 1;
        assert(count[0] < UINT8_MAX || count[1] < UINT8_MAX);
        count[0] += ++count[1] == 0;
    }
    pack_name(record.packer, name, length);
    return record.packer;
}

static inline struct packer *record_key(struct record record, const char *name) {
    return record_string_key(record, name, strlen(name));
}

// An array that counts its own items, such as a batch.
struct sequence {
    struct packer *packer;
    size_t start;
};

struct sequence pack_sequence(struct packer *packer);

// Counts more items, which must be packed next.
struct packer *sequence_add(struct sequence sequence, uint32_t count);
