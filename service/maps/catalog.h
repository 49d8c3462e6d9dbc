// The maps that every connection can name: those in the files and folders of the settings.
#pragma once

#include "common/cache/table_cache.h"
#include "common/wire/protocol.h"
#include "service/log.h"
#include "service/maps/served_map.h"
#include "service/settings/settings.h"

struct catalog;

// Empty until it is loaded. The settings and the log outlive it.
struct catalog *catalog_new(const struct settings *settings, struct log *log,
                            struct problem *problem);

// After its uploads are freed and its loading has returned.
void catalog_free(struct catalog *catalog);

// Reads every map, and takes its image from the cache or compiles it. Fails if any map does.
bool catalog_load(struct catalog *catalog, struct problem *problem);

// Reads the files and folders again, while other threads go on finding maps. A file that can't be
// read is logged and keeps its old maps. One thread loads at a time.
void catalog_reload(struct catalog *catalog);

// Reads every map as catalog_load() would, and logs every error. It compiles and keeps nothing.
bool catalog_check(struct catalog *catalog);

// Any thread may call the rest.

// Makes loading, now and later, give up within milliseconds.
void catalog_stop_loading(struct catalog *catalog);

// Retained, or NULL if there is none. `name` needs no terminator.
struct served_map *catalog_find(struct catalog *catalog, const char *name, size_t length);

// Visits the maps in order of name. `visit` must not call the catalog.
void catalog_each(struct catalog *catalog,
                  void (*visit)(void *context, const char *name, struct served_map *map),
                  void *context);

struct catalog_stats {
    uint64_t maps, map_bytes;        // in the catalog
    uint64_t upload_bytes;           // with identical uploads counted once
    uint64_t compiling;              // uploads that are being compiled, or wait for it
    uint64_t reloads, reload_errors; // since the start
    struct table_stats tables;

    // Of the counters' `maps`: printable, all different, and kept as long as the catalog.
    char (*row_names)[MAX_NAME_BYTES + 1];
    size_t row_count;
};

struct catalog_stats catalog_stats(struct catalog *catalog);

// How many reloads have finished. It takes no lock.
uint64_t catalog_reloads(const struct catalog *catalog);

// While it is, searches must keep to half of the CPU limit. It takes no lock.
bool catalog_is_compiling(const struct catalog *catalog);

// What compiles the maps that clients send. It lives as long as the catalog.
struct uploads *catalog_uploads(struct catalog *catalog);
