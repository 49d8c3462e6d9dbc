// Worlds over a map of terrain.
#include "client/lib/base/convert.h"
#include "client/lib/worlds/world_type.h"
#include "common/map/image_header.h"

// What things cost in a work budget.
enum { EDIT_WORK = 40, TILES_PER_WORK = 16, PATCH_WORK = 40, DIFFERENCE_WORK = 6 };

// An edit as the game gave it, which can wait until the map's terrains are known.
struct named_edit {
    struct rect rect;
    char terrain[TERRAIN_NAME_SIZE]; // empty to keep it
    int16_t obstacle;
};

static void retain(void *grid) {
    grid_retain(grid);
}

static void release(void *grid) {
    grid_release(grid);
}

static bool copy_edit(const void *edits, size_t index, void *room, struct problem *problem) {
    const struct wend_edit *edit = (const struct wend_edit *)edits + index;
    struct named_edit *copy = room;
    const char *terrain = edit->terrain;
    if (!check_choice(edit->obstacle, WEND_OBSTACLE_SOLID + 1, "obstacle", problem))
        return false;
    if (terrain && (!terrain[0] || strlen(terrain) >= TERRAIN_NAME_SIZE))
        return FAIL(problem, PROBLEM_INVALID, "the map has no terrain '%s'", terrain);
    *copy = (struct named_edit){.rect = rect_from(edit->rect),
                                .obstacle = (int16_t)(edit->obstacle - WEND_OBSTACLE_NONE)};
    if (terrain)
        memcpy(copy->terrain, terrain, strlen(terrain));
    return true;
}

_Static_assert(WEND_OBSTACLE_KEEP - WEND_OBSTACLE_NONE == EDIT_KEEP &&
                   WEND_OBSTACLE_SOLID - WEND_OBSTACLE_NONE == OBSTACLE_SOLID,
               "the obstacles run in step");

static void pack_named_edit(struct packer *packer, const void *copy) {
    const struct named_edit *edit = copy;
    struct record record = pack_record(packer);
    pack_rect(record_key(record, "rect"), edit->rect);
    if (edit->terrain[0])
        pack_text(record_key(record, "terrain"), edit->terrain);
    if (edit->obstacle != EDIT_KEEP)
        pack_text(record_key(record, "obstacle"), OBSTACLE_NAMES[edit->obstacle]);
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
        if (!ARRAY_PUSH(edits, (struct edit){named[i].rect, (int16_t)terrain,
                                             .obstacle = named[i].obstacle}))
            return FAIL_NO_MEMORY(problem);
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
        *budget -= EDIT_WORK + tile_work(edits.items[i].rect);
    *budget -= grid->patch_count / 4; // each has one more owner
    ARRAY_FREE(&edits);
    return edited;
}

static enum progress describe(void *content, struct description *description, int64_t *budget) {
    const struct grid *grid = content;
    size_t patch_count = grid ? grid->patch_count : 0;
    if (patch_count && !description->list.packer)
        description->list = pack_sequence(record_key(description->create, "edits"));
    struct edits edits = {0};
    bool is_listed = true;
    for (; is_listed && *budget > 0 && description->next < patch_count; edits.count = 0) {
        is_listed = patch_differences(grid->base, grid->patches[description->next++], &edits);
        struct rect scanned = {0};
        for (size_t i = 0; i < edits.count; i++) {
            pack_edit(sequence_add(description->list, 1), &edits.items[i], &grid->base->terrains);
            scanned = rect_around(scanned, edits.items[i].rect);
        }
        *budget -= PATCH_WORK + tile_work(scanned) + (int64_t)edits.count * DIFFERENCE_WORK;
    }
    ARRAY_FREE(&edits);
    return is_listed && description->next < patch_count ? PROGRESS_PAUSED : PROGRESS_IF(is_listed);
}

static const char *pack_fetch(struct map_need need, struct record fetch) {
    if (need.kind == NEED_LAYOUT)
        return "map.info";
    pack_unsigned(record_key(fetch, "first_row"), need.first_row);
    pack_unsigned(record_key(fetch, "row_count"), need.row_count);
    return "map.tiles";
}

static bool read_layout(struct fields *reply, struct map_layout *layout) {
    int64_t width = 0, height = 0;
    struct point origin = {0};
    field_int(reply, "width", REQUIRED, 1, MAX_MAP_SIDE, &width);
    field_int(reply, "height", REQUIRED, 1, MAX_MAP_SIDE, &height);
    field_point(reply, "origin", REQUIRED, &origin);
    const msgpack_object *terrains = field_value(reply, "terrains", REQUIRED);
    layout->row_size = (size_t)width;
    layout->row_count = (size_t)height;
    layout->tiles.bounds = (struct rect){origin.x, origin.y, (int32_t)width, (int32_t)height};
    return terrains && read_terrains(terrains, &layout->tiles.terrains, reply->problem);
}

static bool check(struct shared_map *map, struct problem *problem) {
    struct tiles tiles = map->tiles;
    tiles.cells = (uint8_t *)map->bytes;
    struct hash content;
    if (map->is_image ? !image_read_tiles(map->bytes, map->size, &tiles, &content, problem)
                      : !tiles_check(&tiles, problem))
        return false;
    if (!hash_equal(map->is_image ? content : tiles_hash(&tiles), map->hash))
        return FAIL(problem, PROBLEM_INVALID, "the tiles don't have its hash");
    map->tiles = tiles;
    return true;
}

static void *start(struct shared_map *map, struct problem *problem) {
    return grid_new(&map->tiles, NULL, problem);
}

const struct client_world_type GRID_WORLD = {
    .name = "grid",
    .retain = retain,
    .release = release,
    .edit_op = "world.edit",
    .edit_size = sizeof(struct named_edit),
    .copy_edit = copy_edit,
    .pack_edit = pack_named_edit,
    .apply = apply,
    .describe = describe,
    .pack_fetch = pack_fetch,
    .read_layout = read_layout,
    .rows_field = "tiles",
    .check = check,
    .start = start,
};
