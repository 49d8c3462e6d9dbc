// One version of a game instance's world: a map and the edits over it. A version never changes,
// so a query keeps the one that it was asked on while later edits make new ones. Any thread may
// call these. A query on a bare map runs on a world with no edits.
#pragma once

#include "common/grid/grid.h"
#include "common/map/map.h"

struct landmarks;
struct lens;
struct view;
struct world;

// Retains the map. The edits of this version and its successors, and what search derives from
// them, count against `quota`, which may be NULL.
struct world *world_new(struct map *map, struct quota *quota, struct problem *problem);
struct world *world_retain(struct world *world);
void world_release(struct world *world);

// The next version, or NULL if grid_edit() refuses the edits. `world` stays as it is.
struct world *world_edit(const struct world *world, const struct edit *edits, size_t count,
                         struct problem *problem);

struct map *world_map(const struct world *world);
struct grid *world_grid(const struct world *world);

// The versions of a world share the latest view through each of a few lenses, to derive the next
// from. This gives the caller a reference to one, of whichever version, or NULL.
struct view *world_recall_view(const struct world *world, const struct lens *lens,
                               const struct landmarks *landmarks);
void world_remember_view(const struct world *world, struct view *view);
