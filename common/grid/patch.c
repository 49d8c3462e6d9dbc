#include "common/grid/patch.h"

#include <string.h>

#include "common/grid/map_passages.h"

enum { PAGE_BYTES = PAGE_SIDE * PAGE_SIDE };

typedef uint8_t page_row[PAGE_SIDE];

void patch_editor_begin(struct patch_editor *editor, const struct tiles *base, uint32_t chunk,
                        const struct patch *before) {
    editor->base = base;
    editor->before = before;
    editor->chunk = chunk;
    editor->area = rect_overlap(chunk_rect(base, chunk), tiles_local_bounds(base));
    memset(editor->loaded, 0, sizeof editor->loaded);
}

static struct rect page_rect(const struct patch_editor *editor, int row, int column) {
    struct rect page = {editor->area.x + column * PAGE_SIDE, editor->area.y + row * PAGE_SIDE,
                        PAGE_SIDE, PAGE_SIDE};
    return rect_overlap(page, editor->area);
}

// Loads a page if `rect` meets it, and gives the part that it meets; or else gives NULL.
static page_row *open_page(struct patch_editor *editor, int number, struct rect rect,
                           struct rect *part) {
    int row = number / PAGES_ACROSS, column = number % PAGES_ACROSS;
    struct rect page = page_rect(editor, row, column);
    if (rect_is_empty(*part = rect_overlap(page, rect)))
        return NULL;
    page_row *tiles = editor->pages[row][column];
    if (editor->loaded[row][column])
        return tiles;
    editor->loaded[row][column] = true;
    memset(tiles, TERRAIN_WALL, PAGE_BYTES); // past the edge of the map
    for (int32_t y = 0; y < page.height; y++)
        memcpy(tiles[y],
               patch_tile(editor->before, editor->base, (struct point){page.x, page.y + y}),
               (size_t)page.width);
    return tiles;
}

// It works on whole rows, which the compiler vectorises.
void patch_editor_paint(struct patch_editor *editor, struct rect rect, uint8_t kept, uint8_t set) {
    for (int number = 0; number < PAGES_PER_CHUNK; number++) {
        struct rect part;
        page_row *tiles = open_page(editor, number, rect, &part);
        if (!tiles)
            continue;
        page_row kept_row, set_row = {0};
        memset(kept_row, UINT8_MAX, sizeof kept_row);
        memset(&kept_row[part.x % PAGE_SIDE], kept, (size_t)part.width);
        memset(&set_row[part.x % PAGE_SIDE], set, (size_t)part.width);
        for (int32_t y = part.y % PAGE_SIDE, end = y + part.height; y < end; y++)
            for (int x = 0; x < PAGE_SIDE; x++)
                tiles[y][x] = (tiles[y][x] & kept_row[x]) | set_row[x];
    }
}

void patch_editor_write(struct patch_editor *editor, struct rect rect, const uint8_t *rows,
                        size_t stride) {
    for (int number = 0; number < PAGES_PER_CHUNK; number++) {
        struct rect part;
        page_row *tiles = open_page(editor, number, rect, &part);
        for (int32_t y = part.y; tiles && y < part.y + part.height; y++)
            memcpy(&tiles[y % PAGE_SIDE][part.x % PAGE_SIDE],
                   &rows[(size_t)(y - rect.y) * stride + (size_t)(part.x - rect.x)],
                   (size_t)part.width);
    }
}

// The page's tiles after the changes, or NULL if they are as on the map.
static const uint8_t *changed_page(const struct patch_editor *editor, int row, int column) {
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

// The pages that differ from the map.
struct changed_pages {
    uint8_t slots[PAGES_ACROSS][PAGES_ACROSS], count;
    const uint8_t *tiles[PAGES_PER_CHUNK];
};

static bool has_pages(const struct patch *patch, const struct changed_pages *pages) {
    bool is_same = patch && memcmp(patch->slots, pages->slots, sizeof pages->slots) == 0;
    for (int i = 0; is_same && i < pages->count; i++)
        is_same = memcmp(patch->pages[i], pages->tiles[i], PAGE_BYTES) == 0;
    return is_same;
}

bool patch_editor_finish(const struct patch_editor *editor, struct patch *const *likes,
                         size_t like_count, struct quota *quota, struct patch **patch,
                         struct problem *problem) {
    struct changed_pages pages = {0};
    for (int row = 0; row < PAGES_ACROSS; row++)
        for (int column = 0; column < PAGES_ACROSS; column++)
            if ((pages.tiles[pages.count] = changed_page(editor, row, column)))
                pages.slots[row][column] = ++pages.count;
    *patch = NULL;
    if (!pages.count)
        return true;
    for (size_t i = 0; i < like_count; i++) {
        if (has_pages(likes[i], &pages)) {
            *patch = likes[i];
            refcount_retain(&likes[i]->owners);
            return true;
        }
    }
    struct patch *made =
        quota_alloc(quota, sizeof *made + pages.count * PAGE_BYTES + PAGE_SIDE, problem);
    if (!made)
        return false;
    *made = (struct patch){.owners = 1, .chunk = editor->chunk};
    memcpy(made->slots, pages.slots, sizeof pages.slots);
    for (int i = 0; i < pages.count; i++)
        memcpy(made->pages[i], pages.tiles[i], PAGE_BYTES);
    *patch = made;
    return true;
}

struct grid *grid_draft(const struct tiles *base, size_t most_patches, struct quota *quota,
                        struct problem *problem) {
    size_t room = MIN(most_patches, chunk_count(base)) * sizeof(struct patch *);
    struct grid *grid = quota_alloc(quota, sizeof *grid + room, problem);
    if (grid)
        *grid = (struct grid){.owners = 1,
                              .base = base,
                              .quota = quota,
                              .passages = passages_retain(tiles_passages(base))};
    return grid;
}

void grid_replace_patch(struct grid *draft, const struct grid *before, uint32_t *next,
                        uint32_t chunk, struct patch *patch) {
    for (; *next < before->patch_count && before->patches[*next]->chunk <= chunk; ++*next) {
        struct patch *kept = before->patches[*next];
        if (kept->chunk == chunk)
            continue;
        refcount_retain(&kept->owners);
        draft->patches[draft->patch_count++] = kept;
    }
    if (patch)
        draft->patches[draft->patch_count++] = patch;
}
