#include "client/lib/base/convert_query.h"

#include <string.h>

#include "client/lib/base/convert.h"
#include "client/lib/base/query_members.h"

_Static_assert((int)WEND_SHAPE_SMOOTH == SHAPE_SMOOTH && (int)WEND_DIRECT_NEVER == DIRECT_NEVER,
               "the choices run in step");

bool query_kind_from(enum wend_kind kind, enum query_kind *converted) {
    for (*converted = 0; (int)*converted < QUERY_KIND_COUNT; ++*converted)
        if (QUERY_PUBLIC_KINDS[*converted] == kind)
            return true;
    return false;
}

static inline const void *member_of(const struct wend_query *query, size_t offset) {
    return (const char *)query + offset;
}

static inline const void *list_items(const struct wend_query *query, enum query_row row) {
    return *(const void *const *)member_of(query, QUERY_MEMBERS[row].offset);
}

static inline size_t list_count(const struct wend_query *query, enum query_row row) {
    return *(const size_t *)member_of(query, QUERY_MEMBERS[row].count_offset);
}

static inline bool is_marked_given(const struct wend_query *query, enum query_row row) {
    size_t offset = QUERY_MEMBERS[row].given_offset;
    return offset && *(const bool *)member_of(query, offset);
}

// Zero is the default of every member. An empty list of targets must not turn into a trip to 0,0.
static inline bool is_set(const struct wend_query *query, enum query_row row) {
    static const struct wend_rect ZEROS; // the largest member
    const struct query_member *member = &QUERY_MEMBERS[row];
    if (QUERY_SPECS[row].type != TYPE_PLACES)
        return is_marked_given(query, row) ||
               memcmp(member_of(query, member->offset), &ZEROS, member->size) != 0;
    return list_count(query, row) || (member->item == ITEM_TARGET && list_items(query, row));
}

field_mask query_rows_set(const struct wend_query *query) {
    field_mask rows = 0;
#pragma GCC unroll 64
    for (int row = 0; row < QUERY_ROW_COUNT; row++)
        if (is_set(query, row))
            rows |= FIELD_BIT(row);
    return rows;
}

field_mask query_rows_implied(const struct wend_query *query, enum query_kind kind) {
    return query_field_set(kind).needs |
           (kind == QUERY_FIND && !query->targets ? QUERY_BIT(to) : 0);
}

static struct rect place_from(const void *items, size_t index, enum list_item item) {
    if (item == ITEM_POINT)
        return rect_of_point(point_from(((const struct wend_point *)items)[index]));
    struct rect place = rect_from(((const struct wend_rect *)items)[index]);
    if (item == ITEM_TARGET && place.width == 0 && place.height == 0)
        place.width = place.height = 1;
    return place;
}

// Makes room for the entries of all lists at once, so that none moves after its list is made.
static bool reserve_places(const struct wend_query *from, field_mask rows, struct rects *places,
                           struct problem *problem) {
    size_t total = 0;
    while (rows) {
        int row = field_mask_next(&rows);
        if (QUERY_SPECS[row].type != TYPE_PLACES)
            continue;
        size_t count = list_count(from, row);
        if (!check_list(list_items(from, row), count, QUERY_SPECS[row].name, problem))
            return false;
        if (__builtin_add_overflow(total, count, &total))
            return FAIL_NO_MEMORY(problem);
    }
    places->count = 0;
    return ARRAY_RESERVE(places, total) || FAIL_NO_MEMORY(problem);
}

static struct places list_from(const struct wend_query *from, enum query_row row,
                               struct rects *places) {
    size_t first = places->count, count = list_count(from, row);
    for (size_t i = 0; i < count; i++)
        places->items[places->count++] =
            place_from(list_items(from, row), i, QUERY_MEMBERS[row].item);
    return (struct places){count ? places->items + first : NULL, count};
}

static bool convert_row(const struct wend_query *from, enum query_row row, struct query *to,
                        struct rects *places, struct problem *problem) {
    const struct field_spec *spec = &QUERY_SPECS[row];
    const void *source = member_of(from, QUERY_MEMBERS[row].offset);
    void *member = (char *)to + spec->offset;
    *((bool *)to + spec->given_offset) = true;
    if (spec->type == TYPE_PLACES)
        *(struct places *)member = list_from(from, row, places);
    else if (spec->type == TYPE_INT64)
        *(int64_t *)member = *(const uint32_t *)source;
    else
        memcpy(member, source, QUERY_MEMBERS[row].size);
    return spec->type != TYPE_CHOICE ||
           check_choice(*(const int *)source, (int)spec->most + 1, spec->name, problem);
}

bool query_from(const struct wend_query *from, field_mask rows, struct query *to,
                struct rects *places, struct problem *problem) {
    *to = (struct query){0};
    if (from->team && !from->has_team) // or a game's team 0 alone would go wrong, and silently
        return FAIL(problem, PROBLEM_INVALID, "team: set has_team with it");
    if (!reserve_places(from, rows, places, problem))
        return false;
    while (rows)
        if (!convert_row(from, field_mask_next(&rows), to, places, problem))
            return false;
    return true;
}
