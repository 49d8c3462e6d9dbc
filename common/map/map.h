// A compiled map, open for searching. Any thread may call these.
#pragma once

#include "common/base/quota.h"
#include "common/map/compile.h"

struct layer_pool;
struct map;

// Checks the image's checksum and structure, reading every page of it. The image is any mapping
// made with mmap(). It belongs to the map from here on, which unmaps it, also on failure.
//
// Profiles that the image has no tables for get their regions on first use. The maps that share
// `layers`, which may be NULL and outlives them, give up unused ones to make room for new ones.
struct map *map_open(struct image image, struct layer_pool *layers, struct problem *problem);
struct map *map_retain(struct map *map);
void map_release(struct map *map);

const struct tiles *map_tiles(const struct map *map);
struct hash map_content(const struct map *map); // tiles_hash()
struct hash map_key(const struct map *map);     // compile_key()
size_t map_image_size(const struct map *map);
