#include "common/base/hash.h"

#include <inttypes.h>
#include <stdio.h>

// Inlined, so that libwend needs no library for it at run time. Analysis stays out of its body.
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

struct hash hash_bytes(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct hash){hash.high64, hash.low64};
}

struct hash hash_extend(struct hash before, const void *bytes, size_t size) {
    struct hash both[] = {before, hash_bytes(bytes, size)};
    return hash_bytes(both, sizeof both);
}

void hash_to_text(struct hash hash, char text[HASH_TEXT_SIZE]) {
    snprintf(text, HASH_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}
