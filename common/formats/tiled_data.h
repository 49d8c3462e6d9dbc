// Decodes the tile ids of a Tiled layer. Nothing unpacks past the size that the layer declares.
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/base/problem.h"

enum { TILE_ID_MASK = 0x0FFFFFFF }; // the top four bits flip and turn the tile

// The `count` tile ids of a layer or a chunk of it, without their flips. The caller frees them.
uint32_t *tiled_decode(const json_t *layer, const json_t *chunk, size_t count,
                       struct problem *problem);
