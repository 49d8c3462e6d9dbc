// The calls that upload maps, and that open, edit, save, move and close worlds of either type.
#include "client/lib/ask.h"
#include "client/lib/base/convert.h"
#include "client/lib/base/convert_change.h"
#include "client/lib/client.h"
#include "client/lib/tile_at.h"
#include "client/lib/view.h"
#include "client/lib/worlds/move.h"
#include "client/lib/worlds/world_setup.h"
#include "common/base/file.h"
#include "common/flags/file.h"
#include "common/formats/letters.h"
#include "common/grid/map_passages.h"

// ---- Uploads

static wend_ticket issue(struct wend_client *client, const struct client_request *request) {
    client_settle(client);
    return request ? request->result.ticket : 0;
}

wend_ticket wend_map_put(struct wend_client *client, const struct wend_map *map, uint64_t tag) {
    return issue(client, upload_put(&client->uploads, map, tag));
}

wend_ticket wend_map_drop(struct wend_client *client, const char *name, uint64_t tag) {
    return issue(client, upload_drop(&client->uploads, name, tag));
}

// ---- Worlds of either type

// Offline, and with no content yet.
static struct wend_world *new_world(const struct client_world_type *type) {
    struct wend_world *world = calloc(1, sizeof *world);
    if (world)
        client_world_init(&world->core, type, world);
    return world;
}

// Takes over `content`. False if that is NULL.
static bool load(struct wend_world *world, void *content) {
    if (content)
        client_world_load(&world->core, (struct world_snapshot){0, content});
    return content != NULL;
}

// Frees the world, which may be NULL, if it can't be opened.
static struct wend_world *open_world(struct wend_world *world, struct wend_client *client,
                                     const char *map, uint64_t tag, wend_ticket *ticket) {
    wend_ticket opening = world ? client_world_open(&world->core, &client->worlds, map, tag) : 0;
    if (ticket)
        *ticket = opening;
    if (!opening) {
        wend_world_close(world);
        return NULL;
    }
    world->client = client;
    client_settle(client);
    return world;
}

void wend_world_close(struct wend_world *world) {
    if (!world)
        return;
    asker_free(world->asker);
    views_free(&world->views);
    local_search_free(&world->search); // while the world still has its map
    visible_tiles_free(&world->visible);
    world_terrains_free(world);
    client_world_close(&world->core);
    if (world->client)
        client_settle(world->client);
    flag_answer_free(&world->tile_answer);
    ARRAY_FREE(&world->public_tiles);
    tiles_free(world->tiles);
    free(world->tiles);
    free(world);
}

static bool edit_offline(struct wend_world *world, const struct edit_form *form, const void *edits,
                         size_t count, struct wend_error *error) {
    struct problem problem;
    return client_world_edit_offline(core_of(world), form, edits, count, &problem) ||
           report(error, &problem);
}

static wend_ticket edit(struct wend_world *world, const struct edit_form *form, const void *edits,
                        size_t count, uint64_t tag) {
    if (!world->client)
        return edit_offline(world, form, edits, count, NULL) ? wend_world_version(world) : 0;
    wend_ticket ticket = client_world_edit(&world->core, form, edits, count, tag);
    client_settle(world->client);
    return ticket;
}

// Lets go of all that was derived from the old map.
static void follow_move(struct wend_world *world) {
    world_terrains_outdate(world);
    views_refresh(world);
    local_search_free(&world->search);
    visible_tiles_free(&world->visible);
}

wend_ticket wend_world_move(struct wend_world *world, const char *map, uint64_t tag) {
    if (!world->client)
        return 0;
    wend_ticket ticket = client_world_move(&world->core, map, follow_move, tag);
    client_settle(world->client);
    return ticket;
}

uint64_t wend_world_version(const struct wend_world *world) {
    return world->core.current.version;
}

uint64_t wend_world_tag(const struct wend_world *world) {
    return world->core.tag;
}

// ---- Grids

struct wend_world *wend_world_open(struct wend_client *client, const char *map, uint64_t tag,
                                   wend_ticket *ticket) {
    return open_world(new_world(&GRID_WORLD), client, map, tag, ticket);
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

static bool read_passages(const struct wend_map *map, struct tiles *tiles,
                          struct problem *problem) {
    struct passage_list list = {0};
    bool is_read = passages_from(map, &list, problem) &&
                   tiles_set_passages(tiles, list.items, list.count, problem);
    ARRAY_FREE(&list);
    return is_read;
}

static bool read_own_map(struct wend_world *world, const struct wend_map *map,
                         struct problem *problem) {
    struct wend_map copy;
    return ((world->tiles = calloc(1, sizeof *world->tiles)) || FAIL_NO_MEMORY(problem)) &&
           map_from(map, &copy, problem) && read_tiles(&copy, world->tiles, problem) &&
           read_passages(&copy, world->tiles, problem) &&
           (!copy.name || (world->core.map.name = strdup(copy.name)) || FAIL_NO_MEMORY(problem));
}

struct wend_world *wend_world_open_offline(const struct wend_map *map, struct wend_error *error) {
    struct wend_world *world = new_world(&GRID_WORLD);
    if (!world)
        return report_no_memory(error);
    struct problem problem;
    if (read_own_map(world, map, &problem) && load(world, grid_new(world->tiles, NULL, &problem)))
        return world;
    wend_world_close(world);
    return report(error, &problem);
}

wend_ticket wend_world_edit(struct wend_world *world, const struct wend_edit *edits, size_t count,
                            uint64_t tag) {
    return edit(world, &GRID_EDITS, edits, count, tag);
}

bool wend_world_edit_offline(struct wend_world *world, const struct wend_edit *edits, size_t count,
                             struct wend_error *error) {
    return edit_offline(world, &GRID_EDITS, edits, count, error);
}

wend_ticket wend_world_change(struct wend_world *world, const struct wend_change *changes,
                              size_t count, uint64_t tag) {
    return edit(world, &GRID_CHANGES, changes, count, tag);
}

bool wend_world_change_offline(struct wend_world *world, const struct wend_change *changes,
                               size_t count, struct wend_error *error) {
    return edit_offline(world, &GRID_CHANGES, changes, count, error);
}

// ---- Saving and loading grids

void *wend_world_save_bytes(const struct wend_world *world, size_t *size,
                            struct wend_error *error) {
    struct problem problem;
    const struct grid *grid = client_world_content(core_of(world), &GRID_WORLD, &problem);
    if (!grid)
        return report(error, &problem);
    struct world_label label = label_of(world);
    struct packer file = {0};
    if (!world_file_encode(grid, &label, &file, &problem)) {
        ARRAY_FREE(&file);
        return report(error, &problem);
    }
    *size = file.count;
    return file.items;
}

bool wend_world_save(const struct wend_world *world, const char *path, struct wend_error *error) {
    struct problem problem;
    size_t size = 0;
    void *bytes = wend_world_save_bytes(world, &size, error);
    if (!bytes)
        return false;
    bool is_saved = (path || FAIL(&problem, PROBLEM_INVALID, "path: it is NULL")) &&
                    file_replace(path, bytes, size, &problem);
    free(bytes);
    return is_saved || report(error, &problem);
}

// A grid world at the saved version, which holds the file until it has its map. `options` gets a
// copy of the game's.
static struct wend_world *begin_loading(const struct wend_load_options *given,
                                        struct wend_load_options *options,
                                        struct problem *problem) {
    if (!COPY_SIZED_UP_TO(reserved, wend_load_options, options, given, problem))
        return NULL;
    struct wend_world *world = new_world(&GRID_WORLD);
    struct world_loading *loading = world ? world->core.loading = calloc(1, sizeof *loading) : NULL;
    if ((loading || FAIL_NO_MEMORY(problem)) &&
        (!options->path != !options->bytes ||
         FAIL(problem, PROBLEM_INVALID, "give one of path and bytes")) &&
        (options->path
             ? world_file_read(options->path, &loading->saved, problem)
             : world_file_decode(options->bytes, options->size, &loading->saved, problem))) {
        loading->takes_changed_map = options->allow_changed_map;
        world->core.current.version = loading->saved.label.version;
        return world;
    }
    wend_world_close(world);
    return NULL;
}

struct wend_world *wend_world_load(struct wend_client *client,
                                   const struct wend_load_options *options, uint64_t tag,
                                   wend_ticket *ticket, struct wend_error *error) {
    struct problem problem;
    struct wend_load_options copy;
    if (ticket)
        *ticket = 0;
    struct wend_world *world = begin_loading(options, &copy, &problem);
    if (!world)
        return report(error, &problem);
    const char *map = copy.map ? copy.map : world->core.loading->saved.label.map;
    if (!map[0]) {
        wend_world_close(world);
        problem_set(&problem, PROBLEM_INVALID, "map: the saved world names none, so give one");
        return report(error, &problem);
    }
    if ((world = open_world(world, client, map, tag, ticket)))
        return world;
    problem_set(&problem, PROBLEM_TOO_LARGE, "the client is closed, or out of memory");
    return report(error, &problem);
}

struct wend_world *wend_world_load_offline(const struct wend_map *map,
                                           const struct wend_load_options *options,
                                           struct wend_error *error) {
    struct problem problem;
    struct wend_load_options copy;
    struct wend_world *world = begin_loading(options, &copy, &problem);
    if (world && read_own_map(world, map, &problem) &&
        client_world_load_saved(&world->core, world->tiles, &problem))
        return world;
    wend_world_close(world);
    report(error, &problem);
    if (error && problem.code == PROBLEM_VERSION_MISMATCH)
        error->code = WEND_CODE_MAP_CHANGED;
    return NULL;
}

// ---- Collision flags

// With no map it is an offline world at first, since it needs nothing from the service.
struct wend_world *wend_tile_world_open(struct wend_client *client, const char *map, uint64_t tag,
                                        wend_ticket *ticket) {
    struct wend_world *world =
        map ? new_world(&TILE_WORLD) : wend_tile_world_open_offline(NULL, NULL);
    return open_world(world, client, map, tag, ticket);
}

struct wend_world *wend_tile_world_open_offline(const char *path, struct wend_error *error) {
    struct wend_world *world = new_world(&TILE_WORLD);
    if (!world)
        return report_no_memory(error);
    struct problem problem;
    struct flag_map *base = path ? flag_file_read(path, &problem) : NULL;
    bool is_loaded = (base || !path) && load(world, flag_map_new(base, NULL, &problem));
    flag_map_release(base);
    if (is_loaded)
        return world;
    wend_world_close(world);
    return report(error, &problem);
}

bool wend_tile_world_save(const struct wend_world *world, const char *path,
                          struct wend_error *error) {
    struct problem problem;
    const struct flag_map *flags = client_world_content(core_of(world), &TILE_WORLD, &problem);
    if (flags && (path || FAIL(&problem, PROBLEM_INVALID, "path: it is NULL")) &&
        flag_file_write(flags, path, &problem))
        return true;
    return report(error, &problem);
}

wend_ticket wend_tile_world_edit(struct wend_world *world, const struct wend_tile_edit *edits,
                                 size_t count, uint64_t tag) {
    return edit(world, &TILE_EDITS, edits, count, tag);
}

bool wend_tile_world_edit_offline(struct wend_world *world, const struct wend_tile_edit *edits,
                                  size_t count, struct wend_error *error) {
    return edit_offline(world, &TILE_EDITS, edits, count, error);
}
