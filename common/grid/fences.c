#include "common/grid/fences.h"

#include <string.h>

#include "common/base/bits.h"
#include "common/grid/sweep.h"

static const struct fence_bits NO_FENCE;

struct rect fence_edges(const struct fence *fence, struct rect map) {
    struct rect rect = fence->rect;
    int64_t left = (int64_t)rect.x - map.x, right = left + rect.width;
    int64_t top = (int64_t)rect.y - map.y, bottom = top + rect.height;
    if (fence->side == EAST || fence->side == WEST) {
        right = fence->side == WEST ? left : right;
        left = right - 1;
    } else {
        bottom = fence->side == NORTH ? top : bottom;
        top = bottom - 1;
    }
    left = CLAMP(left, 0, map.width);
    top = CLAMP(top, 0, map.height);
    return (struct rect){(int32_t)left, (int32_t)top, (int32_t)(CLAMP(right, 0, map.width) - left),
                         (int32_t)(CLAMP(bottom, 0, map.height) - top)};
}

void fence_bits_add(struct fence_bits *bits, struct point origin, const struct fence *fence,
                    struct rect edges) {
    uint64_t columns = bits_between(edges.x - origin.x, edges.x + edges.width - 1 - origin.x);
    uint64_t *leaving = bits->stopped[fence->side / 2];
    uint64_t *entering = bits->stopped[(fence->side / 2 + 2) % 4];
    for (int32_t y = edges.y - origin.y; y < edges.y + edges.height - origin.y; y++) {
        leaving[y] |= fence->stops == STOPS_ENTERING ? 0 : columns;
        entering[y] |= fence->stops == STOPS_LEAVING ? 0 : columns;
    }
}

// ---- Versions

static struct fence_patch *retain_patch(struct fence_patch *patch) {
    if (patch)
        refcount_retain(&patch->owners);
    return patch;
}

static void release_patch(struct fence_patch *patch) {
    if (patch && refcount_release(&patch->owners))
        quota_free(patch);
}

struct fences *fences_draft(const struct fences *before, const struct tiles *base,
                            struct quota *quota, struct problem *problem) {
    uint32_t count = chunk_count(base);
    struct fences *draft =
        quota_alloc(quota, sizeof *draft + count * sizeof(struct fence_patch *), problem);
    if (!draft)
        return NULL;
    *draft = (struct fences){1, count, (uint32_t)chunks_over(base->bounds.width)};
    for (uint32_t i = 0; before && i < count; i++)
        draft->patches[i] = retain_patch(before->patches[i]);
    return draft;
}

static const struct fence_bits *bits_of(const struct fences *fences, uint32_t chunk) {
    const struct fence_bits *bits = fences_in_chunk(fences, chunk);
    return bits ? bits : &NO_FENCE;
}

bool fences_replace(struct fences *draft, uint32_t chunk, const struct fence_bits *bits,
                    const struct fences *like, struct quota *quota, struct problem *problem) {
    if (memcmp(bits, bits_of(draft, chunk), sizeof *bits) == 0)
        return true;
    struct fence_patch *patch = NULL;
    if (like && memcmp(bits, bits_of(like, chunk), sizeof *bits) == 0) {
        patch = retain_patch(like->patches[chunk]);
    } else if (memcmp(bits, &NO_FENCE, sizeof *bits) != 0) {
        if (!(patch = quota_alloc(quota, sizeof *patch, problem)))
            return false;
        *patch = (struct fence_patch){1, *bits};
    }
    release_patch(draft->patches[chunk]);
    draft->patches[chunk] = patch;
    return true;
}

struct fences *fences_retain(struct fences *fences) {
    if (fences)
        refcount_retain(&fences->owners);
    return fences;
}

void fences_release(struct fences *fences) {
    if (!fences || !refcount_release(&fences->owners))
        return;
    for (uint32_t i = 0; i < fences->chunk_count; i++)
        release_patch(fences->patches[i]);
    quota_free(fences);
}

// The first chunk from `chunk` on whose patches differ, or UINT32_MAX.
static uint32_t next_difference(const struct fences *a, const struct fences *b, uint32_t chunk) {
    for (uint32_t count = a == b ? 0 : (a ? a : b)->chunk_count; chunk < count; chunk++)
        if (fences_in_chunk(a, chunk) != fences_in_chunk(b, chunk))
            return chunk;
    return UINT32_MAX;
}

bool fences_share_all(const struct fences *a, const struct fences *b) {
    return next_difference(a, b, 0) == UINT32_MAX;
}

// ---- Lines

// Whether a footprint's step is stopped across any of the edges of a span of positions in row `y`.
static bool stop_span(const struct fences *fences, int32_t size, struct span span, int32_t y,
                      int direction) {
    if (span.first > span.last)
        return false;
    int32_t across = (int32_t)fences->chunks_across, down = (int32_t)fences->chunk_count / across;
    int32_t last = MIN(span.last + size, across * CHUNK_SIDE) - 1;
    for (int32_t bottom = MIN(y + size, down * CHUNK_SIDE); y < bottom; y++) {
        for (int32_t x = span.first & -CHUNK_SIDE; x <= last; x += CHUNK_SIDE) {
            const struct fence_patch *patch =
                fences->patches[(y >> CHUNK_SHIFT) * across + (x >> CHUNK_SHIFT)];
            if (patch && patch->bits.stopped[direction / 2][y % CHUNK_SIDE] &
                             bits_between(span.first - x, last - x))
                return true;
        }
    }
    return false;
}

bool fences_stop_line(const struct fences *fences, uint32_t size, struct point from,
                      struct point to) {
    int sideways = to.x > from.x ? EAST : WEST, upright = to.y > from.y ? SOUTH : NORTH;
    struct span above = {0, -1};
    for (int32_t y = MIN(from.y, to.y); fences && y <= MAX(from.y, to.y); y++) {
        struct span span = sweep_row(from, to, y);
        struct span both = {MAX(span.first, above.first), MIN(span.last, above.last)};
        if (stop_span(fences, (int32_t)size, (struct span){span.first, span.last - 1}, y,
                      sideways) ||
            stop_span(fences, (int32_t)size, both, y - 1, upright))
            return true;
        above = span;
    }
    return false;
}

// ---- Differences

// Round the tiles on both sides of the edges that `a` has and `b` lacks.
static struct rect tiles_beside_surplus(const struct fence_bits *a, const struct fence_bits *b,
                                        struct point origin) {
    struct rect tiles = {0};
    for (int32_t y = 0; y < CHUNK_SIDE; y++) {
        uint64_t edges = 0;
        for (int heading = 0; heading < 4; heading++)
            edges |= a->stopped[heading][y] & ~b->stopped[heading][y];
        if (edges)
            tiles =
                rect_around(tiles, (struct rect){origin.x + lowest_bit(edges), origin.y + y,
                                                 highest_bit(edges) - lowest_bit(edges) + 2, 2});
    }
    return tiles;
}

bool fence_diff_next(struct fence_diff *diff, struct rect *stopped, struct rect *freed) {
    uint32_t chunk = diff->chunk = next_difference(diff->before, diff->after, diff->chunk);
    if (chunk == UINT32_MAX)
        return false;
    diff->chunk++;
    uint32_t across = (diff->before ? diff->before : diff->after)->chunks_across;
    struct point origin = {(int32_t)(chunk % across) * CHUNK_SIDE,
                           (int32_t)(chunk / across) * CHUNK_SIDE};
    const struct fence_bits *was = bits_of(diff->before, chunk), *is = bits_of(diff->after, chunk);
    *stopped = tiles_beside_surplus(is, was, origin);
    *freed = tiles_beside_surplus(was, is, origin);
    return true;
}
