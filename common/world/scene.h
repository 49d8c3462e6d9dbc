// Sets up the board for a query: the map's layer for its profile, the world's view over that, and
// the rectangles that this query alone avoids. On an unedited, indexed map that takes no lock and
// writes no shared memory.
#pragma once

#include "common/jumps/jump_table.h"
#include "common/world/view.h"
#include "common/world/world.h"

struct gates {
    size_t count;
    const struct beacon *items[MAX_GATES];
};

// All zero is idle. It keeps its tables from one query to the next.
struct scene {
    // Once it is prepared:
    struct board board;
    const struct landmarks *landmarks; // NULL if there are none that hold
    struct gates gates;
    const struct jump_table *jump_table; // NULL if the map has none

    struct quota *layer_quota; // the caller's to set: pays for a layer that has to be built

    struct world *world;
    struct rules rules;
    const struct rect *avoid; // those that are not yet in `avoiding`
    size_t avoid_count;
    int32_t avoid_rows; // of the first, that are
    uint32_t phase;
    struct layer *layer;       // borrowed from the index, the view or `built_layer`
    struct layer *built_layer; // for a profile that isn't indexed
    struct view *view;
    struct grid *avoiding;
    struct view_builder builder;

    // An edited board's tables, by chunk. Between queries every patch is NULL.
    struct {
        ARRAY_OF(const struct chunk *);
    } chunks;
    struct {
        ARRAY_OF(const struct patch *);
    } patches;
};

// `avoid` is in map coordinates and on the map. It and the world outlive scene_end().
bool scene_begin(struct scene *scene, struct world *world, const struct profile *profile,
                 bool explosives, const struct rect *avoid, size_t avoid_count,
                 struct problem *problem);
enum progress scene_prepare(struct scene *scene, int64_t *budget, struct problem *problem);
void scene_end(struct scene *scene);

// Frees the tables of an idle scene.
void scene_trim(struct scene *scene);
