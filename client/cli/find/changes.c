#include "client/cli/find/changes.h"

#include <string.h>

#include "client/cli/backend.h"
#include "common/formats/text.h"
#include "common/grid/edit.h"

// Areas are numbered from here, so that they lie over a game's own and replace none.
#define FIRST_ID (UINT64_C(1) << 52)

// Reads "X,Y[,W,H]=", and leaves what follows in `rest`.
static bool read_place(const char *text, struct wend_change *change, struct text *rest,
                       struct problem *problem) {
    const char *sign = strchr(text, '=');
    char place[64];
    if (!sign || !sign[1] || (size_t)(sign - text) >= sizeof place)
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not like 4,5,2,1=solid or 4,5=road", text);
    *(char *)mempcpy(place, text, (size_t)(sign - text)) = '\0';
    struct rect rect;
    if (!parse_rect(place, &rect, problem))
        return false;
    change->rect = rect_to_wend(rect);
    *rest = text_of(sign + 1);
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

// A name, extra_cost=N or teams=A:B.
static bool read_part(struct changes *changes, struct text part, struct wend_change *change,
                      struct problem *problem) {
    if (!memchr(part.start, '=', part.length))
        return read_name(changes, text_trim(part), change, problem);
    struct text name = text_trim(text_cut(&part, '='));
    int32_t number;
    if (text_is_among(name, "extra_cost")) {
        bool is_read = read_number(part, "extra_cost", MAX_EXTRA_COST, &number, problem);
        change->extra_cost = is_read ? (uint32_t)number : 0;
        return is_read;
    }
    if (!text_is_among(name, "teams"))
        return FAIL(problem, PROBLEM_INVALID, "'%.*s' is neither extra_cost nor teams",
                    QUOTED(name));
    do {
        if (!read_number(text_cut(&part, ':'), "teams", TEAM_COUNT - 1, &number, problem))
            return false;
        change->teams |= WEND_TEAM(number);
    } while (part.length);
    return true;
}

bool option_read_area(const struct option_row *option, const char *text, struct problem *problem) {
    struct changes *changes = option->value;
    struct wend_change change = {sizeof change, WEND_PUT_AREA, .id = FIRST_ID + changes->count};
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
    return ARRAY_PUSH(changes, change) || FAIL_NO_MEMORY(problem);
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
