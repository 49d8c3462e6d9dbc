// What the files of the block kernels share. They are compiled once for each instruction set.
#pragma once

#include "common/base/vector.h"
#include "common/blocks/block.h"

enum { ROW_VECTORS = BLOCK_WIDTH / INT_LANES, PLANE_VECTORS = BLOCK_POSITIONS / INT_LANES };

#define INFINITE_INTS ints_of(INFINITE_COST)

ALWAYS_INLINE ints *row_of(const int32_t *rows, int y) {
    return (ints *)&rows[y * BLOCK_WIDTH];
}

enum { MAX_NARROW_PRICE = 4095 };

// Three perfect shuffles transpose a square of eight.
static inline void shorts_transpose(const struct narrow_plane *restrict from,
                                    struct narrow_plane *restrict to) {
    UNROLLED_FOR(int x = 0; x < BLOCK_WIDTH; x += 8) {
        UNROLLED_FOR(int top = 0; top < BLOCK_WIDTH; top += SHORT_LANES) {
            shorts square[4][8];
            UNROLLED_FOR(int y = 0; y < 8; y++)
                square[0][y] = (shorts)ints_gather_fours(
                    (const int32_t *)&from->positions[(top + y) * BLOCK_WIDTH + x],
                    4 * BLOCK_WIDTH);
            UNROLLED_FOR(int round = 0; round < 3; round++)
                UNROLLED_FOR(int y = 0; y < 4; y++)
                    shorts_interleave(square[round][y], square[round][y + 4],
                                      &square[round + 1][2 * y]);
            UNROLLED_FOR(int y = 0; y < 8; y++)
                *(shorts *)&to->positions[(x + y) * BLOCK_WIDTH + top] = square[3][y];
        }
    }
}

// A finite cost that doesn't fit becomes the greatest that does.
ALWAYS_INLINE void narrow_costs(uint16_t *restrict to, const int32_t *restrict from, int count,
                                int32_t base) {
    for (int i = 0; i < count; i += SHORT_LANES) {
        ints halves[2];
        UNROLLED_FOR(int half = 0; half < 2; half++) {
            ints cost = ((const ints *)&from[i])[half];
            halves[half] = ints_min(cost - base, ints_of(NO_PRICE - 1)) - (cost >= INFINITE_COST);
        }
        *(shorts *)&to[i] = shorts_narrow(halves[0], halves[1]);
    }
}

// Of the costs that aren't NO_PRICE, or 0 if all are.
ALWAYS_INLINE uint16_t greatest_narrow_cost(const uint16_t *costs, int count) {
    shorts room = shorts_of(NO_PRICE); // NO_PRICE wraps round to having the most
    for (int i = 0; i < count; i += SHORT_LANES)
        room = shorts_min(room, (NO_PRICE - 1) - *(const shorts *)&costs[i]);
    return (uint16_t)(NO_PRICE - 1 - MIN(shorts_least(room), NO_PRICE - 1));
}

// As in struct block_kernels.
block_loader KERNELS(load_block), KERNELS(load_wide_block);
block_sweeper KERNELS(sweep_block);
