// Typed readers of unpacked values, and of the fields of a map.
//
//     struct fields fields = fields_open(&message, problem);
//     field_string(&fields, "world", REQUIRED, &name);
//     field_bool(&fields, "explosives", OPTIONAL, &explosives);
//     if (!fields_finish(&fields))
//         return false;
//
// They bear with how other languages encode: a whole float is an integer, a nil field is absent, an
// empty array may stand for an empty map, and strings and binaries are the same.
#pragma once

#include <msgpack.h>

#include "common/base/problem.h"
#include "common/base/text.h"

// The arguments of "%.*s" for a msgpack_object_str of any length.
#define STRING_ARGUMENTS(string) (int)((string).size < 255 ? (string).size : 255), (string).ptr

static inline bool string_is(msgpack_object_str string, const char *word) {
    return text_is(string.ptr, string.size, word);
}

static inline bool string_equal(msgpack_object_str a, msgpack_object_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.ptr, b.ptr, a.size) == 0);
}

static inline bool key_is(const msgpack_object *key, const char *name) {
    msgpack_object_str word = key->via.str;
    // Most names differ in their first letter, so this beats taking the name's length.
    if (key->type != MSGPACK_OBJECT_STR || word.size == 0 || word.ptr[0] != name[0])
        return false;
    uint32_t same = 1;
    while (same < word.size && name[same] && word.ptr[same] == name[same])
        same++;
    return same == word.size && !name[same];
}

// These say what is wrong with a value, and leave it to the caller to say where.
bool read_bool(const msgpack_object *value, bool *flag, struct problem *problem);
bool read_int(const msgpack_object *value, int64_t least, int64_t most, int64_t *number,
              struct problem *problem);
bool read_unsigned(const msgpack_object *value, uint64_t *number, struct problem *problem);
bool read_string(const msgpack_object *value, msgpack_object_str *string, struct problem *problem);
bool read_array(const msgpack_object *value, msgpack_object_array *array, struct problem *problem);
bool read_map(const msgpack_object *value, msgpack_object_map *map, struct problem *problem);

// Of a world, an upload or a client: 1 to MAX_NAME_BYTES of UTF-8, without control characters.
bool check_printable_name(const char *name, size_t length, const char *field,
                          struct problem *problem);

// Gives the place of the string among `count` names.
bool read_choice(const msgpack_object *value, const char *const *names, int count, int *choice,
                 struct problem *problem);

// Sets the problem "expected EXPECTED, not" what the value is.
void describe_mismatch(const msgpack_object *value, const char *expected, struct problem *problem);

static inline bool refuse_value(const msgpack_object *value, const char *expected,
                                struct problem *problem) {
    describe_mismatch(value, expected, problem);
    return false;
}

// After the first mistake nothing more is read, so one check at the end is enough.
struct fields {
    msgpack_object_map map;
    uint64_t unread; // a bit for each of the first 64
    struct problem *problem;
    bool failed;
    bool lacking; // it failed for want of a field, which may just be misspelt
};

enum presence { OPTIONAL, REQUIRED };

struct fields fields_open(const msgpack_object *map, struct problem *problem);

// False after any mistake, and for a field that nobody has read: that is `unsupported`. A reader
// of replies, which must bear with new fields, looks at `failed` instead.
bool fields_finish(struct fields *fields);

// These return false, after putting "NAME" or "NAME[INDEX]" in front of the problem, which the
// caller has set.
bool fields_fail(struct fields *fields, const char *name);
bool fields_fail_at(struct fields *fields, const char *name, size_t index);

// Returns false, after setting the problem.
bool fields_fail_missing(struct fields *fields, const char *name);

// NULL if the field is absent, or if something has failed. A field can be read only once.
const msgpack_object *field_value(struct fields *fields, const char *name, enum presence presence);

// Each returns whether it read a value. An absent field leaves the destination as it was.
bool field_bool(struct fields *fields, const char *name, enum presence presence, bool *flag);
bool field_int(struct fields *fields, const char *name, enum presence presence, int64_t least,
               int64_t most, int64_t *number);
bool field_unsigned(struct fields *fields, const char *name, enum presence presence,
                    uint64_t *number);
bool field_string(struct fields *fields, const char *name, enum presence presence,
                  msgpack_object_str *string);
bool field_array(struct fields *fields, const char *name, enum presence presence,
                 msgpack_object_array *array);
bool field_map(struct fields *fields, const char *name, enum presence presence,
               msgpack_object_map *map);
bool field_choice(struct fields *fields, const char *name, enum presence presence,
                  const char *const *names, int count, int *choice);
