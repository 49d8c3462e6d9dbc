// A composite as an entry among its world's layers. The world keeps one for each aspect and each
// representative team: that of the version which was last asked about.
#pragma once

#include "common/cache/table_cache.h"
#include "common/grid/composite.h"

struct composite_key {
    uint64_t aspect;
    team_set team; // last, so that teams are siblings in a cache set
};

struct cached_composite {
    struct cache_entry entry;
    struct composite_key key;
    struct composite composite;
    atomic_bool is_built;
    atomic_flag is_taken;
};

// As composite_begin(). `earlier` and `sibling` are built or NULL.
struct cached_composite *cached_composite_new(struct grid *source, struct composite_key key,
                                              const struct cached_composite *earlier,
                                              const struct cached_composite *sibling,
                                              struct quota *quota, struct problem *problem);
void cached_composite_release(struct cached_composite *cached);

// Any thread may call this. They take turns, as in layer_build().
enum progress cached_composite_build(struct cached_composite *cached, int64_t *budget,
                                     struct problem *problem);

// Whether it holds for that version of its world.
static inline bool cached_composite_fits(const struct cached_composite *cached,
                                         const struct grid *grid) {
    const struct grid *source = cached->composite.source;
    return cached->key.aspect == ASPECT_COSTS ? source->objects == grid->objects : source == grid;
}

// A composite keeps the objects that it was made from, which count against the world's quota. So
// those of teams that have stopped asking are dropped, about when catching up would no longer be
// much quicker than starting afresh. Call this as a world goes from one version to the next.
void cached_composites_drop_outdated(struct cache_set *set, const struct objects *before,
                                     const struct objects *after);
