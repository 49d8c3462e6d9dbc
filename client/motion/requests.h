// The queries by which units get their routes, and what they make of the answers.
//
// A group may share one query for a flow field. Each of its units reads its own route off that
// field, and then walks it like any other.
#pragma once

#include "client/motion/formation.h"
#include "client/motion/pickups.h"
#include "client/motion/route_index.h"

// Units of one kind that wait for one field.
struct field_request {
    uint64_t tag;
    struct point goal;
    bool is_due;
    struct {
        ARRAY_OF(wend_unit);
    } members; // some may have gone, or got other orders
};

struct requests {
    struct unit_table *units;
    struct pickups *pickups;
    struct route_index *index;
    uint32_t count; // so far
    struct {
        ARRAY_OF(struct field_request);
    } fields;
    struct waypoints scratch; // the route that is being read

    // What requests_query() has handed out.
    struct wend_query query;
    struct wend_profile profile;
    struct wend_rect target;
};

void requests_free(struct requests *requests);

// Lets each kind in a group share a field to `goal`, round which their own goals lie. Units that
// need no route now are left out. When memory is short each asks for itself.
void requests_share_fields(struct requests *requests, const struct group *group, struct point goal);

// At the end of a tick: updates every order, and reports the queries that are due.
void requests_ask(struct requests *requests);

// The query of such an event. It lasts until the next call.
struct wend_query *requests_query(struct requests *requests, const struct motion_event *event);

// False if no unit waits for it. An error that asking again doesn't cure ends as `failure`.
bool requests_answer(struct requests *requests, const struct wend_result *result,
                     enum wend_motion_event_kind failure);
