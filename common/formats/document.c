#include "common/formats/document.h"

#include <math.h>
#include <string.h>

bool document_is_likely(struct text text) {
    text = text_trim(text);
    return text.length && (text.start[0] == '<' || text.start[0] == '{');
}

// Jansson takes 40 to 250 bytes for a value, however short it is in the file. So count them first.
static bool check_json_size(struct text text, struct problem *problem) {
    size_t values = 0, containers = 0, line = 1;
    int64_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.length; i++) {
        char next = text.start[i];
        line += next == '\n';
        if (in_string || next == '"') {
            i += next == '\\';
            in_string ^= next == '"';
            continue;
        }
        bool opens = next == '{' || next == '[';
        values += next == ',';
        containers += opens;
        depth += opens - (next == '}' || next == ']');
        if (depth > MAX_DOCUMENT_NESTING)
            return FAIL(problem, PROBLEM_TOO_LARGE, "line %zu: nested more than %d deep", line,
                        MAX_DOCUMENT_NESTING);
    }
    if (containers > MAX_CONTAINERS)
        return FAIL(problem, PROBLEM_TOO_LARGE, "has more than %d arrays and objects",
                    MAX_CONTAINERS);
    if (values > MAX_JSON_VALUES)
        return FAIL(problem, PROBLEM_TOO_LARGE,
                    "has more than %d values; in Tiled, choose a compressed layer format",
                    MAX_JSON_VALUES);
    return true;
}

static json_t *parse_json(struct text text, struct problem *problem) {
    if (!check_json_size(text, problem))
        return NULL;
    json_error_t error;
    json_t *root = json_loadb(text.start, text.length, JSON_ALLOW_NUL, &error);
    if (!root)
        problem_set(problem, PROBLEM_INVALID, "line %d: is not JSON: %s", error.line, error.text);
    return root;
}

json_t *document_parse(const struct file *file, struct problem *problem) {
    if (!document_is_likely(file->text)) {
        problem_set(problem, PROBLEM_INVALID, "is neither XML nor a JSON object");
        return NULL;
    }
    return text_trim(file->text).start[0] == '<' ? tiled_xml_parse(file, problem)
                                                 : parse_json(file->text, problem);
}

enum document_kind document_kind_of(const json_t *root) {
    const char *type = member_string(root, "type");
    if (json_object_get(root, "defs"))
        return DOCUMENT_LDTK_PROJECT;
    if (json_object_get(root, "layerInstances"))
        return DOCUMENT_LDTK_LEVEL;
    if (strcmp(type, "tileset") == 0 || strcmp(type, "template") == 0)
        return DOCUMENT_TILED_PART;
    return strcmp(type, "map") == 0 || json_object_get(root, "layers") ? DOCUMENT_TILED_MAP
                                                                       : DOCUMENT_OTHER;
}

static json_t *load(struct reader *reader, const char *path) {
    struct file file;
    if (!reader_spend(reader, FILE_WORK) ||
        !file_read(path, MAX_MAP_FILE_BYTES, &file, reader->problem))
        return NULL;
    json_t *root = NULL;
    if (reader_spend(reader, (int64_t)file.text.length) &&
        !(root = document_parse(&file, reader->problem)))
        problem_locate(reader->problem, "%s", path);
    file_free(&file);
    return root;
}

json_t *document_load(struct reader *reader, const char *relative_path) {
    char *path = path_beside(reader->path, relative_path);
    if (!path) {
        (void)FAIL_NO_MEMORY(reader->problem);
        return NULL;
    }
    for (char *slash = path + strlen(path) - strlen(relative_path); (slash = strchr(slash, '\\'));)
        *slash = '/'; // saved on Windows
    json_t *root = load(reader, path);
    free(path);
    return root;
}

bool document_load_cached(struct reader *reader, const char *relative_path, json_t **root) {
    if (!reader->cached_documents)
        reader->cached_documents = json_object();
    *root = json_object_get(reader->cached_documents, relative_path);
    if (*root)
        return true;
    *root = document_load(reader, relative_path);
    if (*root)
        return json_object_set_new(reader->cached_documents, relative_path, *root) == 0 ||
               FAIL_NO_MEMORY(reader->problem);
    if (!reader->options.blocked_layer)
        return false;
    reader_warn(reader, "not read: %s", reader->problem->message);
    return true;
}

// The cap on nesting bounds the recursion.
int64_t document_work(json_t *value) {
    int64_t work = (int64_t)json_string_length(value);
    const char *key;
    json_t *inner;
    json_object_foreach(value, key, inner) {
        work += ITEM_WORK + (int64_t)strlen(key) + document_work(inner);
    }
    for (size_t i = 0; (inner = json_array_get(value, i)); i++)
        work += ITEM_WORK + document_work(inner);
    return work;
}

const char *member_string(const json_t *object, const char *key) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

double member_number(const json_t *object, const char *key, double fallback) {
    const json_t *member = json_object_get(object, key);
    if (json_is_number(member))
        return json_number_value(member);
    struct text text = {json_string_value(member), json_string_length(member)};
    double number;
    return text.length && text.length <= MAX_NUMBER_LENGTH &&
                   text_to_number(text_trim(text), &number)
               ? number
               : fallback;
}

bool member_integer(const json_t *object, const char *key, int32_t least, int32_t most,
                    int32_t *number, struct problem *problem) {
    double value = member_number(object, key, NAN);
    if (!json_object_get(object, key))
        return FAIL(problem, PROBLEM_INVALID, "\"%s\" is missing", key);
    if (value != floor(value))
        return FAIL(problem, PROBLEM_INVALID, "\"%s\" is not a whole number", key);
    if (value < least || value > most)
        return FAIL(problem, value > most ? PROBLEM_TOO_LARGE : PROBLEM_INVALID,
                    "\"%s\" is %.15g, and not from %d to %d", key, value, least, most);
    *number = (int32_t)value;
    return true;
}
