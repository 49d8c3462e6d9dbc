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
    struct tile_contact worst = {BLOCKAGE_NONE, {0, 0}};
    for (struct point at = {0, tiles.y}; at.y < tiles.y + tiles.height; at.y++) {
        for (at.x = tiles.x; at.x < tiles.x + tiles.width; at.x++) {
            enum blockage blockage = footprint_blockage(footprint, at);
            if (blockage > worst.blockage)
                worst = (struct tile_contact){blockage, at};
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

static bool sweep_is_clear(const struct footprint *footprint, struct point from, struct point to,
                           enum blockage allowed) {
    for (int32_t y = MIN(from.y, to.y); y <= MAX(from.y, to.y); y++)
        if (contact_in(footprint, tiles_swept(from, to, y, footprint->size)).blockage > allowed)
            return false;
    return true;
}

// The line lies between those from the whole positions around its start, and no tile fits there.
bool footprint_line_is_clear(const struct footprint *footprint, struct vector from, struct point to,
                             enum blockage allowed) {
    struct rect around = tiles_under(from, 1);
    for (struct point at = {0, around.y}; at.y < around.y + around.height; at.y++)
        for (at.x = around.x; at.x < around.x + around.width; at.x++)
            if (!sweep_is_clear(footprint, at, to, allowed))
                return false;
    return true;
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
                        int64_t distance) {
    for (int64_t end = *coordinate + distance; *coordinate != end;) {
        int64_t before = *coordinate;
        *coordinate = distance > 0 ? MIN(end, (fixed_floor(before) + 1) * ONE)
                                   : MAX(end, (fixed_ceil(before) - 1) * ONE);
        // Only on leaving a whole position does the footprint come to new tiles.
        if (before % ONE == 0 && footprint_contact(footprint, *at).blockage != BLOCKAGE_NONE) {
            *coordinate = before;
            return;
        }
    }
}

struct vector footprint_slide(const struct footprint *footprint, struct vector from,
                              struct vector move) {
    slide_along(footprint, &from, &from.x, move.x);
    slide_along(footprint, &from, &from.y, move.y);
    return from;
}
