// Worlds over a map of terrain.
#include "client/lib/base/convert.h"
#include "client/lib/base/convert_change.h"
#include "client/lib/worlds/world_type.h"
#include "common/grid/map_passages.h"
#include "common/grid/transfer.h"
#include "common/map/image_header.h"

// What things cost in a work budget.
enum { EDIT_WORK = 40, TILES_PER_WORK = 16, PATCH_WORK = 40, DIFFERENCE_WORK = 6 };

// An edit as the game gave it, which can wait until the map's terrains are known.
struct named_edit {
    struct edit edit;                // whose terrain is EDIT_KEEP meanwhile
    char terrain[TERRAIN_NAME_SIZE]; // empty to keep it
};

static void retain(void *grid) {
    grid_retain(grid);
}

static void release(void *grid) {
    grid_release(grid);
}

// `terrain` may be NULL.
static bool name_edit(struct named_edit *copy, struct edit edit, const char *terrain,
                      struct problem *problem) {
    if (terrain && (!terrain[0] || strlen(terrain) >= TERRAIN_NAME_SIZE))
        return FAIL(problem, PROBLEM_INVALID, "the map has no terrain '%s'", terrain);
    *copy = (struct named_edit){.edit = edit};
    if (terrain)
        memcpy(copy->terrain, terrain, strlen(terrain));
    return true;
}

static bool copy_edit(const void *edits, size_t index, void *room, struct problem *problem) {
    const struct wend_edit *given = (const struct wend_edit *)edits + index;
    struct edit edit = {rect_from(given->rect), EDIT_KEEP,
                        .obstacle = (int16_t)(given->obstacle - WEND_OBSTACLE_NONE)};
    return check_choice(given->obstacle, WEND_OBSTACLE_SOLID + 1, "obstacle", problem) &&
           name_edit(room, edit, given->terrain, problem);
}

static bool copy_change(const void *changes, size_t index, void *room, struct problem *problem) {
    struct edit edit;
    const char *terrain;
    return edit_from(changes, index, &edit, &terrain, problem) &&
           name_edit(room, edit, terrain, problem);
}

static void pack_copy(struct packer *packer, const void *copy) {
    const struct named_edit *named = copy;
    pack_named_edit(packer, &named->edit, named->terrain[0] ? named->terrain : NULL);
}

static bool number_terrains(const struct named_edit *named, size_t count,
                            const struct terrain_table *terrains, struct edits *edits,
                            struct problem *problem) {
    for (size_t i = 0; i < count; i++) {
        const char *name = named[i].terrain;
        int terrain = name[0] ? terrain_find(terrains, name, strlen(name)) : EDIT_KEEP;
        if (name[0] && terrain < 0)
            return FAIL(problem, PROBLEM_INVALID, "edits[%zu]: the map has no terrain '%s'", i,
                        name);
        if (!ARRAY_PUSH(edits, named[i].edit))
            return FAIL_NO_MEMORY(problem);
        edits->items[i].terrain = (int16_t)terrain;
    }
    return true;
}

static int64_t tile_work(struct rect rect) {
    return (int64_t)rect.width * rect.height / TILES_PER_WORK;
}

static void *apply(void *content, const void *copies, size_t count, int64_t *budget,
                   struct problem *problem) {
    const struct grid *grid = content;
    struct edits edits = {0};
    struct grid *edited = NULL;
    if (number_terrains(copies, count, &grid->base->terrains, &edits, problem))
        edited = grid_edit(grid, edits.items, edits.count, problem);
    for (size_t i = 0; edited && i < count; i++)
        *budget -= EDIT_WORK + (edit_is_of_tiles(&edits.items[i]) ? tile_work(edits.items[i].rect)
                                                                  : OBJECT_EDIT_WORK);
    *budget -= grid->patch_count / 4; // each has one more owner
    ARRAY_FREE(&edits);
    return edited;
}

// Makes the paints of the next patch the description's differences.
static bool list_next_patch(const struct grid *grid, struct description *description,
                            int64_t *budget) {
    struct edits paints = {0};
    bool is_listed =
        patch_differences(grid->base, grid->patches[description->next_patch++], &paints);
    struct rect scanned = {0};
    for (size_t i = 0; i < paints.count; i++)
        scanned = rect_around(scanned, tiles_rect_to_local(grid->base, paints.items[i].rect));
    *budget -= PATCH_WORK + tile_work(scanned);
    free(description->differences);
    description->differences = paints.items;
    description->difference_count = paints.count;
    description->next = 0;
    return is_listed;
}

// The paints, a patch at a time, and then the objects.
static enum progress describe(void *content, struct description *description, int64_t *budget) {
    const struct grid *grid = content;
    while (*budget > 0) {
        bool has_paint = description->next < description->difference_count;
        if (!has_paint && description->next_patch < grid->patch_count) {
            if (!list_next_patch(grid, description, budget))
                return PROGRESS_FAILED;
            continue;
        }
        struct edit edit;
        if (has_paint)
            edit = ((struct edit *)description->differences)[description->next];
        else if (!grid_object_difference(grid, description->last_object, &edit))
            return PROGRESS_DONE;
        pack_edit(description_begin_item(description, "edits"), &edit, &grid->base->terrains);
        if (!description_end_item(description))
            return PROGRESS_DONE;
        description->next += has_paint;
        description->last_object = edit.id;
        *budget -= DIFFERENCE_WORK;
    }
    return PROGRESS_PAUSED;
}

static const char *pack_fetch(struct map_need need, struct record fetch) {
    if (need.kind == NEED_LAYOUT)
        return "map.info";
    if (need.kind == NEED_PASSAGES) {
        pack_unsigned(record_key(fetch, "first"), need.first_passage);
        return "map.passages";
    }
    pack_unsigned(record_key(fetch, "first_row"), need.first_row);
    pack_unsigned(record_key(fetch, "row_count"), need.row_count);
    return "map.tiles";
}

static bool read_layout(struct fields *reply, struct map_layout *layout) {
    int64_t passage_count = 0;
    field_int(reply, "passage_count", OPTIONAL, 0, MAX_MAP_PASSAGES, &passage_count);
    bool is_read = field_layout(reply, &layout->tiles);
    layout->passage_count = (size_t)passage_count;
    layout->row_size = (size_t)layout->tiles.bounds.width;
    layout->row_count = (size_t)layout->tiles.bounds.height;
    return is_read;
}

static bool check(struct shared_map *map, struct problem *problem) {
    struct tiles tiles = map->tiles;
    tiles.cells = (uint8_t *)map->bytes;
    struct hash content;
    if (map->is_image
            ? !image_read_tiles(map->bytes, map->size, &tiles, &content, problem)
            : !tiles_check(&tiles, problem) ||
                  !tiles_borrow_passages(&tiles, map->passages.items, map->passages.count, problem))
        return false;
    if (!hash_equal(map->is_image ? content : tiles_hash(&tiles), map->hash)) {
        tiles_free_passages(&tiles);
        return FAIL(problem, PROBLEM_INVALID, "the tiles don't have its hash");
    }
    map->tiles = tiles;
    return true;
}

static void *start(struct shared_map *map, struct problem *problem) {
    return grid_new(&map->tiles, NULL, problem);
}

static void *transfer(void *content, struct shared_map *map, struct problem *problem) {
    const struct grid *grid = content;
    struct edits edits = {0};
    struct grid *moved = NULL;
    if (grid_differences(grid, &edits) || FAIL_NO_MEMORY(problem))
        moved = grid_transfer(&edits, &grid->base->terrains, &map->tiles, problem);
    ARRAY_FREE(&edits);
    return moved;
}

const struct client_world_type GRID_WORLD = {
    .name = "grid",
    .retain = retain,
    .release = release,
    .edit_op = "world.edit",
    .edit_size = sizeof(struct named_edit),
    .pack_edit = pack_copy,
    .apply = apply,
    .describe = describe,
    .pack_fetch = pack_fetch,
    .read_layout = read_layout,
    .rows_field = "tiles",
    .check = check,
    .start = start,
    .transfer = transfer,
};

const struct edit_form GRID_EDITS = {&GRID_WORLD, copy_edit};
const struct edit_form GRID_CHANGES = {&GRID_WORLD, copy_change};
