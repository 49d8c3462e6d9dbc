#include "tests/unit/flags/reference.h"

#include <string.h>

enum { NW = 0x1, N = 0x2, NE = 0x4, E = 0x8, SE = 0x10, S = 0x20, SW = 0x40, W = 0x80 };
enum { LOC = 0x100, SOLID = 0x240100, FLOOR = 0x200000, VOID = 0x7FFFFFFF };
#define ROOF 0x80000000U

// By [dz + 1][dx + 1]: the masks for a mover of size 1 or a corner, and those for an edge.
static const uint32_t GO[3][3] = {
    {0x24010E, 0x240102, 0x240183}, {0x240108, 0, 0x240180}, {0x240138, 0x240120, 0x2401E0}};
static const uint32_t EDGE[3][3] = {{0, 0x24018F, 0}, {0x24013E, 0, 0x2401E3}, {0, 0x2401F8, 0}};

static bool is_inside(const struct flag_reference *map, int x, int z) {
    return x >= map->corner.x && x < map->corner.x + REFERENCE_SIDE && z >= map->corner.y &&
           z < map->corner.y + REFERENCE_SIDE;
}

bool flag_reference_allocated(const struct flag_reference *map, int x, int z) {
    return is_inside(map, x, z) && map->allocated[(z - map->corner.y) / 8][(x - map->corner.x) / 8];
}

uint32_t flag_reference_word(const struct flag_reference *map, int x, int z) {
    return flag_reference_allocated(map, x, z) ? map->words[z - map->corner.y][x - map->corner.x]
                                               : VOID;
}

static void change(struct flag_reference *map, int x, int z, uint32_t mask, bool add) {
    if (!is_inside(map, x, z))
        return;
    x -= map->corner.x;
    z -= map->corner.y;
    map->allocated[z / 8][x / 8] = true;
    map->words[z][x] = add ? map->words[z][x] | mask : map->words[z][x] & ~mask;
}

static void change_all(struct flag_reference *map, const struct flag_edit *edit, int width,
                       int length, uint32_t mask) {
    for (int i = 0; i < width * length; i++)
        change(map, edit->area.x + i % width, edit->area.y + i / width, mask, edit->add);
}

static void change_wall(struct flag_reference *map, const struct flag_edit *edit,
                        uint32_t families) {
    static const uint32_t MARKS[4][4] = {
        {W, N, E, S}, {NW, NE, SE, SW}, {W | N, N | E, E | S, S | W}, {NW, NE, SE, SW}};
    static const struct {
        uint32_t mark, opposite;
        int dx, dz;
    } SIDES[] = {{W, E, -1, 0},    {E, W, 1, 0},    {S, N, 0, -1},   {N, S, 0, 1},
                 {SW, NE, -1, -1}, {SE, NW, 1, -1}, {NW, SE, -1, 1}, {NE, SW, 1, 1}};
    for (size_t i = 0; edit->shape < 4 && i < COUNT_OF(SIDES); i++)
        if (MARKS[edit->shape][edit->angle] & SIDES[i].mark) {
            change_all(map, edit, 1, 1, SIDES[i].mark * families);
            change(map, edit->area.x + SIDES[i].dx, edit->area.y + SIDES[i].dz,
                   SIDES[i].opposite * families, edit->add);
        }
}

static void free_zone(struct flag_reference *map, int x, int z) {
    for (int i = 0; i < 64; i++)
        change(map, x / 8 * 8 + i % 8, z / 8 * 8 + i / 8, UINT32_MAX, false);
    map->allocated[(z - map->corner.y) / 8][(x - map->corner.x) / 8] = false;
}

void flag_reference_edit(struct flag_reference *map, const struct flag_edit *edit) {
    uint32_t families = 1 + (edit->block_range << 9) + (edit->break_route << 22);
    int width = edit->area.width;
    const uint32_t masks[FLAG_EDIT_KIND_COUNT] = {
        FLOOR, ROOF, 0x80000, 0x100000, LOC * families, [FLAG_EDIT_FLAGS] = edit->mask};
    if (edit->kind == FLAG_EDIT_WALL) {
        change_wall(map, edit, families);
    } else if (edit->kind == FLAG_EDIT_SET) {
        change(map, edit->area.x, edit->area.y, UINT32_MAX, false);
        change(map, edit->area.x, edit->area.y, edit->mask, true);
    } else if (edit->kind == FLAG_EDIT_ZONE && !edit->add) {
        free_zone(map, edit->area.x, edit->area.y);
    } else if (edit->kind == FLAG_EDIT_NPC || edit->kind == FLAG_EDIT_PLAYER) {
        change_all(map, edit, width, width, masks[edit->kind]);
    } else if (edit->kind == FLAG_EDIT_LOC) {
        change_all(map, edit, width, edit->area.height, masks[edit->kind]);
    } else {
        change_all(map, edit, 1, 1, masks[edit->kind]);
    }
}

static bool passes(const struct flag_reference *map, const struct flag_query *query, int x, int z,
                   uint32_t mask) {
    uint32_t word = flag_reference_word(map, x, z);
    mask |= query->extra;
    const bool by_strategy[] = {
        !(word & mask),
        (word & FLOOR) && !(word & mask & ~(uint32_t)FLOOR),
        (word & ROOF) && !(word & mask),
        !(word & ROOF) && !(word & mask),
        !(word & ((mask & 0x1FF) << 9 | (mask & 0x7FC00000) >> 13)),
    };
    return by_strategy[query->collision];
}

// Which side of a footprint an offset into it is on.
static int side_in(int offset, int size) {
    return offset == 0 ? -1 : offset == size - 1;
}

bool flag_reference_step(const struct flag_reference *map, const struct flag_query *query, int x,
                         int z, int dx, int dz) {
    int size = query->src.width;
    if (abs(dx) > 1 || abs(dz) > 1 || (!dx && !dz))
        return false;
    if (size == 1)
        return passes(map, query, x + dx, z + dz, GO[dz + 1][dx + 1]) &&
               (!dx || !dz ||
                (flag_reference_step(map, query, x, z, dx, 0) &&
                 flag_reference_step(map, query, x, z, 0, dz)));
    for (int j = 0; j < size; j++) {
        int side_z = side_in(j, size);
        bool in_row = dz && side_z == dz;
        for (int i = 0; i < size; i += in_row ? 1 : size - 1) {
            int side_x = side_in(i, size);
            bool in_column = dx && side_x == dx;
            bool is_corner = dx && dz ? in_row && in_column : side_x && side_z;
            uint32_t mask = is_corner ? GO[side_z + 1][side_x + 1]
                            : in_row  ? EDGE[dz + 1][1]
                                      : EDGE[1][dx + 1];
            if ((in_row || in_column) && !passes(map, query, x + dx + i, z + dz + j, mask))
                return false;
        }
    }
    return true;
}

static bool spans_meet(int a, int a_size, int b, int b_size) {
    return a < b + b_size && b < a + a_size;
}

// The side of the rectangle that a mover is on: 0 to 3 for north, east, south, west; or -1.
static int side_of(int x, int z, int size, struct rect target) {
    if (spans_meet(x, size, target.x, target.width))
        return z == target.y + target.height ? 0 : z + size == target.y ? 2 : -1;
    if (spans_meet(z, size, target.y, target.height))
        return x == target.x + target.width ? 1 : x + size == target.x ? 3 : -1;
    return -1;
}

static const uint32_t MOVER_FACING[] = {S, W, N, E}, TARGET_FACING[] = {N, E, S, W};

static bool wall_rule(const struct flag_reference *map, const struct flag_query *query, int x,
                      int z) {
    // For each angle, north, east, south and west: y always, w without a wall, g also not solid.
    static const char *const SIDES[10] = {
        [0] = "g-gy yg-g gyg- -gyg", [2] = "yggy yygg gyyg ggyy", [6] = "-ww- --ww w--w ww--",
        [7] = "w--w ww-- -ww- --ww", [8] = "wwww wwww wwww wwww", [9] = "wwww wwww wwww wwww"};
    int side = side_of(x, z, query->src.width, (struct rect){query->dest.x, query->dest.y, 1, 1});
    if (side < 0 || !SIDES[query->shape])
        return false;
    bool is_large_at_9 = query->shape == 9 && query->src.width > 1;
    int need = is_large_at_9 ? 'g' : SIDES[query->shape][5 * query->angle + side];
    uint32_t mask = MOVER_FACING[side] | (need == 'g' ? SOLID : 0);
    return need == 'y' || (need != '-' && !(flag_reference_word(map, x, z) & mask));
}

static bool rectangle_rule(const struct flag_reference *map, const struct flag_query *query, int x,
                           int z, struct rect target) {
    int size = query->src.width, side = side_of(x, z, size, target);
    if (side < 0 || query->block_access >> (side + 4 - query->angle) % 4 & 1)
        return false;
    if (size == 1)
        return !(flag_reference_word(map, x, z) & MOVER_FACING[side]);
    for (int i = target.x; i < target.x + target.width; i++)
        for (int j = target.y; j < target.y + target.height; j++)
            if (side_of(x, z, size, (struct rect){i, j, 1, 1}) == side &&
                !(flag_reference_word(map, i, j) & TARGET_FACING[side]))
                return true;
    return false;
}

static struct rect rotated_target(const struct flag_query *query) {
    struct rect target = query->dest;
    target.width = query->angle & 1 ? query->dest.height : query->dest.width;
    target.height = query->angle & 1 ? query->dest.width : query->dest.height;
    return target;
}

bool flag_reference_reached(const struct flag_reference *map, const struct flag_query *query, int x,
                            int z) {
    struct rect target = rotated_target(query);
    int size = query->src.width, shape = query->shape;
    bool overlaps =
        spans_meet(x, size, target.x, target.width) && spans_meet(z, size, target.y, target.height);
    if (shape != -2 && x == target.x && z == target.y)
        return true;
    if (shape == 10 || shape == 11 || shape == 22)
        return overlaps || rectangle_rule(map, query, x, z, target);
    if (shape == -2)
        return !overlaps && rectangle_rule(map, query, x, z, target);
    bool covers = spans_meet(x, size, target.x, 1) && spans_meet(z, size, target.y, 1);
    return shape >= 0 && shape <= 9 && (covers || wall_rule(map, query, x, z));
}

struct visit {
    int x, z, steps;
    const struct visit *before;
};

static const struct visit *closest(const struct flag_query *query, const struct visit *queue,
                                   int count) {
    struct rect target = rotated_target(query);
    const struct visit *best = NULL;
    int best_keys[4] = {0};
    for (const struct visit *at = queue; at < queue + count; at++) {
        if (at->steps > 99 || abs(at->x - target.x) > 10 || abs(at->z - target.y) > 10)
            continue;
        int gx = at->x - CLAMP(at->x, target.x, target.x + target.width - 1);
        int gz = at->z - CLAMP(at->z, target.y, target.y + target.height - 1);
        int keys[4] = {gx * gx + gz * gz, at->steps, at->x, at->z}, key = 0;
        while (key < 3 && keys[key] == best_keys[key])
            key++;
        if (!best || keys[key] < best_keys[key]) {
            best = at;
            memcpy(best_keys, keys, sizeof keys);
        }
    }
    return best;
}

static void list_turns(const struct visit *end, size_t limit, struct flag_route *route) {
    static struct point backward[128 * 128];
    size_t count = 0;
    int dx = 0, dz = 0;
    for (const struct visit *at = end; at->before; at = at->before) {
        if (at->x - at->before->x != dx || at->z - at->before->z != dz)
            backward[count++] = (struct point){at->x, at->z};
        dx = at->x - at->before->x;
        dz = at->z - at->before->z;
    }
    route->cut = count > limit;
    while (count && route->count < limit)
        route->waypoints[route->count++] = backward[--count];
}

void flag_reference_find(const struct flag_reference *map, const struct flag_query *query,
                         struct flag_route *route) {
    static const int DX[] = {-1, 1, 0, 0, -1, 1, -1, 1}, DZ[] = {0, 0, -1, 1, -1, -1, 1, 1};
    static struct visit queue[128 * 128];
    bool queued[128][128] = {[64][64] = true};
    const struct visit *end = NULL;
    int count = 1, most = 128 - query->src.width;
    queue[0] = (struct visit){query->src.x, query->src.y, 0, NULL};
    for (const struct visit *at = queue; !end && at < queue + count; at++) {
        if (flag_reference_reached(map, query, at->x, at->z))
            end = at;
        for (int move = 0; !end && move < 8; move++) {
            int x = at->x + DX[move], z = at->z + DZ[move];
            int i = x - query->src.x + 64, j = z - query->src.y + 64;
            if (i < 0 || j < 0 || i > most || j > most || queued[i][j] ||
                !flag_reference_step(map, query, at->x, at->z, DX[move], DZ[move]))
                continue;
            queued[i][j] = true;
            queue[count++] = (struct visit){x, z, at->steps + 1, at};
        }
    }
    *route = (struct flag_route){.outcome = ROUTE_ARRIVED};
    if (!end) {
        end = query->move_near ? closest(query, queue, count) : NULL;
        route->outcome = end ? ROUTE_NEAR : ROUTE_NONE;
    }
    if (end)
        list_turns(end, (size_t)MAX(query->max_waypoints, 1), route);
}

static bool is_sight(const struct flag_query *query) {
    return query->kind == FLAG_QUERY_SIGHT || query->kind == FLAG_QUERY_SIGHT_TILES;
}

static bool lets_through(const struct flag_reference *map, const struct flag_query *query,
                         const int at[2], uint32_t mask) {
    if (!flag_reference_allocated(map, at[0], at[1]))
        return !query->stop_at_void;
    return !(flag_reference_word(map, at[0], at[1]) & mask);
}

static bool enter(const struct flag_reference *map, const struct flag_query *query, int at[2],
                  const int end[2], int axis, struct points *tiles) {
    int move[2] = {0, 0};
    move[axis] = end[axis] > at[axis] ? 1 : -1;
    at[axis] += move[axis];
    uint32_t mask = GO[move[1] + 1][move[0] + 1];
    mask = (is_sight(query) ? (mask & 0x1FF) << 9 : mask) | query->extra;
    if (is_sight(query) && at[0] == end[0] && at[1] == end[1])
        mask &= ~(LOC << 9 | query->extra);
    return lets_through(map, query, at, mask) && ARRAY_PUSH(tiles, (struct point){at[0], at[1]});
}

bool flag_reference_line(const struct flag_reference *map, const struct flag_query *query,
                         struct rect from, struct rect to, struct points *tiles) {
    int at[2] = {CLAMP(to.x, from.x, from.x + from.width - 1),
                 CLAMP(to.y, from.y, from.y + from.height - 1)};
    int end[2] = {CLAMP(from.x, to.x, to.x + to.width - 1),
                  CLAMP(from.y, to.y, to.y + to.height - 1)};
    int major = abs(end[0] - at[0]) > abs(end[1] - at[1]) ? 0 : 1, minor = 1 - major;
    int n = abs(end[major] - at[major]), m = end[minor] - at[minor];
    if (!lets_through(map, query, at, n && is_sight(query) ? LOC | query->extra : 0))
        return false;
    int64_t carried = INT64_C(65536) * at[minor] + (m < 0 ? 32767 : 32768);
    for (int i = 0; i < n; i++) {
        carried += 65536 * m / n;
        if (!enter(map, query, at, end, major, tiles) ||
            (carried / 65536 != at[minor] && !enter(map, query, at, end, minor, tiles)))
            return false;
    }
    return true;
}
