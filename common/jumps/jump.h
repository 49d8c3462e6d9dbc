// Jumps along a row or a column, 64 positions at a time, to the next position where a cheapest
// route may turn: just past an obstacle at the side, or where costs change.
#pragma once

#include "common/layer/board.h"

// Returns the steps to that position, or `limit` if it is farther. If an obstacle comes first, it
// returns the steps to the obstacle, negated. `direction` is a constant.
ALWAYS_INLINE int32_t jump_straight(const struct board *board, struct point from, int direction,
                                    int32_t limit, bool uniform) {
    bool vertical = direction == SOUTH || direction == NORTH;
    bool forward = direction == EAST || direction == SOUTH;
    int32_t along = vertical ? from.y : from.x, line = within_chunk(vertical ? from.x : from.y);
    int32_t room = forward ? (vertical ? board->height : board->width) - along : along + 1;
    int32_t stride = (vertical ? board->chunks_across : 1) * (forward ? 1 : -1);
    const struct chunk *const *chunk = &board->chunks[board_chunk_index(board, from)];

    int32_t offset = within_chunk(along);
    uint64_t ahead = forward ? ~UINT64_C(1) << offset : (UINT64_C(1) << offset) - 1;
    int32_t steps = forward ? -offset : offset - (CHUNK_SIDE - 1); // to the word's first position
    uint64_t left_carry = 0, right_carry = 0;
    for (;; chunk += stride, ahead = UINT64_MAX) {
        const struct plane *plane = vertical ? &(*chunk)->columns : &(*chunk)->rows;
        uint64_t left = plane->open[line], open = plane->open[line + 1];
        uint64_t right = plane->open[line + 2];
        uint64_t left_before = (forward ? left << 1 : left >> 1) | left_carry;
        uint64_t right_before = (forward ? right << 1 : right >> 1) | right_carry;
        uint64_t stops = ~open | (left & ~left_before) | (right & ~right_before);
        stops = (uniform ? stops : stops | plane->mixed[line]) & ahead;
        if (stops) {
            int bit = forward ? lowest_bit(stops) : highest_bit(stops);
            steps += forward ? bit : CHUNK_SIDE - 1 - bit;
            return steps > limit ? limit : has_bit(open, bit) ? steps : -steps;
        }
        steps += CHUNK_SIDE;
        if (steps > limit)
            return limit;
        if (steps >= room)
            return -steps;
        left_carry = forward ? left >> 63 : left << 63;
        right_carry = forward ? right >> 63 : right << 63;
    }
}
