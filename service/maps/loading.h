// Turns the files and folders of the settings into served maps.
#pragma once

#include "service/maps/cache.h"
#include "service/maps/compiler.h"
#include "service/maps/map_table.h"

struct loader {
    const struct settings *settings;
    struct log *log;
    struct compiler *compiler;
    struct table_cache *tables;
    struct cache *cache;
    atomic_bool stopped; // any thread may set it
};

enum load_purpose {
    LOAD_TO_START,  // ends at the first error, which it doesn't log
    LOAD_TO_RELOAD, // logs errors; a file that can't be read keeps the maps that it had
    LOAD_TO_CHECK,  // logs errors, and compiles nothing
};

// Fills and sorts an empty table, reusing the maps of `old` that have not changed. Returns the
// number of errors, the last of which is in `problem`. Being stopped is one, and leaves the table
// incomplete.
size_t load_maps(const struct loader *loader, enum load_purpose purpose,
                 const struct map_table *old, struct map_table *table, struct problem *problem);
