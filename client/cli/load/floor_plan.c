#include "client/cli/load/floor_plan.h"

#include <string.h>

#include "client/cli/backend.h"

bool floor_plan_from_world(struct floor_plan *floor_plan, const struct wend_world *world,
                           const struct wend_view *view, bool explosives, struct problem *problem) {
    if (!world_copy_tiles(world, &floor_plan->tiles, problem))
        return false;
    const struct wend_profile *profile = wend_view_profile(view);
    floor_plan->rules = (struct rules){.size = profile->size,
                                       .moves = profile->moves,
                                       .explosives = explosives,
                                       .terrain_count = floor_plan->tiles.terrains.count};
    for (size_t i = 0; i < profile->cost_count; i++) {
        const struct wend_cost *cost = &profile->costs[i];
        int terrain =
            terrain_find(&floor_plan->tiles.terrains, cost->terrain, strlen(cost->terrain));
        if (terrain >= 0)
            floor_plan->rules.costs[terrain] = (struct step_cost){cost->straight, cost->diagonal};
    }
    return true;
}

void floor_plan_free(struct floor_plan *floor_plan) {
    tiles_free(&floor_plan->tiles);
}

struct step_cost floor_plan_cost(const struct floor_plan *floor_plan, struct point at) {
    struct step_cost sum = {0};
    for (int32_t down = 0; down < (int32_t)floor_plan->rules.size; down++) {
        for (int32_t right = 0; right < (int32_t)floor_plan->rules.size; right++) {
            struct point under = {at.x + right, at.y + down};
            if (!rect_contains(floor_plan->tiles.bounds, under))
                return (struct step_cost){0};
            uint8_t tile = floor_plan->tiles.cells[floor_plan_index(floor_plan, under)];
            if (!rules_allow(&floor_plan->rules, tile))
                return (struct step_cost){0};
            sum.straight += floor_plan->rules.costs[tile_terrain(tile)].straight;
            sum.diagonal += floor_plan->rules.costs[tile_terrain(tile)].diagonal;
        }
    }
    return sum;
}

uint32_t floor_plan_step(const struct floor_plan *floor_plan, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    if (direction % 2 == 0)
        return floor_plan_cost(floor_plan, to).straight;
    bool has_room = floor_plan->rules.moves == 8 &&
                    floor_plan_cost(floor_plan, (struct point){to.x, from.y}).straight &&
                    floor_plan_cost(floor_plan, (struct point){from.x, to.y}).straight;
    return has_room ? floor_plan_cost(floor_plan, to).diagonal : 0;
}
