// Text that comes with a length and no terminator, as it does from the wire.
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool text_is(const char *text, size_t length, const char *word) {
    return strlen(word) == length && memcmp(word, text, length) == 0;
}
