// Whether a mover can interact with a target from where it stands.
#include "common/flags/rules.h"

enum { ALL_SIDES = FLAG_N | FLAG_E | FLAG_S | FLAG_W };

// The side of the target that the mover is on, as the wall that the target would have there; or 0.
static uint32_t side_of(struct rect mover, struct rect target) {
    struct point gap = rect_gap(mover, target);
    if (gap.x + gap.y != 1)
        return 0;
    if (gap.x)
        return mover.x < target.x ? FLAG_W : FLAG_E;
    return mover.y < target.y ? FLAG_S : FLAG_N;
}

static uint32_t forbidden_sides(const struct flag_query *query) {
    uint32_t bits = (uint32_t)query->block_access;
    uint32_t sides = (bits & 1 ? FLAG_N : 0) | (bits & 2 ? FLAG_E : 0) | (bits & 4 ? FLAG_S : 0) |
                     (bits & 8 ? FLAG_W : 0);
    return walls_turned(sides, 2 * query->angle);
}

static bool is_beside_rectangle(const struct flag_map *map, const struct flag_query *query,
                                struct rect mover) {
    struct rect target = flag_turned_target(query);
    uint32_t side = side_of(mover, target) & ~forbidden_sides(query);
    if (!side)
        return false;
    if (mover.width == 1)
        return !flag_map_has(map, query->level, anchor_of(mover), walls_turned(side, 4));

    // A larger mover needs one gap in the target's own wall, along the edge that they share.
    mover.x += (side == FLAG_W) - (side == FLAG_E);
    mover.y += (side == FLAG_S) - (side == FLAG_N);
    struct rect edge = rect_overlap(mover, target);
    for (int32_t z = edge.y; z < edge.y + edge.height; z++)
        for (int32_t x = edge.x; x < edge.x + edge.width; x++)
            if (!flag_map_has(map, query->level, (struct point){x, z}, side))
                return true;
    return false;
}

// The sides that a wall or its decoration is reached from, at angle 0.
struct wall_sides {
    uint8_t always;
    uint8_t unwalled;   // unless the mover's anchor has a wall toward the target
    uint8_t open_floor; // unless it has that wall, or is solid
};

static const struct wall_sides WALL_SIDES[SHAPE_DIAGONAL_WALL + 1] = {
    [SHAPE_WALL] = {.always = FLAG_W, .open_floor = FLAG_N | FLAG_S},
    [SHAPE_L_WALL] = {.always = FLAG_W | FLAG_N, .open_floor = FLAG_E | FLAG_S},
    [SHAPE_DIAGONAL_DECOR] = {.unwalled = FLAG_E | FLAG_S},
    [SHAPE_DIAGONAL_DECOR_BEHIND] = {.unwalled = FLAG_W | FLAG_N},
    [SHAPE_DIAGONAL_DECOR_BOTH] = {.unwalled = ALL_SIDES},
    [SHAPE_DIAGONAL_WALL] = {.unwalled = ALL_SIDES},
};

static bool is_beside_wall(const struct flag_map *map, const struct flag_query *query,
                           struct rect mover) {
    struct wall_sides sides = WALL_SIDES[query->shape];
    if (query->shape == SHAPE_DIAGONAL_WALL && mover.width > 1)
        sides = (struct wall_sides){.open_floor = ALL_SIDES};
    uint32_t side = side_of(mover, rect_of_point(anchor_of(query->dest)));
    uint32_t unturned = walls_turned(side, 8 - 2 * query->angle);
    if (!(unturned & (sides.unwalled | sides.open_floor)))
        return unturned & sides.always;
    uint32_t in_the_way = walls_turned(side, 4) | (unturned & sides.open_floor ? FLAG_SOLID : 0);
    return !flag_map_has(map, query->level, anchor_of(mover), in_the_way);
}

static bool is_wall(int32_t shape) {
    return shape >= SHAPE_WALL && shape <= SHAPE_DIAGONAL_WALL;
}

static bool is_rectangle(int32_t shape) {
    return shape == SHAPE_CREATURE || shape == SHAPE_SCENERY || shape == SHAPE_DIAGONAL_SCENERY ||
           shape == SHAPE_GROUND_DECOR;
}

bool flag_reached(const struct flag_map *map, const struct flag_query *query, struct point from) {
    struct rect mover = {from.x, from.y, query->src.width, query->src.width};
    if (is_wall(query->shape))
        return rect_contains(mover, anchor_of(query->dest)) || is_beside_wall(map, query, mover);
    if (!is_rectangle(query->shape))
        return point_equal(from, anchor_of(query->dest));
    if (flag_distance(mover, flag_turned_target(query)) == 0)
        return query->shape != SHAPE_CREATURE;
    return is_beside_rectangle(map, query, mover);
}

struct rect flag_reach_bounds(const struct flag_query *query) {
    struct rect target = rect_of_point(anchor_of(query->dest));
    if (is_rectangle(query->shape))
        target = flag_turned_target(query);
    else if (!is_wall(query->shape))
        return target;
    int32_t size = query->src.width;
    return (struct rect){target.x - size, target.y - size, target.width + size + 1,
                         target.height + size + 1};
}

bool flag_can_operate(const struct flag_map *map, const struct flag_query *query) {
    if (query->dest_level != query->level)
        return false;
    struct flag_query reach = *query;
    if (query->target != TARGET_LOC) {
        // An item on a table is taken from beside it, and one on the ground by standing on it.
        bool beside = query->target == TARGET_CREATURE ||
                      flag_is_flagged(map, query->level, anchor_of(query->dest), FLAG_SOLID);
        reach.shape = beside ? SHAPE_CREATURE : SHAPE_BARE_TILE;
        reach.angle = reach.block_access = 0;
    }
    return flag_reached(map, &reach, anchor_of(query->src));
}
