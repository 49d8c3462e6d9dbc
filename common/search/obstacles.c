#include "common/search/obstacles.h"

static bool list_under(const struct graph *graph, struct point at, struct index_set *listed,
                       struct points *obstacles) {
    int32_t size = (int32_t)graph->rules->size;
    for (struct point tile = at; tile.y < at.y + size; tile.y++) {
        for (tile.x = at.x; tile.x < at.x + size; tile.x++) {
            if (tile_obstacle(graph_tile(graph, tile)) != OBSTACLE_BREAKABLE)
                continue;
            uint32_t number = index_set_add(listed, (uint64_t)tile.y << 16 | (uint64_t)tile.x);
            if (number == NOT_IN_SET ||
                (number == obstacles->count && !ARRAY_PUSH(obstacles, tile)))
                return false;
        }
    }
    return true;
}

// As soon as the footprint leaves a column or a row it overlaps the next. So between two crossings
// it covers the positions at the points of one square.
bool obstacles_along(const struct graph *graph, struct point from, struct point to,
                     struct index_set *listed, struct points *obstacles) {
    int32_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    struct point step = {sign_of(to.x - from.x), sign_of(to.y - from.y)};
    bool good = list_under(graph, from, listed, obstacles);
    for (struct point at = from; good && !point_equal(at, to);) {
        struct point next = {at.x + step.x, at.y + step.y};
        if (across && down)
            good = list_under(graph, (struct point){next.x, at.y}, listed, obstacles) &&
                   list_under(graph, (struct point){at.x, next.y}, listed, obstacles);
        good = good && list_under(graph, next, listed, obstacles);
        int32_t column_time = abs(next.x - from.x) * down, row_time = abs(next.y - from.y) * across;
        at.x = column_time <= row_time ? next.x : at.x;
        at.y = row_time <= column_time ? next.y : at.y;
    }
    return good;
}
