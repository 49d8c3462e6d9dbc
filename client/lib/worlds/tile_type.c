// Worlds of collision flags.
#include "client/lib/base/convert.h"
#include "client/lib/worlds/world_type.h"
#include "common/flags/file.h"
#include "common/wire/flags.h"

// What things cost in a work budget.
enum { EDIT_WORK = 20, TILES_PER_WORK = 16, ZONE_WORK = 8 };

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

static void *apply(void *flags, const void *copies, size_t count, int64_t *budget,
                   struct problem *problem) {
    const struct flag_edit *edits = copies;
    for (size_t i = 0; i < count; i++)
        *budget -= EDIT_WORK + (int64_t)edits[i].area.width * edits[i].area.height / TILES_PER_WORK;
    return flag_map_edit(flags, edits, count, problem);
}

static bool only_allocates(const struct flag_edit *difference) {
    return difference->add && !difference->planes;
}

static bool list_differences(const struct flag_map *flags, struct description *description) {
    struct flag_edits differences = {0};
    bool is_listed = flag_map_differences(flags, &differences);
    description->differences = differences.items;
    description->difference_count = differences.count;
    description->has_begun = true;
    return is_listed;
}

// The differences are listed at once, and gone through twice: for `zones`, and for `edits`.
static enum progress describe(void *flags, struct description *description, int64_t *budget) {
    if (!description->has_begun) {
        if (!list_differences(flags, description))
            return PROGRESS_FAILED;
        *budget -= (int64_t)description->difference_count;
    }
    const struct flag_edit *differences = description->differences;
    for (size_t count = description->difference_count; description->next < 2 * count;
         description->next++) {
        const struct flag_edit *difference = &differences[description->next % count];
        bool is_zone = description->next < count;
        if (only_allocates(difference) != is_zone)
            continue;
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        (is_zone ? pack_flag_zone : pack_flag_edit)(
            description_begin_item(description, is_zone ? "zones" : "edits"), difference);
        if (!description_end_item(description))
            break;
        *budget -= is_zone ? 1 : ZONE_WORK;
    }
    return PROGRESS_DONE;
}

// The layout comes with a piece of no bytes.
static const char *pack_fetch(struct map_need need, struct record fetch) {
    pack_unsigned(record_key(fetch, "offset"), need.first_row);
    pack_unsigned(record_key(fetch, "count"), need.row_count);
    return "tile.file";
}

static bool read_layout(struct fields *reply, struct map_layout *layout) {
    int64_t size = 0;
    field_int(reply, "size", REQUIRED, 1, MAX_FLAG_FILE_BYTES, &size);
    layout->row_size = 1;
    layout->row_count = (size_t)size;
    return !reply->failed;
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

// A zone that differs keeps all of its flags.
static void *transfer(void *flags, struct shared_map *map, struct problem *problem) {
    struct flag_edits edits = {0};
    struct flag_map *bare = start(map, problem), *moved = NULL;
    if (bare && (flag_map_differences(flags, &edits) || FAIL_NO_MEMORY(problem)))
        moved = flag_map_edit(bare, edits.items, edits.count, problem);
    ARRAY_FREE(&edits);
    flag_map_release(bare);
    return moved;
}

const struct client_world_type TILE_WORLD = {
    .name = "tile-flag",
    .kind = "flags",
    .retain = retain,
    .release = release,
    .edit_op = "tile.edit",
    .edit_size = sizeof(struct flag_edit),
    .pack_edit = pack_copy,
    .apply = apply,
    .describe = describe,
    .pack_fetch = pack_fetch,
    .read_layout = read_layout,
    .rows_field = "bytes",
    .check = check,
    .start = start,
    .transfer = transfer,
};

const struct edit_form TILE_EDITS = {&TILE_WORLD, copy_edit};
