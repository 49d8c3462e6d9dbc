#include "client/lib/worlds/search_map.h"

#include "common/cache/table_cache.h"

bool search_map_open(struct search_map *self, const struct tiles *tiles, struct image image,
                     struct problem *problem) {
    if (!(self->tables = table_cache_new(LOCAL_TABLE_BYTES)))
        return FAIL_NO_MEMORY(problem);
    self->map = map_borrow(tiles, image, self->tables, problem);
    if (!self->map && image.bytes)
        self->map = map_borrow(tiles, (struct image){0}, self->tables, problem);
    if (!self->map)
        search_map_close(self);
    return self->map != NULL;
}

void search_map_close(struct search_map *self) {
    map_release(self->map);
    table_cache_free(self->tables);
    *self = (struct search_map){0};
}
