// From edits to a grid, and from a grid back to edits.
#include <string.h>

#include "common/grid/grid.h"

// An edit's part in one chunk. Sorted, these group the edits by chunk and keep their order.
struct touch {
    uint32_t chunk, edit;
};

struct touches {
    ARRAY_OF(struct touch);
};

// One chunk while it is edited. A page is loaded when an edit first reaches it.
struct chunk_editor {
    const struct tiles *base;
    const struct patch *before;
    uint32_t chunk;
    struct rect area; // the part of the chunk that is on the map
    bool loaded[PAGES_ACROSS][PAGES_ACROSS];
    uint8_t pages[PAGES_ACROSS][PAGES_ACROSS][PAGE_SIDE][PAGE_SIDE];
};

static bool check_edits(const struct tiles *base, const struct edit *edits, size_t count,
                        struct problem *problem) {
    uint64_t tiles = 0;
    for (size_t i = 0; i < count; i++) {
        const struct edit *edit = &edits[i];
        bool known = edit->terrain >= EDIT_KEEP && edit->terrain < (int)base->terrains.count &&
                     edit->obstacle >= EDIT_KEEP && edit->obstacle < OBSTACLE_COUNT;
        if (!known)
            return FAIL(problem, PROBLEM_INVALID, "edits[%zu]: unknown terrain or obstacle", i);
        if (!tiles_check_rect(base, edit->rect, "rect", problem)) {
            problem_locate(problem, "edits[%zu]", i);
            return false;
        }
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

static struct rect page_rect(const struct chunk_editor *editor, int row, int column) {
    struct rect page = {editor->area.x + column * PAGE_SIDE, editor->area.y + row * PAGE_SIDE,
                        PAGE_SIDE, PAGE_SIDE};
    return rect_overlap(page, editor->area);
}

// Past the edge of the map, a page holds walls.
static void read_page(const struct chunk_editor *editor, struct rect page,
                      uint8_t tiles[PAGE_SIDE][PAGE_SIDE]) {
    memset(tiles, TERRAIN_WALL, PAGE_SIDE * PAGE_SIDE);
    for (int32_t y = 0; y < page.height; y++)
        memcpy(tiles[y],
               patch_tile(editor->before, editor->base, (struct point){page.x, page.y + y}),
               (size_t)page.width);
}

// It works on whole rows, which the compiler vectorises.
static void paint_page(uint8_t tiles[PAGE_SIDE][PAGE_SIDE], struct rect part, uint8_t kept,
                       uint8_t set) {
    uint8_t kept_row[PAGE_SIDE], set_row[PAGE_SIDE] = {0};
    memset(kept_row, UINT8_MAX, sizeof kept_row);
    memset(&kept_row[part.x], kept, (size_t)part.width);
    memset(&set_row[part.x], set, (size_t)part.width);
    for (int32_t y = part.y; y < part.y + part.height; y++)
        for (int x = 0; x < PAGE_SIDE; x++)
            tiles[y][x] = (tiles[y][x] & kept_row[x]) | set_row[x];
}

static void apply_edit(struct chunk_editor *editor, const struct edit *edit) {
    struct rect rect = rect_overlap(tiles_rect_to_local(editor->base, edit->rect), editor->area);
    uint8_t kept = tile_make(edit->terrain == EDIT_KEEP ? MAX_TERRAINS - 1 : 0,
                             edit->obstacle == EDIT_KEEP ? 3 : 0);
    uint8_t set = tile_make(MAX(edit->terrain, 0), MAX(edit->obstacle, 0));
    for (int row = 0; row < PAGES_ACROSS; row++) {
        for (int column = 0; column < PAGES_ACROSS; column++) {
            struct rect page = page_rect(editor, row, column), part = rect_overlap(page, rect);
            if (rect_is_empty(part))
                continue;
            uint8_t(*tiles)[PAGE_SIDE] = editor->pages[row][column];
            if (!editor->loaded[row][column]) {
                read_page(editor, page, tiles);
                editor->loaded[row][column] = true;
            }
            paint_page(tiles,
                       (struct rect){part.x - page.x, part.y - page.y, part.width, part.height},
                       kept, set);
        }
    }
}

// The page's tiles after the edits, or NULL if they are as on the map.
static const uint8_t *changed_page(const struct chunk_editor *editor, int row, int column) {
    if (!editor->loaded[row][column]) {
        int slot = editor->before ? editor->before->slots[row][column] : 0;
        return slot ? &editor->before->pages[slot - 1][0][0] : NULL;
    }
    struct rect page = page_rect(editor, row, column);
    for (int32_t y = 0; y < page.height; y++) {
        const uint8_t *original =
            patch_tile(NULL, editor->base, (struct point){page.x, page.y + y});
        if (memcmp(editor->pages[row][column][y], original, (size_t)page.width) != 0)
            return &editor->pages[row][column][0][0];
    }
    return NULL;
}

// Appends the chunk to the grid as a patch, unless the chunk is now as on the map.
static bool append_patch(const struct chunk_editor *editor, struct grid *grid,
                         struct problem *problem) {
    enum { PAGE_BYTES = PAGE_SIDE * PAGE_SIDE };
    const uint8_t *changed[PAGES_ACROSS * PAGES_ACROSS];
    uint8_t slots[PAGES_ACROSS][PAGES_ACROSS] = {0}, count = 0;
    for (int row = 0; row < PAGES_ACROSS; row++)
        for (int column = 0; column < PAGES_ACROSS; column++)
            if ((changed[count] = changed_page(editor, row, column)))
                slots[row][column] = ++count;
    if (!count)
        return true;

    struct patch *patch = quota_alloc(grid->quota, sizeof *patch + count * PAGE_BYTES, problem);
    if (!patch)
        return false;
    *patch = (struct patch){.owners = 1, .chunk = editor->chunk};
    memcpy(patch->slots, slots, sizeof slots);
    for (int i = 0; i < count; i++)
        memcpy(patch->pages[i], changed[i], PAGE_BYTES);
    grid->patches[grid->patch_count++] = patch;
    return true;
}

// Shares the patches of `before` from index `next` on, up to a chunk. Returns the next index.
static uint32_t share_patches(struct grid *grid, const struct grid *before, uint32_t next,
                              uint32_t end_chunk) {
    for (; next < before->patch_count && before->patches[next]->chunk < end_chunk; next++) {
        refcount_retain(&before->patches[next]->owners);
        grid->patches[grid->patch_count++] = before->patches[next];
    }
    return next;
}

static struct grid *apply_touches(const struct grid *before, const struct edit *edits,
                                  const struct touches *touches, struct problem *problem) {
    const struct tiles *base = before->base;
    size_t most = MIN(before->patch_count + touches->count, chunk_count(base));
    struct grid *grid =
        quota_alloc(before->quota, sizeof *grid + most * sizeof(struct patch *), problem);
    if (!grid)
        return NULL;
    *grid = (struct grid){.owners = 1, .base = base, .quota = before->quota};

    uint32_t next = 0;
    for (size_t i = 0; i < touches->count;) {
        struct chunk_editor editor = {.base = base, .chunk = touches->items[i].chunk};
        editor.area = rect_overlap(chunk_rect(base, editor.chunk), tiles_local_bounds(base));
        editor.before = grid_patch(before, editor.chunk);
        next = share_patches(grid, before, next, editor.chunk) + (editor.before != NULL);
        for (; i < touches->count && touches->items[i].chunk == editor.chunk; i++)
            apply_edit(&editor, &edits[touches->items[i].edit]);
        if (!append_patch(&editor, grid, problem)) {
            grid_release(grid);
            return NULL;
        }
    }
    share_patches(grid, before, next, UINT32_MAX);
    return grid;
}

struct grid *grid_edit(const struct grid *grid, const struct edit *edits, size_t count,
                       struct problem *problem) {
    if (!check_edits(grid->base, edits, count, problem))
        return NULL;
    struct touches touches = {0};
    struct grid *edited = NULL;
    if (list_touches(grid->base, edits, count, &touches) || FAIL_NO_MEMORY(problem))
        edited = apply_touches(grid, edits, &touches, problem);
    ARRAY_FREE(&touches);
    return edited;
}

enum { UNCHANGED = 0xFF }; // no tile has this value

// Takes the widest and then tallest rectangle of one tile that starts at x, y out of `changes`.
static struct rect take_rect(uint8_t changes[CHUNK_SIDE][CHUNK_SIDE], int32_t x, int32_t y) {
    struct rect rect = {x, y, 1, 1};
    while (x + rect.width < CHUNK_SIDE && changes[y][x + rect.width] == changes[y][x])
        rect.width++;
    while (y + rect.height < CHUNK_SIDE &&
           memcmp(&changes[y + rect.height][x], &changes[y][x], (size_t)rect.width) == 0)
        rect.height++;
    for (int32_t row = y; row < y + rect.height; row++)
        memset(&changes[row][x], UNCHANGED, (size_t)rect.width);
    return rect;
}

// The rectangle around the patch's pages.
static struct rect changed_area(const struct tiles *base, const struct patch *patch) {
    struct rect chunk = chunk_rect(base, patch->chunk), area = {0};
    for (int32_t row = 0; row < PAGES_ACROSS; row++)
        for (int32_t column = 0; column < PAGES_ACROSS; column++)
            if (patch->slots[row][column])
                area = rect_around(area,
                                   (struct rect){chunk.x + column * PAGE_SIDE,
                                                 chunk.y + row * PAGE_SIDE, PAGE_SIDE, PAGE_SIDE});
    return rect_overlap(area, tiles_local_bounds(base));
}

bool patch_differences(const struct tiles *base, const struct patch *patch, struct edits *edits) {
    struct rect area = changed_area(base, patch);
    uint8_t changes[CHUNK_SIDE][CHUNK_SIDE];
    memset(changes, UNCHANGED, sizeof changes);
    for (int32_t y = 0; y < area.height; y++) {
        for (int32_t x = 0; x < area.width; x++) {
            struct point at = {area.x + x, area.y + y};
            if (*patch_tile(patch, base, at) != *patch_tile(NULL, base, at))
                changes[y][x] = *patch_tile(patch, base, at);
        }
    }
    for (int32_t y = 0; y < area.height; y++) {
        for (int32_t x = 0; x < area.width; x++) {
            uint8_t tile = changes[y][x];
            if (tile == UNCHANGED)
                continue;
            struct edit edit = {take_rect(changes, x, y), (int16_t)tile_terrain(tile),
                                (int16_t)tile_obstacle(tile)};
            edit.rect.x += base->bounds.x + area.x;
            edit.rect.y += base->bounds.y + area.y;
            if (!ARRAY_PUSH(edits, edit))
                return false;
        }
    }
    return true;
}

bool grid_differences(const struct grid *grid, struct edits *edits) {
    for (uint32_t i = 0; i < grid->patch_count; i++)
        if (!patch_differences(grid->base, grid->patches[i], edits))
            return false;
    return true;
}
