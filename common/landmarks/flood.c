#include "common/landmarks/flood.h"

#include <string.h>

#include "common/base/bucket_queue.h"

enum { WATCH_EVERY = 1 << 16 }; // positions

bool flood_map_init(struct flood_map *map, const struct board *board) {
    *map = (struct flood_map){board->width, board->height, .cheapest = board->cheapest};
    map->moves = calloc(flood_map_size(map), sizeof *map->moves);
    if (!board->uniform)
        map->costs = calloc(flood_map_size(map), sizeof *map->costs);
    if (!map->moves || (!board->uniform && !map->costs))
        return false;
    size_t index = 0;
    for (struct point at = {0, 0}; at.y < board->height; at.y++) {
        for (at.x = 0; at.x < board->width; at.x++, index++) {
            if (!board_is_open(board, at))
                continue;
            map->moves[index] = (uint8_t)board_moves(board, at);
            if (map->costs)
                map->costs[index] = board_cost(board, at);
        }
    }
    return true;
}

void flood_map_free(struct flood_map *map) {
    free(map->moves);
    free(map->costs);
    *map = (struct flood_map){0};
}

// Dijkstra's algorithm, with keys made coarse. No step is shorter than a bucket is wide, so the
// positions in one bucket can't improve each other, and their order doesn't matter.
bool flood(const struct flood_map *map, const struct flood_sources *sources, uint32_t *distances,
           uint32_t *nearest, const struct flood_watch *watch) {
    struct bucket_queue queue = {0};
    int shift = highest_bit(MIN(map->cheapest.straight, map->cheapest.diagonal));
    memset(distances, 0xFF, flood_map_size(map) * sizeof *distances);
    for (uint32_t i = 0; i < sources->count; i++) {
        distances[sources->items[i]] = 0;
        if (nearest)
            nearest[sources->items[i]] = i;
        bucket_queue_push(&queue, 0, sources->items[i]);
    }
    bool proceed = true;
    for (uint32_t from, settled = 0; proceed && bucket_queue_pop(&queue, &from);) {
        uint32_t here = distances[from];
        if (here >> shift != queue.floor)
            continue; // it was found again, nearer
        unsigned moves = map->moves[from];
#pragma GCC unroll 8
        for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
            if (!has_bit(moves, direction))
                continue;
            uint32_t to = flood_neighbour(map, from, direction), before = distances[to];
            uint64_t distance = (uint64_t)here + flood_step(map, from, to, direction);
            distance = MIN(distance, UNFLOODED - 1);
            if (distance >= before)
                continue;
            distances[to] = (uint32_t)distance;
            if (nearest)
                nearest[to] = nearest[from];
            if (before == UNFLOODED || distance >> shift != before >> shift)
                bucket_queue_push(&queue, distance >> shift, to);
        }
        if (++settled % WATCH_EVERY == 0)
            proceed = watch->proceed(watch->context, WATCH_EVERY);
    }
    proceed &= !queue.failed;
    bucket_queue_free(&queue);
    return proceed;
}
