// How the kinds of query and each row of QUERY_TABLE appear in the public struct wend_query.
#pragma once

#include <wend/wend.h>

#include "common/search/query_spec.h"

static const enum wend_kind QUERY_PUBLIC_KINDS[QUERY_KIND_COUNT] = {
    [QUERY_FIND] = WEND_FIND,         [QUERY_FLEE] = WEND_FLEE,          [QUERY_LINE] = WEND_LINE,
    [QUERY_REACH] = WEND_REACH,       [QUERY_COSTS] = WEND_COSTS,        [QUERY_FIELD] = WEND_FIELD,
    [QUERY_FIND_ANY] = WEND_FIND_ANY, [QUERY_REACHABLE] = WEND_REACHABLE};

enum list_item {
    ITEM_POINT,  // a struct wend_point
    ITEM_RECT,   // a struct wend_rect
    ITEM_TARGET, // likewise, but one with no size is a tile, and an empty list counts as given
};

struct query_member {
    size_t offset, size;
    size_t count_offset; // of a list
    enum list_item item; // of a list
    size_t given_offset; // of the bool that goes with an optional number; else 0
};

// For each type of the table: what the public member is, and what a row says beside its offset.
#define PUBLIC_TYPE_OF_SWITCH bool
#define PUBLIC_TYPE_OF_NUMBER(limit) uint32_t
#define PUBLIC_TYPE_OF_OPTIONAL_NUMBER(limit) uint32_t
#define PUBLIC_TYPE_OF_COST uint64_t
#define PUBLIC_TYPE_OF_CHOICE(tag, words) enum wend_##tag
#define PUBLIC_TYPE_OF_POINT struct wend_point
#define PUBLIC_TYPE_OF_RECT struct wend_rect
#define PUBLIC_TYPE_OF_LIST(kind, count, limit) PUBLIC_LIST_OF_##kind
#define PUBLIC_LIST_OF_POINT const struct wend_point *
#define PUBLIC_LIST_OF_RECT const struct wend_rect *
#define PUBLIC_LIST_OF_TARGET const struct wend_rect *

// Each is followed by the row's name, in brackets.
#define MEMBER_OF_SWITCH NOTHING_BY_NAME
#define MEMBER_OF_NUMBER(limit) NOTHING_BY_NAME
#define MEMBER_OF_OPTIONAL_NUMBER(limit) GIVEN_BY_NAME
#define MEMBER_OF_COST NOTHING_BY_NAME
#define MEMBER_OF_CHOICE(tag, words) NOTHING_BY_NAME
#define MEMBER_OF_POINT NOTHING_BY_NAME
#define MEMBER_OF_RECT NOTHING_BY_NAME
#define MEMBER_OF_LIST(kind, count, limit)                                                         \
    .count_offset = offsetof(struct wend_query, count), .item = ITEM_##kind NOTHING_BY_NAME
#define NOTHING_BY_NAME(name)
#define GIVEN_BY_NAME(name) .given_offset = offsetof(struct wend_query, has_##name)

// It doesn't compile if the member has another type.
#define AS_MEMBER(name, type, ...)                                                                 \
    {.offset = _Generic((struct wend_query){0}.name, PUBLIC_TYPE_OF_##type                         \
                        : offsetof(struct wend_query, name)),                                      \
     .size = sizeof(PUBLIC_TYPE_OF_##type),                                                        \
     MEMBER_OF_##type(name)},
static const struct query_member QUERY_MEMBERS[QUERY_ROW_COUNT] = {QUERY_TABLE(AS_MEMBER)};
#undef AS_MEMBER
