// A set of named maps, each with the file that it came from. Each look-up takes constant time.
#pragma once

#include "common/base/hash_table.h"
#include "service/maps/served_map.h"

struct listed_map {
    char *name, *file;
    const char *source;        // the file or folder in the settings that led to it
    struct hash content;       // tells a map's twin in another file from a rival for its name
    struct served_map *served; // NULL if the file was only checked
    struct hash_node by_name, by_file, by_key;
};

// All zero is empty.
struct map_table {
    ARRAY_OF(struct listed_map *);
    struct hash_table by_name, by_file, by_key;
};

// Appends. Copies the name and the file, and takes over `served`, also on failure.
bool map_table_add(struct map_table *table, const char *name, const char *file, const char *source,
                   struct hash content, struct served_map *served, struct problem *problem);

// Drops all but the first `count`.
void map_table_shorten(struct map_table *table, size_t count);
void map_table_free(struct map_table *table);

// Puts the maps in order of name.
void map_table_sort(struct map_table *table);

// NULL if there is none. `name` needs no terminator.
const struct listed_map *map_table_find(const struct map_table *table, const char *name,
                                        size_t length);

// A map with that served_map_key(), retained; or NULL.
struct served_map *map_table_find_key(const struct map_table *table, struct hash key);

// Whether any map came from that file, by this path or another.
bool map_table_has_file(const struct map_table *table, const char *file);
