#include "common/search/obstacles.h"

static bool list_under(const struct board *board, struct point at, struct nodes *listed,
                       struct points *obstacles) {
    int32_t size = (int32_t)board->rules->size;
    for (struct point tile = at; tile.y < at.y + size; tile.y++) {
        for (tile.x = at.x; tile.x < at.x + size; tile.x++) {
            if (tile_obstacle(board_tile(board, tile)) != OBSTACLE_BREAKABLE ||
                nodes_find(listed, tile) < listed->count)
                continue;
            nodes_add(listed, tile);
            if (!ARRAY_PUSH(obstacles, tile))
                return false;
        }
    }
    return true;
}

// As soon as the footprint leaves a column or a row it overlaps the next. So between two crossings
// it covers the positions at the corners of one square.
bool obstacles_along(const struct board *board, struct point from, struct point to,
                     struct nodes *listed, struct points *obstacles) {
    int32_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    struct point step = {sign_of(to.x - from.x), sign_of(to.y - from.y)};
    bool good = list_under(board, from, listed, obstacles);
    for (struct point at = from; good && !point_equal(at, to);) {
        struct point next = {at.x + step.x, at.y + step.y};
        if (across && down)
            good = list_under(board, (struct point){next.x, at.y}, listed, obstacles) &&
                   list_under(board, (struct point){at.x, next.y}, listed, obstacles);
        good = good && list_under(board, next, listed, obstacles);
        int32_t column_time = abs(next.x - from.x) * down, row_time = abs(next.y - from.y) * across;
        at.x = column_time <= row_time ? next.x : at.x;
        at.y = row_time <= column_time ? next.y : at.y;
    }
    return good;
}
