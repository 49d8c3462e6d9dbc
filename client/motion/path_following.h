// How a unit follows its route, and what it does on meeting the map.
//
// This is plain waypoint following, as in the Zod Engine: straight segments at full speed, with no
// steering forces or acceleration. The footprint is tested against the map in steps too short to
// tunnel through a tile.
//
// A unit that keeps to its route meets only what has changed since the search. One that is off its
// line, having been pushed or having walked on while it waited, may also meet what was always
// there. It edges round that, or asks for a new route.
#pragma once

#include "client/motion/pickups.h"

enum { MAX_BYPASS = 24 }; // waypoints

// Starts a unit on a copy of the route that it asked for, from where it is now. False when memory
// is short.
bool follow_route(struct unit_table *units, struct unit *unit, const struct waypoints *route);

// Sends a walking unit along these positions, and from the last on to its waypoint `next`. False
// if the route has no room for them.
bool follow_bypass(struct unit *unit, const struct point *path, size_t count, size_t next);

// One tick's move of each unit that has a route.
void units_follow_routes(struct unit_table *units, struct pickups *pickups);

// Puts it somewhere off its segment, from where it heads for the same waypoint.
void unit_displace(struct unit *unit, struct vector corner);
