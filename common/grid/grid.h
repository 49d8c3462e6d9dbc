// A map's tiles with a world's edits and objects. A grid never changes: an edit makes a new one,
// which shares the untouched parts. So any thread may read, retain and release one.
//
// A grid holds only what differs from the map, in one form whatever the history of edits.
// The tiles that are read here are those under the objects. composite.h lays those over them.
#pragma once

#include "common/base/refcount.h"
#include "common/grid/objects.h"

// The map is cut into chunks of 64x64 tiles, numbered row by row, and each into 16x16 pages.
enum {
    CHUNK_SHIFT = 6,
    CHUNK_SIDE = 1 << CHUNK_SHIFT,
    PAGE_SIDE_SHIFT = 4,
    PAGE_SIDE = 1 << PAGE_SIDE_SHIFT,
    PAGES_ACROSS = CHUNK_SIDE / PAGE_SIDE,
    PAGES_PER_CHUNK = PAGES_ACROSS * PAGES_ACROSS,
};

// The pages of one chunk that differ from the map. A row's worth of bytes before the first and
// after the last may be read, and mean nothing.
struct patch {
    refcount owners;
    uint32_t chunk;
    uint8_t slots[PAGES_ACROSS][PAGES_ACROSS]; // 0: as on the map; else 1 + index in `pages`
    uint8_t pages[][PAGE_SIDE][PAGE_SIDE];
};

// What links and fences come to. Either is NULL if there are none.
struct passages {
    struct fences *fences;
    struct links *links;
};

struct passages passages_retain(struct passages passages);
void passages_release(struct passages passages);

static inline bool passages_are_same(struct passages a, struct passages b) {
    return a.fences == b.fences && a.links == b.links;
}

struct grid {
    refcount owners;
    const struct tiles *base; // outlives the grid
    struct quota *quota;
    struct objects *objects;  // NULL if it has only its map's: see grid_objects()
    struct passages passages; // its map's, unless it is a composite's tiles
    uint32_t patch_count;
    struct patch *patches[]; // by ascending chunk
};

// A grid with no edits. It and its successors count against `quota`, which may be NULL.
struct grid *grid_new(const struct tiles *base, struct quota *quota, struct problem *problem);

// Both accept NULL.
struct grid *grid_retain(struct grid *grid);
void grid_release(struct grid *grid);

// The same in slices (see progress.h). Call it until it returns true.
bool grid_release_some(struct grid *grid, int64_t *budget);

// The bytes of its patches and objects, whether it shares them or not. It looks at each patch.
size_t grid_memory(const struct grid *grid);

// The grid after all of the edits, in order; or NULL, naming the edit that was refused.
struct grid *grid_edit(const struct grid *grid, const struct edit *edits, size_t count,
                       struct problem *problem);

// Appends edits that turn the bare map into this grid: paints that don't overlap and set only what
// differs, and then the edits of objects. They follow the grid's content, not its history. False
// when memory is short.
bool grid_differences(const struct grid *grid, struct edits *edits);

// Likewise for one of a grid's patches. With this and the next, a large grid can be listed
// in slices.
bool patch_differences(const struct tiles *base, const struct patch *patch, struct edits *edits);

// Of the objects in which it differs from its map, gives the one with the next higher id: the edit
// that puts it, or that removes the map's. False if there is none.
bool grid_object_difference(const struct grid *grid, uint64_t after_id, struct edit *edit);

// `at` is in map coordinates, and on the map.
uint8_t grid_tile(const struct grid *grid, struct point at);

// The rest is in local coordinates.

// Copies the tiles of a rectangle on the map to rows that lie `stride` bytes apart.
void grid_read(const struct grid *grid, struct rect local, uint8_t *rows, size_t stride);

// NULL if the chunk is as on the map.
struct patch *grid_patch(const struct grid *grid, uint32_t chunk);

static inline int32_t chunks_over(int32_t tiles) {
    return (tiles + CHUNK_SIDE - 1) >> CHUNK_SHIFT;
}

static inline uint32_t chunk_count(const struct tiles *base) {
    return (uint32_t)(chunks_over(base->bounds.width) * chunks_over(base->bounds.height));
}

static inline uint32_t chunk_at(const struct tiles *base, struct point local) {
    return (uint32_t)((local.y >> CHUNK_SHIFT) * chunks_over(base->bounds.width) +
                      (local.x >> CHUNK_SHIFT));
}

// It may reach past the map's right and bottom edges.
static inline struct rect chunk_rect(const struct tiles *base, uint32_t chunk) {
    int32_t across = chunks_over(base->bounds.width);
    return (struct rect){(int32_t)chunk % across * CHUNK_SIDE, (int32_t)chunk / across * CHUNK_SIDE,
                         CHUNK_SIDE, CHUNK_SIDE};
}

// A chunk's pages are numbered row by row.
static inline struct rect page_of_chunk(struct rect chunk, uint32_t number) {
    return (struct rect){chunk.x + (int32_t)(number % PAGES_ACROSS) * PAGE_SIDE,
                         chunk.y + (int32_t)(number / PAGES_ACROSS) * PAGE_SIDE, PAGE_SIDE,
                         PAGE_SIDE};
}

static inline size_t within_page(int32_t coordinate) {
    return (uint32_t)coordinate % PAGE_SIDE;
}

// Where the tile is kept. `patch` is that of the tile's chunk, or NULL. The tiles after it, up to
// the edge of its page, follow in memory.
static inline const uint8_t *patch_tile(const struct patch *patch, const struct tiles *base,
                                        struct point local) {
    int slot = patch ? patch->slots[(uint32_t)local.y / PAGE_SIDE % PAGES_ACROSS]
                                   [(uint32_t)local.x / PAGE_SIDE % PAGES_ACROSS]
                     : 0;
    if (slot)
        return &patch->pages[slot - 1][within_page(local.y)][within_page(local.x)];
    return &base->cells[(size_t)local.y * (size_t)base->bounds.width + (size_t)local.x];
}
