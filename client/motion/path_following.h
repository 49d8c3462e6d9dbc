// How a unit follows its route, and what it does on meeting the map.
//
// This is plain waypoint following, as in the Zod Engine: straight segments at full speed, with no
// steering forces, acceleration or look-ahead. The footprint is tested against the map in steps
// too short to tunnel through a tile.
//
// A unit that keeps to its route meets only what has changed since the search. One that pushes have
// displaced may also meet what was always there; it edges round that, or asks for a new route.
#pragma once

#include "client/motion/pickups.h"

// Starts a waiting unit on the route that it has been given.
void follow_route(struct unit_table *units, struct unit *unit);

// One tick's move of each unit that has a route.
void units_follow_routes(struct unit_table *units, struct pickups *pickups);

// Puts it somewhere off its segment, from where it heads for the same waypoint.
void unit_displace(struct unit *unit, struct vector corner);
