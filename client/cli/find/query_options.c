#include "client/cli/find/query_options.h"

#include <string.h>

#include "client/lib/base/query_members.h"

// They are handed to libwend as they are.
_Static_assert(sizeof(struct point) == sizeof(struct wend_point), "points are alike");
_Static_assert(sizeof(struct rect) == sizeof(struct wend_rect), "rectangles are alike");

struct query_flag {
    const char *name; // NULL if the field has none
    const char *placeholder, *help;
    enum help_section section;
};

#define NO_FLAG .name = NULL
#define FLAG(where, word, value, ...)                                                              \
    .section = HELP_##where, .name = (word), .placeholder = (value), .help = __VA_ARGS__
#define AS_FLAG(name, type, takes, needs, flag) {flag},
static const struct query_flag FLAGS[QUERY_ROW_COUNT] = {QUERY_TABLE(AS_FLAG)};

// An option with the reader and the destination that suit a row's type.
static struct option_row option_of(enum query_row row, struct query_value *value) {
    const struct field_spec *spec = &QUERY_SPECS[row];
    switch (spec->type) {
    case TYPE_INT64:
    case TYPE_UINT64:
        return (struct option_row){.read = option_read_integer,
                                   .value = &value->number,
                                   .most = spec->type == TYPE_INT64 ? (double)spec->most : 0x1p53};
    case TYPE_CHOICE:
        return (struct option_row){.read = option_read_choice,
                                   .value = &value->choice,
                                   .most = (double)spec->most,
                                   .choices = spec->names};
    case TYPE_POINT:
        return (struct option_row){.read = option_read_point, .value = &value->point};
    case TYPE_RECT:
        return (struct option_row){.read = option_read_rect, .value = &value->rect};
    case TYPE_PLACES:
        if (QUERY_MEMBERS[row].item == ITEM_POINT)
            return (struct option_row){.read = option_read_points, .value = &value->points};
        return (struct option_row){.read = option_read_rects, .value = &value->rects};
    default:
        return (struct option_row){.read = option_read_switch, .value = &value->is_given};
    }
}

struct option_row *query_options_add(struct option_row *options, enum help_section section,
                                     struct query_values *values) {
    for (int row = 0; row < QUERY_ROW_COUNT; row++) {
        const struct query_flag *flag = &FLAGS[row];
        if (!flag->name || flag->section != section)
            continue;
        *options = option_of(row, &values->rows[row]);
        options->name = flag->name;
        options->placeholder = flag->placeholder;
        options->help = flag->help;
        options->given = &values->rows[row].is_given;
        options++;
    }
    return options;
}

static bool add_places(enum query_row row, struct places places, struct query_value *value) {
    for (size_t i = 0; i < places.count; i++) {
        struct rect place = places.items[i];
        if (!(QUERY_MEMBERS[row].item == ITEM_POINT
                  ? ARRAY_PUSH(&value->points, ((struct point){place.x, place.y}))
                  : ARRAY_PUSH(&value->rects, place)))
            return false;
    }
    return true;
}

static bool add(enum query_row row, const struct query *query, struct query_value *value) {
    const void *member = (const char *)query + QUERY_SPECS[row].offset;
    value->is_given = true;
    switch (QUERY_SPECS[row].type) {
    case TYPE_INT64:
    case TYPE_UINT64:
        value->number = *(const int64_t *)member;
        break;
    case TYPE_CHOICE:
        value->choice = *(const int *)member;
        break;
    case TYPE_POINT:
        value->point = *(const struct point *)member;
        break;
    case TYPE_RECT:
        value->rect = *(const struct rect *)member;
        break;
    case TYPE_PLACES:
        return add_places(row, *(const struct places *)member, value);
    default:
        value->is_given = *(const bool *)member;
    }
    return true;
}

bool query_values_add(struct query_values *values, const struct query *query) {
    for (int row = 0; row < QUERY_ROW_COUNT; row++)
        if (!values->rows[row].is_given && *((const bool *)query + QUERY_SPECS[row].given_offset) &&
            !add(row, query, &values->rows[row]))
            return false;
    return true;
}

static void store(enum query_row row, const struct query_value *value, struct wend_query *query) {
    const struct query_member *place = &QUERY_MEMBERS[row];
    void *member = (char *)query + place->offset;
    switch (QUERY_SPECS[row].type) {
    case TYPE_INT64:
        *(uint32_t *)member = (uint32_t)value->number;
        if (place->given_offset)
            *((bool *)query + place->given_offset) = value->is_given;
        break;
    case TYPE_UINT64:
        *(uint64_t *)member = (uint64_t)value->number;
        break;
    case TYPE_CHOICE:
        *(int *)member = value->choice;
        break;
    case TYPE_POINT:
        memcpy(member, &value->point, sizeof value->point);
        break;
    case TYPE_RECT:
        memcpy(member, &value->rect, sizeof value->rect);
        break;
    case TYPE_PLACES: {
        bool has_points = place->item == ITEM_POINT;
        const void *items = has_points ? (void *)value->points.items : (void *)value->rects.items;
        memcpy(member, &items, sizeof items);
        *(size_t *)((char *)query + place->count_offset) =
            has_points ? value->points.count : value->rects.count;
        break;
    }
    default:
        *(bool *)member = value->is_given;
    }
}

void query_values_store(const struct query_values *values, struct wend_query *query) {
    for (int row = 0; row < QUERY_ROW_COUNT; row++)
        store(row, &values->rows[row], query);
}

void query_values_free(struct query_values *values) {
    for (int row = 0; row < QUERY_ROW_COUNT; row++) {
        ARRAY_FREE(&values->rows[row].points);
        ARRAY_FREE(&values->rows[row].rects);
    }
}
