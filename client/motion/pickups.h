// Flags and empty vehicles, for which units under way make a detour.
#pragma once

#include "client/motion/spatial_hash.h"
#include "client/motion/unit.h"

struct pickup {
    wend_pickup id;
    struct point at;
    const struct unit_type *vehicle; // NULL for a flag
    uint64_t team;
};

// All zero is empty.
struct pickups {
    ARRAY_OF(struct pickup); // by ascending id
    wend_pickup last_id;
    struct spatial_hash index; // a tick's working memory
};

void pickups_free(struct pickups *pickups);

// Returns the id that it gives it, or 0.
wend_pickup pickup_add(struct pickups *pickups, struct pickup pickup, struct problem *problem);

// An id that names none is harmless, and finds NULL.
void pickup_remove(struct pickups *pickups, wend_pickup id);
const struct pickup *pickup_find(const struct pickups *pickups, wend_pickup id);

// The nearest position at which the unit overlaps the pickup and can stand. If there is none it
// gives the pickup's own, to which there is then no route.
struct point pickup_approach(struct unit_table *units, const struct pickup *pickup,
                             const struct unit *unit);

// Twice a second, sends each unit under way to the nearest pickup in range that it wants.
void pickups_attract(struct pickups *pickups, struct unit_table *units);
