#include "common/formats/legend.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/letters.h"
#include "common/grid/profile.h"

const char *const MARK_NAMES[MARK_KIND_COUNT] = {"letter", "value", "colour", "layer", "property",
                                                 "class",  "shape", "empty",  "file"};

static bool read_kind(struct text word, enum mark_kind *kind, struct problem *problem) {
    for (*kind = 0; *kind < MARK_KIND_COUNT; ++*kind)
        if (text_is_like(word, MARK_NAMES[*kind]) ||
            (*kind == MARK_COLOUR && text_is_like(word, "color")))
            return true;
    return FAIL(problem, PROBLEM_UNSUPPORTED,
                "'%.*s' is no mark: use letter, value, colour, layer, property, class, shape, "
                "empty or file",
                QUOTED(word));
}

// Takes what is in quotes, or else the words before "is" or "in". `*name` stays NULL if none are.
static bool take_name(struct text *rest, char **name, struct problem *problem) {
    *rest = text_trim(*rest);
    struct text found = {rest->start, 0};
    if (rest->length > 1 && rest->start[0] == '"' &&
        memchr(rest->start + 1, '"', rest->length - 1)) {
        *rest = text_after(*rest, 1);
        found = text_cut(rest, '"');
    } else {
        for (struct text ahead = *rest; ahead.length; *rest = ahead) {
            struct text word = text_cut_word(&ahead);
            if (text_is_among(word, "is in"))
                break;
            found.length = (size_t)(word.start + word.length - found.start);
        }
        if (!found.length)
            return true;
    }
    *name = strndup(found.start, found.length);
    return *name || FAIL_NO_MEMORY(problem);
}

// Takes "KEYWORD NAME" if that comes next.
static bool take_clause(struct text *rest, const char *keyword, char **name,
                        struct problem *problem) {
    struct text ahead = *rest;
    if (!text_is_like(text_cut_word(&ahead), keyword))
        return true;
    *rest = ahead;
    return take_name(rest, name, problem) &&
           (*name || FAIL(problem, PROBLEM_INVALID, "something must follow '%s'", keyword));
}

// Sets `low` and `high` if the text is a number or a range such as "3..7".
static bool read_range(struct legend_line *line, const char *range, struct problem *problem) {
    const char *dots = strstr(range, "..");
    struct text first = dots ? (struct text){range, (size_t)(dots - range)} : text_of(range);
    struct text last = dots ? text_of(dots + 2) : first;
    if (!text_to_number(text_trim(first), &line->low) ||
        !text_to_number(text_trim(last), &line->high))
        line->low = line->high = NAN;
    return !(line->low > line->high) ||
           FAIL(problem, PROBLEM_INVALID, "the range %s runs backward", range);
}

static bool check_name(struct legend_line *line, struct problem *problem) {
    const char *name = line->name;
    line->is_other =
        (line->kind == MARK_VALUE || line->kind == MARK_COLOUR) && strcasecmp(name, "other") == 0;
    if (line->kind == MARK_LETTER)
        return letters_check(name, strlen(name), problem);
    if (line->kind == MARK_VALUE)
        return read_range(line, name, problem);
    if (line->kind == MARK_COLOUR && !line->is_other &&
        (name[0] != '#' || strlen(name) != 7 || strspn(name + 1, "0123456789abcdefABCDEF") != 6))
        return FAIL(problem, PROBLEM_INVALID, "'%s' is not a colour such as #1e90ff", name);
    return !line->value || read_range(line, line->value, problem);
}

// KIND [NAME] [is VALUE] [in LAYER]
static bool read_key(struct legend_line *line, struct text rest, struct problem *problem) {
    if (!read_kind(text_cut_word(&rest), &line->kind, problem))
        return false;
    enum mark_kind kind = line->kind;
    bool has_name = kind < MARK_SHAPE;
    bool has_layer = kind == MARK_VALUE || (kind >= MARK_PROPERTY && kind <= MARK_EMPTY);
    if ((has_name && !take_name(&rest, &line->name, problem)) ||
        (kind == MARK_PROPERTY && !take_clause(&rest, "is", &line->value, problem)) ||
        (has_layer && !take_clause(&rest, "in", &line->layer, problem)))
        return false;
    if (text_trim(rest).length)
        return FAIL(problem, PROBLEM_INVALID,
                    "'%.*s' is out of place; a name that holds 'is' or 'in' needs quotes",
                    QUOTED(text_trim(rest)));
    if (has_name && !line->name)
        return FAIL(problem, PROBLEM_INVALID,
                    "which %s? Name it before the '=', in quotes if it holds '=', ':' or ';'",
                    MARK_NAMES[kind]);
    return !has_name || check_name(line, problem);
}

static bool read_cost(struct legend_line *line, struct text *rest, struct problem *problem) {
    struct text ahead = *rest, word = text_cut_word(&ahead);
    if (!text_to_number(word, &line->type.cost)) {
        line->type.ground = GROUND_MARK_COST;
        return line->kind == MARK_VALUE || line->kind == MARK_PROPERTY ||
               FAIL(problem, PROBLEM_INVALID, "a number must follow 'cost'");
    }
    *rest = ahead;
    line->type.ground = GROUND_COST;
    return cost_is_in_range(line->type.cost) ||
           FAIL(problem, PROBLEM_INVALID, "the cost %.*s is not from 0.001 to %d", QUOTED(word),
                MAX_COST_FACTOR / COST_FACTOR_ONE);
}

int terrain_find_like(const struct terrain_table *terrains, struct text name) {
    int exact = terrain_find(terrains, name.start, name.length);
    for (uint32_t i = 0; exact < 0 && i < terrains->count; i++)
        if (text_is_like(name, terrains->terrains[i].name))
            return (int)i;
    return exact;
}

static bool read_ground(struct legend_line *line, struct text word, struct text *rest,
                        const struct terrain_table *terrains, struct problem *problem) {
    if (text_is_like(word, "cost"))
        return read_cost(line, rest, problem);
    line->type.ground = GROUND_TERRAIN;
    line->type.terrain = terrain_find_like(terrains, word);
    return line->type.terrain >= 0 ||
           FAIL(problem, PROBLEM_INVALID,
                "'%.*s' is no terrain or obstacle; list a terrain of your own under [terrains]",
                QUOTED(word));
}

crossing_set crossings_named(struct text word) {
    static const char *const NAMES[] = {"east right", "south down bottom", "west left",
                                        "north up top"};
    for (int i = 0; i < 4; i++)
        if (text_is_among(word, NAMES[i]))
            return crossings_of(2 * i);
    return 0;
}

// [SIDE]... [entering | leaving]
static bool read_fence(struct tile_type *type, struct text rest, struct problem *problem) {
    struct text word = text_cut_item(&rest);
    for (; crossings_named(word); word = text_cut_item(&rest))
        type->fences |= crossings_named(word);
    type->fences_outline = !type->fences;
    if (type->fences_outline) {
        type->fences = ALL_CROSSINGS;
    } else if (text_is_among(word, "entering leaving")) {
        type->fences &= text_is_like(word, "entering") ? ALL_ENTERING : ALL_LEAVING;
        word = text_cut_item(&rest);
    }
    return !word.length ||
           FAIL(problem, PROBLEM_INVALID,
                "'%.*s' is out of place: a fence comes last, with its sides (north, east, south, "
                "west) and then 'entering' or 'leaving'",
                QUOTED(word));
}

static bool take_count(struct text *rest, const char *name, int32_t most, int32_t *count,
                       struct problem *problem) {
    return (text_to_int32(text_cut_word(rest), count) && *count >= 1 && *count <= most) ||
           FAIL(problem, PROBLEM_INVALID, "a link's %s must be a whole number from 1 to %d", name,
                most);
}

// COST [one_way] [max_size N]
static bool read_link(struct legend_line *line, struct text rest, struct problem *problem) {
    if (line->kind != MARK_PROPERTY || !tile_type_is_empty(&line->type))
        return FAIL(problem, PROBLEM_INVALID,
                    "a link stands alone, for a property that refers to another object: "
                    "property NAME = link COST");
    int32_t cost = 0, max_size = 0;
    bool ok = take_count(&rest, "cost", INT32_MAX, &cost, problem);
    for (struct text word; ok && (word = text_cut_word(&rest)).length;) {
        if (text_is_like(word, "one_way"))
            line->link.one_way = true;
        else if (text_is_like(word, "max_size"))
            ok = take_count(&rest, "max_size", MAX_FOOTPRINT, &max_size, problem);
        else
            ok = FAIL(problem, PROBLEM_INVALID, "'%.*s' is neither one_way nor max_size",
                      QUOTED(word));
    }
    line->link.cost = (uint32_t)cost;
    line->link.max_size = (uint16_t)max_size;
    return ok;
}

// A terrain may be called "fence" or "link". It is meant unless a side or a cost follows.
static bool is_keyword(struct text word, struct text rest, const struct terrain_table *terrains) {
    struct text next = text_cut_item(&rest);
    return terrain_find_like(terrains, word) < 0 ||
           (next.length && !text_is_among(next, "breakable solid fence"));
}

// "ignore"; a link; or any of a terrain or a cost, an obstacle and a fence.
static bool read_meaning(struct legend_line *line, struct text rest,
                         const struct terrain_table *terrains, struct problem *problem) {
    if (text_is_like(rest, "ignore"))
        return true;
    if (line->kind == MARK_FILE || !rest.length)
        return FAIL(problem, PROBLEM_INVALID, "%s must follow the '='",
                    line->kind == MARK_FILE ? "'ignore'"
                                            : "a terrain, an obstacle, a cost, a fence or a link");
    while (rest.length) {
        struct text word = text_cut_word(&rest);
        if (text_is_among(word, "fence link") && is_keyword(word, rest, terrains))
            return text_is_like(word, "link") ? read_link(line, rest, problem)
                                              : read_fence(&line->type, rest, problem);
        bool is_obstacle = text_is_among(word, "breakable solid");
        if (is_obstacle ? line->type.obstacle : line->type.ground)
            return FAIL(problem, PROBLEM_INVALID,
                        "'%.*s' is too much: a tile has one terrain or cost, and one obstacle",
                        QUOTED(word));
        if (is_obstacle)
            line->type.obstacle = text_is_like(word, "solid") ? OBSTACLE_SOLID : OBSTACLE_BREAKABLE;
        else if (!read_ground(line, word, &rest, terrains, problem))
            return false;
    }
    return true;
}

static void line_free(struct legend_line *line) {
    free(line->maps);
    free(line->text);
    free(line->name);
    free(line->value);
    free(line->layer);
}

bool legend_add(struct legend *legend, const char *maps, const char *key, const char *value,
                const struct terrain_table *terrains, struct problem *problem) {
    struct legend_line line = {.maps = strdup(maps), .low = NAN, .high = NAN};
    if (asprintf(&line.text, "%s = %s", key, value) < 0)
        line.text = NULL;
    if (read_key(&line, text_of(key), problem) &&
        read_meaning(&line, text_trim(text_of(value)), terrains, problem) &&
        ((line.maps && line.text && ARRAY_PUSH(legend, line)) || FAIL_NO_MEMORY(problem)))
        return true;
    line_free(&line);
    return false;
}

struct legend *legend_new(void) {
    return calloc(1, sizeof(struct legend));
}

void legend_free(struct legend *legend) {
    if (!legend)
        return;
    for (size_t i = 0; i < legend->count; i++)
        line_free(&legend->items[i]);
    free(legend->items);
    free(legend);
}

// A name that holds brackets is no pattern for itself, hence the plain comparison.
static bool fits(const char *pattern, const char *name, int flags) {
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, flags | FNM_LEADING_DIR) == 0;
}

bool legend_line_is_for(const struct legend_line *line, const char *map, const char *path) {
    return fits(line->maps, map, 0) || fits(line->maps, path_file_name(path), 0);
}

bool legend_line_is_specific(const struct legend_line *line) {
    return !strpbrk(line->maps, "*?");
}

bool layer_matches(const char *pattern, const char *layer_path) {
    while (!fits(pattern, layer_path, FNM_CASEFOLD)) {
        layer_path = strchr(layer_path, '/');
        if (!layer_path)
            return false;
        layer_path++;
    }
    return true;
}

bool mark_is_false(const struct mark *mark) {
    return mark->number == 0 || text_is_among(text_of(mark->value), "false no");
}

static bool same_name(const char *wanted, const char *found) {
    return found && strcasecmp(wanted, found) == 0;
}

bool legend_line_matches(const struct legend_line *line, const struct mark *mark) {
    if (line->kind != mark->kind ||
        (line->layer && !(mark->layer && layer_matches(line->layer, mark->layer))))
        return false;
    bool in_range = mark->number >= line->low && mark->number <= line->high;
    switch (mark->kind) {
    case MARK_LAYER:
        return layer_matches(line->name, mark->name);
    case MARK_PROPERTY:
        if (!same_name(line->name, mark->name))
            return false;
        if (line->value)
            return in_range || same_name(line->value, mark->value);
        return line->type.ground == GROUND_MARK_COST || tile_type_is_empty(&line->type) ||
               !mark_is_false(mark);
    default:
        return !line->name || line->is_other || in_range || same_name(line->name, mark->name);
    }
}
