// Reads a JSON object by a table of its fields. A problem names its place, as "units[2]: at: ...".
#pragma once

#include <jansson.h>

#include "common/base/problem.h"

struct json_field;
typedef bool json_field_reader(const struct json_field *field, json_t *value,
                               struct problem *problem);

// One row of a table, which ends with {0}. A field that is left out or null keeps its value.
struct json_field {
    const char *name;
    json_field_reader *read;
    void *value;                // what `read` fills
    double least, most;         // of a number, or of the length of a list
    const char *const *choices; // ends with NULL
    bool required;
    bool *given; // may be NULL
};

// Each macro makes a row. After its own arguments come any other members, as `.required = true`.
#define JSON_FIELD(name_, reader, type, pointer, ...)                                              \
    { .name = (name_), .read = (reader), .value = (type *){pointer}, __VA_ARGS__ }
#define JSON_FIELD_TEXT(name, ...) JSON_FIELD(name, json_read_text, const char *, __VA_ARGS__, )
#define JSON_FIELD_NAME(name, ...) JSON_FIELD(name, json_read_name, const char *, __VA_ARGS__, )
#define JSON_FIELD_SWITCH(name, ...) JSON_FIELD(name, json_read_switch, bool, __VA_ARGS__, )
#define JSON_FIELD_POINT(name, ...)                                                                \
    JSON_FIELD(name, json_read_point, struct wend_point, __VA_ARGS__, )
#define JSON_FIELD_RECT(name, ...) JSON_FIELD(name, json_read_rect, struct wend_rect, __VA_ARGS__, )
#define JSON_FIELD_BODY(name, ...) JSON_FIELD(name, json_read_body, struct wend_body, __VA_ARGS__, )
#define JSON_FIELD_ID(name, ...) JSON_FIELD(name, json_read_id, json_t *, __VA_ARGS__, )
#define JSON_FIELD_OBJECT(name, ...) JSON_FIELD(name, json_read_object, json_t *, __VA_ARGS__, )
#define JSON_FIELD_LIST(name, longest, ...)                                                        \
    JSON_FIELD(name, json_read_list, json_t *, __VA_ARGS__, .most = (longest))
#define JSON_FIELD_CHOICE(name, names, ...)                                                        \
    JSON_FIELD(name, json_read_choice, int, __VA_ARGS__, .choices = (names))
#define JSON_FIELD_WHOLE(name, low, high, ...)                                                     \
    JSON_FIELD(name, json_read_whole, uint32_t, __VA_ARGS__, .least = (low), .most = (high))
#define JSON_FIELD_NUMBER(name, low, high, ...)                                                    \
    JSON_FIELD(name, json_read_number, double, __VA_ARGS__, .least = (low), .most = (high))
// A number of tiles, kept as a fixed-point length.
#define JSON_FIELD_TILES(name, low, high, ...)                                                     \
    JSON_FIELD(name, json_read_tiles, uint32_t, __VA_ARGS__, .least = (low), .most = (high))

json_field_reader json_read_text, json_read_name, json_read_switch, json_read_point, json_read_rect,
    json_read_body, json_read_id, json_read_object, json_read_list, json_read_choice,
    json_read_whole, json_read_number, json_read_tiles;

bool json_is_whole(json_t *value, double least, double most);

// Names and choices are compared in lower case, and without the spaces around them.
struct name {
    char text[64];
};
struct name name_of(const char *text);

// Refuses a field that the table doesn't have. Texts and JSON values are borrowed from `object`.
bool json_fields_read(json_t *object, const struct json_field *table, struct problem *problem);
