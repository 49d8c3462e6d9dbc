#include "common/grid/tiles.h"

#include <string.h>

#include "common/base/bits.h"
#include "common/grid/map_passages.h"

bool tiles_check_bounds(struct rect bounds, struct problem *problem) {
    if (rect_is_empty(bounds))
        return FAIL(problem, PROBLEM_INVALID, "the map is %dx%d, and has no tiles", bounds.width,
                    bounds.height);
    if (bounds.width > MAX_MAP_SIDE || bounds.height > MAX_MAP_SIDE)
        return FAIL(problem, PROBLEM_TOO_LARGE, "the map is %dx%d, and a side can be at most %d",
                    bounds.width, bounds.height, MAX_MAP_SIDE);
    if (bounds.x > INT32_MAX - (bounds.width - 1) || bounds.y > INT32_MAX - (bounds.height - 1))
        return FAIL(problem, PROBLEM_INVALID,
                    "origin: from %d,%d the map's coordinates would not fit 32 bits", bounds.x,
                    bounds.y);
    return true;
}

bool tiles_init(struct tiles *tiles, struct rect bounds, const struct terrain_table *terrains,
                struct problem *problem) {
    tiles->cells = NULL;
    tiles->passages = NULL;
    if (!tiles_check_bounds(bounds, problem))
        return false;
    tiles->bounds = bounds;
    if (terrains)
        tiles->terrains = *terrains;
    else
        terrain_table_init(&tiles->terrains);
    tiles->cells = calloc(tiles_count(tiles), 1);
    return tiles->cells || FAIL_NO_MEMORY(problem);
}

void tiles_free(struct tiles *tiles) {
    if (!tiles)
        return;
    free(tiles->cells);
    tiles->cells = NULL;
    tiles_free_passages(tiles);
}

bool tiles_check(const struct tiles *tiles, struct problem *problem) {
    if (!tiles_check_bounds(tiles->bounds, problem) ||
        !terrain_table_check(&tiles->terrains, problem))
        return false;
    uint8_t last_terrain = 0, last_tile = 0; // two maxima, which the compiler vectorises
    for (size_t i = 0, count = tiles_count(tiles); i < count; i++) {
        uint8_t tile = tiles->cells[i], terrain = (uint8_t)tile_terrain(tile);
        last_terrain = MAX(last_terrain, terrain);
        last_tile = MAX(last_tile, tile);
    }
    if (last_terrain >= tiles->terrains.count || tile_obstacle(last_tile) >= OBSTACLE_COUNT)
        return FAIL(problem, PROBLEM_INVALID, "a tile has an unknown terrain or obstacle");
    return true;
}

struct hash tiles_hash(const struct tiles *tiles) {
    const struct terrain_table *table = &tiles->terrains;
    struct hash hash = hash_bytes(&tiles->bounds, sizeof tiles->bounds);
    hash = hash_extend(hash, table->terrains, table->count * sizeof *table->terrains);
    hash = hash_extend(hash, tiles->cells, tiles_count(tiles));
    const struct map_passages *own = tiles->passages;
    return own ? hash_extend(hash, own->items, own->count * sizeof *own->items) : hash;
}

struct tile_census tiles_census(const struct tiles *tiles, bool *has_breakables) {
    enum { RUN = 16 }; // of equal tiles, which are counted at once
    enum { WAYS = 4 }; // so that a run of one tile doesn't wait on one counter
    uint32_t counts[WAYS][UINT8_MAX + 1] = {0};
    const uint8_t *cells = tiles->cells;
    size_t i = 0, count = tiles_count(tiles);
    for (; i + RUN < count; i += RUN) {
        if (memcmp(cells + i, cells + i + 1, RUN) == 0)
            counts[0][cells[i]] += RUN;
        else
            UNROLLED_FOR(size_t j = 0; j < RUN; j++)
                counts[j % WAYS][cells[i + j]]++;
    }
    for (; i < count; i++)
        counts[0][cells[i]]++;
    struct tile_census census = {0};
    *has_breakables = false;
    for (int way = 0; way < WAYS; way++) {
        for (int tile = 0; tile <= UINT8_MAX; tile++) {
            census.counts[tile_terrain((uint8_t)tile)] += counts[way][tile];
            *has_breakables |=
                counts[way][tile] && tile_obstacle((uint8_t)tile) == OBSTACLE_BREAKABLE;
        }
    }
    return census;
}

uint64_t census_terrains(const struct tile_census *census) {
    uint64_t terrains = 0;
    for (int terrain = 0; terrain < MAX_TERRAINS; terrain++)
        terrains |= (uint64_t)(census->counts[terrain] != 0) << terrain;
    return terrains;
}

static bool fail_outside(const struct tiles *tiles, struct rect rect, const char *field,
                         struct problem *problem) {
    struct rect map = tiles->bounds;
    problem_set(problem, PROBLEM_INVALID, "outside the map, which runs from %d,%d to %d,%d", map.x,
                map.y, map.x + (map.width - 1), map.y + (map.height - 1));
    struct problem cause = *problem;
    if (rect.width == 1 && rect.height == 1)
        return FAIL(problem, cause.code, "%s: %d,%d is %s", field, rect.x, rect.y, cause.message);
    return FAIL(problem, cause.code, "%s: [%d, %d, %d, %d] reaches %s", field, rect.x, rect.y,
                rect.width, rect.height, cause.message);
}

bool tiles_check_point(const struct tiles *tiles, struct point point, const char *field,
                       struct problem *problem) {
    return rect_contains(tiles->bounds, point) ||
           fail_outside(tiles, rect_of_point(point), field, problem);
}

bool rect_check_size(struct rect rect, const char *field, struct problem *problem) {
    return !rect_is_empty(rect) ||
           FAIL(problem, PROBLEM_INVALID,
                "%s: [%d, %d, %d, %d] needs a width and height of 1 or more", field, rect.x, rect.y,
                rect.width, rect.height);
}

bool tiles_check_rect(const struct tiles *tiles, struct rect rect, const char *field,
                      struct problem *problem) {
    return rect_check_size(rect, field, problem) &&
           (rect_encloses(tiles->bounds, rect) || fail_outside(tiles, rect, field, problem));
}
