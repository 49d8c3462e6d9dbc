// Questions about a grid world and their answers, in map coordinates. docs/queries.md gives the
// meaning of each field.
#pragma once

#include "common/grid/edit.h"
#include "common/grid/profile.h"

// Raised by a release that changes any route: `routes` in the reply to `hello`.
enum { ROUTES_REVISION = 2 };

enum {
    MAX_QUERY_PLACES = 1024, // entries in any one list of a query, but for:
    MAX_TARGETS = 1 << 16,   // the `targets` of find, find_any and field
    MAX_RANGE = 16384,
    MAX_SIGHT_RANGE = 255,
    MAX_UNSTICK_STEPS = 16,
    MAX_AVOID_TILES = 1 << 24,  // in all of its rectangles together
    MAX_ROUTE_POINTS = 1 << 20, // in `path`, and in `obstacles`
    MAX_REACH_TILES = 1 << 18,
    MAX_COST_PAIRS = 1 << 16, // sources times targets
    MAX_FIELD_TILES = 1 << 22,
};

enum query_kind {
    QUERY_FIND,
    QUERY_FLEE,
    QUERY_LINE,
    QUERY_REACH,
    QUERY_COSTS,
    QUERY_FIELD,
    QUERY_FIND_ANY,
    QUERY_REACHABLE
};
enum { QUERY_KIND_COUNT = QUERY_REACHABLE + 1 };

// The names of their ops.
static const char *const QUERY_KIND_NAMES[QUERY_KIND_COUNT] = {
    "find", "flee", "line", "reach", "costs", "field", "find_any", "reachable"};

// Sets of kinds.
enum {
    ON_FIND = 1 << QUERY_FIND,
    ON_FLEE = 1 << QUERY_FLEE,
    ON_LINE = 1 << QUERY_LINE,
    ON_REACH = 1 << QUERY_REACH,
    ON_COSTS = 1 << QUERY_COSTS,
    ON_FIELD = 1 << QUERY_FIELD,
    ON_FIND_ANY = 1 << QUERY_FIND_ANY,
    ON_REACHABLE = 1 << QUERY_REACHABLE,
    ON_FINDS = ON_FIND | ON_FIND_ANY,
    ON_ROUTES = ON_FINDS | ON_FLEE,
    ON_PAIRS = ON_LINE | ON_REACHABLE, // about two positions
    ON_ALL = (1 << QUERY_KIND_COUNT) - 1,
};

enum shape { SHAPE_CORNERS, SHAPE_TILES, SHAPE_SMOOTH, SHAPE_COUNT };
enum direct { DIRECT_CHEAPEST, DIRECT_ALWAYS, DIRECT_NEVER, DIRECT_COUNT };

// Every field of a query but its profile. The members of `struct query`, the wire codec, the checks
// of each field alone, libwend's conversion and the flags of `wend find` all follow from this.
//
//     ROW(name, type, the kinds that take it, the kinds that need it, its flag)
//
// The name is the same on the wire, in `struct query` and in the public `struct wend_query`. A
// NUMBER is from 0 to its limit. So is an OPTIONAL_NUMBER, whose 0 is not the same as none: the
// public struct has a `has_NAME` for it. A LIST gives what the public struct's entries are, that
// struct's member that counts them, and the most entries. A FLAG gives its section of the help, its
// name, its value's name and its help.
// clang-format off
#define QUERY_TABLE(ROW)                                                                           \
    ROW(from, POINT, ON_ROUTES | ON_PAIRS | ON_REACH, ON_ROUTES | ON_PAIRS | ON_REACH, NO_FLAG)    \
    ROW(to, POINT, ON_FIND | ON_PAIRS, ON_PAIRS, NO_FLAG)                                          \
    ROW(explosives, SWITCH, ON_ALL, 0,                                                             \
        FLAG(UNIT, "--explosives", NULL, "breakable obstacles don't block"))                       \
    ROW(break_cost, NUMBER(MAX_EXTRA_COST), ON_ALL, 0,                                             \
        FLAG(UNIT, "--break-cost", "N", "with --explosives: a breakable tile costs N more"))       \
    ROW(team, OPTIONAL_NUMBER(TEAM_COUNT - 1), ON_ALL, 0,                                          \
        FLAG(UNIT, "--team", "N", "see only the objects that exist for this team"))                \
    ROW(avoid, LIST(RECT, avoid_count, MAX_QUERY_PLACES), ON_ALL, 0,                               \
        FLAG(UNIT, "--avoid", "X,Y[,W,H]", "treat as blocked; may be repeated"))                   \
    ROW(sources, LIST(POINT, source_count, MAX_QUERY_PLACES), ON_COSTS, ON_COSTS,                  \
        FLAG(OTHER, "--source", "X,Y", "for --costs; may be repeated"))                            \
    ROW(targets, LIST(TARGET, target_count, MAX_TARGETS),                                          \
        ON_FINDS | ON_COSTS | ON_FIELD, ON_FIND_ANY | ON_COSTS | ON_FIELD,                         \
        FLAG(GOAL, "--target", "X,Y[,W,H]",                                                        \
             "in place of TO: go to the cheapest of these; may be repeated"))                      \
    ROW(range, OPTIONAL_NUMBER(MAX_RANGE), ON_ROUTES | ON_FIELD, ON_FLEE,                          \
        FLAG(GOAL, "--range", "N", "stop within N tiles of a target"))                             \
    ROW(sight, SWITCH, ON_FINDS, 0,                                                                \
        FLAG(GOAL, "--sight", NULL, "with --range: only where it can be seen"))                    \
    ROW(next_to, SWITCH, ON_FINDS, 0,                                                              \
        FLAG(GOAL, "--next-to", NULL, "stop beside a target"))                                     \
    ROW(nearest, SWITCH, ON_FINDS, 0,                                                              \
        FLAG(GOAL, "--nearest", NULL, "if it can't be reached, go as near as can be"))             \
    ROW(unstick, SWITCH, ON_ROUTES, 0,                                                             \
        FLAG(GOAL, "--unstick", NULL, "if FROM is blocked, start close by"))                       \
    ROW(strict_unstick, SWITCH, ON_ROUTES, 0,                                                      \
        FLAG(GOAL, "--strict-unstick", NULL, "likewise, across only what lies on top of the unit"))\
    ROW(shape, CHOICE(shape, SHAPE_NAMES), ON_ROUTES, 0,                                           \
        FLAG(ROUTE, "--shape", "SHAPE", "corners (the default), tiles or smooth"))                 \
    ROW(direct, CHOICE(direct, DIRECT_NAMES), ON_ROUTES, 0,                                        \
        FLAG(ROUTE, "--direct", "WHEN",                                                            \
             "take a clear straight line: cheapest (the default), always or never"))               \
    ROW(max_steps, OPTIONAL_NUMBER(UINT32_MAX), ON_ROUTES, 0,                                      \
        FLAG(ROUTE, "--max-steps", "N", "a longer route is too far"))                              \
    ROW(seek, SWITCH, ON_ROUTES, 0,                                                                \
        FLAG(ROUTE, "--seek", NULL, "with --max-steps: go that far toward the goal"))              \
    ROW(stop_at, LIST(RECT, stop_at_count, MAX_QUERY_PLACES), ON_ROUTES, 0,                        \
        FLAG(ROUTE, "--stop-at", "X,Y[,W,H]", "end on entering it; may be repeated"))              \
    ROW(drop_last, SWITCH, ON_ROUTES, 0,                                                           \
        FLAG(ROUTE, "--drop-last", NULL, "leave out the last step"))                               \
    ROW(threats, LIST(POINT, threat_count, MAX_QUERY_PLACES), ON_FLEE, ON_FLEE,                    \
        FLAG(OTHER, "--flee", "X,Y", "get farther than --range from this threat; may be repeated"))\
    ROW(max_cost, COST, ON_REACH, ON_REACH,                                                        \
        FLAG(OTHER, "--reach", "COST", "every position that costs no more from FROM"))             \
    ROW(rect, RECT, ON_FIELD, 0,                                                                   \
        FLAG(OTHER, "--rect", "X,Y,W,H", "the part of the map that --field covers"))               \
    ROW(with_costs, SWITCH, ON_FIELD, 0,                                                           \
        FLAG(OTHER, "--with-costs", NULL, "with --field: give the cost from each position too"))   \
    ROW(with_work, SWITCH, ON_ALL, 0,                                                              \
        FLAG(OUTPUT, "--with-work", NULL, "say how much work the search took"))
// clang-format on

#define C_TYPE_OF_SWITCH bool
#define C_TYPE_OF_NUMBER(limit) int64_t
#define C_TYPE_OF_OPTIONAL_NUMBER(limit) int64_t
#define C_TYPE_OF_COST uint64_t
#define C_TYPE_OF_CHOICE(tag, words) enum tag
#define C_TYPE_OF_POINT struct point
#define C_TYPE_OF_RECT struct rect
#define C_TYPE_OF_LIST(item, count, limit) struct places

// All zero is every default. The solver checks ranges, bounds and combinations.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the table is in the order of the help
struct query {
    enum query_kind kind;
    const struct profile *profile; // NULL means the built-in walker
    struct quota *layer_quota;     // pays for the layers that it has to build; may be NULL
    int64_t max_table_work;        // that each of its searches does on indexes; 0 for no limit

    // For each row: its value, such as `range`, and whether it was given, such as `has_range`.
#define AS_VALUE(name, type, ...) C_TYPE_OF_##type name;
#define AS_GIVEN(name, ...) bool has_##name;
    QUERY_TABLE(AS_VALUE)
    QUERY_TABLE(AS_GIVEN)
#undef AS_VALUE
#undef AS_GIVEN
};

// Of a query that has been checked.
static inline team_set query_team(const struct query *query) {
    return query->has_team ? TEAM_BIT(query->team) : NO_TEAM;
}

enum outcome { OUTCOME_OK, OUTCOME_PARTIAL, OUTCOME_NO_PATH, OUTCOME_ERROR };

enum reason {
    REASON_NONE,
    REASON_NEAREST,
    REASON_SEEK,
    REASON_STOPPED,
    REASON_BLOCKED_START,
    REASON_BLOCKED_GOAL,
    REASON_UNREACHABLE,
    REASON_TOO_FAR,
    REASON_COUNT
};

enum stage { STAGE_REGION, STAGE_DIRECT, STAGE_SEARCH, STAGE_COUNT };

// As on the wire. REASON_NONE has the empty name.
static const char *const SHAPE_NAMES[SHAPE_COUNT] = {"corners", "tiles", "smooth"};
static const char *const DIRECT_NAMES[DIRECT_COUNT] = {"cheapest", "always", "never"};
static const char *const STAGE_NAMES[STAGE_COUNT] = {"region", "direct", "search"};
static const char *const REASON_NAMES[REASON_COUNT] = {
    "", "nearest", "seek", "stopped", "blocked_start", "blocked_goal", "unreachable", "too_far"};

#define NO_ROUTE UINT64_MAX
enum { FIELD_TARGET = 8, FIELD_LINK = 9, FIELD_NO_ROUTE = 255 }; // beside the directions 0 to 7
#define FIELD_NO_COST UINT32_MAX
#define FIELD_COST_TOO_LARGE (UINT32_MAX - 1) // stands for this much or more

struct reached {
    struct point at;
    uint64_t cost;
};

struct taken_link {
    size_t index; // in `path`, of the point that it leads from; or in `directions`
    uint64_t id;
};

// Only routes are ever partial or no_path. A reach from a blocked position has no tiles.
struct answer {
    enum outcome outcome;
    struct problem problem; // if the outcome is an error
    uint64_t work;          // that the search took, in units of about one tile of plain search

    // The routes: find, find_any and flee.
    enum reason reason;
    enum stage stage;
    struct points path;
    uint64_t cost;
    struct points obstacles; // with explosives
    int32_t target;          // its index in `targets`, or -1
    bool moved;              // by `unstick`

    struct {
        ARRAY_OF(struct taken_link);
    } links; // of a route or a field, by ascending index

    bool clear;     // line
    bool reachable; // reachable

    struct {
        ARRAY_OF(struct reached);
    } reached; // reach, cheapest first

    struct {
        ARRAY_OF(uint64_t);
    } costs; // costs, a row a source; NO_ROUTE where there is none

    struct {
        ARRAY_OF(uint8_t);
    } directions; // field, row by row
    struct {
        ARRAY_OF(uint32_t);
    } field_costs;    // likewise, if the query is `with_costs`
    struct rect rect; // what those cover
};
