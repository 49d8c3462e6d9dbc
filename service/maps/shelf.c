#include "service/maps/shelf.h"

#include <string.h>
#include <sys/stat.h>

#include "common/formats/text.h"

void shelf_shorten(struct shelf *shelf, size_t count) {
    while (shelf->count > count) {
        struct shelved_map *last = &shelf->items[--shelf->count];
        served_map_release(last->served);
        free(last->name);
        free(last->file);
    }
}

void shelf_free(struct shelf *shelf) {
    shelf_shorten(shelf, 0);
    ARRAY_FREE(shelf);
}

bool shelf_add(struct shelf *shelf, const char *name, const char *file, const char *source,
               struct served_map *served, struct problem *problem) {
    struct shelved_map entry = {strdup(name), strdup(file), source, served};
    if (entry.name && entry.file && ARRAY_PUSH(shelf, entry))
        return true;
    free(entry.name);
    free(entry.file);
    served_map_release(served);
    return FAIL_NO_MEMORY(problem);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const struct shelved_map *)a)->name, ((const struct shelved_map *)b)->name);
}

void shelf_sort(struct shelf *shelf) {
    if (shelf->count)
        qsort(shelf->items, shelf->count, sizeof shelf->items[0], by_name);
}

const struct shelved_map *shelf_find(const struct shelf *shelf, const char *name, size_t length) {
    for (size_t low = 0, high = shelf->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const char *other = shelf->items[middle].name;
        size_t other_length = strlen(other);
        int order = memcmp(name, other, MIN(length, other_length));
        if (!order && length == other_length)
            return &shelf->items[middle];
        if (order ? order < 0 : length < other_length)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const struct shelved_map *shelf_scan_for_name(const struct shelf *shelf, const char *name) {
    for (size_t i = 0; i < shelf->count; i++)
        if (strcmp(shelf->items[i].name, name) == 0)
            return &shelf->items[i];
    return NULL;
}

// A link under another name is a map of its own.
static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(path_file_name(a), path_file_name(b)) == 0 &&
           (strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                  first.st_dev == second.st_dev && first.st_ino == second.st_ino));
}

bool shelf_scan_for_file(const struct shelf *shelf, const char *file) {
    for (size_t i = 0; i < shelf->count; i++)
        if (is_same_file(shelf->items[i].file, file))
            return true;
    return false;
}

struct served_map *shelf_scan_for_key(const struct shelf *shelf, struct hash key) {
    for (size_t i = 0; i < shelf->count; i++) {
        struct served_map *served = shelf->items[i].served;
        if (hash_equal(served_map_key(served), key))
            return served_map_retain(served);
    }
    return NULL;
}
