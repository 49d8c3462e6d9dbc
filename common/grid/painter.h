// Works out what the areas make of a window of tiles, for one team and in one aspect. It takes time
// by the size of the window and by the areas whose edges cross it. Those that cover the same part
// of it, however many, are mostly painted as one.
#pragma once

#include "common/grid/grid.h"
#include "common/grid/profile.h"

struct painter {
    struct rect window; // local, on the map, and at most a chunk wide and high
    team_set team;
    enum aspect aspect;

    // Areas that lie on any of these tiles, and that these rules can't stand on, are left out.
    struct rect spared_tiles;
    const struct rules *spared_rules; // NULL if none are

    struct object_walk walk;
    uint64_t least_top; // that the whole window has been given
    uint8_t least_obstacle;

    // Rows count from the window's top left.
    union {
        struct {
            uint64_t tops[CHUNK_SIDE][CHUNK_SIDE]; // as in an area_summary
            uint8_t obstacles[CHUNK_SIDE][CHUNK_SIDE];
            uint8_t tiles[CHUNK_SIDE][CHUNK_SIDE]; // the result for ASPECT_TILES
        };
        uint32_t extra_costs[CHUNK_SIDE + 1][CHUNK_SIDE + 1]; // the result for ASPECT_COSTS
    };
};

// The caller has set the members before `walk`. The grid outlives the painting.
void painter_begin(struct painter *painter, const struct grid *grid);

// In slices (see progress.h). True once the result is there.
bool painter_run(struct painter *painter, const struct grid *grid, int64_t *budget);
