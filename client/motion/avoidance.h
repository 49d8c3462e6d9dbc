// What a walking unit does about parked ones on its route, of which the search knows nothing.
//
// It looks a few tiles ahead. Where they leave a way round within a small window, it takes that
// bypass and rejoins its route. Where they take up all the rest of its route, it has arrived.
#pragma once

#include "client/motion/body.h"
#include "client/motion/spatial_hash.h"
#include "client/motion/unit.h"
#include "client/motion/window_search.h"

struct parked_unit {
    struct rigid_body body;
    wend_unit unit;
    uint32_t mass;
    bool resists, has_body;
};

// All zero is empty.
struct avoidance {
    struct {
        ARRAY_OF(struct parked_unit);
    } parked;
    struct spatial_hash index;
    int64_t longest_reach;
    struct window_search search;
};

// Makes room for so many units. False when memory is short.
bool avoidance_reserve(struct avoidance *avoidance, size_t unit_count);
void avoidance_free(struct avoidance *avoidance);

// Each tick: begin, add the parked units, and build. The calls below use what was last built.
void avoidance_begin(struct avoidance *avoidance);
void avoidance_add(struct avoidance *avoidance, const struct parked_unit *parked);
void avoidance_build(struct avoidance *avoidance);

// Before a tick's walking: sends units round those that they are coming to.
void avoidance_look_ahead(struct avoidance *avoidance, struct unit_table *units);

// For a walking unit that touches a parked one: ends its route if it can get no nearer.
void avoidance_try_arrive(struct avoidance *avoidance, struct unit_table *units, struct unit *unit);
