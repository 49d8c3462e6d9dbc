// A group order gives each unit a place of its own round the goal.
//
// Places are claimed in the order of the walk to them from the goal, so none lies behind a wall
// or below a ledge. They are then handed out by splitting units and places alike at their medians,
// as in a k-d tree. That keeps the group's arrangement, so few routes cross and the foremost go
// farthest.
#pragma once

#include "client/motion/unit.h"

struct member {
    struct unit *unit;
    int64_t kind[5]; // equal for units that have the same routes and take the same room
};

// Sorted by kind.
struct group {
    ARRAY_OF(struct member);
};

// Those units that can move and their minions, once each. Here and below, false means that memory
// is short.
bool group_gather(struct group *group, struct unit_table *units, const wend_unit *ids,
                  size_t count);

// The index after the last of the same kind as that at `first`.
size_t group_end_of_kind(const struct group *group, size_t first);

// Orders each to its place, or none. A unit for which there is no room gets the goal itself.
bool group_move(const struct group *group, struct unit_table *units, struct point goal);
