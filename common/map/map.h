// A compiled map, open for searching. Any thread may call these.
#pragma once

#include "common/map/compile.h"

struct map;
struct table_cache;

// Checks the image's checksum, reading every page of it, and that its parts lie inside it. What the
// tables say is then trusted, so an image must come from compile_map() or from a file that nobody
// else could have written. It is any mapping made with mmap(), and belongs to the map from here on,
// which unmaps it, also on failure.
//
// Whatever else search derives from the map and its worlds is kept in `cache`, which outlives them.
struct map *map_open(struct image image, struct table_cache *cache, struct problem *problem);

// For libwend: a map over tiles that have been checked, and whose cells and passages outlive it. So
// does `image`, which is the one that they were read from, or else is empty. It is checked and
// trusted as above. Such a map has no map_content() or map_key().
struct map *map_borrow(const struct tiles *tiles, struct image image, struct table_cache *cache,
                       struct problem *problem);

struct map *map_retain(struct map *map);
void map_release(struct map *map);

const struct tiles *map_tiles(const struct map *map);
struct hash map_content(const struct map *map); // tiles_hash()
struct hash map_key(const struct map *map);     // compile_key()
size_t map_image_size(const struct map *map);
