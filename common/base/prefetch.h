// Asks the processor for memory that is about to be used. Misses that would have come one after
// another then overlap. Any address is harmless, and so is NULL.
#pragma once

#include <stddef.h>

enum { CACHE_LINE_BYTES = 64 };

static inline void prefetch_bytes(const void *start, size_t size) {
    for (size_t offset = 0; start && offset < size; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
}
