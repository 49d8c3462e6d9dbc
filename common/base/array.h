// Growable arrays, and the small macros that go with arrays.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// These evaluate their arguments twice.
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

// The members of a growable array, as in `struct points { ARRAY_OF(struct point); }`.
// All zero is empty.
#define ARRAY_OF(type)                                                                             \
    __typeof__(type) *items;                                                                       \
    size_t count, capacity

// Makes room for `wanted` items in all. False, and nothing changed, when memory is short.
#define ARRAY_RESERVE(array, wanted)                                                               \
    ((wanted) <= (array)->capacity ||                                                              \
     array_grow(&(array)->items, &(array)->capacity, wanted, sizeof(__typeof__(*(array)->items)),  \
                __alignof__(*(array)->items)))

// Appends one item. False when memory is short.
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (array)->count + 1) &&                                                   \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

#define ARRAY_FREE(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#define ARRAY_BYTES(array) ((array)->capacity * sizeof(__typeof__(*(array)->items)))

// `items` is the address of the array's pointer.
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size, size_t alignment);
