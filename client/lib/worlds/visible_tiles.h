// A grid world's tiles with its objects laid over them, as each team sees them. These are the
// service's own composites, without the regions that a search needs. An edit doesn't touch them:
// a team's catch up at its next question.
#pragma once

#include "common/grid/composite.h"

// All zero is unused.
struct visible_tiles {
    struct composite *teams;        // by number, and then that of NO_TEAM. NULL until one is needed
    const struct composite *latest; // the one of those that was built last
};

const struct grid *visible_tiles_under_objects(struct visible_tiles *self, struct grid *grid,
                                               team_set team);

// A grid to read the tiles from, which lasts until the next call. NULL when memory is short.
static inline const struct grid *visible_tiles_of(struct visible_tiles *self, struct grid *grid,
                                                  team_set team) {
    return grid->objects ? visible_tiles_under_objects(self, grid, team) : grid;
}

// Before the world lets go of its map. It is then unused.
void visible_tiles_free(struct visible_tiles *self);
