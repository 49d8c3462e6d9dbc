// Finds the corners that a position leads to over uniform ground, 64 positions at a time.
#pragma once

#include "common/index/engine.h"

// A slot is a corner's number within its chunk. Scans leave it to the index to fill that in.
enum {
    NO_SLOT = (1 << 14) - 1,
    ON_DIAGONAL = NO_SLOT - 1, // no corner, but where a scan along a diagonal broke off
};

// A corner that is reached by some diagonal steps and then some straight ones.
struct jump {
    uint16_t x, y, chunk;
    uint16_t slot : 14;
    uint16_t heading : 2; // the last steps' direction / 2
};

static inline struct point jump_point(struct jump jump) {
    return (struct point){jump.x, jump.y};
}

static inline struct point gap_between(struct point a, struct point b) {
    return (struct point){abs(a.x - b.x), abs(a.y - b.y)};
}

// Its edges are part of it.
struct box {
    int16_t left, top, right, bottom;
};

#define EMPTY_BOX ((struct box){INT16_MAX, INT16_MAX, INT16_MIN, INT16_MIN})

static inline bool box_meets(struct box box, struct rect rect) {
    return (box.left < rect.x + rect.width) & (box.right >= rect.x) &
           (box.top < rect.y + rect.height) & (box.bottom >= rect.y);
}

static inline struct box box_around(struct box a, struct box b) {
    return (struct box){(int16_t)MIN(a.left, b.left), (int16_t)MIN(a.top, b.top),
                        (int16_t)MAX(a.right, b.right), (int16_t)MAX(a.bottom, b.bottom)};
}

static inline struct rect box_rect(struct box box) {
    return (struct rect){box.left, box.top, box.right - box.left + 1, box.bottom - box.top + 1};
}

// A scan can't pause, so on open ground that is thousands of positions wide it gives up instead.
enum { MAX_SCAN_WORK = 10000 };

// A scan that won't be kept looks along several lines at once. It has no box, and may find some
// corners beyond the subgoals.
enum scan_use { SCAN_TO_KEEP, SCAN_TO_USE_ONCE };

// All zero is ready. Free it with ARRAY_FREE.
struct jump_scan {
    ARRAY_OF(struct jump);
    struct box box; // the result depends on no position outside it
};

// The directions in which a route may go on from a jump point: ahead, and round each corner that
// forces a neighbour.
static inline unsigned directions_after_jump(const struct graph *graph, struct point at,
                                             int heading) {
    int ahead = 2 * heading;
    unsigned open = directions_turned(graph_open_around(graph, at), DIRECTION_COUNT - ahead);
    unsigned directions = 1 << EAST; // as if that were the heading
    if (has_bit(open, SOUTH) && !has_bit(open, SOUTH_WEST))
        directions |= 1 << SOUTH | 1 << SOUTH_EAST;
    if (has_bit(open, NORTH) && !has_bit(open, NORTH_WEST))
        directions |= 1 << NORTH | 1 << NORTH_EAST;
    return directions_turned(directions, ahead);
}

// Both give up after `most_work`.
struct scan_kernels {
    // The jump points that follow in some directions. Unless `toward` is NULL, a diagonal breaks
    // off a few steps after it has stopped leading there.
    enum engine_status (*successors)(struct jump_scan *scan, const struct graph *graph,
                                     struct point from, unsigned directions, enum scan_use use,
                                     const struct point *toward, int64_t most_work,
                                     int64_t *budget);

    // The corners to which the cheapest route is as cheap as on open ground and passes no other
    // corner. They are the position's edges in a simple subgoal graph, and have no heading.
    enum engine_status (*subgoals)(struct jump_scan *scan, const struct graph *graph,
                                   struct point from, enum scan_use use, int64_t most_work,
                                   int64_t *budget);
};

extern const struct scan_kernels SCAN_KERNELS_PORTABLE, SCAN_KERNELS_AVX2;
