#include "common/search/check.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/search/query_spec.h"

// ---- Each field alone, by the table -------------------------------------------------------------

static bool check_number(int64_t value, int64_t most, const char *name, struct problem *problem) {
    return (value >= 0 && value <= most) ||
           FAIL(problem, PROBLEM_INVALID, "%s: %" PRId64 " is not from 0 to %" PRId64, name, value,
                most);
}

static bool check_entry(const struct tiles *tiles, struct rect place, bool must_be_position,
                        const char *name, size_t index, struct problem *problem) {
    char entry[64];
    snprintf(entry, sizeof entry, "%s[%zu]", name, index);
    if (must_be_position && !rect_is_point(place))
        return FAIL(problem, PROBLEM_INVALID, "%s: it must be a position, not a rectangle", entry);
    return tiles_check_rect(tiles, place, entry, problem);
}

static bool check_list(const struct field_set *set, enum query_row row, struct places list,
                       const struct tiles *tiles, struct problem *problem) {
    const char *name = QUERY_SPECS[row].name;
    size_t limit = query_list_limit(set, row);
    if (list.count > limit)
        return FAIL(problem, PROBLEM_TOO_LARGE, "%s: %zu entries, and the limit is %zu", name,
                    list.count, limit);
    bool positions = set->positions & FIELD_BIT(row);
    for (size_t i = 0; i < list.count; i++)
        if (!rect_encloses(tiles->bounds, list.items[i]) ||
            (positions && !rect_is_point(list.items[i])))
            return check_entry(tiles, list.items[i], positions, name, i, problem);
    return true;
}

static inline bool check_row(const struct field_set *set, enum query_row row,
                             const struct query *query, const struct tiles *tiles,
                             struct problem *problem) {
    const struct field_spec *spec = &QUERY_SPECS[row];
    const void *member = (const char *)query + spec->offset;
    bool is_needed = set->needs & FIELD_BIT(row);
    bool is_given = is_needed || *((const bool *)query + spec->given_offset);
    switch (spec->type) {
    case TYPE_INT64:
        return check_number(*(const int64_t *)member, spec->most, spec->name, problem);
    case TYPE_POINT:
        return !is_given ||
               tiles_check_point(tiles, *(const struct point *)member, spec->name, problem);
    case TYPE_RECT:
        return !is_given ||
               tiles_check_rect(tiles, *(const struct rect *)member, spec->name, problem);
    case TYPE_PLACES: {
        const struct places *list = member;
        if (list->count)
            return check_list(set, row, *list, tiles, problem);
        return !is_needed || query->kind == QUERY_FIND_ANY ||
               FAIL(problem, PROBLEM_INVALID, "%s: it needs at least one entry", spec->name);
    }
    default: // every value of the others is allowed
        return true;
    }
}

static bool check_rows(const struct query *query, const struct tiles *tiles,
                       struct problem *problem) {
    struct field_set set = query_field_set(query->kind);
#pragma GCC unroll 64
    for (int row = 0; row < QUERY_ROW_COUNT; row++)
        if (!check_row(&set, row, query, tiles, problem))
            return false;
    return true;
}

// ---- Fields together ----------------------------------------------------------------------------

static bool refuse_if(bool wrong, const char *message, struct problem *problem) {
    return !wrong || FAIL(problem, PROBLEM_INVALID, "%s", message);
}

static bool check_avoided_area(struct places avoid, struct problem *problem) {
    int64_t area = 0;
    for (size_t i = 0; i < avoid.count; i++)
        area += (int64_t)avoid.items[i].width * avoid.items[i].height;
    return area <= MAX_AVOID_TILES ||
           FAIL(problem, PROBLEM_TOO_LARGE, "avoid: together they cover more than %d tiles",
                MAX_AVOID_TILES);
}

static bool check_find(const struct query *query, struct problem *problem) {
    bool has_targets = query->has_targets || query->targets.count;
    return refuse_if(query->has_to && has_targets, "to and targets can't go together", problem) &&
           refuse_if(!query->has_to && !has_targets, "find needs to or targets", problem) &&
           refuse_if(has_targets && !query->targets.count,
                     "targets: it needs at least one entry; find_any takes an empty list", problem);
}

static bool check_goal(const struct query *query, struct problem *problem) {
    return refuse_if(query->next_to && query->has_range, "next_to and range can't go together",
                     problem) &&
           refuse_if(query->next_to && query->sight, "next_to and sight can't go together",
                     problem) &&
           refuse_if(query->sight && !query->has_range, "sight needs a range", problem) &&
           (!query->sight ||
            check_number(query->range, MAX_SIGHT_RANGE, "range, with sight", problem));
}

static bool check_costs(const struct query *query, struct problem *problem) {
    return query->sources.count * query->targets.count <= MAX_COST_PAIRS ||
           FAIL(problem, PROBLEM_TOO_LARGE, "sources and targets make more than %d pairs",
                MAX_COST_PAIRS);
}

static bool check_field(const struct query *query, const struct tiles *tiles,
                        struct problem *problem) {
    struct rect area = query->has_rect ? query->rect : tiles->bounds;
    return area.width * area.height <= MAX_FIELD_TILES ||
           FAIL(problem, PROBLEM_TOO_LARGE,
                "a field of %dx%d has more than %d tiles: ask for a smaller rect", area.width,
                area.height, MAX_FIELD_TILES);
}

bool query_check(const struct query *query, const struct tiles *tiles, struct problem *problem) {
    assert((unsigned)query->kind < QUERY_KIND_COUNT);
    return check_rows(query, tiles, problem) && check_avoided_area(query->avoid, problem) &&
           refuse_if(query->seek && !query->max_steps, "seek needs a max_steps of 1 or more",
                     problem) &&
           (query->kind != QUERY_FIND || check_find(query, problem)) &&
           check_goal(query, problem) &&
           (query->kind != QUERY_COSTS || check_costs(query, problem)) &&
           (query->kind != QUERY_FIELD || check_field(query, tiles, problem));
}
