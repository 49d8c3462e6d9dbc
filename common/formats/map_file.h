// Reads a map file of any format into tiles, and finds the map files in a folder.
// Any number of threads may do so at once. Paths must come from the user, never from a socket.
#pragma once

#include "common/formats/diagnostics.h"
#include "common/formats/legend.h"
#include "common/grid/passage.h"
#include "common/grid/tiles.h"

// Each member may be NULL.
struct map_options {
    const struct terrain_table *terrains; // what every map's table starts as
    const struct legend *legend;          // what the configuration says that marks mean
    const char *level;                    // read only this level of an LDtk project
    const char *blocked_layer;            // this layer's non-empty cells are the only walls
};

// What a list of unused marks is called, for each kind that has one; or else NULL.
extern const char *const UNUSED_HEADINGS[MARK_KIND_COUNT];

// Something in an editor's file that gave no tile a meaning.
struct unused_mark {
    enum mark_kind kind;
    char *name; // one line of valid UTF-8
};

struct named_map {
    char *name;         // the file's without its extension, and "/LEVEL" after it for an LDtk level
    struct tiles tiles; // to take them over, copy them and zero these
    struct passage_list passages; // its links and fences, which a reader appends in a fixed order
    struct diagnostics diagnostics;
    struct {
        ARRAY_OF(struct unused_mark);
    } unused; // in order of kind
};

struct named_maps {
    ARRAY_OF(struct named_map);
};

// Appends the file's maps: one, or one for each level. On failure it appends none, and the problem
// starts with the path. It is PROBLEM_UNSUPPORTED for a sound map of a kind that Wend can't serve.
bool map_file_read(const char *path, const struct map_options *options, struct named_maps *maps,
                   struct problem *problem);

// For callers that want one map. Refuses a file of several levels, and lists them.
bool map_file_read_one(const char *path, const struct map_options *options, struct named_map *map,
                       struct problem *problem);

void named_map_free(struct named_map *map);
void named_maps_free(struct named_maps *maps);

struct paths {
    ARRAY_OF(char *);
};

// Appends `path` if it is a file. If it is a folder, appends the map files directly in it, in order
// of name, and adds a diagnostic to `skipped` for each other file: a tileset, its image, a README.
bool map_files_list(const char *path, const struct map_options *options, struct paths *files,
                    struct diagnostics *skipped, struct problem *problem);

// As map_file_read(), for a file that map_files_list() gave for `source`. A map in a folder that is
// of a kind that Wend can't serve is no failure, but a warning in `skipped`.
bool map_file_read_listed(const char *source, const char *path, const struct map_options *options,
                          struct named_maps *maps, struct diagnostics *skipped,
                          struct problem *problem);

// Refuses two files that give different maps one name, and names the remedy. Always false.
bool refuse_shared_name(const char *name, const char *first, const char *second,
                        struct problem *problem);

void paths_free(struct paths *paths);
