// A whole map through one lens: its chunks and its regions. A layer lies in the map's image if its
// profile is indexed, and is otherwise built on first use. Once built it never changes.
#pragma once

#include "common/layer/regions.h"

struct layer {
    refcount owners;
    struct lens lens;
    const struct tiles *base; // outlives the layer
    const uint32_t *regions;

    // While it is built on the heap:
    struct grid *grid; // with no edits; NULL if the layer lies in an image
    uint32_t chunks_built, chunks_linked;
    atomic_bool built;
    atomic_flag building;

    const struct chunk *chunks[];
};

// For layer_build() to fill. It counts against `quota`, which may be NULL.
struct layer *layer_new(const struct tiles *base, const struct lens *lens, struct quota *quota,
                        struct problem *problem);

// For the caller to point at chunks and regions that outlive it.
struct layer *layer_new_borrowed(const struct tiles *base, const struct lens *lens,
                                 struct problem *problem);

struct layer *layer_retain(struct layer *layer);
void layer_release(struct layer *layer);

// Any thread may call this. They take turns, and each goes on where the last stopped, also after a
// failure. One that finds another at work pauses.
enum progress layer_build(struct layer *layer, int64_t *budget, struct problem *problem);

struct chunk_source layer_source(const struct layer *layer);
