// Successors are those of jump point search without corner cutting (Harabor and Grastien, 2012),
// with no nodes on the diagonals. Subgoals are found by clearance (Uras, Koenig and Hernández,
// 2013).
//
// This file is compiled once for each instruction set, for the sake of quicker shifts.
#include "common/jumps/scan.h"

enum { WORDS_PER_WORK = 16, STEPS_ASTRAY = 8 };

struct scanner {
    const struct graph *graph;
    struct jump_scan *scan;
    struct jump *end;    // of what it has found
    bool seeks_subgoals; // and so stops at every corner
    const struct point *toward;
    int32_t left, top, right, bottom;
    int64_t words_left;
};

// A chunk beyond the edge of the map.
static const struct chunk NOWHERE;

// Looks along lines in one straight direction, from positions of one chunk.
struct lookout {
    const struct chunk *here, *next;
};

ALWAYS_INLINE struct lookout lookout_at(const struct graph *graph, struct point at, int direction) {
    struct point next =
        point_along((struct point){at.x & -CHUNK_SIDE, at.y & -CHUNK_SIDE}, direction, CHUNK_SIDE);
    return (struct lookout){graph_chunk(graph, at),
                            graph_contains(graph, next) ? graph_chunk(graph, next) : &NOWHERE};
}

ALWAYS_INLINE bool is_forward(int direction) {
    return direction == EAST || direction == SOUTH;
}

// The 64 bits of two chunks' words that come after place `within` of the first. The nearest is the
// lowest going forward, and else the highest.
ALWAYS_INLINE uint64_t bits_ahead(uint64_t here, uint64_t next, int32_t within, int direction) {
    return is_forward(direction) ? here >> 1 >> within | next << (63 - within)
                                 : here << 1 << (63 - within) | next >> within;
}

ALWAYS_INLINE uint64_t stops_in(const struct chunk *chunk, int32_t line, int direction,
                                bool seeks_subgoals) {
    uint64_t stops = chunk->stops[direction / 2][line];
    return seeks_subgoals ? stops | chunk->stops[opposite_of(direction) / 2][line] : stops;
}

// What lies within 64 steps in a straight direction.
struct sighting {
    int32_t steps; // to the first stop; 0 if there is none
    bool is_open;  // at that stop
    bool can_step; // the first step is legal
};

ALWAYS_INLINE struct sighting look(struct lookout lookout, struct point from, int direction,
                                   bool seeks_subgoals) {
    enum axis axis = STEPS[direction].y ? COLUMNS : ROWS;
    int32_t within = within_chunk(axis == ROWS ? from.x : from.y),
            line = within_chunk(axis == ROWS ? from.y : from.x);
    uint64_t open = bits_ahead(lookout.here->open[axis][1 + line],
                               lookout.next->open[axis][1 + line], within, direction);
    uint64_t stops = ~open | bits_ahead(stops_in(lookout.here, line, direction, seeks_subgoals),
                                        stops_in(lookout.next, line, direction, seeks_subgoals),
                                        within, direction);
    bool can_step = has_bit(open, is_forward(direction) ? 0 : 63);
    if (!stops)
        return (struct sighting){0, false, can_step};
    int bit = is_forward(direction) ? lowest_bit(stops) : highest_bit(stops);
    return (struct sighting){is_forward(direction) ? bit + 1 : CHUNK_SIDE - bit, has_bit(open, bit),
                             can_step};
}

// Widens the box on the side that lies in a straight direction.
ALWAYS_INLINE void cover(struct scanner *scanner, struct point at, int direction) {
    if (direction == EAST)
        scanner->right = MAX(scanner->right, at.x);
    else if (direction == SOUTH)
        scanner->bottom = MAX(scanner->bottom, at.y);
    else if (direction == WEST)
        scanner->left = MIN(scanner->left, at.x);
    else
        scanner->top = MIN(scanner->top, at.y);
}

// There is room for it.
ALWAYS_INLINE void add_jump(struct scanner *scanner, struct point at, int direction) {
    *scanner->end++ =
        (struct jump){(uint16_t)at.x, (uint16_t)at.y,
                      (uint16_t)graph_chunk_index(scanner->graph, at), NO_SLOT, direction / 2 & 3};
}

// Adds the stop in a straight direction if it is open and within `*reach` steps. For subgoals, the
// next line then reaches only as far as this one was clear. Returns whether the first step is
// legal.
ALWAYS_INLINE bool scan_line(struct scanner *scanner, struct lookout lookout, struct point from,
                             int direction, int32_t *reach) {
    bool seeks_subgoals = scanner->seeks_subgoals;
    struct sighting first = look(lookout, from, direction, seeks_subgoals), last = first;
    int32_t passed = 0;
    while (!last.steps && (!seeks_subgoals || passed + CHUNK_SIDE < *reach)) {
        struct point at = point_along(from, direction, passed += CHUNK_SIDE);
        last = look(lookout_at(scanner->graph, at, direction), at, direction, seeks_subgoals);
        scanner->words_left -= 2;
    }
    int32_t steps = last.steps ? passed + last.steps : *reach + 1;
    if (last.is_open && (!seeks_subgoals || steps <= *reach))
        add_jump(scanner, point_along(from, direction, steps), direction);
    cover(scanner, point_along(from, direction, seeks_subgoals ? MIN(steps, *reach) : steps),
          direction);
    *reach = seeks_subgoals ? MIN(*reach, steps - 1) : *reach;
    return first.can_step;
}

// Makes room for the jumps of a diagonal that crosses one chunk.
static bool make_room(struct jump_scan *scan, struct jump **end) {
    scan->count = scan->items ? (size_t)(*end - scan->items) : 0;
    bool has_room = ARRAY_RESERVE(scan, scan->count + 2 * CHUNK_SIDE + 4);
    *end = has_room ? scan->items + scan->count : *end;
    return has_room;
}

// The steps that it takes at most to leave the chunk in a straight direction.
ALWAYS_INLINE int32_t steps_out_of_chunk(struct point at, int direction) {
    int32_t within = within_chunk(STEPS[direction].y ? at.y : at.x);
    return is_forward(direction) ? CHUNK_SIDE - within : within + 1;
}

// The steps along a diagonal that are scanned before it breaks off.
ALWAYS_INLINE int32_t steps_to_scan(const struct point *toward, struct point at, int direction) {
    if (!toward)
        return MAX_MAP_SIDE;
    int32_t nearing =
        MIN((toward->x - at.x) * STEPS[direction].x, (toward->y - at.y) * STEPS[direction].y);
    return MAX(nearing, 0) + STEPS_ASTRAY;
}

// Goes along a diagonal, and scans both lines ahead from each of its positions. `reaches` are by
// direction / 2.
ALWAYS_INLINE enum engine_status scan_diagonal(struct scanner *scanner, struct point at,
                                               int direction, const int32_t reaches[4]) {
    const struct graph *graph = scanner->graph;
    const int left = direction - 1, right = (direction + 1) % DIRECTION_COUNT;
    int32_t left_reach = reaches[left / 2], right_reach = reaches[right / 2];
    bool can_step = graph_is_open(graph, point_along(at, left, 1)) &&
                    graph_is_open(graph, point_along(at, right, 1));
    int32_t steps_left = steps_to_scan(scanner->toward, at, direction);
    while (can_step) {
        struct jump *end = scanner->end;
        if (scanner->words_left < 0 || !make_room(scanner->scan, &end))
            return scanner->words_left < 0 ? ENGINE_GAVE_UP : ENGINE_NO_MEMORY;
        scanner->end = end;
        struct point first = point_along(at, direction, 1);
        if (!steps_left && graph_is_open(graph, first)) {
            add_jump(scanner, first, direction);
            scanner->end[-1].slot = ON_DIAGONAL;
        }
        if (!steps_left)
            break;
        struct lookout on_left = lookout_at(graph, first, left),
                       on_right = lookout_at(graph, first, right);
        int32_t room = MIN(steps_out_of_chunk(first, left), steps_out_of_chunk(first, right)),
                steps = 0;
        for (room = MIN(room, steps_left); can_step && steps < room; steps++) {
            at = point_along(at, direction, 1);
            int32_t x = within_chunk(at.x), y = within_chunk(at.y);
            bool is_corner = scanner->seeks_subgoals && has_bit(chunk_corners(on_left.here, y), x);
            if (is_corner)
                add_jump(scanner, at, EAST);
            can_step = !is_corner && has_bit(chunk_row(on_left.here, y), x);
            if (can_step) {
                can_step = scan_line(scanner, on_left, at, left, &left_reach);
                can_step &= scan_line(scanner, on_right, at, right, &right_reach);
            }
        }
        steps_left -= steps;
        scanner->words_left -= 2 * steps;
    }
    cover(scanner, at, left);
    cover(scanner, at, right);
    return ENGINE_DONE;
}

ALWAYS_INLINE enum engine_status scan_around(struct jump_scan *scan, const struct graph *graph,
                                             struct point from, unsigned directions,
                                             bool seeks_subgoals, const struct point *toward,
                                             int64_t most_work, int64_t *budget) {
    struct jump *end = scan->items;
    if (!make_room(scan, &end))
        return ENGINE_NO_MEMORY;
    int64_t words = MIN(most_work, MAX_SCAN_WORK) * WORDS_PER_WORK;
    struct scanner scanner = {graph,  scan,   end,    seeks_subgoals, toward,
                              from.x, from.y, from.x, from.y,         words};
    int32_t reaches[4] = {MAX_MAP_SIDE, MAX_MAP_SIDE, MAX_MAP_SIDE, MAX_MAP_SIDE};
    UNROLLED_FOR(int direction = 0; direction < DIRECTION_COUNT; direction += 2)
        if (has_bit(directions, direction))
            scan_line(&scanner, lookout_at(graph, from, direction), from, direction,
                      &reaches[direction / 2]);
    enum engine_status status = ENGINE_DONE;
    UNROLLED_FOR(int direction = 1; direction < DIRECTION_COUNT; direction += 2)
        if (has_bit(directions, direction) && status == ENGINE_DONE)
            status = scan_diagonal(&scanner, from, direction, reaches);
    scan->count = (size_t)(scanner.end - scan->items);
    // Whether a scan stops or steps on depends on the positions around.
    scan->box = (struct box){(int16_t)(scanner.left - 1), (int16_t)(scanner.top - 1),
                             (int16_t)(scanner.right + 1), (int16_t)(scanner.bottom + 1)};
    *budget -= 1 + (words - scanner.words_left) / WORDS_PER_WORK;
    return status;
}

static enum engine_status successors(struct jump_scan *scan, const struct graph *graph,
                                     struct point from, unsigned directions,
                                     const struct point *toward, int64_t most_work,
                                     int64_t *budget) {
    return scan_around(scan, graph, from, directions, false, toward, most_work, budget);
}

static enum engine_status subgoals(struct jump_scan *scan, const struct graph *graph,
                                   struct point from, int64_t most_work, int64_t *budget) {
    return scan_around(scan, graph, from, ALL_DIRECTIONS, true, NULL, most_work, budget);
}

const struct scan_kernels KERNELS(SCAN_KERNELS) = {successors, subgoals};
