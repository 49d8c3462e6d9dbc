// The wire form of any struct that a table of `struct field_spec` describes.
#pragma once

#include "common/base/field_spec.h"
#include "common/wire/fields.h"
#include "common/wire/pack.h"

// Adds these rows of `object`, whose choices are within their ranges.
void pack_members(struct record record, const struct field_spec *table, field_mask rows,
                  const void *object);

// Reads the unread fields into `object`, in one pass over those that are there, and finishes
// `fields`. An absent field leaves its member as it was. Lists are put in `zone`, which may be NULL
// for a set that has none, and bytes point into the message.
//
// It holds 32-bit numbers to their ranges. The ranges of wider ones, the lengths of lists and the
// bounds of the map are left to the caller.
bool fields_read_set(struct fields *fields, const struct field_set *set, void *object,
                     msgpack_zone *zone);
