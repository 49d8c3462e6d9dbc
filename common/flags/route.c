// The rules describe a breadth-first search with a queue and a fixed order of moves. Of all
// shortest walks to a goal, that finds the first in dictionary order of its moves. So the same walk
// can be had with no queue, whole rows at a time:
//
// 1. Flood outward from the start, keeping each ring of positions, until one holds a goal.
// 2. Go back through the rings, keeping the positions that are on a shortest walk to a goal.
// 3. Walk from the start through those, always by the first move that fits.
#include "common/flags/route.h"

#include "common/flags/rules.h"
#include "common/flags/window.h"

enum { NEAR_RADIUS = 10, NEAR_MAX_STEPS = 99 };

// A larger mover has no neighbour in the window.
enum { MAX_MOVING_SIZE = WINDOW_SIDE / 2 + 1 };

// What one ring has in one block of rows.
struct arc {
    _Alignas(32) struct block positions;
    int row;
    int steps; // from the start
};

struct router {
    struct window window;
    bool use_avx2;
    // By steps, and then by row. Each has a position of its own; the spare is for one to be judged.
    struct arc arcs[WINDOW_SIDE * WINDOW_SIDE + 1];
};

// A rectangle of the map, as the window sees it.
struct area {
    struct span rows;
    uint64_t west, east; // its columns
};

static uint64_t columns_before(int column) {
    return column >= 64 ? UINT64_MAX : (UINT64_C(1) << MAX(column, 0)) - 1;
}

ALWAYS_INLINE struct area area_of(const struct window *window, struct rect rect) {
    int x = rect.x - window->origin.x, z = rect.y - window->origin.y;
    return (struct area){{z, z + rect.height},
                         columns_before(x + rect.width) & ~columns_before(x),
                         columns_before(x + rect.width - 64) & ~columns_before(x - 64)};
}

// Whether the flood has been in the area.
ALWAYS_INLINE bool has_seen(const struct window *window, const struct area *area) {
    int end = MIN(area->rows.end, window->prepared.end);
    uint64_t seen = 0;
    for (int row = MAX(area->rows.first, window->prepared.first); row < end; row++)
        seen |= (window->seen.west[row] & area->west) | (window->seen.east[row] & area->east);
    return seen;
}

// Lists an arc's positions in an area, as tiles of the map.
ALWAYS_INLINE int positions_in(const struct window *window, const struct arc *arc,
                               const struct area *area,
                               struct point tiles[BLOCK_ROWS * WINDOW_SIDE]) {
    if (arc->row >= area->rows.end || arc->row + BLOCK_ROWS <= area->rows.first)
        return 0;
    struct block block = {arc->positions.west & area->west, arc->positions.east & area->east};
    if (!block_has_any(block))
        return 0;
    int count = 0;
    for (int row = MAX(arc->row, area->rows.first);
         row < MIN(arc->row + BLOCK_ROWS, area->rows.end); row++)
        for (int half = 0; half < 2; half++)
            for (uint64_t bits = (half ? block.east : block.west)[row - arc->row]; bits;
                 bits &= bits - 1)
                tiles[count++] = (struct point){
                    window->origin.x + 64 * half + __builtin_ctzll(bits), window->origin.y + row};
    return count;
}

ALWAYS_INLINE void mark_useful(struct window *window, struct point tile) {
    plane_add(&window->useful, tile.x - window->origin.x, tile.y - window->origin.y);
}

// Returns whether the arc is worth keeping, for the caller to add up: no branch could be predicted.
ALWAYS_INLINE bool arc_fill(struct arc *arc, struct block positions, int row, int steps) {
    arc->positions.west = positions.west;
    arc->positions.east = positions.east;
    arc->row = row;
    arc->steps = steps;
    return block_has_any(positions);
}

// The blocks within a step of the arcs from `first` to `last`, which are of one ring.
ALWAYS_INLINE struct span rows_around(const struct arc *first, const struct arc *last) {
    bool below = first->positions.west[0] | first->positions.east[0];
    bool above = last->positions.west[BLOCK_ROWS - 1] | last->positions.east[BLOCK_ROWS - 1];
    return (struct span){first->row - below * BLOCK_ROWS, last->row + (1 + above) * BLOCK_ROWS};
}

// Takes a step from all that was seen, and appends what is new as a ring. Returns its end.
ALWAYS_INLINE struct arc *spread(struct window *window, struct span rows, int steps,
                                 struct arc *end) {
    struct block below = plane_read(&window->seen, rows.first - 1);
    for (int row = rows.first; row < rows.end; row += BLOCK_ROWS) {
        struct block seen = plane_read(&window->seen, row);
        struct block by_dz[3] = {plane_read(&window->seen, row + 1), seen, below};
        struct block by_dx[3] = {0};
        UNROLLED for (int move = 0; move < DIRECTION_COUNT; move++) {
            struct block movers =
                block_and(by_dz[MOVES[move].y + 1], plane_read(&window->moves[move], row));
            by_dx[MOVES[move].x + 1] = block_or(by_dx[MOVES[move].x + 1], movers);
        }
        struct block entered =
            block_or(block_or(block_looking(by_dx[0], 1), by_dx[1]), block_looking(by_dx[2], -1));
        below = plane_read(&window->seen, row + BLOCK_ROWS - 1); // before this ring is in it
        plane_write(&window->seen, row, block_or(seen, entered));
        end += arc_fill(end, block_minus(entered, seen), row, steps);
    }
    return end;
}

// Marks the goals among a ring's positions as useful. False if there is none.
ALWAYS_INLINE bool mark_goals(struct window *window, const struct area *bounds,
                              const struct arc *ring, const struct arc *end) {
    bool found = false;
    struct point tiles[BLOCK_ROWS * WINDOW_SIDE];
    for (; ring < end; ring++)
        for (int i = positions_in(window, ring, bounds, tiles); i-- > 0;)
            if (flag_reached(window->map, window->query, tiles[i])) {
                mark_useful(window, tiles[i]);
                found = true;
            }
    return found;
}

// Returns the end of the arcs. If it met a goal, that is in the last ring. The start is none.
ALWAYS_INLINE struct arc *flood(struct window *window, struct arc *ring, bool *arrived) {
    int start_row = window->query->src.y - window->origin.y, row = start_row & -BLOCK_ROWS;
    window_prepare(window, (struct span){row, row + BLOCK_ROWS});
    plane_add(&window->seen, WINDOW_SIDE / 2, start_row);
    *ring = (struct arc){plane_read(&window->seen, row), row, 0};

    struct area goal_bounds = area_of(window, flag_reach_bounds(window->query));
    struct arc *end = ring + 1;
    *arrived = false;
    for (int steps = 1; ring < end && !*arrived; steps++) {
        struct span rows = rows_around(ring, end - 1);
        window_prepare(window, rows);
        ring = end;
        end = spread(window, rows, steps, ring);
        *arrived = has_seen(window, &goal_bounds) && mark_goals(window, &goal_bounds, ring, end);
    }
    return end;
}

// A small area that holds the closest approach, if there is one.
ALWAYS_INLINE struct area area_of_closest(const struct window *window, struct rect target) {
    struct rect allowed = rect_grown(rect_of_point(anchor_of(target)), NEAR_RADIUS);
    int radius = 0;
    for (; radius < NEAR_RADIUS; radius++) {
        struct area area = area_of(window, rect_overlap(allowed, rect_grown(target, radius)));
        if (has_seen(window, &area))
            break;
    }
    // What was seen may be in a corner, and so up to the root of 2 times as far in a straight line.
    return area_of(window, rect_overlap(allowed, rect_grown(target, radius * 3 / 2)));
}

// Marks the closest approach as useful. Returns the end of the arcs up to its own, or NULL.
ALWAYS_INLINE struct arc *mark_closest(struct window *window, struct arc *arc,
                                       const struct arc *end) {
    for (; end[-1].steps > NEAR_MAX_STEPS; end--)
        plane_remove(&window->seen, end[-1].row, end[-1].positions);
    struct rect target = flag_turned_target(window->query);
    struct area area = area_of_closest(window, target);
    struct point tiles[BLOCK_ROWS * WINDOW_SIDE], best = {0, 0};
    uint64_t best_rank = UINT64_MAX;
    struct arc *best_end = NULL;
    for (; arc < end; arc++)
        for (int i = positions_in(window, arc, &area, tiles); i-- > 0;) {
            struct point gap = rect_gap(rect_of_point(tiles[i]), target);
            uint64_t rank = (uint64_t)(gap.x * gap.x + gap.y * gap.y) << 48 |
                            (uint64_t)arc->steps << 32 | (uint64_t)tiles[i].x << 16 |
                            (uint64_t)tiles[i].y;
            if (rank >= best_rank)
                continue;
            best_rank = rank;
            best = tiles[i];
            best_end = arc + 1;
        }
    if (best_end)
        mark_useful(window, best);
    return best_end;
}

// The positions in a block of rows that have a move to a useful one.
ALWAYS_INLINE struct block before_useful(const struct window *window, int row) {
    struct block found = {0};
    UNROLLED for (int move = 0; move < DIRECTION_COUNT; move++) {
        int entered_row = row + MOVES[move].y;
        struct block ahead = block_looking(plane_read(&window->useful, entered_row), MOVES[move].x);
        found = block_or(found, block_and(ahead, plane_read(&window->moves[move], entered_row)));
    }
    return found;
}

// Cuts the arcs down to their useful positions, and moves those that are left up against `end`.
// Returns the first. A move leads at most one ring outward, so a position is useful if it has a
// move to one that is, in any later ring. That is why a ring is marked only after it is judged.
ALWAYS_INLINE struct arc *keep_useful(struct window *window, const struct arc *first,
                                      struct arc *end) {
    struct arc *kept = end;
    struct span rows = {0, WINDOW_ROWS};
    for (int last = end[-1].steps, steps = last; steps >= 0; steps--) {
        struct arc *ring_end = kept;
        while (end > first && end[-1].steps == steps) {
            int row = (--end)->row;
            if (row < rows.first || row >= rows.end)
                continue;
            struct block useful =
                block_and(end->positions, steps == last ? plane_read(&window->useful, row)
                                                        : before_useful(window, row));
            kept -= arc_fill(kept - 1, useful, row, steps);
        }
        for (const struct arc *arc = kept; arc < ring_end; arc++)
            plane_insert(&window->useful, arc->row, arc->positions);
        rows = rows_around(kept, ring_end - 1);
    }
    return kept;
}

ALWAYS_INLINE struct point first_useful_move(const struct window *window, int column, int row) {
    const struct point *move = MOVES;
    while (!plane_has(&window->moves[move - MOVES], column, row + move->y) ||
           !plane_has(&window->useful, column + move->x, row + move->y))
        move++;
    return *move;
}

// Each ring stops being useful as the walk gets to it, so that every useful move leads outward.
ALWAYS_INLINE void list_waypoints(struct window *window, const struct arc *arc,
                                  const struct arc *end, struct flag_route *route) {
    size_t limit = (size_t)MAX(window->query->max_waypoints, 1);
    struct point at = anchor_of(window->query->src), heading = {0, 0};
    for (int steps = 0; steps < end[-1].steps; steps++) {
        for (; arc->steps == steps; arc++)
            plane_remove(&window->useful, arc->row, arc->positions);
        struct point move =
            first_useful_move(window, at.x - window->origin.x, at.y - window->origin.y);
        bool turns = !point_equal(move, heading);
        if (turns && route->count == limit) {
            route->cut = true;
            return;
        }
        route->count += turns;
        heading = move;
        at = route->waypoints[route->count - 1] = (struct point){at.x + move.x, at.y + move.y};
    }
}

ALWAYS_INLINE void search(struct router *router, struct flag_route *route) {
    struct window *window = &router->window;
    bool arrived;
    struct arc *end = flood(window, router->arcs, &arrived);
    if (!arrived) {
        end = window->query->move_near ? mark_closest(window, router->arcs, end) : NULL;
        route->outcome = end ? ROUTE_NEAR : ROUTE_NONE;
    }
    if (end)
        list_waypoints(window, keep_useful(window, router->arcs, end), end, route);
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#else
#define WITH_AVX2
#define HAS_AVX2 false
#endif

WITH_AVX2 static void search_with_avx2(struct router *router, struct flag_route *route) {
    search(router, route);
}

struct router *router_new(void) {
    struct router *router = aligned_alloc(_Alignof(struct router), sizeof *router);
    if (router) {
        router->window = (struct window){0};
        router->use_avx2 = HAS_AVX2;
    }
    return router;
}

void router_free(struct router *router) {
    free(router);
}

void router_forgo_avx2(struct router *router) {
    router->use_avx2 = false;
}

void router_find(struct router *router, const struct flag_map *map, const struct flag_query *query,
                 struct flag_route *route) {
    struct point start = anchor_of(query->src);
    route->outcome = ROUTE_ARRIVED;
    route->cut = false;
    route->count = 0;
    if (flag_reached(map, query, start))
        return;
    if (query->src.width > MAX_MOVING_SIZE) {
        bool near = query->move_near && steps_between(start, anchor_of(query->dest)) <= NEAR_RADIUS;
        route->outcome = near ? ROUTE_NEAR : ROUTE_NONE;
        return;
    }
    window_open(&router->window, map, query);
    if (router->use_avx2)
        search_with_avx2(router, route);
    else
        search(router, route);
}
