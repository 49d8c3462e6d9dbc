// The state of reading one file, which the readers of all formats share.
#pragma once

#include <jansson.h>

#include "common/formats/legend.h"
#include "common/formats/map_file.h"
#include "common/formats/text.h"

enum { MAX_MAP_FILE_BYTES = 512 << 20 };

enum format { FORMAT_TEXT, FORMAT_CSV, FORMAT_PNG, FORMAT_DOCUMENT };

// Of the XML and JSON files that editors save, maps or not.
#define DOCUMENT_EXTENSIONS ".tmx .tmj .tsx .tsj .json .xml .ldtk .ldtkl"

// The extension decides, and where it tells nothing, the content does.
enum format format_of(const char *path, struct text text);

enum { MARK_DESCRIPTION_SIZE = 320 };

// What is being read, for diagnostics.
struct place {
    const char *layer; // its path, or NULL
    bool has_tile;
    struct point tile; // from the map's top-left one
    double object;     // the id of a Tiled object, or else 0
};

// What belongs to the map that is being read.
struct current_map {
    struct named_map *map;
    struct {
        ARRAY_OF(const struct legend_line *);
    } lines; // those for this map
    struct place place;
    json_t *names[MARK_KIND_COUNT]; // of its marks: whether each was used
    bool has_marks, has_walls, has_too_many_passages;
    bool uses_fallbacks; // on the second pass over a map on which no other rule found walls
    char fallback[MARK_DESCRIPTION_SIZE]; // a mark that would count then
    uint8_t *is_full;           // a byte a tile, if the legend gives empty cells a meaning
    struct tile_fences *fences; // one a tile, once there are any: see fence_raster.c
    json_t *link_ends;          // the tiles of objects, by id: see references.c
    struct {
        ARRAY_OF(struct reference);
    } references;
};

struct reader {
    const char *path;
    char *name; // the file's, without its extension
    struct map_options options;
    struct problem *problem;
    struct named_maps maps;
    struct current_map current;
    int64_t work_left;
    bool *used_lines;                // by their place in the legend
    json_t *cached_documents;        // tilesets and templates, by path
    struct value_cache *value_cache; // see raster.c
};

#define READER_FAIL(reader, ...) FAIL((reader)->problem, PROBLEM_INVALID, __VA_ARGS__)

// These add a diagnostic to the map, with the first place at which it arose.
void reader_note(struct reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void reader_warn(struct reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// The caller owes reader_free(), even on failure.
bool reader_init(struct reader *reader, const char *path, const struct map_options *options,
                 struct problem *problem);
void reader_free(struct reader *reader);

// What work costs, where a tile or a byte is 1: a step through a list, a mark, opening a file.
enum { ITEM_WORK = 10, MARK_WORK = 500, FILE_WORK = 10000 };

// Counts work against the file's limit, which bounds the time and memory that it can ask for.
bool reader_spend(struct reader *reader, int64_t work);

// Starts a map, with no tiles yet. `level` may be NULL.
bool reader_start_map(struct reader *reader, const char *level);

// Gives the map its tiles, all open ground.
bool reader_set_bounds(struct reader *reader, struct rect bounds);

// Past MAX_MAP_PASSAGES it warns instead, so that the map still opens.
bool reader_add_passage(struct reader *reader, struct passage passage);

// Ends the map: hands over its fences, its links and the names of the marks that it didn't use.
bool reader_finish_map(struct reader *reader);

// Records that the map has a mark of this name, which may be NULL. Once used, it stays so.
void reader_list_name(struct reader *reader, enum mark_kind kind, const char *name, bool is_used);
struct name_list reader_unused_names(const struct reader *reader, enum mark_kind kind);

// The legend's last word on a mark of this map, or NULL.
const struct legend_line *reader_find_line(struct reader *reader, const struct mark *mark);

// The legend's last line of that kind for this map, whatever it names; or NULL.
const struct legend_line *reader_last_line(const struct reader *reader, enum mark_kind kind);

// Records that a line came into play, and reports it.
void reader_use_line(struct reader *reader, const struct legend_line *line);

// Warns of lines that were written for this very file and matched nothing in it.
void reader_warn_of_unused_lines(struct reader *reader);

// The tile that a type makes of bare ground. A cost adds a terrain to `terrains`.
bool tile_of_type(const struct tile_type *type, struct terrain_table *terrains, uint8_t *tile,
                  struct problem *problem);

// The reader of each format. It starts one map or several, and fills in their tiles.
bool text_map_read(struct reader *reader, struct text text);
bool csv_map_read(struct reader *reader, struct text text);
bool png_map_read(struct reader *reader, struct text bytes);
bool tiled_map_read(struct reader *reader, json_t *map);
bool ldtk_project_read(struct reader *reader, json_t *project);

// Whether a file that could be anything is meant as a map of that format, even if a broken one.
bool text_map_is_likely(struct reader *reader, struct text text);
bool csv_map_is_likely(struct text text);
