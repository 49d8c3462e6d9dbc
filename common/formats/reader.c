#include "common/formats/reader.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/formats/fence_raster.h"
#include "common/formats/raster.h"
#include "common/formats/references.h"

#define MAX_WORK (INT64_C(1) << 31)

static const struct legend NO_LEGEND;

const char *const UNUSED_HEADINGS[MARK_KIND_COUNT] = {[MARK_VALUE] = "values",
                                                      [MARK_LAYER] = "layers",
                                                      [MARK_PROPERTY] = "properties",
                                                      [MARK_CLASS] = "classes"};

bool reader_init(struct reader *reader, const char *path, const struct map_options *options,
                 struct problem *problem) {
    *reader = (struct reader){.path = path, .problem = problem};
    const char *name = path_file_name(path);
    reader->name = strndup(name, (size_t)(path_extension(path) - name));
    reader->work_left = MAX_WORK;
    if (options)
        reader->options = *options;
    if (!reader->options.legend)
        reader->options.legend = &NO_LEGEND;
    reader->used_lines = calloc(reader->options.legend->count + 1, sizeof(bool));
    return (reader->name && reader->used_lines) || FAIL_NO_MEMORY(problem);
}

static void current_free(struct current_map *current) {
    free(current->lines.items);
    free(current->is_full);
    free(current->fences);
    free(current->references.items);
    json_decref(current->link_ends);
    for (int kind = 0; kind < MARK_KIND_COUNT; kind++)
        json_decref(current->names[kind]);
    *current = (struct current_map){0};
}

void reader_free(struct reader *reader) {
    current_free(&reader->current);
    named_maps_free(&reader->maps);
    json_decref(reader->cached_documents);
    free(reader->name);
    free(reader->used_lines);
    value_cache_free(reader->value_cache);
}

bool reader_spend(struct reader *reader, int64_t work) {
    reader->work_left -= work;
    return reader->work_left >= 0 ||
           FAIL(reader->problem, PROBLEM_TOO_LARGE,
                "its layers, shapes and linked files add up to more than 2^31 tiles of work");
}

__attribute__((format(printf, 3, 0))) static void
report(struct reader *reader, enum severity severity, const char *format, va_list arguments) {
    const struct place *place = &reader->current.place;
    struct named_map *map = reader->current.map;
    char object[48] = "", where[128] = "";
    if (place->object)
        snprintf(object, sizeof object, ", object %.15g", place->object);
    if (place->has_tile)
        snprintf(where, sizeof where, " (first at %" PRId64 ",%" PRId64 "%s)",
                 (int64_t)place->tile.x + map->tiles.bounds.x,
                 (int64_t)place->tile.y + map->tiles.bounds.y, object);
    diagnostics_add_at(&map->diagnostics, severity, where, format, arguments);
}

void reader_note(struct reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(reader, SEVERITY_INFO, format, arguments);
    va_end(arguments);
}

void reader_warn(struct reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(reader, SEVERITY_WARNING, format, arguments);
    va_end(arguments);
}

bool reader_start_map(struct reader *reader, const char *level) {
    struct current_map *current = &reader->current;
    current_free(current);
    struct named_map map = {0};
    if (!ARRAY_RESERVE(&reader->maps, reader->maps.count + 1) ||
        asprintf(&map.name, "%s%s%s", reader->name, level ? "/" : "", level ? level : "") < 0)
        return FAIL_NO_MEMORY(reader->problem);
    if (reader->options.terrains)
        map.tiles.terrains = *reader->options.terrains;
    else
        terrain_table_init(&map.tiles.terrains);
    current->map = &reader->maps.items[reader->maps.count++];
    *current->map = map;

    const struct legend *legend = reader->options.legend;
    for (size_t i = 0; i < legend->count; i++)
        if (legend_line_is_for(&legend->items[i], map.name, reader->path) &&
            !ARRAY_PUSH(&current->lines, &legend->items[i]))
            return FAIL_NO_MEMORY(reader->problem);
    return true;
}

bool reader_set_bounds(struct reader *reader, struct rect bounds) {
    assert(reader->current.map && !reader->current.map->tiles.cells);
    struct tiles *tiles = &reader->current.map->tiles;
    struct terrain_table terrains = tiles->terrains;
    if (!tiles_init(tiles, bounds, &terrains, reader->problem) ||
        !reader_spend(reader, (int64_t)tiles_count(tiles)))
        return false;
    if (!reader_last_line(reader, MARK_EMPTY))
        return true;
    reader->current.is_full = calloc(tiles_count(tiles), 1);
    return reader->current.is_full || FAIL_NO_MEMORY(reader->problem);
}

void reader_list_name(struct reader *reader, enum mark_kind kind, const char *name, bool is_used) {
    json_t **names = &reader->current.names[kind];
    if (!name || !UNUSED_HEADINGS[kind])
        return;
    if (!*names)
        *names = json_object();
    if (is_used || !json_object_get(*names, name))
        json_object_set_new_nocheck(*names, name, json_boolean(is_used));
}

struct name_list reader_unused_names(const struct reader *reader, enum mark_kind kind) {
    struct name_list list = {0};
    const char *name;
    json_t *is_used;
    json_object_foreach(reader->current.names[kind], name, is_used) {
        if (json_is_false(is_used))
            name_list_add(&list, name);
    }
    return list;
}

bool reader_add_passage(struct reader *reader, struct passage passage) {
    struct passage_list *passages = &reader->current.map->passages;
    if (passages->count < MAX_MAP_PASSAGES)
        return ARRAY_PUSH(passages, passage) || FAIL_NO_MEMORY(reader->problem);
    if (!reader->current.has_too_many_passages)
        reader_warn(reader, "not honoured: links and fences past the first %d", MAX_MAP_PASSAGES);
    reader->current.has_too_many_passages = true;
    return true;
}

static bool hand_over_unused(struct current_map *current, enum mark_kind kind) {
    const char *name;
    json_t *is_used;
    json_object_foreach(current->names[kind], name, is_used) {
        if (json_is_true(is_used))
            continue;
        struct unused_mark mark = {kind, strdup(name)};
        if (!mark.name || !ARRAY_PUSH(&current->map->unused, mark)) {
            free(mark.name);
            return false;
        }
        make_printable(mark.name);
    }
    return true;
}

bool reader_finish_map(struct reader *reader) {
    if (!references_finish(reader) || !fence_raster_finish(reader))
        return false;
    for (int kind = 0; kind < MARK_KIND_COUNT; kind++)
        if (!hand_over_unused(&reader->current, kind))
            return FAIL_NO_MEMORY(reader->problem);
    return true;
}

const struct legend_line *reader_find_line(struct reader *reader, const struct mark *mark) {
    const struct legend_line *found = NULL;
    for (size_t i = 0; i < reader->current.lines.count; i++) {
        const struct legend_line *line = reader->current.lines.items[i];
        if (legend_line_matches(line, mark) && (!line->is_other || !found || found->is_other))
            found = line;
    }
    return found;
}

const struct legend_line *reader_last_line(const struct reader *reader, enum mark_kind kind) {
    for (size_t i = reader->current.lines.count; i-- > 0;)
        if (reader->current.lines.items[i]->kind == kind)
            return reader->current.lines.items[i];
    return NULL;
}

void reader_use_line(struct reader *reader, const struct legend_line *line) {
    assert((size_t)(line - reader->options.legend->items) < reader->options.legend->count);
    reader->used_lines[line - reader->options.legend->items] = true;
    reader->current.has_marks |= !tile_type_is_empty(&line->type);
    diagnostics_add(&reader->current.map->diagnostics, SEVERITY_INFO, "from the legend: %s",
                    line->text);
}

void reader_warn_of_unused_lines(struct reader *reader) {
    const struct legend *legend = reader->options.legend;
    for (size_t i = 0; i < legend->count; i++) {
        const struct legend_line *line = &legend->items[i];
        if (reader->used_lines[i] || line->is_other || line->kind == MARK_FILE ||
            !legend_line_is_specific(line))
            continue;
        for (size_t j = 0; j < reader->maps.count; j++) {
            struct named_map *map = &reader->maps.items[j];
            if (legend_line_is_for(line, map->name, reader->path)) {
                diagnostics_add(&map->diagnostics, SEVERITY_WARNING,
                                "nothing in the file matches \"%s\"", line->text);
                break;
            }
        }
    }
}

bool tile_of_type(const struct tile_type *type, struct terrain_table *terrains, uint8_t *tile,
                  struct problem *problem) {
    assert(type->ground != GROUND_MARK_COST); // the classifier has put in the number
    assert(type->ground != GROUND_COST || cost_is_in_range(type->cost));
    int terrain = type->ground == GROUND_TERRAIN ? type->terrain : TERRAIN_OPEN;
    if (type->ground == GROUND_COST) {
        uint32_t factor = (uint32_t)lround(type->cost * COST_FACTOR_ONE);
        terrain = terrain_add_scaled(terrains, factor, problem);
    }
    if (terrain < 0)
        return false;
    *tile = tile_make(terrain, type->obstacle);
    return true;
}
