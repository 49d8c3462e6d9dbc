// How a kind of unit sees tiles: its footprint, its moves and its costs.
#pragma once

#include "common/grid/terrain.h"

enum {
    PROFILE_NAME_SIZE = 32, // with the terminator
    MAX_FOOTPRINT = 16,
    MAX_STEP_COST = 65535,           // as a profile gives it
    MAX_SCALED_COST = (1 << 24) - 1, // after a cost factor, so that a footprint's sum fits 32 bits
};

// Of a step into a tile. Zero means that the tile is impassable.
struct step_cost {
    uint32_t straight, diagonal;
};

static inline bool step_cost_equal(struct step_cost a, struct step_cost b) {
    return a.straight == b.straight && a.diagonal == b.diagonal;
}

// Plain data that belongs to no map.
struct profile {
    char name[PROFILE_NAME_SIZE]; // empty if it came inline
    uint32_t size, moves;
    struct step_cost built_in[TERRAIN_BUILT_IN_COUNT];
    uint32_t own_count;
    struct {
        char terrain[TERRAIN_NAME_SIZE];
        struct step_cost cost;
    } own[MAX_TERRAINS - TERRAIN_BUILT_IN_COUNT];
};

// A profile as it applies to one map. Plain data without padding, stored as it is in map images.
struct rules {
    uint32_t size, moves;
    uint32_t explosives;                  // 1 if breakable obstacles don't count
    uint32_t terrain_count;               // costs past this many are not set
    struct step_cost costs[MAX_TERRAINS]; // by the map's terrain numbers
};

// walker (the default, and the first), robot, vehicle and westward.
enum { BUILT_IN_PROFILE_COUNT = 4 };
extern const struct profile BUILT_IN_PROFILES[BUILT_IN_PROFILE_COUNT];

// Looks in `configured`, which may be NULL, and then among the built-in ones. NULL if it is in
// neither. Here and below, names need no terminator.
const struct profile *profile_find(const struct profile *configured, size_t configured_count,
                                   const char *name, size_t length);

// Nameless, 1x1, with 8 moves and no costs. The setters refuse what is out of range.
void profile_init(struct profile *profile);
bool profile_set_size(struct profile *profile, int64_t size, struct problem *problem);
bool profile_set_moves(struct profile *profile, int64_t moves, struct problem *problem);

// A NULL `diagonal` means the straight cost times the square root of 2, rounded.
bool profile_set_cost(struct profile *profile, const char *terrain, size_t length, int64_t straight,
                      const int64_t *diagonal, struct problem *problem);

// What open ground with an editor's cost factor costs. Zero if open ground is impassable.
struct step_cost profile_scaled_cost(const struct profile *profile, uint32_t factor);

// Refuses an inline profile that prices a terrain which the map doesn't know: that is a typo.
bool rules_init(struct rules *rules, const struct profile *profile, bool explosives,
                const struct terrain_table *terrains, struct problem *problem);

// Orders the rules of one map, explosives aside. Zero if they are the same.
int rules_compare(const struct rules *a, const struct rules *b);

static inline bool rules_allow(const struct rules *rules, uint8_t tile) {
    return rules->costs[tile_terrain(tile)].straight &&
           (uint32_t)tile_obstacle(tile) <= rules->explosives;
}
