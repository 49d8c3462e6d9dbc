// Lays a world's differences over a map, which need not be the one that they were made on.
#pragma once

#include "common/grid/grid.h"

// The grid that such edits make of `base`, however many they are. They number their terrains by
// `terrains`, and have passed edit_check() for their own map. What they paint off this one is left
// out, and so is a link with an end off it. NULL if it lacks a terrain that they need.
struct grid *grid_transfer(const struct edits *edits, const struct terrain_table *terrains,
                           const struct tiles *base, struct problem *problem);
