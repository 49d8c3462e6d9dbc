#include "common/base/lookup.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 8 };

void lookup_free(struct lookup *table) {
    free(table->buckets);
    *table = (struct lookup){0};
}

static size_t bucket_of(const struct lookup *table, uint64_t hash) {
    return hash & (table->bucket_count - 1);
}

static void insert(struct lookup *table, struct entry *entry) {
    entry->back = &table->buckets[bucket_of(table, entry->hash)];
    entry->next = *entry->back;
    if (entry->next)
        entry->next->back = &entry->next;
    *entry->back = entry;
}

// When memory is short, the chains just get longer.
static void grow(struct lookup *table) {
    struct lookup old = *table;
    size_t bucket_count = old.bucket_count ? 2 * old.bucket_count : FIRST_BUCKETS;
    struct entry **buckets = calloc(bucket_count, sizeof(struct entry *));
    if (!buckets)
        return;
    *table = (struct lookup){buckets, bucket_count, old.count};
    for (struct entry *entry = lookup_next(&old, NULL), *next; entry; entry = next) {
        next = lookup_next(&old, entry);
        insert(table, entry);
    }
    free(old.buckets);
}

bool lookup_add(struct lookup *table, struct entry *entry, uint64_t hash) {
    if (table->count >= table->bucket_count)
        grow(table);
    if (!table->buckets)
        return false;
    entry->hash = hash;
    insert(table, entry);
    table->count++;
    return true;
}

void lookup_remove(struct lookup *table, struct entry *entry) {
    if (!entry->back)
        return;
    *entry->back = entry->next;
    if (entry->next)
        entry->next->back = entry->back;
    *entry = (struct entry){0};
    table->count--;
}

static struct entry *first_with(struct entry *entry, uint64_t hash) {
    while (entry && entry->hash != hash)
        entry = entry->next;
    return entry;
}

struct entry *lookup_find(const struct lookup *table, uint64_t hash) {
    return table->count ? first_with(table->buckets[bucket_of(table, hash)], hash) : NULL;
}

struct entry *lookup_find_next(const struct entry *entry) {
    return first_with(entry->next, entry->hash);
}

struct entry *lookup_next(const struct lookup *table, const struct entry *entry) {
    if (entry && entry->next)
        return entry->next;
    for (size_t i = entry ? bucket_of(table, entry->hash) + 1 : 0; i < table->bucket_count; i++)
        if (table->buckets[i])
            return table->buckets[i];
    return NULL;
}
