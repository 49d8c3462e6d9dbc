#include "common/world/world.h"

#include "common/map/derived.h"
#include "common/world/cached_composite.h"

// What all versions of a world share.
struct lineage {
    refcount owners;
    struct map *map;
    struct cache_set sets[CACHE_KIND_COUNT];
};

struct world {
    refcount owners;
    struct lineage *lineage;
    struct grid *grid;
};

// Takes over the grid, which is NULL if making it failed.
static struct world *new_version(struct lineage *lineage, struct grid *grid,
                                 struct problem *problem) {
    struct world *world = grid ? quota_alloc(grid->quota, sizeof *world, problem) : NULL;
    if (!world) {
        grid_release(grid);
        return NULL;
    }
    refcount_retain(&lineage->owners);
    *world = (struct world){.owners = 1, .lineage = lineage, .grid = grid};
    return world;
}

struct world *world_new(struct map *map, struct quota *quota, struct problem *problem) {
    struct lineage *lineage = quota_alloc(quota, sizeof *lineage, problem);
    if (!lineage)
        return NULL;
    struct world *world = new_version(lineage, grid_new(map_tiles(map), quota, problem), problem);
    if (!world) {
        quota_free(lineage);
        return NULL;
    }
    lineage->map = map_retain(map);
    for (enum cache_kind kind = 0; kind < CACHE_KIND_COUNT; kind++)
        cache_set_init(&lineage->sets[kind], map_derived(map)->layers.cache, kind);
    return world;
}

static struct world *next_version(const struct world *world, struct grid *grid,
                                  struct problem *problem) {
    if (grid)
        cached_composites_drop_outdated(world_cache_set(world, CACHE_LAYERS), world->grid->objects,
                                        grid->objects);
    return new_version(world->lineage, grid, problem);
}

struct world *world_edit(const struct world *world, const struct edit *edits, size_t count,
                         struct problem *problem) {
    return next_version(world, grid_edit(world->grid, edits, count, problem), problem);
}

struct world *world_with_grid(const struct world *world, struct grid *grid,
                              struct problem *problem) {
    return next_version(world, grid_retain(grid), problem);
}

struct world *world_retain(struct world *world) {
    refcount_retain(&world->owners);
    return world;
}

void world_release(struct world *world) {
    if (!world || !refcount_release(&world->owners))
        return;
    struct lineage *lineage = world->lineage;
    grid_release(world->grid);
    quota_free(world);
    if (!refcount_release(&lineage->owners))
        return;
    for (enum cache_kind kind = 0; kind < CACHE_KIND_COUNT; kind++)
        cache_set_destroy(&lineage->sets[kind]);
    map_release(lineage->map);
    quota_free(lineage);
}

struct map *world_map(const struct world *world) {
    return world->lineage->map;
}

struct grid *world_grid(const struct world *world) {
    return world->grid;
}

struct cache_set *world_cache_set(const struct world *world, enum cache_kind kind) {
    return &world->lineage->sets[kind];
}
