// One version of a grid as one kind of unit sees it: its chunks and its regions. Once built it
// never changes, and what it says depends on its own tiles and passages alone.
//
// A map's layer lies in the map's image, or is built on first use. A world's is derived from that
// or from another version's, and shares the chunks that the edits between them left alone.
#pragma once

#include "common/cache/image_part.h"
#include "common/cache/table_cache.h"
#include "common/graph/region_graph.h"
#include "common/graph/regions.h"
#include "common/grid/grid_diff.h"

// What is left to do.
struct layer_builder {
    struct layer *parent;  // that it is derived from, or NULL
    struct layer *sibling; // another team's, or NULL
    struct places blocked; // positions, besides those that the tiles block
    struct grid_diff diff;
    struct fence_diff fence_diff;
    struct {
        ARRAY_OF(uint32_t);
    } stale; // the chunks to build
    uint32_t phase, next;
    atomic_flag is_taken;
};

struct layer {
    struct cache_entry entry;
    struct layer_key key;
    struct grid *grid;
    atomic_bool is_built;
    bool is_in_image;

    const uint32_t *regions;
    struct region_graph *region_graph;            // NULL if there is no link and no one-way step
    const struct patch **patches;                 // by chunk; NULL if the grid has none
    uint64_t terrains;                            // a bit for each that occurs
    int64_t open_count, corner_count, face_count; // the sums of its chunks'
    int64_t one_way_count, fenced_pages;          // likewise

    // Chunks and regions that are the same as this layer's are borrowed from it. NULL for a map's.
    struct layer *lender;
    struct quota *quota;
    struct layer_builder builder;
    struct tile_census census;
    uint32_t chunk_count;
    const struct chunk *chunks[];
};

// These three make a layer for layer_build() to fill, which counts against `quota`. They retain the
// grid and the parent, which is built.

// `bare` has no edits, and `census` is that of its tiles.
struct layer *layer_new(struct grid *bare, const struct tile_census *census,
                        const struct layer_key *key, struct quota *quota, struct problem *problem);

// `key` is the parent's, or one that gives the parent's tiles the same chunks. It shares with
// `sibling`, which is built or NULL, the chunks that come out the same. The grid has no objects.
struct layer *layer_derive(struct layer *parent, struct layer *sibling, struct grid *grid,
                           const struct layer_key *key, struct quota *quota,
                           struct problem *problem);

// The parent with more positions blocked. The list outlives the building.
struct layer *layer_block(struct layer *parent, struct places blocked, struct quota *quota,
                          struct problem *problem);

// Any thread may call this. They take turns, and each goes on where the last stopped, also after a
// failure. One that finds another at work pauses.
enum progress layer_build(struct layer *layer, int64_t *budget, struct problem *problem);

struct layer *layer_retain(struct layer *layer);
void layer_release(struct layer *layer);

// Returns the offset of a map's layer, by which layer_open() finds it. The image outlives that.
uint64_t layer_write(const struct layer *layer, struct image_writer *writer);
struct layer *layer_open(struct image image, uint64_t offset, struct grid *bare,
                         const struct tile_census *census, const struct layer_key *key);
