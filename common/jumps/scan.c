// Successors are those of jump point search without corner cutting (Harabor and Grastien, 2012),
// with no nodes on the diagonals. Subgoals are found by clearance (Uras, Koenig and Hernández,
// 2013).
//
// This file is compiled once for each instruction set.
#include "common/jumps/scan.h"

#include "common/base/vector.h"

enum { WORDS_PER_WORK = 16, STEPS_ASTRAY = 8 };

struct scanner {
    const struct graph *graph;
    struct jump_scan *scan;
    struct jump *end;    // of what it has found
    bool seeks_subgoals; // and so stops at every corner
    enum scan_use use;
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

ALWAYS_INLINE enum axis axis_of(int direction) {
    return STEPS[direction].y ? COLUMNS : ROWS;
}

// A position as lines in a straight direction see it: which of its chunk's it is on, and where.
ALWAYS_INLINE int32_t line_of(struct point at, int direction) {
    return within_chunk(axis_of(direction) == ROWS ? at.y : at.x);
}

ALWAYS_INLINE int32_t place_in_line(struct point at, int direction) {
    return within_chunk(axis_of(direction) == ROWS ? at.x : at.y);
}

ALWAYS_INLINE struct point point_in_line(struct point origin, int32_t line, int32_t place,
                                         int direction) {
    return axis_of(direction) == ROWS ? (struct point){origin.x + place, origin.y + line}
                                      : (struct point){origin.x + line, origin.y + place};
}

// What lies within 64 steps in a straight direction.
struct sighting {
    int32_t steps; // to the first stop; 0 if there is none
    bool is_open;  // at that stop
};

ALWAYS_INLINE struct sighting look(struct lookout lookout, struct point from, int direction,
                                   bool seeks_subgoals) {
    enum axis axis = axis_of(direction);
    int32_t within = place_in_line(from, direction), line = line_of(from, direction);
    uint64_t open = bits_ahead(lookout.here->open[axis][1 + line],
                               lookout.next->open[axis][1 + line], within, direction);
    uint64_t stops = ~open | bits_ahead(stops_in(lookout.here, line, direction, seeks_subgoals),
                                        stops_in(lookout.next, line, direction, seeks_subgoals),
                                        within, direction);
    if (!stops)
        return (struct sighting){0, false};
    int bit = is_forward(direction) ? lowest_bit(stops) : highest_bit(stops);
    return (struct sighting){is_forward(direction) ? bit + 1 : CHUNK_SIDE - bit,
                             has_bit(open, bit)};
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
// next line then reaches only as far as this one was clear.
ALWAYS_INLINE void scan_line(struct scanner *scanner, struct lookout lookout, struct point from,
                             int direction, int32_t *reach) {
    bool seeks_subgoals = scanner->seeks_subgoals;
    struct sighting last = look(lookout, from, direction, seeks_subgoals);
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
}

// Lines in one straight direction that begin along a diagonal, all within one chunk.
struct line_set {
    uint64_t lines;        // a bit for each
    int32_t offset, slope; // line `l` begins at place `offset + slope * l`
};

ALWAYS_INLINE struct line_set lines_from(struct point first, int diagonal, int32_t count,
                                         int direction) {
    int32_t line = line_of(first, direction), slope = STEPS[diagonal].x * STEPS[diagonal].y;
    int32_t lowest = MIN(line, line_of(point_along(first, diagonal, count - 1), direction));
    return (struct line_set){UINT64_MAX >> (CHUNK_SIDE - count) << lowest,
                             place_in_line(first, direction) - slope * line, slope};
}

// Takes the lines that stop in a chunk out of the set, and returns those whose stop is open.
ALWAYS_INLINE uint64_t stop_lines(struct line_set *set, const struct chunk *chunk,
                                  bool begins_there, int direction, bool seeks_subgoals) {
    uint64_t going_on = 0, at_corners = 0;
    int32_t line = lowest_bit(set->lines) & -WORD_LANES, last = highest_bit(set->lines);
    words places =
        (uint64_t)set->offset + (uint64_t)set->slope * (WORD_LANE_NUMBERS + (uint64_t)line);
    for (; line <= last; line += WORD_LANES, places += (uint64_t)set->slope * WORD_LANES) {
        words stops = *(const words *)&chunk->stops[direction / 2][line];
        if (seeks_subgoals)
            stops |= *(const words *)&chunk->stops[opposite_of(direction) / 2][line];
        words start = ((words){0} + 1) << places % CHUNK_SIDE;
        if (begins_there)
            stops &= is_forward(direction) ? -(start + start) : start - 1;
        words corners = stops & *(const words *)&chunk->open[axis_of(direction)][1 + line];
        words is_first = is_forward(direction) ? (words)((corners & -stops) != 0)
                                               : (words)(corners > (stops ^ corners));
        going_on |= (uint64_t)words_to_bits((words)(stops == 0)) << line;
        at_corners |= (uint64_t)words_to_bits(is_first) << line;
    }
    at_corners &= set->lines;
    set->lines &= going_on;
    return at_corners;
}

// Adds the open stops of some lines, a chunk at a time. For subgoals, it goes no farther than
// the chunk in which `reach` ends.
ALWAYS_INLINE void scan_line_set(struct scanner *scanner, struct line_set set, struct point first,
                                 int direction, int32_t reach) {
    bool seeks_subgoals = scanner->seeks_subgoals;
    struct point origin = {first.x & -CHUNK_SIDE, first.y & -CHUNK_SIDE};
    for (int32_t passed = 0; set.lines && graph_contains(scanner->graph, origin) &&
                             (!seeks_subgoals || passed < reach + CHUNK_SIDE);
         passed += CHUNK_SIDE, origin = point_along(origin, direction, CHUNK_SIDE)) {
        const struct chunk *chunk = graph_chunk(scanner->graph, origin);
        scanner->words_left -= 1 + (highest_bit(set.lines) - lowest_bit(set.lines)) / 4;
        uint64_t found = passed ? stop_lines(&set, chunk, false, direction, seeks_subgoals)
                                : stop_lines(&set, chunk, true, direction, seeks_subgoals);
        for (; found; found &= found - 1) {
            int32_t line = lowest_bit(found), start = set.offset + set.slope * line;
            uint64_t stops = stops_in(chunk, line, direction, seeks_subgoals);
            if (!passed)
                stops &= is_forward(direction) ? (UINT64_MAX - 1) << start : ~(UINT64_MAX << start);
            int32_t place = is_forward(direction) ? lowest_bit(stops) : highest_bit(stops);
            int32_t steps = passed + (is_forward(direction) ? place - start : start - place);
            if (!seeks_subgoals || steps <= reach)
                add_jump(scanner, point_in_line(origin, line, place, direction), direction);
        }
    }
}

// Scans in a straight direction from each of some positions along a diagonal, all in one chunk.
ALWAYS_INLINE void scan_lines(struct scanner *scanner, struct point first, int diagonal,
                              int32_t count, int direction, int32_t *reach) {
    if (scanner->use == SCAN_TO_USE_ONCE) {
        scan_line_set(scanner, lines_from(first, diagonal, count, direction), first, direction,
                      *reach);
        return;
    }
    struct lookout lookout = lookout_at(scanner->graph, first, direction);
    for (int32_t i = 0; i < count; i++)
        scan_line(scanner, lookout, point_along(first, diagonal, i), direction, reach);
    scanner->words_left -= count;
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
    int32_t within = place_in_line(at, direction);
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

// How many positions in a row a diagonal passes, from an open one on, and at most `room`, which
// lie in its chunk. For subgoals, it adds the corner that ends them.
ALWAYS_INLINE int32_t follow_diagonal(struct scanner *scanner, struct point first, int direction,
                                      int32_t room) {
    const struct chunk *chunk = graph_chunk(scanner->graph, first);
    struct point step = STEPS[direction];
    int32_t x = within_chunk(first.x), y = within_chunk(first.y);
    for (int32_t count = 0;; x += step.x, y += step.y) {
        if (scanner->seeks_subgoals && has_bit(chunk_corners(chunk, y), x)) {
            add_jump(scanner, point_along(first, direction, count), EAST);
            return count;
        }
        if (++count == room ||
            ((chunk_row(chunk, y) & chunk_row(chunk, y + step.y)) >> (x - (step.x < 0)) & 3) != 3)
            return count;
    }
}

// Goes along a diagonal, a chunk at a time, and scans both lines ahead from each of its positions.
// `reaches` are by direction / 2.
ALWAYS_INLINE enum engine_status scan_diagonal(struct scanner *scanner, struct point at,
                                               int direction, const int32_t reaches[4]) {
    const struct graph *graph = scanner->graph;
    const int left = direction - 1, right = (direction + 1) % DIRECTION_COUNT;
    int32_t left_reach = reaches[left / 2], right_reach = reaches[right / 2];
    int32_t steps_left = steps_to_scan(scanner->toward, at, direction), steps = 0, room = 0;
    while (steps == room && graph_is_open(graph, point_along(at, left, 1)) &&
           graph_is_open(graph, point_along(at, right, 1)) &&
           graph_is_open(graph, point_along(at, direction, 1))) {
        struct jump *end = scanner->end;
        if (scanner->words_left < 0 || !make_room(scanner->scan, &end))
            return scanner->words_left < 0 ? ENGINE_GAVE_UP : ENGINE_NO_MEMORY;
        scanner->end = end;
        struct point first = point_along(at, direction, 1);
        if (!steps_left) {
            add_jump(scanner, first, direction);
            scanner->end[-1].slot = ON_DIAGONAL;
            break;
        }
        room = MIN(steps_out_of_chunk(first, left), steps_out_of_chunk(first, right));
        room = MIN(room, steps_left);
        steps = follow_diagonal(scanner, first, direction, room);
        if (steps) {
            scan_lines(scanner, first, direction, steps, left, &left_reach);
            scan_lines(scanner, first, direction, steps, right, &right_reach);
        }
        at = point_along(at, direction, steps);
        steps_left -= steps;
        scanner->words_left -= steps / 2;
    }
    cover(scanner, point_along(at, direction, scanner->seeks_subgoals), left);
    cover(scanner, point_along(at, direction, scanner->seeks_subgoals), right);
    return ENGINE_DONE;
}

ALWAYS_INLINE enum engine_status scan_around(struct jump_scan *scan, const struct graph *graph,
                                             struct point from, unsigned directions,
                                             bool seeks_subgoals, enum scan_use use,
                                             const struct point *toward, int64_t most_work,
                                             int64_t *budget) {
    struct jump *end = scan->items;
    if (!make_room(scan, &end))
        return ENGINE_NO_MEMORY;
    int64_t most_words = MIN(most_work, MAX_SCAN_WORK) * WORDS_PER_WORK;
    struct scanner scanner = {graph,  scan,   end,    seeks_subgoals, use,       toward,
                              from.x, from.y, from.x, from.y,         most_words};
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
    *budget -= 1 + (most_words - scanner.words_left) / WORDS_PER_WORK;
    return status;
}

static enum engine_status successors(struct jump_scan *scan, const struct graph *graph,
                                     struct point from, unsigned directions, enum scan_use use,
                                     const struct point *toward, int64_t most_work,
                                     int64_t *budget) {
    return scan_around(scan, graph, from, directions, false, use, toward, most_work, budget);
}

static enum engine_status subgoals(struct jump_scan *scan, const struct graph *graph,
                                   struct point from, enum scan_use use, int64_t most_work,
                                   int64_t *budget) {
    return scan_around(scan, graph, from, ALL_DIRECTIONS, true, use, NULL, most_work, budget);
}

const struct scan_kernels KERNELS(SCAN_KERNELS) = {successors, subgoals};
