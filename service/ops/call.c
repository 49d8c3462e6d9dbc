// What the handlers of several ops share.
#include <assert.h>

#include "service/ops/op.h"

enum { MAX_ITEM_VALUES = 1024 };

struct list_field field_list(struct call *call, const char *name, enum presence presence) {
    int place = 0;
    while (place < MAX_LIST_FIELDS - 1 && strcmp(call->op->lists[place], name) != 0)
        place++;
    assert(strcmp(call->op->lists[place], name) == 0);
    struct list_field list = {.name = name};
    msgpack_object_array array;
    if (field_array(&call->fields, name, presence, &array))
        list.items = array_open(call->bytes, call->list_spans[place]);
    return list;
}

bool list_field_next(struct call *call, struct list_field *list, msgpack_object *value) {
    struct unpacker unpacker = {call->workspace->zone, MAX_ITEM_VALUES, 0};
    msgpack_zone_clear(unpacker.zone);
    return array_next(&list->items, &unpacker, value, call->problem);
}

bool list_field_fail(struct call *call, const struct list_field *list) {
    return fields_fail_at(&call->fields, list->name, list->items.index - 1);
}

void call_pack_image(struct call *call) {
    const char *path = call->snapshot->map->image_path;
    if (path && call->session->is_local)
        pack_text(record_key(call->reply, "image"), path);
}

void *map_state(struct served_map *map, msgpack_object_str name, const struct world_type *type,
                struct problem *problem) {
    void *state = type->of_map(map);
    if (!state)
        problem_set(problem, PROBLEM_INVALID, "'%.*s' is not a %s map", STRING_ARGUMENTS(name),
                    type->name);
    return state;
}
