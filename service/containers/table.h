// A hash table whose entries lie inside its items. It keeps hashes, and callers compare keys.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// All zero is in no table.
struct entry {
    struct entry *next, **back;
    uint64_t hash;
};

// All zero is empty.
struct table {
    struct entry **buckets;
    size_t bucket_count, count;
};

// Frees the buckets, not the items.
void table_free(struct table *table);

// False only if there is no memory for a table's first buckets.
bool table_add(struct table *table, struct entry *entry, uint64_t hash);

// Harmless if it is in no table.
void table_remove(struct table *table, struct entry *entry);

// The entries with this hash, one after another, and then NULL.
struct entry *table_find(const struct table *table, uint64_t hash);
struct entry *table_find_next(const struct entry *entry);

// Every entry, starting from a NULL `entry`, and then NULL. To remove one, get its next first.
struct entry *table_next(const struct table *table, const struct entry *entry);
