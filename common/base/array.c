#include "common/base/array.h"

#include <stdalign.h>
#include <string.h>

static void *reallocate_aligned(void *old, size_t old_size, size_t size, size_t alignment) {
    void *memory = aligned_alloc(alignment, size);
    if (memory && old) {
        memcpy(memory, old, old_size);
        free(old);
    }
    return memory;
}

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size, size_t alignment) {
    size_t grown = MAX(MAX(wanted, *capacity * 2), 8);
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = alignment > alignof(max_align_t)
                 ? reallocate_aligned(memory, *capacity * item_size, grown * item_size, alignment)
                 : reallocarray(memory, grown, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}
