#include "common/flags/query.h"

#include <assert.h>
#include <string.h>

const char *const COLLISION_NAMES[COLLISION_COUNT] = {"normal", "blocked", "indoors", "outdoors",
                                                      "line_of_sight"};
const char *const ROUTE_OUTCOME_NAMES[ROUTE_OUTCOME_COUNT] = {"arrived", "near", "none"};
static const char *const TARGET_NAMES[FLAG_TARGET_COUNT] = {"item", "creature", "loc"};

// clang-format off
enum {
    LEVEL, X, Z, SIZE, DX, DZ, MASK,
    SRC_X, SRC_Z, SRC_SIZE, SRC_WIDTH, SRC_LENGTH,
    DEST_X, DEST_Z, DEST_LEVEL, DEST_WIDTH, DEST_LENGTH, ANGLE, SHAPE, BLOCK_ACCESS, TARGET,
    EXTRA, COLLISION, MOVE_NEAR, WAYPOINTS, SYMMETRIC, STOP_AT_VOID, RANGE, SEED,
};
// clang-format on

#define AT(member) .offset = offsetof(struct flag_query, member)
#define COORDINATE .most = (FLAG_MAP_SIDE - 1)
#define EXTENT .least = 1, .most = MAX_FLAG_SIZE

static const struct field_spec FIELDS[] = {
    [LEVEL] = {"level", AT(level), .most = FLAG_LEVELS - 1},
    [X] = {"x", AT(src.x), COORDINATE},
    [Z] = {"z", AT(src.y), COORDINATE},
    [SIZE] = {"size", AT(src.width), EXTENT},
    [DX] = {"dx", AT(offset.x), .least = INT32_MIN, .most = INT32_MAX},
    [DZ] = {"dz", AT(offset.y), .least = INT32_MIN, .most = INT32_MAX},
    [MASK] = {"mask", AT(extra), TYPE_UINT32},
    [SRC_X] = {"src_x", AT(src.x), COORDINATE},
    [SRC_Z] = {"src_z", AT(src.y), COORDINATE},
    [SRC_SIZE] = {"src_size", AT(src.width), EXTENT},
    [SRC_WIDTH] = {"src_width", AT(src.width), EXTENT},
    [SRC_LENGTH] = {"src_length", AT(src.height), EXTENT},
    [DEST_X] = {"dest_x", AT(dest.x), COORDINATE},
    [DEST_Z] = {"dest_z", AT(dest.y), COORDINATE},
    [DEST_LEVEL] = {"dest_level", AT(dest_level), .most = FLAG_LEVELS - 1},
    [DEST_WIDTH] = {"dest_width", AT(dest.width), EXTENT},
    [DEST_LENGTH] = {"dest_length", AT(dest.height), EXTENT},
    [ANGLE] = {"angle", AT(angle), .most = 3},
    [SHAPE] = {"shape", AT(shape), .least = SHAPE_CREATURE, .most = SHAPE_GROUND_DECOR},
    [BLOCK_ACCESS] = {"block_access", AT(block_access), .most = 15},
    [TARGET] = {"target", AT(target), TYPE_CHOICE, .most = FLAG_TARGET_COUNT - 1,
                .names = TARGET_NAMES},
    [EXTRA] = {"extra", AT(extra), TYPE_UINT32},
    [COLLISION] = {"collision", AT(collision), TYPE_CHOICE, .most = COLLISION_COUNT - 1,
                   .names = COLLISION_NAMES},
    [MOVE_NEAR] = {"move_near", AT(move_near), TYPE_BOOL},
    [WAYPOINTS] = {"max_waypoints", AT(max_waypoints), .most = MAX_WAYPOINTS},
    [SYMMETRIC] = {"symmetric", AT(symmetric), TYPE_BOOL},
    [STOP_AT_VOID] = {"stop_at_void", AT(stop_at_void), TYPE_BOOL},
    [RANGE] = {"range", AT(range), .most = INT32_MAX},
    [SEED] = {"seed", AT(seed), TYPE_UINT64},
};

enum {
    TILE = 1 << LEVEL | 1 << X | 1 << Z,
    ENDS = 1 << LEVEL | 1 << SRC_X | 1 << SRC_Z | 1 << DEST_X | 1 << DEST_Z | 1 << DEST_WIDTH |
           1 << DEST_LENGTH,
    REACH = ENDS | 1 << SRC_SIZE | 1 << ANGLE | 1 << SHAPE | 1 << BLOCK_ACCESS,
    RECTS = ENDS | 1 << SRC_WIDTH | 1 << SRC_LENGTH,
    LINE_OPTIONS = 1 << SYMMETRIC | 1 << STOP_AT_VOID,
    LINE = RECTS | 1 << EXTRA | LINE_OPTIONS,
    MOVEMENT = 1 << EXTRA | 1 << COLLISION,
    INTERACTION = 1 << TARGET | 1 << DEST_LEVEL,
    NEEDED = 1 << X | 1 << Z | 1 << SRC_X | 1 << SRC_Z | 1 << DEST_X | 1 << DEST_Z | 1 << MASK |
             1 << TARGET | 1 << RANGE,
};

#define KIND(op, rows)                                                                             \
    { op, FIELDS, .takes = (rows), .needs = (rows)&NEEDED }

const struct field_set FLAG_QUERY_FIELDS[FLAG_QUERY_KIND_COUNT] = {
    [FLAG_QUERY_FLAGS_AT] = KIND("tile.flags_at", TILE),
    [FLAG_QUERY_FLAGGED] = KIND("tile.flagged", TILE | 1 << MASK),
    [FLAG_QUERY_STEP] = KIND("tile.step", TILE | 1 << SIZE | 1 << DX | 1 << DZ | MOVEMENT),
    [FLAG_QUERY_REACHED] = KIND("tile.reached", REACH),
    [FLAG_QUERY_FIND] = KIND("tile.find", REACH | 1 << COLLISION | 1 << MOVE_NEAR | 1 << WAYPOINTS),
    [FLAG_QUERY_NAIVE] = KIND("tile.naive", RECTS | MOVEMENT | 1 << SEED),
    [FLAG_QUERY_SIGHT] = KIND("tile.sight", LINE),
    [FLAG_QUERY_WALK_LINE] = KIND("tile.walk_line", LINE),
    [FLAG_QUERY_SIGHT_TILES] = KIND("tile.sight_tiles", LINE),
    [FLAG_QUERY_WALK_TILES] = KIND("tile.walk_tiles", LINE),
    [FLAG_QUERY_CAN_OPERATE] = KIND("tile.can_operate", REACH | INTERACTION),
    [FLAG_QUERY_IN_RANGE] =
        KIND("tile.in_range", ENDS | 1 << SRC_SIZE | INTERACTION | 1 << RANGE | LINE_OPTIONS),
    [FLAG_QUERY_DISTANCE] = KIND("tile.distance", RECTS),
};

enum flag_query_kind flag_query_kind_named(const char *op) {
    enum flag_query_kind kind = 0;
    while (strcmp(FLAG_QUERY_FIELDS[kind].name, op) != 0) {
        kind++;
        assert(kind < FLAG_QUERY_KIND_COUNT);
    }
    return kind;
}
