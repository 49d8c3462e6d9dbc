// How the tiles of a grid map look.
#pragma once

#include "client/cli/draw/picture.h"

// For picture_fill(), with a `struct tiles` as the map.
struct cell ground_of_tiles(const void *tiles, struct point at);

// `obstacle` is an enum obstacle. A game's own terrain gets a colour that follows from its name.
struct cell ground_look(const char *terrain, int obstacle);
