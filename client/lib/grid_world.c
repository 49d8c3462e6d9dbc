#include "client/lib/grid_world.h"

#include <limits.h>

#include "client/lib/client.h"
#include "client/lib/convert.h"
#include "common/formats/letters.h"

// An edit as the game gave it, which can wait until the map's terrains are known.
struct named_edit {
    struct rect rect;
    char terrain[TERRAIN_NAME_SIZE]; // empty to keep it
    int16_t obstacle;
};

struct named_edits {
    ARRAY_OF(struct named_edit);
};

static struct grid_world *grid_world_of(struct wend_world *world) {
    return (struct grid_world *)world;
}

static void retain(void *grid) {
    grid_retain(grid);
}

static void release(void *grid) {
    grid_release(grid);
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

static void *apply(void *snapshot, const void *change, size_t size, struct problem *problem) {
    const struct grid *grid = snapshot;
    struct edits edits = {0};
    struct grid *edited = NULL;
    if (number_terrains(change, size / sizeof(struct named_edit), &grid->base->terrains, &edits,
                        problem))
        edited = grid_edit(grid, edits.items, edits.count, problem);
    ARRAY_FREE(&edits);
    return edited;
}

static bool describe(const struct wend_world *world, void *snapshot, struct record create) {
    (void)world;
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

static bool read_outline(struct request *chore, struct fields *reply) {
    int64_t width = 0, height = 0;
    struct point origin = {0};
    msgpack_object_str image = {0, ""};
    field_int(reply, "width", REQUIRED, 1, MAX_MAP_SIDE, &width);
    field_int(reply, "height", REQUIRED, 1, MAX_MAP_SIDE, &height);
    field_point(reply, "origin", REQUIRED, &origin);
    field_string(reply, "image", OPTIONAL, &image);
    const msgpack_object *listed = field_value(reply, "terrains", REQUIRED);
    struct terrain_table terrains;
    if (!listed || !read_terrains(listed, &terrains, reply->problem))
        return false;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)MIN(image.size, PATH_MAX - 1), image.ptr);
    bool may_map = image.size && !chore->client->options.download_maps;
    return shared_map_set_outline(
        grid_world_of(chore->world)->map,
        (struct rect){origin.x, origin.y, (int32_t)width, (int32_t)height}, &terrains,
        may_map ? path : NULL, reply->problem);
}

static bool read_rows(struct request *chore, struct fields *reply) {
    struct grid_world *self = grid_world_of(chore->world);
    msgpack_object_str cells;
    return field_string(reply, "tiles", REQUIRED, &cells) &&
           shared_map_add_rows(self->map, self->first_row, cells.ptr, cells.size, reply->problem);
}

static void ask_for_rows(struct grid_world *self, struct map_need need) {
    struct request *chore = world_ask(&self->world, "map.tiles", read_rows);
    if (!chore)
        return;
    self->first_row = need.first_row;
    pack_int(record_key(request_record(chore), "first_row"), need.first_row);
    pack_int(record_key(request_record(chore), "row_count"), need.row_count);
}

static bool start_on(struct wend_world *world, const struct tiles *tiles, struct problem *problem) {
    struct grid *grid = grid_new(tiles, NULL, problem);
    if (grid)
        world_loaded(world, grid);
    return grid != NULL;
}

// False when memory is short.
static bool try_to_load(struct grid_world *self) {
    struct wend_world *world = &self->world;
    if (!shared_map_follow(&world->client->context->maps, world->hash, &self->map))
        return false;
    struct problem ignored;
    struct map_need need = shared_map_need(self->map, self, world->client->now);
    if (need.kind == NEED_NOTHING)
        return start_on(world, need.tiles, &ignored);
    if (need.kind == NEED_PATIENCE)
        world_load_later(world);
    else if (need.kind == NEED_OUTLINE)
        world_ask(world, "map.info", read_outline);
    else
        ask_for_rows(self, need);
    return true;
}

static void load(struct wend_world *world) {
    if (!try_to_load(grid_world_of(world)))
        world_fail_no_memory(world);
}

static void free_world(struct wend_world *world) {
    struct grid_world *self = grid_world_of(world);
    views_free(self->views);
    shared_map_release(self->map);
    tiles_free(self->tiles);
    free(self->tiles);
    free(self);
}

static const struct world_kind GRID_WORLD = {retain, release, apply, describe, load, free_world};

const struct grid *current_grid(const struct wend_world *world) {
    return world && world->kind == &GRID_WORLD ? world->current.snapshot : NULL;
}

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
        start_on(world, self->tiles, &problem))
        return world;
    wend_world_close(world);
    return report(error, &problem);
}

static bool copy_edit(const struct wend_edit *edit, struct named_edit *copy,
                      struct problem *problem) {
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

static bool copy_edits(const struct wend_world *world, const struct wend_edit *edits, size_t count,
                       struct named_edits *copies, struct problem *problem) {
    if (world->kind != &GRID_WORLD)
        return FAIL(problem, PROBLEM_INVALID, "the world has flags, not terrain");
    if (!check_list(edits, count, "edits", problem))
        return false;
    if (!ARRAY_RESERVE(copies, count))
        return FAIL_NO_MEMORY(problem);
    for (; copies->count < count; copies->count++) {
        if (!copy_edit(&edits[copies->count], &copies->items[copies->count], problem)) {
            problem_locate(problem, "edits[%zu]", copies->count);
            return false;
        }
    }
    return true;
}

static void pack_named_edits(struct packer *packer, const struct named_edits *edits) {
    pack_array(packer, edits->count);
    for (size_t i = 0; i < edits->count; i++) {
        const struct named_edit *edit = &edits->items[i];
        struct record record = pack_record(packer);
        pack_rect(record_key(record, "rect"), edit->rect);
        if (edit->terrain[0])
            pack_text(record_key(record, "terrain"), edit->terrain);
        if (edit->obstacle != EDIT_KEEP)
            pack_text(record_key(record, "obstacle"), OBSTACLE_NAMES[edit->obstacle]);
    }
}

// `problem` is NULL if the edits could be copied.
static wend_ticket submit_edits(struct wend_world *world, const struct named_edits *edits,
                                uint64_t tag, const struct problem *problem) {
    size_t size = edits->count * sizeof *edits->items;
    if (!world->client)
        return problem ? 0 : world_edit_offline(world, edits->items, size, &(struct problem){0});
    struct request *edit = edit_new(world, "world.edit", tag);
    if (!edit)
        return 0;
    if (problem)
        return edit_refuse(edit, problem);
    pack_named_edits(record_key(request_record(edit), "edits"), edits);
    return edit_submit(edit, edits->items, size);
}

wend_ticket wend_world_edit(struct wend_world *world, const struct wend_edit *edits, size_t count,
                            uint64_t tag) {
    struct problem problem;
    struct named_edits copies = {0};
    bool copied = copy_edits(world, edits, count, &copies, &problem);
    wend_ticket ticket = submit_edits(world, &copies, tag, copied ? NULL : &problem);
    ARRAY_FREE(&copies);
    return ticket;
}
