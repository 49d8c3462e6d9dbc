// One version of a game instance's world: a map, and the edits and objects over it. A version never
// changes, so a query keeps the one that it was asked on while later edits make new ones. Any
// thread may call these. A query on a bare map runs on a world with no edits.
#pragma once

#include "common/cache/table_cache.h"
#include "common/grid/grid.h"
#include "common/map/map.h"

struct world;

// Retains the map. The edits of this version and its successors count
// against `quota`, which may be NULL.
struct world *world_new(struct map *map, struct quota *quota, struct problem *problem);
struct world *world_retain(struct world *world);
void world_release(struct world *world);

// The next version, or NULL if grid_edit() refuses the edits. `world` stays as it is.
struct world *world_edit(const struct world *world, const struct edit *edits, size_t count,
                         struct problem *problem);

// For libwend, which makes its grids itself: the version that has this one, which it retains. The
// grid's base has the same tiles and passages as the world's map.
struct world *world_with_grid(const struct world *world, struct grid *grid,
                              struct problem *problem);

struct map *world_map(const struct world *world);
struct grid *world_grid(const struct world *world);

// What search has derived from some of the world's versions. They all share it.
struct cache_set *world_cache_set(const struct world *world, enum cache_kind kind);
