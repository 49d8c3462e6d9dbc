#include "common/grid/grid_diff.h"

#include <string.h>

static const struct patch *patch_or_null(const struct grid *grid, uint32_t index) {
    return index < grid->patch_count ? grid->patches[index] : NULL;
}

static bool next_chunk(struct grid_diff *diff) {
    const struct patch *was, *is;
    for (;; diff->next_before++, diff->next_after++) {
        was = patch_or_null(diff->before, diff->next_before);
        is = patch_or_null(diff->after, diff->next_after);
        if (was != is)
            break;
        if (!was)
            return false;
    }
    diff->chunk = MIN(was ? was->chunk : UINT32_MAX, is ? is->chunk : UINT32_MAX);
    diff->was = was && was->chunk == diff->chunk ? was : NULL;
    diff->is = is && is->chunk == diff->chunk ? is : NULL;
    diff->next_before += diff->was != NULL;
    diff->next_after += diff->is != NULL;
    diff->pages_left = PAGES_PER_CHUNK;
    return true;
}

// Narrows the page down to the rows that differ.
static void compare_page(const struct grid_diff *diff, struct rect page,
                         struct grid_change *change) {
    const struct tiles *base = diff->after->base;
    change->area = (struct rect){page.x, page.y, page.width, 0};
    for (struct point at = {page.x, page.y}; at.y < page.y + page.height; at.y++) {
        const uint8_t *before = patch_tile(diff->was, base, at);
        const uint8_t *after = patch_tile(diff->is, base, at);
        if (before == after)
            return; // both are the map's own
        if (!change->area.height)
            change->area.y = at.y;
        change->before[at.y - change->area.y] = before;
        change->after[at.y - change->area.y] = after;
        if (memcmp(before, after, (size_t)page.width) != 0)
            change->area.height = at.y - change->area.y + 1;
    }
}

bool grid_diff_next(struct grid_diff *diff, struct grid_change *change) {
    if (!diff->pages_left && !next_chunk(diff))
        return false;
    const struct tiles *base = diff->after->base;
    struct rect chunk = chunk_rect(base, diff->chunk);
    change->area = (struct rect){0};
    while (diff->pages_left && rect_is_empty(change->area)) {
        struct rect page =
            rect_overlap(page_of_chunk(chunk, --diff->pages_left), tiles_local_bounds(base));
        if (!rect_is_empty(page))
            compare_page(diff, page, change);
    }
    return true;
}
