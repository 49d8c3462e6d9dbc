#include "common/flags/edit.h"

#include <string.h>

enum {
    X,
    Z,
    LEVEL,
    ADD,
    SIZE,
    WIDTH,
    LENGTH,
    SHAPE,
    ANGLE,
    BLOCK_RANGE,
    BREAK_ROUTE,
    MASK,
    PLANES
};

#define AT(member) .offset = offsetof(struct flag_edit, member)

static const struct field_spec FIELDS[] = {
    [X] = {"x", AT(area.x), .most = FLAG_MAP_SIDE - 1},
    [Z] = {"z", AT(area.y), .most = FLAG_MAP_SIDE - 1},
    [LEVEL] = {"level", AT(level), .most = FLAG_LEVELS - 1},
    [ADD] = {"add", AT(add), TYPE_BOOL},
    [SIZE] = {"size", AT(area.width), .least = 1, .most = MAX_FLAG_SIZE},
    [WIDTH] = {"width", AT(area.width), .least = 1, .most = MAX_FLAG_SIZE},
    [LENGTH] = {"length", AT(area.height), .least = 1, .most = MAX_FLAG_SIZE},
    [SHAPE] = {"shape", AT(shape), .most = SHAPE_GROUND_DECOR},
    [ANGLE] = {"angle", AT(angle), .most = 3},
    [BLOCK_RANGE] = {"block_range", AT(block_range), TYPE_BOOL},
    [BREAK_ROUTE] = {"break_route", AT(break_route), TYPE_BOOL},
    [MASK] = {"mask", AT(mask), TYPE_UINT32},
    [PLANES] = {"planes", AT(planes), TYPE_BYTES, .most = sizeof(struct zone)},
};

enum {
    PLACE = 1 << X | 1 << Z | 1 << LEVEL,
    CHANGE = PLACE | 1 << ADD,
    OBSTACLE = CHANGE | 1 << BLOCK_RANGE | 1 << BREAK_ROUTE,
    NEEDED = 1 << X | 1 << Z | 1 << MASK,
};

#define KIND(name, rows)                                                                           \
    { name, FIELDS, .takes = (rows), .needs = (rows)&NEEDED }

const struct field_set FLAG_EDIT_FIELDS[FLAG_EDIT_KIND_COUNT] = {
    [FLAG_EDIT_FLOOR] = KIND("floor", CHANGE),
    [FLAG_EDIT_ROOF] = KIND("roof", CHANGE),
    [FLAG_EDIT_NPC] = KIND("npc", CHANGE | 1 << SIZE),
    [FLAG_EDIT_PLAYER] = KIND("player", CHANGE | 1 << SIZE),
    [FLAG_EDIT_LOC] = KIND("loc", OBSTACLE | 1 << WIDTH | 1 << LENGTH),
    [FLAG_EDIT_WALL] = KIND("wall", OBSTACLE | 1 << SHAPE | 1 << ANGLE),
    [FLAG_EDIT_FLAGS] = KIND("flags", CHANGE | 1 << MASK),
    [FLAG_EDIT_SET] = KIND("set", PLACE | 1 << MASK),
    [FLAG_EDIT_ZONE] = KIND("zone", CHANGE | 1 << PLANES),
};

// The version that is being built.
struct edit_batch {
    struct flag_map *map;
    size_t zones_left;
    struct problem *problem;
};

static bool store(struct edit_batch *batch, int32_t level, struct point tile,
                  const struct zone *zone) {
    if (batch->zones_left-- == 0)
        return FAIL(batch->problem, PROBLEM_TOO_LARGE,
                    "the edits of one request may touch %d zones beyond one each", MAX_EDIT_ZONES);
    return flag_map_store(batch->map, level, tile, zone, batch->problem);
}

// A write allocates its zone, even one that removes flags.
static struct zone zone_to_write(const struct edit_batch *batch, int32_t level, struct point tile) {
    const struct zone *zone = flag_map_zone(batch->map, level, tile);
    return *(zone == &VOID_ZONE ? &EMPTY_ZONE : zone);
}

// Takes the flags of `clear` from each tile of the area that is on the map, and gives it `set`.
static bool update_area(struct edit_batch *batch, int32_t level, struct rect area, uint32_t clear,
                        uint32_t set) {
    area = rect_overlap(area, (struct rect){0, 0, FLAG_MAP_SIDE, FLAG_MAP_SIDE});
    if (rect_is_empty(area))
        return true;
    for (int32_t z = area.y & -ZONE_SIDE; z < area.y + area.height; z += ZONE_SIDE)
        for (int32_t x = area.x & -ZONE_SIDE; x < area.x + area.width; x += ZONE_SIDE) {
            struct point corner = {x, z};
            struct zone zone = zone_to_write(batch, level, corner);
            uint64_t bitboard = bitboard_of_rect(area, corner);
            for (uint32_t flags = clear; flags; flags &= flags - 1)
                zone.planes[__builtin_ctz(flags)] &= ~bitboard;
            for (uint32_t flags = set; flags; flags &= flags - 1)
                zone.planes[__builtin_ctz(flags)] |= bitboard;
            if (!store(batch, level, corner, &zone))
                return false;
        }
    return true;
}

// Adds or removes flags on a rectangle that lies `offset` from the edit's anchor.
static bool change(struct edit_batch *batch, const struct flag_edit *edit, struct rect offset,
                   uint32_t flags) {
    struct rect area = {edit->area.x + offset.x, edit->area.y + offset.y, offset.width,
                        offset.height};
    return update_area(batch, edit->level, area, edit->add ? 0 : flags, edit->add ? flags : 0);
}

static uint32_t in_chosen_families(const struct flag_edit *edit, uint32_t obstacles) {
    return obstacles | (edit->block_range ? obstacles << SHOT_SHIFT : 0) |
           (edit->break_route ? obstacles << ROUTE_SHIFT : 0);
}

// A wall stands between two tiles, and marks them both.
static bool change_wall(struct edit_batch *batch, const struct flag_edit *edit) {
    static const uint8_t AT_ANGLE_0[] = {[SHAPE_WALL] = FLAG_W,
                                         [SHAPE_DIAGONAL_POST] = FLAG_NW,
                                         [SHAPE_L_WALL] = FLAG_W | FLAG_N,
                                         [SHAPE_SQUARE_POST] = FLAG_NW};
    if (edit->shape >= (int32_t)COUNT_OF(AT_ANGLE_0))
        return true;
    uint32_t walls = walls_turned(AT_ANGLE_0[edit->shape], 2 * edit->angle);
    for (int i = 0; i < DIRECTION_COUNT; i++) {
        uint32_t opposite = walls_turned(walls & wall_toward(STEPS[i]), 4);
        if (opposite &&
            !change(batch, edit, rect_of_point(STEPS[i]), in_chosen_families(edit, opposite)))
            return false;
    }
    return change(batch, edit, (struct rect){0, 0, 1, 1}, in_chosen_families(edit, walls));
}

static bool change_zone(struct edit_batch *batch, const struct flag_edit *edit) {
    struct point tile = {edit->area.x, edit->area.y};
    struct zone zone = zone_to_write(batch, edit->level, tile);
    if (edit->planes)
        memcpy(&zone, edit->planes, sizeof zone);
    return store(batch, edit->level, tile, edit->add ? &zone : &VOID_ZONE);
}

bool flag_edit_check(const struct flag_edit *edit, struct problem *problem) {
    return field_set_check(&FLAG_EDIT_FIELDS[edit->kind], edit, problem);
}

static bool apply(struct edit_batch *batch, const struct flag_edit *edit) {
    struct rect area = edit->area, tile = {0, 0, 1, 1}, square = {0, 0, area.width, area.width};
    switch (edit->kind) {
    case FLAG_EDIT_FLOOR:
        return change(batch, edit, tile, FLAG_FLOOR);
    case FLAG_EDIT_ROOF:
        return change(batch, edit, tile, FLAG_ROOF);
    case FLAG_EDIT_NPC:
        return change(batch, edit, square, FLAG_NPC);
    case FLAG_EDIT_PLAYER:
        return change(batch, edit, square, FLAG_PLAYER);
    case FLAG_EDIT_LOC:
        return change(batch, edit, (struct rect){0, 0, area.width, area.height},
                      in_chosen_families(edit, FLAG_LOC));
    case FLAG_EDIT_WALL:
        return change_wall(batch, edit);
    case FLAG_EDIT_FLAGS:
        return change(batch, edit, tile, edit->mask);
    case FLAG_EDIT_SET:
        return update_area(batch, edit->level, (struct rect){area.x, area.y, 1, 1}, UINT32_MAX,
                           edit->mask);
    default:
        return change_zone(batch, edit);
    }
}

bool flag_map_apply(struct flag_map *map, const struct flag_edit *edit, size_t *zones_left,
                    struct problem *problem) {
    struct edit_batch batch = {map, *zones_left, problem};
    bool is_applied = flag_edit_check(edit, problem) && apply(&batch, edit);
    *zones_left = batch.zones_left;
    return is_applied;
}

struct flag_map *flag_map_edit(const struct flag_map *map, const struct flag_edit *edits,
                               size_t count, struct problem *problem) {
    struct flag_map *next = flag_map_copy(map, problem);
    size_t zones_left = count + MAX_EDIT_ZONES;
    for (size_t i = 0; next && i < count; i++)
        if (!flag_map_apply(next, &edits[i], &zones_left, problem)) {
            problem_locate(problem, "edits[%zu]", i);
            flag_map_release(next);
            return NULL;
        }
    return next;
}

struct differences {
    const struct flag_map *base;
    struct flag_edits *edits;
};

static bool add_difference(void *context, int32_t level, struct point corner,
                           const struct zone *zone) {
    const struct differences *differences = context;
    bool is_new =
        !differences->base || flag_map_zone(differences->base, level, corner) == &VOID_ZONE;
    struct flag_edit edit = flag_edit_of(FLAG_EDIT_ZONE);
    edit.level = level;
    edit.area = rect_of_point(corner);
    edit.add = zone != &VOID_ZONE;
    if (edit.add && !(is_new && zone == &EMPTY_ZONE))
        edit.planes = zone;
    return ARRAY_PUSH(differences->edits, edit);
}

bool flag_map_differences(const struct flag_map *map, struct flag_edits *edits) {
    return flag_map_visit(map, map->base, add_difference, &(struct differences){map->base, edits});
}
