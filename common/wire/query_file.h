// Query files (.wendquery): one grid query with all that its answer depends on. It is a world file
// that also holds its map's tiles, the query and the profile's definition, so it needs no map file
// and no configuration. docs/world-files.md has the layout.
#pragma once

#include <msgpack.h>

#include "common/search/query.h"
#include "common/wire/world_file.h"

#define QUERY_FILE_EXTENSION ".wendquery"

enum { QUERY_NOTE_SIZE = 768 }; // with the terminator

// A file that has been read. All zero is empty. It points into itself, so it can't be copied.
struct saved_query {
    struct saved_world world;
    struct tiles map;
    struct query query;
    struct profile profile;     // prices only the map's terrains, so it may be given inline
    uint64_t routes;            // the revision of whoever wrote it
    char note[QUERY_NOTE_SIZE]; // printable; or empty
    msgpack_zone *zone;         // holds the query's lists
};

// Adds its `op` and the fields that it was given, but not its profile.
void pack_query(struct record record, const struct query *query);

// Makes the empty packer hold the whole file. The query has a profile, and `note` may be NULL.
bool query_file_encode(const struct grid *grid, const struct world_label *label,
                       const struct query *query, const char *note, struct packer *file,
                       struct problem *problem);

// Each fills an empty `saved`, which stays empty if it fails. The second one's problem starts with
// the path. Whether the query suits the map is left to the solver.
bool query_file_decode(const void *bytes, size_t size, struct saved_query *saved,
                       struct problem *problem);
bool query_file_read(const char *path, struct saved_query *saved, struct problem *problem);

void saved_query_clear(struct saved_query *saved);

// Whether the path has that extension, in any letter case, or its file is a sound query file.
bool query_file_is_at(const char *path);
