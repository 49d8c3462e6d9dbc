#include "common/grid/transfer.h"

#include <string.h>

enum { BAND_ROWS = MAX_EDIT_TILES / MAX_MAP_SIDE }; // so many of any paint fit one grid_edit()

struct transfer {
    struct grid *grid;
    struct edits batch; // not applied yet
    int64_t tiles;      // that those paint
    struct problem *problem;
};

static bool apply_batch(struct transfer *self) {
    struct grid *next = grid_edit(self->grid, self->batch.items, self->batch.count, self->problem);
    grid_release(self->grid);
    self->grid = next;
    self->batch.count = 0;
    self->tiles = 0;
    return next != NULL;
}

static bool add_to_batch(struct transfer *self, struct edit edit, int64_t tiles) {
    if (self->tiles + tiles > MAX_EDIT_TILES && !apply_batch(self))
        return false;
    self->tiles += tiles;
    return ARRAY_PUSH(&self->batch, edit) || FAIL_NO_MEMORY(self->problem);
}

static bool add_edit(struct transfer *self, struct edit edit,
                     const struct terrain_table *terrains) {
    const struct tiles *base = self->grid->base;
    bool is_of_tiles = edit_is_of_tiles(&edit);
    struct rect part = clip_local(edit.rect, base->bounds);
    if (is_of_tiles && rect_is_empty(part))
        return true;
    if (edit.kind == EDIT_PUT_LINK &&
        !(rect_contains(base->bounds, edit.link.from) && rect_contains(base->bounds, edit.link.to)))
        edit = edit_removing(edit.id);
    if (edit.terrain != EDIT_KEEP) {
        const char *name = terrains->terrains[edit.terrain].name;
        if ((edit.terrain = (int16_t)terrain_find(&base->terrains, name, strlen(name))) < 0)
            return FAIL(self->problem, PROBLEM_INVALID,
                        "the world has the terrain '%s', and the map has none of that name", name);
    }
    if (!is_of_tiles)
        return add_to_batch(self, edit, 0);
    for (int32_t row = 0; row < part.height; row += BAND_ROWS) {
        struct point corner = tiles_from_local(base, (struct point){part.x, part.y + row});
        edit.rect =
            (struct rect){corner.x, corner.y, part.width, MIN(BAND_ROWS, part.height - row)};
        if (!add_to_batch(self, edit, (int64_t)edit.rect.width * edit.rect.height))
            return false;
    }
    return true;
}

struct grid *grid_transfer(const struct edits *edits, const struct terrain_table *terrains,
                           const struct tiles *base, struct problem *problem) {
    struct transfer self = {grid_new(base, NULL, problem), .problem = problem};
    bool goes_well = self.grid != NULL;
    for (size_t i = 0; goes_well && i < edits->count; i++)
        goes_well = add_edit(&self, edits->items[i], terrains);
    goes_well = goes_well && apply_batch(&self);
    ARRAY_FREE(&self.batch);
    if (goes_well)
        return self.grid;
    grid_release(self.grid);
    return NULL;
}
