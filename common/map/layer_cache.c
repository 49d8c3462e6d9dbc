#include "common/map/layer_cache.h"

#include <string.h>

void layer_cache_init(struct layer_cache *cache, const struct tiles *base, struct budget *budget) {
    *cache = (struct layer_cache){.base = base, .budget = budget_retain(budget)};
    pthread_mutex_init(&cache->lock, NULL);
}

void layer_cache_destroy(struct layer_cache *cache) {
    for (size_t i = 0; i < cache->count; i++)
        layer_release(cache->layers[i]);
    pthread_mutex_destroy(&cache->lock);
    budget_release(cache->budget);
}

static struct layer *take_out(struct layer_cache *cache, size_t index) {
    struct layer *layer = cache->layers[index];
    for (cache->count--; index < cache->count; index++)
        cache->layers[index] = cache->layers[index + 1];
    return layer;
}

static struct layer *find_or_add(struct layer_cache *cache, const struct lens *lens,
                                 struct problem *problem) {
    pthread_mutex_lock(&cache->lock);
    size_t index = 0;
    while (index < cache->count && memcmp(&cache->layers[index]->lens, lens, sizeof *lens) != 0)
        index++;
    struct layer *layer = index < cache->count
                              ? take_out(cache, index)
                              : layer_new(cache->base, lens, cache->budget, problem);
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

// Forgets `unwanted`, or if that is NULL the longest unused layer that nobody else holds.
static bool forget(struct layer_cache *cache, const struct layer *unwanted) {
    struct layer *forgotten = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = cache->count; i-- > 0 && !forgotten;)
        if (unwanted ? cache->layers[i] == unwanted : cache->layers[i]->owners == 1)
            forgotten = take_out(cache, i);
    pthread_mutex_unlock(&cache->lock);
    bool found = forgotten;
    layer_release(forgotten);
    return found;
}

enum progress layer_cache_get(struct layer_cache *cache, const struct lens *lens,
                              struct layer **layer, int64_t *effort, struct problem *problem) {
    do {
        if (!*layer)
            *layer = find_or_add(cache, lens, problem);
        enum progress progress = *layer ? layer_build(*layer, effort, problem) : PROGRESS_FAILED;
        if (progress != PROGRESS_FAILED)
            return progress;
    } while (forget(cache, NULL));
    if (*layer)
        forget(cache, *layer); // half a layer would hold memory that others need
    return PROGRESS_FAILED;
}
