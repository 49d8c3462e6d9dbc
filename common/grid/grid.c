// Reading and sharing grids. edit.c makes new ones.
#include "common/grid/grid.h"

#include <string.h>

#include "common/grid/fences.h"
#include "common/grid/links.h"
#include "common/grid/patch.h"

struct passages passages_retain(struct passages passages) {
    return (struct passages){fences_retain(passages.fences), links_retain(passages.links)};
}

void passages_release(struct passages passages) {
    fences_release(passages.fences);
    links_release(passages.links);
}

struct grid *grid_new(const struct tiles *base, struct quota *quota, struct problem *problem) {
    return grid_draft(base, 0, quota, problem);
}

struct grid *grid_retain(struct grid *grid) {
    if (grid)
        refcount_retain(&grid->owners);
    return grid;
}

// Returns what that cost of a work budget.
static int release_last_patch(struct grid *grid) {
    enum { SHARED_WORK = 1, FREED_WORK = 12 };
    struct patch *patch = grid->patches[--grid->patch_count];
    if (!refcount_release(&patch->owners))
        return SHARED_WORK;
    quota_free(patch);
    return FREED_WORK;
}

void grid_release(struct grid *grid) {
    if (!grid || !refcount_release(&grid->owners))
        return;
    while (grid->patch_count > 0)
        release_last_patch(grid);
    objects_release_some(&grid->objects, &(int64_t){INT64_MAX});
    passages_release(grid->passages);
    quota_free(grid);
}

bool grid_release_some(struct grid *grid, int64_t *budget) {
    bool is_last_owner = atomic_load(&grid->owners) == 1;
    while (is_last_owner && grid->patch_count > 0) {
        if (*budget <= 0)
            return false;
        *budget -= release_last_patch(grid);
    }
    if (is_last_owner && !objects_release_some(&grid->objects, budget))
        return false;
    grid_release(grid);
    return true;
}

size_t grid_memory(const struct grid *grid) {
    size_t bytes = objects_memory(grid->objects);
    for (uint32_t i = 0; i < grid->patch_count; i++) {
        const struct patch *patch = grid->patches[i];
        bytes += sizeof *patch;
        for (int row = 0; row < PAGES_ACROSS; row++)
            for (int column = 0; column < PAGES_ACROSS; column++)
                bytes += patch->slots[row][column] ? sizeof patch->pages[0] : 0;
    }
    return bytes;
}

struct patch *grid_patch(const struct grid *grid, uint32_t chunk) {
    uint32_t low = 0, high = grid->patch_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (grid->patches[middle]->chunk < chunk)
            low = middle + 1;
        else
            high = middle;
    }
    return low < grid->patch_count && grid->patches[low]->chunk == chunk ? grid->patches[low]
                                                                         : NULL;
}

uint8_t grid_tile(const struct grid *grid, struct point at) {
    struct point local = tiles_to_local(grid->base, at);
    return *patch_tile(grid_patch(grid, chunk_at(grid->base, local)), grid->base, local);
}

// A constant size makes a row one instruction, and these two are the usual ones.
static void copy_rows(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                      int32_t width, int32_t height) {
    for (size_t y = 0; y < (size_t)height; y++) {
        if (width == PAGE_SIDE)
            memcpy(to + y * to_stride, from + y * from_stride, PAGE_SIDE);
        else if (width == 1)
            to[y * to_stride] = from[y * from_stride];
        else
            memcpy(to + y * to_stride, from + y * from_stride, (size_t)width);
    }
}

void grid_read(const struct grid *grid, struct rect local, uint8_t *rows, size_t stride) {
    const struct tiles *base = grid->base;
    int32_t right = local.x + local.width, bottom = local.y + local.height;
    for (int32_t top = local.y, next_top; top < bottom; top = next_top) {
        next_top = MIN((top | (PAGE_SIDE - 1)) + 1, bottom);
        for (int32_t x = local.x, next_x; x < right; x = next_x) {
            const struct patch *patch = grid_patch(grid, chunk_at(base, (struct point){x, top}));
            next_x = MIN((x | ((patch ? PAGE_SIDE : CHUNK_SIDE) - 1)) + 1, right);
            const uint8_t *from = patch_tile(patch, base, (struct point){x, top});
            bool is_edited = from != patch_tile(NULL, base, (struct point){x, top});
            copy_rows(rows + (size_t)(top - local.y) * stride + (x - local.x), stride, from,
                      is_edited ? PAGE_SIDE : (size_t)base->bounds.width, next_x - x,
                      next_top - top);
        }
    }
}
