// Successors are those of jump point search without corner cutting (Harabor and Grastien, 2012),
// with no nodes on the diagonals. Subgoals are found by clearance (Uras, Koenig and Hernández,
// 2013).
#include "common/jumps/scan.h"

enum { WORDS_PER_WORK = 16 };

struct scanner {
    const struct graph *graph;
    struct jump_scan *scan;
    bool seeks_subgoals; // and so stops at every corner
    int32_t left, top, right, bottom;
    int64_t words_left;
};

ALWAYS_INLINE uint64_t stops_in(const struct chunk *chunk, int32_t line, int direction,
                                bool seeks_subgoals) {
    uint64_t stops = chunk->stops[direction / 2][line];
    return seeks_subgoals ? stops | chunk->stops[opposite_of(direction) / 2][line] : stops;
}

// The steps to the next stop in a straight direction, or to just off the map.
ALWAYS_INLINE int32_t steps_to_stop(const struct graph *graph, struct point from, int direction,
                                    bool seeks_subgoals) {
    bool vertical = STEPS[direction].y, forward = STEPS[direction].x + STEPS[direction].y > 0;
    int32_t along = vertical ? from.y : from.x, line = within_chunk(vertical ? from.x : from.y);
    int32_t within = within_chunk(along), stride = vertical ? graph->chunks_across : 1;
    int32_t to_edge = forward ? (vertical ? graph->height : graph->width) - along : along + 1;
    const struct chunk *const *chunk = &graph->chunks[graph_chunk_index(graph, from)];
    uint64_t word = stops_in(*chunk, line, direction, seeks_subgoals);
    word &= forward ? ~UINT64_C(1) << within : (UINT64_C(1) << within) - 1;
    int32_t passed = forward ? -within : within - (CHUNK_SIDE - 1); // steps to the word's first
    while (!word) {
        if ((passed += CHUNK_SIDE) >= to_edge)
            return to_edge;
        chunk += forward ? stride : -stride;
        word = stops_in(*chunk, line, direction, seeks_subgoals);
    }
    return passed + (forward ? lowest_bit(word) : CHUNK_SIDE - 1 - highest_bit(word));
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
ALWAYS_INLINE void add_jump_if(struct scanner *scanner, bool is_wanted, struct point at,
                               int direction) {
    struct jump_scan *scan = scanner->scan;
    scan->items[scan->count] =
        (struct jump){(uint16_t)at.x, (uint16_t)at.y, 0, NO_SLOT, direction / 2 & 3};
    scan->count += is_wanted;
}

// Adds the stop in a straight direction if it is open and within `reach` steps. Returns the steps
// to it, and leaves in `*can_step` whether the first of them is legal.
ALWAYS_INLINE int32_t scan_line(struct scanner *scanner, struct point from, int direction,
                                int32_t reach, bool *can_step) {
    int32_t steps = steps_to_stop(scanner->graph, from, direction, scanner->seeks_subgoals);
    struct point stop = point_along(from, direction, steps);
    bool is_open = graph_is_open(scanner->graph, stop);
    add_jump_if(scanner, is_open & (steps <= reach), stop, direction);
    cover(scanner, point_along(from, direction, MIN(steps, reach)), direction);
    scanner->words_left -= 2 + steps / CHUNK_SIDE;
    *can_step = is_open | (steps > 1);
    return steps;
}

// Goes along a diagonal, and scans both lines ahead from each of its positions. A subgoal counts
// only if the lines before, of which the first reached `steps`, were clear beyond it.
ALWAYS_INLINE enum engine_status scan_diagonal(struct scanner *scanner, struct point at,
                                               int direction, const int32_t steps[4]) {
    const struct graph *graph = scanner->graph;
    const int lines[2] = {direction - 1, (direction + 1) % DIRECTION_COUNT};
    int32_t reach[2];
    bool can_step[2];
    for (int i = 0; i < 2; i++) {
        reach[i] = scanner->seeks_subgoals ? steps[lines[i] / 2] - 1 : INT32_MAX;
        can_step[i] = graph_is_open(graph, point_along(at, lines[i], 1));
    }
    while (can_step[0] & can_step[1] && graph_is_open(graph, point_along(at, direction, 1))) {
        if (scanner->words_left < 0)
            return ENGINE_GAVE_UP;
        if (!ARRAY_RESERVE(scanner->scan, scanner->scan->count + 2))
            return ENGINE_NO_MEMORY;
        at = point_along(at, direction, 1);
        if (scanner->seeks_subgoals && graph_is_corner(graph, at)) {
            add_jump_if(scanner, true, at, EAST);
            break;
        }
        UNROLLED_FOR(int i = 0; i < 2; i++) {
            int32_t clear = scan_line(scanner, at, lines[i], reach[i], &can_step[i]) - 1;
            reach[i] = scanner->seeks_subgoals ? MIN(reach[i], clear) : INT32_MAX;
        }
    }
    cover(scanner, at, lines[0]);
    cover(scanner, at, lines[1]);
    return ENGINE_DONE;
}

ALWAYS_INLINE enum engine_status scan_around(struct jump_scan *scan, const struct graph *graph,
                                             struct point from, unsigned directions,
                                             bool seeks_subgoals, int64_t most_work,
                                             int64_t *budget) {
    scan->count = 0;
    if (!ARRAY_RESERVE(scan, 4))
        return ENGINE_NO_MEMORY;
    int64_t words = MIN(most_work, MAX_SCAN_WORK) * WORDS_PER_WORK;
    struct scanner scanner = {graph, scan, seeks_subgoals, from.x, from.y, from.x, from.y, words};
    int32_t steps[4] = {0};
    UNROLLED_FOR(int direction = 0; direction < DIRECTION_COUNT; direction += 2)
        if (has_bit(directions, direction))
            steps[direction / 2] = scan_line(&scanner, from, direction, INT32_MAX, &(bool){false});
    enum engine_status status = ENGINE_DONE;
    UNROLLED_FOR(int direction = 1; direction < DIRECTION_COUNT; direction += 2)
        if (has_bit(directions, direction) && status == ENGINE_DONE)
            status = scan_diagonal(&scanner, from, direction, steps);
    for (size_t i = 0; i < scan->count; i++)
        scan->items[i].chunk = (uint16_t)graph_chunk_index(graph, jump_point(scan->items[i]));
    // Whether a scan stops or steps on depends on the positions around.
    scan->box = (struct box){(int16_t)(scanner.left - 1), (int16_t)(scanner.top - 1),
                             (int16_t)(scanner.right + 1), (int16_t)(scanner.bottom + 1)};
    *budget -= 1 + (words - scanner.words_left) / WORDS_PER_WORK;
    return status;
}

unsigned directions_after_jump(const struct graph *graph, struct point at, int heading) {
    int ahead = 2 * heading;
    unsigned open = directions_turned(graph_open_around(graph, at), DIRECTION_COUNT - ahead);
    unsigned directions = 1 << EAST; // as if that were the heading
    if (has_bit(open, SOUTH) && !has_bit(open, SOUTH_WEST))
        directions |= 1 << SOUTH | 1 << SOUTH_EAST;
    if (has_bit(open, NORTH) && !has_bit(open, NORTH_WEST))
        directions |= 1 << NORTH | 1 << NORTH_EAST;
    return directions_turned(directions, ahead);
}

enum engine_status scan_successors(struct jump_scan *scan, const struct graph *graph,
                                   struct point from, unsigned directions, int64_t most_work,
                                   int64_t *budget) {
    return scan_around(scan, graph, from, directions, false, most_work, budget);
}

enum engine_status scan_subgoals(struct jump_scan *scan, const struct graph *graph,
                                 struct point from, int64_t most_work, int64_t *budget) {
    return scan_around(scan, graph, from, ALL_DIRECTIONS, true, most_work, budget);
}
