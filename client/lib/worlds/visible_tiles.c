#include "client/lib/worlds/visible_tiles.h"

#include "common/base/bits.h"

static bool catch_up(struct visible_tiles *self, struct composite *kept, struct grid *grid,
                     team_set team) {
    struct problem ignored;
    struct composite next = {0};
    if (!composite_begin(&next, grid, team, ASPECT_TILES, kept->source ? kept : NULL,
                         self->latest == kept ? NULL : self->latest, NULL, &ignored))
        return false;
    if (composite_build(&next, &(int64_t){INT64_MAX}, &ignored) != PROGRESS_DONE) {
        composite_clear(&next);
        return false;
    }
    composite_clear(kept);
    *kept = next;
    self->latest = kept;
    return true;
}

const struct grid *visible_tiles_under_objects(struct visible_tiles *self, struct grid *grid,
                                               team_set team) {
    if (!composite_differs(grid, team, ASPECT_TILES))
        return grid;
    if (!self->teams && !(self->teams = calloc(TEAM_COUNT + 1, sizeof *self->teams)))
        return NULL;
    struct composite *kept = &self->teams[team == NO_TEAM ? TEAM_COUNT : lowest_bit(team)];
    return kept->source == grid || catch_up(self, kept, grid, team) ? kept->tiles : NULL;
}

void visible_tiles_free(struct visible_tiles *self) {
    for (int i = 0; self->teams && i <= TEAM_COUNT; i++)
        composite_clear(&self->teams[i]);
    free(self->teams);
    *self = (struct visible_tiles){0};
}
