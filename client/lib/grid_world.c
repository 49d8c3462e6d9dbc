#include "client/lib/grid_world.h"

#include "client/lib/base/convert.h"
#include "client/lib/client.h"
#include "common/formats/letters.h"
#include "common/map/image_header.h"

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
        if (!ARRAY_PUSH(edits, (struct edit){named[i].rect, (int16_t)terrain, named[i].obstacle}))
            return FAIL_NO_MEMORY(problem);
    }
    return true;
}

static void *apply(void *snapshot, const void *copies, size_t count, struct problem *problem) {
    const struct grid *grid = snapshot;
    struct edits edits = {0};
    struct grid *edited = NULL;
    if (number_terrains(copies, count, &grid->base->terrains, &edits, problem))
        edited = grid_edit(grid, edits.items, edits.count, problem);
    ARRAY_FREE(&edits);
    return edited;
}

static bool describe(void *snapshot, struct record create) {
    const struct grid *grid = snapshot;
    struct edits edits = {0};
    bool listed = !grid || grid_differences(grid, &edits);
    if (edits.count)
        pack_array(record_key(create, "edits"), edits.count);
    for (size_t i = 0; i < edits.count; i++)
        pack_edit(create.packer, &edits.items[i], &grid->base->terrains);
    ARRAY_FREE(&edits);
    return listed;
}

static bool read_outline(struct client_request *chore, struct fields *reply) {
    int64_t width = 0, height = 0;
    struct point origin = {0};
    field_int(reply, "width", REQUIRED, 1, MAX_MAP_SIDE, &width);
    field_int(reply, "height", REQUIRED, 1, MAX_MAP_SIDE, &height);
    field_point(reply, "origin", REQUIRED, &origin);
    const msgpack_object *terrains = field_value(reply, "terrains", REQUIRED);
    struct tiles tiles = {.bounds = {origin.x, origin.y, (int32_t)width, (int32_t)height}};
    return terrains && read_terrains(terrains, &tiles.terrains, reply->problem) &&
           world_take_outline(chore->world, reply,
                              (struct map_outline){(size_t)width, (size_t)height, &tiles, NULL});
}

static bool read_rows(struct client_request *chore, struct fields *reply) {
    return world_take_rows(chore->world, reply, "tiles");
}

static void fetch(struct wend_world *world, struct map_need need) {
    if (need.kind == NEED_OUTLINE) {
        world_ask(world, "map.info", read_outline);
    } else if (world_ask(world, "map.tiles", read_rows)) {
        pack_unsigned(record_key(request_record(world->chore), "first_row"), need.first_row);
        pack_unsigned(record_key(request_record(world->chore), "row_count"), need.row_count);
    }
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

static void free_world(struct wend_world *world) {
    struct grid_world *self = (struct grid_world *)world;
    views_free(self->views);
    tiles_free(self->tiles);
    free(self->tiles);
    free(self);
}

const struct world_kind GRID_WORLD = {
    .name = "grid",
    .retain = retain,
    .release = release,
    .edit_op = "world.edit",
    .edit_size = sizeof(struct named_edit),
    .copy_edit = copy_edit,
    .pack_edit = pack_named_edit,
    .apply = apply,
    .describe = describe,
    .fetch = fetch,
    .check = check,
    .start = start,
    .free = free_world,
};

struct wend_world *wend_world_open(struct wend_client *client, const char *map, uint64_t tag,
                                   wend_ticket *ticket) {
    if (ticket)
        *ticket = 0;
    struct grid_world *self = calloc(1, sizeof *self);
    return self ? world_open(&self->world, &GRID_WORLD, client, map, tag, ticket) : NULL;
}

static bool read_tiles(const struct wend_map *map, struct tiles *tiles, struct problem *problem) {
    struct letters letters;
    letters_init(&letters, NULL);
    for (size_t i = 0; i < map->legend_count; i++) {
        const struct wend_letter *letter = &map->legend[i];
        if (!letters_define(&letters, &letter->letter, 1, terrain_of(letter),
                            strlen(terrain_of(letter)), obstacle_of(letter), problem)) {
            problem_locate(problem, "legend[%zu]", i);
            return false;
        }
    }
    size_t width = map->row_count ? strlen(map->rows[0]) : 0;
    struct rect bounds = {map->origin.x, map->origin.y, (int32_t)MIN(width, INT32_MAX),
                          (int32_t)MIN(map->row_count, INT32_MAX)};
    if (!tiles_init(tiles, bounds, &letters.terrains, problem))
        return false;
    for (int32_t y = 0; y < bounds.height; y++) {
        if (!letters_read_row(&letters, map->rows[y], strlen(map->rows[y]), tiles, y, problem)) {
            problem_locate(problem, "rows[%d]", y);
            return false;
        }
    }
    return true;
}

struct wend_world *wend_world_open_offline(const struct wend_map *map, struct wend_error *error) {
    struct grid_world *self = calloc(1, sizeof *self);
    if (!self)
        return report_no_memory(error);
    struct wend_world *world = world_open(&self->world, &GRID_WORLD, NULL, NULL, 0, NULL);
    struct problem problem;
    struct wend_map copy;
    if (((self->tiles = calloc(1, sizeof *self->tiles)) || FAIL_NO_MEMORY(&problem)) &&
        map_from(map, &copy, &problem) && read_tiles(&copy, self->tiles, &problem) &&
        world_loaded(world, grid_new(self->tiles, NULL, &problem)))
        return world;
    wend_world_close(world);
    return report(error, &problem);
}

wend_ticket wend_world_edit(struct wend_world *world, const struct wend_edit *edits, size_t count,
                            uint64_t tag) {
    return world_edit(world, &GRID_WORLD, edits, count, tag);
}

bool wend_world_edit_offline(struct wend_world *world, const struct wend_edit *edits, size_t count,
                             struct wend_error *error) {
    return world_edit_offline(world, &GRID_WORLD, edits, count, error);
}
