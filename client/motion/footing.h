// Where a footprint may be between whole positions. It is the search's rule: the same test of a
// tile (rules_allow) and the same sweep (sweep_row). Coordinates count from the map's top left.
#pragma once

#include "client/motion/fixed.h"
#include "client/motion/ground.h"
#include "common/grid/profile.h"

struct footing {
    struct ground *ground;
    const struct rules *rules; // without explosives
    int32_t size;
};

// What is in the way. Later ones are worse.
enum hindrance { HINDRANCE_NONE, HINDRANCE_BREAKABLE, HINDRANCE_FIXED };

struct contact {
    enum hindrance hindrance;
    struct point tile; // the first of the worst
};

// Of one tile, which may be off the map.
enum hindrance footing_hindrance(const struct footing *footing, struct point at);

// What the footprint overlaps with its top-left corner at `at`.
struct contact footing_contact(const struct footing *footing, struct vector at);

// Whether the footprint can slide from `from` to `to` and meet nothing worse than `allowed`. From
// between positions it errs on the side of no.
bool footing_line_is_clear(const struct footing *footing, struct vector from, struct point to,
                           enum hindrance allowed);

// Whether the footprint overlaps the tile on its way between two positions.
bool footing_sweeps(const struct footing *footing, struct point from, struct point to,
                    struct point tile);

// Where a move ends that goes along x and then along y, each as far as nothing is in the way.
struct vector footing_slide(const struct footing *footing, struct vector from, struct vector move);
