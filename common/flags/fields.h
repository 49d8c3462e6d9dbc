// The named members of tile edits and queries. A table gives each its name on the wire and its
// range, so that the service and libwend read, write and check them alike.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/problem.h"

enum flag_field_type {
    FLAG_FIELD_NUMBER, // int32_t
    FLAG_FIELD_CHOICE, // int32_t, and one of `names` on the wire
    FLAG_FIELD_SWITCH, // bool
    FLAG_FIELD_MASK,   // uint32_t
    FLAG_FIELD_SEED,   // uint64_t
    FLAG_FIELD_PLANES, // const void *: the bytes of a struct zone, aligned or not; or NULL
};

struct flag_field {
    const char *name;
    size_t offset;
    enum flag_field_type type;
    int32_t least, most;      // of a number or a choice
    bool required;            // on the wire
    const char *const *names; // of a choice
};

// One kind of edit or query.
struct flag_form {
    const char *name;
    const struct flag_field *table;
    uint32_t rows; // a bit for each row of the table that this kind has
};

// Takes the first of `rows`, which is not empty, out of it.
static inline const struct flag_field *flag_form_next(const struct flag_form *form,
                                                      uint32_t *rows) {
    const struct flag_field *field = &form->table[__builtin_ctz(*rows)];
    *rows &= *rows - 1;
    return field;
}

// Holds the numbers and choices of an edit or a query to their ranges.
bool flag_form_check(const struct flag_form *form, const void *record, struct problem *problem);
