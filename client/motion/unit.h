// A motion's units: their slots, squads and speed, and the events that they report. The
// rules are those of the Zod Engine, in fixed-point numbers.
#pragma once

#include <assert.h>

#include "client/motion/footprint.h"
#include "client/motion/unit_type.h"
#include "common/base/prefetch.h"

#define NO_SLOT UINT32_MAX

enum order_kind { ORDER_NONE, ORDER_MOVE, ORDER_CHASE, ORDER_FOLLOW };

// What a unit does with its route. One with no order stands.
enum unit_action { ACTION_STANDING, ACTION_WALKING, ACTION_ATTACKING };

enum unit_health { HEALTH_GOOD, HEALTH_PARTIAL, HEALTH_DAMAGED };

struct waypoint {
    struct point at;
    uint64_t link; // that leads here from the waypoint before, or 0
};

struct waypoints {
    ARRAY_OF(struct waypoint);
};

// The straight run to the next waypoint. Positions on it are worked out from its start, so that no
// rounding adds up.
struct route_segment {
    struct vector start, direction;
    struct point end; // the waypoint, which saves a look at the route
    int64_t length, covered;
    int64_t beyond; // the length of the route after it
    size_t waypoint;
};

// What the failsafe knows of a unit's progress.
struct stall_monitor {
    int64_t best;    // the least that has been left of its route, as of the last look
    int64_t setback; // how much more than that was left then
    int64_t walked;  // since that look
    int64_t gained;  // since `pinned` was last 0
    uint32_t ticks;  // since the last look
    uint32_t stalls; // looks in a row that found too little progress
    uint32_t pinned; // how long it has got nowhere, weighted by how little waiting can help
    bool touched, has_queued; // since the last look
};

// Of the bypasses that a unit has looked for.
struct bypass_record {
    uint64_t next_at; // the earliest tick at which it looks for another
    int64_t least;    // the least that was left of its route after one
    size_t end;       // the waypoint at which the last rejoins its route, or 0
    uint32_t repeats; // how many since have led no farther
    bool was_found;   // the last time
};

// How a unit that doesn't walk takes pushes.
struct rest {
    struct vector home; // where it stopped
    int64_t farthest;   // that it has been from there, as of the last renewal of `unrest`
    uint32_t unrest;    // ticks for which others at rest still push it
};

// A unit's dealings with whoever finds its routes. They go on while it walks.
struct route_request {
    uint64_t tag;     // of the answer that it waits for, or 0
    uint64_t due_at;  // the earliest tick at which it asks
    bool is_due;      // it wants a newer route than the one that it has or waits for
    bool is_outdated; // the answer will lead where it no longer wants to go
    bool insists;     // it has given up the request before, so it keeps this one
    bool is_refused;  // the answer was no, which the next tick reports
    uint32_t retries; // in a row
    uint64_t asked_at;
    struct vector from; // its corner then
    uint64_t changes;   // of the route index then

    // Of a refusal.
    enum wend_motion_event_kind ending;
    enum wend_reason reason;
    struct wend_error *error; // its own, or NULL
};

// Ordered by how often a tick needs them, as a large army doesn't fit the cache.
struct unit {
    const struct unit_type *type; // NULL in a free slot
    enum order_kind order : 8;
    enum unit_action action : 8;
    enum unit_health health : 8;
    enum wend_collapse collapse : 8;
    bool running, unfinished;
    bool is_stale;      // its route leads where it no longer wants to go
    bool is_fresh;      // its route has come since the last tick
    bool escapes;       // it is on its way out of what it overlaps
    bool has_attack;    // it has reported an attack on `obstacle`, and not moved on
    bool had_room;      // it could stand where it was added
    bool was_pushed;    // a push moved it in the last tick
    bool has_walked;    // in the last tick, as the crowd saw it
    bool displaced;     // from the line that the search found clear
    bool may_be_cut;    // at the positions `changed`
    int8_t object_team; // whose objects it meets, or ALL_OBJECTS
    uint32_t leader, first_minion, next_minion; // slots
    uint32_t speed;                             // in the last tick
    int64_t stamina;                            // in thousandths of a tick
    wend_pickup detour;                         // what it has turned aside for, or 0
    uint32_t carry; // the distance that its ticks have rounded off, times the tick rate
    int32_t delay;  // a length that it has yet to walk on the spot, for a link

    struct vector corner; // the top left of its footprint
    struct vector heading;
    int32_t size;
    struct wend_body body;
    uint32_t grenades;
    struct waypoints route;
    struct route_segment segment;
    struct stall_monitor monitor;
    struct route_request request;

    struct rest rest;
    struct bypass_record bypass;
    size_t route_room;     // how many waypoints bypasses may bring it to
    struct rect changed;   // since the last tick
    struct point goal;     // in a chase: where the target was when it last asked
    wend_unit target;      // of a chase
    int32_t range;         // likewise
    struct point obstacle; // that it attacks
    uint32_t first_entry;  // in the route index, counted from 1
    uint32_t generation;   // of the slot
    uint32_t next_free;
    struct {
        ARRAY_OF(wend_pickup);
    } unreachable; // those that it found no route to, since its order
    uint64_t team, tag;
    uint32_t break_cost;
};

// A query, apart from the memory that the game gets it in.
struct route_query {
    const struct unit_type *type;
    uint64_t tag;
    struct rect target, field; // `field` is empty for a route
    uint32_t size, break_cost, range;
    int team; // or ALL_OBJECTS
    bool chases, explosives, direct, unstick, strict_unstick;
};

struct motion_event {
    struct wend_motion_event public;
    struct route_query query;
    struct wend_error *error; // its own, or NULL
};

// A slot map: an id is a slot with its generation, so that an old id finds nothing.
struct unit_table {
    struct motion_ground *ground;
    const struct wend_motion_options *options;
    struct {
        ARRAY_OF(struct unit);
    } slots;
    uint32_t first_free; // or NO_SLOT
    uint64_t tick;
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

void units_drop_events(struct unit_table *units);

// Returns whether it runs now.
bool unit_set_running(const struct unit_table *units, struct unit *unit, bool run);

// One tick of stamina, and of who runs.
void units_update_running(struct unit_table *units);

// On the tile that it is on now, in lengths a second. Never 0.
uint32_t unit_speed(struct unit_table *units, const struct unit *unit);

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

// For a pass over all units: fetches the first bytes of one that comes soon.
static inline void unit_prefetch_later(const struct unit_table *units, const struct unit *unit,
                                       size_t bytes) {
    enum { AHEAD = 6 };
    if (unit_slot(units, unit) + AHEAD < units->slots.count)
        prefetch_bytes(unit + AHEAD, bytes + CACHE_LINE_BYTES - 1);
}

static inline wend_unit unit_id(const struct unit_table *units, const struct unit *unit) {
    return (uint64_t)unit->generation << 32 | unit_slot(units, unit);
}

static inline bool unit_is_minion(const struct unit *unit) {
    return unit->leader != NO_SLOT;
}

// Whether it walks through whatever is on its route, as Z's minions do.
static inline bool unit_skips_contact(const struct unit_table *units, const struct unit *unit) {
    return unit_is_minion(unit) && !units->options->minions_collide;
}

// Whether it stands, and needs no route.
static inline bool unit_is_parked(const struct unit *unit) {
    return unit->action == ACTION_STANDING && !unit->request.is_due && !unit->request.tag &&
           !unit->request.is_refused;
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

static inline struct rect unit_tiles(const struct unit *unit) {
    struct point at = unit_position(unit);
    return (struct rect){at.x, at.y, unit->size, unit->size};
}

static inline struct footprint unit_footprint(struct unit_table *units, const struct unit *unit) {
    return (struct footprint){units->ground, &unit->type->rules, unit->size, unit->object_team};
}

// The worst that its routes may lead through.
static inline enum blockage unit_allowance(struct unit_table *units, const struct unit *unit) {
    return unit_has_explosives(units, unit) ? BLOCKAGE_BREAKABLE : BLOCKAGE_NONE;
}

// Whether it overlaps what its routes may not lead through.
static inline bool unit_is_stuck(struct unit_table *units, const struct unit *unit) {
    struct footprint footprint = unit_footprint(units, unit);
    return footprint_contact(&footprint, unit->corner).blockage > unit_allowance(units, unit);
}

// What is left of the route of a unit that has one.
static inline int64_t unit_distance_left(const struct unit *unit) {
    return unit->segment.length - unit->segment.covered + unit->segment.beyond;
}
