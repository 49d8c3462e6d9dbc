// A grid with its objects laid over it, as one team sees them: either the tiles that result, as a
// grid with passages and without objects, or their extra costs. It follows from the grid alone,
// whatever it was made from.
//
// One is made from that of another version, by painting again only where the two differ. So the
// first query after an edit pays for what the edit covers, and only if its team sees it.
#pragma once

#include "common/base/progress.h"
#include "common/grid/extra_costs.h"
#include "common/grid/map_passages.h"

// Once built it never changes. All zero holds nothing.
struct composite {
    struct grid *source;
    struct grid *tiles;              // for ASPECT_TILES
    struct extra_costs *extra_costs; // for ASPECT_COSTS; NULL if nothing is added anywhere
    struct compositor *compositor;   // NULL once it is built
};

// False if the team surely sees nothing of the grid's objects in that aspect.
static inline bool composite_differs(const struct grid *grid, team_set team, enum aspect aspect) {
    if (aspect == ASPECT_TILES && grid->objects &&
        (grid->base->passages || objects_have_passages(grid->objects)))
        return true;
    const struct area_summary *areas = objects_summary(grid->objects);
    return areas && area_summary_shows(areas, team, aspect);
}

// Readies one for composite_build(). What it makes counts against `quota`, which may be NULL.
//
// `earlier` is the same team's, in the same aspect, of any version of the same world. `sibling` is
// another team's, with which it shares the chunks that come out the same. Both are built or NULL,
// and needn't outlive this call.
bool composite_begin(struct composite *composite, struct grid *source, team_set team,
                     enum aspect aspect, const struct composite *earlier,
                     const struct composite *sibling, struct quota *quota, struct problem *problem);

// In slices. It fails only when memory is short, and may then be called again.
enum progress composite_build(struct composite *composite, int64_t *budget,
                              struct problem *problem);

// Built or not. It leaves all zero.
void composite_clear(struct composite *composite);
