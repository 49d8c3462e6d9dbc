#include "client/lib/worlds/local_search.h"

static struct world *first_version(struct local_search *search, struct shared_map *shared,
                                   const struct tiles *tiles, struct problem *problem) {
    if (!shared && !search->own_map.map)
        search_map_open(&search->own_map, tiles, (struct image){0}, problem);
    struct map *map = shared ? shared_map_for_search(shared, problem) : search->own_map.map;
    return map ? world_new(map, NULL, problem) : NULL;
}

struct world *local_search_version(struct local_search *search, const struct client_world *world,
                                   struct problem *problem) {
    struct grid *grid = client_world_content(world, &GRID_WORLD, problem);
    if (grid && !search->version)
        search->version = first_version(search, world->map.fetch.map, grid->base, problem);
    if (!grid || !search->version)
        return NULL;
    if (world_grid(search->version) != grid) {
        struct world *next = world_with_grid(search->version, grid, problem);
        if (!next)
            return NULL;
        world_release(search->version);
        search->version = next;
    }
    return search->version;
}

void local_search_free(struct local_search *search) {
    world_release(search->version);
    search_map_close(&search->own_map);
    search->version = NULL;
}
