// An array of large items that grows a slab at a time. Items never move, and adding one never takes
// long, however many there are. Every call on one array gives the same `item_size`.
#pragma once

#include "common/base/array.h"

enum { ITEMS_PER_SLAB = 32 };

// All zero is empty. Setting `count` to 0 empties it, and keeps its memory.
struct slab_array {
    struct {
        ARRAY_OF(char *);
    } slabs; // each aligned to a cache line
    size_t count;
};

bool slab_array_grow(struct slab_array *array, size_t item_size);
void slab_array_free(struct slab_array *array);

static inline void *slab_array_at(const struct slab_array *array, size_t index, size_t item_size) {
    return array->slabs.items[index / ITEMS_PER_SLAB] + index % ITEMS_PER_SLAB * item_size;
}

// Appends an item, which is not zeroed. NULL when memory is short.
static inline void *slab_array_add(struct slab_array *array, size_t item_size) {
    if (array->count == array->slabs.count * ITEMS_PER_SLAB && !slab_array_grow(array, item_size))
        return NULL;
    return slab_array_at(array, array->count++, item_size);
}

static inline size_t slab_array_memory(const struct slab_array *array, size_t item_size) {
    return ARRAY_BYTES(&array->slabs) + array->slabs.count * ITEMS_PER_SLAB * item_size;
}
