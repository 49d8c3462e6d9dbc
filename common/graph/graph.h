// The graph that a query searches: a node for each position where the unit can stand, and an edge
// for each legal step and each link that it can take. Coordinates are local. A graph only borrows.
//
// Of the equally cheap routes to a goal, one is canonical. From the start, it always takes the
// first step in STEP_ORDER that lies on a cheapest route, and if none does, the link of least id
// that does. That depends on the graph alone, and every engine gives it, so tables can change the
// speed of a search but never its route.
#pragma once

#include <assert.h>

#include "common/graph/layer.h"
#include "common/grid/extra_costs.h"
#include "common/grid/links.h"

// Straight steps come first, which makes it the route that jump point search finds from the goal.
// A step's place in this order is its rank.
static const uint8_t STEP_ORDER[DIRECTION_COUNT] = {EAST,       SOUTH,      WEST,       NORTH,
                                                    SOUTH_EAST, SOUTH_WEST, NORTH_WEST, NORTH_EAST};

enum { AT_SOURCE = DIRECTION_COUNT, NO_STEP = UINT8_MAX }; // in place of a rank

// STEP_ORDER[rank], in a form that loops can be vectorized with.
static inline uint8_t direction_of_rank(uint8_t rank) {
    return (uint8_t)(2 * rank - (rank < 4 ? 0 : 7));
}

static inline int rank_of(int direction) {
    return direction / 2 + direction % 2 * 4;
}

static inline int opposite_of(int direction) {
    return (direction + DIRECTION_COUNT / 2) % DIRECTION_COUNT;
}

// Of a step into a position: the sum over the footprint, with its surcharges.
struct position_cost {
    uint64_t straight, diagonal;
};

struct graph {
    const struct tiles *base;
    const struct rules *rules;
    struct layer *layer;
    int32_t width, height, chunks_across;
    const struct chunk *const *chunks;
    const struct patch *const *patches; // by chunk, NULL where unedited; NULL if all are

    // These follow from the terrains that occur, and from the surcharges.
    bool uniform;              // every position costs `cheapest`
    bool has_uniform_terrain;  // it would, but for the surcharges
    bool has_surcharges;       // see surcharges.h
    bool has_usual_diagonals;  // each costs strictly between one and two straight steps, if any
    struct step_cost cheapest; // no position costs less, for a straight step or for a diagonal one
    struct step_cost least;    // what it takes at least to move by one along an axis, or along both
    uint64_t dearest;          // no step costs more

    struct extra_costs *extra_costs; // NULL if there are none
    uint32_t break_cost;

    const struct fences *fences; // NULL if they stop no step
    const struct links *links;   // NULL if the unit can take none
    const struct region_graph *region_graph;
    struct step_cost least_with_links; // as `least`, for any route

    // The positions that a query's `avoid` blocks, and the graph that queries share and indexes
    // are for: the same without those and without the break cost.
    struct places avoided;
    const struct graph *shared; // this graph, if it has neither
};

// One that tells only where the unit can stand, and the regions. The layer has those.
static inline struct graph graph_of_positions(struct layer *layer) {
    const struct tiles *base = layer->grid->base;
    return (struct graph){.base = base,
                          .layer = layer,
                          .width = base->bounds.width,
                          .height = base->bounds.height,
                          .chunks_across = chunks_over(base->bounds.width),
                          .chunks = layer->chunks};
}

// The layer is built. The graph has no surcharges.
void graph_init(struct graph *graph, struct layer *layer, const struct rules *rules);

// Whether `avoid` blocks any of these positions.
static inline bool graph_avoids(const struct graph *graph, struct rect positions) {
    for (size_t i = 0; i < graph->avoided.count; i++)
        if (rects_meet(graph->avoided.items[i], positions))
            return true;
    return false;
}

// Asks the processor for what a route's first stages read about one of its ends, which may be off
// the map. In a world that many others share the caches with, each would be a wait of its own.
void graph_prefetch_end(const struct graph *graph, struct point at);

// Whether the footprint can slide from one position to the other, and crosses no fence.
bool graph_line_is_clear(const struct graph *graph, struct point from, struct point to);

// The same, and quicker, for a segment along a row, a column or a diagonal.
bool graph_segment_is_clear(const struct graph *graph, struct point from, struct point to);

// The same for two such segments between open positions. The turn may be at either end.
bool graph_turn_is_clear(const struct graph *graph, struct point from, struct point turn,
                         struct point to);

// Of a clear segment.
uint64_t graph_segment_cost(const struct graph *graph, struct point from, struct point to);

// Regions, to ask whether a position is in any of them.
struct region_set {
    const uint32_t *regions;
    size_t count;
    const struct region_flood *flood; // of more, or NULL
};

#define EVERY_REGION ((struct region_set){NULL, 0, NULL})

static inline bool region_set_has(struct region_set set, uint32_t region) {
    for (size_t i = 0; i < set.count; i++)
        if (set.regions[i] == region)
            return true;
    return !set.regions || (set.flood && region_flood_has(set.flood, region));
}

// Adds to a set with no flood the regions that routes from it lead to. It then borrows `flood`.
// False when memory is short.
static inline bool graph_widen(const struct graph *graph, struct region_set *set,
                               struct region_flood *flood, int64_t *budget) {
    if (!graph->region_graph)
        return true;
    set->flood = flood;
    return region_flood_run(flood, graph->region_graph, set->regions, set->count, budget);
}

// Of the positions `wanted` in the row of a chunk that holds `at`, those in the regions.
uint64_t graph_row_within(const struct graph *graph, struct point at, uint64_t wanted,
                          struct region_set set);

// Whether the chunk that holds `at` has any position in the regions.
bool graph_chunk_meets(const struct graph *graph, struct point at, struct region_set set);

// Unless they say otherwise, these take positions on the map.

ALWAYS_INLINE uint32_t graph_chunk_index(const struct graph *graph, struct point at) {
    return (uint32_t)((at.y >> CHUNK_SHIFT) * graph->chunks_across + (at.x >> CHUNK_SHIFT));
}

ALWAYS_INLINE const struct chunk *graph_chunk(const struct graph *graph, struct point at) {
    return graph->chunks[graph_chunk_index(graph, at)];
}

ALWAYS_INLINE int32_t within_chunk(int32_t coordinate) {
    return coordinate & (CHUNK_SIDE - 1);
}

ALWAYS_INLINE bool graph_contains(const struct graph *graph, struct point at) {
    return (uint32_t)at.x < (uint32_t)graph->width && (uint32_t)at.y < (uint32_t)graph->height;
}

// False off the map.
ALWAYS_INLINE bool graph_is_open(const struct graph *graph, struct point at) {
    return graph_contains(graph, at) &&
           has_bit(chunk_row(graph_chunk(graph, at), within_chunk(at.y)), within_chunk(at.x));
}

ALWAYS_INLINE bool graph_is_corner(const struct graph *graph, struct point at) {
    return has_bit(chunk_corners(graph_chunk(graph, at), within_chunk(at.y)), within_chunk(at.x));
}

// Whether a jump in the straight direction 2 * `heading` stops there.
static inline bool graph_stops_jump(const struct graph *graph, struct point at, int heading) {
    int32_t x = within_chunk(at.x), y = within_chunk(at.y);
    return has_bit(graph_chunk(graph, at)->stops[heading][heading % 2 ? x : y],
                   heading % 2 ? y : x);
}

// Of an open position.
static inline uint32_t graph_region(const struct graph *graph, struct point at) {
    const struct chunk *chunk = graph_chunk(graph, at);
    return region_of_label(graph->layer->regions, graph_chunk_index(graph, at), chunk,
                           chunk_label(chunk, within_chunk(at.x), within_chunk(at.y)));
}

// Of an open position, in a graph with links: see struct live_link.
static inline uint32_t graph_component(const struct graph *graph, struct point at) {
    return region_graph_component(graph->region_graph, graph_region(graph, at));
}

// Finds whether a route leads from one position to the other, which may be blocked or off the map.
// False when memory is short.
static inline bool graph_connects(const struct graph *graph, struct point from, struct point to,
                                  struct region_flood *flood, bool *connects, int64_t *budget) {
    *connects = false;
    if (!graph_is_open(graph, from) || !graph_is_open(graph, to))
        return true;
    uint32_t start = graph_region(graph, from), end = graph_region(graph, to);
    struct region_set set = {&start, .count = 1};
    if (start != end && !graph_widen(graph, &set, flood, budget))
        return false;
    *connects = region_set_has(set, end);
    return true;
}

// Whether the unit can take a link that way at this end.
static inline bool graph_takes_link(const struct graph *graph, const struct link_end *end,
                                    enum link_way way) {
    return link_end_serves(end, way, graph->layer->key.size) && graph_is_open(graph, end->at) &&
           graph_is_open(graph, end->other);
}

ALWAYS_INLINE const uint8_t *graph_tile_address(const struct graph *graph, struct point at) {
    const struct patch *patch =
        graph->patches ? graph->patches[graph_chunk_index(graph, at)] : NULL;
    return patch_tile(patch, graph->base, at);
}

ALWAYS_INLINE uint8_t graph_tile(const struct graph *graph, struct point at) {
    return *graph_tile_address(graph, at);
}

// How many tiles of a line lie in the page of its first, `at`. The step is not 0,0.
static inline int32_t steps_in_page(struct point at, struct point step) {
    int32_t across = step.x ? (step.x > 0 ? ~at.x : at.x) & (PAGE_SIDE - 1) : PAGE_SIDE;
    int32_t down = step.y ? (step.y > 0 ? ~at.y : at.y) & (PAGE_SIDE - 1) : PAGE_SIDE;
    return 1 + MIN(across, down);
}

// These three are of a step into an open position.

struct position_cost graph_surcharge(const struct graph *graph, struct point at);

ALWAYS_INLINE struct step_cost graph_terrain_cost(const struct graph *graph, struct point at) {
    if (graph->has_uniform_terrain)
        return graph->cheapest;
    const struct rules *rules = graph->rules;
    if (rules->size == 1)
        return rules->costs[tile_terrain(graph_tile(graph, at))];
    struct step_cost sum = {0, 0};
    for (int32_t y = at.y; y < at.y + (int32_t)rules->size; y++) {
        for (int32_t x = at.x; x < at.x + (int32_t)rules->size; x++) {
            struct step_cost tile =
                rules->costs[tile_terrain(graph_tile(graph, (struct point){x, y}))];
            sum.straight += tile.straight;
            sum.diagonal += tile.diagonal;
        }
    }
    return sum;
}

ALWAYS_INLINE struct position_cost graph_cost(const struct graph *graph, struct point at) {
    struct step_cost terrain = graph_terrain_cost(graph, at);
    struct position_cost more =
        graph->has_surcharges ? graph_surcharge(graph, at) : (struct position_cost){0, 0};
    return (struct position_cost){terrain.straight + more.straight,
                                  terrain.diagonal + more.diagonal};
}

// Whether some step into an open position costs as little as any step of its kind.
static inline bool graph_is_cheapest(const struct graph *graph, struct point at) {
    struct position_cost cost = graph_cost(graph, at);
    return cost.straight == graph->cheapest.straight || cost.diagonal == graph->cheapest.diagonal;
}

ALWAYS_INLINE uint64_t cost_toward(struct position_cost cost, int direction) {
    return direction % 2 ? cost.diagonal : cost.straight;
}

// Of covering these x and y distances with as many diagonal steps as fit.
ALWAYS_INLINE uint64_t cost_across(struct step_cost cost, struct point gap) {
    uint64_t diagonal = (uint32_t)MIN(gap.x, gap.y), steps = (uint32_t)MAX(gap.x, gap.y);
    return diagonal * cost.diagonal + (steps - diagonal) * cost.straight;
}

// The octile distance: no walk between two rectangles costs less.
ALWAYS_INLINE uint64_t graph_lower_bound(const struct graph *graph, struct rect a, struct rect b) {
    return cost_across(graph->least, rect_gap(a, b));
}

// Sets of directions have a bit for each.
enum { STRAIGHT_DIRECTIONS = 0x55, ALL_DIRECTIONS = 0xFF };

// The set turned clockwise by 0 to 8 eighths.
ALWAYS_INLINE unsigned directions_turned(unsigned directions, int eighths) {
    return (directions * 0x101 << eighths >> 8) & ALL_DIRECTIONS;
}

// The directions in which the next position is open.
ALWAYS_INLINE unsigned graph_open_around(const struct graph *graph, struct point at) {
    int32_t x = within_chunk(at.x);
    if (x == 0 || x == CHUNK_SIDE - 1) {
        unsigned open = 0;
        for (int direction = 0; direction < DIRECTION_COUNT; direction++)
            open |= (unsigned)graph_is_open(graph, point_along(at, direction, 1)) << direction;
        return open;
    }
    const uint64_t *rows = &graph_chunk(graph, at)->open[ROWS][within_chunk(at.y)];
    unsigned above = rows[0] >> (x - 1) & 7, level = rows[1] >> (x - 1) & 7;
    unsigned below = rows[2] >> (x - 1) & 7;
    unsigned mirrored = 0x73516240U >> 4 * below & 7; // clockwise runs leftward along the bottom
    return level >> 2 | mirrored << SOUTH_EAST | (level & 1) << WEST | above << NORTH_WEST;
}

// The steps that may be taken, given the open directions: no diagonal cuts a corner.
ALWAYS_INLINE unsigned legal_moves(unsigned open) {
    return open & (STRAIGHT_DIRECTIONS | (directions_turned(open, 1) & directions_turned(open, 7)));
}

// Of some steps from an open position that are legal but for fences, those that they let pass. With
// `inward` it is about the opposite steps, which end there.
unsigned graph_unfenced(const struct graph *graph, struct point at, unsigned moves, bool inward);

// The directions of the neighbours that a step leads to, or with `inward` that one comes from.
ALWAYS_INLINE unsigned graph_moves(const struct graph *graph, struct point at, bool inward) {
    unsigned moves = legal_moves(graph_open_around(graph, at)) &
                     (graph->rules->moves == 8 ? ALL_DIRECTIONS : STRAIGHT_DIRECTIONS);
    return graph->fences ? graph_unfenced(graph, at, moves, inward) : moves;
}
