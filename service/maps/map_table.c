#include "service/maps/map_table.h"

#include <assert.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/list.h"
#include "common/base/text.h"
#include "common/formats/text.h"

static uint64_t hash_of_file(const char *file) {
    const char *name = path_file_name(file);
    return hash_bytes(name, strlen(name)).low;
}

static void free_listed(struct map_table *table, struct listed_map *listed) {
    hash_table_remove(&table->by_name, &listed->by_name);
    hash_table_remove(&table->by_file, &listed->by_file);
    hash_table_remove(&table->by_key, &listed->by_key);
    served_map_release(listed->served);
    free(listed->name);
    free(listed->file);
    free(listed);
}

bool map_table_add(struct map_table *table, const char *name, const char *file, const char *source,
                   struct hash content, struct served_map *served, struct problem *problem) {
    assert(!map_table_find(table, name, strlen(name)));
    struct listed_map *listed = malloc(sizeof *listed);
    if (!listed) {
        served_map_release(served);
        return FAIL_NO_MEMORY(problem);
    }
    *listed = (struct listed_map){.name = strdup(name),
                                  .file = strdup(file),
                                  .source = source,
                                  .content = content,
                                  .served = served};
    if (listed->name && listed->file &&
        hash_table_add(&table->by_name, &listed->by_name, hash_bytes(name, strlen(name)).low) &&
        hash_table_add(&table->by_file, &listed->by_file, hash_of_file(file)) &&
        (!served || hash_table_add(&table->by_key, &listed->by_key, served_map_key(served).low)) &&
        ARRAY_PUSH(table, listed))
        return true;
    free_listed(table, listed);
    return FAIL_NO_MEMORY(problem);
}

void map_table_shorten(struct map_table *table, size_t count) {
    while (table->count > count)
        free_listed(table, table->items[--table->count]);
}

void map_table_free(struct map_table *table) {
    map_table_shorten(table, 0);
    hash_table_free(&table->by_name);
    hash_table_free(&table->by_file);
    hash_table_free(&table->by_key);
    ARRAY_FREE(table);
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(struct listed_map *const *)a)->name, (*(struct listed_map *const *)b)->name);
}

void map_table_sort(struct map_table *table) {
    if (table->count)
        qsort(table->items, table->count, sizeof(struct listed_map *), compare_names);
}

const struct listed_map *map_table_find(const struct map_table *table, const char *name,
                                        size_t length) {
    struct hash_node *node = hash_table_find(&table->by_name, hash_bytes(name, length).low);
    for (; node; node = hash_table_find_next(node)) {
        const struct listed_map *listed = CONTAINER_OF(node, struct listed_map, by_name);
        if (text_is(name, length, listed->name))
            return listed;
    }
    return NULL;
}

struct served_map *map_table_find_key(const struct map_table *table, struct hash key) {
    struct hash_node *node = hash_table_find(&table->by_key, key.low);
    for (; node; node = hash_table_find_next(node)) {
        struct served_map *served = CONTAINER_OF(node, struct listed_map, by_key)->served;
        if (hash_equal(served_map_key(served), key))
            return served_map_retain(served);
    }
    return NULL;
}

// A symbolic link under another name is a map of its own.
static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(path_file_name(a), path_file_name(b)) == 0 &&
           (strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                  first.st_dev == second.st_dev && first.st_ino == second.st_ino));
}

bool map_table_has_file(const struct map_table *table, const char *file) {
    struct hash_node *node = hash_table_find(&table->by_file, hash_of_file(file));
    while (node && !is_same_file(CONTAINER_OF(node, struct listed_map, by_file)->file, file))
        node = hash_table_find_next(node);
    return node;
}
