#include "common/formats/raster.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CACHE_BITS = 14, CACHE_PROBES = 16, KEPT_SPAN_WORK = 100 };

// Remembers the stamps of a grid's values, in a hash table with linear probing.
struct value_cache {
    value_stamper *make_stamp; // NULL on a layer that is ignored
    void *context;
    bool fills;    // its cells count as not empty
    uint32_t grid; // counts grids, so that a new one needn't clear the slots
    struct cached_value {
        double value;
        uint32_t grid;
        struct stamp stamp;
    } slots[1 << CACHE_BITS];
};

void value_cache_free(struct value_cache *value_cache) {
    for (size_t i = 0; value_cache && i < COUNT_OF(value_cache->slots); i++)
        free(value_cache->slots[i].stamp.items);
    free(value_cache);
}

bool raster_start_grid(struct reader *reader, const struct editor_layer *layer,
                       value_stamper *make_stamp, void *context) {
    if (!reader->value_cache && !(reader->value_cache = calloc(1, sizeof *reader->value_cache)))
        return FAIL_NO_MEMORY(reader->problem);
    const struct legend_line *empty = reader_last_line(reader, MARK_EMPTY);
    struct mark mark = {MARK_EMPTY, .layer = layer ? layer->path : NULL, .number = NAN};
    struct value_cache *value_cache = reader->value_cache;
    value_cache->make_stamp = layer && editor_layer_is_ignored(reader, layer) ? NULL : make_stamp;
    value_cache->context = context;
    value_cache->fills = empty && legend_line_matches(empty, &mark);
    value_cache->grid++;
    if (value_cache->fills) {
        reader_use_line(reader, empty);
        reader_list_name(reader, MARK_LAYER, mark.layer, true);
    }
    return true;
}

static bool fill_slot(struct reader *reader, struct cached_value *slot, struct point at,
                      double value) {
    struct value_cache *value_cache = reader->value_cache;
    slot->value = value;
    slot->grid = value_cache->grid;
    slot->stamp.count = 0;
    reader->current.place.has_tile = true;
    reader->current.place.tile = at;
    return !value_cache->make_stamp ||
           (value_cache->make_stamp(reader, value_cache->context, value, &slot->stamp) &&
            reader_spend(reader, KEPT_SPAN_WORK * (int64_t)slot->stamp.count));
}

// The value's slot, or else a free one, or else one to take from another value.
static struct cached_value *find_slot(struct value_cache *value_cache, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    size_t first = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U >> (64 - CACHE_BITS);
    for (size_t i = first; i < first + CACHE_PROBES; i++) {
        struct cached_value *slot = &value_cache->slots[i % COUNT_OF(value_cache->slots)];
        if (slot->grid != value_cache->grid || slot->value == value)
            return slot;
    }
    return &value_cache->slots[first];
}

bool raster_cell(struct reader *reader, struct point at, double value) {
    const struct tiles *tiles = &reader->current.map->tiles;
    assert(reader->value_cache && rect_contains(tiles_local_bounds(tiles), at));
    struct value_cache *value_cache = reader->value_cache;
    struct cached_value *slot = find_slot(value_cache, value);
    if ((slot->grid != value_cache->grid || slot->value != value) &&
        !fill_slot(reader, slot, at, value))
        return false;
    if (value_cache->fills)
        reader->current.is_full[(size_t)at.y * (size_t)tiles->bounds.width + (size_t)at.x] = true;
    return !slot->stamp.count || stamp_put(reader, &slot->stamp, at);
}

static bool raster_each(struct reader *reader, const struct editor_layers *layers,
                        layer_rasterizer *raster_layer, void *context) {
    for (size_t i = 0; i < layers->count; i++) {
        reader->current.place = (struct place){.layer = layers->items[i].path};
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
    struct rect bounds = reader->current.map->tiles.bounds;
    struct stamp stamp = {0};
    const uint8_t *is_full = reader->current.is_full;
    bool ok = stamp_add_tile(reader, &stamp, line->type);
    for (int32_t y = 0; y < bounds.height; y++)
        for (int32_t x = 0; ok && x < bounds.width; x++)
            ok = *is_full++ || stamp_put(reader, &stamp, (struct point){x, y});
    ARRAY_FREE(&stamp);
    return ok;
}

static void warn_of_no_marks(struct reader *reader) {
    char lists[MARK_KIND_COUNT * (sizeof(struct name_list) + 16)] = "";
    size_t length = 0;
    for (int kind = 0; kind < MARK_KIND_COUNT; kind++) {
        struct name_list names = reader_unused_names(reader, kind);
        if (names.text[0])
            length += (size_t)snprintf(lists + length, sizeof lists - length, "; its %s: %s",
                                       UNUSED_HEADINGS[kind], names.text);
    }
    reader_warn(reader, "no collision marks found, so the map has no walls%s", lists);
}

bool raster_finish(struct reader *reader) {
    reader->current.place = (struct place){0};
    if (!raster_empty_cells(reader))
        return false;
    if (!reader->current.has_marks)
        warn_of_no_marks(reader);
    return reader_finish_map(reader);
}
