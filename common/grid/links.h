// The links that exist for one team, dormant or not, as a sorted list of their ends. It never
// changes once it is shared. Coordinates are local.
#pragma once

#include "common/base/refcount.h"
#include "common/grid/edit.h"

// Ends are sorted by square cells of the map, which are the block search's, then by their positions
// and then by their ids.
enum { LINK_CELL_SIDE = 15 };

enum link_way { LINK_LEAVES = 1, LINK_ARRIVES = 2 };

// It has no padding.
struct link_end {
    uint32_t place; // link_place() of `at`
    uint32_t cost;
    uint64_t id;
    struct point at, other;
    uint32_t max_size;
    uint32_t ways; // the values of enum link_way that hold at this end
};

struct links {
    refcount owners;
    uint32_t count;
    struct link_end ends[];
};

// Some ends that follow one another.
struct link_ends {
    const struct link_end *first, *past;
};

static inline uint32_t link_place(struct point at) {
    uint32_t x = (uint32_t)at.x, y = (uint32_t)at.y;
    return y / LINK_CELL_SIDE << 19 | x / LINK_CELL_SIDE << 8 | y % LINK_CELL_SIDE << 4 |
           x % LINK_CELL_SIDE;
}

// Whether the link goes that way at this end for such a footprint, if it can stand at both.
static inline bool link_end_serves(const struct link_end *end, enum link_way way, uint32_t size) {
    return end->ways & way && size <= end->max_size;
}

// The end at `from` of a link object, or with `is_second` that at `to`.
struct link_end link_end_of(const struct edit *object, bool is_second, const struct tiles *base);

// All of these accept NULL, which has no link. Positions are on the map.
struct links *links_retain(struct links *links);
void links_release(struct links *links);
bool links_equal(const struct links *a, const struct links *b);

// Those at a position, and those in the cell that holds it.
struct link_ends links_at(const struct links *links, struct point at);
struct link_ends links_in_cell(const struct links *links, struct point at);

// Whether any link ends in a cell that a rectangle meets. It takes time by the rectangle's height.
bool links_end_near(const struct links *links, struct rect area);

// The cost of the cheapest that leads such a footprint from one position to the other, or 0.
uint32_t links_cost(const struct links *links, uint32_t size, struct point from, struct point to);
