#include "common/formats/reader.h"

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

static void draft_free(struct draft *draft) {
    free(draft->lines.items);
    free(draft->is_full);
    *draft = (struct draft){0};
}

void reader_free(struct reader *reader) {
    draft_free(&reader->draft);
    named_maps_free(&reader->maps);
    json_decref(reader->linked);
    free(reader->name);
    free(reader->used_lines);
    free(reader->palette);
}

bool reader_spend(struct reader *reader, int64_t work) {
    reader->work_left -= work;
    return reader->work_left >= 0 ||
           FAIL(reader->problem, PROBLEM_TOO_LARGE,
                "its layers, shapes and linked files add up to more than 2^31 tiles of work");
}

bool reader_start_map(struct reader *reader, const char *level) {
    struct draft *draft = &reader->draft;
    draft_free(draft);
    struct named_map map = {0};
    if (!ARRAY_RESERVE(&reader->maps, reader->maps.count + 1) ||
        asprintf(&map.name, "%s%s%s", reader->name, level ? "/" : "", level ? level : "") < 0)
        return FAIL_NO_MEMORY(reader->problem);
    if (reader->options.terrains)
        map.tiles.terrains = *reader->options.terrains;
    else
        terrain_table_init(&map.tiles.terrains);
    draft->map = &reader->maps.items[reader->maps.count++];
    *draft->map = map;

    const struct legend *legend = reader->options.legend;
    for (size_t i = 0; i < legend->count; i++)
        if (legend_line_is_for(&legend->items[i], map.name, reader->path) &&
            !ARRAY_PUSH(&draft->lines, &legend->items[i]))
            return FAIL_NO_MEMORY(reader->problem);
    return true;
}

bool reader_set_bounds(struct reader *reader, struct rect bounds) {
    struct tiles *tiles = &reader->draft.map->tiles;
    struct terrain_table terrains = tiles->terrains;
    if (!tiles_init(tiles, bounds, &terrains, reader->problem) ||
        !reader_spend(reader, (int64_t)tiles_count(tiles)))
        return false;
    if (!reader_last_line(reader, MARK_EMPTY))
        return true;
    reader->draft.is_full = calloc(tiles_count(tiles), 1);
    return reader->draft.is_full || FAIL_NO_MEMORY(reader->problem);
}

const struct legend_line *reader_find_line(struct reader *reader, const struct mark *mark) {
    const struct legend_line *found = NULL;
    for (size_t i = 0; i < reader->draft.lines.count; i++) {
        const struct legend_line *line = reader->draft.lines.items[i];
        if (legend_line_matches(line, mark) && (!line->is_other || !found || found->is_other))
            found = line;
    }
    return found;
}

const struct legend_line *reader_last_line(const struct reader *reader, enum mark_kind kind) {
    for (size_t i = reader->draft.lines.count; i-- > 0;)
        if (reader->draft.lines.items[i]->kind == kind)
            return reader->draft.lines.items[i];
    return NULL;
}

void reader_use_line(struct reader *reader, const struct legend_line *line) {
    reader->used_lines[line - reader->options.legend->items] = true;
    reader->draft.has_marks |= !meaning_is_nothing(&line->meaning);
    notes_add(&reader->draft.map->notes, NOTE_INFO, "from the legend: %s", line->text);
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
                notes_add(&map->notes, NOTE_WARNING, "nothing in the file matches \"%s\"",
                          line->text);
                break;
            }
        }
    }
}

bool meaning_to_tile(const struct meaning *meaning, struct terrain_table *terrains, uint8_t *tile,
                     struct problem *problem) {
    int terrain = meaning->ground == GROUND_TERRAIN ? meaning->terrain : TERRAIN_OPEN;
    if (meaning->ground == GROUND_COST) {
        uint32_t factor = (uint32_t)lround(meaning->cost * COST_FACTOR_ONE);
        terrain = terrain_add_scaled(terrains, factor, problem);
    }
    if (terrain < 0)
        return false;
    *tile = tile_make(terrain, meaning->obstacle);
    return true;
}
