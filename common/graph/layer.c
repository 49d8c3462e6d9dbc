#include "common/graph/layer.h"

#include <assert.h>
#include <sched.h>
#include <stdalign.h>

enum { COMPARE_WORK = 20 }; // of how a chunk joins its neighbours

// A chunk or a table of regions on the heap, which layers share.
struct shared_part {
    refcount owners;
    alignas(uint64_t) char bytes[];
};

static void *part_new(const struct layer *layer, size_t size, struct problem *problem) {
    struct shared_part *part = quota_alloc(layer->quota, sizeof *part + size, problem);
    if (!part)
        return NULL;
    part->owners = 1;
    return part->bytes;
}

// These do nothing with a part that is `borrowed`.
static const void *part_retain(const void *bytes, const void *borrowed) {
    if (bytes != borrowed)
        refcount_retain(&CONTAINER_OF(bytes, struct shared_part, bytes)->owners);
    return bytes;
}

static void part_release(const void *bytes, const void *borrowed) {
    if (!bytes || bytes == borrowed)
        return;
    struct shared_part *part = CONTAINER_OF(bytes, struct shared_part, bytes);
    if (refcount_release(&part->owners))
        quota_free(part);
}

static struct chunk_table table_of(const struct layer *layer) {
    return (struct chunk_table){layer->grid->base, layer->chunks};
}

static void end_building(struct layer *layer) {
    layer_release(layer->builder.parent);
    layer_release(layer->builder.sibling);
    layer->builder.parent = layer->builder.sibling = NULL;
    ARRAY_FREE(&layer->builder.stale);
}

static void free_layer(struct cache_entry *entry) {
    struct layer *layer = CONTAINER_OF(entry, struct layer, entry), *lender = layer->lender;
    if (!layer->is_in_image) {
        for (uint32_t i = 0; i < layer->chunk_count; i++)
            part_release(layer->chunks[i], lender ? lender->chunks[i] : NULL);
        part_release(layer->regions, lender ? lender->regions : NULL);
    }
    end_building(layer);
    region_graph_release(layer->region_graph);
    layer_release(lender);
    grid_release(layer->grid);
    quota_free(layer);
}

struct layer *layer_retain(struct layer *layer) {
    refcount_retain(&layer->entry.owners);
    return layer;
}

void layer_release(struct layer *layer) {
    if (layer)
        cache_entry_release(&layer->entry);
}

// With room for `tables` pointers a chunk.
static struct layer *allocate(struct grid *grid, const struct tile_census *census,
                              const struct layer_key *key, size_t tables, struct quota *quota,
                              struct problem *problem) {
    size_t size = sizeof(struct layer) + tables * chunk_count(grid->base) * sizeof(void *);
    struct layer *layer = quota_alloc(quota, size, problem);
    if (!layer)
        return NULL;
    layer->entry = (struct cache_entry){1, free_layer, &layer->key, sizeof *key, .quota = quota};
    layer->key = *key;
    layer->grid = grid_retain(grid);
    layer->chunk_count = chunk_count(grid->base);
    layer->quota = quota;
    layer->census = *census;
    atomic_flag_clear(&layer->builder.is_taken);
    return layer;
}

struct layer *layer_new(struct grid *bare, const struct tile_census *census,
                        const struct layer_key *key, struct quota *quota, struct problem *problem) {
    assert(!bare->patch_count);
    return allocate(bare, census, key, 1, quota, problem);
}

static void inherit(struct layer *layer, struct layer *parent, struct layer *lender) {
    assert(parent->is_built);
    layer->builder.parent = layer_retain(parent);
    layer->builder.diff = grid_diff_begin(parent->grid, layer->grid);
    layer->builder.fence_diff =
        (struct fence_diff){parent->grid->passages.fences, .after = layer->grid->passages.fences};
    layer->lender = layer_retain(lender);
    layer->one_way_count = parent->one_way_count;
    layer->fenced_pages = parent->fenced_pages;
    layer->open_count = parent->open_count;
    layer->corner_count = parent->corner_count;
    layer->face_count = parent->face_count;
    for (uint32_t i = 0; i < layer->chunk_count; i++)
        layer->chunks[i] = part_retain(parent->chunks[i], lender->chunks[i]);
}

struct layer *layer_derive(struct layer *parent, struct layer *sibling, struct grid *grid,
                           const struct layer_key *key, struct quota *quota,
                           struct problem *problem) {
    assert(!grid->objects);
    struct layer *layer = allocate(grid, &parent->census, key, 2, quota, problem);
    if (!layer)
        return NULL;
    inherit(layer, parent, parent->lender ? parent->lender : parent);
    if (sibling && sibling->lender == layer->lender)
        layer->builder.sibling = layer_retain(sibling);
    layer->patches = (const struct patch **)&layer->chunks[layer->chunk_count];
    for (uint32_t i = 0; i < grid->patch_count; i++)
        layer->patches[grid->patches[i]->chunk] = grid->patches[i];
    return layer;
}

struct layer *layer_block(struct layer *parent, struct places blocked, struct quota *quota,
                          struct problem *problem) {
    struct layer *layer = allocate(parent->grid, &parent->census, &parent->key, 1, quota, problem);
    if (!layer)
        return NULL;
    inherit(layer, parent, parent);
    layer->patches = parent->patches;
    layer->builder.blocked = blocked;
    return layer;
}

// `sign` is 1 for a chunk that comes, and -1 for one that goes.
static void count_chunk(struct layer *layer, const struct chunk *chunk, int64_t sign) {
    layer->open_count += sign * chunk->open_count;
    layer->corner_count += sign * chunk->corner_count;
    layer->face_count += sign * chunk->face_count;
    layer->one_way_count += sign * chunk->one_way_count;
    layer->fenced_pages += sign * chunk->fenced_pages;
}

// Takes the chunks that depend on these positions out of the layer, to be built again.
static bool mark_stale(struct layer *layer, struct rect positions, int64_t *budget) {
    const struct tiles *base = layer->grid->base;
    struct rect area = rect_overlap(rect_grown(positions, 1), tiles_local_bounds(base));
    for (int32_t y = area.y & -CHUNK_SIDE; y < area.y + area.height; y += CHUNK_SIDE) {
        for (int32_t x = area.x & -CHUNK_SIDE; x < area.x + area.width; x += CHUNK_SIDE) {
            uint32_t index = chunk_at(base, (struct point){x, y});
            const struct chunk *chunk = layer->chunks[index];
            if (!chunk)
                continue;
            if (!ARRAY_PUSH(&layer->builder.stale, index))
                return false;
            count_chunk(layer, chunk, -1);
            part_release(chunk, layer->lender->chunks[index]);
            layer->chunks[index] = NULL;
        }
        *budget -= 1 + area.width / CHUNK_SIDE / 16;
    }
    return true;
}

static bool is_passable(const struct layer_key *key, uint8_t tile) {
    return has_bit(key->terrains, tile_terrain(tile)) &&
           (uint32_t)tile_obstacle(tile) <= key->explosives;
}

// Updates the census, and gives the rectangle round the tiles that were opened or blocked.
static struct rect count_change(struct layer *layer, const struct grid_change *change) {
    struct rect flipped = {0};
    for (int32_t y = 0; y < change->area.height; y++) {
        for (int32_t x = 0; x < change->area.width; x++) {
            uint8_t before = change->before[y][x], after = change->after[y][x];
            if (before == after)
                continue;
            layer->census.counts[tile_terrain(before)]--;
            layer->census.counts[tile_terrain(after)]++;
            if (is_passable(&layer->key, before) != is_passable(&layer->key, after))
                flipped = rect_around(flipped,
                                      (struct rect){change->area.x + x, change->area.y + y, 1, 1});
        }
    }
    return flipped;
}

static enum progress find_stale(struct layer *layer, int64_t *budget, struct problem *problem) {
    struct layer_builder *builder = &layer->builder;
    for (; builder->next < builder->blocked.count; builder->next++) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (!mark_stale(layer, builder->blocked.items[builder->next], budget))
            return PROGRESS_IF(FAIL_NO_MEMORY(problem));
    }
    for (; builder->parent && builder->parent->grid != layer->grid; *budget -= CHANGE_WORK) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (!ARRAY_RESERVE(&builder->stale, builder->stale.count + 4)) // as many as a page meets
            return PROGRESS_IF(FAIL_NO_MEMORY(problem));
        struct grid_change change;
        if (!grid_diff_next(&builder->diff, &change))
            break;
        struct rect flipped = count_change(layer, &change);
        if (!rect_is_empty(flipped))
            mark_stale(layer, positions_over(layer->key.size, flipped), budget);
    }
    return PROGRESS_DONE;
}

static enum progress find_refenced(struct layer *layer, int64_t *budget, struct problem *problem) {
    struct layer_builder *builder = &layer->builder;
    for (struct rect stopped, freed; builder->fence_diff.before != builder->fence_diff.after;
         *budget -= CHANGE_WORK) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (!ARRAY_RESERVE(&builder->stale, builder->stale.count + 9)) // a chunk and those around
            return PROGRESS_IF(FAIL_NO_MEMORY(problem));
        if (!fence_diff_next(&builder->fence_diff, &stopped, &freed))
            break;
        struct rect changed = rect_around(stopped, freed);
        if (!rect_is_empty(changed))
            mark_stale(layer, positions_over(layer->key.size, changed), budget);
    }
    return PROGRESS_DONE;
}

static void put_chunk(struct layer *layer, uint32_t index, const struct chunk *chunk) {
    layer->chunks[index] = chunk;
    count_chunk(layer, chunk, 1);
}

// The chunk of that index in `other`, which may be NULL, if it is the same as this one.
static const struct chunk *same_chunk(const struct layer *other, uint32_t index,
                                      const struct chunk *chunk) {
    const struct chunk *theirs = other ? other->chunks[index] : NULL;
    bool is_same = theirs && chunk_size(theirs) == chunk_size(chunk) &&
                   memcmp(theirs, chunk, chunk_size(chunk)) == 0;
    return is_same ? theirs : NULL;
}

static bool build_chunk(struct layer *layer, uint32_t index, struct problem *problem) {
    const struct layer_builder *builder = &layer->builder;
    union chunk_buffer buffer;
    if (builder->parent && builder->blocked.count)
        chunk_block(&buffer, builder->parent->chunks[index], chunk_rect(layer->grid->base, index),
                    builder->blocked);
    else
        chunk_build(&buffer, layer->grid, &layer->key, index);
    const struct chunk *chunk = same_chunk(layer->lender, index, &buffer.chunk);
    if (!chunk && (chunk = same_chunk(builder->sibling, index, &buffer.chunk)))
        part_retain(chunk, NULL);
    if (!chunk) {
        size_t size = chunk_size(&buffer.chunk);
        void *part = part_new(layer, size, problem);
        if (!part)
            return false;
        chunk = memcpy(part, &buffer, size);
    }
    put_chunk(layer, index, chunk);
    return true;
}

static enum progress build_chunks(struct layer *layer, int64_t *budget, struct problem *problem) {
    struct layer_builder *builder = &layer->builder;
    size_t count = builder->parent ? builder->stale.count : layer->chunk_count;
    for (; builder->next < count; builder->next++) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        uint32_t index = builder->parent ? builder->stale.items[builder->next] : builder->next;
        if (!build_chunk(layer, index, problem))
            return PROGRESS_FAILED;
        *budget -= CHUNK_WORK + (int64_t)builder->blocked.count / 16;
    }
    return PROGRESS_DONE;
}

// Shares the parent's regions if they still hold, and else makes room for new ones.
static enum progress review_regions(struct layer *layer, int64_t *budget, struct problem *problem) {
    struct layer_builder *builder = &layer->builder;
    struct chunk_table is = table_of(layer);
    for (; builder->parent; builder->next++, *budget -= COMPARE_WORK) {
        if (builder->next == builder->stale.count) {
            layer->regions = part_retain(builder->parent->regions, layer->lender->regions);
            return PROGRESS_DONE;
        }
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        struct chunk_table was = table_of(builder->parent);
        if (!regions_join_alike(&was, &is, builder->stale.items[builder->next]))
            break;
    }
    layer->regions = part_new(layer, regions_length(&is) * sizeof *layer->regions, problem);
    return PROGRESS_IF(layer->regions);
}

static enum progress build_regions(struct layer *layer, int64_t *budget, struct problem *problem) {
    (void)problem;
    if (layer->builder.parent && layer->regions == layer->builder.parent->regions)
        return PROGRESS_DONE;
    struct chunk_table table = table_of(layer);
    return regions_build((uint32_t *)layer->regions, &table, &layer->builder.next, budget);
}

static enum progress build_region_graph(struct layer *layer, int64_t *budget,
                                        struct problem *problem) {
    const struct layer *parent = layer->builder.parent;
    const struct links *links = layer->grid->passages.links;
    if (!links && !layer->one_way_count)
        return PROGRESS_DONE;
    if (parent && !layer->builder.stale.count && links == parent->grid->passages.links) {
        layer->region_graph = region_graph_retain(parent->region_graph);
        return PROGRESS_DONE;
    }
    if (!layer->region_graph && !(layer->region_graph = region_graph_new(layer->quota, problem)))
        return PROGRESS_FAILED;
    return region_graph_build(layer->region_graph, layer, budget, problem);
}

static void mark_built(struct layer *layer) {
    layer->terrains = census_terrains(&layer->census);
    end_building(layer);
    atomic_store_explicit(&layer->is_built, true, memory_order_release);
}

static enum progress run_phases(struct layer *layer, int64_t *budget, struct problem *problem) {
    static enum progress (*const PHASES[])(struct layer *, int64_t *, struct problem *) = {
        find_stale, find_refenced, build_chunks, review_regions, build_regions, build_region_graph};
    struct layer_builder *builder = &layer->builder;
    for (; builder->phase < COUNT_OF(PHASES); builder->phase++, builder->next = 0) {
        enum progress progress = PHASES[builder->phase](layer, budget, problem);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    if (!layer->is_built)
        mark_built(layer);
    return PROGRESS_DONE;
}

enum progress layer_build(struct layer *layer, int64_t *budget, struct problem *problem) {
    if (atomic_load_explicit(&layer->is_built, memory_order_acquire))
        return PROGRESS_DONE;
    if (atomic_flag_test_and_set_explicit(&layer->builder.is_taken, memory_order_acquire)) {
        sched_yield();
        return PROGRESS_PAUSED;
    }
    enum progress progress = run_phases(layer, budget, problem);
    atomic_flag_clear_explicit(&layer->builder.is_taken, memory_order_release);
    return progress;
}

// In an image the chunks follow one another, and then the regions.
uint64_t layer_write(const struct layer *layer, struct image_writer *writer) {
    uint64_t offset = image_append(writer, NULL, 0);
    for (uint32_t i = 0; i < layer->chunk_count; i++)
        image_append(writer, layer->chunks[i], chunk_size(layer->chunks[i]));
    struct chunk_table table = table_of(layer);
    image_append(writer, layer->regions, regions_length(&table) * sizeof *layer->regions);
    return offset;
}

static bool point_into_image(struct layer *layer, struct image image, uint64_t offset) {
    struct image_writer layout = {.size = offset};
    for (uint32_t i = 0; i < layer->chunk_count; i++) {
        const struct chunk *chunk = image_part(image, offset, sizeof *chunk);
        if (!chunk || !image_part(image, offset, chunk_size(chunk)))
            return false;
        put_chunk(layer, i, chunk);
        image_append(&layout, NULL, chunk_size(chunk));
        offset = image_append(&layout, NULL, 0);
    }
    struct chunk_table table = table_of(layer);
    layer->regions = image_part(image, offset, regions_length(&table) * sizeof *layer->regions);
    return layer->regions;
}

// An image holds none. It is made from the tiles, so that opening follows nothing in its tables.
static bool open_region_graph(struct layer *layer) {
    struct problem ignored;
    struct layer *twin = layer_new(layer->grid, &layer->census, &layer->key, NULL, &ignored);
    bool is_built = twin && layer_build(twin, &(int64_t){INT64_MAX}, &ignored) == PROGRESS_DONE;
    layer->region_graph = is_built ? region_graph_retain(twin->region_graph) : NULL;
    layer_release(twin);
    return is_built;
}

struct layer *layer_open(struct image image, uint64_t offset, struct grid *bare,
                         const struct tile_census *census, const struct layer_key *key) {
    struct layer *layer = layer_new(bare, census, key, NULL, &(struct problem){0});
    if (!layer)
        return NULL;
    layer->is_in_image = true;
    if (!point_into_image(layer, image, offset) ||
        (bare->base->passages && !open_region_graph(layer))) {
        layer_release(layer);
        return NULL;
    }
    mark_built(layer);
    return layer;
}
