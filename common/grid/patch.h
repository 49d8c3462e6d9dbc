// Makes a grid's patches, and puts grids together from them. Coordinates are local.
#pragma once

#include "common/grid/grid.h"

// One chunk while it is edited. A page is loaded when a change first reaches it.
struct patch_editor {
    const struct tiles *base;
    const struct patch *before;
    uint32_t chunk;
    struct rect area; // the part of the chunk that is on the map
    bool loaded[PAGES_ACROSS][PAGES_ACROSS];
    uint8_t pages[PAGES_ACROSS][PAGES_ACROSS][PAGE_SIDE][PAGE_SIDE];
};

// `before` is NULL for a chunk that is as on the map.
void patch_editor_begin(struct patch_editor *editor, const struct tiles *base, uint32_t chunk,
                        const struct patch *before);

// These two change the part of `rect` that is in the chunk. The first keeps the bits `kept` of each
// tile and sets the bits `set`. The second copies the rectangle from rows `stride` bytes apart.
void patch_editor_paint(struct patch_editor *editor, struct rect rect, uint8_t kept, uint8_t set);
void patch_editor_write(struct patch_editor *editor, struct rect rect, const uint8_t *rows,
                        size_t stride);

// Makes `*patch` a reference to the result: NULL if the chunk is as on the map, and one of `likes`
// if that has the same tiles. Any of those may be NULL.
bool patch_editor_finish(const struct patch_editor *editor, struct patch *const *likes,
                         size_t like_count, struct quota *quota, struct patch **patch,
                         struct problem *problem);

// A grid with room for that many patches, which the caller adds before it shares it.
struct grid *grid_draft(const struct tiles *base, size_t most_patches, struct quota *quota,
                        struct problem *problem);

// Adds the patches of `before` from index `*next` up to a chunk, and then takes over `patch`, which
// may be NULL, for that chunk. Chunks come in ascending order, and the last is UINT32_MAX.
void grid_replace_patch(struct grid *draft, const struct grid *before, uint32_t *next,
                        uint32_t chunk, struct patch *patch);
