// What a connection has let go of, and what takes too long to free on the spot. Workers free it in
// slices, which are charged to that connection.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "common/base/list.h"

// Frees part of the item (see progress.h). True once it is gone.
typedef bool garbage_destructor(void *item, int64_t *budget);

struct garbage {
    pthread_mutex_t lock; // guards the list
    struct list items;
    atomic_size_t count; // of those, and of one that is being freed
};

void garbage_init(struct garbage *garbage);
void garbage_free(struct garbage *garbage); // all that is left, at once

// Any thread may call these two. The first frees the item on the spot if that is quick.
void garbage_discard(struct garbage *garbage, void *item, garbage_destructor *destroy);
void garbage_add(struct garbage *garbage, void *item, garbage_destructor *destroy);

static inline bool garbage_is_empty(const struct garbage *garbage) {
    return atomic_load_explicit(&garbage->count, memory_order_relaxed) == 0;
}

// One thread at a time may call it. True if nothing is left.
bool garbage_free_some(struct garbage *garbage, int64_t *budget);
