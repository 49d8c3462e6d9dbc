#include "client/cli/load/board.h"

#include <string.h>

#include "client/cli/session.h"

bool board_from_world(struct board *board, const struct wend_world *world,
                      const struct wend_view *view, bool explosives, struct problem *problem) {
    if (!world_copy_tiles(world, &board->tiles, problem))
        return false;
    const struct wend_profile *profile = wend_view_profile(view);
    board->rules = (struct rules){.size = profile->size,
                                  .moves = profile->moves,
                                  .explosives = explosives,
                                  .terrain_count = board->tiles.terrains.count};
    for (size_t i = 0; i < profile->cost_count; i++) {
        const struct wend_cost *cost = &profile->costs[i];
        int terrain = terrain_find(&board->tiles.terrains, cost->terrain, strlen(cost->terrain));
        if (terrain >= 0)
            board->rules.costs[terrain] = (struct step_cost){cost->straight, cost->diagonal};
    }
    return true;
}

void board_free(struct board *board) {
    tiles_free(&board->tiles);
}

struct step_cost board_cost(const struct board *board, struct point at) {
    struct step_cost sum = {0};
    for (int32_t down = 0; down < (int32_t)board->rules.size; down++) {
        for (int32_t right = 0; right < (int32_t)board->rules.size; right++) {
            struct point under = {at.x + right, at.y + down};
            if (!rect_contains(board->tiles.bounds, under))
                return (struct step_cost){0};
            uint8_t tile = board->tiles.cells[board_index(board, under)];
            if (!rules_allow(&board->rules, tile))
                return (struct step_cost){0};
            sum.straight += board->rules.costs[tile_terrain(tile)].straight;
            sum.diagonal += board->rules.costs[tile_terrain(tile)].diagonal;
        }
    }
    return sum;
}

uint32_t board_step(const struct board *board, struct point from, int direction) {
    struct point to = point_along(from, direction, 1);
    if (direction % 2 == 0)
        return board_cost(board, to).straight;
    bool has_room = board->rules.moves == 8 &&
                    board_cost(board, (struct point){to.x, from.y}).straight &&
                    board_cost(board, (struct point){from.x, to.y}).straight;
    return has_room ? board_cost(board, to).diagonal : 0;
}
