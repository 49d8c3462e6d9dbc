// What the areas add to the cost of each tile, for one team. Like a grid it never changes, and it
// shares with its other versions the chunks that are the same. Coordinates are local.
#pragma once

#include "common/grid/grid.h"

// Of one chunk. A page whose tiles all have the same extra cost takes no room.
struct cost_patch {
    refcount owners;
    uint32_t most;
    uint8_t paid_pages;                          // that have any extra cost
    uint8_t slots[PAGES_ACROSS][PAGES_ACROSS];   // 0: as in `levels`; else 1 + index in `pages`
    uint32_t levels[PAGES_ACROSS][PAGES_ACROSS]; // 0 where there is a slot
    uint32_t pages[][PAGE_SIDE][PAGE_SIDE];
};

struct extra_costs {
    refcount owners;
    uint32_t most, paid_pages; // over all patches
    uint32_t chunk_count;
    struct cost_patch *patches[]; // by chunk; NULL where nothing is added
};

// A copy of `before`, which may be NULL, for extra_costs_replace() to change until it is shared.
struct extra_costs *extra_costs_draft(const struct extra_costs *before, const struct tiles *base,
                                      struct quota *quota, struct problem *problem);

// Takes over the patch, which may be NULL. The last change is followed by extra_costs_finish().
void extra_costs_replace(struct extra_costs *draft, uint32_t chunk, struct cost_patch *patch);
void extra_costs_finish(struct extra_costs *draft);

// Both accept NULL.
struct extra_costs *extra_costs_retain(struct extra_costs *costs);
void extra_costs_release(struct extra_costs *costs);

// Makes `*patch` a reference to the chunk `before` with new costs in a window of it, which come in
// rows that lie `stride` numbers apart. That is NULL if nothing is added there, and `before` or
// `like` if one of those is the same. Either may be NULL.
bool cost_patch_rewrite(struct cost_patch **patch, struct cost_patch *before,
                        struct cost_patch *like, struct rect window, const uint32_t *rows,
                        size_t stride, struct quota *quota, struct problem *problem);

// The costs of the page that holds `at`, row by row; or NULL if they are all `*level`.
static inline const uint32_t *cost_patch_page(const struct cost_patch *patch, struct point at,
                                              uint32_t *level) {
    int32_t row = (at.y >> PAGE_SIDE_SHIFT) % PAGES_ACROSS;
    int32_t column = (at.x >> PAGE_SIDE_SHIFT) % PAGES_ACROSS;
    int slot = patch ? patch->slots[row][column] : 0;
    *level = patch ? patch->levels[row][column] : 0;
    return slot ? &patch->pages[slot - 1][0][0] : NULL;
}

static inline uint32_t index_in_page(struct point at) {
    return (uint32_t)at.y % PAGE_SIDE * PAGE_SIDE + (uint32_t)at.x % PAGE_SIDE;
}

// `patch` is that of the tile's chunk, or NULL.
static inline uint32_t cost_patch_at(const struct cost_patch *patch, struct point at) {
    uint32_t level;
    const uint32_t *page = cost_patch_page(patch, at, &level);
    return page ? page[index_in_page(at)] : level;
}

// `costs` may be NULL.
static inline struct cost_patch *extra_costs_patch(const struct extra_costs *costs,
                                                   uint32_t chunk) {
    return costs ? costs->patches[chunk] : NULL;
}

// Goes through the differences between two versions, either of which may be NULL, by pages.
struct cost_diff {
    const struct tiles *base;
    const struct extra_costs *before, *after; // borrowed
    uint32_t chunk, page;
};

// Gives the rectangles round the next page's tiles that became dearer, and round those that became
// cheaper. Both may be empty. False after the last.
bool cost_diff_next(struct cost_diff *diff, struct rect *dearer, struct rect *cheaper);
