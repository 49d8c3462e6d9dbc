// Worlds of terrain and obstacles: their kind, and world.edit.
#include "service/ops/op.h"

// They last as long as the call.
static struct edit *read_edits(struct call *call, msgpack_object_array list,
                               const struct tiles *tiles) {
    struct edit *edits = workspace_alloc(call->workspace, list.size, sizeof *edits, call->problem);
    for (uint32_t i = 0; edits && i < list.size; i++) {
        if (!read_edit(&list.ptr[i], &tiles->terrains, &edits[i], call->problem) ||
            !tiles_check_rect(tiles, edits[i].rect, "rect", call->problem)) {
            fields_fail_at(&call->fields, "edits", i);
            return NULL;
        }
    }
    return edits;
}

bool op_world_edit(struct call *call) {
    struct world *world = call->snapshot->state;
    msgpack_object_array list = {0};
    field_array(&call->fields, "edits", REQUIRED, &list);
    if (!fields_finish(&call->fields) || !call_check_edit_count(call, "edits", list.size))
        return false;
    struct edit *edits = read_edits(call, list, map_tiles(world_map(world)));
    struct world *next = edits ? world_edit(world, edits, list.size, call->problem) : NULL;
    return next && call_advance_world(call, next);
}

static size_t area_of(struct rect rect) {
    return (size_t)rect.width * (size_t)rect.height;
}

// Takes over `world`. The edits that restore a world may cover its whole map, which can be more
// than one call of world_edit() takes.
static struct world *restore(struct world *world, const struct edit *edits, size_t count,
                             struct problem *problem) {
    size_t allowance = tiles_count(map_tiles(world_map(world)));
    for (size_t first = 0, end; world && first < count; first = end) {
        size_t area = area_of(edits[first].rect);
        for (end = first + 1; end < count; area += area_of(edits[end++].rect))
            if (area < allowance && area + area_of(edits[end].rect) > MAX_EDIT_TILES)
                break;
        allowance -= MIN(area, allowance);
        struct world *next = world_edit(world, edits + first, end - first, problem);
        world_release(world);
        world = next;
    }
    return world;
}

static void *create(struct call *call, struct served_map *map) {
    msgpack_object_array list = {0};
    field_array(&call->fields, "edits", OPTIONAL, &list);
    if (!fields_finish(&call->fields))
        return NULL;
    if (!map) {
        problem_set(call->problem, PROBLEM_INVALID, "the field 'map' is missing");
        return NULL;
    }
    struct edit *edits = read_edits(call, list, map_tiles(map->map));
    struct world *bare =
        edits ? world_new(map->map, call->session->world_budget, call->problem) : NULL;
    return bare ? restore(bare, edits, list.size, call->problem) : NULL;
}

static void *of_map(struct served_map *map) {
    return map->bare ? world_retain(map->bare) : NULL;
}

static struct hash map_hash(const struct served_map *map) {
    return map_content(map->map);
}

static void release(void *state) {
    world_release(state);
}

const struct world_kind GRID_WORLD = {"grid", create, of_map, map_hash, release};
