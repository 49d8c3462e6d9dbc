#include "common/formats/fence_raster.h"

#include <assert.h>

struct tile_fences {
    crossing_set added;
    crossing_set closed; // by the uppermost `ways`
    bool stops_diagonals;
};

// NULL when memory is short.
static struct tile_fences *fences_at(struct reader *reader, size_t index) {
    struct current_map *current = &reader->current;
    assert(index < tiles_count(&current->map->tiles));
    if (!current->fences &&
        !(current->fences = calloc(tiles_count(&current->map->tiles), sizeof *current->fences))) {
        (void)FAIL_NO_MEMORY(reader->problem);
        return NULL;
    }
    return &current->fences[index];
}

bool fence_raster_add(struct reader *reader, size_t index, crossing_set fences) {
    struct tile_fences *tile = fences_at(reader, index);
    if (tile)
        tile->added |= fences;
    return tile;
}

// As in Tuxemon, a tile that lists no exits may be left by any side, and one that lists only exits
// may be entered by the other sides.
bool fence_raster_set_ways(struct reader *reader, size_t index, crossing_set ways) {
    if (!(ways & ALL_LEAVING))
        ways |= ALL_LEAVING;
    else if (!(ways & ALL_ENTERING))
        ways |= ALL_ENTERING & ~(ways >> 4);
    struct tile_fences *tile = fences_at(reader, index);
    if (tile)
        tile->closed = (crossing_set)~ways;
    return tile;
}

bool fence_raster_stop_diagonals(struct reader *reader, size_t index) {
    struct tile_fences *tile = fences_at(reader, index);
    if (tile)
        tile->stops_diagonals = true;
    return tile;
}

static bool is_wall(const struct current_map *current, size_t index) {
    return tile_terrain(current->map->tiles.cells[index]) == TERRAIN_WALL;
}

// The crossings of a tile's EAST or SOUTH side that it or its neighbour stops.
static crossing_set stopped_at(const struct current_map *current, size_t index, int side) {
    size_t next = index + (side == EAST ? 1 : (size_t)current->map->tiles.bounds.width);
    if (is_wall(current, index) || is_wall(current, next))
        return 0;
    struct tile_fences own = current->fences[index], other = current->fences[next];
    unsigned facing = (other.added | other.closed) & crossings_of(side + 4);
    crossing_set reversed = (facing & ALL_ENTERING) << 2 | (facing & ALL_LEAVING) >> 6;
    return (own.added | own.closed | reversed) & crossings_of(side);
}

static bool is_plain(const struct current_map *current, size_t index) {
    uint8_t tile = current->map->tiles.cells[index];
    int terrain = tile_terrain(tile);
    return !tile_obstacle(tile) &&
           (terrain == TERRAIN_OPEN || terrain == TERRAIN_ROAD || terrain == TERRAIN_BRIDGE);
}

// A fence on any of the four sides that meet at the corner stops both diagonals. It goes on the
// lower row, where it serves the corner below too, and leaves the upper row as the way round. If
// not every unit may cross that row, it takes the fence instead.
static void fence_corner(struct current_map *current, size_t index) {
    size_t below = index + (size_t)current->map->tiles.bounds.width;
    const size_t around[] = {index, index + 1, below, below + 1};
    for (size_t i = 0; i < COUNT_OF(around); i++)
        if (is_wall(current, around[i]))
            return;
    if (!stopped_at(current, index, EAST) && !stopped_at(current, below, EAST) &&
        !stopped_at(current, index, SOUTH) && !stopped_at(current, index + 1, SOUTH))
        current->fences[is_plain(current, index) && is_plain(current, index + 1) ? below : index]
            .added |= crossings_of(EAST);
}

// Along the EAST side of column `line`, or the SOUTH side of that row.
static bool add_runs(struct reader *reader, int side, int32_t line) {
    struct rect bounds = reader->current.map->tiles.bounds;
    size_t width = (size_t)bounds.width;
    size_t first = side == EAST ? (size_t)line : line * width, stride = side == EAST ? width : 1;
    int32_t length = side == EAST ? bounds.height : bounds.width, start = 0;
    crossing_set run = 0;
    for (int32_t i = 0; i <= length; i++) {
        crossing_set next = i < length ? stopped_at(&reader->current, first + i * stride, side) : 0;
        if (next == run)
            continue;
        struct rect rect = side == EAST
                               ? (struct rect){bounds.x + line, bounds.y + start, 1, i - start}
                               : (struct rect){bounds.x + start, bounds.y + line, i - start, 1};
        enum fence_stops stops = run == crossings_of(side) ? STOPS_BOTH
                                 : run & ALL_ENTERING      ? STOPS_ENTERING
                                                           : STOPS_LEAVING;
        struct passage fence = {PASSAGE_FENCE, .fence = {rect, (uint32_t)side, stops}};
        if (run && !reader_add_passage(reader, fence))
            return false;
        run = next;
        start = i;
    }
    return true;
}

bool fence_raster_finish(struct reader *reader) {
    struct current_map *current = &reader->current;
    struct tiles *tiles = &current->map->tiles;
    if (!current->fences)
        return true;
    for (size_t i = 0; i < tiles_count(tiles); i++)
        if ((current->fences[i].closed & ALL_ENTERING) == ALL_ENTERING)
            tiles->cells[i] = tile_make(TERRAIN_WALL, tile_obstacle(tiles->cells[i]));
    for (size_t i = 0; i < tiles_count(tiles); i++)
        if (current->fences[i].stops_diagonals)
            fence_corner(current, i);
    bool ok = true;
    for (int32_t y = 0; ok && y + 1 < tiles->bounds.height; y++)
        ok = add_runs(reader, SOUTH, y);
    for (int32_t x = 0; ok && x + 1 < tiles->bounds.width; x++)
        ok = add_runs(reader, EAST, x);
    return ok;
}
