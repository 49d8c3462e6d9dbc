// Jansson and msgpack-c bound how deeply their values nest, and so how deeply these recurse.
#include "common/wire/json.h"

#include <endian.h>
#include <inttypes.h>

static void pack_real(struct packer *packer, double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    bits = htobe64(bits);
    pack_raw(packer, "\xCB", 1);
    pack_raw(packer, &bits, sizeof bits);
}

void pack_json(struct packer *packer, json_t *value) {
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        pack_map(packer, json_object_size(value));
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
            pack_text(packer, json_object_iter_key(at));
            pack_json(packer, json_object_iter_value(at));
        }
        break;
    case JSON_ARRAY:
        pack_array(packer, json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            pack_json(packer, json_array_get(value, i));
        break;
    case JSON_STRING:
        pack_string(packer, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        pack_int(packer, json_integer_value(value));
        break;
    case JSON_REAL:
        pack_real(packer, json_real_value(value));
        break;
    case JSON_TRUE:
    case JSON_FALSE:
        pack_bool(packer, json_is_true(value));
        break;
    case JSON_NULL:
        pack_nil(packer);
    }
}

static void print_leaf(FILE *out, json_t *leaf) {
    json_dumpf(leaf ? leaf : json_null(), out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(leaf);
}

static void print_bytes(FILE *out, msgpack_object_bin bytes) {
    fputc('[', out);
    for (uint32_t i = 0; i < bytes.size; i++)
        fprintf(out, "%s%d", i ? ", " : "", (uint8_t)bytes.ptr[i]);
    fputc(']', out);
}

static void print_array(FILE *out, msgpack_object_array array) {
    fputc('[', out);
    for (uint32_t i = 0; i < array.size; i++) {
        fputs(i ? ", " : "", out);
        print_as_json(out, &array.ptr[i]);
    }
    fputc(']', out);
}

static void print_map(FILE *out, msgpack_object_map map) {
    fputc('{', out);
    for (uint32_t i = 0; i < map.size; i++) {
        fputs(i ? ", " : "", out);
        print_as_json(out, &map.ptr[i].key);
        fputs(": ", out);
        print_as_json(out, &map.ptr[i].val);
    }
    fputc('}', out);
}

void print_as_json(FILE *out, const msgpack_object *value) {
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        print_leaf(out, json_boolean(value->via.boolean));
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        fprintf(out, "%" PRIu64, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        fprintf(out, "%" PRId64, value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        print_leaf(out, json_real(value->via.f64));
        break;
    case MSGPACK_OBJECT_STR:
        print_leaf(out, json_stringn(value->via.str.ptr, value->via.str.size));
        break;
    case MSGPACK_OBJECT_BIN:
        print_bytes(out, value->via.bin);
        break;
    case MSGPACK_OBJECT_ARRAY:
        print_array(out, value->via.array);
        break;
    case MSGPACK_OBJECT_MAP:
        print_map(out, value->via.map);
        break;
    default:
        print_leaf(out, NULL);
    }
}

char *packed_to_json(struct packer *packed) {
    msgpack_unpacked value;
    msgpack_unpacked_init(&value);
    char *json = NULL;
    size_t size;
    bool is_whole = !packed->failed && msgpack_unpack_next(&value, packed->items, packed->count,
                                                           &(size_t){0}) == MSGPACK_UNPACK_SUCCESS;
    FILE *out = is_whole ? open_memstream(&json, &size) : NULL;
    if (out) {
        print_as_json(out, &value.data);
        fclose(out);
    }
    msgpack_unpacked_destroy(&value);
    ARRAY_FREE(packed);
    return json;
}
