// What a unit has been told to do, and when that makes it want a new route. requests.h asks for it.
#pragma once

#include "client/motion/unit.h"

// These replace the order of one unit, which walks on along its old route until the new one comes.
void order_move(struct unit_table *units, struct unit *unit, struct point goal);
void order_chase(struct unit_table *units, struct unit *unit, const struct wend_order *order);

// It stops where it is.
void order_end(struct unit *unit);

// It wants a new route to the same place.
void order_reroute(struct unit *unit);

// Sends it to a pickup, or with 0 to its goal.
void order_set_detour(struct unit *unit, wend_pickup detour);

// It has come to the end of its route, or as near as others let it.
void order_finish_route(struct unit_table *units, struct unit *unit);

// It stops, and gives up its order with this event at the end of a tick. `error` may be NULL.
void order_refuse(struct unit *unit, enum wend_motion_event_kind ending, enum wend_reason reason,
                  const struct wend_error *error);

// At the end of a tick: reports a refusal, ends a chase, or decides that it needs a new route.
void order_update(struct unit_table *units, struct unit *unit);

// The range of a chaser's query.
int32_t order_query_range(struct unit_table *units, const struct unit *unit,
                          const struct unit *target);

// Whether the unit takes the straight line between two positions, if that is clear, whatever other
// routes cost.
bool order_goes_direct(struct unit_table *units, const struct unit *unit, struct point from,
                       struct point to);
