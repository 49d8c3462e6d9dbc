#include "common/base/array.h"

#include <string.h>

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t grown = MAX(MAX(wanted, *capacity * 2), 8);
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, grown, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}
