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
struct lookup {
    struct entry **buckets;
    size_t bucket_count, count;
};

// Frees the buckets, not the items.
void lookup_free(struct lookup *table);

// False only if there is no memory for a table's first buckets.
bool lookup_add(struct lookup *table, struct entry *entry, uint64_t hash);

// Harmless if it is in no table.
void lookup_remove(struct lookup *table, struct entry *entry);

// The entries with this hash, one after another, and then NULL.
struct entry *lookup_find(const struct lookup *table, uint64_t hash);
struct entry *lookup_find_next(const struct entry *entry);

// Every entry, starting from a NULL `entry`, and then NULL. To remove one, get its next first.
struct entry *lookup_next(const struct lookup *table, const struct entry *entry);
