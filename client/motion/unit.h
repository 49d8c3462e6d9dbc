// A motion's units: their slots, squads, orders and speed, and the events that they report. The
// rules are those of the Zod Engine, in fixed-point numbers.
#pragma once

#include <assert.h>

#include "client/motion/footprint.h"
#include "client/motion/unit_type.h"

#define NO_SLOT UINT32_MAX

enum order_state {
    ORDER_NONE,
    ORDER_ASKING,  // for a route, at the end of this tick
    ORDER_WAITING, // for the answer
    ORDER_REFUSED, // the answer was no, which the next tick reports
    ORDER_MOVING,
    ORDER_ATTACKING,
};

enum unit_health { HEALTH_GOOD, HEALTH_PARTIAL, HEALTH_DAMAGED };

// The straight run to the next waypoint. Positions on it are worked out from its start, so that no
// rounding adds up.
struct route_segment {
    struct vector start, direction;
    int64_t length, covered;
    int64_t beyond; // the length of the route after it
    size_t waypoint;
};

// What the failsafe knows of a unit's progress.
struct stall_monitor {
    int64_t best;    // the least that has been left of its route, as of the last look
    int64_t walked;  // since that look
    uint32_t ticks;  // likewise
    uint32_t stalls; // looks in a row that found too little progress
};

struct unit {
    const struct unit_type *type; // NULL in a free slot
    struct vector corner;         // the top left of its footprint
    struct vector heading;
    int32_t size;
    struct wend_body body;

    enum order_state state;
    enum unit_health health;
    enum wend_collapse collapse;
    bool running, unfinished;
    bool was_pushed; // a push moved it in the last tick
    bool displaced;  // by pushes, from the line that the search found clear
    uint32_t speed;  // in the last tick
    uint32_t carry;  // the distance that its ticks have rounded off, times the tick rate
    uint32_t grenades;
    int64_t stamina; // in thousandths of a tick

    struct points route;
    struct route_segment segment;
    struct stall_monitor monitor;

    uint32_t leader, first_minion, next_minion; // slots
    uint32_t generation;                        // of the slot
    uint32_t next_free;

    struct point goal;
    struct point obstacle; // that it attacks
    uint64_t query_tag;    // of the answer that it waits for
    wend_pickup detour;    // what it has turned aside for, or 0
    struct {
        ARRAY_OF(wend_pickup);
    } unreachable; // those that it found no route to, since its order
    uint64_t team, tag;
    uint32_t break_cost;
    bool has_team;
};

// An event, with what its query is made of when it is taken.
struct motion_event {
    struct wend_motion_event public;
    const struct unit_type *type;
    struct wend_point to;
    uint64_t query_tag;
    uint32_t size, break_cost;
    int team; // or ALL_OBJECTS
    bool explosives, minion;
};

// A slot map: an id is a slot with its generation, so that an old id finds nothing.
struct unit_table {
    struct motion_ground *ground;
    const struct wend_motion_options *options;
    struct {
        ARRAY_OF(struct unit);
    } slots;
    uint32_t first_free; // or NO_SLOT
    struct {
        ARRAY_OF(struct motion_event);
    } events; // of this tick. Room for all is reserved as units are added
};

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define FOR_EACH_UNIT(each, units)                                                                 \
    for (struct unit *each = unit_from(units, 0); each;                                            \
         each = unit_from(units, unit_slot(units, each) + 1))

#define FOR_EACH_MINION(each, units, leader)                                                       \
    for (struct unit *each = unit_in(units, (leader)->first_minion); each;                         \
         each = unit_in(units, each->next_minion))
// NOLINTEND(bugprone-macro-parentheses)

void unit_table_free(struct unit_table *units);

// It has no body yet. Adding one may move all the others.
struct unit *unit_add(struct unit_table *units, const struct unit_type *type, struct point at,
                      const struct wend_unit_options *options, struct problem *problem);
void unit_remove(struct unit_table *units, struct unit *unit);

// `problem` may be NULL.
struct unit *unit_find(struct unit_table *units, wend_unit id, struct problem *problem);

// With 0 it leaves its squad.
bool unit_set_leader(struct unit_table *units, struct unit *unit, wend_unit leader_id,
                     struct problem *problem);
bool unit_has_explosives(struct unit_table *units, const struct unit *unit);

struct motion_event *unit_report(struct unit_table *units, const struct unit *unit,
                                 enum wend_motion_event_kind kind, struct point at);

// Returns whether it runs now.
bool unit_set_running(const struct unit_table *units, struct unit *unit, bool run);

// One tick of stamina, and of who runs.
void units_update_running(struct unit_table *units);

// On the tile that it is on now, in lengths a second. Never 0.
uint32_t unit_speed(struct unit_table *units, const struct unit *unit);

void order_move(struct unit *unit, struct point goal);
void order_end(struct unit *unit);

// It asks for a new route. Whatever answer it was waiting for no longer counts.
void order_reroute(struct unit *unit);

// Sends it to a pickup, or with 0 to its goal.
void order_set_detour(struct unit *unit, wend_pickup detour);

static inline struct unit *unit_in(struct unit_table *units, uint32_t slot) {
    assert(slot == NO_SLOT || slot < units->slots.count);
    return slot == NO_SLOT ? NULL : &units->slots.items[slot];
}

// The first unit in this slot or a later one, or NULL.
static inline struct unit *unit_from(const struct unit_table *units, uint32_t slot) {
    while (slot < units->slots.count && !units->slots.items[slot].type)
        slot++;
    return slot < units->slots.count ? &units->slots.items[slot] : NULL;
}

static inline uint32_t unit_slot(const struct unit_table *units, const struct unit *unit) {
    return (uint32_t)(unit - units->slots.items);
}

static inline wend_unit unit_id(const struct unit_table *units, const struct unit *unit) {
    return (uint64_t)unit->generation << 32 | unit_slot(units, unit);
}

static inline bool unit_is_minion(const struct unit *unit) {
    return unit->leader != NO_SLOT;
}

static inline struct vector centre_of(struct vector corner, int32_t size) {
    return vector_add(corner, (struct vector){size * ONE / 2, size * ONE / 2});
}

static inline struct vector unit_centre(const struct unit *unit) {
    return centre_of(unit->corner, unit->size);
}

static inline struct point unit_position(const struct unit *unit) {
    return vector_nearest_point(unit->corner);
}

// The team whose objects it meets, or ALL_OBJECTS.
static inline int unit_object_team(const struct unit *unit) {
    return unit->has_team ? (int)unit->team : ALL_OBJECTS;
}

static inline struct footprint unit_footprint(struct unit_table *units, const struct unit *unit) {
    return (struct footprint){units->ground, &unit->type->rules, unit->size,
                              unit_object_team(unit)};
}

// The worst that its routes may lead through.
static inline enum blockage unit_allowance(struct unit_table *units, const struct unit *unit) {
    return unit_has_explosives(units, unit) ? BLOCKAGE_BREAKABLE : BLOCKAGE_NONE;
}

// What is left of the route of a unit that has one.
static inline int64_t unit_distance_left(const struct unit *unit) {
    return unit->segment.length - unit->segment.covered + unit->segment.beyond;
}
