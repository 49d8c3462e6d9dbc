#include "common/wire/fields.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "common/wire/protocol.h"

enum { TRACKED_FIELDS = 64 };

static bool is_float(const msgpack_object *value) {
    return value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64;
}

static void describe(const msgpack_object *value, char *text, size_t size) {
    static const char *const KINDS[] = {
        [MSGPACK_OBJECT_NIL] = "nil",         [MSGPACK_OBJECT_BOOLEAN] = "a boolean",
        [MSGPACK_OBJECT_ARRAY] = "an array",  [MSGPACK_OBJECT_MAP] = "a map",
        [MSGPACK_OBJECT_BIN] = "binary data", [MSGPACK_OBJECT_EXT] = "an extension type"};
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        snprintf(text, size, "%" PRIu64, value->via.u64);
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        snprintf(text, size, "%" PRId64, value->via.i64);
    else if (is_float(value))
        snprintf(text, size, "%.15g", value->via.f64);
    else if (value->type == MSGPACK_OBJECT_STR)
        snprintf(text, size, "'%.*s'", STRING_ARGUMENTS(value->via.str));
    else if (value->type == MSGPACK_OBJECT_ARRAY && value->via.array.ptr)
        snprintf(text, size, "an array of %" PRIu32, value->via.array.size);
    else
        snprintf(text, size, "%s", KINDS[value->type]);
}

void describe_mismatch(const msgpack_object *value, const char *expected, struct problem *problem) {
    char found[80];
    describe(value, found, sizeof found);
    problem_set(problem, PROBLEM_INVALID, "expected %s, not %s", expected, found);
}

bool read_bool(const msgpack_object *value, bool *flag, struct problem *problem) {
    if (value->type != MSGPACK_OBJECT_BOOLEAN)
        return refuse_value(value, "true or false", problem);
    *flag = value->via.boolean;
    return true;
}

// From `least` up to, but not including, `limit`.
static bool is_whole_float(const msgpack_object *value, double least, double limit) {
    return is_float(value) && value->via.f64 >= least && value->via.f64 < limit &&
           value->via.f64 == floor(value->via.f64);
}

static bool to_int64(const msgpack_object *value, int64_t *number) {
    if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
        (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT64_MAX))
        *number = value->via.i64;
    else if (is_whole_float(value, -0x1p63, 0x1p63))
        *number = (int64_t)value->via.f64;
    else
        return false;
    return true;
}

static bool refuse_int(const msgpack_object *value, int64_t least, int64_t most,
                       struct problem *problem) {
    char expected[80] = "an integer";
    if (least != INT64_MIN || most != INT64_MAX)
        snprintf(expected, sizeof expected, "an integer from %" PRId64 " to %" PRId64, least, most);
    return refuse_value(value, expected, problem);
}

bool read_int(const msgpack_object *value, int64_t least, int64_t most, int64_t *number,
              struct problem *problem) {
    int64_t whole;
    if (!to_int64(value, &whole) || whole < least || whole > most)
        return refuse_int(value, least, most, problem);
    *number = whole;
    return true;
}

bool read_unsigned(const msgpack_object *value, uint64_t *number, struct problem *problem) {
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *number = value->via.u64;
    else if (is_whole_float(value, 0, 0x1p64))
        *number = (uint64_t)value->via.f64;
    else
        return refuse_value(value, "an integer from 0 up", problem);
    return true;
}

bool read_string(const msgpack_object *value, msgpack_object_str *string, struct problem *problem) {
    if (value->type != MSGPACK_OBJECT_STR && value->type != MSGPACK_OBJECT_BIN)
        return refuse_value(value, "a string", problem);
    *string = value->via.str; // a binary has the same members
    return true;
}

bool read_array(const msgpack_object *value, msgpack_object_array *array, struct problem *problem) {
    if (value->type != MSGPACK_OBJECT_ARRAY)
        return refuse_value(value, "an array", problem);
    *array = value->via.array;
    return true;
}

bool read_map(const msgpack_object *value, msgpack_object_map *map, struct problem *problem) {
    if (value->type == MSGPACK_OBJECT_MAP)
        *map = value->via.map;
    else if (value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == 0)
        *map = (msgpack_object_map){0};
    else
        return refuse_value(value, "a map", problem);
    return true;
}

bool read_choice(const msgpack_object *value, const char *const *names, int count, int *choice,
                 struct problem *problem) {
    for (int i = 0; value->type == MSGPACK_OBJECT_STR && i < count; i++) {
        if (string_is(value->via.str, names[i])) {
            *choice = i;
            return true;
        }
    }
    char expected[256] = "";
    for (int i = 0; i < count; i++) {
        size_t used = strlen(expected);
        const char *joint = i == 0 ? "" : i == count - 1 ? " or " : ", ";
        snprintf(expected + used, sizeof expected - used, "%s%s", joint, names[i]);
    }
    return refuse_value(value, expected, problem);
}

struct fields fields_open(const msgpack_object *map, struct problem *problem) {
    struct fields fields = {.problem = problem};
    fields.failed = !read_map(map, &fields.map, problem);
    fields.unread =
        fields.map.size < TRACKED_FIELDS ? (UINT64_C(1) << fields.map.size) - 1 : UINT64_MAX;
    return fields;
}

static bool refuse_unread(struct fields *fields, uint32_t index) {
    assert(index < fields->map.size);
    const msgpack_object *key = &fields->map.ptr[index].key;
    fields->failed = true;
    if (key->type != MSGPACK_OBJECT_STR)
        return refuse_value(key, "the name of a field", fields->problem);
    for (uint32_t i = 0; i < index; i++)
        if (msgpack_object_equal(fields->map.ptr[i].key, *key))
            return FAIL(fields->problem, PROBLEM_INVALID, "the field '%.*s' is given twice",
                        STRING_ARGUMENTS(key->via.str));
    return FAIL(fields->problem, PROBLEM_UNSUPPORTED, "unknown field '%.*s'",
                STRING_ARGUMENTS(key->via.str));
}

bool fields_finish(struct fields *fields) {
    if (fields->failed && !fields->lacking)
        return false;
    if (fields->unread)
        return refuse_unread(fields, (uint32_t)__builtin_ctzll(fields->unread));
    if (fields->map.size > TRACKED_FIELDS)
        return refuse_unread(fields, TRACKED_FIELDS);
    return !fields->failed;
}

bool fields_fail(struct fields *fields, const char *name) {
    problem_locate(fields->problem, "%s", name);
    fields->failed = true;
    return false;
}

bool fields_fail_at(struct fields *fields, const char *name, size_t index) {
    problem_locate(fields->problem, "%s[%zu]", name, index);
    fields->failed = true;
    return false;
}

bool fields_fail_missing(struct fields *fields, const char *name) {
    fields->failed = fields->lacking = true;
    return FAIL(fields->problem, PROBLEM_INVALID, "the field '%s' is missing", name);
}

static const msgpack_object *take(struct fields *fields, const char *name) {
    for (uint64_t rest = fields->unread; rest; rest &= rest - 1) {
        const msgpack_object_kv *field = &fields->map.ptr[__builtin_ctzll(rest)];
        if (key_is(&field->key, name)) {
            fields->unread ^= rest & -rest;
            return &field->val;
        }
    }
    for (uint32_t i = TRACKED_FIELDS; i < fields->map.size; i++)
        if (key_is(&fields->map.ptr[i].key, name))
            return &fields->map.ptr[i].val;
    return NULL;
}

const msgpack_object *field_value(struct fields *fields, const char *name, enum presence presence) {
    const msgpack_object *value = take(fields, name);
    if (fields->failed)
        return NULL;
    if (value && value->type != MSGPACK_OBJECT_NIL)
        return value;
    if (presence == REQUIRED)
        fields_fail_missing(fields, name);
    return NULL;
}

bool field_bool(struct fields *fields, const char *name, enum presence presence, bool *flag) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_bool(value, flag, fields->problem) || fields_fail(fields, name));
}

bool field_int(struct fields *fields, const char *name, enum presence presence, int64_t least,
               int64_t most, int64_t *number) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value &&
           (read_int(value, least, most, number, fields->problem) || fields_fail(fields, name));
}

bool field_unsigned(struct fields *fields, const char *name, enum presence presence,
                    uint64_t *number) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_unsigned(value, number, fields->problem) || fields_fail(fields, name));
}

bool field_string(struct fields *fields, const char *name, enum presence presence,
                  msgpack_object_str *string) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_string(value, string, fields->problem) || fields_fail(fields, name));
}

bool field_array(struct fields *fields, const char *name, enum presence presence,
                 msgpack_object_array *array) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_array(value, array, fields->problem) || fields_fail(fields, name));
}

bool field_map(struct fields *fields, const char *name, enum presence presence,
               msgpack_object_map *map) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value && (read_map(value, map, fields->problem) || fields_fail(fields, name));
}

bool field_choice(struct fields *fields, const char *name, enum presence presence,
                  const char *const *names, int count, int *choice) {
    const msgpack_object *value = field_value(fields, name, presence);
    return value &&
           (read_choice(value, names, count, choice, fields->problem) || fields_fail(fields, name));
}

bool check_printable_name(const char *name, size_t length, const char *field,
                          struct problem *problem) {
    char printable[MAX_NAME_BYTES + 1] = "";
    if (length > 0 && length <= MAX_NAME_BYTES)
        memcpy(printable, name, length);
    make_printable(printable);
    return (printable[0] && text_is(name, length, printable)) ||
           FAIL(problem, PROBLEM_INVALID,
                "%s: a name is 1 to %d bytes of UTF-8 without control characters", field,
                MAX_NAME_BYTES);
}
