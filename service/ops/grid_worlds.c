// Worlds of terrain and obstacles: their kind, and world.edit.
#include "service/ops/incremental_edit.h"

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

static bool check_area(struct call *call, const struct edit *edits, size_t count, size_t most) {
    size_t area = 0;
    for (size_t i = 0; i < count; i++)
        area += (size_t)edits[i].rect.width * (size_t)edits[i].rect.height;
    return area <= most || FAIL(call->problem, PROBLEM_TOO_LARGE,
                                "edits: their rectangles add up to more than %zu tiles", most);
}

bool op_world_edit(struct call *call) {
    struct world *world = call->snapshot->state;
    msgpack_object_array list = {0};
    field_array(&call->fields, "edits", REQUIRED, &list);
    if (!fields_finish(&call->fields) || !call_check_edit_count(call, "edits", list.size))
        return false;
    struct edit *edits = read_edits(call, list, map_tiles(world_map(world)));
    if (!edits || !check_area(call, edits, list.size, MAX_EDIT_TILES))
        return false;
    if (!edits_fit_one_turn(edits, list.size))
        return incremental_edit_begin(call, world, edits, list.size, false);
    struct world *next = world_edit(world, edits, list.size, call->problem);
    return next && call_advance_world(call, next);
}

// Takes over `bare`. With an incremental edit, that is the world's state until an incremental edit
// is whole.
static struct world *restore(struct call *call, struct world *bare, const struct edit *edits,
                             size_t count) {
    struct world *world = NULL;
    if (edits_fit_one_turn(edits, count))
        world = world_edit(bare, edits, count, call->problem);
    else if (incremental_edit_begin(call, bare, edits, count, true))
        return bare;
    world_release(bare);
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
    const struct tiles *tiles = map_tiles(map->map);
    struct edit *edits = read_edits(call, list, tiles);
    // The edits that restore a world may cover its whole map.
    if (!edits || !check_area(call, edits, list.size, tiles_count(tiles) + MAX_EDIT_TILES))
        return NULL;
    struct world *bare = world_new(map->map, call->session->world_quota, call->problem);
    return bare && list.size ? restore(call, bare, edits, list.size) : bare;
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

const struct world_type GRID_WORLD = {"grid", create, of_map, map_hash, release};
