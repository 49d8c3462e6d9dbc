// The steps that fences stop, for one team. Like a grid they never change, and share with their
// other versions the chunks that are the same. Coordinates are local.
//
// A step crosses the edge between two tiles. An edge is named by the tile west or north of it.
#pragma once

#include "common/grid/grid.h"

// Of one chunk: by a step's direction / 2, a word for each row and a bit for each edge.
struct fence_bits {
    uint64_t stopped[4][CHUNK_SIDE];
};

struct fence_patch {
    refcount owners;
    struct fence_bits bits;
};

struct fences {
    refcount owners;
    uint32_t chunk_count, chunks_across;
    struct fence_patch *patches[]; // by chunk; NULL where there is no fence
};

// The edge that a straight step crosses.
static inline struct point edge_of_step(struct point from, int direction) {
    return direction == WEST || direction == NORTH ? point_along(from, direction, 1) : from;
}

// The edges that a fence lies on, as far as they are within `map`, and counted from its top left.
// They may be none.
struct rect fence_edges(const struct fence *fence, struct rect map);

// Adds a fence to the bits of the chunk that starts at `origin`. `edges` are some of its own.
void fence_bits_add(struct fence_bits *bits, struct point origin, const struct fence *fence,
                    struct rect edges);

// A copy of `before`, which may be NULL, for fences_replace() to change until it is shared.
struct fences *fences_draft(const struct fences *before, const struct tiles *base,
                            struct quota *quota, struct problem *problem);

// Gives a chunk these bits. It shares the patch of `like`, which may be NULL, if that has the same.
bool fences_replace(struct fences *draft, uint32_t chunk, const struct fence_bits *bits,
                    const struct fences *like, struct quota *quota, struct problem *problem);

// All of these accept NULL, which has no fence.
struct fences *fences_retain(struct fences *fences);
void fences_release(struct fences *fences);
bool fences_share_all(const struct fences *a, const struct fences *b);

// NULL if the chunk has no fence.
static inline const struct fence_bits *fences_in_chunk(const struct fences *fences,
                                                       uint32_t chunk) {
    return fences && fences->patches[chunk] ? &fences->patches[chunk]->bits : NULL;
}

// Whether they stop any straight step, in the line's own directions, between two positions that it
// slides over. For a single step, that is whether they stop it. Both ends are on the map.
bool fences_stop_line(const struct fences *fences, uint32_t size, struct point from,
                      struct point to);

// Goes through the differences between two versions, by chunks.
struct fence_diff {
    const struct fences *before, *after; // borrowed
    uint32_t chunk;
};

// Gives the rectangles round the next chunk's tiles between which a step was stopped, and round
// those between which one was freed. Both may be empty. False after the last.
bool fence_diff_next(struct fence_diff *diff, struct rect *stopped, struct rect *freed);
