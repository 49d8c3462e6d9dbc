// Questions about a grid world and their answers, in map coordinates. docs/queries.md gives the
// meaning of each field.
#pragma once

#include "common/grid/geometry.h"
#include "common/grid/profile.h"

// Raised by a release that changes any route: `routes` in the reply to `hello`.
enum { ROUTES_REVISION = 1 };

enum {
    MAX_QUERY_PLACES = 1024, // entries in any one list of a query
    MAX_RANGE = 16384,
    MAX_SIGHT_RANGE = 255,
    MAX_UNSTICK_STEPS = 16,
    MAX_AVOID_TILES = 1 << 24,  // in all of its rectangles together
    MAX_ROUTE_POINTS = 1 << 20, // in `path`, and in `obstacles`
    MAX_REACH_TILES = 1 << 18,
    MAX_COST_PAIRS = 1 << 16, // sources times targets
    MAX_FIELD_TILES = 1 << 22,
};

enum query_kind { QUERY_FIND, QUERY_FLEE, QUERY_LINE, QUERY_REACH, QUERY_COSTS, QUERY_FIELD };
enum shape { SHAPE_CORNERS, SHAPE_TILES, SHAPE_SMOOTH, SHAPE_COUNT };
enum direct { DIRECT_CHEAPEST, DIRECT_ALWAYS, DIRECT_NEVER, DIRECT_COUNT };

// A list that the query borrows. A lone tile or position is a rectangle of 1x1.
struct places {
    const struct rect *items; // NULL if the field was left out
    size_t count;
};

// All zero is every default. The solver checks ranges, bounds and combinations.
struct query {
    enum query_kind kind;
    bool explosives;
    const struct profile *profile; // NULL means the built-in walker
    struct places avoid;           // every kind
    struct quota *layer_quota; // pays for the regions of a profile that has no index; may be NULL

    struct point from;     // find, flee, line, reach
    struct point to;       // find, line
    struct places targets; // find, costs, field
    struct places sources; // costs
    struct places threats; // flee
    int64_t range;         // find, flee, field
    uint64_t max_cost;     // reach
    struct rect rect;      // field
    bool has_to, has_range, has_rect, has_max_steps;
    bool next_to, sight, nearest; // find

    // find and flee
    bool unstick, seek, drop_last;
    enum shape shape;
    enum direct direct;
    int64_t max_steps;
    struct places stop_at;
};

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
enum { FIELD_TARGET = 8, FIELD_NO_ROUTE = 255 }; // beside the directions 0 to 7

struct reached {
    struct point at;
    uint64_t cost;
};

// Only find and flee are ever partial or no_path. A reach from a blocked position has no tiles.
struct answer {
    enum outcome outcome;
    struct problem problem; // if the outcome is an error
    uint64_t expanded;      // positions that the search took from its queue

    // find and flee
    enum reason reason;
    enum stage stage;
    struct points path;
    uint64_t cost;
    struct points obstacles; // with explosives
    int32_t target;          // its index in `targets`, or -1
    bool moved;              // by `unstick`

    bool clear; // line

    struct {
        ARRAY_OF(struct reached);
    } reached; // reach, cheapest first

    struct {
        ARRAY_OF(uint64_t);
    } costs; // costs, a row a source; NO_ROUTE where there is none

    struct {
        ARRAY_OF(uint8_t);
    } directions;     // field, row by row
    struct rect rect; // what `directions` covers
};
