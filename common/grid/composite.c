#include "common/grid/composite.h"

#include "common/grid/grid_diff.h"
#include "common/grid/painter.h"
#include "common/grid/passage_builder.h"
#include "common/grid/patch.h"

enum {
    REWRITE_WORK = 40,
    CHUNKS_PER_WORK = 8,  // that are marked, or passed over
    MARKS_PER_CHUNK = 64, // on average. After so many it is quicker to paint them all
};

// The part of a chunk that is to be painted again, counted from its top left.
struct stale_part {
    uint8_t x, y, width, height;
};

struct compositor {
    team_set team;
    enum aspect aspect;
    struct quota *quota;
    struct composite earlier, sibling; // of the second, only the results
    uint32_t phase;

    struct grid_diff tile_diff;
    struct object_diff object_diff;
    uint32_t stale_count;
    uint64_t marks_left;
    struct passage_builder *passage_builder; // NULL if neither version has a link or a fence

    uint32_t chunk;      // the next to paint
    uint32_t next_patch; // of the earlier tiles
    enum { NOT_BEGUN, PAINTING, PAINTED } painting;
    bool has_changed;
    struct painter *painter; // NULL if nothing is stale

    struct stale_part stale[]; // by chunk
};

static struct composite results_of(const struct composite *composite) {
    return composite ? (struct composite){.tiles = grid_retain(composite->tiles),
                                          .extra_costs = extra_costs_retain(composite->extra_costs)}
                     : (struct composite){0};
}

// The first is made from its source's own tiles, and the objects of its map.
static const struct grid *tiles_before(const struct composite *composite) {
    const struct grid *earlier = composite->compositor->earlier.tiles;
    return earlier ? earlier : composite->source;
}

static const struct objects *objects_before(const struct composite *composite) {
    const struct grid *earlier = composite->compositor->earlier.source;
    return earlier ? grid_objects(earlier) : tiles_objects(composite->source->base);
}

bool composite_begin(struct composite *composite, struct grid *source, team_set team,
                     enum aspect aspect, const struct composite *earlier,
                     const struct composite *sibling, struct quota *quota,
                     struct problem *problem) {
    uint32_t chunks = chunk_count(source->base);
    struct compositor *compositor =
        quota_alloc(quota, sizeof *compositor + chunks * sizeof *compositor->stale, problem);
    if (!compositor)
        return false;
    *composite = (struct composite){.source = grid_retain(source), .compositor = compositor};
    compositor->quota = quota;
    compositor->team = team;
    compositor->aspect = aspect;
    compositor->marks_left = (uint64_t)chunks * MARKS_PER_CHUNK;
    compositor->earlier = results_of(earlier);
    compositor->earlier.source = earlier ? grid_retain(earlier->source) : NULL;
    compositor->sibling = results_of(sibling);

    bool follows_tiles = earlier && aspect == ASPECT_TILES;
    compositor->tile_diff = grid_diff_begin(follows_tiles ? earlier->source : source, source);
    object_diff_begin(&compositor->object_diff, objects_before(composite), grid_objects(source));
    return true;
}

// ---- What is stale

static struct rect stale_window(const struct compositor *compositor, const struct tiles *base,
                                uint32_t chunk) {
    struct stale_part part = compositor->stale[chunk];
    struct rect area = chunk_rect(base, chunk);
    return (struct rect){area.x + part.x, area.y + part.y, part.width, part.height};
}

static void mark_stale(struct compositor *compositor, const struct tiles *base, struct rect tiles,
                       int64_t *budget) {
    int64_t marks = 0;
    for (int32_t y = tiles.y & -CHUNK_SIDE; y < tiles.y + tiles.height; y += CHUNK_SIDE) {
        for (int32_t x = tiles.x & -CHUNK_SIDE; x < tiles.x + tiles.width; x += CHUNK_SIDE) {
            struct stale_part *stale = &compositor->stale[chunk_at(base, (struct point){x, y})];
            struct rect part =
                rect_overlap((struct rect){tiles.x - x, tiles.y - y, tiles.width, tiles.height},
                             (struct rect){0, 0, CHUNK_SIDE, CHUNK_SIDE});
            compositor->stale_count += stale->width == 0;
            part =
                rect_around(part, (struct rect){stale->x, stale->y, stale->width, stale->height});
            *stale = (struct stale_part){(uint8_t)part.x, (uint8_t)part.y, (uint8_t)part.width,
                                         (uint8_t)part.height};
            marks++;
        }
    }
    compositor->marks_left -= MIN(compositor->marks_left, (uint64_t)marks);
    *budget -= marks / CHUNKS_PER_WORK;
}

static enum progress mark_changed_tiles(struct composite *composite, int64_t *budget,
                                        struct problem *problem) {
    (void)problem;
    struct compositor *compositor = composite->compositor;
    for (struct grid_change change; grid_diff_next(&compositor->tile_diff, &change);) {
        if (!rect_is_empty(change.area))
            mark_stale(compositor, composite->source->base, change.area, budget);
        if ((*budget -= CHANGE_WORK) <= 0)
            return PROGRESS_PAUSED;
    }
    return PROGRESS_DONE;
}

static enum progress mark_changed_objects(struct composite *composite, int64_t *budget,
                                          struct problem *problem) {
    (void)problem;
    struct compositor *compositor = composite->compositor;
    const struct tiles *base = composite->source->base;
    for (struct object_change change;
         compositor->marks_left && object_diff_next(&compositor->object_diff, &change);) {
        const struct area_summary *area = change.summary;
        if (area && !rect_is_empty(area->bounds) &&
            area_summary_shows(area, compositor->team, compositor->aspect))
            mark_stale(compositor, base, area->bounds, budget);
        if (--*budget <= 0)
            return PROGRESS_PAUSED;
    }
    if (!compositor->marks_left)
        mark_stale(compositor, base, tiles_local_bounds(base), budget);
    return PROGRESS_DONE;
}

// ---- Links and fences

static enum progress build_passages(struct composite *composite, int64_t *budget,
                                    struct problem *problem) {
    struct compositor *compositor = composite->compositor;
    const struct objects *before = objects_before(composite);
    const struct objects *after = grid_objects(composite->source);
    if (compositor->aspect != ASPECT_TILES || before == after ||
        !(objects_have_passages(before) || objects_have_passages(after)))
        return PROGRESS_DONE;
    struct passages earlier = tiles_before(composite)->passages;
    struct passage_builder **builder = &compositor->passage_builder;
    if (!*builder &&
        !(*builder = passage_builder_new(before, earlier, after, compositor->team,
                                         composite->source->base, compositor->quota, problem)))
        return PROGRESS_FAILED;
    enum progress progress = passage_builder_run(*builder, budget, problem);
    if (progress == PROGRESS_DONE)
        compositor->has_changed = !passages_are_same(passage_builder_result(*builder), earlier);
    return progress;
}

static void store_passages(struct composite *composite) {
    const struct passage_builder *builder = composite->compositor->passage_builder;
    passages_release(composite->tiles->passages);
    composite->tiles->passages = passages_retain(builder ? passage_builder_result(builder)
                                                         : tiles_before(composite)->passages);
}

// ---- Painting

static enum progress make_painter(struct composite *composite, int64_t *budget,
                                  struct problem *problem) {
    struct compositor *compositor = composite->compositor;
    if (!compositor->stale_count)
        return PROGRESS_DONE;
    *budget -= REWRITE_WORK;
    struct painter *painter = quota_alloc(compositor->quota, sizeof *painter, problem);
    if (painter) {
        painter->team = compositor->team;
        painter->aspect = compositor->aspect;
    }
    return PROGRESS_IF(compositor->painter = painter);
}

static enum progress make_draft(struct composite *composite, int64_t *budget,
                                struct problem *problem) {
    struct compositor *compositor = composite->compositor;
    const struct tiles *base = composite->source->base;
    if (!compositor->stale_count && !compositor->has_changed && compositor->earlier.source)
        return PROGRESS_DONE;
    *budget -= chunk_count(base) / CHUNKS_PER_WORK;
    if (compositor->aspect == ASPECT_COSTS)
        return PROGRESS_IF(composite->extra_costs = extra_costs_draft(
                               compositor->earlier.extra_costs, base, compositor->quota, problem));
    size_t most_patches = tiles_before(composite)->patch_count + compositor->stale_count;
    return PROGRESS_IF(composite->tiles =
                           grid_draft(base, most_patches, compositor->quota, problem));
}

static bool store_tiles(struct composite *composite, struct problem *problem) {
    struct compositor *compositor = composite->compositor;
    const struct grid *earlier = tiles_before(composite), *sibling = compositor->sibling.tiles;
    uint32_t chunk = compositor->chunk;
    struct patch *before = grid_patch(earlier, chunk), *patch;
    struct patch *const likes[] = {before, grid_patch(composite->source, chunk),
                                   sibling ? grid_patch(sibling, chunk) : NULL};
    struct patch_editor editor;
    patch_editor_begin(&editor, earlier->base, chunk, before);
    patch_editor_write(&editor, compositor->painter->window, *compositor->painter->tiles,
                       CHUNK_SIDE);
    if (!patch_editor_finish(&editor, likes, COUNT_OF(likes), compositor->quota, &patch, problem))
        return false;
    grid_replace_patch(composite->tiles, earlier, &compositor->next_patch, chunk, patch);
    compositor->has_changed |= patch != before;
    return true;
}

static bool store_costs(struct composite *composite, struct problem *problem) {
    struct compositor *compositor = composite->compositor;
    const struct painter *painter = compositor->painter;
    uint32_t chunk = compositor->chunk;
    struct cost_patch *before = composite->extra_costs->patches[chunk], *patch;
    if (!cost_patch_rewrite(&patch, before,
                            extra_costs_patch(compositor->sibling.extra_costs, chunk),
                            painter->window, *painter->extra_costs, COUNT_OF(*painter->extra_costs),
                            compositor->quota, problem))
        return false;
    compositor->has_changed |= patch != before;
    extra_costs_replace(composite->extra_costs, chunk, patch);
    return true;
}

static enum progress paint_stale(struct composite *composite, int64_t *budget,
                                 struct problem *problem) {
    struct compositor *compositor = composite->compositor;
    struct painter *painter = compositor->painter;
    const struct grid *source = composite->source;
    for (; compositor->stale_count; compositor->chunk++) {
        if (!compositor->stale[compositor->chunk].width)
            continue;
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        if (compositor->painting == NOT_BEGUN) {
            painter->window = stale_window(compositor, source->base, compositor->chunk);
            painter_begin(painter, source);
            compositor->painting = PAINTING;
        }
        if (compositor->painting == PAINTING && !painter_run(painter, source, budget))
            return PROGRESS_PAUSED;
        compositor->painting = PAINTED;
        if (!(painter->aspect == ASPECT_TILES ? store_tiles : store_costs)(composite, problem))
            return PROGRESS_FAILED;
        compositor->painting = NOT_BEGUN;
        compositor->stale_count--;
        *budget -= REWRITE_WORK;
    }
    return PROGRESS_DONE;
}

// If nothing changed it has the earlier results themselves, so that what follows from those holds.
static enum progress finish_draft(struct composite *composite, int64_t *budget,
                                  struct problem *problem) {
    (void)budget;
    (void)problem;
    struct compositor *compositor = composite->compositor;
    if (!compositor->has_changed && compositor->earlier.source) {
        grid_release(composite->tiles);
        extra_costs_release(composite->extra_costs);
        composite->tiles = grid_retain(compositor->earlier.tiles);
        composite->extra_costs = extra_costs_retain(compositor->earlier.extra_costs);
    } else if (composite->tiles) {
        grid_replace_patch(composite->tiles, tiles_before(composite), &compositor->next_patch,
                           UINT32_MAX, NULL);
        store_passages(composite);
    } else {
        extra_costs_finish(composite->extra_costs);
        if (!composite->extra_costs->most) {
            extra_costs_release(composite->extra_costs);
            composite->extra_costs = NULL;
        }
    }
    return PROGRESS_DONE;
}

// It may be the last to hold a version with many objects.
static enum progress release_earlier(struct composite *composite, int64_t *budget,
                                     struct problem *problem) {
    (void)problem;
    struct grid **source = &composite->compositor->earlier.source;
    if (*source && !grid_release_some(*source, budget))
        return PROGRESS_PAUSED;
    *source = NULL;
    return PROGRESS_DONE;
}

static void release_parts(struct composite *composite) {
    grid_release(composite->source);
    grid_release(composite->tiles);
    extra_costs_release(composite->extra_costs);
}

static void free_compositor(struct composite *composite) {
    if (!composite->compositor)
        return;
    release_parts(&composite->compositor->earlier);
    release_parts(&composite->compositor->sibling);
    passage_builder_free(composite->compositor->passage_builder);
    quota_free(composite->compositor->painter);
    quota_free(composite->compositor);
    composite->compositor = NULL;
}

enum progress composite_build(struct composite *composite, int64_t *budget,
                              struct problem *problem) {
    static enum progress (*const PHASES[])(struct composite *, int64_t *, struct problem *) = {
        mark_changed_tiles, mark_changed_objects, build_passages, make_painter,
        make_draft,         paint_stale,          finish_draft,   release_earlier};
    for (struct compositor *compositor = composite->compositor;
         compositor && compositor->phase < COUNT_OF(PHASES); compositor->phase++) {
        enum progress progress = PHASES[compositor->phase](composite, budget, problem);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    free_compositor(composite);
    return PROGRESS_DONE;
}

void composite_clear(struct composite *composite) {
    free_compositor(composite);
    release_parts(composite);
    *composite = (struct composite){0};
}
