#include "client/cli/local_map.h"

#include "common/grid/composite.h"
#include "common/grid/transfer.h"
#include "service/settings/config.h"

bool local_map_read(const struct source *source, const struct settings *settings,
                    struct named_map *map, struct saved_world *world, struct problem *problem) {
    struct map_options options = config_map_options(settings);
    options.level = source->level;
    options.blocked_layer = source->blocked_layer;
    if (!check_is_no_world_file(source->map, problem) ||
        !map_file_read_one(source->map, &options, map, problem) ||
        (source->world && !world_file_read(source->world, world, problem)))
        return false;
    if (!source->world || saved_world_check_map(world, tiles_hash(&map->tiles), problem))
        return true;
    problem_locate(problem, "%s", source->world);
    return false;
}

bool local_map_overlay(struct tiles *tiles, const struct saved_world *world,
                       struct problem *problem) {
    struct composite seen = {0};
    struct grid *grid = grid_transfer(&world->edits, &world->layout.terrains, tiles, problem);
    uint8_t *cells = grid ? malloc(tiles_count(tiles)) : NULL;
    bool is_laid = grid && (cells || FAIL_NO_MEMORY(problem)) &&
                   composite_begin(&seen, grid, NO_TEAM, ASPECT_TILES, NULL, NULL, NULL, problem) &&
                   composite_build(&seen, &(int64_t){INT64_MAX}, problem) == PROGRESS_DONE;
    if (is_laid) {
        grid_read(seen.tiles, tiles_local_bounds(tiles), cells, (size_t)tiles->bounds.width);
        memcpy(tiles->cells, cells, tiles_count(tiles));
    }
    free(cells);
    composite_clear(&seen);
    grid_release(grid);
    return is_laid;
}
