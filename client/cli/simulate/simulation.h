// A small game that plays a scenario: scenario.c sets it up, and simulation.c runs it.
#pragma once

#include <jansson.h>
#include <wend/motion.h>

#include "client/cli/backend.h"

enum { TICKS_PER_SECOND = 30 };

// One of the scenario's units: a unit of the motion, or else a tile walker.
struct actor {
    json_t *id;
    const char *type;
    wend_unit unit;
    struct wend_walker *walker;
    bool has_team; // without it, the objects of all teams count
    uint32_t team;
    struct actor *leader, *first_minion, *next_minion;

    // Of a walker.
    bool seeks; // it goes in hops to a goal at any distance
    bool wants_path, under_way, hop_falls_short;
    struct wend_point goal;
    const struct actor *chase_target; // that it chases, in place of a goal
    uint64_t link;                    // at the end of its path, or 0
    struct wend_point link_end;
};

enum action_kind { ACTION_EDIT, ACTION_GOTO, ACTION_CHASE, ACTION_FOLLOW, ACTION_STOP };

// Something that is to happen at a tick: an edit or an order.
struct timed_action {
    uint32_t tick;
    size_t number; // in the order of reading
    enum action_kind kind;
    struct wend_change edit;

    struct actor *actor; // or NULL for a group. Of a demolition, the attacker
    size_t first, count; // of a group, among the simulation's `members`
    struct wend_point goal;
    const struct actor *target;
    uint32_t range;
    bool running, by_field;
};

struct actions {
    ARRAY_OF(struct timed_action);
    size_t next;
};

struct scenario_pickup {
    struct wend_point at;
    const char *vehicle;
};

struct unit_event {
    const struct actor *actor;
    const char *event;
    struct wend_point at;
    const char *reason; // why it gave up, or NULL
    uint64_t link;      // that it took to `to`, or 0
    struct wend_point to;
};

// An order, as it came to one actor.
struct given_order {
    const struct actor *actor;
    const struct timed_action *action;
    struct wend_point goal; // its own place
};

struct made_edit {
    struct wend_change edit;
    struct wend_rect replaced; // the area that had its id. May be empty
    bool is_demolition;
};

struct simulation {
    json_t *document; // every text here is borrowed from it
    const char *title;
    uint32_t tick, last_tick;

    struct backend backend;
    struct wend_world *world;
    struct wend_motion *motion;

    struct {
        ARRAY_OF(struct actor);
    } actors; // an actor's index is the tag of its unit, and of a walker's queries
    struct {
        ARRAY_OF(struct scenario_pickup);
    } pickups;
    struct {
        ARRAY_OF(struct wend_rect);
    } battles;
    struct {
        ARRAY_OF(struct actor *);
    } members;                  // of the groups that get orders
    struct actions actions;     // the scenario's, in order
    struct actions demolitions; // of the obstacles under attack

    // What the last tick did.
    struct {
        ARRAY_OF(struct unit_event);
    } events;
    struct {
        ARRAY_OF(struct given_order);
    } orders;
    struct {
        ARRAY_OF(struct made_edit);
    } edits;
};

// Reads the file, serves its map and places its units. The problem starts with the path. Close the
// simulation even if this fails.
bool scenario_load(struct simulation *simulation, const char *path, struct source source,
                   struct problem *problem);
void simulation_close(struct simulation *simulation);

// An id is a text or an integer. This gives either as text.
struct id_text {
    char digits[24];
};
const char *actor_id_text(json_t *id, struct id_text *room);

// How many actors have an order.
size_t simulation_busy_count(struct simulation *simulation);

// Whether time is up, or nothing more can happen.
bool simulation_is_over(struct simulation *simulation);
bool simulation_tick(struct simulation *simulation, struct problem *problem);

static inline int64_t simulation_ms(const struct simulation *simulation) {
    return ((int64_t)simulation->tick * 1000 + TICKS_PER_SECOND / 2) / TICKS_PER_SECOND;
}
