#include "common/flags/rules.h"

#include <assert.h>

#include "common/base/random.h"
#include "common/flags/step.h"

// ---- Single steps, and the chaser that has no search --------------------------------------------

static bool all_pass(const struct flag_map *map, const struct flag_query *query, struct point from,
                     const struct entered *part) {
    uint32_t mask = walls_in_the_way(part->contact, part->outward) | FLAG_SOLID | query->extra;
    for (int32_t z = 0; z < part->tiles.height; z++)
        for (int32_t x = 0; x < part->tiles.width; x++) {
            struct point tile = {from.x + part->tiles.x + x, from.y + part->tiles.y + z};
            const struct zone *zone = flag_map_zone(map, query->level, tile);
            if (zone_blocked(zone, mask, query->collision) & bitboard_of_tile(tile))
                return false;
        }
    return true;
}

bool flag_can_step(const struct flag_map *map, const struct flag_query *query, struct point from,
                   struct point step) {
    if (!rect_contains((struct rect){-1, -1, 3, 3}, step) || (!step.x && !step.y))
        return false;
    struct entered parts[STEP_PARTS];
    step_parts(step, query->src.width, parts);
    for (int i = 0; i < STEP_PARTS; i++)
        if (!all_pass(map, query, from, &parts[i]))
            return false;
    return true;
}

// Where the mover would touch a target of one tile, as an offset from that tile. The diagonals
// through the target divide the plane into the four sides that it may come from.
static struct point approach_offset(struct rect mover, struct rect target) {
    int32_t w = mover.width, h = mover.height;
    int32_t u = mover.x - target.x, v = mover.y - target.y;
    int32_t p = u + v, q = u - v;
    if (q < 0 && p <= -w)
        return (struct point){-w, p < -w && q > -w ? -(w + q) : 0};
    if (p > -w && q <= w - h)
        return (struct point){q < -1 && p < 1 ? MAX(p - 1, 1 - w) : 0, 1};
    if (q > w - h && p > 1 - h)
        return (struct point){1, q <= 1 ? 1 - q : MIN(p - 1, 0)};
    return (struct point){p <= -h && q < h ? MAX(q - h, 1 - h) : 0, -h};
}

// Moves toward the target's anchor until it is in line with it, or stuck.
static struct point slide(const struct flag_map *map, const struct flag_query *query,
                          struct point at) {
    while (at.x != query->dest.x && at.y != query->dest.y) {
        int dx = sign_of(query->dest.x - at.x), dz = sign_of(query->dest.y - at.y);
        const struct point steps[] = {{dx, dz}, {dx, 0}, {0, dz}};
        size_t i = 0;
        while (!flag_can_step(map, query, at, steps[i]))
            if (++i == COUNT_OF(steps))
                return at;
        at = (struct point){at.x + steps[i].x, at.y + steps[i].y};
    }
    return at;
}

struct point flag_naive(const struct flag_map *map, const struct flag_query *query) {
    struct rect mover = query->src, target = query->dest;
    if (flag_distance(mover, target) == 0) {
        uint64_t seed = query->seed;
        return point_along(anchor_of(mover), 2 * random_between(&seed, 0, 3), 1);
    }
    struct point offset = approach_offset(mover, target);
    mover.x = target.x + offset.x;
    mover.y = target.y + offset.y;
    struct point gap = rect_gap(mover, target);
    bool overlaps = gap.x == 0 && gap.y == 0, corner_to_corner = gap.x == 1 && gap.y == 1;
    return overlaps || corner_to_corner ? anchor_of(mover) : slide(map, query, anchor_of(mover));
}

// ---- Whether a mover can interact with a target from where it stands ----------------------------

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

// ---- Lines of sight and of walk -----------------------------------------------------------------

enum { TILE_UNITS = 1 << 16 }; // of the minor coordinate

// A digital differential analyser in 16.16 fixed point. Unlike the usual one it is 4-connected: a
// change of the minor coordinate is a move of its own, so that the wall it crosses can be tested.
struct line_walk {
    struct point at, end;
    struct point major, minor; // a move along each axis
    int32_t fraction;          // how far into its tile the line is, the way that `minor` leads
    int32_t slope;             // what a major move adds to that
};

static struct point closest_tile(struct rect rect, struct rect to) {
    return (struct point){CLAMP(to.x, rect.x, rect.x + rect.width - 1),
                          CLAMP(to.y, rect.y, rect.y + rect.height - 1)};
}

static struct line_walk walk_between(struct rect from, struct rect to) {
    struct point start = closest_tile(from, to), end = closest_tile(to, from);
    int32_t dx = end.x - start.x, dz = end.y - start.y;
    struct point along_x = {sign_of(dx), 0}, along_z = {0, sign_of(dz)};
    bool x_leads = abs(dx) > abs(dz);
    int32_t longer = MAX(abs(dx), abs(dz)), shorter = MIN(abs(dx), abs(dz));
    return (struct line_walk){.at = start,
                              .end = end,
                              .major = x_leads ? along_x : along_z,
                              .minor = x_leads ? along_z : along_x,
                              .fraction = TILE_UNITS / 2,
                              .slope = longer ? shorter * TILE_UNITS / longer : 0};
}

// Enters the next tile, and returns the move that did so.
static struct point walk_advance(struct line_walk *walk) {
    bool crossed = walk->fraction >= TILE_UNITS;
    struct point move = crossed ? walk->minor : walk->major;
    walk->fraction += crossed ? -TILE_UNITS : walk->slope;
    walk->at = (struct point){walk->at.x + move.x, walk->at.y + move.y};
    return move;
}

static bool stops_line(const struct flag_map *map, const struct flag_query *query,
                       struct point tile, uint32_t mask) {
    const struct zone *zone = flag_map_zone(map, query->level, tile);
    if (zone == &VOID_ZONE)
        return query->stop_at_void;
    return zone_having(zone, mask) & bitboard_of_tile(tile);
}

static bool is_clear_one_way(const struct flag_map *map, const struct flag_query *query,
                             struct line_walk walk) {
    bool sight = query->kind != FLAG_QUERY_WALK_LINE && query->kind != FLAG_QUERY_WALK_TILES;
    bool ended = point_equal(walk.at, walk.end);
    if (stops_line(map, query, walk.at, sight && !ended ? FLAG_LOC | query->extra : 0))
        return false;
    uint32_t filling = (sight ? FLAG_LOC << SHOT_SHIFT : FLAG_SOLID) | query->extra;
    while (!ended) {
        uint32_t wall = walls_turned(wall_toward(walk_advance(&walk)), 4);
        uint32_t mask = filling | (sight ? wall << SHOT_SHIFT : wall);
        ended = point_equal(walk.at, walk.end);
        if (stops_line(map, query, walk.at, sight && ended ? mask & ~filling : mask))
            return false;
    }
    return true;
}

bool flag_line_is_clear(const struct flag_map *map, const struct flag_query *query) {
    return is_clear_one_way(map, query, walk_between(query->src, query->dest)) &&
           (!query->symmetric ||
            is_clear_one_way(map, query, walk_between(query->dest, query->src)));
}

size_t flag_line_length(const struct flag_query *query) {
    struct point gap = rect_gap(query->src, query->dest);
    return (size_t)gap.x + (size_t)gap.y;
}

void flag_line_tiles(const struct flag_query *query, struct point *tiles, size_t count) {
    assert(count <= flag_line_length(query));
    struct line_walk walk = walk_between(query->src, query->dest);
    for (size_t i = 0; i < count; i++) {
        walk_advance(&walk);
        tiles[i] = walk.at;
    }
}

bool flag_in_range(const struct flag_map *map, const struct flag_query *query) {
    struct flag_query sight = *query;
    sight.src.height = sight.src.width;
    sight.extra = FLAG_PLAYER;
    int32_t distance = flag_distance(sight.src, sight.dest);
    return query->dest_level == query->level && distance <= query->range &&
           (distance > 0 || query->target != TARGET_CREATURE) && flag_line_is_clear(map, &sight);
}
