// From edits to a grid, and from a grid back to edits.
#include <inttypes.h>
#include <string.h>

#include "common/grid/map_passages.h"
#include "common/grid/patch.h"
#include "common/grid/profile.h"

// An edit's part in one chunk. Sorted, these group the edits by chunk and keep their order.
struct touch {
    uint32_t chunk, edit;
};

struct touches {
    ARRAY_OF(struct touch);
};

static bool check_id(uint64_t id, const char *field, struct problem *problem) {
    return (id >= 1 && id <= MAX_OBJECT_ID) ||
           FAIL(problem, PROBLEM_INVALID, "%s: the id %" PRIu64 " is not from 1 to %" PRId64, field,
                id, MAX_OBJECT_ID);
}

static bool check_link(const struct link *link, const struct tiles *base, struct problem *problem) {
    if (!link->cost)
        return FAIL(problem, PROBLEM_INVALID, "cost: a link costs 1 or more");
    if (link->max_size > MAX_FOOTPRINT)
        return FAIL(problem, PROBLEM_INVALID, "max_size: %u is not from 1 to %d", link->max_size,
                    MAX_FOOTPRINT);
    return tiles_check_point(base, link->from, "link", problem) &&
           tiles_check_point(base, link->to, "link", problem);
}

static bool check_fence(const struct fence *fence, struct problem *problem) {
    if (fence->side % 2 || fence->side >= DIRECTION_COUNT || fence->stops >= STOPS_COUNT)
        return FAIL(problem, PROBLEM_INVALID, "fence: unknown side or stops");
    return rect_check_size(fence->rect, "fence", problem);
}

bool edit_check(const struct edit *edit, const struct tiles *base, struct problem *problem) {
    if (edit->kind == EDIT_REMOVE)
        return check_id(edit->id, "remove", problem);
    bool known = edit->terrain >= EDIT_KEEP && edit->terrain < (int)base->terrains.count &&
                 edit->obstacle >= EDIT_KEEP && edit->obstacle < OBSTACLE_COUNT;
    if (!known)
        return FAIL(problem, PROBLEM_INVALID, "unknown terrain or obstacle");
    if (edit_is_of_tiles(edit))
        return tiles_check_rect(base, edit->rect, "rect", problem);
    return check_id(edit->id, "put", problem) &&
           (edit->kind == EDIT_PUT_LINK    ? check_link(&edit->link, base, problem)
            : edit->kind == EDIT_PUT_FENCE ? check_fence(&edit->fence, problem)
                                           : rect_check_size(edit->rect, "rect", problem));
}

static bool check_edits(const struct tiles *base, const struct edit *edits, size_t count,
                        struct problem *problem) {
    uint64_t tiles = 0;
    for (size_t i = 0; i < count; i++) {
        const struct edit *edit = &edits[i];
        if (!edit_check(edit, base, problem)) {
            problem_locate(problem, "edits[%zu]", i);
            return false;
        }
        if (edit_is_of_tiles(edit))
            tiles += (uint64_t)edit->rect.width * (uint64_t)edit->rect.height;
    }
    return tiles <= MAX_EDIT_TILES ||
           FAIL(problem, PROBLEM_TOO_LARGE, "edits: together they cover more than %d tiles",
                MAX_EDIT_TILES);
}

static int compare_touches(const void *left, const void *right) {
    const struct touch *a = left, *b = right;
    if (a->chunk != b->chunk)
        return a->chunk < b->chunk ? -1 : 1;
    return a->edit < b->edit ? -1 : a->edit > b->edit;
}

static bool list_touches(const struct tiles *base, const struct edit *edits, size_t count,
                         struct touches *touches) {
    for (uint32_t i = 0; i < count; i++) {
        if (!edit_is_of_tiles(&edits[i]))
            continue;
        struct rect rect = tiles_rect_to_local(base, edits[i].rect);
        for (int32_t y = rect.y & -CHUNK_SIDE; y < rect.y + rect.height; y += CHUNK_SIDE)
            for (int32_t x = rect.x & -CHUNK_SIDE; x < rect.x + rect.width; x += CHUNK_SIDE)
                if (!ARRAY_PUSH(touches, (struct touch){chunk_at(base, (struct point){x, y}), i}))
                    return false;
    }
    if (touches->count > 1)
        qsort(touches->items, touches->count, sizeof *touches->items, compare_touches);
    return true;
}

static void apply_to_chunk(struct patch_editor *editor, const struct edit *edit) {
    const struct tiles *base = editor->base;
    struct rect rect = tiles_rect_to_local(base, edit->rect);
    if (edit->kind == EDIT_RESET) {
        patch_editor_write(editor, rect, patch_tile(NULL, base, (struct point){rect.x, rect.y}),
                           (size_t)base->bounds.width);
        return;
    }
    uint8_t kept = tile_make(edit->terrain == EDIT_KEEP ? MAX_TERRAINS - 1 : 0,
                             edit->obstacle == EDIT_KEEP ? 3 : 0);
    patch_editor_paint(editor, rect, kept,
                       tile_make(MAX(edit->terrain, 0), MAX(edit->obstacle, 0)));
}

static bool edit_tiles(struct grid *draft, const struct grid *before, const struct edit *edits,
                       const struct touches *touches, struct problem *problem) {
    uint32_t next = 0;
    for (size_t i = 0; i < touches->count;) {
        uint32_t chunk = touches->items[i].chunk;
        struct patch_editor editor;
        patch_editor_begin(&editor, before->base, chunk, grid_patch(before, chunk));
        for (; i < touches->count && touches->items[i].chunk == chunk; i++)
            apply_to_chunk(&editor, &edits[touches->items[i].edit]);
        struct patch *patch;
        if (!patch_editor_finish(&editor, NULL, 0, draft->quota, &patch, problem))
            return false;
        grid_replace_patch(draft, before, &next, chunk, patch);
    }
    grid_replace_patch(draft, before, &next, UINT32_MAX, NULL);
    return true;
}

static bool edit_objects(struct grid *draft, const struct grid *before, const struct edit *edits,
                         size_t count, struct problem *problem) {
    for (size_t i = 0; i < count; i++) {
        if (edit_is_of_tiles(&edits[i]))
            continue;
        if (!draft->objects)
            draft->objects =
                objects_draft(grid_objects(before), draft->base, draft->quota, problem);
        if (!draft->objects || !objects_apply(draft->objects, &edits[i], problem))
            return false;
    }
    if (!draft->objects)
        draft->objects = objects_retain(before->objects);
    else if (!objects_count(draft->objects) && !draft->base->passages)
        objects_release_some(&draft->objects, &(int64_t){INT64_MAX});
    return true;
}

// Tiles and objects don't depend on each other, so each kind of edit only keeps its own order.
struct grid *grid_edit(const struct grid *grid, const struct edit *edits, size_t count,
                       struct problem *problem) {
    if (!check_edits(grid->base, edits, count, problem))
        return NULL;
    struct touches touches = {0};
    struct grid *draft = NULL;
    if (list_touches(grid->base, edits, count, &touches) || FAIL_NO_MEMORY(problem))
        draft = grid_draft(grid->base, grid->patch_count + touches.count, grid->quota, problem);
    bool is_edited = draft && edit_tiles(draft, grid, edits, &touches, problem) &&
                     edit_objects(draft, grid, edits, count, problem);
    ARRAY_FREE(&touches);
    if (is_edited)
        return draft;
    grid_release(draft);
    return NULL;
}

// What differs in a tile. Either may be EDIT_KEEP.
struct change {
    int8_t terrain, obstacle;
};

_Static_assert(EDIT_KEEP == -1, "bytes of all ones are no change");

static struct change change_between(uint8_t before, uint8_t after) {
    int terrain = tile_terrain(after), obstacle = tile_obstacle(after);
    return (struct change){(int8_t)(terrain == tile_terrain(before) ? EDIT_KEEP : terrain),
                           (int8_t)(obstacle == tile_obstacle(before) ? EDIT_KEEP : obstacle)};
}

// Takes the widest and then tallest rectangle of one change that starts at x, y out of `changes`.
static struct rect take_rect(struct change changes[CHUNK_SIDE][CHUNK_SIDE], int32_t x, int32_t y) {
    const struct change *first = &changes[y][x];
    struct rect rect = {x, y, 1, 1};
    while (x + rect.width < CHUNK_SIDE && memcmp(first + rect.width, first, sizeof *first) == 0)
        rect.width++;
    size_t row_size = (size_t)rect.width * sizeof *first;
    while (y + rect.height < CHUNK_SIDE &&
           memcmp(&changes[y + rect.height][x], first, row_size) == 0)
        rect.height++;
    for (int32_t row = y; row < y + rect.height; row++)
        memset(&changes[row][x], EDIT_KEEP, row_size);
    return rect;
}

// The rectangle around the patch's pages.
static struct rect changed_area(const struct tiles *base, const struct patch *patch) {
    struct rect chunk = chunk_rect(base, patch->chunk), area = {0};
    for (uint32_t page = 0; page < PAGES_PER_CHUNK; page++)
        if (patch->slots[page / PAGES_ACROSS][page % PAGES_ACROSS])
            area = rect_around(area, page_of_chunk(chunk, page));
    return rect_overlap(area, tiles_local_bounds(base));
}

bool patch_differences(const struct tiles *base, const struct patch *patch, struct edits *edits) {
    struct rect area = changed_area(base, patch);
    struct change changes[CHUNK_SIDE][CHUNK_SIDE];
    memset(changes, EDIT_KEEP, sizeof changes);
    for (int32_t y = 0; y < area.height; y++) {
        for (int32_t x = 0; x < area.width; x++) {
            struct point at = {area.x + x, area.y + y};
            changes[y][x] =
                change_between(*patch_tile(NULL, base, at), *patch_tile(patch, base, at));
        }
    }
    for (int32_t y = 0; y < area.height; y++) {
        for (int32_t x = 0; x < area.width; x++) {
            struct change change = changes[y][x];
            if (change.terrain == EDIT_KEEP && change.obstacle == EDIT_KEEP)
                continue;
            struct edit edit = {take_rect(changes, x, y), change.terrain,
                                .obstacle = change.obstacle};
            edit.rect.x += base->bounds.x + area.x;
            edit.rect.y += base->bounds.y + area.y;
            if (!ARRAY_PUSH(edits, edit))
                return false;
        }
    }
    return true;
}

bool grid_object_difference(const struct grid *grid, uint64_t after_id, struct edit *edit) {
    struct object_diff diff;
    object_diff_begin_after(&diff, tiles_objects(grid->base), grid_objects(grid), after_id);
    for (struct object_change change; object_diff_next(&diff, &change);) {
        if (!change.object)
            continue;
        const struct edit *present =
            change.is_gone ? objects_find(grid->objects, change.object->id) : change.object;
        *edit = present ? *present : edit_removing(change.object->id);
        return true;
    }
    return false;
}

bool grid_differences(const struct grid *grid, struct edits *edits) {
    for (uint32_t i = 0; i < grid->patch_count; i++)
        if (!patch_differences(grid->base, grid->patches[i], edits))
            return false;
    for (struct edit edit = {0}; grid_object_difference(grid, edit.id, &edit);)
        if (!ARRAY_PUSH(edits, edit))
            return false;
    return true;
}
