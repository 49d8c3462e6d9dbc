// What a tile is: a terrain, with an obstacle on top. Together they fit one byte.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/problem.h"

// Every map has these, under these numbers. A game's own terrains follow them.
enum {
    TERRAIN_OPEN,
    TERRAIN_ROAD,
    TERRAIN_BRIDGE,
    TERRAIN_WATER,
    TERRAIN_SWAMP,
    TERRAIN_DEEP,
    TERRAIN_WALL,
    TERRAIN_BUILT_IN_COUNT
};

enum obstacle { OBSTACLE_NONE, OBSTACLE_BREAKABLE, OBSTACLE_SOLID, OBSTACLE_COUNT };

enum {
    MAX_TERRAINS = 64,      // in one map, the built-in ones included
    TERRAIN_NAME_SIZE = 32, // with the terminator
    COST_FACTOR_ONE = 1000, // cost factors count thousandths
    MAX_COST_FACTOR = 1000 * COST_FACTOR_ONE,
};

struct terrain {
    char name[TERRAIN_NAME_SIZE]; // padded with zeros
    uint32_t cost_factor; // if not 0: open ground at this multiple of a profile's `open` cost
};

// A map's terrains, by number. Plain data, stored as it is in map images.
struct terrain_table {
    uint32_t count;
    struct terrain terrains[MAX_TERRAINS];
};

extern const char *const TERRAIN_NAMES[TERRAIN_BUILT_IN_COUNT];
extern const char *const OBSTACLE_NAMES[OBSTACLE_COUNT];

static inline uint8_t tile_make(int terrain, int obstacle) {
    return (uint8_t)(terrain | obstacle << 6);
}

static inline int tile_terrain(uint8_t tile) {
    return tile & (MAX_TERRAINS - 1);
}

static inline int tile_obstacle(uint8_t tile) {
    return tile >> 6;
}

// Starts a table with the built-in terrains.
void terrain_table_init(struct terrain_table *table);

// The terrain's number, or -1. Here and below, `name` needs no terminator.
int terrain_find(const struct terrain_table *table, const char *name, size_t length);

// A name is 1 to 31 letters, digits, '_', '-' or '.'.
bool terrain_check_name(const char *name, size_t length, struct problem *problem);

// The terrain's number, added if it is new; or -1 for a bad name or a full table.
int terrain_add(struct terrain_table *table, const char *name, size_t length,
                struct problem *problem);

// Likewise for an editor's numeric cost, 1 to MAX_COST_FACTOR thousandths. It is named like
// "open*2.5", and a factor of one is `open` itself.
int terrain_add_scaled(struct terrain_table *table, uint32_t cost_factor, struct problem *problem);

// The cost factor that such a name stands for, or 0 for any other name. `name` has a terminator.
uint32_t terrain_factor_of(const char *name);

// Holds a table from a file or a socket to the rules above.
bool terrain_table_check(const struct terrain_table *table, struct problem *problem);

// The obstacle of that name, or -1.
int obstacle_find(const char *name, size_t length);

// The tile that a letter of a text map stands for, or -1.
int tile_from_letter(char letter);
