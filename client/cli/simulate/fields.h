// Reads a JSON object by a table of its fields. A problem names its place, as "units[2]: at: ...".
#pragma once

#include <jansson.h>

#include "common/base/problem.h"

struct field;
typedef bool field_reader(const struct field *field, json_t *value, struct problem *problem);

// One row of a table, which ends with {0}. A field that is left out or null keeps its value.
struct field {
    const char *name;
    field_reader *read;
    void *value;                // what `read` fills
    double least, most;         // of a number, or of the length of a list
    const char *const *choices; // ends with NULL
    bool required;
    bool *given; // may be NULL
};

// Each macro makes a row. After its own arguments come any other members, as `.required = true`.
#define FIELD(name_, reader, type, pointer, ...)                                                   \
    { .name = (name_), .read = (reader), .value = (type *){pointer}, __VA_ARGS__ }
#define FIELD_TEXT(name, ...) FIELD(name, field_read_text, const char *, __VA_ARGS__, )
#define FIELD_NAME(name, ...) FIELD(name, field_read_name, const char *, __VA_ARGS__, )
#define FIELD_SWITCH(name, ...) FIELD(name, field_read_switch, bool, __VA_ARGS__, )
#define FIELD_POINT(name, ...) FIELD(name, field_read_point, struct wend_point, __VA_ARGS__, )
#define FIELD_RECT(name, ...) FIELD(name, field_read_rect, struct wend_rect, __VA_ARGS__, )
#define FIELD_BODY(name, ...) FIELD(name, field_read_body, struct wend_body, __VA_ARGS__, )
#define FIELD_ID(name, ...) FIELD(name, field_read_id, json_t *, __VA_ARGS__, )
#define FIELD_OBJECT(name, ...) FIELD(name, field_read_object, json_t *, __VA_ARGS__, )
#define FIELD_LIST(name, longest, ...)                                                             \
    FIELD(name, field_read_list, json_t *, __VA_ARGS__, .most = (longest))
#define FIELD_CHOICE(name, names, ...)                                                             \
    FIELD(name, field_read_choice, int, __VA_ARGS__, .choices = (names))
#define FIELD_WHOLE(name, low, high, ...)                                                          \
    FIELD(name, field_read_whole, uint32_t, __VA_ARGS__, .least = (low), .most = (high))
#define FIELD_NUMBER(name, low, high, ...)                                                         \
    FIELD(name, field_read_number, double, __VA_ARGS__, .least = (low), .most = (high))
// A number of tiles, kept as a fixed-point length.
#define FIELD_TILES(name, low, high, ...)                                                          \
    FIELD(name, field_read_tiles, uint32_t, __VA_ARGS__, .least = (low), .most = (high))

field_reader field_read_text, field_read_name, field_read_switch, field_read_point, field_read_rect,
    field_read_body, field_read_id, field_read_object, field_read_list, field_read_choice,
    field_read_whole, field_read_number, field_read_tiles;

// Names and choices are compared in lower case, and without the spaces around them.
struct name {
    char text[64];
};
struct name name_of(const char *text);

// Refuses a field that the table doesn't have. Texts and JSON values are borrowed from `object`.
bool fields_read(json_t *object, const struct field *table, struct problem *problem);
