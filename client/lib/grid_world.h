// Worlds over a map of terrain. Their snapshots are grids.
#pragma once

#include "client/lib/shared_map.h"
#include "client/lib/world.h"

struct grid_world {
    struct wend_world world;
    struct shared_map *map; // its tiles, or the part of them that has come
    int32_t first_row;      // of the piece that it awaits
    struct tiles *tiles;    // an offline world's own, in place of `map`
    struct wend_view *views;
};

// NULL before the world is loaded, and for NULL or a world of another kind.
const struct grid *current_grid(const struct wend_world *world);

// Frees a view and those that follow it.
void views_free(struct wend_view *views);
