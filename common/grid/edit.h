// One entry of a world's edits, in map coordinates. An object is kept as the edit that put it.
#pragma once

#include "common/grid/passage.h"
#include "common/grid/tiles.h"

enum { EDIT_KEEP = -1 };

enum {
    MAX_EDIT_TILES = 1 << 24, // in the paints and resets of one call to grid_edit(), together
    TEAM_COUNT = 64,
    MAX_EXTRA_COST = 65535, // of an area, and a query's `break_cost`
};

#define MAX_OBJECT_ID ((INT64_C(1) << 53) - 1)

// A bit for each team. A query looks at a world as one of these, or as NO_TEAM.
typedef uint64_t team_set;

#define NO_TEAM ((team_set)0) // nothing is hidden from it
#define TEAM_BIT(number) ((team_set)1 << (number))

enum edit_kind {
    EDIT_PAINT,    // gives the tiles of `rect` a terrain, an obstacle or both
    EDIT_RESET,    // makes them as they are on the map
    EDIT_PUT_AREA, // over `rect`, which may leave the map
    EDIT_REMOVE,
    EDIT_PUT_LINK,
    EDIT_PUT_FENCE,
};

struct edit {
    struct rect rect;
    int16_t terrain;  // a number in the map's terrain table, or EDIT_KEEP
    int16_t obstacle; // an enum obstacle, or EDIT_KEEP
    uint8_t kind;     // an enum edit_kind
    uint16_t extra_cost;
    uint64_t id;          // of the object
    team_set hidden_from; // the teams that the object doesn't exist for
    union {               // these have no `rect`, and keep the terrain and the obstacle
        struct link link;
        struct fence fence;
    };
};

struct edits {
    ARRAY_OF(struct edit);
};

// Whether it changes the tiles themselves, and not the objects over them.
static inline bool edit_is_of_tiles(const struct edit *edit) {
    return edit->kind == EDIT_PAINT || edit->kind == EDIT_RESET;
}

static inline bool edit_is_of_passage(const struct edit *edit) {
    return edit->kind == EDIT_PUT_LINK || edit->kind == EDIT_PUT_FENCE;
}

static inline struct edit edit_removing(uint64_t id) {
    return (struct edit){
        .terrain = EDIT_KEEP, .obstacle = EDIT_KEEP, .kind = EDIT_REMOVE, .id = id};
}

// Holds it to its limits and to the map.
bool edit_check(const struct edit *edit, const struct tiles *base, struct problem *problem);
