#include "common/formats/paint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PALETTE_BITS = 14 };

// A meaning, ready to put on tiles.
struct stroke {
    uint8_t tile;
    bool has_terrain;
};

// Remembers the strokes of a grid's values. Two values that share a slot take turns.
struct palette {
    const struct layer *layer;
    paint_chooser *choose;
    void *context;
    bool fills;    // its cells count as not empty
    uint32_t grid; // counts grids, so that a new one needn't clear the slots
    struct swatch {
        double value;
        uint32_t grid;
        struct stroke stroke;
    } swatches[1 << PALETTE_BITS];
};

static bool make_stroke(struct reader *reader, struct meaning meaning, struct stroke *stroke) {
    struct draft *draft = &reader->draft;
    bool is_wall = meaning_is_wall(&meaning);
    draft->has_walls |= is_wall;
    draft->has_marks |= is_wall;
    stroke->has_terrain = meaning.ground != GROUND_KEEP;
    return meaning_to_tile(&meaning, &draft->map->tiles.terrains, &stroke->tile, reader->problem);
}

// By the same rule as marks on one tile: see merge() in brush.c.
static void put_stroke(struct stroke stroke, uint8_t *cell) {
    bool replaces = stroke.has_terrain && tile_terrain(*cell) != TERRAIN_WALL;
    *cell = tile_make(tile_terrain(replaces ? stroke.tile : *cell),
                      MAX(tile_obstacle(stroke.tile), tile_obstacle(*cell)));
}

bool paint_start_grid(struct reader *reader, const struct layer *layer, paint_chooser *choose,
                      void *context) {
    if (!reader->palette && !(reader->palette = calloc(1, sizeof *reader->palette)))
        return FAIL_NO_MEMORY(reader->problem);
    const struct legend_line *empty = reader_last_line(reader, MARK_EMPTY);
    struct mark mark = {MARK_EMPTY, .layer = layer ? layer->path : NULL, .number = NAN};
    struct palette *palette = reader->palette;
    palette->layer = layer;
    palette->choose = choose;
    palette->context = context;
    palette->fills = empty && legend_line_matches(empty, &mark);
    palette->grid++;
    if (palette->fills)
        reader_use_line(reader, empty);
    return true;
}

static bool fill_swatch(struct reader *reader, struct swatch *swatch, double value) {
    struct palette *palette = reader->palette;
    struct brush brush = palette->layer ? brush_on(reader, palette->layer) : (struct brush){0};
    *swatch = (struct swatch){.value = value, .grid = palette->grid};
    return (brush.is_settled || palette->choose(reader, palette->context, value, &brush)) &&
           reader_spend(reader, ITEM_WORK) &&
           make_stroke(reader, brush_meaning(&brush), &swatch->stroke);
}

bool paint_cell(struct reader *reader, struct point at, double value) {
    struct palette *palette = reader->palette;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
    struct swatch *swatch = &palette->swatches[bits >> (64 - PALETTE_BITS)];
    if ((swatch->grid != palette->grid || swatch->value != value) &&
        !fill_swatch(reader, swatch, value))
        return false;
    struct tiles *tiles = &reader->draft.map->tiles;
    size_t index = (size_t)at.y * (size_t)tiles->bounds.width + (size_t)at.x;
    put_stroke(swatch->stroke, &tiles->cells[index]);
    if (palette->fills)
        reader->draft.is_full[index] = true;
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
static size_t cross_row(const struct corner *corners, size_t count, int32_t y, int32_t width,
                        int32_t *columns) {
    double centre = y + 0.5;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        struct corner a = corners[i], b = corners[(i + 1) % count];
        if ((a.y < centre) != (b.y < centre))
            columns[found++] = first_past(a.x + (centre - a.y) / (b.y - a.y) * (b.x - a.x), width);
    }
    qsort(columns, found, sizeof *columns, compare_columns);
    return found;
}

// Adds the number of tiles to `painted`. `columns` has room for one a corner.
static bool fill_polygon(struct reader *reader, struct stroke stroke, const struct corner *corners,
                         size_t count, int32_t *columns, int64_t *painted) {
    struct tiles *tiles = &reader->draft.map->tiles;
    int32_t width = tiles->bounds.width, top = tiles->bounds.height, bottom = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t row = first_past(corners[i].y, tiles->bounds.height);
        top = MIN(top, row);
        bottom = MAX(bottom, row);
    }
    for (int32_t y = top; y < bottom; y++) {
        size_t crossings = cross_row(corners, count, y, width, columns);
        int64_t before = *painted;
        for (size_t i = 0; i + 1 < crossings; i += 2)
            for (int32_t x = columns[i]; x < columns[i + 1]; x++, ++*painted)
                put_stroke(stroke, &tiles->cells[(size_t)y * (size_t)width + (size_t)x]);
        if (!reader_spend(reader, *painted - before + ITEM_WORK * (int64_t)count))
            return false;
    }
    return true;
}

bool paint_polygon(struct reader *reader, const struct brush *brush, const struct corner *corners,
                   size_t count) {
    struct meaning meaning = brush_meaning(brush);
    if (meaning_is_nothing(&meaning))
        return reader_spend(reader, 1);
    int32_t *columns = calloc(count + 1, sizeof *columns);
    struct stroke stroke;
    int64_t painted = 0;
    bool ok = (columns || FAIL_NO_MEMORY(reader->problem)) && reader_spend(reader, 1) &&
              make_stroke(reader, meaning, &stroke) &&
              fill_polygon(reader, stroke, corners, count, columns, &painted);
    free(columns);
    if (!painted)
        READER_WARN(reader, "not honoured: objects in \"%s\" that cover no tile's centre",
                    brush->layer->path);
    return ok;
}

static bool paint_each(struct reader *reader, const struct layers *layers, layer_painter *paint,
                       void *context) {
    for (size_t i = 0; i < layers->count; i++) {
        if (!paint(reader, context, &layers->items[i])) {
            problem_locate(reader->problem, "layer \"%s\"", layers->items[i].path);
            return false;
        }
    }
    return true;
}

bool paint_layers(struct reader *reader, const struct layers *layers, layer_painter *paint,
                  void *context) {
    struct draft *draft = &reader->draft;
    if (!paint_each(reader, layers, paint, context))
        return false;
    if (!draft->guess[0])
        return true;
    if (draft->has_walls) {
        notes_add(&draft->map->notes, NOTE_INFO, "not used, since other marks give the walls: %s",
                  draft->guess);
        return true;
    }
    draft->is_guessing = true;
    return paint_each(reader, layers, paint, context);
}

static bool paint_empty_cells(struct reader *reader) {
    const struct legend_line *line = reader_last_line(reader, MARK_EMPTY);
    if (!line || !reader->used_lines[line - reader->options.legend->items] ||
        (reader->options.blocked_layer && meaning_is_wall(&line->meaning)))
        return true;
    struct stroke stroke;
    if (!make_stroke(reader, line->meaning, &stroke))
        return false;
    struct tiles *tiles = &reader->draft.map->tiles;
    for (size_t i = 0; i < tiles_count(tiles); i++)
        if (!reader->draft.is_full[i])
            put_stroke(stroke, &tiles->cells[i]);
    return true;
}

static void warn_of_no_marks(struct reader *reader) {
    static const char *const HEADINGS[MARK_KIND_COUNT] = {[MARK_VALUE] = "values",
                                                          [MARK_LAYER] = "layers",
                                                          [MARK_PROPERTY] = "properties",
                                                          [MARK_CLASS] = "classes"};
    const struct name_list *names = reader->draft.names;
    char lists[MARK_KIND_COUNT * (sizeof names->text + 16)] = "";
    size_t length = 0;
    for (int kind = 0; kind < MARK_KIND_COUNT; kind++)
        if (HEADINGS[kind] && names[kind].text[0])
            length += (size_t)snprintf(lists + length, sizeof lists - length, "; its %s: %s",
                                       HEADINGS[kind], names[kind].text);
    READER_WARN(reader, "no collision marks found, so the map has no walls%s", lists);
}

bool paint_finish(struct reader *reader) {
    if (!paint_empty_cells(reader))
        return false;
    if (!reader->draft.has_marks)
        warn_of_no_marks(reader);
    return true;
}
