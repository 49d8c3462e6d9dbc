// Collision of a footprint with the map, between whole positions: a swept axis-aligned box against
// tiles and fences, which slides along walls an axis at a time. It is the search's rule: the same
// test of a tile (rules_allow) and the same sweep (sweep_row). Coordinates count from the map's top
// left.
#pragma once

#include "client/motion/fixed.h"
#include "client/motion/ground.h"
#include "common/grid/profile.h"

struct footprint {
    struct motion_ground *ground;
    const struct rules *rules; // without explosives
    int32_t size;
    int team; // or ALL_OBJECTS
};

// What is in the way. Later ones are worse.
enum blockage { BLOCKAGE_NONE, BLOCKAGE_BREAKABLE, BLOCKAGE_FIXED };

struct tile_contact {
    enum blockage blockage;
    struct point tile; // the first of the worst
    bool is_fence;     // in place of a tile
};

// Of one tile, which may be off the map.
enum blockage footprint_blockage(const struct footprint *footprint, struct point at);

// What the footprint overlaps with its top-left corner at `at`.
struct tile_contact footprint_contact(const struct footprint *footprint, struct vector at);

// What it meets in a step of at most half a tile, along a line with this heading.
struct tile_contact footprint_step(const struct footprint *footprint, struct vector from,
                                   struct vector to, struct vector heading);

// The worst that it meets on the line between two positions, while it is at those in `within`.
enum blockage footprint_sweep(const struct footprint *footprint, struct point from, struct point to,
                              struct rect within);

// Whether the footprint can slide from `from` to `to` and meet nothing worse than `allowed`. From
// between positions it errs on the side of no.
bool footprint_line_is_clear(const struct footprint *footprint, struct vector from, struct point to,
                             enum blockage allowed);

// Whether a fence stops the line between two positions, whatever the tiles.
bool footprint_is_fenced(const struct footprint *footprint, struct point from, struct point to);

// On the line between two positions. Never on the game's own ground, which can't tell.
bool footprint_meets_extra_cost(const struct footprint *footprint, struct point from,
                                struct point to);

// Whether the footprint overlaps the tile on its way between two positions.
bool footprint_sweeps(const struct footprint *footprint, struct point from, struct point to,
                      struct point tile);

// Where a move ends that goes along x and then along y, each as far as nothing is in the way.
// A fence stops a push from either side, so that nobody is shoved off a ledge.
struct vector footprint_slide(const struct footprint *footprint, struct vector from,
                              struct vector move, bool is_push);
