// A hash table from numbers other than 0 to pointers. All zero is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_slot *slots;
    size_t count, capacity;
};

void table_free(struct table *table);

// NULL if the key is not there.
void *table_get(const struct table *table, uint64_t key);

// The key must be new. False when memory is short.
bool table_add(struct table *table, uint64_t key, void *value);

// The key must be there.
void table_remove(struct table *table, uint64_t key);
