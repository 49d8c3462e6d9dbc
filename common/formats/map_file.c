#include "common/formats/map_file.h"

#include <assert.h>
#include <string.h>

#include "common/formats/document.h"
#include "common/grid/map_passages.h"
#include "common/wire/query_file.h"

static bool read_document(struct reader *reader, const struct file *file) {
    json_t *root = document_parse(file, reader->problem);
    if (!root)
        return false;
    bool ok = false;
    switch (document_kind_of(root)) {
    case DOCUMENT_TILED_MAP:
        ok = tiled_map_read(reader, root);
        break;
    case DOCUMENT_LDTK_PROJECT:
        ok = ldtk_project_read(reader, root);
        break;
    case DOCUMENT_TILED_PART:
        ok = READER_FAIL(reader, "is a Tiled %s, not a map", member_string(root, "type"));
        break;
    case DOCUMENT_LDTK_LEVEL:
        ok = READER_FAIL(reader, "is one level of an LDtk project; give the .ldtk file instead");
        break;
    case DOCUMENT_OTHER:
        ok = READER_FAIL(reader, "is neither a Tiled map nor an LDtk project");
        break;
    }
    json_decref(root);
    return ok;
}

enum format format_of(const char *path, struct text text) {
    struct text extension = text_of(path_extension(path));
    if (text_is_like(extension, ".png") || (text.length > 3 && !memcmp(text.start, "\x89PNG", 4)))
        return FORMAT_PNG;
    if (text_is_among(extension, ".csv .tsv"))
        return FORMAT_CSV;
    if (text_is_among(extension, DOCUMENT_EXTENSIONS))
        return FORMAT_DOCUMENT;
    if (text_is_like(extension, ".map"))
        return FORMAT_TEXT;
    if (document_is_likely(text))
        return FORMAT_DOCUMENT;
    return csv_map_is_likely(text) ? FORMAT_CSV : FORMAT_TEXT;
}

static bool read_maps(struct reader *reader, const struct file *file) {
    enum format format = format_of(reader->path, file->text);
    if (!text_trim(file->text).length)
        return READER_FAIL(reader, "is empty");
    if (text_is_like(text_of(path_extension(reader->path)), ".flags"))
        return READER_FAIL(reader, "holds tile flags, but a map of terrain is needed here");
    if (format == FORMAT_DOCUMENT)
        return read_document(reader, file);
    if (reader->options.blocked_layer)
        return READER_FAIL(reader, "there is no layer \"%.80s\": only Tiled and LDtk have layers",
                           reader->options.blocked_layer);
    if (!reader_start_map(reader, NULL))
        return false;
    return format == FORMAT_PNG   ? png_map_read(reader, file->text)
           : format == FORMAT_CSV ? csv_map_read(reader, file->text)
                                  : text_map_read(reader, file->text);
}

static bool take_maps(struct reader *reader, struct named_maps *maps) {
    assert(reader->maps.count > 0);
    const struct map_options *options = &reader->options;
    if (options->level && !strchr(reader->maps.items[0].name, '/'))
        return READER_FAIL(reader, "there is no level \"%.80s\": only LDtk has levels",
                           options->level);
    if (!options->level && !options->blocked_layer)
        reader_warn_of_unused_lines(reader);
    for (size_t i = 0; i < reader->maps.count; i++) {
        struct named_map *map = &reader->maps.items[i];
        if (!tiles_set_passages(&map->tiles, map->passages.items, map->passages.count,
                                reader->problem))
            return false;
    }
    if (!ARRAY_RESERVE(maps, maps->count + reader->maps.count))
        return FAIL_NO_MEMORY(reader->problem);
    for (size_t i = 0; i < reader->maps.count; i++)
        maps->items[maps->count++] = reader->maps.items[i];
    reader->maps.count = 0;
    return true;
}

// Its map is complete, so no option applies to it.
static bool read_map_of_query(const char *path, struct named_maps *maps, struct problem *problem) {
    struct saved_query saved = {0};
    if (!query_file_read(path, &saved, problem))
        return false;
    const char *name = path_file_name(path);
    struct named_map map = {.name = strndup(name, (size_t)(path_extension(path) - name)),
                            .tiles = saved.map};
    saved.map = (struct tiles){0};
    saved_query_clear(&saved);
    if (map.name && ARRAY_PUSH(maps, map))
        return true;
    named_map_free(&map);
    return FAIL_NO_MEMORY(problem);
}

bool map_file_read(const char *path, const struct map_options *options, struct named_maps *maps,
                   struct problem *problem) {
    if (query_file_is_at(path))
        return read_map_of_query(path, maps, problem);
    struct file file;
    if (!file_read(path, MAX_MAP_FILE_BYTES, &file, problem))
        return false;
    struct reader reader;
    bool ok = reader_init(&reader, path, options, problem) && read_maps(&reader, &file) &&
              take_maps(&reader, maps);
    reader_free(&reader);
    file_free(&file);
    if (!ok)
        problem_locate(problem, "%s", path);
    return ok;
}

bool map_file_read_one(const char *path, const struct map_options *options, struct named_map *map,
                       struct problem *problem) {
    struct named_maps maps = {0};
    if (!map_file_read(path, options, &maps, problem))
        return false;
    bool is_one = maps.count == 1;
    if (is_one) {
        *map = maps.items[--maps.count];
    } else {
        struct name_list levels = {0};
        for (size_t i = 0; i < maps.count; i++)
            name_list_add(&levels, strchr(maps.items[i].name, '/') + 1);
        problem_set(problem, PROBLEM_INVALID, "%s: has %zu levels; choose one with --level: %s",
                    path, maps.count, levels.text);
    }
    named_maps_free(&maps);
    return is_one;
}

void named_map_free(struct named_map *map) {
    free(map->name);
    tiles_free(&map->tiles);
    ARRAY_FREE(&map->passages);
    diagnostics_free(&map->diagnostics);
    for (size_t i = 0; i < map->unused.count; i++)
        free(map->unused.items[i].name);
    free(map->unused.items);
    *map = (struct named_map){0};
}

void named_maps_free(struct named_maps *maps) {
    for (size_t i = 0; i < maps->count; i++)
        named_map_free(&maps->items[i]);
    ARRAY_FREE(maps);
}
