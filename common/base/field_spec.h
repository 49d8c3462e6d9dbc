// Describes the members of a struct that travels as a message: a grid query, a tile query or a tile
// edit. From one table of these, the service and libwend read, write and check the struct alike.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/problem.h"

// What the member is in C.
enum field_type {
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_BOOL,
    TYPE_CHOICE, // an int32_t or an enum, and one of `names` on the wire
    TYPE_BYTES,  // a pointer to exactly `most` bytes, aligned or not; or NULL
    TYPE_POINT,
    TYPE_RECT,
    TYPE_PLACES,
};

struct field_spec {
    const char *name; // on the wire
    size_t offset;
    enum field_type type;
    int64_t least, most;      // of a signed number or a choice. For a list, `most` entries
    const char *const *names; // of a choice
    size_t given_offset;      // of a bool that says whether the field was given; 0 if there is none
};

// A bit for each row of a table.
typedef uint64_t field_mask;

// The fields of one kind of message.
struct field_set {
    const char *name;
    const struct field_spec *table;
    field_mask takes;
    field_mask needs;     // those of `takes` that can't be left out
    field_mask positions; // the lists that hold positions alone, and no rectangles
};

#define FIELD_BIT(row) ((field_mask)1 << (row))

// Takes the first row out of `rows`, which is not empty.
static inline int field_mask_next(field_mask *rows) {
    int row = __builtin_ctzll(*rows);
    *rows &= *rows - 1;
    return row;
}

// Holds the 32-bit numbers and the choices of `object` to their ranges.
bool field_set_check(const struct field_set *set, const void *object, struct problem *problem);
