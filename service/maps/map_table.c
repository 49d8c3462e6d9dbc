#include "service/maps/map_table.h"

#include <string.h>
#include <sys/stat.h>

#include "common/formats/text.h"

void map_table_shorten(struct map_table *table, size_t count) {
    while (table->count > count) {
        struct listed_map *last = &table->items[--table->count];
        served_map_release(last->served);
        free(last->name);
        free(last->file);
    }
}

void map_table_free(struct map_table *table) {
    map_table_shorten(table, 0);
    ARRAY_FREE(table);
}

bool map_table_add(struct map_table *table, const char *name, const char *file, const char *source,
                   struct served_map *served, struct problem *problem) {
    struct listed_map listed = {strdup(name), strdup(file), source, served};
    if (listed.name && listed.file && ARRAY_PUSH(table, listed))
        return true;
    free(listed.name);
    free(listed.file);
    served_map_release(served);
    return FAIL_NO_MEMORY(problem);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const struct listed_map *)a)->name, ((const struct listed_map *)b)->name);
}

void map_table_sort(struct map_table *table) {
    if (table->count)
        qsort(table->items, table->count, sizeof table->items[0], by_name);
}

const struct listed_map *map_table_find(const struct map_table *table, const char *name,
                                        size_t length) {
    for (size_t low = 0, high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const char *other = table->items[middle].name;
        size_t other_length = strlen(other);
        int order = memcmp(name, other, MIN(length, other_length));
        if (!order && length == other_length)
            return &table->items[middle];
        if (order ? order < 0 : length < other_length)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const struct listed_map *map_table_scan_for_name(const struct map_table *table, const char *name) {
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->items[i].name, name) == 0)
            return &table->items[i];
    return NULL;
}

// A link under another name is a map of its own.
static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(path_file_name(a), path_file_name(b)) == 0 &&
           (strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                  first.st_dev == second.st_dev && first.st_ino == second.st_ino));
}

bool map_table_scan_for_file(const struct map_table *table, const char *file) {
    for (size_t i = 0; i < table->count; i++)
        if (is_same_file(table->items[i].file, file))
            return true;
    return false;
}

struct served_map *map_table_scan_for_key(const struct map_table *table, struct hash key) {
    for (size_t i = 0; i < table->count; i++) {
        struct served_map *served = table->items[i].served;
        if (hash_equal(served_map_key(served), key))
            return served_map_retain(served);
    }
    return NULL;
}
