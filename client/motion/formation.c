#include "client/motion/formation.h"

#include <string.h>

#include "client/motion/body.h"
#include "client/motion/order.h"
#include "client/motion/window_search.h"

enum { LEAST_REACH = 32, MOST_REACH = 1024 }; // from the goal to the edge of the window of places

// ---- Gathering

// The side of the square that it has to itself. Between bodies there is a tile to spare, and
// between those that can't be shoved an aisle for latecomers.
static int32_t room_of(const struct unit_table *units, const struct unit *unit) {
    int32_t width = (int32_t)unit->body.width, length = (int32_t)unit->body.length;
    if (!width)
        return unit->size;
    bool is_long = units->options->long_bodies && shape_of(width, length, unit->size).elongated;
    return MAX(unit->size, is_long ? MAX(width, length) : 0) +
           (unit->type->given.push_resistant ? unit->size : 1) +
           fixed_ceil(unit->type->given.separation);
}

static int compare_numbers(const int64_t *a, const int64_t *b, size_t count) {
    size_t i = 0;
    while (i + 1 < count && a[i] == b[i])
        i++;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

static int compare_kinds(const struct member *a, const struct member *b) {
    return compare_numbers(a->kind, b->kind, COUNT_OF(a->kind));
}

static int compare_members(const void *first, const void *second) {
    const struct member *a = first, *b = second;
    int order = compare_kinds(a, b);
    return order ? order : (a->unit > b->unit) - (a->unit < b->unit);
}

static bool add_member(struct group *group, struct unit_table *units, struct unit *unit) {
    bool explosives = unit_has_explosives(units, unit);
    struct member member = {unit,
                            {room_of(units, unit), unit->size, unit->type->rules_number,
                             unit->object_team, explosives ? (int64_t)unit->break_cost : -1}};
    return unit->type->given.speed == 0 || ARRAY_PUSH(group, member);
}

bool group_gather(struct group *group, struct unit_table *units, const wend_unit *ids,
                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct unit *unit = unit_find(units, ids[i], NULL);
        if (!unit)
            continue;
        if (!add_member(group, units, unit))
            return false;
        FOR_EACH_MINION(minion, units, unit)
            if (!add_member(group, units, minion))
                return false;
    }
    if (group->count == 0)
        return true;
    qsort(group->items, group->count, sizeof *group->items, compare_members);
    size_t kept = 1;
    for (size_t i = 1; i < group->count; i++)
        if (group->items[i].unit != group->items[kept - 1].unit)
            group->items[kept++] = group->items[i];
    group->count = kept;
    return true;
}

size_t group_end_of_kind(const struct group *group, size_t first) {
    size_t end = first + 1;
    while (end < group->count && compare_kinds(&group->items[first], &group->items[end]) == 0)
        end++;
    return end;
}

// ---- Places

// Where a unit is, or a place. The number keeps a sort from depending on the C library.
struct spot {
    struct point at;
    size_t number; // of the member
};

struct formation {
    struct unit_table *units;
    struct point goal;
    struct rect window;
    bool *claimed; // for each tile of the window
    struct spot *origins, *places;
    struct window_search search;
};

static bool *claim_at(struct formation *formation, struct point at) {
    struct rect window = formation->window;
    return &formation->claimed[(at.y - window.y) * window.width + at.x - window.x];
}

static bool try_claim(struct formation *formation, struct point place, int32_t size, int32_t room) {
    int32_t margin = (room - size) / 2;
    struct rect area = rect_overlap((struct rect){place.x - margin, place.y - margin, room, room},
                                    formation->window);
    for (struct point at = {area.x, area.y}; at.y < area.y + area.height; at.y++)
        if (memchr(claim_at(formation, at), true, (size_t)area.width))
            return false;
    for (struct point at = {area.x, area.y}; at.y < area.y + area.height; at.y++)
        memset(claim_at(formation, at), true, (size_t)area.width);
    return true;
}

// The goal, or where the footprint doesn't fit there, any position at which it covers the goal.
static void add_starts(struct window_search *search, struct point goal, int32_t size) {
    window_search_add_start(search, goal);
    if (search->open.count > 0)
        return;
    for (int32_t y = goal.y; y > goal.y - size; y--)
        for (int32_t x = goal.x; x > goal.x - size; x--)
            window_search_add_start(search, (struct point){x, y});
}

static void find_places(struct formation *formation, const struct unit *unit, struct spot *places,
                        size_t count) {
    struct unit_table *units = formation->units;
    window_search_begin(&formation->search,
                        (struct window_problem){formation->window, unit_footprint(units, unit),
                                                .allowed = unit_allowance(units, unit),
                                                .two_way = true});
    add_starts(&formation->search, formation->goal, unit->size);
    int32_t room = room_of(units, unit);
    size_t found = 0;
    for (struct point at; found < count && window_search_next(&formation->search, &at);)
        if (try_claim(formation, at, unit->size, room))
            places[found++].at = at;
}

static int compare_by_x(const void *first, const void *second) {
    const struct spot *a = first, *b = second;
    return compare_numbers((int64_t[]){a->at.x, a->at.y, (int64_t)a->number},
                           (int64_t[]){b->at.x, b->at.y, (int64_t)b->number}, 3);
}

static int compare_by_y(const void *first, const void *second) {
    const struct spot *a = first, *b = second;
    return compare_numbers((int64_t[]){a->at.y, a->at.x, (int64_t)a->number},
                           (int64_t[]){b->at.y, b->at.x, (int64_t)b->number}, 3);
}

// Sorts both lists so that each origin has the index of its place.
// NOLINTNEXTLINE(misc-no-recursion): each call halves the count
static void match(struct spot *origins, struct spot *places, size_t count) {
    if (count < 2)
        return;
    struct rect around = {0};
    for (size_t i = 0; i < count; i++)
        around = rect_around(around, rect_of_point(places[i].at));
    int (*compare)(const void *, const void *) =
        around.width >= around.height ? compare_by_x : compare_by_y;
    qsort(origins, count, sizeof *origins, compare);
    qsort(places, count, sizeof *places, compare);
    match(origins, places, count / 2);
    match(origins + count / 2, places + count / 2, count - count / 2);
}

static void send_to_places(struct formation *formation, const struct group *group) {
    struct spot *origins = formation->origins, *places = formation->places;
    for (size_t i = 0; i < group->count; i++) {
        origins[i] = (struct spot){unit_position(group->items[i].unit), i};
        places[i] = (struct spot){formation->goal, i};
    }
    for (size_t i = 0, end; i < group->count; i = end) {
        end = group_end_of_kind(group, i);
        find_places(formation, group->items[i].unit, places + i, end - i);
        match(origins + i, places + i, end - i);
    }
    for (size_t i = 0; i < group->count; i++)
        order_move(formation->units, group->items[origins[i].number].unit, places[i].at);
}

bool group_move(const struct group *group, struct unit_table *units, struct point goal) {
    int64_t area = 0;
    for (size_t i = 0; i < group->count; i++) {
        int64_t room = room_of(units, group->items[i].unit);
        area += room * room;
    }
    int32_t reach = (int32_t)MIN(LEAST_REACH + 2 * square_root(area), MOST_REACH);
    struct formation formation = {
        units, goal,
        .window = rect_overlap(rect_grown(rect_of_point(goal), reach), ground_rect(units->ground))};
    size_t tiles = (size_t)formation.window.width * (size_t)formation.window.height;
    formation.claimed = calloc(tiles, sizeof *formation.claimed);
    formation.origins = calloc(2 * group->count + 1, sizeof *formation.origins);
    bool has_memory =
        formation.claimed && formation.origins && window_search_reserve(&formation.search, tiles);
    if (has_memory) {
        formation.places = formation.origins + group->count;
        send_to_places(&formation, group);
    }
    window_search_free(&formation.search);
    free(formation.claimed);
    free(formation.origins);
    return has_memory;
}
