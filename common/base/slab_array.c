#include "common/base/slab_array.h"

#include <assert.h>

enum { SLAB_ALIGNMENT = 64 };

bool slab_array_grow(struct slab_array *array, size_t item_size) {
    assert(ITEMS_PER_SLAB * item_size % SLAB_ALIGNMENT == 0);
    char *slab = aligned_alloc(SLAB_ALIGNMENT, ITEMS_PER_SLAB * item_size);
    if (slab && ARRAY_PUSH(&array->slabs, slab))
        return true;
    free(slab);
    return false;
}

void slab_array_free(struct slab_array *array) {
    for (size_t i = 0; i < array->slabs.count; i++)
        free(array->slabs.items[i]);
    ARRAY_FREE(&array->slabs);
    array->count = 0;
}
