#include "common/formats/stamp.h"

#include <assert.h>
#include <math.h>

#include "common/formats/fence_raster.h"

enum span_kind {
    SPAN_TILES,
    SPAN_STEPS_EAST,  // a shape cuts the step from each tile to the next in its row
    SPAN_STEPS_SOUTH, // or to the one below it
    SPAN_DIAGONALS,   // or only the diagonal steps around its south-east corner
};

// Tiles of one row, and what happens to them.
struct span {
    struct point start;
    int32_t length;
    uint8_t kind; // an enum span_kind
    uint8_t tile;
    bool has_terrain, has_ways;
    bool is_around_solids; // the steps are cut by a shape that makes its tiles solid obstacles
    crossing_set fences, ways;
};

static bool add_span(struct reader *reader, struct stamp *stamp, struct span span, int32_t from,
                     int32_t to, int32_t y) {
    span.start = (struct point){MIN(from, to), y};
    span.length = abs(to - from);
    if (stamp->count == MAX_STAMP_SPANS)
        return FAIL(reader->problem, PROBLEM_TOO_LARGE,
                    "the shapes of a tile or an object cross more than %d rows and columns",
                    MAX_STAMP_SPANS);
    return reader_spend(reader, ITEM_WORK) &&
           (!span.length || ARRAY_PUSH(stamp, span) || FAIL_NO_MEMORY(reader->problem));
}

static bool span_of_type(struct reader *reader, struct tile_type type, struct span *span) {
    *span = (struct span){.kind = SPAN_TILES,
                          .has_terrain = type.ground != GROUND_KEEP,
                          .has_ways = type.has_ways,
                          .fences = type.fences,
                          .ways = type.ways};
    return tile_of_type(&type, &reader->current.map->tiles.terrains, &span->tile, reader->problem);
}

bool stamp_add_tile(struct reader *reader, struct stamp *stamp, struct tile_type type) {
    struct span span;
    return tile_type_is_empty(&type) ||
           (span_of_type(reader, type, &span) && add_span(reader, stamp, span, 0, 1, 0));
}

// ---- From shapes to spans -----------------------------------------------------------------------
//
// A centre that lies exactly on an outline counts as just above and to the left of it. The fill and
// the cuts both go by where an edge crosses each row, so that they agree and leave no gap.

// Rounding undoes the error of turning and scaling, so that shapes that were drawn to meet do.
static double snap(double coordinate) {
    static const double LIMIT = 1 << 30, PARTS = 1 << 16;
    return round(fmax(fmin(coordinate, LIMIT), -LIMIT) * PARTS) / PARTS;
}

static struct vertex snapped(struct vertex vertex) {
    return (struct vertex){snap(vertex.x), snap(vertex.y)};
}

struct point tile_under(struct vertex vertex) {
    return (struct point){(int32_t)floor(snap(vertex.x)), (int32_t)floor(snap(vertex.y))};
}

// The first tile whose centre lies past the vertex on both axes. What is further off than the map
// is large can't land on it, wherever the stamp is put.
static struct point first_past(const struct reader *reader, struct vertex vertex) {
    struct rect bounds = reader->current.map->tiles.bounds;
    return (struct point){(int32_t)CLAMP(floor(vertex.x + 0.5), -bounds.width, bounds.width),
                          (int32_t)CLAMP(floor(vertex.y + 0.5), -bounds.height, bounds.height)};
}

struct edge {
    struct vertex top, bottom;
};

static struct edge edge_of(const struct outline *outline, size_t index) {
    struct vertex a = snapped(outline->items[index]);
    struct vertex b = snapped(outline->items[(index + 1) % outline->count]);
    return a.y <= b.y ? (struct edge){a, b} : (struct edge){b, a};
}

// The first column past the edge, in a row whose centres it crosses.
static int32_t column_past(const struct reader *reader, struct edge edge, int32_t y) {
    struct vertex a = edge.top, b = edge.bottom;
    double x = a.x + (y + 0.5 - a.y) * (b.x - a.x) / (b.y - a.y);
    return first_past(reader, (struct vertex){x, 0}).x;
}

static int compare_points(const void *a, const void *b) {
    const struct point *first = a, *second = b;
    return first->y != second->y ? first->y - second->y : first->x - second->x;
}

static bool list_crossings(struct reader *reader, const struct outline *outline,
                           struct points *crossings) {
    for (size_t i = 0; i < outline->count; i++) {
        struct edge edge = edge_of(outline, i);
        int32_t end = first_past(reader, edge.bottom).y;
        for (int32_t y = first_past(reader, edge.top).y; y < end; y++)
            if (!ARRAY_PUSH(crossings, (struct point){column_past(reader, edge, y), y}))
                return FAIL_NO_MEMORY(reader->problem);
        if (crossings->count > MAX_STAMP_SPANS)
            return FAIL(reader->problem, PROBLEM_TOO_LARGE, "a shape crosses more than %d rows",
                        MAX_STAMP_SPANS);
    }
    return reader_spend(reader, ITEM_WORK * (int64_t)crossings->count);
}

// An ordered edge list fill by the even-odd rule, sampling at tile centres.
static bool fill(struct reader *reader, struct stamp *stamp, struct tile_type type,
                 const struct outline *outline) {
    struct points crossings = {0};
    struct span span;
    bool ok = span_of_type(reader, type, &span) && list_crossings(reader, outline, &crossings);
    if (ok && crossings.count)
        qsort(crossings.items, crossings.count, sizeof *crossings.items, compare_points);
    for (size_t i = 0; ok && i + 1 < crossings.count; i += 2) {
        struct point from = crossings.items[i], to = crossings.items[i + 1];
        assert(from.y == to.y);
        ok = add_span(reader, stamp, span, from.x, to.x, from.y);
    }
    ARRAY_FREE(&crossings);
    return ok;
}

// An edge cuts a step in each row that it crosses, and those between rows on its way to the next.
static bool cut_steps(struct reader *reader, struct stamp *stamp, struct span cut,
                      struct edge edge) {
    struct span east = cut, south = cut;
    east.kind = SPAN_STEPS_EAST;
    south.kind = SPAN_STEPS_SOUTH;
    struct point at = first_past(reader, edge.top), end = first_past(reader, edge.bottom);
    for (; at.y < end.y; at.y++) {
        int32_t x = column_past(reader, edge, at.y);
        if (!add_span(reader, stamp, south, at.x, x, at.y - 1) ||
            !add_span(reader, stamp, east, x - 1, x, at.y))
            return false;
        at.x = x;
    }
    return add_span(reader, stamp, south, at.x, end.x, at.y - 1);
}

// For a shape that lies between four centres, and so cuts no straight step.
static bool cut_diagonals(struct reader *reader, struct stamp *stamp,
                          const struct outline *outline) {
    struct point corner = first_past(reader, snapped(outline->items[0]));
    unsigned sides[2] = {0}; // of each diagonal: a bit for each side on which a vertex lies
    for (size_t i = 0; i < outline->count; i++) {
        struct vertex vertex = snapped(outline->items[i]);
        double x = vertex.x - corner.x, y = vertex.y - corner.y;
        sides[0] |= (x > y) | (x < y) << 1;
        sides[1] |= (x > -y) | (x < -y) << 1;
    }
    return (sides[0] != 3 && sides[1] != 3) ||
           add_span(reader, stamp, (struct span){.kind = SPAN_DIAGONALS}, corner.x - 1, corner.x,
                    corner.y - 1);
}

bool stamp_add_shape(struct reader *reader, struct stamp *stamp, struct tile_type type,
                     const struct outline *outline) {
    if (tile_type_is_empty(&type) || !outline->count)
        return true;
    bool blocks = tile_type_is_wall(&type) || type.obstacle == OBSTACLE_SOLID;
    bool is_fenced = outline->is_open || type.fences_outline;
    crossing_set cuts = blocks ? ALL_CROSSINGS : is_fenced ? type.fences : 0;
    struct span cut = {.fences = cuts,
                       .is_around_solids = type.obstacle == OBSTACLE_SOLID && !is_fenced};
    if (is_fenced)
        type.fences = 0;
    size_t before = stamp->count;
    bool ok = reader_spend(reader, ITEM_WORK * (int64_t)outline->count) &&
              (outline->is_open || fill(reader, stamp, type, outline));
    for (size_t i = 0; ok && cuts && i + outline->is_open < outline->count; i++)
        ok = cut_steps(reader, stamp, cut, edge_of(outline, i));
    return ok && (!blocks || stamp->count > before || cut_diagonals(reader, stamp, outline));
}

// ---- From spans to the map ----------------------------------------------------------------------

// The tiles of the span that are on the map. A step needs both of its ends there.
static struct rect clip(const struct tiles *tiles, const struct span *span, struct point at) {
    struct rect room = tiles_local_bounds(tiles);
    room.width -= span->kind == SPAN_STEPS_EAST || span->kind == SPAN_DIAGONALS;
    room.height -= span->kind == SPAN_STEPS_SOUTH || span->kind == SPAN_DIAGONALS;
    return rect_overlap(room,
                        (struct rect){at.x + span->start.x, at.y + span->start.y, span->length, 1});
}

// By the same rule as marks on one tile: see merge() in classifier.c.
static bool put_tile(struct reader *reader, const struct span *span, size_t index) {
    uint8_t *cell = &reader->current.map->tiles.cells[index];
    bool replaces = span->has_terrain && tile_terrain(*cell) != TERRAIN_WALL;
    *cell = tile_make(tile_terrain(replaces ? span->tile : *cell),
                      MAX(tile_obstacle(span->tile), tile_obstacle(*cell)));
    return (!span->fences || fence_raster_add(reader, index, span->fences)) &&
           (!span->has_ways || fence_raster_set_ways(reader, index, span->ways));
}

// A shape needs no fence around the tiles that it took, and one would stay when a game clears them.
static bool needs_no_fence(const struct span *span, uint8_t tile) {
    return tile_terrain(tile) == TERRAIN_WALL ||
           (span->is_around_solids && tile_obstacle(tile) == OBSTACLE_SOLID);
}

static bool put_step(struct reader *reader, const struct span *span, size_t index) {
    const struct tiles *tiles = &reader->current.map->tiles;
    bool is_east = span->kind == SPAN_STEPS_EAST;
    size_t next = index + (is_east ? 1 : (size_t)tiles->bounds.width);
    return needs_no_fence(span, tiles->cells[index]) || needs_no_fence(span, tiles->cells[next]) ||
           (fence_raster_add(reader, index, span->fences & crossings_of(is_east ? EAST : SOUTH)) &&
            fence_raster_add(reader, next, span->fences & crossings_of(is_east ? WEST : NORTH)));
}

bool stamp_put(struct reader *reader, const struct stamp *stamp, struct point at) {
    const struct tiles *tiles = &reader->current.map->tiles;
    int64_t work = -1; // the caller has paid for one tile
    for (size_t i = 0; i < stamp->count; i++) {
        const struct span *span = &stamp->items[i];
        struct rect rect = clip(tiles, span, at);
        int32_t length = rect_is_empty(rect) ? 0 : rect.width;
        work += MAX(length, 1);
        for (int32_t x = rect.x; x < rect.x + length; x++) {
            size_t index = (size_t)rect.y * (size_t)tiles->bounds.width + (size_t)x;
            if (!(span->kind == SPAN_TILES       ? put_tile(reader, span, index)
                  : span->kind == SPAN_DIAGONALS ? fence_raster_stop_diagonals(reader, index)
                                                 : put_step(reader, span, index)))
                return false;
        }
    }
    return work <= 0 || reader_spend(reader, work);
}

bool stamp_put_shape(struct reader *reader, struct tile_type type, const struct outline *outline) {
    struct stamp stamp = {0};
    struct point origin = {0, 0};
    bool ok = stamp_add_shape(reader, &stamp, type, outline) && stamp_put(reader, &stamp, origin);
    bool is_lost = ok && !tile_type_is_empty(&type);
    for (size_t i = 0; is_lost && i < stamp.count; i++)
        is_lost = rect_is_empty(clip(&reader->current.map->tiles, &stamp.items[i], origin));
    if (is_lost)
        reader_warn(reader, "not honoured: objects in \"%s\" that cover no tile's centre",
                    reader->current.place.layer);
    ARRAY_FREE(&stamp);
    return ok;
}
