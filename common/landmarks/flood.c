#include "common/landmarks/flood.h"

#include <string.h>

#include "common/base/bucket_queue.h"

enum { WATCH_EVERY = 1 << 16, BATCH = 64 }; // positions

bool flood_map_init(struct flood_map *map, const struct board *board) {
    uint32_t band = (uint32_t)(board->width | 1) * FLOOD_ROWS;
    *map = (struct flood_map){board->width, board->height, band, .cheapest = board->cheapest};
    map->moves = pages_alloc(flood_map_size(map) * sizeof *map->moves);
    if (!board->uniform)
        map->costs = pages_alloc(flood_map_size(map) * sizeof *map->costs);
    if (!map->moves || (!board->uniform && !map->costs))
        return false;
    for (struct point at = {0, 0}; at.y < board->height; at.y++) {
        for (at.x = 0; at.x < board->width; at.x++) {
            if (!board_is_open(board, at))
                continue;
            uint32_t index = flood_index(map, at);
            map->moves[index] = (uint8_t)board_moves(board, at);
            if (map->costs)
                map->costs[index] = board_cost(board, at);
        }
    }
    return true;
}

void flood_map_free(struct flood_map *map) {
    pages_free(map->moves, flood_map_size(map) * sizeof *map->moves);
    pages_free(map->costs, flood_map_size(map) * sizeof *map->costs);
    *map = (struct flood_map){0};
}

struct wave {
    struct flood_map map;
    uint32_t *distances, *nearest;
    int shift; // from a distance to its key
    struct bucket_queue *queue;
};

// On a large map the wave's front outgrows the cache, so a batch's lines are asked for together.
ALWAYS_INLINE void prefetch(const struct wave *wave, uint32_t index) {
    __builtin_prefetch(&wave->map.moves[index]);
    for (int64_t column = -1; column <= 1; column++) {
        size_t near = (size_t)MAX(index + column * FLOOD_ROWS, 0);
        __builtin_prefetch(&wave->distances[near]);
        if (wave->map.costs)
            __builtin_prefetch(&wave->map.costs[near]);
        if (wave->nearest)
            __builtin_prefetch(&wave->nearest[near]);
    }
}

ALWAYS_INLINE void spread(const struct wave *wave, uint32_t from) {
    uint32_t *distances = wave->distances, here = distances[from];
    if (here >> wave->shift != wave->queue->floor)
        return; // it was found again, nearer
    // All eight are compared before any is followed, which takes no branch to mispredict.
    uint32_t offers[DIRECTION_COUNT];
    unsigned moves = wave->map.moves[from], better = 0;
#pragma GCC unroll 8
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        uint32_t to =
            has_bit(moves, direction) ? flood_neighbour(&wave->map, from, direction) : from;
        uint64_t distance = (uint64_t)here + flood_step(&wave->map, from, to, direction);
        offers[direction] = (uint32_t)MIN(distance, UNFLOODED - 1);
        better |= (unsigned)(offers[direction] < distances[to]) << direction;
    }
    for (; better; better &= better - 1) {
        uint32_t to = flood_neighbour(&wave->map, from, lowest_bit(better));
        uint32_t before = distances[to], distance = distances[to] = offers[lowest_bit(better)];
        if (wave->nearest)
            wave->nearest[to] = wave->nearest[from];
        if (before == UNFLOODED || distance >> wave->shift != before >> wave->shift)
            bucket_queue_push(wave->queue, distance >> wave->shift, to);
    }
}

// Dijkstra's algorithm, with keys made coarse. No step is shorter than a bucket is wide, so the
// positions in one bucket can't improve each other, and their order doesn't matter.
bool flood(const struct flood_map *map, const struct flood_sources *sources, uint32_t *distances,
           uint32_t *nearest, const struct flood_watch *watch) {
    struct bucket_queue queue = {0};
    struct wave wave = {*map, distances, nearest,
                        highest_bit(MIN(map->cheapest.straight, map->cheapest.diagonal)), &queue};
    memset(distances, 0xFF, flood_map_size(map) * sizeof *distances);
    for (uint32_t i = 0; i < sources->count; i++) {
        struct flood_source source = sources->items[i];
        distances[source.index] = source.delay;
        if (nearest)
            nearest[source.index] = i;
        bucket_queue_push(&queue, source.delay >> wave.shift, source.index);
    }
    bool proceed = true;
    uint32_t batch[BATCH];
    for (size_t count, settled = 0;
         proceed && (count = bucket_queue_pop_some(&queue, batch, BATCH));) {
        for (size_t i = 0; i < count; i++)
            prefetch(&wave, batch[i]);
        for (size_t i = 0; i < count; i++)
            spread(&wave, batch[i]);
        if ((settled += count) >= WATCH_EVERY) {
            proceed = watch->proceed(watch->context, settled);
            settled = 0;
        }
    }
    proceed &= !queue.failed;
    bucket_queue_free(&queue);
    return proceed;
}
