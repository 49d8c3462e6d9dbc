// The rules describe a breadth-first search with a queue and a fixed order of directions. Of all
// shortest walks to a goal, that finds the first in dictionary order of its directions. So the same
// walk can be had with no queue, a whole zone at a time:
//
// 1. Flood outward from the start, keeping each ring of positions, until one holds a goal.
// 2. Go back through the rings, and strike out the moves that are on no shortest walk to a goal.
// 3. Walk from the start, always by the first move that is left.
#include "common/flags/route.h"

#include "common/flags/rules.h"
#include "common/flags/step.h"

// Inlined and unrolled, every offset below is a constant, and a shifted board a few operations.
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 9")

enum {
    WINDOW_SIDE = 128,
    NEAR_RADIUS = 10,
    NEAR_MAX_STEPS = 99,
    // The window overlaps 17 zones each way, and a border spares all tests for its edge.
    CELLS_ACROSS = WINDOW_SIDE / ZONE_SIDE + 3,
    CELLS = CELLS_ACROSS * CELLS_ACROSS,
};

// In the order that breaks ties.
enum { W, E, S, N, SW, SE, NW, NE };
static const struct point MOVES[DIRECTION_COUNT] = {{-1, 0},  {1, 0},  {0, -1}, {0, 1},
                                                    {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

// What one ring has in one cell.
struct arc {
    uint64_t board;
    uint32_t cell;
    uint32_t steps; // from the start
};

struct router {
    uint64_t search; // counts them
    const struct flag_map *map;
    const struct flag_query *query;
    struct point origin; // the south-west tile of the first cell
    struct rect window;  // of anchors
    struct rect goal_bounds;

    // A cell is a zone's place in the window. Nothing is cleared between searches: a cell is loaded
    // when a search first comes next to it,
    uint64_t loaded_by[CELLS];
    uint64_t blocked[ENTRY_COUNT][4][CELLS]; // see entry_side()
    uint64_t seen[CELLS];                    // flooded, or outside the window
    uint64_t fresh[CELLS];                   // in the ring that is being built
    uint64_t useful[CELLS];                  // on a shortest walk to a goal
    uint32_t needed[CELLS]; // the innermost ring so far with useful positions here or next door

    // and prepared when the search enters it.
    uint64_t prepared_by[CELLS];
    uint64_t maybe_goal[CELLS];
    uint64_t moves[CELLS][DIRECTION_COUNT]; // the positions that each can be made from

    size_t arc_count;
    struct arc arcs[WINDOW_SIDE * WINDOW_SIDE + 1]; // by steps; each has a position of its own
};

struct router *router_new(void) {
    return calloc(1, sizeof(struct router));
}

void router_free(struct router *router) {
    free(router);
}

static struct point corner_of(const struct router *router, uint32_t cell) {
    return (struct point){router->origin.x + (int32_t)(cell % CELLS_ACROSS) * ZONE_SIDE,
                          router->origin.y + (int32_t)(cell / CELLS_ACROSS) * ZONE_SIDE};
}

static uint32_t cell_of(const struct router *router, struct point tile) {
    return (uint32_t)(tile.y - router->origin.y) / ZONE_SIDE * CELLS_ACROSS +
           (uint32_t)(tile.x - router->origin.x) / ZONE_SIDE;
}

// Reads a board that doesn't line up with the zones. `board` is one cell's, in an array of them
// all. The result has, at each tile of that cell, the array's bit for the tile `offset` from it.
ALWAYS_INLINE uint64_t board_at(const uint64_t *board, struct point offset) {
    board += (offset.y >> ZONE_SHIFT) * CELLS_ACROSS + (offset.x >> ZONE_SHIFT);
    int x = offset.x & 7, z = offset.y & 7;
    uint64_t west = board[0], east = x ? board[1] : 0;
    if (z) {
        west = west >> z * ZONE_SIDE | board[CELLS_ACROSS] << (64 - z * ZONE_SIDE);
        if (x)
            east = east >> z * ZONE_SIDE | board[CELLS_ACROSS + 1] << (64 - z * ZONE_SIDE);
    }
    uint64_t from_west = board_of_columns(ZONE_SIDE - x);
    return (west >> x & from_west) | (east << (ZONE_SIDE - x) & ~from_west);
}

// Numbers the four sides, or the four corners, that an entry can be on.
ALWAYS_INLINE int entry_side(struct point outward) {
    return outward.x && outward.y ? (outward.x > 0) + 2 * (outward.y > 0)
           : outward.x            ? outward.x > 0
                                  : 2 + (outward.y > 0);
}

static void load_cell(struct router *router, uint32_t cell) {
    struct point corner = corner_of(router, cell);
    router->loaded_by[cell] = router->search;
    router->seen[cell] = ~board_of_rect(router->window, corner);
    router->fresh[cell] = router->useful[cell] = router->needed[cell] = 0;

    const struct zone *zone = flag_map_zone(router->map, router->query->level, corner);
    uint64_t solid = zone_blocked(zone, FLAG_SOLID, router->query->collision);
    const uint64_t *planes = wall_planes(zone, router->query->collision);
    UNROLLED for (int entry = 0; entry < ENTRY_COUNT; entry++) {
        UNROLLED for (int side = 0; side < 4; side++) {
            struct point outward = MOVES[entry == ENTRY_CORNER ? SW + side : side];
            uint64_t blocked = solid;
            UNROLLED for (int wall = 0; wall < 8; wall++) {
                if (walls_in_the_way(entry, outward) >> wall & 1)
                    blocked |= planes[wall];
            }
            router->blocked[entry][side][cell] = blocked;
        }
    }
}

ALWAYS_INLINE void find_moves(struct router *router, uint32_t cell, int32_t size) {
    UNROLLED for (int move = 0; move < DIRECTION_COUNT; move++) {
        struct entered parts[STEP_PARTS];
        step_parts(MOVES[move], size, parts);
        uint64_t blocked = 0;
        UNROLLED for (int i = 0; i < STEP_PARTS; i++) {
            const uint64_t *board =
                &router->blocked[parts[i].entry][entry_side(parts[i].outward)][cell];
            struct rect tiles = parts[i].tiles;
            for (int32_t z = tiles.y; z < tiles.y + tiles.height; z++)
                for (int32_t x = tiles.x; x < tiles.x + tiles.width; x++)
                    blocked |= board_at(board, (struct point){x, z});
        }
        router->moves[cell][move] = ~blocked;
    }
}

// Loads every cell that a step from this one can touch, and works out the steps.
static void prepare_cell(struct router *router, uint32_t cell) {
    int32_t size = router->query->src.width, ahead = (size + ZONE_SIDE - 1) / ZONE_SIDE;
    for (int32_t z = -1; z <= ahead; z++)
        for (int32_t x = -1; x <= ahead; x++) {
            uint32_t other = cell + (uint32_t)(z * CELLS_ACROSS + x);
            if (router->loaded_by[other] != router->search)
                load_cell(router, other);
        }
    router->prepared_by[cell] = router->search;
    router->maybe_goal[cell] = board_of_rect(router->goal_bounds, corner_of(router, cell));
    if (size == 1)
        find_moves(router, cell, 1);
    else
        find_moves(router, cell, size);
}

// Adds what is new of `board` to the ring that is being built, whose arcs end at `end`. It has no
// branch, as none could be predicted.
ALWAYS_INLINE struct arc *offer(struct router *router, struct arc *end, uint32_t cell,
                                uint64_t board) {
    uint64_t before = router->fresh[cell];
    router->fresh[cell] |= board & ~router->seen[cell];
    end->cell = cell;
    return end + (!before & (router->fresh[cell] != 0));
}

// Offers what moves by -1, 0 and 1 along z bring to a column of three cells.
ALWAYS_INLINE struct arc *offer_column(struct router *router, struct arc *end, uint32_t cell,
                                       uint64_t south, uint64_t level, uint64_t north) {
    end = offer(router, end, cell, south >> ZONE_SIDE | level | north << ZONE_SIDE);
    end = offer(router, end, cell - CELLS_ACROSS, south << (64 - ZONE_SIDE));
    return offer(router, end, cell + CELLS_ACROSS, north >> (64 - ZONE_SIDE));
}

ALWAYS_INLINE struct arc *spread(struct router *router, struct arc *end, struct arc arc) {
    const uint64_t first = board_of_columns(1), last = first << 7;
    uint64_t from[DIRECTION_COUNT];
    UNROLLED for (int move = 0; move < DIRECTION_COUNT; move++) {
        from[move] = arc.board & router->moves[arc.cell][move];
    }
    end = offer_column(router, end, arc.cell,
                       from[S] | (from[SW] & ~first) >> 1 | (from[SE] & ~last) << 1,
                       (from[W] & ~first) >> 1 | (from[E] & ~last) << 1,
                       from[N] | (from[NW] & ~first) >> 1 | (from[NE] & ~last) << 1);
    end = offer_column(router, end, arc.cell - 1, (from[SW] & first) << 7, (from[W] & first) << 7,
                       (from[NW] & first) << 7);
    return offer_column(router, end, arc.cell + 1, (from[SE] & last) >> 7, (from[E] & last) >> 7,
                        (from[NE] & last) >> 7);
}

// Marks the goals among the arc's positions as useful. False if there is none.
static bool mark_goals(struct router *router, struct arc arc) {
    uint32_t cell = arc.cell;
    for (uint64_t left = arc.board & router->maybe_goal[cell]; left; left &= left - 1) {
        struct point position = board_first_tile(left, corner_of(router, cell));
        if (flag_reached(router->map, router->query, position))
            router->useful[cell] |= board_of_tile(position);
    }
    return router->useful[cell];
}

// True if it met a goal, which is then in the last ring. The start is none.
static bool flood(struct router *router) {
    struct point start = anchor_of(router->query->src);
    struct arc *ring = router->arcs, *end = ring + 1;
    ring->cell = cell_of(router, start);
    prepare_cell(router, ring->cell);
    router->fresh[ring->cell] = board_of_tile(start);

    bool arrived = false;
    for (uint32_t steps = 0; ring < end && !arrived; steps++) {
        for (struct arc *arc = ring; arc < end; arc++) {
            uint32_t cell = arc->cell;
            arc->board = router->fresh[cell];
            arc->steps = steps;
            router->seen[cell] |= router->fresh[cell];
            router->fresh[cell] = 0;
            if (router->prepared_by[cell] != router->search)
                prepare_cell(router, cell);
            if (arc->board & router->maybe_goal[cell])
                arrived |= mark_goals(router, *arc);
        }
        for (struct arc *outer = end; ring < outer && !arrived; ring++)
            end = spread(router, end, *ring);
    }
    router->arc_count = (size_t)(end - router->arcs);
    return arrived;
}

// Makes the closest approach the goal, and forgets the arcs after its own. False if there is none.
static bool settle_for_closest(struct router *router) {
    struct rect target = flag_turned_target(router->query);
    struct rect around = rect_grown(rect_of_point(anchor_of(target)), NEAR_RADIUS);
    uint64_t best_rank = UINT64_MAX;
    struct point best = {0, 0};
    size_t count = router->arc_count;
    for (size_t i = 0; i < count && router->arcs[i].steps <= NEAR_MAX_STEPS; i++) {
        struct arc arc = router->arcs[i];
        struct point corner = corner_of(router, arc.cell);
        for (uint64_t left = arc.board & board_of_rect(around, corner); left; left &= left - 1) {
            struct point at = board_first_tile(left, corner);
            struct point gap = rect_gap(rect_of_point(at), target);
            uint64_t rank = (uint64_t)(gap.x * gap.x + gap.y * gap.y) << 48 |
                            (uint64_t)arc.steps << 32 | (uint64_t)at.x << 16 | (uint64_t)at.y;
            if (rank < best_rank) {
                best_rank = rank;
                best = at;
                router->arc_count = i + 1;
            }
        }
    }
    if (best_rank == UINT64_MAX)
        return false;
    router->useful[cell_of(router, best)] = board_of_tile(best);
    return true;
}

// Keeps, of the moves from an arc, those that enter a useful position. Returns where they start.
static uint64_t strike_moves(struct router *router, uint32_t cell, uint64_t board) {
    uint64_t useful = 0;
    UNROLLED for (int move = 0; move < DIRECTION_COUNT; move++) {
        router->moves[cell][move] &= ~board | board_at(&router->useful[cell], MOVES[move]);
        useful |= router->moves[cell][move];
    }
    return useful & board;
}

// A move leads at most one ring outward, so it is useful if it enters a position that is useful in
// any later ring. That is why a ring's own are marked only after all of its moves are judged.
static void strike_detours(struct router *router) {
    struct arc *end = router->arcs + router->arc_count;
    uint32_t last = end[-1].steps;
    for (uint32_t steps = last; end > router->arcs; steps--) {
        struct arc *ring = end;
        while (ring > router->arcs && ring[-1].steps == steps) {
            ring--;
            uint32_t cell = ring->cell;
            if (steps == last)
                ring->board &= router->useful[cell];
            else
                ring->board =
                    router->needed[cell] == steps + 1 ? strike_moves(router, cell, ring->board) : 0;
        }
        for (; end > ring; end--) {
            if (!end[-1].board)
                continue;
            uint32_t cell = end[-1].cell;
            router->useful[cell] |= end[-1].board;
            router->needed[cell] = steps;
            UNROLLED for (int move = 0; move < DIRECTION_COUNT; move++) {
                router->needed[(int32_t)cell + MOVES[move].y * CELLS_ACROSS + MOVES[move].x] =
                    steps;
            }
        }
    }
}

static void list_waypoints(const struct router *router, struct flag_route *route) {
    size_t limit = (size_t)MAX(router->query->max_waypoints, 1);
    struct point at = anchor_of(router->query->src);
    int heading = -1;
    for (uint32_t left = router->arcs[router->arc_count - 1].steps; left > 0; left--) {
        const uint64_t *moves = router->moves[cell_of(router, at)];
        int move = 0;
        while (!(moves[move] & board_of_tile(at)))
            move++;
        if (move != heading && route->count == limit) {
            route->cut = true;
            return;
        }
        route->count += move != heading;
        heading = move;
        at = (struct point){at.x + MOVES[move].x, at.y + MOVES[move].y};
        route->waypoints[route->count - 1] = at;
    }
}

void router_find(struct router *router, const struct flag_map *map, const struct flag_query *query,
                 struct flag_route *route) {
    struct point start = anchor_of(query->src);
    route->outcome = ROUTE_ARRIVED;
    route->cut = false;
    route->count = 0;
    if (flag_reached(map, query, start))
        return;

    int32_t side = WINDOW_SIDE + 1 - query->src.width;
    router->search++;
    router->map = map;
    router->query = query;
    router->window =
        (struct rect){start.x - WINDOW_SIDE / 2, start.y - WINDOW_SIDE / 2, side, side};
    router->origin = (struct point){(router->window.x & -ZONE_SIDE) - ZONE_SIDE,
                                    (router->window.y & -ZONE_SIDE) - ZONE_SIDE};
    router->goal_bounds = flag_reach_bounds(query);

    if (side < WINDOW_SIDE / 2) { // the mover is so large that no neighbour is in the window
        bool near = query->move_near && steps_between(start, anchor_of(query->dest)) <= NEAR_RADIUS;
        route->outcome = near ? ROUTE_NEAR : ROUTE_NONE;
        return;
    }
    if (!flood(router))
        route->outcome = query->move_near && settle_for_closest(router) ? ROUTE_NEAR : ROUTE_NONE;
    if (route->outcome != ROUTE_NONE) {
        strike_detours(router);
        list_waypoints(router, route);
    }
}
