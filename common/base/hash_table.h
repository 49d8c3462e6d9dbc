// A hash table whose nodes lie inside its items. It keeps hashes, and callers compare keys.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// All zero is in no table.
struct hash_node {
    struct hash_node *next, **back;
    uint64_t hash;
};

// All zero is empty.
struct hash_table {
    struct hash_node **buckets;
    size_t bucket_count, count;
};

// Frees the buckets, not the items.
void hash_table_free(struct hash_table *table);

// False only if there is no memory for a table's first buckets.
bool hash_table_add(struct hash_table *table, struct hash_node *node, uint64_t hash);

// Harmless if it is in no table.
void hash_table_remove(struct hash_table *table, struct hash_node *node);

// The nodes with this hash, one after another, and then NULL.
struct hash_node *hash_table_find(const struct hash_table *table, uint64_t hash);
struct hash_node *hash_table_find_next(const struct hash_node *node);

// Every node, starting from a NULL `node`, and then NULL. To remove one, get its next first.
struct hash_node *hash_table_next(const struct hash_table *table, const struct hash_node *node);
