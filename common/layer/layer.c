#include "common/layer/layer.h"

#include <string.h>

static struct layer *allocate(const struct tiles *base, const struct lens *lens,
                              struct quota *quota, struct problem *problem) {
    size_t size = sizeof(struct layer) + chunk_count(base) * sizeof(struct chunk *);
    struct layer *layer = quota_alloc(quota, size, problem);
    if (layer)
        *layer =
            (struct layer){.owners = 1, .lens = *lens, .base = base, .building = ATOMIC_FLAG_INIT};
    return layer;
}

struct layer *layer_new(const struct tiles *base, const struct lens *lens, struct quota *quota,
                        struct problem *problem) {
    struct layer *layer = allocate(base, lens, quota, problem);
    if (layer && !(layer->grid = grid_new(base, quota, problem))) {
        quota_free(layer);
        return NULL;
    }
    return layer;
}

struct layer *layer_new_borrowed(const struct tiles *base, const struct lens *lens,
                                 struct problem *problem) {
    struct layer *layer = allocate(base, lens, NULL, problem);
    if (layer)
        layer->built = true;
    return layer;
}

struct layer *layer_retain(struct layer *layer) {
    refcount_retain(&layer->owners);
    return layer;
}

void layer_release(struct layer *layer) {
    if (!layer || !refcount_release(&layer->owners))
        return;
    if (layer->grid) {
        for (uint32_t i = 0; i < layer->chunks_built; i++)
            quota_free((void *)layer->chunks[i]);
        quota_free((void *)layer->regions);
        grid_release(layer->grid);
    }
    quota_free(layer);
}

static const struct chunk *get_chunk(const void *layer, uint32_t index) {
    return ((const struct layer *)layer)->chunks[index];
}

struct chunk_source layer_source(const struct layer *layer) {
    return (struct chunk_source){layer->base, layer, get_chunk};
}

static enum progress build_more(struct layer *layer, int64_t *budget, struct problem *problem) {
    struct quota *quota = layer->grid->quota;
    for (; layer->chunks_built < chunk_count(layer->base); *budget -= CHUNK_WORK) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        union chunk_buffer buffer;
        chunk_build(&buffer, layer->grid, &layer->lens, layer->chunks_built);
        void *chunk = quota_alloc(quota, chunk_size(&buffer.chunk), problem);
        if (!chunk)
            return PROGRESS_FAILED;
        layer->chunks[layer->chunks_built++] = memcpy(chunk, &buffer, chunk_size(&buffer.chunk));
    }
    struct chunk_source source = layer_source(layer);
    if (!layer->regions)
        layer->regions = quota_alloc(quota, regions_length(&source) * sizeof(uint32_t), problem);
    if (!layer->regions)
        return PROGRESS_FAILED;
    return regions_build((uint32_t *)layer->regions, &source, &layer->chunks_linked, budget);
}

enum progress layer_build(struct layer *layer, int64_t *budget, struct problem *problem) {
    if (atomic_load(&layer->built))
        return PROGRESS_DONE;
    if (atomic_flag_test_and_set(&layer->building))
        return PROGRESS_PAUSED;
    enum progress progress =
        atomic_load(&layer->built) ? PROGRESS_DONE : build_more(layer, budget, problem);
    if (progress == PROGRESS_DONE)
        atomic_store(&layer->built, true);
    atomic_flag_clear(&layer->building);
    return progress;
}
