// The open list of a search: a binary heap of numbered items, least key first. It has no
// decrease-key. Push the item again, and skip the stale entry when that comes up.
#pragma once

#include <assert.h>

#include "common/base/array.h"
#include "common/base/bits.h"

struct open_entry {
    uint64_t key;
    uint32_t item;
};

// All zero is empty. Free it with ARRAY_FREE.
struct open_list {
    ARRAY_OF(struct open_entry);
};

// UINT64_MAX if it is empty.
static inline uint64_t open_list_least(const struct open_list *list) {
    return list->count ? list->items[0].key : UINT64_MAX;
}

// False when memory is short.
ALWAYS_INLINE bool open_list_push(struct open_list *list, uint64_t key, uint32_t item) {
    if (!ARRAY_RESERVE(list, list->count + 1))
        return false;
    struct open_entry *entries = list->items;
    size_t hole = list->count++;
    for (; hole && key < entries[(hole - 1) / 2].key; hole = (hole - 1) / 2)
        entries[hole] = entries[(hole - 1) / 2];
    entries[hole] = (struct open_entry){key, item};
    return true;
}

// Puts an entry in place of the one at `hole`, or below it.
ALWAYS_INLINE void open_list_sift_down(struct open_list *list, size_t hole,
                                       struct open_entry entry) {
    struct open_entry *entries = list->items;
    size_t count = list->count;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += entries[MIN(child + 1, count - 1)].key < entries[child].key;
        if (entries[child].key >= entry.key)
            break;
        entries[hole] = entries[child];
    }
    entries[hole] = entry;
}

ALWAYS_INLINE struct open_entry open_list_pop(struct open_list *list) {
    assert(list->count);
    struct open_entry least = list->items[0];
    list->count--;
    open_list_sift_down(list, 0, list->items[list->count]);
    return least;
}

// Makes a heap of entries that were appended in any order, in linear time.
static inline void open_list_heapify(struct open_list *list) {
    for (size_t i = list->count / 2; i-- > 0;)
        open_list_sift_down(list, i, list->items[i]);
}
