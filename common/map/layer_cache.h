// The layers of one map that were built on first use. Any thread may call these.
#pragma once

#include <pthread.h>

#include "common/layer/layer.h"

enum { MAX_CACHED_LAYERS = 64 };

struct layer_cache {
    const struct tiles *base;
    struct budget *budget;
    pthread_mutex_t lock; // guards what follows
    size_t count;
    struct layer *layers[MAX_CACHED_LAYERS]; // the most recently used first
};

void layer_cache_init(struct layer_cache *cache, const struct tiles *base, struct budget *budget);
void layer_cache_destroy(struct layer_cache *cache);

// Gets the layer for a lens into `*layer`, which starts as NULL, and builds it. Whatever the
// result, the caller releases `*layer`.
enum progress layer_cache_get(struct layer_cache *cache, const struct lens *lens,
                              struct layer **layer, int64_t *effort, struct problem *problem);
