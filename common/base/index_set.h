// A hash set that numbers its keys 0, 1, 2... in the order of their adding. A search keeps its
// nodes in an array under those numbers, so its memory follows the search and not the map.
//
// A slot holds a number plus `first`. Clearing moves `first` past them all, and so takes no time.
#pragma once

#include "common/base/array.h"
#include "common/base/bits.h"

#define NOT_IN_SET UINT32_MAX

// All zero is empty, but must be cleared before its first use.
struct index_set {
    ARRAY_OF(uint64_t); // the keys
    uint32_t *slots;    // probed linearly
    size_t slot_capacity;
    uint32_t slot_bits; // of the slots that are in use
    uint32_t first;
};

// These two are false when memory is short.
bool index_set_clear(struct index_set *set);
bool index_set_grow(struct index_set *set);

void index_set_free(struct index_set *set);
size_t index_set_memory(const struct index_set *set);

// The key's slot, or the empty one where it would go.
ALWAYS_INLINE uint32_t *index_set_slot(const struct index_set *set, uint64_t key) {
    size_t mask = ((size_t)1 << set->slot_bits) - 1;
    for (size_t at = key * 0x9E3779B97F4A7C15U >> (64 - set->slot_bits);; at = (at + 1) & mask) {
        uint32_t number = set->slots[at] - set->first;
        if (number >= set->count || set->items[number] == key)
            return &set->slots[at];
    }
}

// The key's number, or NOT_IN_SET.
ALWAYS_INLINE uint32_t index_set_find(const struct index_set *set, uint64_t key) {
    uint32_t number = *index_set_slot(set, key) - set->first;
    return number < set->count ? number : NOT_IN_SET;
}

// The key's number, which for a new key is the count before it. NOT_IN_SET when memory is short.
ALWAYS_INLINE uint32_t index_set_add(struct index_set *set, uint64_t key) {
    if (set->count >> (set->slot_bits - 2) && !index_set_grow(set))
        return NOT_IN_SET;
    uint32_t *slot = index_set_slot(set, key);
    if (*slot - set->first >= set->count) {
        *slot = set->first + (uint32_t)set->count;
        set->items[set->count++] = key;
    }
    return *slot - set->first;
}
