#include "common/base/index_set.h"

#include <string.h>

enum { FIRST_SLOT_BITS = 10, MAX_SLOT_BITS = 30 };

// Leaves 2^bits empty slots, and room for the keys that fill a quarter of them.
static bool empty_slots(struct index_set *set, uint32_t bits) {
    size_t count = (size_t)1 << bits;
    if (bits > MAX_SLOT_BITS || !ARRAY_RESERVE(set, count / 4))
        return false;
    set->first += (uint32_t)set->count;
    if (count > set->slot_capacity || set->first > UINT32_MAX / 2) {
        uint32_t *slots = calloc(count, sizeof *slots);
        if (!slots)
            return false;
        free(set->slots);
        set->slots = slots;
        set->slot_capacity = count;
        set->first = 1;
    }
    set->slot_bits = bits;
    set->count = 0;
    return true;
}

bool index_set_clear(struct index_set *set) {
    return empty_slots(set, FIRST_SLOT_BITS);
}

bool index_set_grow(struct index_set *set) {
    size_t count = set->count;
    if (!empty_slots(set, set->slot_bits + 1))
        return false;
    for (; set->count < count; set->count++)
        *index_set_slot(set, set->items[set->count]) = set->first + (uint32_t)set->count;
    return true;
}

void index_set_free(struct index_set *set) {
    free(set->items);
    free(set->slots);
    *set = (struct index_set){0};
}

size_t index_set_memory(const struct index_set *set) {
    return ARRAY_BYTES(set) + set->slot_capacity * sizeof *set->slots;
}
