// Draws the links and fences of a world, as a query's team sees them.
#pragma once

#include <wend/wend.h>

#include "client/cli/draw/picture.h"

// The picture's options need `has_walls` for those.
bool world_shows_fences(const struct wend_world *world, const struct wend_query *query);

// After the picture's cells have been filled.
void draw_passages(struct picture *picture, const struct wend_world *world,
                   const struct wend_query *query);
