// The links and fences that a map brings. They are objects like a world's, which each world starts
// out sharing, so it holds only what it removes or replaces. They never change.
#pragma once

#include "common/grid/grid.h"

struct map_passages {
    const struct passage *items;
    size_t count;
    struct objects *objects;
    struct passages passages; // what those come to
    struct passage copies[];  // of the items, unless they lie in an image
};

// Of the one at that place in the list.
static inline uint64_t map_passage_id(size_t index) {
    return MAX_OBJECT_ID - index;
}

// The edit that puts one.
struct edit passage_edit(const struct passage *passage, uint64_t id);

// The other way. It refuses an edit of another kind, and one with teams.
bool passage_from_edit(const struct edit *edit, struct passage *passage, struct problem *problem);

// Holds the one at that place in a list to its limits and to the map. The problem names the place.
bool passage_check(const struct passage *passage, size_t index, const struct tiles *tiles,
                   struct problem *problem);

// Gives tiles that have none their links and fences, after checking them. It takes about a
// microsecond and MAP_PASSAGE_BYTES for each. The second borrows the list, where the first copies
// it.
bool tiles_set_passages(struct tiles *tiles, const struct passage *items, size_t count,
                        struct problem *problem);
bool tiles_borrow_passages(struct tiles *tiles, const struct passage *items, size_t count,
                           struct problem *problem);

enum { MAP_PASSAGE_BYTES = 512 };

// For tiles whose cells are borrowed. tiles_free() does this too.
void tiles_free_passages(struct tiles *tiles);

// Refuses more than MAX_MAP_PASSAGES.
bool check_passage_count(size_t count, struct problem *problem);

static inline size_t tiles_passage_count(const struct tiles *tiles) {
    return tiles->passages ? tiles->passages->count : 0;
}

static inline struct objects *tiles_objects(const struct tiles *tiles) {
    return tiles->passages ? tiles->passages->objects : NULL;
}

static inline struct passages tiles_passages(const struct tiles *tiles) {
    return tiles->passages ? tiles->passages->passages : (struct passages){0};
}

// All of a grid's objects, with those that it has from its map.
static inline const struct objects *grid_objects(const struct grid *grid) {
    return grid->objects ? grid->objects : tiles_objects(grid->base);
}

// Of a grid without objects: whether a search could tell it from its map.
static inline bool grid_is_edited(const struct grid *grid) {
    return grid->patch_count || !passages_are_same(grid->passages, tiles_passages(grid->base));
}
