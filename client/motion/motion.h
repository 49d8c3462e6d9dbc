// The inside of a wend_motion. A tick takes these steps, each for all units:
//
//   pickups.c  units turn aside for things to grab
//   gait.c     stamina, and who runs
//   travel.c   units follow their routes
//   crowd.c    bodies push each other
//   orders.c   units ask for the routes that they lack
#pragma once

#include "client/motion/body.h"
#include "client/motion/breed.h"
#include "client/motion/footing.h"
#include "client/motion/neighbours.h"

#define NO_SLOT UINT32_MAX
#define OWN_TAG (UINT64_C(1) << 63)

enum order_state {
    ORDER_NONE,
    ORDER_ASKING,  // for a route, at the end of this tick
    ORDER_WAITING, // for the answer
    ORDER_REFUSED, // the answer was no, which the next tick reports
    ORDER_MOVING,
    ORDER_ATTACKING,
};

enum health { HEALTH_GOOD, HEALTH_PARTIAL, HEALTH_DAMAGED };

// The straight run to the next waypoint. Positions on it are worked out from its start, so that no
// rounding adds up.
struct leg {
    struct vector start, direction;
    int64_t length, covered;
    int64_t beyond; // the length of the route after it
    size_t waypoint;
};

// What the failsafe knows of a unit's progress.
struct watch {
    int64_t best;    // the least that has been left of its route, as of the last look
    int64_t walked;  // since that look
    uint32_t ticks;  // likewise
    uint32_t stalls; // looks in a row that found too little progress
};

struct unit {
    const struct breed *breed; // NULL in a free slot
    struct vector corner;      // the top left of its footprint
    struct vector heading;
    int32_t size;
    struct wend_body body;

    enum order_state state;
    enum health health;
    enum wend_collapse collapse;
    bool running, unfinished;
    bool jostled;   // a push moved it in the last tick
    bool displaced; // by pushes, from the line that the search found clear
    uint32_t speed; // in the last tick
    uint32_t carry; // the distance that its ticks have rounded off, times the tick rate
    uint32_t grenades;
    int64_t stamina; // in thousandths of a tick

    struct points route;
    struct leg leg;
    struct watch watch;

    uint32_t leader, first_minion, next_minion; // slots
    uint32_t generation;                        // of the slot
    uint32_t next_free;

    struct point goal;
    struct point obstacle; // that it attacks
    uint64_t request;      // the tag that it waits for
    wend_pickup errand;    // what it has turned aside for, or 0
    struct {
        ARRAY_OF(wend_pickup);
    } shunned; // those that it found no route to, since its order
    uint64_t team, tag;
};

struct pickup {
    wend_pickup id;
    struct point at;
    const struct breed *vehicle; // NULL for a flag
    uint64_t team;
};

// An event, with what its query is made of when it is taken.
struct event {
    struct wend_motion_event public;
    const struct breed *breed;
    struct wend_point to;
    uint64_t request;
    uint32_t size;
    bool explosives, minion;
};

// A unit in one tick's pushing.
struct jostler {
    struct body body;
    struct vector push;
    int64_t reach;
    uint32_t slot;
    bool has_body, resists, under_way, passes_through;
    bool has_room; // to grow back from a collapse
};

struct wend_motion {
    struct wend_motion_options options; // with its defaults filled in
    struct ground ground;
    struct wend_world *world; // NULL on the game's own ground
    uint64_t tick;
    uint32_t request_count;

    struct {
        ARRAY_OF(struct breed *);
    } breeds;

    struct {
        ARRAY_OF(struct unit);
    } units;
    uint32_t first_free;
    size_t body_count;

    struct {
        ARRAY_OF(struct pickup);
    } pickups; // by ascending id
    wend_pickup last_pickup;

    // A tick's working memory, reserved as units and pickups are added.
    struct {
        ARRAY_OF(struct event);
    } events;
    size_t events_taken;
    struct {
        ARRAY_OF(struct jostler);
    } jostlers;
    struct neighbours neighbours;

    // What calls have handed out.
    struct wend_motion_event event;
    struct wend_query query;
    struct wend_profile profile;
    struct wend_unit_state state;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define FOR_EACH_UNIT(each, motion)                                                                \
    for (struct unit *each = unit_from(motion, 0); each;                                           \
         each = unit_from(motion, unit_slot(motion, each) + 1))

#define FOR_EACH_MINION(each, motion, leader)                                                      \
    for (struct unit *each = unit_in(motion, (leader)->first_minion); each;                        \
         each = unit_in(motion, each->next_minion))
// NOLINTEND(bugprone-macro-parentheses)

// motion.c
bool check_at_most(const char *field, uint32_t value, uint32_t most, struct problem *problem);
bool motion_reserve(struct wend_motion *motion, size_t units, size_t pickups,
                    struct problem *problem);
const struct breed *motion_breed(struct wend_motion *motion, const char *name,
                                 struct problem *problem);
struct event *motion_report(struct wend_motion *motion, const struct unit *unit,
                            enum wend_motion_event_kind kind, struct point at);

// units.c
struct unit *unit_find(struct wend_motion *motion, wend_unit id, struct problem *problem);
bool unit_has_explosives(struct wend_motion *motion, const struct unit *unit);

// orders.c
void orders_ask(struct wend_motion *motion);
void order_reroute(struct unit *unit);
void order_set_errand(struct unit *unit, wend_pickup errand);
void order_end(struct unit *unit);

// pickups.c
void pickups_attract(struct wend_motion *motion);
const struct pickup *pickup_find(const struct wend_motion *motion, wend_pickup id);
struct point pickup_approach(struct wend_motion *motion, const struct pickup *pickup,
                             const struct unit *unit);

// gait.c
void gaits_update(struct wend_motion *motion);
int64_t gait_full_stamina(const struct wend_motion *motion, const struct unit *unit);
uint32_t gait_speed(struct wend_motion *motion, const struct unit *unit);

// travel.c
void travel_begin(struct wend_motion *motion, struct unit *unit);
void travel_all(struct wend_motion *motion);
void travel_displace(struct unit *unit, struct vector corner);

// crowd.c
void crowd_push(struct wend_motion *motion);
void crowd_set_body(struct wend_motion *motion, struct unit *unit, struct wend_body body);

// For `return refuse(error, &problem)`, where failure is false or 0.
static inline bool refuse(struct wend_error *error, const struct problem *problem) {
    report(error, problem);
    return false;
}

static inline struct unit *unit_in(struct wend_motion *motion, uint32_t slot) {
    return slot == NO_SLOT ? NULL : &motion->units.items[slot];
}

// The first unit in this slot or a later one, or NULL.
static inline struct unit *unit_from(const struct wend_motion *motion, uint32_t slot) {
    while (slot < motion->units.count && !motion->units.items[slot].breed)
        slot++;
    return slot < motion->units.count ? &motion->units.items[slot] : NULL;
}

static inline uint32_t unit_slot(const struct wend_motion *motion, const struct unit *unit) {
    return (uint32_t)(unit - motion->units.items);
}

static inline wend_unit unit_id(const struct wend_motion *motion, const struct unit *unit) {
    return (uint64_t)unit->generation << 32 | unit_slot(motion, unit);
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

static inline struct footing unit_footing(struct wend_motion *motion, const struct unit *unit) {
    return (struct footing){&motion->ground, &unit->breed->rules, unit->size};
}

// The worst that its routes may lead through.
static inline enum hindrance unit_allowance(struct wend_motion *motion, const struct unit *unit) {
    return unit_has_explosives(motion, unit) ? HINDRANCE_BREAKABLE : HINDRANCE_NONE;
}

// What is left of the route of a unit that has one.
static inline int64_t unit_distance_left(const struct unit *unit) {
    return unit->leg.length - unit->leg.covered + unit->leg.beyond;
}
