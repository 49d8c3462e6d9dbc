#include "common/world/scene.h"

#include <string.h>

#include "common/map/tables.h"

enum { AVOID_SLICE_TILES = 1 << 16, TILES_PER_WORK = 16 };

bool scene_begin(struct scene *scene, struct world *world, const struct profile *profile,
                 bool explosives, const struct rect *avoid, size_t avoid_count,
                 struct problem *problem) {
    struct map *map = world_map(world);
    if (!rules_init(&scene->rules, profile, explosives, &map_tiles(map)->terrains, problem))
        return false;
    const struct map_index *index = map_index_for(map, &scene->rules);
    scene->layer = index ? index->layers[explosives] : NULL;
    scene->landmarks = index ? &index->landmarks : NULL;
    scene->jump_table =
        index && index->jump_tables[explosives].slots ? &index->jump_tables[explosives] : NULL;
    scene->gates.count = 0;
    scene->world = world;
    scene->avoid = avoid;
    scene->avoid_count = avoid_count;
    scene->avoid_rows = 0;
    scene->phase = 0;
    return true;
}

static enum progress find_layer(struct scene *scene, int64_t *budget, struct problem *problem) {
    struct lens lens;
    if (scene->layer)
        lens = scene->layer->lens;
    else
        lens_init(&lens, &scene->rules);
    if (world_grid(scene->world)->patch_count)
        scene->view = world_recall_view(scene->world, &lens, scene->landmarks);
    if (scene->view)
        scene->layer = scene->view->layer;
    if (scene->layer)
        return PROGRESS_DONE;
    enum progress progress =
        layer_cache_get(map_layer_cache(world_map(scene->world)), &lens, scene->layer_quota,
                        &scene->built_layer, budget, problem);
    if (progress == PROGRESS_DONE)
        scene->layer = scene->built_layer;
    return progress;
}

// Replaces the scene's view with one of `grid`.
static enum progress derive_view(struct scene *scene, struct grid *grid, int64_t *budget,
                                 struct problem *problem) {
    if (!scene->view && !(scene->view = view_of_layer(scene->layer, scene->landmarks, problem)))
        return PROGRESS_FAILED;
    if (!scene->builder.before)
        view_builder_begin(&scene->builder, scene->view, grid);
    enum progress progress = view_builder_run(&scene->builder, budget, problem);
    if (progress == PROGRESS_DONE) {
        view_release(scene->view);
        scene->view = view_retain(scene->builder.view);
        view_builder_end(&scene->builder);
    }
    return progress;
}

static enum progress view_world(struct scene *scene, int64_t *budget, struct problem *problem) {
    struct grid *grid = world_grid(scene->world);
    if (!grid->patch_count || (scene->view && scene->view->grid == grid))
        return PROGRESS_DONE;
    enum progress progress = derive_view(scene, grid, budget, problem);
    if (progress == PROGRESS_DONE)
        world_remember_view(scene->world, scene->view);
    return progress;
}

// Takes the next rectangles to avoid, or a band of a large one. Returns how many edits that made.
static size_t next_avoided(struct scene *scene, struct edit *edits, size_t most, int32_t *tiles) {
    size_t count = 0;
    for (*tiles = 0; scene->avoid_count && count < most && *tiles < AVOID_SLICE_TILES; count++) {
        struct rect band = *scene->avoid;
        band.y += scene->avoid_rows;
        band.height = MIN(band.height - scene->avoid_rows, AVOID_SLICE_TILES / band.width);
        edits[count] = (struct edit){band, EDIT_KEEP, OBSTACLE_SOLID};
        *tiles += MAX(band.width, PAGE_SIDE) * MAX(band.height, PAGE_SIDE);
        scene->avoid_rows += band.height;
        if (scene->avoid_rows == scene->avoid->height) {
            scene->avoid++;
            scene->avoid_count--;
            scene->avoid_rows = 0;
        }
    }
    return count;
}

static enum progress view_avoiding(struct scene *scene, int64_t *budget, struct problem *problem) {
    while (scene->avoid_count) {
        if (*budget <= 0)
            return PROGRESS_PAUSED;
        struct edit edits[64];
        int32_t tiles;
        size_t count = next_avoided(scene, edits, COUNT_OF(edits), &tiles);
        struct grid *before = scene->avoiding;
        scene->avoiding =
            grid_edit(before ? before : world_grid(scene->world), edits, count, problem);
        grid_release(before);
        if (!scene->avoiding)
            return PROGRESS_FAILED;
        *budget -= tiles / TILES_PER_WORK + scene->avoiding->patch_count;
    }
    return scene->avoiding ? derive_view(scene, scene->avoiding, budget, problem) : PROGRESS_DONE;
}

static void lay_chunks(struct scene *scene, size_t count) {
    const struct view *view = scene->view;
    memcpy(scene->chunks.items, view->layer->chunks, count * sizeof(struct chunk *));
    for (uint32_t i = 0; i < view->chunk_count; i++) {
        const struct view_chunk *chunk = view->chunks[i];
        scene->chunks.items[chunk->index] = &chunk->chunk;
        if (scene->gates.count + chunk->gate_count > MAX_GATES)
            scene->landmarks = NULL;
        for (size_t j = 0; scene->landmarks && j < chunk->gate_count; j++)
            scene->gates.items[scene->gates.count++] = &chunk->gates[j];
    }
    if (!scene->landmarks)
        scene->gates.count = 0;
}

static enum progress lay_board(struct scene *scene, int64_t *budget, struct problem *problem) {
    uint64_t terrains = map_terrains(world_map(scene->world));
    if (!scene->view) {
        board_init(&scene->board, scene->layer, &scene->rules, terrains);
        return PROGRESS_DONE;
    }
    const struct grid *grid = scene->view->grid;
    size_t count = chunk_count(grid->base);
    if (!ARRAY_RESERVE(&scene->chunks, count) || !ARRAY_RESERVE(&scene->patches, count))
        return PROGRESS_IF(FAIL_NO_MEMORY(problem));
    while (scene->patches.count < count)
        scene->patches.items[scene->patches.count++] = NULL;
    for (uint32_t i = 0; i < grid->patch_count; i++) {
        scene->patches.items[grid->patches[i]->chunk] = grid->patches[i];
        terrains |= grid->patches[i]->terrains;
    }
    lay_chunks(scene, count);
    *budget -= grid->patch_count;

    board_init(&scene->board, scene->layer, &scene->rules, terrains);
    scene->board.chunks = scene->chunks.items;
    scene->board.patches = scene->patches.items;
    if (scene->view->regions)
        scene->board.regions = scene->view->regions->table;
    return PROGRESS_DONE;
}

enum progress scene_prepare(struct scene *scene, int64_t *budget, struct problem *problem) {
    static enum progress (*const PHASES[])(struct scene *, int64_t *, struct problem *) = {
        find_layer, view_world, view_avoiding, lay_board};
    for (; scene->phase < COUNT_OF(PHASES); scene->phase++) {
        enum progress progress = PHASES[scene->phase](scene, budget, problem);
        if (progress != PROGRESS_DONE)
            return progress;
    }
    return PROGRESS_DONE;
}

void scene_end(struct scene *scene) {
    if (scene->board.patches) {
        const struct grid *grid = scene->view->grid;
        for (uint32_t i = 0; i < grid->patch_count; i++)
            scene->patches.items[grid->patches[i]->chunk] = NULL;
        scene->board.patches = NULL;
    }
    if (scene->builder.before)
        view_builder_end(&scene->builder);
    view_release(scene->view);
    grid_release(scene->avoiding);
    layer_release(scene->built_layer);
    scene->view = NULL;
    scene->avoiding = NULL;
    scene->built_layer = NULL;
}

void scene_trim(struct scene *scene) {
    ARRAY_FREE(&scene->chunks);
    ARRAY_FREE(&scene->patches);
}
