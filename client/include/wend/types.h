// The types that all of Wend's headers share. They compile as C99 and as C++.
//
// Three rules let a program run on every later release of the library:
//
//  - A struct that begins with `struct_size` may gain fields. Zero it, set `struct_size` to its
//    sizeof, and fill in what you need: zero is the default of every other field.
//  - Results, events, answers and unit states, which the library hands out one at a time by
//    pointer, may gain fields. Every other struct is final.
//  - An enum may gain values. `enum wend_status` alone is final.
#ifndef WEND_TYPES_H
#define WEND_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WEND_API extern "C" __attribute__((visibility("default")))
#else
#define WEND_API extern __attribute__((visibility("default")))
#endif

// x is the column, and y the row, growing downward. A unit's position is the top-left tile of its
// footprint.
struct wend_point {
    int32_t x, y;
};

struct wend_rect {
    int32_t x, y, width, height;
};

// The kind of an error.
enum wend_code {
    WEND_CODE_NONE,
    WEND_CODE_OTHER, // one that a newer service knows and this library doesn't
    WEND_CODE_INVALID,
    WEND_CODE_UNSUPPORTED,
    WEND_CODE_UNKNOWN_MAP,
    WEND_CODE_UNKNOWN_WORLD,
    WEND_CODE_EXISTS,
    WEND_CODE_VERSION_MISMATCH,
    WEND_CODE_TOO_LARGE, // past a limit, or out of memory or descriptors
    WEND_CODE_DENIED,
    WEND_CODE_MAP_CHANGED // the map has other content than the world was made or saved on
};

// Filled by a call that fails. Every such call accepts NULL in its place.
struct wend_error {
    enum wend_code code;
    char message[512]; // one line of UTF-8 that names the cause
};

#endif
