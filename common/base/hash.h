// Content hashes (XXH3, 128 bits). They catch accidents, not forgery.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HASH_TEXT_SIZE = 33 }; // 32 hex digits and a terminator

struct hash {
    uint64_t high, low;
};

struct hash hash_bytes(const void *bytes, size_t size);

// The hash of what `before` covers, followed by more bytes.
struct hash hash_extend(struct hash before, const void *bytes, size_t size);

void hash_to_text(struct hash hash, char text[HASH_TEXT_SIZE]);

static inline bool hash_equal(struct hash a, struct hash b) {
    return a.high == b.high && a.low == b.low;
}
