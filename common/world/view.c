#include "common/world/view.h"

#include <string.h>

enum { COMPARE_WORK = 20 }; // of two patches, or of a chunk's links

static struct view *allocate(struct layer *layer, const struct landmarks *landmarks,
                             struct grid *grid, size_t most_chunks, struct problem *problem) {
    struct view *view =
        quota_alloc(grid->quota, sizeof *view + most_chunks * sizeof(struct view_chunk *), problem);
    if (view)
        *view = (struct view){.owners = 1,
                              .layer = layer_retain(layer),
                              .landmarks = landmarks,
                              .grid = grid_retain(grid)};
    return view;
}

struct view *view_of_layer(struct layer *layer, const struct landmarks *landmarks,
                           struct problem *problem) {
    struct grid *grid = grid_new(layer->base, NULL, problem);
    struct view *view = grid ? allocate(layer, landmarks, grid, 0, problem) : NULL;
    grid_release(grid);
    return view;
}

struct view *view_retain(struct view *view) {
    refcount_retain(&view->owners);
    return view;
}

void view_release(struct view *view) {
    if (!view || !refcount_release(&view->owners))
        return;
    for (uint32_t i = 0; i < view->chunk_count; i++)
        if (refcount_release(&view->chunks[i]->owners))
            quota_free(view->chunks[i]);
    if (view->regions && refcount_release(&view->regions->owners))
        quota_free(view->regions);
    grid_release(view->grid);
    layer_release(view->layer);
    quota_free(view);
}

static const struct chunk *get_chunk(const void *context, uint32_t index) {
    const struct view *view = context;
    uint32_t low = 0, high = view->chunk_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (view->chunks[middle]->index == index)
            return &view->chunks[middle]->chunk;
        if (view->chunks[middle]->index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return view->layer->chunks[index];
}

static struct chunk_source source_of(const struct view *view) {
    return (struct chunk_source){view->grid->base, view, get_chunk};
}

static bool mark_stale(struct view_builder *builder, struct rect tiles) {
    const struct tiles *base = builder->grid->base;
    struct rect area =
        rect_overlap(lens_reach(&builder->before->layer->lens, tiles), tiles_local_bounds(base));
    for (int32_t y = area.y & -CHUNK_SIDE; y < area.y + area.height; y += CHUNK_SIDE)
        for (int32_t x = area.x & -CHUNK_SIDE; x < area.x + area.width; x += CHUNK_SIDE)
            if (!ARRAY_PUSH(&builder->stale, chunk_at(base, (struct point){x, y})))
                return false;
    return true;
}

static uint32_t chunk_of_patch(const struct grid *grid, uint32_t next) {
    return next < grid->patch_count ? grid->patches[next]->chunk : UINT32_MAX;
}

static enum progress find_stale(struct view_builder *builder, int64_t *budget,
                                struct problem *problem) {
    const struct grid *before = builder->before->grid, *grid = builder->grid;
    while (builder->next_before < before->patch_count || builder->next < grid->patch_count) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        uint32_t in_before = chunk_of_patch(before, builder->next_before);
        uint32_t in_grid = chunk_of_patch(grid, builder->next), chunk = MIN(in_before, in_grid);
        const struct patch *was =
            in_before == chunk ? before->patches[builder->next_before++] : NULL;
        const struct patch *is = in_grid == chunk ? grid->patches[builder->next++] : NULL;
        if (was == is)
            continue;
        *budget -= COMPARE_WORK;
        struct rect changes = patch_changes(was, is, grid->base, chunk);
        if (!rect_is_empty(changes) && !mark_stale(builder, changes))
            return PROGRESS_IF(FAIL_NO_MEMORY(problem));
    }
    return PROGRESS_DONE;
}

static int compare_indices(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return a < b ? -1 : a > b;
}

static enum progress start_view(struct view_builder *builder, int64_t *budget,
                                struct problem *problem) {
    uint32_t *stale = builder->stale.items;
    size_t count = 0;
    if (builder->stale.count > 1)
        qsort(stale, builder->stale.count, sizeof *stale, compare_indices);
    for (size_t i = 0; i < builder->stale.count; i++)
        if (!count || stale[i] != stale[count - 1])
            stale[count++] = stale[i];
    builder->stale.count = count;
    *budget -= (int64_t)count;

    const struct view *before = builder->before;
    builder->view = allocate(before->layer, before->landmarks, builder->grid,
                             before->chunk_count + count, problem);
    return PROGRESS_IF(builder->view);
}

// Appends the chunk to the view, unless the layer's will do.
static bool build_chunk(struct view *view, uint32_t index, struct problem *problem) {
    const struct lens *lens = &view->layer->lens;
    union chunk_buffer buffer;
    chunk_build(&buffer, view->grid, lens, index);
    size_t size = chunk_size(&buffer.chunk);
    const struct chunk *original = view->layer->chunks[index];
    const struct patch *patch = grid_patch(view->grid, index);
    struct beacon gates[MAX_CHUNK_GATES];
    size_t gate_count =
        patch && view->landmarks ? gates_of_patch(gates, patch, lens, view->landmarks) : 0;
    if (!gate_count && size == chunk_size(original) && memcmp(&buffer, original, size) == 0)
        return true;

    size_t gates_offset = (offsetof(struct view_chunk, chunk) + size + 7) & ~(size_t)7;
    struct view_chunk *chunk =
        quota_alloc(view->grid->quota, gates_offset + gate_count * sizeof *gates, problem);
    if (!chunk)
        return false;
    chunk->owners = 1;
    chunk->index = index;
    chunk->gate_count = gate_count;
    chunk->gates = memcpy((char *)chunk + gates_offset, gates, gate_count * sizeof *gates);
    memcpy(&chunk->chunk, &buffer, size);
    view->chunks[view->chunk_count++] = chunk;
    return true;
}

// Shares the earlier view's chunks up to an index, and skips that one.
static void share_chunks(struct view_builder *builder, uint32_t end) {
    const struct view *before = builder->before;
    while (builder->next_before < before->chunk_count &&
           before->chunks[builder->next_before]->index <= end) {
        struct view_chunk *chunk = before->chunks[builder->next_before++];
        if (chunk->index == end)
            break;
        refcount_retain(&chunk->owners);
        builder->view->chunks[builder->view->chunk_count++] = chunk;
    }
}

static enum progress build_chunks(struct view_builder *builder, int64_t *budget,
                                  struct problem *problem) {
    for (; builder->next < builder->stale.count; builder->next++, *budget -= CHUNK_WORK) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        share_chunks(builder, builder->stale.items[builder->next]);
        if (!build_chunk(builder->view, builder->stale.items[builder->next], problem))
            return PROGRESS_FAILED;
    }
    share_chunks(builder, UINT32_MAX);
    return PROGRESS_DONE;
}

// Shares the earlier view's regions if they still hold, and else makes room for new ones.
static enum progress review_regions(struct view_builder *builder, int64_t *budget,
                                    struct problem *problem) {
    struct view *view = builder->view;
    struct chunk_source was = source_of(builder->before), is = source_of(view);
    for (; builder->next < builder->stale.count; builder->next++, *budget -= COMPARE_WORK) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (regions_link_alike(&was, &is, builder->stale.items[builder->next]))
            continue;
        size_t size = sizeof *view->regions + regions_length(&is) * sizeof(uint32_t);
        view->regions = quota_alloc(view->grid->quota, size, problem);
        if (view->regions)
            view->regions->owners = 1;
        return PROGRESS_IF(view->regions);
    }
    view->regions = builder->before->regions;
    if (view->regions)
        refcount_retain(&view->regions->owners);
    return PROGRESS_DONE;
}

static enum progress build_regions(struct view_builder *builder, int64_t *budget,
                                   struct problem *problem) {
    (void)problem;
    if (builder->view->regions == builder->before->regions)
        return PROGRESS_DONE;
    struct chunk_source source = source_of(builder->view);
    return regions_build(builder->view->regions->table, &source, &builder->next, budget);
}

void view_builder_begin(struct view_builder *builder, struct view *before, struct grid *grid) {
    *builder = (struct view_builder){.before = view_retain(before), .grid = grid_retain(grid)};
}

enum progress view_builder_run(struct view_builder *builder, int64_t *budget,
                               struct problem *problem) {
    static enum progress (*const PHASES[])(struct view_builder *, int64_t *, struct problem *) = {
        find_stale, start_view, build_chunks, review_regions, build_regions};
    for (; builder->phase < COUNT_OF(PHASES); builder->phase++) {
        enum progress progress = PHASES[builder->phase](builder, budget, problem);
        if (progress != PROGRESS_DONE)
            return progress;
        builder->next_before = builder->next = 0;
    }
    return PROGRESS_DONE;
}

void view_builder_end(struct view_builder *builder) {
    view_release(builder->before);
    view_release(builder->view);
    grid_release(builder->grid);
    free(builder->stale.items);
    *builder = (struct view_builder){0};
}
