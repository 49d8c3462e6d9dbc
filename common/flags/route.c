// Breadth-first search, run on bitboards: Lee's wavefront algorithm (1961), with a whole level
// expanded at once by shifts and masks in place of a queue.
//
// The rules describe the usual form, with a queue and a fixed order of moves. Of all shortest walks
// to a goal, that finds the first in dictionary order of its moves. Lee's backtrace would pick
// another, so ours has a pass more:
//
// 1. Flood outward from the start, keeping each frontier, until one holds a goal.
// 2. Go back through the frontiers, keeping the positions that are on a shortest walk to a goal.
// 3. Walk from the start through those, always by the first move that fits.
//
// All but the entry points is inlined, so that it is compiled once for each instruction set.
#include "common/flags/route.h"

#include <assert.h>
#include <string.h>

#include "common/flags/bit_rows.h"
#include "common/flags/rules.h"
#include "common/flags/step.h"

// ---- The window: the moves that a mover can make, worked out as the search comes near them ------

// In the order that breaks ties.
static const struct point MOVES[DIRECTION_COUNT] = {{-1, 0},  {1, 0},  {0, -1}, {0, 1},
                                                    {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

// Rows from `first` up to, but not including, `end`.
struct row_span {
    int first, end;
};

// Nothing is cleared between searches: only the rows of the two spans mean anything.
struct window {
    const struct flag_map *map;
    const struct flag_query *query;
    struct point origin; // the tile in column 0 of row 0
    struct row_span loaded, prepared;

    // When loaded:
    struct plane enterable[CONTACT_COUNT][4]; // see contact_side()
    struct plane visited, on_path;            // empty, for the search to fill

    // When prepared: a bit for each move, in the column that it leaves and the row that it enters.
    struct plane moves[DIRECTION_COUNT];
};

ALWAYS_INLINE void window_open(struct window *window, const struct flag_map *map,
                               const struct flag_query *query) {
    window->map = map;
    window->query = query;
    window->origin.x = query->src.x - WINDOW_SIDE / 2;
    window->origin.y = (query->src.y & -ZONE_SIDE) - WINDOW_SIDE / 2 - WINDOW_MARGIN;
    int row = query->src.y - window->origin.y;
    window->loaded = (struct row_span){row & -ZONE_SIDE, row & -ZONE_SIDE};
    window->prepared = (struct row_span){row & -STRIP_ROWS, row & -STRIP_ROWS};
}

// Numbers the four sides, or the four corners, that a contact can be on, as MOVES does.
ALWAYS_INLINE int contact_side(struct point outward) {
    if (outward.x && outward.y)
        return (outward.x > 0) + 2 * (outward.y > 0);
    return outward.x ? outward.x > 0 : 2 + (outward.y > 0);
}

typedef uint8_t two_bitboards __attribute__((vector_size(16), aligned(8), may_alias));

// Turns two bitboards from each of eight neighbouring zones into two planes' rows of 64 tiles.
ALWAYS_INLINE void bitboards_to_rows(two_bitboards bitboards[8], uint64_t rows[2][ZONE_SIDE]) {
    UNROLLED_FOR(int round = 0; round < 3; round++) {
        two_bitboards zipped[8];
        UNROLLED_FOR(size_t i = 0; i < 4; i++) {
            zipped[2 * i] = __builtin_shufflevector(bitboards[i], bitboards[i + 4], 0, 16, 1, 17, 2,
                                                    18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            zipped[2 * i + 1] =
                __builtin_shufflevector(bitboards[i], bitboards[i + 4], 8, 24, 9, 25, 10, 26, 11,
                                        27, 12, 28, 13, 29, 14, 30, 15, 31);
        }
        UNROLLED_FOR(int i = 0; i < 8; i++) {
            bitboards[i] = zipped[i];
        }
    }
    UNROLLED_FOR(int i = 0; i < 8; i++) {
        ((two_bitboards *)rows)[i] = bitboards[i];
    }
}

enum { WALL_PLANES = 8, SOLID_PLANE = WALL_PLANES, ZONES_ACROSS = WINDOW_SIDE / ZONE_SIDE };

// One row of zones. The window cuts a zone at each end, and the two parts share the first place.
struct band {
    uint64_t rows[2][WALL_PLANES + 2][ZONE_SIDE]; // west and east, for each wall and SOLID_PLANE
};

ALWAYS_INLINE void read_band(const struct window *window, int row, struct band *band) {
    const struct zone *zones[ZONES_ACROSS + 1];
    flag_map_zones_eastward(window->map, window->query->level,
                            (struct point){window->origin.x, window->origin.y + row}, zones,
                            COUNT_OF(zones));
    const uint64_t *walls[ZONES_ACROSS + 1];
    uint64_t solid[ZONES_ACROSS + 1];
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        walls[i] = wall_planes(zones[i], window->query->collision);
        solid[i] = zone_blocked(zones[i], FLAG_SOLID, window->query->collision);
    }

    uint64_t from_last = bitboard_of_columns(window->origin.x & 7), ends[WALL_PLANES];
    for (int wall = 0; wall < WALL_PLANES; wall++)
        ends[wall] = (walls[0][wall] & ~from_last) | (walls[ZONES_ACROSS][wall] & from_last);
    walls[0] = ends;
    solid[0] = (solid[0] & ~from_last) | (solid[ZONES_ACROSS] & from_last);

    // The planes go in pairs. What is paired with the solid one is never read.
    for (int half = 0; half < 2; half++)
        UNROLLED_FOR(int plane = 0; plane <= SOLID_PLANE; plane += 2) {
            two_bitboards bitboards[8];
            UNROLLED_FOR(int i = 0; i < 8; i++) {
                int zone = 8 * half + i;
                bitboards[i] = *(const two_bitboards *)(plane < SOLID_PLANE ? &walls[zone][plane]
                                                                            : &solid[zone]);
            }
            bitboards_to_rows(bitboards, &band->rows[half][plane]);
        }
}

// Four rows of a band, rotated so that they begin at the window's first column.
ALWAYS_INLINE struct strip band_strip(const struct band *band, int plane, int row, int rotation) {
    lanes west = *(const lanes *)&band->rows[0][plane][row];
    lanes east = *(const lanes *)&band->rows[1][plane][row];
    return (struct strip){west >> rotation | east << 1 << (63 - rotation),
                          east >> rotation | west << 1 << (63 - rotation)};
}

// Tiles outside the window count as solid, which keeps the whole footprint inside.
ALWAYS_INLINE void load_band(struct window *window, int first_row, int32_t size) {
    struct band band;
    read_band(window, first_row, &band);
    int rotation = window->origin.x & 7, lowest = WINDOW_MARGIN + (window->query->src.y & 7);
    for (int offset = 0; offset < ZONE_SIDE; offset += STRIP_ROWS) {
        int row = first_row + offset;
        lanes inside = ((lanes){0, 1, 2, 3} + (uint64_t)(row - lowest)) / WINDOW_SIDE == 0;
        struct strip open = strip_minus((struct strip){inside, inside},
                                        band_strip(&band, SOLID_PLANE, offset, rotation));
        struct strip walls[WALL_PLANES];
        UNROLLED_FOR(int wall = 0; wall < WALL_PLANES; wall++) {
            walls[wall] = band_strip(&band, wall, offset, rotation);
        }
        UNROLLED_FOR(int contact = 0; contact < CONTACT_COUNT; contact++) {
            if (contact == (size == 1 ? CONTACT_EDGE : CONTACT_ALONE))
                continue;
            UNROLLED_FOR(int side = 0; side < 4; side++) {
                uint32_t mask =
                    walls_in_the_way(contact, MOVES[side + (contact == CONTACT_CORNER) * 4]);
                struct strip enterable = open;
                UNROLLED_FOR(int wall = 0; wall < WALL_PLANES; wall++) {
                    if (mask >> wall & 1)
                        enterable = strip_minus(enterable, walls[wall]);
                }
                plane_write(&window->enterable[contact][side], row, enterable);
            }
        }
        plane_write(&window->visited, row, (struct strip){0});
        plane_write(&window->on_path, row, (struct strip){0});
    }
}

ALWAYS_INLINE void prepare_strip(struct window *window, int row, int32_t size) {
    UNROLLED_FOR(int move = 0; move < DIRECTION_COUNT; move++) {
        struct entered parts[STEP_PARTS];
        step_parts(MOVES[move], size, parts);
        struct strip allowed = {~(lanes){0}, ~(lanes){0}};
        UNROLLED_FOR(int i = 0; i < STEP_PARTS; i++) {
            const struct plane *plane =
                &window->enterable[parts[i].contact][contact_side(parts[i].outward)];
            struct rect tiles = parts[i].tiles;
            for (int32_t z = tiles.y; z < tiles.y + tiles.height; z++)
                for (int32_t x = tiles.x; x < tiles.x + tiles.width; x++)
                    allowed = strip_and(
                        allowed, strip_shifted(plane_read(plane, row - MOVES[move].y + z), x));
        }
        plane_write(&window->moves[move], row, allowed);
    }
}

// Widens `have` by `step` rows toward `wanted`, and gives the first new row. False once it covers
// it.
ALWAYS_INLINE bool span_widen(struct row_span *have, struct row_span wanted, int step, int *row) {
    if (have->first > wanted.first)
        *row = have->first -= step;
    else if (have->end < wanted.end)
        *row = (have->end += step) - step;
    else
        return false;
    return true;
}

// Prepares whole strips of rows, and loads what their moves can touch.
ALWAYS_INLINE void window_prepare(struct window *window, struct row_span rows) {
    int32_t size = window->query->src.width;
    int row;
    while (span_widen(&window->loaded, (struct row_span){rows.first - 1, rows.end + size},
                      ZONE_SIDE, &row))
        load_band(window, row, size);
    while (span_widen(&window->prepared, rows, STRIP_ROWS, &row)) {
        if (size == 1)
            prepare_strip(window, row, 1);
        else
            prepare_strip(window, row, size);
    }
}

// ---- The search ---------------------------------------------------------------------------------

enum { NEAR_RADIUS = 10, NEAR_MAX_STEPS = 99 };

// A larger mover has no neighbour in the window.
enum { MAX_MOVING_SIZE = WINDOW_SIDE / 2 + 1 };

// The part of one frontier that lies in one strip of rows.
struct frontier_strip {
    _Alignas(32) struct strip positions;
    int row;
    int steps; // from the start
};

struct flag_search {
    struct window window;
    bool use_avx2;
    // By steps, and then by row. Each has a position of its own; the spare is for one to be judged.
    struct frontier_strip parts[WINDOW_SIDE * WINDOW_SIDE + 1];
};

// A rectangle of the map, as the window sees it.
struct window_area {
    struct row_span rows;
    uint64_t west, east; // its columns
};

static uint64_t columns_before(int column) {
    return column >= 64 ? UINT64_MAX : (UINT64_C(1) << MAX(column, 0)) - 1;
}

ALWAYS_INLINE struct window_area area_of(const struct window *window, struct rect rect) {
    int x = rect.x - window->origin.x, z = rect.y - window->origin.y;
    return (struct window_area){{z, z + rect.height},
                                columns_before(x + rect.width) & ~columns_before(x),
                                columns_before(x + rect.width - 64) & ~columns_before(x - 64)};
}

// Whether the flood has been in the area.
ALWAYS_INLINE bool has_visited(const struct window *window, const struct window_area *area) {
    int end = MIN(area->rows.end, window->prepared.end);
    uint64_t visited = 0;
    for (int row = MAX(area->rows.first, window->prepared.first); row < end; row++)
        visited |=
            (window->visited.west[row] & area->west) | (window->visited.east[row] & area->east);
    return visited;
}

// Lists a part's positions in an area, as tiles of the map.
ALWAYS_INLINE int positions_in(const struct window *window, const struct frontier_strip *part,
                               const struct window_area *area,
                               struct point tiles[STRIP_ROWS * WINDOW_SIDE]) {
    if (part->row >= area->rows.end || part->row + STRIP_ROWS <= area->rows.first)
        return 0;
    struct strip strip = {part->positions.west & area->west, part->positions.east & area->east};
    if (!strip_has_any(strip))
        return 0;
    int count = 0;
    for (int row = MAX(part->row, area->rows.first);
         row < MIN(part->row + STRIP_ROWS, area->rows.end); row++)
        for (int half = 0; half < 2; half++)
            for (uint64_t bits = (half ? strip.east : strip.west)[row - part->row]; bits;
                 bits &= bits - 1)
                tiles[count++] = (struct point){
                    window->origin.x + 64 * half + __builtin_ctzll(bits), window->origin.y + row};
    return count;
}

ALWAYS_INLINE void mark_on_path(struct window *window, struct point tile) {
    plane_add(&window->on_path, tile.x - window->origin.x, tile.y - window->origin.y);
}

// Returns whether the part is worth keeping, for the caller to add up: no branch could be
// predicted.
ALWAYS_INLINE bool part_fill(struct frontier_strip *part, struct strip positions, int row,
                             int steps) {
    part->positions.west = positions.west;
    part->positions.east = positions.east;
    part->row = row;
    part->steps = steps;
    return strip_has_any(positions);
}

// The strips within a step of the parts from `first` to `last`, which are of one frontier.
ALWAYS_INLINE struct row_span rows_around(const struct frontier_strip *first,
                                          const struct frontier_strip *last) {
    bool below = first->positions.west[0] | first->positions.east[0];
    bool above = last->positions.west[STRIP_ROWS - 1] | last->positions.east[STRIP_ROWS - 1];
    return (struct row_span){first->row - below * STRIP_ROWS, last->row + (1 + above) * STRIP_ROWS};
}

// Takes a step from all that was visited, and appends what is new as a frontier. Returns its end.
ALWAYS_INLINE struct frontier_strip *expand(struct window *window, struct row_span rows, int steps,
                                            struct frontier_strip *end) {
    struct strip below = plane_read(&window->visited, rows.first - 1);
    for (int row = rows.first; row < rows.end; row += STRIP_ROWS) {
        struct strip visited = plane_read(&window->visited, row);
        struct strip by_dz[3] = {plane_read(&window->visited, row + 1), visited, below};
        struct strip by_dx[3] = {0};
        UNROLLED_FOR(int move = 0; move < DIRECTION_COUNT; move++) {
            struct strip movers =
                strip_and(by_dz[MOVES[move].y + 1], plane_read(&window->moves[move], row));
            by_dx[MOVES[move].x + 1] = strip_or(by_dx[MOVES[move].x + 1], movers);
        }
        struct strip entered =
            strip_or(strip_or(strip_shifted(by_dx[0], 1), by_dx[1]), strip_shifted(by_dx[2], -1));
        below = plane_read(&window->visited, row + STRIP_ROWS - 1); // before this frontier is in it
        plane_write(&window->visited, row, strip_or(visited, entered));
        end += part_fill(end, strip_minus(entered, visited), row, steps);
    }
    return end;
}

// Marks the goals among a frontier's positions as on the path. False if there is none.
ALWAYS_INLINE bool mark_goals(struct window *window, const struct window_area *bounds,
                              const struct frontier_strip *frontier,
                              const struct frontier_strip *end) {
    bool found = false;
    struct point tiles[STRIP_ROWS * WINDOW_SIDE];
    for (; frontier < end; frontier++)
        for (int i = positions_in(window, frontier, bounds, tiles); i-- > 0;)
            if (flag_reached(window->map, window->query, tiles[i])) {
                mark_on_path(window, tiles[i]);
                found = true;
            }
    return found;
}

// Returns the end of the parts. If it met a goal, that is in the last frontier. The start is none.
ALWAYS_INLINE struct frontier_strip *flood(struct window *window, struct frontier_strip *frontier,
                                           bool *arrived) {
    int start_row = window->query->src.y - window->origin.y, row = start_row & -STRIP_ROWS;
    window_prepare(window, (struct row_span){row, row + STRIP_ROWS});
    plane_add(&window->visited, WINDOW_SIDE / 2, start_row);
    *frontier = (struct frontier_strip){plane_read(&window->visited, row), row, 0};

    struct window_area goal_bounds = area_of(window, flag_reach_bounds(window->query));
    struct frontier_strip *end = frontier + 1;
    *arrived = false;
    for (int steps = 1; frontier < end && !*arrived; steps++) {
        struct row_span rows = rows_around(frontier, end - 1);
        window_prepare(window, rows);
        frontier = end;
        assert(rows.first > 0 && rows.end < WINDOW_ROWS); // the margins are never entered
        end = expand(window, rows, steps, frontier);
        *arrived =
            has_visited(window, &goal_bounds) && mark_goals(window, &goal_bounds, frontier, end);
    }
    return end;
}

// A small area that holds the closest approach, if there is one.
ALWAYS_INLINE struct window_area area_of_closest(const struct window *window, struct rect target) {
    struct rect allowed = rect_grown(rect_of_point(anchor_of(target)), NEAR_RADIUS);
    int radius = 0;
    for (; radius < NEAR_RADIUS; radius++) {
        struct window_area area =
            area_of(window, rect_overlap(allowed, rect_grown(target, radius)));
        if (has_visited(window, &area))
            break;
    }
    // What was visited may be in a corner, and so up to the root of 2 times as far in a straight
    // line.
    return area_of(window, rect_overlap(allowed, rect_grown(target, radius * 3 / 2)));
}

// Marks the closest approach as on the path. Returns the end of the parts up to its own, or NULL.
ALWAYS_INLINE struct frontier_strip *
mark_closest(struct window *window, struct frontier_strip *part, const struct frontier_strip *end) {
    for (; end[-1].steps > NEAR_MAX_STEPS; end--)
        plane_remove(&window->visited, end[-1].row, end[-1].positions);
    struct rect target = flag_turned_target(window->query);
    struct window_area area = area_of_closest(window, target);
    struct point tiles[STRIP_ROWS * WINDOW_SIDE], best = {0, 0};
    uint64_t best_rank = UINT64_MAX;
    struct frontier_strip *best_end = NULL;
    for (; part < end; part++)
        for (int i = positions_in(window, part, &area, tiles); i-- > 0;) {
            struct point gap = rect_gap(rect_of_point(tiles[i]), target);
            uint64_t rank = (uint64_t)(gap.x * gap.x + gap.y * gap.y) << 48 |
                            (uint64_t)part->steps << 32 | (uint64_t)tiles[i].x << 16 |
                            (uint64_t)tiles[i].y;
            if (rank >= best_rank)
                continue;
            best_rank = rank;
            best = tiles[i];
            best_end = part + 1;
        }
    if (best_end)
        mark_on_path(window, best);
    return best_end;
}

// The positions in a strip that have a move to one on the path.
ALWAYS_INLINE struct strip leading_onto_path(const struct window *window, int row) {
    struct strip found = {0};
    UNROLLED_FOR(int move = 0; move < DIRECTION_COUNT; move++) {
        int entered_row = row + MOVES[move].y;
        struct strip ahead =
            strip_shifted(plane_read(&window->on_path, entered_row), MOVES[move].x);
        found = strip_or(found, strip_and(ahead, plane_read(&window->moves[move], entered_row)));
    }
    return found;
}

// Cuts the parts down to their positions on a shortest walk, and moves those that are left up
// against `end`. Returns the first. A move leads at most one frontier outward, so a position is on
// such a walk if it has a move to one that is, in any later frontier. That is why a frontier is
// marked only after it is judged.
ALWAYS_INLINE struct frontier_strip *keep_shortest_walks(struct window *window,
                                                         const struct frontier_strip *first,
                                                         struct frontier_strip *end) {
    struct frontier_strip *kept = end;
    struct row_span rows = {0, WINDOW_ROWS};
    for (int last = end[-1].steps, steps = last; steps >= 0; steps--) {
        struct frontier_strip *frontier_end = kept;
        while (end > first && end[-1].steps == steps) {
            int row = (--end)->row;
            if (row < rows.first || row >= rows.end)
                continue;
            struct strip on_path =
                strip_and(end->positions, steps == last ? plane_read(&window->on_path, row)
                                                        : leading_onto_path(window, row));
            kept -= part_fill(kept - 1, on_path, row, steps);
        }
        for (const struct frontier_strip *part = kept; part < frontier_end; part++)
            plane_insert(&window->on_path, part->row, part->positions);
        rows = rows_around(kept, frontier_end - 1);
    }
    return kept;
}

ALWAYS_INLINE struct point first_move_on_path(const struct window *window, int column, int row) {
    const struct point *move = MOVES;
    while (!plane_has(&window->moves[move - MOVES], column, row + move->y) ||
           !plane_has(&window->on_path, column + move->x, row + move->y))
        move++;
    assert(move < MOVES + DIRECTION_COUNT);
    return *move;
}

// Each frontier leaves `on_path` as the walk gets to it, so that every move onto it leads outward.
ALWAYS_INLINE void list_waypoints(struct window *window, const struct frontier_strip *part,
                                  const struct frontier_strip *end, struct flag_route *route) {
    size_t limit = (size_t)MAX(window->query->max_waypoints, 1);
    struct point at = anchor_of(window->query->src), heading = {0, 0};
    for (int steps = 0; steps < end[-1].steps; steps++) {
        for (; part->steps == steps; part++)
            plane_remove(&window->on_path, part->row, part->positions);
        struct point move =
            first_move_on_path(window, at.x - window->origin.x, at.y - window->origin.y);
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

ALWAYS_INLINE void run_passes(struct flag_search *search, struct flag_route *route) {
    struct window *window = &search->window;
    bool arrived;
    struct frontier_strip *end = flood(window, search->parts, &arrived);
    if (!arrived) {
        end = window->query->move_near ? mark_closest(window, search->parts, end) : NULL;
        route->outcome = end ? ROUTE_NEAR : ROUTE_NONE;
    }
    if (end)
        list_waypoints(window, keep_shortest_walks(window, search->parts, end), end, route);
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#else
#define WITH_AVX2
#define HAS_AVX2 false
#endif

WITH_AVX2 static void run_passes_with_avx2(struct flag_search *search, struct flag_route *route) {
    run_passes(search, route);
}

struct flag_search *flag_search_new(void) {
    struct flag_search *search = aligned_alloc(_Alignof(struct flag_search), sizeof *search);
    if (search) {
        search->window = (struct window){0};
        search->use_avx2 = HAS_AVX2;
    }
    return search;
}

void flag_search_free(struct flag_search *search) {
    free(search);
}

void flag_search_use_portable_code(struct flag_search *search) {
    search->use_avx2 = false;
}

void flag_search_run(struct flag_search *search, const struct flag_map *map,
                     const struct flag_query *query, struct flag_route *route) {
    assert(query->kind == FLAG_QUERY_FIND && query->max_waypoints <= MAX_WAYPOINTS);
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
    window_open(&search->window, map, query);
    if (search->use_avx2)
        run_passes_with_avx2(search, route);
    else
        run_passes(search, route);
}
