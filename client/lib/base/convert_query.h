// From a struct wend_query to the solver's struct query, by the table of fields.
#pragma once

#include <wend/wend.h>

#include "common/search/query_spec.h"

// False for a kind that is no query about a grid.
bool query_kind_from(enum wend_kind kind, enum query_kind *converted);

// The fields that are not at their default of zero, whatever the kind.
field_mask query_rows_set(const struct wend_query *query);

// The fields that this kind of query has even when they are zero, such as a start at 0,0.
field_mask query_rows_implied(const struct wend_query *query, enum query_kind kind);

// Fills `to` with these fields, and leaves its kind and profile zero. It refuses only what a struct
// query can't express, and query_check() judges the rest. The entries of lists are put in `places`,
// in place of what it held.
bool query_from(const struct wend_query *from, field_mask rows, struct query *to,
                struct rects *places, struct problem *problem);
