#include "common/wire/flags.h"

#include "common/wire/field_set.h"

// Of the types that tile edits and queries have.
static size_t size_of(enum field_type type) {
    return type == TYPE_BOOL     ? sizeof(bool)
           : type == TYPE_UINT64 ? sizeof(uint64_t)
           : type == TYPE_BYTES  ? sizeof(void *)
                                 : sizeof(int32_t);
}

// Leaves out what need not be sent: the optional members that are as in `defaults`.
static void pack_set(struct record record, const struct field_set *set, const void *object,
                     const void *defaults) {
    field_mask sent = set->needs;
    for (field_mask rows = set->takes & ~set->needs; rows;) {
        int row = field_mask_next(&rows);
        size_t offset = set->table[row].offset;
        if (memcmp((const char *)object + offset, (const char *)defaults + offset,
                   size_of(set->table[row].type)) != 0)
            sent |= FIELD_BIT(row);
    }
    pack_members(record, set->table, sent, object);
}

void pack_flag_query(struct record record, const struct flag_query *query) {
    struct flag_query defaults = flag_query_of(query->kind);
    defaults.dest_level = query->level;
    pack_set(record, &FLAG_QUERY_FIELDS[query->kind], query, &defaults);
}

void pack_flag_edit(struct packer *packer, const struct flag_edit *edit) {
    struct flag_edit defaults = flag_edit_of(edit->kind);
    struct record record = pack_record(packer);
    pack_text(record_key(record, "kind"), FLAG_EDIT_FIELDS[edit->kind].name);
    pack_set(record, &FLAG_EDIT_FIELDS[edit->kind], edit, &defaults);
}

bool field_flag_query(struct fields *fields, enum flag_query_kind kind, struct flag_query *query) {
    *query = flag_query_of(kind);
    query->dest_level = -1;
    bool done = fields_read_set(fields, &FLAG_QUERY_FIELDS[kind], query, NULL);
    if (query->dest_level < 0)
        query->dest_level = query->level;
    return done;
}

bool read_flag_edit(const msgpack_object *value, struct flag_edit *edit, struct problem *problem) {
    const char *names[FLAG_EDIT_KIND_COUNT];
    for (int i = 0; i < FLAG_EDIT_KIND_COUNT; i++)
        names[i] = FLAG_EDIT_FIELDS[i].name;
    struct fields fields = fields_open(value, problem);
    int kind;
    if (!field_choice(&fields, "kind", REQUIRED, names, FLAG_EDIT_KIND_COUNT, &kind))
        return false;
    *edit = flag_edit_of(kind);
    return fields_read_set(&fields, &FLAG_EDIT_FIELDS[kind], edit, NULL);
}

void pack_flag_zone(struct packer *packer, const struct flag_edit *edit) {
    pack_array(packer, 3);
    pack_int(packer, edit->area.x);
    pack_int(packer, edit->area.y);
    pack_int(packer, edit->level);
}

bool read_flag_zone(const msgpack_object *value, struct flag_edit *edit, struct problem *problem) {
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != 3)
        return refuse_value(value, "[X, Z, LEVEL]", problem);
    *edit = flag_edit_of(FLAG_EDIT_ZONE);
    int32_t *members[] = {&edit->area.x, &edit->area.y, &edit->level};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        int64_t number;
        if (!read_int(&value->via.array.ptr[i], INT32_MIN, INT32_MAX, &number, problem))
            return false;
        *members[i] = (int32_t)number;
    }
    return flag_edit_check(edit, problem);
}

void pack_flag_answer(struct record reply, enum flag_query_kind kind,
                      const struct flag_answer *answer) {
    struct packer *result = record_key(reply, "result");
    if (flag_result_of(kind) == RESULT_YES_NO)
        pack_bool(result, answer->yes);
    else if (flag_result_of(kind) == RESULT_NUMBER)
        pack_unsigned(result, answer->number);
    else
        pack_points(result, answer->tiles.items, answer->tiles.count);

    if (kind == FLAG_QUERY_FLAGS_AT)
        pack_bool(record_key(reply, "allocated"), answer->allocated);
    if (kind == FLAG_QUERY_FIND) {
        pack_text(record_key(reply, "outcome"), ROUTE_OUTCOME_NAMES[answer->outcome]);
        pack_bool(record_key(reply, "cut"), answer->cut);
    }
}

static void field_tiles(struct fields *reply, struct points *tiles) {
    msgpack_object_array list = {0};
    field_array(reply, "result", REQUIRED, &list);
    for (uint32_t i = 0; i < list.size && !reply->failed; i++) {
        struct point tile;
        if (!read_point(&list.ptr[i], &tile, reply->problem) ||
            !(ARRAY_PUSH(tiles, tile) || FAIL_NO_MEMORY(reply->problem)))
            fields_fail(reply, "result");
    }
}

bool field_flag_answer(struct fields *reply, enum flag_query_kind kind,
                       struct flag_answer *answer) {
    int64_t number = 0;
    int outcome = 0;
    if (flag_result_of(kind) == RESULT_YES_NO)
        field_bool(reply, "result", REQUIRED, &answer->yes);
    else if (flag_result_of(kind) == RESULT_NUMBER)
        field_int(reply, "result", REQUIRED, 0, UINT32_MAX, &number);
    else
        field_tiles(reply, &answer->tiles);
    field_bool(reply, "allocated", OPTIONAL, &answer->allocated);
    field_choice(reply, "outcome", OPTIONAL, ROUTE_OUTCOME_NAMES, ROUTE_OUTCOME_COUNT, &outcome);
    field_bool(reply, "cut", OPTIONAL, &answer->cut);
    answer->number = (uint32_t)number;
    answer->outcome = outcome;
    return !reply->failed;
}
