// Makes up what a load test asks: trips of three kinds, and if need be a map for them.
#pragma once

#include "client/cli/load/reference_grid.h"
#include "client/cli/scen_file.h"

enum trip_kind {
    TRIP_NEAR,        // within NEAR_TILES
    TRIP_FAR,         // across the map
    TRIP_UNREACHABLE, // to another region, or to a blocked position if the map has but one
    TRIP_KIND_COUNT
};

enum { NEAR_TILES = 16 };

// How often each kind comes, in any unit. Not all zero.
struct mix {
    int32_t shares[TRIP_KIND_COUNT];
};

// Appends a pool of trips that start in the grid's largest region. Regions go by the tiles alone,
// without links and fences.
bool workload_mix(const struct reference_grid *grid, struct mix mix, uint64_t seed,
                  struct trips *trips, struct problem *problem);

// Writes a text map of 512x512 with roads, ponds, rocks, buildings and sealed yards.
bool workload_write_map(const char *path, struct problem *problem);
