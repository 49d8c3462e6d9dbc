// A map's tiles as they were drawn, before any world's edits.
#pragma once

#include "common/base/hash.h"
#include "common/grid/geometry.h"
#include "common/grid/terrain.h"

enum { MAX_MAP_SIDE = 16384 };

struct tiles {
    struct rect bounds; // x and y are the origin
    struct terrain_table terrains;
    uint8_t *cells;                // row by row; read-only where they lie in a mapped image
    struct map_passages *passages; // its own links and fences, or NULL
};

// Refuses a side outside 1 to MAX_MAP_SIDE, and a map with coordinates past 32 signed bits.
bool tiles_check_bounds(struct rect bounds, struct problem *problem);

// Open ground, with a copy of `terrains`, or the built-in ones if that is NULL.
bool tiles_init(struct tiles *tiles, struct rect bounds, const struct terrain_table *terrains,
                struct problem *problem);
void tiles_free(struct tiles *tiles);

// Holds tiles from an image or a socket to the rules: bounds, terrains and every cell.
bool tiles_check(const struct tiles *tiles, struct problem *problem);

// Of the bounds, the terrains, the cells and any passages: a map's `hash` on the wire.
struct hash tiles_hash(const struct tiles *tiles);

// What occurs on a map.
struct tile_census {
    uint32_t counts[MAX_TERRAINS]; // of tiles, by terrain
};

struct tile_census tiles_census(const struct tiles *tiles, bool *has_breakables);

// A bit for each terrain that occurs.
uint64_t census_terrains(const struct tile_census *census);

// Refuses one that has no tile.
bool rect_check_size(struct rect rect, const char *field, struct problem *problem);

// These refuse what is not wholly on the map, as "FIELD: ... is outside the map ...".
bool tiles_check_point(const struct tiles *tiles, struct point point, const char *field,
                       struct problem *problem);
bool tiles_check_rect(const struct tiles *tiles, struct rect rect, const char *field,
                      struct problem *problem);

static inline size_t tiles_count(const struct tiles *tiles) {
    return (size_t)tiles->bounds.width * (size_t)tiles->bounds.height;
}

// Callers speak map coordinates. Search counts from the top-left tile instead: "local" ones.
static inline struct point tiles_to_local(const struct tiles *tiles, struct point point) {
    return (struct point){point.x - tiles->bounds.x, point.y - tiles->bounds.y};
}

static inline struct point tiles_from_local(const struct tiles *tiles, struct point local) {
    return (struct point){local.x + tiles->bounds.x, local.y + tiles->bounds.y};
}

static inline struct rect tiles_rect_to_local(const struct tiles *tiles, struct rect rect) {
    return (struct rect){rect.x - tiles->bounds.x, rect.y - tiles->bounds.y, rect.width,
                         rect.height};
}

static inline struct rect tiles_local_bounds(const struct tiles *tiles) {
    return (struct rect){0, 0, tiles->bounds.width, tiles->bounds.height};
}
