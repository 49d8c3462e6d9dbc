// The table of query.h as data, for the codec, the checks and the command line. It is constant and
// in a header, so that a loop over it can be unrolled into plain code for each field.
#pragma once

#include "common/base/field_spec.h"
#include "common/search/query.h"

#define AS_ROW_NUMBER(name, ...) QUERY_ROW_##name,
enum query_row { QUERY_TABLE(AS_ROW_NUMBER) QUERY_ROW_COUNT };
#undef AS_ROW_NUMBER

#define QUERY_BIT(name) FIELD_BIT(QUERY_ROW_##name)

_Static_assert(QUERY_ROW_COUNT <= 64, "a field_mask has a bit for each row");

#define SPEC_OF_SWITCH .type = TYPE_BOOL
#define SPEC_OF_NUMBER(limit) .type = TYPE_INT64, .most = (limit)
#define SPEC_OF_OPTIONAL_NUMBER(limit) SPEC_OF_NUMBER(limit)
#define SPEC_OF_COST .type = TYPE_UINT64
#define SPEC_OF_CHOICE(tag, words)                                                                 \
    .type = TYPE_CHOICE, .names = (words), .most = COUNT_OF(words) - 1
#define SPEC_OF_POINT .type = TYPE_POINT
#define SPEC_OF_RECT .type = TYPE_RECT
#define SPEC_OF_LIST(item, count, limit) .type = TYPE_PLACES, .most = (limit)

#define AS_SPEC(name, type, ...)                                                                   \
    {#name, offsetof(struct query, name), SPEC_OF_##type,                                          \
     .given_offset = offsetof(struct query, has_##name)},
static const struct field_spec QUERY_SPECS[QUERY_ROW_COUNT] = {QUERY_TABLE(AS_SPEC)};
#undef AS_SPEC

// Its name is that of the op.
static inline struct field_set query_field_set(enum query_kind kind) {
#define IF_TAKEN(name, type, takes, ...) | ((takes) >> kind & 1 ? QUERY_BIT(name) : 0)
#define IF_NEEDED(name, type, takes, needs, ...) | ((needs) >> kind & 1 ? QUERY_BIT(name) : 0)
    return (struct field_set){
        .name = QUERY_KIND_NAMES[kind],
        .table = QUERY_SPECS,
        .takes = 0 QUERY_TABLE(IF_TAKEN),
        .needs = 0 QUERY_TABLE(IF_NEEDED),
        .positions = kind == QUERY_COSTS ? QUERY_BIT(sources) | QUERY_BIT(targets) : 0};
#undef IF_TAKEN
#undef IF_NEEDED
}

// The most entries of a list.
static inline size_t query_list_limit(const struct field_set *set, enum query_row row) {
    return set->positions & FIELD_BIT(row) ? MAX_QUERY_PLACES : (size_t)QUERY_SPECS[row].most;
}
