#include "client/motion/footprint.h"

#include "common/grid/sweep.h"

enum blockage footprint_blockage(const struct footprint *footprint, struct point at) {
    if (!ground_contains(footprint->ground, at))
        return BLOCKAGE_FIXED;
    uint8_t tile = ground_tile(footprint->ground, at, footprint->team);
    if (rules_allow(footprint->rules, tile))
        return BLOCKAGE_NONE;
    bool breaks = tile_obstacle(tile) == OBSTACLE_BREAKABLE &&
                  rules_allow(footprint->rules, tile_make(tile_terrain(tile), OBSTACLE_NONE));
    return breaks ? BLOCKAGE_BREAKABLE : BLOCKAGE_FIXED;
}

static struct tile_contact contact_in(const struct footprint *footprint, struct rect tiles) {
    struct tile_contact worst = {.blockage = BLOCKAGE_NONE};
    for (struct point at = {0, tiles.y}; at.y < tiles.y + tiles.height; at.y++) {
        for (at.x = tiles.x; at.x < tiles.x + tiles.width; at.x++) {
            enum blockage blockage = footprint_blockage(footprint, at);
            if (blockage > worst.blockage)
                worst = (struct tile_contact){.blockage = blockage, .tile = at};
        }
    }
    return worst;
}

// The tiles that a square of `size` overlaps. With a size of 1: the whole positions around `at`.
static struct rect tiles_under(struct vector at, int32_t size) {
    int32_t x = fixed_floor(at.x), y = fixed_floor(at.y);
    return (struct rect){x, y, fixed_ceil(at.x) - x + size, fixed_ceil(at.y) - y + size};
}

// The tiles that the footprint overlaps while its corner passes through row `y`.
static struct rect tiles_swept(struct point from, struct point to, int32_t y, int32_t size) {
    struct span span = sweep_row(from, to, y);
    return (struct rect){span.first, y, span.last - span.first + size, size};
}

struct tile_contact footprint_contact(const struct footprint *footprint, struct vector at) {
    return contact_in(footprint, tiles_under(at, footprint->size));
}

// Whether a fence stops any tile of the footprint in a straight step from a position.
static bool step_is_fenced(const struct footprint *footprint, struct point from,
                           struct point step) {
    for (struct point at = from; at.y < from.y + footprint->size; at.y++)
        for (at.x = from.x; at.x < from.x + footprint->size; at.x++)
            if (ground_is_fenced(footprint->ground, at,
                                 (struct point){at.x + step.x, at.y + step.y}, footprint->team))
                return true;
    return false;
}

// A footprint may be astride a fence that lets it pass one way. Once past the middle it can't
// return.
static bool middle_is_fenced(const struct footprint *footprint, struct vector from,
                             struct vector to, bool both_ways) {
    struct point a = vector_nearest_point(from), b = vector_nearest_point(to);
    return !point_equal(a, b) && (footprint_is_fenced(footprint, a, b) ||
                                  (both_ways && footprint_is_fenced(footprint, b, a)));
}

// Between positions a footprint is at all those around it. This tests the straight steps among
// those around `to` that are not among those around `from`: in the heading's directions, and both
// ways along an axis on which it has none.
static bool meets_fence(const struct footprint *footprint, struct vector from, struct vector to,
                        struct vector heading) {
    struct rect before = tiles_under(from, 1), after = tiles_under(to, 1);
    if (rect_encloses(before, after) || !ground_has_fences(footprint->ground, footprint->team))
        return false;
    for (int direction = EAST; direction < DIRECTION_COUNT; direction += 2) {
        struct point step = STEPS[direction];
        if (step.x * heading.x + step.y * heading.y < 0)
            continue;
        for (struct point at = {0, after.y}; at.y < after.y + after.height; at.y++) {
            for (at.x = after.x; at.x < after.x + after.width; at.x++) {
                struct point next = point_along(at, direction, 1);
                if (rect_contains(after, next) &&
                    !(rect_contains(before, at) && rect_contains(before, next)) &&
                    step_is_fenced(footprint, at, step))
                    return true;
            }
        }
    }
    return false;
}

struct tile_contact footprint_step(const struct footprint *footprint, struct vector from,
                                   struct vector to, struct vector heading) {
    if (meets_fence(footprint, from, to, heading) ||
        middle_is_fenced(footprint, from, to, vector_is_zero(heading)))
        return (struct tile_contact){.blockage = BLOCKAGE_FIXED, .is_fence = true};
    return footprint_contact(footprint, to);
}

// Whether a fence stops a step of the line from one of these positions of row `y`.
static bool row_is_fenced(const struct footprint *footprint, struct point from, struct point to,
                          int32_t y, struct span part) {
    if (!ground_has_fences(footprint->ground, footprint->team))
        return false;
    struct point across = {sign_of(to.x - from.x), 0}, down = {0, sign_of(to.y - from.y)};
    struct span row = sweep_row(from, to, y);
    struct span next = y == to.y ? (struct span){1, 0} : sweep_row(from, to, y + down.y);
    for (struct point at = {part.first, y}; at.x <= part.last; at.x++)
        if ((at.x != (across.x > 0 ? row.last : row.first) &&
             step_is_fenced(footprint, at, across)) ||
            (at.x >= next.first && at.x <= next.last && step_is_fenced(footprint, at, down)))
            return true;
    return false;
}

bool footprint_is_fenced(const struct footprint *footprint, struct point from, struct point to) {
    for (int32_t y = MIN(from.y, to.y); y <= MAX(from.y, to.y); y++)
        if (row_is_fenced(footprint, from, to, y, sweep_row(from, to, y)))
            return true;
    return false;
}

enum blockage footprint_sweep(const struct footprint *footprint, struct point from, struct point to,
                              struct rect within) {
    within = rect_overlap(within, rect_around(rect_of_point(from), rect_of_point(to)));
    enum blockage worst = BLOCKAGE_NONE;
    for (int32_t y = within.y; y < within.y + within.height && worst != BLOCKAGE_FIXED; y++) {
        struct span row = sweep_row(from, to, y);
        struct span part = {MAX(row.first, within.x), MIN(row.last, within.x + within.width - 1)};
        if (part.first > part.last)
            continue;
        if (row_is_fenced(footprint, from, to, y, part))
            return BLOCKAGE_FIXED;
        struct rect tiles = {part.first, y, part.last - part.first + footprint->size,
                             footprint->size};
        enum blockage blockage = contact_in(footprint, tiles).blockage;
        worst = MAX(worst, blockage);
    }
    return worst;
}

// The line lies between those from the whole positions around its start, and no tile fits there.
bool footprint_line_is_clear(const struct footprint *footprint, struct vector from, struct point to,
                             enum blockage allowed) {
    struct rect around = tiles_under(from, 1);
    struct rect all = rect_around(around, rect_of_point(to));
    for (struct point at = {0, around.y}; at.y < around.y + around.height; at.y++)
        for (at.x = around.x; at.x < around.x + around.width; at.x++)
            if (footprint_sweep(footprint, at, to, all) > allowed)
                return false;
    return true;
}

bool footprint_meets_extra_cost(const struct footprint *footprint, struct point from,
                                struct point to) {
    const struct ground_world *world = &footprint->ground->world;
    return world->ops &&
           world->ops->has_extra_cost(world->self, from, to, footprint->size, footprint->team);
}

bool footprint_sweeps(const struct footprint *footprint, struct point from, struct point to,
                      struct point tile) {
    for (int32_t y = MIN(from.y, to.y); y <= MAX(from.y, to.y); y++)
        if (rect_contains(tiles_swept(from, to, y, footprint->size), tile))
            return true;
    return false;
}

// Moves `*coordinate`, which is one of those of `*at`, a line of tiles at a time.
static void slide_along(const struct footprint *footprint, struct vector *at, int64_t *coordinate,
                        int64_t distance, bool is_push) {
    for (int64_t end = *coordinate + distance; *coordinate != end;) {
        struct vector from = *at;
        int64_t before = *coordinate;
        *coordinate = distance > 0 ? MIN(end, (fixed_floor(before) + 1) * ONE)
                                   : MAX(end, (fixed_ceil(before) - 1) * ONE);
        // Only on leaving a whole position does the footprint come to new tiles.
        struct vector heading = is_push ? (struct vector){0, 0} : vector_sub(*at, from);
        if (before % ONE == 0
                ? footprint_step(footprint, from, *at, heading).blockage != BLOCKAGE_NONE
                : middle_is_fenced(footprint, from, *at, is_push)) {
            *coordinate = before;
            return;
        }
    }
}

struct vector footprint_slide(const struct footprint *footprint, struct vector from,
                              struct vector move, bool is_push) {
    slide_along(footprint, &from, &from.x, move.x, is_push);
    slide_along(footprint, &from, &from.y, move.y, is_push);
    return from;
}
