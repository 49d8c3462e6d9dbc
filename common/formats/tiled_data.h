// Decodes the tile ids of a Tiled layer. Nothing unpacks past the size that the layer declares.
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/base/problem.h"

// The top three bits of an id are an enum flips. The fourth turns hexagons alone.
enum { TILE_ID_MASK = 0x0FFFFFFF, TILE_FLIPS_SHIFT = 29 };

// The `count` tile ids of a layer or a chunk of it, with their flips. The caller frees them.
uint32_t *tiled_decode(const json_t *layer, const json_t *chunk, size_t count,
                       struct problem *problem);
