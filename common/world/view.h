// A grid through one lens: the chunks in which it differs from the map's layer, its regions and its
// gates. A view never changes. It is derived from any other of the same lens, in a time that
// follows the difference between their grids, and what it says depends on its own grid alone.
#pragma once

#include "common/world/gate.h"

struct view_chunk {
    refcount owners;
    uint32_t index;
    size_t gate_count;
    const struct beacon *gates; // in the same allocation, after the labels
    struct chunk chunk;         // last, since its labels follow
};

struct view_regions {
    refcount owners;
    uint32_t table[];
};

struct view {
    refcount owners;
    struct layer *layer;
    const struct landmarks *landmarks; // NULL if the profile isn't indexed
    struct grid *grid;                 // whose quota the view counts against
    struct view_regions *regions;      // NULL while the layer's hold
    uint32_t chunk_count;
    struct view_chunk *chunks[]; // by ascending index
};

struct view *view_retain(struct view *view);
void view_release(struct view *view);

// All zero is idle.
struct view_builder {
    struct view *before, *view;
    struct grid *grid;
    struct {
        ARRAY_OF(uint32_t);
    } stale; // the chunks to build again
    uint32_t phase;
    uint32_t next_before, next; // places in the lists that a phase goes through
};

// A view of a grid with no edits, to derive others from.
struct view *view_of_layer(struct layer *layer, const struct landmarks *landmarks,
                           struct problem *problem);

// Retains both.
void view_builder_begin(struct view_builder *builder, struct view *before, struct grid *grid);

// When it is done, the caller retains `builder->view`.
enum progress view_builder_run(struct view_builder *builder, int64_t *budget,
                               struct problem *problem);
void view_builder_end(struct view_builder *builder);
