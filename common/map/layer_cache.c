#include "common/map/layer_cache.h"

#include <string.h>

void layer_pool_init(struct layer_pool *pool) {
    pthread_mutex_init(&pool->lock, NULL);
    list_init(&pool->caches);
}

void layer_pool_destroy(struct layer_pool *pool) {
    pthread_mutex_destroy(&pool->lock);
}

void layer_cache_init(struct layer_cache *cache, const struct tiles *base,
                      struct layer_pool *pool) {
    *cache = (struct layer_cache){.base = base, .pool = pool};
    pthread_mutex_init(&cache->lock, NULL);
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    list_append(&pool->caches, &cache->in_pool);
    pthread_mutex_unlock(&pool->lock);
}

void layer_cache_destroy(struct layer_cache *cache) {
    if (cache->pool) {
        pthread_mutex_lock(&cache->pool->lock);
        list_remove(&cache->in_pool);
        pthread_mutex_unlock(&cache->pool->lock);
    }
    for (size_t i = 0; i < cache->count; i++)
        layer_release(cache->layers[i]);
    pthread_mutex_destroy(&cache->lock);
}

static struct layer *take_out(struct layer_cache *cache, size_t index) {
    struct layer *layer = cache->layers[index];
    for (cache->count--; index < cache->count; index++)
        cache->layers[index] = cache->layers[index + 1];
    return layer;
}

static struct layer *find_or_add(struct layer_cache *cache, const struct lens *lens,
                                 struct quota *quota, struct problem *problem) {
    pthread_mutex_lock(&cache->lock);
    size_t index = 0;
    while (index < cache->count && memcmp(&cache->layers[index]->lens, lens, sizeof *lens) != 0)
        index++;
    struct layer *layer = index < cache->count ? take_out(cache, index)
                                               : layer_new(cache->base, lens, quota, problem);
    struct layer *oldest = NULL;
    if (layer) {
        if (cache->count == MAX_CACHED_LAYERS)
            oldest = take_out(cache, cache->count - 1);
        for (index = cache->count++; index > 0; index--)
            cache->layers[index] = cache->layers[index - 1];
        cache->layers[0] = layer_retain(layer);
    }
    pthread_mutex_unlock(&cache->lock);
    layer_release(oldest);
    return layer;
}

// Forgets `unwanted`. Or if that is NULL, the longest unused layer that counts against `full` and
// that nobody else holds.
static bool forget(struct layer_cache *cache, const struct layer *unwanted,
                   const struct quota *full) {
    struct layer *forgotten = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = cache->count; i-- > 0 && !forgotten;) {
        const struct layer *layer = cache->layers[i];
        if (unwanted ? layer == unwanted
                     : layer->owners == 1 && quota_is_within(layer->grid->quota, full))
            forgotten = take_out(cache, i);
    }
    pthread_mutex_unlock(&cache->lock);
    bool found = forgotten;
    layer_release(forgotten);
    return found;
}

// The caches give up a layer in rotation. False if none has one that would help.
static bool make_room(struct layer_pool *pool, const struct quota *quota) {
    if (!pool)
        return false;
    const struct quota *full = quota_tightest(quota);
    pthread_mutex_lock(&pool->lock);
    struct list_node *link = list_first(&pool->caches);
    while (link && !forget(CONTAINER_OF(link, struct layer_cache, in_pool), NULL, full))
        link = list_after(&pool->caches, link);
    if (link) {
        list_remove(link);
        list_append(&pool->caches, link);
    }
    pthread_mutex_unlock(&pool->lock);
    return link;
}

enum progress layer_cache_get(struct layer_cache *cache, const struct lens *lens,
                              struct quota *quota, struct layer **layer, int64_t *budget,
                              struct problem *problem) {
    for (;;) {
        if (!*layer)
            *layer = find_or_add(cache, lens, quota, problem);
        enum progress progress = *layer ? layer_build(*layer, budget, problem) : PROGRESS_FAILED;
        if (progress != PROGRESS_FAILED)
            return progress;
        const struct quota *payer = *layer ? (*layer)->grid->quota : quota;
        if (make_room(cache->pool, payer))
            continue;
        if (*layer)
            forget(cache, *layer, NULL); // half a layer would hold memory that others need
        if (payer == quota)
            return PROGRESS_FAILED;
        layer_release(*layer); // another began it, and that one's limit is not ours
        *layer = NULL;
    }
}
