// Which steps are worth taking from a position, given the step that led to it.
//
// A step is left out if the position before could get to the same place more cheaply, or as cheaply
// and ending in a straight step where this one is diagonal. Every position keeps a cheapest route
// that way, whichever of its cheapest routes each earlier position was reached by. The rules need
// rules_can_jump().
#pragma once

#include "common/jumps/surroundings.h"

// Directions as seen by a unit that faces east, for turning into place.
#define TOWARD(direction) (1U << (direction))

// Where the position and its neighbours all cost the same, only an obstacle that the unit has just
// passed makes a turn worthwhile.
ALWAYS_INLINE unsigned prune_plain(unsigned open, int arrival) {
    unsigned kept = TOWARD(NORTH_EAST) | TOWARD(EAST) | TOWARD(SOUTH_EAST);
    if (arrival % 2 == 0) {
        unsigned around = directions_turned(open, DIRECTION_COUNT - arrival);
        kept = TOWARD(EAST) |
               (has_bit(around, NORTH_WEST) ? 0 : TOWARD(NORTH) | TOWARD(NORTH_EAST)) |
               (has_bit(around, SOUTH_WEST) ? 0 : TOWARD(SOUTH) | TOWARD(SOUTH_EAST));
    }
    return directions_turned(kept, arrival) & legal_moves(open);
}

// The turns to one side, `side` being 1 for clockwise and -1 for the other.
ALWAYS_INLINE unsigned prune_side(const struct surroundings *costs, unsigned open, int arrival,
                                  int side) {
    int slight = (arrival + side) & 7, square = (arrival + 2 * side) & 7;
    int sharp = (arrival + 3 * side) & 7;
    struct step_cost here = costs->here, ahead = costs->around[slight];
    struct step_cost beside = costs->around[square], behind = costs->around[sharp];
    bool keep_slight, keep_square;
    if (arrival % 2) { // the rival route goes by the sharp neighbour
        keep_slight = !has_bit(open, square) || (uint64_t)behind.straight + ahead.diagonal >=
                                                    (uint64_t)here.diagonal + ahead.straight;
        keep_square =
            (uint64_t)behind.straight + beside.straight > (uint64_t)here.diagonal + beside.diagonal;
    } else { // the rival routes need the sharp neighbour to be open
        bool forced = !has_bit(open, sharp);
        keep_slight = forced | ((uint64_t)beside.diagonal + ahead.straight >
                                (uint64_t)here.straight + ahead.diagonal);
        keep_square = forced | ((beside.diagonal >= (uint64_t)here.straight + beside.straight) &
                                (behind.straight >= here.straight));
    }
    return (unsigned)keep_slight << slight | (unsigned)keep_square << square;
}

ALWAYS_INLINE unsigned prune_mixed(const struct surroundings *costs, unsigned open, int arrival) {
    return (TOWARD(arrival) | prune_side(costs, open, arrival, 1) |
            prune_side(costs, open, arrival, -1)) &
           legal_moves(open);
}
