// Holds the JSON schemas of the grid queries to the table of their fields.
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "common/search/query_spec.h"
#include "tests/support/testing.h"

static json_t *common;

static json_t *load(const char *name) {
    char path[64];
    snprintf(path, sizeof path, "schemas/messages/%s.json", name);
    json_t *file = json_load_file(path, JSON_DECODE_INT_AS_REAL, NULL);
    assert_non_null(file);
    return file;
}

static json_t *definition(json_t *file, const char *name) {
    return json_object_get(json_object_get(file, "$defs"), name);
}

// What a schema extends, which is always in common.json; or NULL.
static json_t *parent(json_t *schema) {
    const char *reference = json_string_value(json_object_get(schema, "$ref"));
    return reference ? definition(common, strrchr(reference, '/') + 1) : NULL;
}

static json_t *keyword(json_t *schema, const char *name) {
    while (schema && !json_object_get(schema, name))
        schema = parent(schema);
    return json_object_get(schema, name);
}

static bool refers_to(json_t *schema, const char *name) {
    return parent(schema) == definition(common, name);
}

static bool text_equals(json_t *text, const char *expected) {
    return json_is_string(text) && strcmp(json_string_value(text), expected) == 0;
}

static bool number_equals(json_t *number, int64_t expected) {
    return json_is_number(number) && json_number_value(number) == (double)expected;
}

static bool lists_choices(json_t *names, const struct field_spec *spec) {
    for (size_t i = 0; i <= (size_t)spec->most; i++)
        if (!text_equals(json_array_get(names, i), spec->names[i]))
            return false;
    return json_array_size(names) == (size_t)spec->most + 1;
}

static bool describes(json_t *schema, const struct field_set *set, enum query_row row) {
    const struct field_spec *spec = &QUERY_SPECS[row];
    switch (spec->type) {
    case TYPE_BOOL:
        return text_equals(keyword(schema, "type"), "boolean");
    case TYPE_INT64:
        return text_equals(keyword(schema, "type"), "integer") &&
               number_equals(keyword(schema, "minimum"), 0) &&
               number_equals(keyword(schema, "maximum"), spec->most);
    case TYPE_UINT64:
        return refers_to(schema, "unsigned");
    case TYPE_CHOICE:
        return lists_choices(keyword(schema, "enum"), spec);
    case TYPE_POINT:
        return refers_to(schema, "point");
    case TYPE_RECT:
        return refers_to(schema, "rect");
    case TYPE_PLACES:
        return refers_to(keyword(schema, "items"),
                         set->positions & FIELD_BIT(row) ? "point" : "place") &&
               number_equals(keyword(schema, "maxItems"), (int64_t)query_list_limit(set, row));
    default:
        return false;
    }
}

static enum query_row row_named(const char *name) {
    for (int row = 0; row < QUERY_ROW_COUNT; row++)
        if (strcmp(name, QUERY_SPECS[row].name) == 0)
            return row;
    fail_msg("a schema has '%s', which the table lacks", name);
    return 0;
}

static void assert_same_rows(const char *op, const char *verb, field_mask table,
                             field_mask schema) {
    field_mask differing = table ^ schema;
    if (differing)
        fail_msg("the table and the schema differ in whether %s %s '%s'", op, verb,
                 QUERY_SPECS[field_mask_next(&differing)].name);
}

static void check_kind(enum query_kind kind) {
    struct field_set set = query_field_set(kind);
    json_t *file = load(set.name), *value;
    field_mask taken = 0, needed = 0;
    // From "query" on, the fields are those that every request on a map or a world has.
    for (json_t *schema = definition(file, "request"); schema != definition(common, "query");
         schema = parent(schema)) {
        assert_non_null(schema);
        const char *name;
        json_object_foreach(json_object_get(schema, "properties"), name, value) {
            if (strcmp(name, "op") == 0 || strcmp(name, "profile") == 0)
                continue;
            if (!describes(value, &set, row_named(name)))
                fail_msg("the schema of %s gives '%s' another type or limit", set.name, name);
            taken |= FIELD_BIT(row_named(name));
        }
        size_t index;
        json_array_foreach(json_object_get(schema, "required"), index, value) {
            needed |= FIELD_BIT(row_named(json_string_value(value)));
        }
    }
    assert_same_rows(set.name, "takes", set.takes, taken);
    assert_same_rows(set.name, "needs", set.needs, needed);
    json_decref(file);
}

static void each_schema_says_what_the_table_says(void **state) {
    (void)state;
    common = load("common");
    for (int kind = 0; kind < QUERY_KIND_COUNT; kind++)
        check_kind(kind);
    json_decref(common);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_schema_says_what_the_table_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
