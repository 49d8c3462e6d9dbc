// The tiles and the objects of a grid world's local copy, and the names of its terrains.
#pragma once

#include <wend/wend.h>

// The name of a terrain of the world's map, which lasts as long as the world. NULL when memory is
// short.
const char *world_terrain_name(struct wend_world *world, int terrain);

// The world has a new map, whose terrains may have other numbers.
void world_terrains_outdate(struct wend_world *world);

void world_terrains_free(struct wend_world *world);
