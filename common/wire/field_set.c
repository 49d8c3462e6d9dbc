#include "common/wire/field_set.h"

#include <assert.h>
#include <inttypes.h>

#include "common/wire/codecs.h"

static void pack_places(struct packer *packer, struct places places) {
    pack_array(packer, places.count);
    for (size_t i = 0; i < places.count; i++)
        pack_place(packer, places.items[i]);
}

static void pack_member(struct packer *packer, const struct field_spec *spec, const void *member) {
    switch (spec->type) {
    case TYPE_INT32:
        pack_int(packer, *(const int32_t *)member);
        break;
    case TYPE_UINT32:
        pack_unsigned(packer, *(const uint32_t *)member);
        break;
    case TYPE_INT64:
        pack_int(packer, *(const int64_t *)member);
        break;
    case TYPE_UINT64:
        pack_unsigned(packer, *(const uint64_t *)member);
        break;
    case TYPE_BOOL:
        pack_bool(packer, *(const bool *)member);
        break;
    case TYPE_CHOICE:
        assert(*(const uint32_t *)member <= spec->most);
        pack_text(packer, spec->names[*(const int32_t *)member]);
        break;
    case TYPE_BYTES:
        pack_binary(packer, *(const void *const *)member, (size_t)spec->most);
        break;
    case TYPE_POINT:
        pack_point(packer, *(const struct point *)member);
        break;
    case TYPE_RECT:
        pack_rect(packer, *(const struct rect *)member);
        break;
    case TYPE_PLACES:
        pack_places(packer, *(const struct places *)member);
        break;
    }
}

void pack_members(struct record record, const struct field_spec *table, field_mask rows,
                  const void *object) {
    while (rows) {
        const struct field_spec *spec = &table[field_mask_next(&rows)];
        pack_member(record_key(record, spec->name), spec, (const char *)object + spec->offset);
    }
}

static bool read_32_bits(const msgpack_object *value, int64_t least, int64_t most, uint32_t *bits,
                         struct problem *problem) {
    int64_t number;
    if (!read_int(value, least, most, &number, problem))
        return false;
    *bits = (uint32_t)number;
    return true;
}

static bool read_bytes(const msgpack_object *value, int64_t size, const void **bytes,
                       struct problem *problem) {
    msgpack_object_str string;
    if (!read_string(value, &string, problem))
        return false;
    *bytes = string.ptr;
    return string.size == size ||
           FAIL(problem, PROBLEM_INVALID, "expected %" PRId64 " bytes, not %u", size, string.size);
}

static bool read_member(const msgpack_object *value, const struct field_spec *spec, void *member,
                        struct problem *problem) {
    switch (spec->type) {
    case TYPE_INT32:
        return read_32_bits(value, spec->least, spec->most, member, problem);
    case TYPE_UINT32:
        return read_32_bits(value, 0, UINT32_MAX, member, problem);
    case TYPE_INT64:
        return read_int(value, INT64_MIN, INT64_MAX, member, problem);
    case TYPE_UINT64:
        return read_unsigned(value, member, problem);
    case TYPE_BOOL:
        return read_bool(value, member, problem);
    case TYPE_CHOICE:
        return read_choice(value, spec->names, (int)spec->most + 1, member, problem);
    case TYPE_BYTES:
        return read_bytes(value, spec->most, member, problem);
    case TYPE_POINT:
        return read_point(value, member, problem);
    case TYPE_RECT:
        return read_rect(value, member, problem);
    case TYPE_PLACES:
        break;
    }
    assert(!"a list is read by read_list()");
    return false;
}

// Apart from the other types, because a mistake in a list is named with its index.
static bool read_list(struct fields *fields, const char *name, const msgpack_object *value,
                      bool positions_only, struct places *places, msgpack_zone *zone) {
    msgpack_object_array list;
    if (!read_array(value, &list, fields->problem))
        return fields_fail(fields, name);
    struct rect *items = msgpack_zone_malloc(zone, list.size * sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY(fields->problem) || fields_fail(fields, name);
    *places = (struct places){items, read_places(list, positions_only, items, fields->problem)};
    return places->count == list.size || fields_fail_at(fields, name, places->count);
}

static bool read_row(struct fields *fields, const struct field_set *set, int row,
                     const msgpack_object *value, char *object, msgpack_zone *zone) {
    const struct field_spec *spec = &set->table[row];
    void *member = object + spec->offset;
    if (spec->given_offset)
        *(bool *)(object + spec->given_offset) = true;
    if (spec->type == TYPE_PLACES)
        return read_list(fields, spec->name, value, set->positions & FIELD_BIT(row), member, zone);
    return read_member(value, spec, member, fields->problem) || fields_fail(fields, spec->name);
}

// The one of `rows` that has this name, or -1.
static int find_row(const struct field_spec *table, field_mask rows, const msgpack_object *key) {
    while (rows) {
        int row = field_mask_next(&rows);
        if (key_is(key, table[row].name))
            return row;
    }
    return -1;
}

bool fields_read_set(struct fields *fields, const struct field_set *set, void *object,
                     msgpack_zone *zone) {
    assert(!(set->needs & ~set->takes));
    field_mask unseen = set->takes, missing = set->needs;
    for (uint64_t rest = fields->unread; rest; rest &= rest - 1) {
        const msgpack_object_kv *field = &fields->map.ptr[__builtin_ctzll(rest)];
        int row = find_row(set->table, unseen, &field->key);
        if (row < 0)
            continue; // unknown or given twice, which fields_finish() tells apart
        fields->unread ^= rest & -rest;
        unseen ^= FIELD_BIT(row);
        if (field->val.type == MSGPACK_OBJECT_NIL || fields->failed)
            continue;
        missing &= ~FIELD_BIT(row);
        if (!read_row(fields, set, row, &field->val, object, zone))
            return false;
    }
    if (missing && !fields->failed)
        fields_fail_missing(fields, set->table[field_mask_next(&missing)].name);
    return fields_finish(fields);
}
