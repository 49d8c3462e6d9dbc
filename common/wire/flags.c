#include "common/wire/flags.h"

static size_t size_of(const struct flag_field *field) {
    return field->type == FLAG_FIELD_SWITCH   ? sizeof(bool)
           : field->type == FLAG_FIELD_SEED   ? sizeof(uint64_t)
           : field->type == FLAG_FIELD_PLANES ? sizeof(void *)
                                              : sizeof(int32_t);
}

static void pack_member(struct packer *packer, const struct flag_field *field, const void *member) {
    switch (field->type) {
    case FLAG_FIELD_NUMBER:
        pack_int(packer, *(const int32_t *)member);
        break;
    case FLAG_FIELD_CHOICE:
        pack_text(packer, field->names[*(const int32_t *)member]);
        break;
    case FLAG_FIELD_SWITCH:
        pack_bool(packer, *(const bool *)member);
        break;
    case FLAG_FIELD_MASK:
        pack_unsigned(packer, *(const uint32_t *)member);
        break;
    case FLAG_FIELD_SEED:
        pack_unsigned(packer, *(const uint64_t *)member);
        break;
    case FLAG_FIELD_PLANES:
        pack_binary(packer, *(const void *const *)member, sizeof(struct zone));
        break;
    }
}

// Leaves out what need not be sent: the optional members that are as in `defaults`.
static void pack_form(struct record record, const struct flag_form *form, const void *given,
                      const void *defaults) {
    for (uint32_t rows = form->rows; rows;) {
        const struct flag_field *field = flag_form_next(form, &rows);
        const char *member = (const char *)given + field->offset;
        if (field->required ||
            memcmp(member, (const char *)defaults + field->offset, size_of(field)) != 0)
            pack_member(record_key(record, field->name), field, member);
    }
}

void pack_flag_query(struct record record, const struct flag_query *query) {
    struct flag_query defaults = flag_query_of(query->kind);
    defaults.dest_level = query->level;
    pack_form(record, &FLAG_QUERY_FORMS[query->kind], query, &defaults);
}

void pack_flag_edit(struct packer *packer, const struct flag_edit *edit) {
    struct flag_edit defaults = flag_edit_of(edit->kind);
    struct record record = pack_record(packer);
    pack_text(record_key(record, "kind"), FLAG_EDIT_FORMS[edit->kind].name);
    pack_form(record, &FLAG_EDIT_FORMS[edit->kind], edit, &defaults);
}

static bool read_planes(const msgpack_object *value, const void **planes, struct problem *problem) {
    msgpack_object_str bytes;
    if (!read_string(value, &bytes, problem))
        return false;
    *planes = bytes.ptr;
    return bytes.size == sizeof(struct zone) ||
           FAIL(problem, PROBLEM_INVALID, "expected %zu bytes, not %u", sizeof(struct zone),
                bytes.size);
}

static bool read_member(const msgpack_object *value, const struct flag_field *field, void *member,
                        struct problem *problem) {
    int64_t least = field->least, most = field->most, number;
    switch (field->type) {
    case FLAG_FIELD_CHOICE:
        return read_choice(value, field->names, field->most + 1, member, problem);
    case FLAG_FIELD_SWITCH:
        return read_bool(value, member, problem);
    case FLAG_FIELD_SEED:
        return read_unsigned(value, member, problem);
    case FLAG_FIELD_PLANES:
        return read_planes(value, member, problem);
    case FLAG_FIELD_MASK:
        least = 0, most = UINT32_MAX;
        break;
    case FLAG_FIELD_NUMBER:
        break;
    }
    if (!read_int(value, least, most, &number, problem))
        return false;
    *(uint32_t *)member = (uint32_t)number;
    return true;
}

static bool field_form(struct fields *fields, const struct flag_form *form, void *record) {
    for (uint32_t rows = form->rows; rows;) {
        const struct flag_field *field = flag_form_next(form, &rows);
        const msgpack_object *value =
            field_value(fields, field->name, field->required ? REQUIRED : OPTIONAL);
        if (value && !read_member(value, field, (char *)record + field->offset, fields->problem))
            fields_fail(fields, field->name);
    }
    return fields_finish(fields);
}

bool field_flag_query(struct fields *fields, enum flag_query_kind kind, struct flag_query *query) {
    *query = flag_query_of(kind);
    query->dest_level = -1;
    bool done = field_form(fields, &FLAG_QUERY_FORMS[kind], query);
    if (query->dest_level < 0)
        query->dest_level = query->level;
    return done;
}

bool read_flag_edit(const msgpack_object *value, struct flag_edit *edit, struct problem *problem) {
    const char *names[FLAG_EDIT_KIND_COUNT];
    for (int i = 0; i < FLAG_EDIT_KIND_COUNT; i++)
        names[i] = FLAG_EDIT_FORMS[i].name;
    struct fields fields = fields_open(value, problem);
    int kind;
    if (!field_choice(&fields, "kind", REQUIRED, names, FLAG_EDIT_KIND_COUNT, &kind))
        return false;
    *edit = flag_edit_of(kind);
    return field_form(&fields, &FLAG_EDIT_FORMS[kind], edit);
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
