// Editors' files as trees of JSON values. Tiled's XML is turned into the shape of its JSON, so one
// reader serves both. In XML every value is a string, which the accessors here allow for.
#pragma once

#include "common/formats/reader.h"

enum {
    MAX_DOCUMENT_NESTING = 64,
    MAX_CONTAINERS = 1 << 22, // JSON arrays and objects, or XML elements that we keep
    MAX_JSON_VALUES = 1 << 25,
};

// Whether the text starts as XML or a JSON object does.
bool document_is_likely(struct text text);

// The root object of a file of either kind, which the caller releases; or NULL.
json_t *document_parse(const struct file *file, struct problem *problem);

enum document_kind {
    DOCUMENT_OTHER,
    DOCUMENT_TILED_MAP,
    DOCUMENT_TILED_PART, // a tileset or a template
    DOCUMENT_LDTK_PROJECT,
    DOCUMENT_LDTK_LEVEL,
};

enum document_kind document_kind_of(const json_t *root);

// As document_parse(), for a file that the reader's file names by a relative path.
json_t *document_load(struct reader *reader, const char *relative_path);

// Likewise for a tileset or a template, which is read once and stays the reader's. To go without
// one could lose walls, unless a `blocked_layer` gives them all: then it is a warning, and NULL.
bool document_load_cached(struct reader *reader, const char *relative_path, json_t **root);

json_t *tiled_xml_parse(const struct file *file, struct problem *problem);

// What it costs to go through a value once, for reader_spend(). 0 for NULL.
int64_t document_work(json_t *value);

// "" if the member is missing or no string.
const char *member_string(const json_t *object, const char *key);

// `fallback` if the member is missing or no number.
double member_number(const json_t *object, const char *key, double fallback);

// Refuses a member that is missing, or no whole number from `least` to `most`.
bool member_integer(const json_t *object, const char *key, int32_t least, int32_t most,
                    int32_t *number, struct problem *problem);

// False also for a member that is false or null.
static inline bool has_member(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    return member && !json_is_false(member) && !json_is_null(member);
}

// The item of a list. Any other value is a list of itself alone.
static inline json_t *list_item(json_t *value, size_t index) {
    return json_is_array(value) ? json_array_get(value, index) : index ? NULL : value;
}

// For `for (size_t i = 0; (item = member_item(object, key, i)); i++)`.
static inline json_t *member_item(const json_t *object, const char *key, size_t index) {
    return json_array_get(json_object_get(object, key), index);
}
