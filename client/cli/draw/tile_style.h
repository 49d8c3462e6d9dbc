// How the tiles of a grid map look.
#pragma once

#include "client/cli/draw/picture.h"

// For picture_fill(), with a `struct tiles` as the map.
struct cell style_of_map_tile(const void *tiles, struct point at);

// `obstacle` is an enum obstacle. A game's own terrain gets a colour that follows from its name.
struct cell tile_style(const char *terrain, int obstacle);
