#include "client/lib/table.h"

#include <stdlib.h>

enum { LEAST_CAPACITY = 16 };

struct table_slot {
    uint64_t key;
    void *value;
};

void table_free(struct table *table) {
    free(table->slots);
    *table = (struct table){0};
}

static size_t home_of(const struct table *table, uint64_t key) {
    return (key * 0x9E3779B97F4A7C15U >> 32) & (table->capacity - 1);
}

// The key's slot, or the empty one where it would go.
static struct table_slot *probe(const struct table *table, uint64_t key) {
    size_t at = home_of(table, key);
    while (table->slots[at].key && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

void *table_get(const struct table *table, uint64_t key) {
    return table->count ? probe(table, key)->value : NULL;
}

static bool grow(struct table *table) {
    struct table grown = {NULL, table->count, table->count ? 2 * table->capacity : LEAST_CAPACITY};
    if (!(grown.slots = calloc(grown.capacity, sizeof *grown.slots)))
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].key)
            *probe(&grown, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = grown;
    return true;
}

bool table_add(struct table *table, uint64_t key, void *value) {
    if (2 * table->count >= table->capacity && !grow(table))
        return false;
    *probe(table, key) = (struct table_slot){key, value};
    table->count++;
    return true;
}

// Later keys move back into the gap, so that a probe can stop at the first empty slot.
void table_remove(struct table *table, uint64_t key) {
    size_t mask = table->capacity - 1, gap = (size_t)(probe(table, key) - table->slots);
    for (size_t at = (gap + 1) & mask; table->slots[at].key; at = (at + 1) & mask) {
        if (((at - home_of(table, table->slots[at].key)) & mask) >= ((at - gap) & mask)) {
            table->slots[gap] = table->slots[at];
            gap = at;
        }
    }
    table->slots[gap] = (struct table_slot){0};
    table->count--;
}
