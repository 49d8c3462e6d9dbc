#include "client/cli/find/changes.h"

#include <string.h>

#include "client/cli/backend.h"
#include "common/formats/text.h"
#include "common/grid/edit.h"
#include "common/grid/profile.h"

// Objects are numbered from here, so that they lie over a game's own and replace none.
#define FIRST_ID (UINT64_C(1) << 52)

// Reads "X,Y[,W,H]=", or for a link "X,Y,X,Y=", and leaves what follows in `rest`.
static bool read_place(const char *text, struct wend_change *change, struct text *rest,
                       struct problem *problem) {
    const char *sign = strchr(text, '=');
    char place[64];
    if (!sign || !sign[1] || (size_t)(sign - text) >= sizeof place)
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not like %s", text,
                    change->kind == WEND_PUT_LINK    ? "4,5,30,9=cost=500"
                    : change->kind == WEND_PUT_FENCE ? "4,5,3,1=south"
                                                     : "4,5,2,1=solid or 4,5=road");
    *(char *)mempcpy(place, text, (size_t)(sign - text)) = '\0';
    *rest = text_of(sign + 1);
    if (change->kind == WEND_PUT_LINK) {
        int32_t ends[4];
        if (parse_integers(place, ends, COUNT_OF(ends)) != COUNT_OF(ends))
            return FAIL(problem, PROBLEM_INVALID, "'%s' is not two positions, like 4,5,30,9",
                        place);
        change->from = (struct wend_point){ends[0], ends[1]};
        change->to = (struct wend_point){ends[2], ends[3]};
        return true;
    }
    struct rect rect;
    if (!parse_rect(place, &rect, problem))
        return false;
    change->rect = rect_to_wend(rect);
    return true;
}

// An obstacle's name, or else a terrain's.
static bool read_name(struct changes *changes, struct text name, struct wend_change *change,
                      struct problem *problem) {
    int obstacle = obstacle_find(name.start, name.length);
    if (obstacle >= 0 ? change->obstacle != WEND_OBSTACLE_KEEP : change->terrain != NULL)
        return FAIL(problem, PROBLEM_INVALID, "'%.*s' is a second %s", QUOTED(name),
                    obstacle >= 0 ? "obstacle" : "terrain");
    if (obstacle >= 0) {
        change->obstacle = WEND_OBSTACLE_NONE + obstacle;
        return true;
    }
    char *copy = strndup(name.start, name.length);
    if (!copy || !ARRAY_PUSH(&changes->names, copy)) {
        free(copy);
        return FAIL_NO_MEMORY(problem);
    }
    change->terrain = copy;
    return true;
}

bool option_read_edit(const struct option_row *option, const char *text, struct problem *problem) {
    struct changes *changes = option->value;
    struct wend_change change = {sizeof change, .kind = WEND_PAINT};
    struct text name;
    return read_place(text, &change, &name, problem) &&
           read_name(changes, name, &change, problem) &&
           (ARRAY_PUSH(changes, change) || FAIL_NO_MEMORY(problem));
}

static bool read_number(struct text text, const char *name, int32_t most, int32_t *number,
                        struct problem *problem) {
    return (text_to_int32(text_trim(text), number) && *number >= 0 && *number <= most) ||
           FAIL(problem, PROBLEM_INVALID, "%s: '%.*s' is not from 0 to %d", name, QUOTED(text),
                most);
}

static bool read_teams(struct text list, struct wend_change *change, struct problem *problem) {
    do {
        int32_t number;
        if (!read_number(text_cut(&list, ':'), "teams", TEAM_COUNT - 1, &number, problem))
            return false;
        change->teams |= WEND_TEAM(number);
    } while (list.length);
    return true;
}

// These read one part of an object: `name`, and what follows its "=" if it has one.

static bool read_area_part(struct changes *changes, struct text name, const struct text *value,
                           struct wend_change *change, struct problem *problem) {
    if (!value)
        return read_name(changes, name, change, problem);
    if (!text_is_among(name, "extra_cost"))
        return FAIL(problem, PROBLEM_INVALID, "'%.*s' is neither extra_cost nor teams",
                    QUOTED(name));
    int32_t number = 0;
    bool is_read = read_number(*value, "extra_cost", MAX_EXTRA_COST, &number, problem);
    change->extra_cost = (uint32_t)number;
    return is_read;
}

static bool read_link_part(struct text name, const struct text *value, struct wend_change *change,
                           struct problem *problem) {
    int32_t number = 0;
    if (!value && text_is_among(name, "one_way")) {
        change->one_way = true;
    } else if (value && text_is_among(name, "cost")) {
        if (!read_number(*value, "cost", INT32_MAX, &number, problem))
            return false;
        change->cost = (uint32_t)number;
    } else if (value && text_is_among(name, "max_size")) {
        if (!read_number(*value, "max_size", MAX_FOOTPRINT, &number, problem))
            return false;
        change->max_size = (uint16_t)number;
    } else {
        return FAIL(problem, PROBLEM_INVALID, "'%.*s' is not cost=N, one_way, max_size=N or teams",
                    QUOTED(name));
    }
    return true;
}

// Its place among some words, or -1.
static int find_word(struct text text, const char *const *words, int count) {
    while (count-- > 0 && !text_is_like(text, words[count]))
        continue;
    return count;
}

#define NO_SIDE ((enum wend_side)(WEND_SIDE_WEST + 1))

static bool read_fence_part(struct text name, const struct text *value, struct wend_change *change,
                            struct problem *problem) {
    static const char *const SIDES[] = {"north", "east", "south", "west"};
    int side = value ? -1 : find_word(name, SIDES, COUNT_OF(SIDES));
    int stops = value && text_is_among(name, "stops")
                    ? find_word(text_trim(*value), STOPS_NAMES, STOPS_COUNT)
                    : -1;
    change->side = side < 0 ? change->side : (enum wend_side)side;
    change->stops = stops < 0 ? change->stops : (enum wend_stops)stops;
    return side >= 0 || stops >= 0 ||
           FAIL(problem, PROBLEM_INVALID,
                "'%.*s' is not a side, stops=entering, stops=leaving or teams", QUOTED(name));
}

static bool read_part(struct changes *changes, struct text part, struct wend_change *change,
                      struct problem *problem) {
    const struct text *value = memchr(part.start, '=', part.length) ? &part : NULL;
    struct text name = text_trim(text_cut(&part, '='));
    if (value && text_is_among(name, "teams"))
        return read_teams(part, change, problem);
    return change->kind == WEND_PUT_LINK    ? read_link_part(name, value, change, problem)
           : change->kind == WEND_PUT_FENCE ? read_fence_part(name, value, change, problem)
                                            : read_area_part(changes, name, value, change, problem);
}

static bool read_object(struct changes *changes, struct wend_change change, const char *text,
                        struct problem *problem) {
    change.struct_size = sizeof change;
    change.id = FIRST_ID + changes->count;
    struct text rest;
    if (!read_place(text, &change, &rest, problem))
        return false;
    while (rest.length) {
        struct text part = text_cut(&rest, ',');
        if (change.teams && text_to_int32(text_trim(part), &(int32_t){0}))
            return FAIL(problem, PROBLEM_INVALID, "teams have colons between them, like teams=1:2");
        if (!read_part(changes, part, &change, problem))
            return false;
    }
    if (change.side == NO_SIDE)
        return FAIL(problem, PROBLEM_INVALID, "it needs a side: north, east, south or west");
    return ARRAY_PUSH(changes, change) || FAIL_NO_MEMORY(problem);
}

bool option_read_area(const struct option_row *option, const char *text, struct problem *problem) {
    return read_object(option->value, (struct wend_change){.kind = WEND_PUT_AREA}, text, problem);
}

bool option_read_link(const struct option_row *option, const char *text, struct problem *problem) {
    return read_object(option->value, (struct wend_change){.kind = WEND_PUT_LINK}, text, problem);
}

bool option_read_fence(const struct option_row *option, const char *text, struct problem *problem) {
    struct wend_change fence = {.kind = WEND_PUT_FENCE, .side = NO_SIDE};
    return read_object(option->value, fence, text, problem);
}

bool changes_add_cost(const struct changes *changes, const struct wend_query *query,
                      struct point at) {
    for (size_t i = 0; i < changes->count; i++) {
        const struct wend_change *change = &changes->items[i];
        bool is_seen = !query->has_team || !change->teams || change->teams & WEND_TEAM(query->team);
        if (is_seen && change->extra_cost && rect_contains(rect_from_wend(change->rect), at))
            return true;
    }
    return false;
}

void changes_free(struct changes *changes) {
    for (size_t i = 0; i < changes->names.count; i++)
        free(changes->names.items[i]);
    ARRAY_FREE(&changes->names);
    ARRAY_FREE(changes);
}
