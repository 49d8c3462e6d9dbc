// A binary heap whose nodes lie inside its items, so that any of them can be moved or removed.
#pragma once

#include <stdint.h>

#include "common/base/array.h"

// All zero is in no heap.
struct heap_node {
    size_t place; // counted from 1
};

struct heap_slot {
    int64_t key;
    struct heap_node *node;
};

// All zero is empty. Free it with ARRAY_FREE. The least key is that of items[0].
struct heap {
    ARRAY_OF(struct heap_slot);
};

// Adds the node or changes its key. The caller has made room, with ARRAY_RESERVE.
void heap_set(struct heap *heap, struct heap_node *node, int64_t key);

// Harmless if it is in no heap.
void heap_remove(struct heap *heap, struct heap_node *node);
