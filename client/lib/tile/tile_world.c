#include "client/lib/tile/tile_world.h"

#include "client/lib/base/convert.h"
#include "client/lib/client.h"
#include "common/flags/file.h"
#include "common/wire/flags.h"

static void retain(void *flags) {
    flag_map_retain(flags);
}

static void release(void *flags) {
    flag_map_release(flags);
}

_Static_assert((int)WEND_TILE_EDIT_WALL == FLAG_EDIT_WALL &&
                   (int)WEND_TILE_EDIT_ZONE == FLAG_EDIT_ZONE,
               "the kinds run in step");

static bool copy_edit(const void *edits, size_t index, void *room, struct problem *problem) {
    const struct wend_tile_edit *edit = (const struct wend_tile_edit *)edits + index;
    struct flag_edit *copy = room;
    if (!check_choice(edit->kind, FLAG_EDIT_KIND_COUNT, "kind", problem))
        return false;
    if (edit->kind == WEND_TILE_EDIT_SET && edit->remove)
        return FAIL(problem, PROBLEM_INVALID, "remove: it doesn't go with WEND_TILE_EDIT_SET");
    *copy = (struct flag_edit){.kind = (enum flag_edit_kind)edit->kind,
                               .level = edit->at.level,
                               .area = rect_of_place(edit->at),
                               .shape = edit->shape,
                               .angle = edit->angle,
                               .mask = edit->mask,
                               .add = !edit->remove,
                               .block_range = edit->block_range,
                               .break_route = edit->break_route};
    return flag_edit_check(copy, problem);
}

static void pack_copy(struct packer *packer, const void *copy) {
    pack_flag_edit(packer, copy);
}

static void *apply(void *flags, const void *copies, size_t count, struct problem *problem) {
    return flag_map_edit(flags, copies, count, problem);
}

static bool only_allocates(const struct flag_edit *difference) {
    return difference->add && !difference->planes;
}

static bool describe(void *flags, struct record create) {
    struct flag_edits differences = {0};
    bool listed = !flags || flag_map_differences(flags, &differences);
    pack_text(record_key(create, "kind"), "flags");
    struct sequence zones = pack_sequence(record_key(create, "zones"));
    for (size_t i = 0; i < differences.count; i++)
        if (only_allocates(&differences.items[i]))
            pack_flag_zone(sequence_add(zones, 1), &differences.items[i]);
    struct sequence edits = pack_sequence(record_key(create, "edits"));
    for (size_t i = 0; i < differences.count; i++)
        if (!only_allocates(&differences.items[i]))
            pack_flag_edit(sequence_add(edits, 1), &differences.items[i]);
    ARRAY_FREE(&differences);
    return listed;
}

static bool read_size(struct client_request *chore, struct fields *reply) {
    int64_t size;
    return field_int(reply, "size", REQUIRED, 1, MAX_FLAG_FILE_BYTES, &size) &&
           world_take_outline(chore->world, reply,
                              (struct map_outline){.row_size = 1, .row_count = (size_t)size});
}

static bool read_piece(struct client_request *chore, struct fields *reply) {
    return world_take_rows(chore->world, reply, "bytes");
}

// The outline comes with a piece of no bytes.
static void fetch(struct wend_world *world, struct map_need need) {
    if (world_ask(world, "tile.file", need.kind == NEED_OUTLINE ? read_size : read_piece)) {
        pack_unsigned(record_key(request_record(world->chore), "offset"), need.first_row);
        pack_unsigned(record_key(request_record(world->chore), "count"), need.row_count);
    }
}

static bool check(struct shared_map *map, struct problem *problem) {
    struct flag_map *flags = flag_file_open(map->bytes, map->size, problem);
    map->bytes = NULL;
    if (flags && !hash_equal(flag_file_hash(flags), map->hash)) {
        flag_map_release(flags);
        return FAIL(problem, PROBLEM_INVALID, "the file doesn't have its hash");
    }
    map->flags = flags;
    return flags != NULL;
}

static void *start(struct shared_map *map, struct problem *problem) {
    return flag_map_new(map->flags, NULL, problem);
}

static void free_world(struct wend_world *world) {
    struct tile_world *self = (struct tile_world *)world;
    flag_answer_free(&self->answer);
    ARRAY_FREE(&self->public_tiles);
    free(self);
}

const struct world_kind TILE_WORLD = {
    .name = "tile-flag",
    .retain = retain,
    .release = release,
    .edit_op = "tile.edit",
    .edit_size = sizeof(struct flag_edit),
    .copy_edit = copy_edit,
    .pack_edit = pack_copy,
    .apply = apply,
    .describe = describe,
    .fetch = fetch,
    .check = check,
    .start = start,
    .free = free_world,
};

struct wend_world *wend_tile_world_open(struct wend_client *client, const char *map, uint64_t tag,
                                        wend_ticket *ticket) {
    if (ticket)
        *ticket = 0;
    struct tile_world *self = calloc(1, sizeof *self);
    struct wend_world *world =
        self ? world_open(&self->world, &TILE_WORLD, client, map, tag, ticket) : NULL;
    struct problem ignored;
    if (world && !map && !world_loaded(world, flag_map_new(NULL, NULL, &ignored)))
        world_fail_no_memory(world);
    return world;
}

struct wend_world *wend_tile_world_open_offline(const char *path, struct wend_error *error) {
    struct tile_world *self = calloc(1, sizeof *self);
    if (!self)
        return report_no_memory(error);
    struct wend_world *world = world_open(&self->world, &TILE_WORLD, NULL, NULL, 0, NULL);
    struct problem problem;
    struct flag_map *base = path ? flag_file_read(path, &problem) : NULL;
    bool started = (base || !path) && world_loaded(world, flag_map_new(base, NULL, &problem));
    flag_map_release(base);
    if (started)
        return world;
    wend_world_close(world);
    return report(error, &problem);
}

bool wend_tile_world_save(const struct wend_world *world, const char *path,
                          struct wend_error *error) {
    struct problem problem;
    const struct flag_map *flags = world_snapshot(world, &TILE_WORLD, &problem);
    if (flags && (path || FAIL(&problem, PROBLEM_INVALID, "path: it is NULL")) &&
        flag_file_write(flags, path, &problem))
        return true;
    return report(error, &problem);
}

wend_ticket wend_tile_world_edit(struct wend_world *world, const struct wend_tile_edit *edits,
                                 size_t count, uint64_t tag) {
    return world_edit(world, &TILE_WORLD, edits, count, tag);
}

bool wend_tile_world_edit_offline(struct wend_world *world, const struct wend_tile_edit *edits,
                                  size_t count, struct wend_error *error) {
    return world_edit_offline(world, &TILE_WORLD, edits, count, error);
}
