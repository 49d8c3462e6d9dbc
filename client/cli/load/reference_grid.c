#include "client/cli/load/reference_grid.h"

#include <string.h>

#include "client/cli/backend.h"

bool reference_grid_from_world(struct reference_grid *grid, const struct wend_world *world,
                               const struct wend_view *view, bool explosives,
                               struct problem *problem) {
    if (!world_copy_tiles(world, &grid->tiles, problem))
        return false;
    const struct wend_profile *profile = wend_view_profile(view);
    grid->rules = (struct rules){.size = profile->size,
                                 .moves = profile->moves,
                                 .explosives = explosives,
                                 .terrain_count = grid->tiles.terrains.count};
    for (size_t i = 0; i < profile->cost_count; i++) {
        const struct wend_cost *cost = &profile->costs[i];
        int terrain = terrain_find(&grid->tiles.terrains, cost->terrain, strlen(cost->terrain));
        if (terrain >= 0)
            grid->rules.costs[terrain] = (struct step_cost){cost->straight, cost->diagonal};
    }
    return true;
}

void reference_grid_free(struct reference_grid *grid) {
    tiles_free(&grid->tiles);
}

struct step_cost reference_grid_cost(const struct reference_grid *grid, struct point at) {
    struct step_cost sum = {0};
    for (int32_t down = 0; down < (int32_t)grid->rules.size; down++) {
        for (int32_t right = 0; right < (int32_t)grid->rules.size; right++) {
            struct point under = {at.x + right, at.y + down};
            if (!rect_contains(grid->tiles.bounds, under))
                return (struct step_cost){0};
            uint8_t tile = grid->tiles.cells[reference_grid_index(grid, under)];
            if (!rules_allow(&grid->rules, tile))
                return (struct step_cost){0};
            sum.straight += grid->rules.costs[tile_terrain(tile)].straight;
            sum.diagonal += grid->rules.costs[tile_terrain(tile)].diagonal;
        }
    }
    return sum;
}

uint32_t reference_grid_step(const struct reference_grid *grid, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    if (direction % 2 == 0)
        return reference_grid_cost(grid, to).straight;
    bool has_room = grid->rules.moves == 8 &&
                    reference_grid_cost(grid, (struct point){to.x, from.y}).straight &&
                    reference_grid_cost(grid, (struct point){from.x, to.y}).straight;
    return has_room ? reference_grid_cost(grid, to).diagonal : 0;
}
