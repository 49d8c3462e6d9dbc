#include "common/formats/reader.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_WORK (INT64_C(1) << 31)

static const struct legend NO_LEGEND;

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
    *current = (struct current_map){0};
}

void reader_free(struct reader *reader) {
    current_free(&reader->current);
    named_maps_free(&reader->maps);
    json_decref(reader->cached_documents);
    free(reader->name);
    free(reader->used_lines);
    free(reader->value_cache);
}

bool reader_spend(struct reader *reader, int64_t work) {
    reader->work_left -= work;
    return reader->work_left >= 0 ||
           FAIL(reader->problem, PROBLEM_TOO_LARGE,
                "its layers, shapes and linked files add up to more than 2^31 tiles of work");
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
