#include "common/base/hash_table.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 8 };

void hash_table_free(struct hash_table *table) {
    free(table->buckets);
    *table = (struct hash_table){0};
}

static size_t bucket_of(const struct hash_table *table, uint64_t hash) {
    return hash & (table->bucket_count - 1);
}

static void insert(struct hash_table *table, struct hash_node *node) {
    node->back = &table->buckets[bucket_of(table, node->hash)];
    node->next = *node->back;
    if (node->next)
        node->next->back = &node->next;
    *node->back = node;
}

// When memory is short, the chains just get longer.
static void grow(struct hash_table *table) {
    struct hash_table old = *table;
    size_t bucket_count = old.bucket_count ? 2 * old.bucket_count : FIRST_BUCKETS;
    struct hash_node **buckets = calloc(bucket_count, sizeof(struct hash_node *));
    if (!buckets)
        return;
    *table = (struct hash_table){buckets, bucket_count, old.count};
    for (struct hash_node *node = hash_table_next(&old, NULL), *next; node; node = next) {
        next = hash_table_next(&old, node);
        insert(table, node);
    }
    free(old.buckets);
}

bool hash_table_add(struct hash_table *table, struct hash_node *node, uint64_t hash) {
    if (table->count >= table->bucket_count)
        grow(table);
    if (!table->buckets)
        return false;
    node->hash = hash;
    insert(table, node);
    table->count++;
    return true;
}

void hash_table_remove(struct hash_table *table, struct hash_node *node) {
    if (!node->back)
        return;
    *node->back = node->next;
    if (node->next)
        node->next->back = node->back;
    *node = (struct hash_node){0};
    table->count--;
}

static struct hash_node *first_with(struct hash_node *node, uint64_t hash) {
    while (node && node->hash != hash)
        node = node->next;
    return node;
}

struct hash_node *hash_table_find(const struct hash_table *table, uint64_t hash) {
    return table->count ? first_with(table->buckets[bucket_of(table, hash)], hash) : NULL;
}

struct hash_node *hash_table_find_next(const struct hash_node *node) {
    return first_with(node->next, node->hash);
}

struct hash_node *hash_table_next(const struct hash_table *table, const struct hash_node *node) {
    if (node && node->next)
        return node->next;
    for (size_t i = node ? bucket_of(table, node->hash) + 1 : 0; i < table->bucket_count; i++)
        if (table->buckets[i])
            return table->buckets[i];
    return NULL;
}
