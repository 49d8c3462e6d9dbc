// The layers of one map that were built on first use. Any thread may call these.
#pragma once

#include <pthread.h>

#include "common/base/list.h"
#include "common/layer/layer.h"

enum { MAX_CACHED_LAYERS = 64 };

// The caches whose unused layers make room for one another's new ones.
struct layer_pool {
    pthread_mutex_t lock; // taken before a cache's
    struct list caches;
};

void layer_pool_init(struct layer_pool *pool);
void layer_pool_destroy(struct layer_pool *pool); // after its caches

struct layer_cache {
    const struct tiles *base;
    struct layer_pool *pool; // may be NULL
    struct list_node in_pool;
    pthread_mutex_t lock; // guards what follows
    size_t count;
    struct layer *layers[MAX_CACHED_LAYERS]; // the most recently used first
};

void layer_cache_init(struct layer_cache *cache, const struct tiles *base, struct layer_pool *pool);
void layer_cache_destroy(struct layer_cache *cache);

// Gets the layer for a lens into `*layer`, which starts as NULL, and builds it. Whatever the
// result, the caller releases `*layer`. A new layer counts against `quota`, which may be NULL.
enum progress layer_cache_get(struct layer_cache *cache, const struct lens *lens,
                              struct quota *quota, struct layer **layer, int64_t *budget,
                              struct problem *problem);
