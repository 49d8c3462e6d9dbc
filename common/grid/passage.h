// Passages are the objects that change how units move, and not the tiles: links and fences. They
// are in map coordinates, and are plain data without padding, stored as it is in map images.
#pragma once

#include "common/grid/geometry.h"

// A move of one step between two positions on the map, for a unit that can stand at both.
struct link {
    struct point from, to;
    uint32_t cost;     // 1 or more
    uint16_t max_size; // of the footprint; 0 for any
    uint16_t one_way;  // 1 if it doesn't lead back
};

// Which ways across its side a fence stops, as seen from its rectangle.
enum fence_stops { STOPS_BOTH, STOPS_ENTERING, STOPS_LEAVING, STOPS_COUNT };

struct fence {
    struct rect rect; // it may leave the map
    uint32_t side;    // EAST, SOUTH, WEST or NORTH
    uint32_t stops;   // an enum fence_stops
};

// As on the wire. The sides are by direction / 2.
static const char *const SIDE_NAMES[4] = {"east", "south", "west", "north"};
static const char *const STOPS_NAMES[STOPS_COUNT] = {"both", "entering", "leaving"};

enum passage_kind { PASSAGE_LINK, PASSAGE_FENCE };

// One that a map brings. It exists for all teams, and its place in the map's list gives its id.
struct passage {
    uint32_t kind; // an enum passage_kind
    union {
        struct link link;
        struct fence fence;
    };
};

_Static_assert(sizeof(struct link) == 24 && sizeof(struct fence) == 24, "bytes are hashed");

enum { MAX_MAP_PASSAGES = 1 << 18 };

struct passage_list {
    ARRAY_OF(struct passage);
};
