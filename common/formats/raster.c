#include "common/formats/raster.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CACHE_BITS = 14 };

// A tile type, ready to put on tiles.
struct tile_write {
    uint8_t tile;
    bool has_terrain;
};

// Remembers the writes of a grid's values. Two values that share a slot take turns.
struct value_cache {
    const struct editor_layer *layer;
    value_classifier *classify;
    void *context;
    bool fills;    // its cells count as not empty
    uint32_t grid; // counts grids, so that a new one needn't clear the slots
    struct cached_value {
        double value;
        uint32_t grid;
        struct tile_write write;
    } slots[1 << CACHE_BITS];
};

static bool prepare_write(struct reader *reader, struct tile_type type, struct tile_write *write) {
    struct current_map *current = &reader->current;
    bool is_wall = tile_type_is_wall(&type);
    current->has_walls |= is_wall;
    current->has_marks |= is_wall;
    write->has_terrain = type.ground != GROUND_KEEP;
    return tile_of_type(&type, &current->map->tiles.terrains, &write->tile, reader->problem);
}

// By the same rule as marks on one tile: see merge() in classifier.c.
static void apply_write(struct tile_write write, uint8_t *cell) {
    bool replaces = write.has_terrain && tile_terrain(*cell) != TERRAIN_WALL;
    *cell = tile_make(tile_terrain(replaces ? write.tile : *cell),
                      MAX(tile_obstacle(write.tile), tile_obstacle(*cell)));
}

bool raster_start_grid(struct reader *reader, const struct editor_layer *layer,
                       value_classifier *classify, void *context) {
    if (!reader->value_cache && !(reader->value_cache = calloc(1, sizeof *reader->value_cache)))
        return FAIL_NO_MEMORY(reader->problem);
    const struct legend_line *empty = reader_last_line(reader, MARK_EMPTY);
    struct mark mark = {MARK_EMPTY, .layer = layer ? layer->path : NULL, .number = NAN};
    struct value_cache *value_cache = reader->value_cache;
    value_cache->layer = layer;
    value_cache->classify = classify;
    value_cache->context = context;
    value_cache->fills = empty && legend_line_matches(empty, &mark);
    value_cache->grid++;
    if (value_cache->fills)
        reader_use_line(reader, empty);
    return true;
}

static bool fill_slot(struct reader *reader, struct cached_value *slot, double value) {
    struct value_cache *value_cache = reader->value_cache;
    struct classifier classifier =
        value_cache->layer ? classifier_start(reader, value_cache->layer) : (struct classifier){0};
    *slot = (struct cached_value){.value = value, .grid = value_cache->grid};
    return (classifier.is_settled ||
            value_cache->classify(reader, value_cache->context, value, &classifier)) &&
           reader_spend(reader, ITEM_WORK) &&
           prepare_write(reader, classifier_result(&classifier), &slot->write);
}

bool raster_cell(struct reader *reader, struct point at, double value) {
    assert(reader->value_cache &&
           rect_contains(tiles_local_bounds(&reader->current.map->tiles), at));
    struct value_cache *value_cache = reader->value_cache;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
    struct cached_value *slot = &value_cache->slots[bits >> (64 - CACHE_BITS)];
    if ((slot->grid != value_cache->grid || slot->value != value) &&
        !fill_slot(reader, slot, value))
        return false;
    struct tiles *tiles = &reader->current.map->tiles;
    size_t index = (size_t)at.y * (size_t)tiles->bounds.width + (size_t)at.x;
    apply_write(slot->write, &tiles->cells[index]);
    if (value_cache->fills)
        reader->current.is_full[index] = true;
    return true;
}

// The first of a row's or column's `count` tiles whose centre lies past `edge`, or else `count`.
static int32_t first_past(double edge, int32_t count) {
    return edge > 0 ? (int32_t)MIN(floor(edge + 0.5), count) : 0;
}

static int compare_columns(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

// The columns at which row `y` enters and leaves the polygon, in order. Returns their number.
static size_t cross_row(const struct vertex *vertices, size_t count, int32_t y, int32_t width,
                        int32_t *columns) {
    double centre = y + 0.5;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        struct vertex a = vertices[i], b = vertices[(i + 1) % count];
        if ((a.y < centre) != (b.y < centre))
            columns[found++] = first_past(a.x + (centre - a.y) / (b.y - a.y) * (b.x - a.x), width);
    }
    qsort(columns, found, sizeof *columns, compare_columns);
    return found;
}

// A scanline fill by the even-odd rule, sampling at tile centres. Unlike the textbook's it keeps no
// table of active edges, but tries every edge on every row, since shapes have few.
//
// Adds the number of tiles to `covered`. `columns` has room for one a vertex.
static bool fill_polygon(struct reader *reader, struct tile_write write,
                         const struct vertex *vertices, size_t count, int32_t *columns,
                         int64_t *covered) {
    struct tiles *tiles = &reader->current.map->tiles;
    int32_t width = tiles->bounds.width, top = tiles->bounds.height, bottom = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t row = first_past(vertices[i].y, tiles->bounds.height);
        top = MIN(top, row);
        bottom = MAX(bottom, row);
    }
    for (int32_t y = top; y < bottom; y++) {
        size_t crossings = cross_row(vertices, count, y, width, columns);
        int64_t before = *covered;
        for (size_t i = 0; i + 1 < crossings; i += 2)
            for (int32_t x = columns[i]; x < columns[i + 1]; x++, ++*covered)
                apply_write(write, &tiles->cells[(size_t)y * (size_t)width + (size_t)x]);
        if (!reader_spend(reader, *covered - before + ITEM_WORK * (int64_t)count))
            return false;
    }
    return true;
}

bool raster_polygon(struct reader *reader, const struct classifier *classifier,
                    const struct vertex *vertices, size_t count) {
    assert(classifier->layer && reader->current.map->tiles.cells);
    struct tile_type type = classifier_result(classifier);
    if (tile_type_is_empty(&type))
        return reader_spend(reader, 1);
    int32_t *columns = calloc(count + 1, sizeof *columns);
    struct tile_write write;
    int64_t covered = 0;
    bool ok = (columns || FAIL_NO_MEMORY(reader->problem)) && reader_spend(reader, 1) &&
              prepare_write(reader, type, &write) &&
              fill_polygon(reader, write, vertices, count, columns, &covered);
    free(columns);
    if (!covered)
        READER_WARN(reader, "not honoured: objects in \"%s\" that cover no tile's centre",
                    classifier->layer->path);
    return ok;
}

static bool raster_each(struct reader *reader, const struct editor_layers *layers,
                        layer_rasterizer *raster_layer, void *context) {
    for (size_t i = 0; i < layers->count; i++) {
        if (!raster_layer(reader, context, &layers->items[i])) {
            problem_locate(reader->problem, "layer \"%s\"", layers->items[i].path);
            return false;
        }
    }
    return true;
}

bool raster_layers(struct reader *reader, const struct editor_layers *layers,
                   layer_rasterizer *raster_layer, void *context) {
    struct current_map *current = &reader->current;
    if (!raster_each(reader, layers, raster_layer, context))
        return false;
    if (!current->fallback[0])
        return true;
    if (current->has_walls) {
        diagnostics_add(&current->map->diagnostics, SEVERITY_INFO,
                        "not used, since other marks give the walls: %s", current->fallback);
        return true;
    }
    current->uses_fallbacks = true;
    return raster_each(reader, layers, raster_layer, context);
}

static bool raster_empty_cells(struct reader *reader) {
    const struct legend_line *line = reader_last_line(reader, MARK_EMPTY);
    if (!line || !reader->used_lines[line - reader->options.legend->items] ||
        (reader->options.blocked_layer && tile_type_is_wall(&line->type)))
        return true;
    struct tile_write write;
    if (!prepare_write(reader, line->type, &write))
        return false;
    struct tiles *tiles = &reader->current.map->tiles;
    for (size_t i = 0; i < tiles_count(tiles); i++)
        if (!reader->current.is_full[i])
            apply_write(write, &tiles->cells[i]);
    return true;
}

static void warn_of_no_marks(struct reader *reader) {
    static const char *const HEADINGS[MARK_KIND_COUNT] = {[MARK_VALUE] = "values",
                                                          [MARK_LAYER] = "layers",
                                                          [MARK_PROPERTY] = "properties",
                                                          [MARK_CLASS] = "classes"};
    const struct name_list *names = reader->current.names;
    char lists[MARK_KIND_COUNT * (sizeof names->text + 16)] = "";
    size_t length = 0;
    for (int kind = 0; kind < MARK_KIND_COUNT; kind++)
        if (HEADINGS[kind] && names[kind].text[0])
            length += (size_t)snprintf(lists + length, sizeof lists - length, "; its %s: %s",
                                       HEADINGS[kind], names[kind].text);
    READER_WARN(reader, "no collision marks found, so the map has no walls%s", lists);
}

bool raster_finish(struct reader *reader) {
    if (!raster_empty_cells(reader))
        return false;
    if (!reader->current.has_marks)
        warn_of_no_marks(reader);
    return true;
}
