// A set of named maps, each with the file that it came from.
#pragma once

#include "service/maps/served_map.h"

struct shelved_map {
    char *name, *file;
    const char *source;        // the file or folder in the settings that led to it
    struct served_map *served; // NULL if the file was only checked
};

struct shelf {
    ARRAY_OF(struct shelved_map);
};

// Appends. Copies the name and the file, and takes over `served`, also on failure.
bool shelf_add(struct shelf *shelf, const char *name, const char *file, const char *source,
               struct served_map *served, struct problem *problem);

// Drops all but the first `count`.
void shelf_shorten(struct shelf *shelf, size_t count);
void shelf_free(struct shelf *shelf);

// Puts the maps in order of name, which shelf_find() needs.
void shelf_sort(struct shelf *shelf);

// NULL if there is none. `name` needs no terminator.
const struct shelved_map *shelf_find(const struct shelf *shelf, const char *name, size_t length);

// These work in any order, by looking at every map.
const struct shelved_map *shelf_scan_for_name(const struct shelf *shelf, const char *name);
bool shelf_scan_for_file(const struct shelf *shelf, const char *file); // by this path or another
struct served_map *shelf_scan_for_key(const struct shelf *shelf, struct hash key); // retained
