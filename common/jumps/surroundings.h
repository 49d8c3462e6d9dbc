// The costs of a position and of its neighbours, from one reading of the tiles under them all.
#pragma once

#include "common/layer/board.h"

// That of a neighbour that isn't open means nothing.
struct surroundings {
    struct step_cost here, around[DIRECTION_COUNT];
};

enum { MAX_SURROUNDINGS_SIDE = 1 + MAX_FOOTPRINT + 1 };

// A square of tiles, in rows `*stride` apart: in place if they lie together, and else in `copy`.
ALWAYS_INLINE const uint8_t *find_square(const struct board *board, struct point corner,
                                         int32_t side, uint8_t *copy, size_t *stride) {
    struct point last = {corner.x + side - 1, corner.y + side - 1};
    if (board_contains(board, corner) && board_contains(board, last)) {
        const uint8_t *original = patch_tile(NULL, board->base, corner);
        *stride = (size_t)board->width;
        if (!board->patches)
            return original;
        if (((corner.x ^ last.x) | (corner.y ^ last.y)) < PAGE_SIDE) {
            const struct patch *patch = board->patches[board_chunk_index(board, corner)];
            const uint8_t *tiles = patch_tile(patch, board->base, corner);
            *stride = tiles == original ? *stride : PAGE_SIDE;
            return tiles;
        }
    }
    *stride = (size_t)side;
    for (int32_t i = 0; i < side * side; i++) {
        struct point at = {corner.x + i % side, corner.y + i / side};
        copy[i] = board_contains(board, at) ? board_tile(board, at) : TERRAIN_WALL;
    }
    return copy;
}

// Both halves of a cost are summed in one word. Neither overflows, by MAX_SCALED_COST.
ALWAYS_INLINE struct step_cost footprint_cost(const struct rules *rules, const uint8_t *tiles,
                                              size_t stride, int32_t size) {
    uint64_t sum = 0;
    for (int32_t y = 0; y < size; y++, tiles += stride) {
        for (int32_t x = 0; x < size; x++) {
            struct step_cost tile = rules->costs[tile_terrain(tiles[x])];
            sum += tile.straight | (uint64_t)tile.diagonal << 32;
        }
    }
    return (struct step_cost){(uint32_t)sum, (uint32_t)(sum >> 32)};
}

ALWAYS_INLINE void read_surroundings_of(const struct board *board, struct point at, int32_t size,
                                        struct surroundings *costs) {
    uint8_t copy[MAX_SURROUNDINGS_SIDE * MAX_SURROUNDINGS_SIDE];
    size_t stride;
    const uint8_t *tiles =
        find_square(board, (struct point){at.x - 1, at.y - 1}, size + 2, copy, &stride);
#pragma GCC unroll 9
    for (int i = 0; i <= DIRECTION_COUNT; i++) {
        struct point step = i < DIRECTION_COUNT ? STEPS[i] : (struct point){0, 0};
        const uint8_t *footprint = tiles + (size_t)(1 + step.y) * stride + (1 + step.x);
        *(i < DIRECTION_COUNT ? &costs->around[i] : &costs->here) =
            footprint_cost(board->rules, footprint, stride, size);
    }
}

// The common footprints get code of their own.
ALWAYS_INLINE void read_surroundings(const struct board *board, struct point at,
                                     struct surroundings *costs) {
    if (board->rules->size == 1)
        read_surroundings_of(board, at, 1, costs);
    else if (board->rules->size == 2)
        read_surroundings_of(board, at, 2, costs);
    else
        read_surroundings_of(board, at, (int32_t)board->rules->size, costs);
}
