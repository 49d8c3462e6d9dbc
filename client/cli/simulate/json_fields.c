#include "client/cli/simulate/json_fields.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <wend/motion.h>

#include "common/base/array.h"
#include "common/formats/text.h"

#define NEEDS(problem, ...) FAIL(problem, PROBLEM_INVALID, "needs " __VA_ARGS__)

static bool is_within(json_t *value, double least, double most) {
    return json_is_number(value) && json_number_value(value) >= least &&
           json_number_value(value) <= most;
}

bool json_is_whole(json_t *value, double least, double most) {
    return is_within(value, least, most) &&
           floor(json_number_value(value)) == json_number_value(value);
}

static bool read_integers(json_t *list, int32_t *integers, size_t count) {
    if (json_array_size(list) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!json_is_whole(json_array_get(list, i), INT32_MIN, INT32_MAX))
            return false;
        integers[i] = (int32_t)json_number_value(json_array_get(list, i));
    }
    return true;
}

static void append_name(char *list, size_t size, const char *name) {
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

bool json_read_text(const struct json_field *field, json_t *value, struct problem *problem) {
    *(const char **)field->value = json_string_value(value);
    return json_string_length(value) > 0 || NEEDS(problem, "a text");
}

struct name name_of(const char *text) {
    struct name name = {0};
    struct text word = text_trim(text_of(text ? text : ""));
    word = text_trim((struct text){word.start, MIN(word.length, sizeof name.text - 1)});
    for (size_t i = 0; i < word.length; i++)
        name.text[i] = (char)tolower((unsigned char)word.start[i]);
    make_printable(name.text); // it may have been cut in a character
    return name;
}

// It mends the value in place, but only once: an earlier reading may have borrowed the text.
bool json_read_name(const struct json_field *field, json_t *value, struct problem *problem) {
    const char *text = json_string_value(value);
    struct name name = name_of(text);
    if (text && strcmp(text, name.text) != 0 && json_string_set(value, name.text) != 0)
        return FAIL_NO_MEMORY(problem);
    return json_read_text(field, value, problem);
}

bool json_read_switch(const struct json_field *field, json_t *value, struct problem *problem) {
    *(bool *)field->value = json_is_true(value);
    return json_is_boolean(value) || NEEDS(problem, "true or false");
}

bool json_read_point(const struct json_field *field, json_t *value, struct problem *problem) {
    int32_t parts[2];
    if (!read_integers(value, parts, 2))
        return NEEDS(problem, "[X, Y], in whole numbers");
    *(struct wend_point *)field->value = (struct wend_point){parts[0], parts[1]};
    return true;
}

bool json_read_rect(const struct json_field *field, json_t *value, struct problem *problem) {
    int32_t parts[4];
    if (!read_integers(value, parts, 4) || parts[2] < 1 || parts[3] < 1)
        return NEEDS(problem, "[X, Y, WIDTH, HEIGHT], in whole numbers, with sides from 1");
    *(struct wend_rect *)field->value = (struct wend_rect){parts[0], parts[1], parts[2], parts[3]};
    return true;
}

bool json_read_body(const struct json_field *field, json_t *value, struct problem *problem) {
    int32_t parts[2];
    if (!read_integers(value, parts, 2) || parts[0] < 1 || parts[1] < 1)
        return NEEDS(problem, "[WIDTH, LENGTH], in whole tiles from 1");
    *(struct wend_body *)field->value = (struct wend_body){(uint32_t)parts[0], (uint32_t)parts[1]};
    return true;
}

bool json_read_id(const struct json_field *field, json_t *value, struct problem *problem) {
    *(json_t **)field->value = value;
    return json_string_length(value) > 0 || json_is_integer(value) ||
           NEEDS(problem, "a text or an integer");
}

bool json_read_object(const struct json_field *field, json_t *value, struct problem *problem) {
    *(json_t **)field->value = value;
    return json_is_object(value) || NEEDS(problem, "an object");
}

bool json_read_list(const struct json_field *field, json_t *value, struct problem *problem) {
    *(json_t **)field->value = value;
    return (json_is_array(value) && (double)json_array_size(value) <= field->most) ||
           NEEDS(problem, "a list of at most %.0f", field->most);
}

bool json_read_choice(const struct json_field *field, json_t *value, struct problem *problem) {
    char known[200] = "";
    for (int i = 0; field->choices[i]; i++) {
        if (strcmp(name_of(json_string_value(value)).text, field->choices[i]) == 0) {
            *(int *)field->value = i;
            return true;
        }
        append_name(known, sizeof known, field->choices[i]);
    }
    return NEEDS(problem, "one of %s", known);
}

bool json_read_whole(const struct json_field *field, json_t *value, struct problem *problem) {
    if (!json_is_whole(value, field->least, field->most))
        return NEEDS(problem, "a whole number from %.0f to %.0f", field->least, field->most);
    *(uint32_t *)field->value = (uint32_t)json_number_value(value);
    return true;
}

static bool check_number(const struct json_field *field, json_t *value, struct problem *problem) {
    return is_within(value, field->least, field->most) ||
           NEEDS(problem, "a number from %g to %g", field->least, field->most);
}

bool json_read_number(const struct json_field *field, json_t *value, struct problem *problem) {
    *(double *)field->value = json_number_value(value);
    return check_number(field, value, problem);
}

bool json_read_tiles(const struct json_field *field, json_t *value, struct problem *problem) {
    if (!check_number(field, value, problem))
        return false;
    *(uint32_t *)field->value = (uint32_t)lround(json_number_value(value) * WEND_TILE);
    return true;
}

static bool check_known(const char *name, const struct json_field *table, struct problem *problem) {
    char known[400] = "";
    for (const struct json_field *field = table; field->name; field++) {
        if (strcmp(name, field->name) == 0)
            return true;
        append_name(known, sizeof known, field->name);
    }
    return FAIL(problem, PROBLEM_UNSUPPORTED, "'%.60s' is not a field here; those are %s", name,
                known);
}

bool json_fields_read(json_t *object, const struct json_field *table, struct problem *problem) {
    if (!json_is_object(object))
        return NEEDS(problem, "an object");
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (!check_known(name, table, problem))
            return false;
    }
    for (const struct json_field *field = table; field->name; field++) {
        value = json_object_get(object, field->name);
        bool given = value && !json_is_null(value);
        if (field->given)
            *field->given = given;
        if (!given && field->required)
            return FAIL(problem, PROBLEM_INVALID, "%s: is missing", field->name);
        if (given && !field->read(field, value, problem)) {
            problem_locate(problem, "%s", field->name);
            return false;
        }
    }
    return true;
}
