// Questions about a flag map, and their answers. docs/tile-flags.md gives the meaning of each
// field.
#pragma once

#include "common/base/field_spec.h"
#include "common/flags/flag_map.h"

enum flag_query_kind {
    FLAG_QUERY_FIND,
    FLAG_QUERY_NAIVE,
    FLAG_QUERY_STEP,
    FLAG_QUERY_REACHED,
    FLAG_QUERY_SIGHT,
    FLAG_QUERY_WALK_LINE,
    FLAG_QUERY_SIGHT_TILES,
    FLAG_QUERY_WALK_TILES,
    FLAG_QUERY_CAN_OPERATE,
    FLAG_QUERY_IN_RANGE,
    FLAG_QUERY_DISTANCE,
    FLAG_QUERY_FLAGS_AT,
    FLAG_QUERY_FLAGGED,
    FLAG_QUERY_KIND_COUNT
};

enum collision {
    COLLISION_NORMAL,
    COLLISION_BLOCKED,
    COLLISION_INDOORS,
    COLLISION_OUTDOORS,
    COLLISION_LINE_OF_SIGHT,
    COLLISION_COUNT
};

enum flag_target { TARGET_ITEM, TARGET_CREATURE, TARGET_LOC, FLAG_TARGET_COUNT };

enum { DEFAULT_WAYPOINTS = 25, MAX_WAYPOINTS = 255 };

// Each kind reads the members of its set of fields.
struct flag_query {
    enum flag_query_kind kind;
    int32_t level, dest_level;
    struct rect src, dest; // a mover's `size` is its width
    struct point offset;   // of a step
    int32_t angle, shape, block_access;
    int32_t collision; // an enum collision
    int32_t target;    // an enum flag_target
    int32_t max_waypoints, range;
    uint32_t extra; // or the `mask` of `flagged`
    bool move_near, symmetric, stop_at_void;
    uint64_t seed;
};

// Their names are those of the ops.
extern const struct field_set FLAG_QUERY_FIELDS[FLAG_QUERY_KIND_COUNT];

// `op` is one of those names.
enum flag_query_kind flag_query_kind_named(const char *op);

extern const char *const COLLISION_NAMES[COLLISION_COUNT];

// With every default.
static inline struct flag_query flag_query_of(enum flag_query_kind kind) {
    return (struct flag_query){.kind = kind,
                               .src = {0, 0, 1, 1},
                               .dest = {0, 0, 1, 1},
                               .shape = SHAPE_BARE_TILE,
                               .max_waypoints = DEFAULT_WAYPOINTS,
                               .move_near = true};
}

static inline bool flag_query_check(const struct flag_query *query, struct problem *problem) {
    return field_set_check(&FLAG_QUERY_FIELDS[query->kind], query, problem);
}

static inline struct point anchor_of(struct rect rect) {
    return (struct point){rect.x, rect.y};
}

enum route_outcome { ROUTE_ARRIVED, ROUTE_NEAR, ROUTE_NONE, ROUTE_OUTCOME_COUNT };

extern const char *const ROUTE_OUTCOME_NAMES[ROUTE_OUTCOME_COUNT];

struct flag_route {
    enum route_outcome outcome;
    bool cut; // by max_waypoints
    size_t count;
    struct point waypoints[MAX_WAYPOINTS];
};
