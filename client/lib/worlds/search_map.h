// A map as the solver needs it, made on the first local search: the layers and tables of its image,
// and a cache for those that searches earn. Any thread may search on one.
#pragma once

#include "common/map/map.h"

// The most that the tables of a map and of all its worlds take.
enum { LOCAL_TABLE_BYTES = 64 << 20 };

// All zero is closed.
struct search_map {
    struct table_cache *tables;
    struct map *map;
};

// The arguments are as for map_borrow(), but it goes without an image whose tables are damaged. It
// fails only when memory is short.
bool search_map_open(struct search_map *self, const struct tiles *tiles, struct image image,
                     struct problem *problem);

// After every world over it has been released.
void search_map_close(struct search_map *self);
