// Worlds of collision flags: their type, and the tile.* queries.
#include "common/flags/file.h"
#include "common/wire/flags.h"
#include "service/ops/incremental_edit.h"

enum { ZONES, EDITS }; // the lists of a request, in the order that they apply in

enum { EDIT_WORK = 8, ZONE_WORK = 8 }; // what they cost of a work budget

bool op_tile_query(struct call *call) {
    struct flag_query query;
    struct flag_answer *answer = &call->workspace->flag_answer;
    if (!field_flag_query(&call->fields, flag_query_kind_named(call->op->name), &query) ||
        !flag_answer_fill(answer, call->snapshot->state, &query, call->problem))
        return false;
    pack_flag_answer(call->reply, query.kind, answer);
    return true;
}

bool op_tile_file(struct call *call) {
    if (!call->snapshot->map)
        return FAIL(call->problem, PROBLEM_INVALID, "the world '%.*s' is over no flag file",
                    STRING_ARGUMENTS(call->world));
    const struct flag_map *file = call->snapshot->map->flags;
    int64_t size = (int64_t)file->mapping_size, offset = 0, count = 0;
    field_int(&call->fields, "offset", OPTIONAL, 0, size, &offset);
    field_int(&call->fields, "count", OPTIONAL, 0, INT64_MAX, &count);
    if (!fields_finish(&call->fields))
        return false;
    if (count > MAX_FILE_PIECE)
        return FAIL(call->problem, PROBLEM_TOO_LARGE, "count: one reply holds at most %d bytes",
                    MAX_FILE_PIECE);
    pack_hash(record_key(call->reply, "hash"), flag_file_hash(file));
    pack_int(record_key(call->reply, "size"), size);
    pack_binary(record_key(call->reply, "bytes"), (const char *)file->mapping + offset,
                (size_t)MIN(count, size - offset));
    call_pack_image(call);
    return true;
}

static bool open_edits(struct call *call, struct incremental_edit *edit) {
    edit->lists[ZONES] = field_list(call, "zones", OPTIONAL);
    edit->lists[EDITS] = field_list(call, "edits", OPTIONAL);
    edit->allowance =
        (size_t)MAX_EDIT_ZONES + edit->lists[ZONES].items.size + edit->lists[EDITS].items.size;
    return fields_finish(&call->fields) &&
           incremental_edit_check_count(call, edit, &edit->lists[ZONES]) &&
           incremental_edit_check_count(call, edit, &edit->lists[EDITS]);
}

static bool apply_next(struct call *call, struct incremental_edit *edit, int which,
                       struct flag_map *flags) {
    size_t zones_before = edit->allowance;
    msgpack_object value;
    struct flag_edit next;
    if (!list_field_next(call, &edit->lists[which], &value) ||
        !(which == ZONES ? read_flag_zone : read_flag_edit)(&value, &next, call->problem) ||
        !flag_map_apply(flags, &next, &edit->allowance, call->problem))
        return list_field_fail(call, &edit->lists[which]);
    call->budget -= EDIT_WORK + (int64_t)(zones_before - edit->allowance) * ZONE_WORK;
    return true;
}

static void *apply_edits(struct call *call, struct incremental_edit *edit) {
    struct flag_map *flags = flag_map_copy(edit->next.state, call->problem);
    for (int which = ZONES; flags && which <= EDITS; which++) {
        while (call->budget > 0 && list_field_has_next(&edit->lists[which])) {
            if (!apply_next(call, edit, which, flags)) {
                flag_map_release(flags);
                return NULL;
            }
        }
    }
    return flags;
}

struct growth {
    const struct flag_map *before;
    int64_t zones; // how many more differ from the base
};

static bool count_growth(void *context, int32_t level, struct point corner,
                         const struct zone *zone) {
    struct growth *growth = context;
    const struct flag_map *base = growth->before->base;
    const struct zone *original = base ? flag_map_zone(base, level, corner) : &VOID_ZONE;
    growth->zones +=
        (zone != original) - (flag_map_zone(growth->before, level, corner) != original);
    return true;
}

static bool has_grown(const void *before, const void *after) {
    struct growth growth = {before, 0};
    flag_map_visit(after, before, count_growth, &growth);
    return growth.zones > 0;
}

static void *create(struct call *call, struct served_map *map) {
    return flag_map_new(map ? map->flags : NULL, call->session->world_quota, call->problem);
}

static void *of_map(struct served_map *map) {
    return flag_map_retain(map->flags);
}

static struct hash map_hash(const struct served_map *map) {
    return flag_file_hash(map->flags);
}

static void *retain(void *state) {
    return flag_map_retain(state);
}

static bool destroy_flags(void *flags, int64_t *budget) {
    return flag_map_release_some(flags, budget);
}

static void release(void *state, struct garbage *garbage) {
    garbage_discard(garbage, state, destroy_flags);
}

const struct world_type FLAG_WORLD = {"flags",     of_map,    map_hash, create, open_edits,
                                      apply_edits, has_grown, retain,   release};
