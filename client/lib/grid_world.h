// Worlds over a map of terrain. Their snapshots are grids.
#pragma once

#include "client/lib/world.h"

struct grid_world {
    struct wend_world world;
    struct tiles *tiles; // an offline world's own
    struct wend_view *views;
};

extern const struct world_kind GRID_WORLD;

// Frees a view and those that follow it.
void views_free(struct wend_view *views);
