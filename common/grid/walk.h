// Where a unit may stand and move, read straight from a grid without objects. All in map
// coordinates; whatever is off the map is blocked.
#pragma once

#include "common/grid/grid.h"
#include "common/grid/profile.h"

bool walk_can_stand(const struct grid *grid, const struct rules *rules, struct point at);

// The one rule for every move: the footprint, slid from one position to the other, overlaps no
// tile that it can't stand on, and crosses no fence. False if either end is blocked.
bool walk_line_is_clear(const struct grid *grid, const struct rules *rules, struct point from,
                        struct point to);

// Whether the unit can take a link from one position to the other.
bool walk_has_link(const struct grid *grid, const struct rules *rules, struct point from,
                   struct point to);

// How many of a path's waypoints can be reached in turn, by links or segments at any angle. That is
// `count` if the whole path can be walked, and else the index of the first waypoint that can't be
// reached.
size_t walk_reachable_waypoints(const struct grid *grid, const struct rules *rules,
                                const struct point *path, size_t count);
