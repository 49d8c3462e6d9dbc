#include "common/world/world.h"

#include <pthread.h>
#include <string.h>

#include "common/world/view.h"

enum { REMEMBERED_VIEWS = 12 };

// What all versions of a world share.
struct lineage {
    refcount owners;
    struct map *map;
    pthread_mutex_t lock;                 // guards `views`
    struct view *views[REMEMBERED_VIEWS]; // the most recently built first; NULL after the last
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
    pthread_mutex_init(&lineage->lock, NULL);
    return world;
}

struct world *world_edit(const struct world *world, const struct edit *edits, size_t count,
                         struct problem *problem) {
    return new_version(world->lineage, grid_edit(world->grid, edits, count, problem), problem);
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
    for (int i = 0; i < REMEMBERED_VIEWS; i++)
        view_release(lineage->views[i]);
    pthread_mutex_destroy(&lineage->lock);
    map_release(lineage->map);
    quota_free(lineage);
}

struct map *world_map(const struct world *world) {
    return world->lineage->map;
}

struct grid *world_grid(const struct world *world) {
    return world->grid;
}

static bool looks_through(const struct view *view, const struct lens *lens,
                          const struct landmarks *landmarks) {
    return view && view->landmarks == landmarks &&
           memcmp(&view->layer->lens, lens, sizeof *lens) == 0;
}

struct view *world_recall_view(const struct world *world, const struct lens *lens,
                               const struct landmarks *landmarks) {
    struct lineage *lineage = world->lineage;
    struct view *view = NULL;
    pthread_mutex_lock(&lineage->lock);
    for (int i = 0; i < REMEMBERED_VIEWS && !view; i++)
        if (looks_through(lineage->views[i], lens, landmarks))
            view = view_retain(lineage->views[i]);
    pthread_mutex_unlock(&lineage->lock);
    return view;
}

void world_remember_view(const struct world *world, struct view *view) {
    struct lineage *lineage = world->lineage;
    pthread_mutex_lock(&lineage->lock);
    int place = 0;
    while (place < REMEMBERED_VIEWS - 1 &&
           !looks_through(lineage->views[place], &view->layer->lens, view->landmarks))
        place++;
    struct view *replaced = lineage->views[place];
    for (; place > 0; place--)
        lineage->views[place] = lineage->views[place - 1];
    lineage->views[0] = view_retain(view);
    pthread_mutex_unlock(&lineage->lock);
    view_release(replaced);
}
