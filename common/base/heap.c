#include "common/base/heap.h"

#include <assert.h>

static void put(struct heap *heap, size_t index, struct heap_slot slot) {
    heap->items[index] = slot;
    slot.node->place = index + 1;
}

// Fills the hole at `index` with the slot, moving the hole up or down to where the slot belongs.
static void settle(struct heap *heap, size_t index, struct heap_slot slot) {
    while (index > 0 && heap->items[(index - 1) / 2].key > slot.key) {
        put(heap, index, heap->items[(index - 1) / 2]);
        index = (index - 1) / 2;
    }
    for (size_t child = 2 * index + 1; child < heap->count; child = 2 * index + 1) {
        child += child + 1 < heap->count && heap->items[child + 1].key < heap->items[child].key;
        if (heap->items[child].key >= slot.key)
            break;
        put(heap, index, heap->items[child]);
        index = child;
    }
    put(heap, index, slot);
}

void heap_set(struct heap *heap, struct heap_node *node, int64_t key) {
    assert(node->place || heap->count < heap->capacity);
    settle(heap, node->place ? node->place - 1 : heap->count++, (struct heap_slot){key, node});
}

void heap_remove(struct heap *heap, struct heap_node *node) {
    if (!node->place)
        return;
    struct heap_slot last = heap->items[--heap->count];
    if (last.node != node)
        settle(heap, node->place - 1, last);
    node->place = 0;
}
