// Single steps, and the chaser that has no search.
#include "common/flags/step.h"

#include "common/base/random.h"
#include "common/flags/rules.h"

static bool all_pass(const struct flag_map *map, const struct flag_query *query, struct point from,
                     const struct entered *part) {
    uint32_t mask = walls_in_the_way(part->entry, part->outward) | FLAG_SOLID | query->extra;
    for (int32_t z = 0; z < part->tiles.height; z++)
        for (int32_t x = 0; x < part->tiles.width; x++) {
            struct point tile = {from.x + part->tiles.x + x, from.y + part->tiles.y + z};
            const struct zone *zone = flag_map_zone(map, query->level, tile);
            if (zone_blocked(zone, mask, query->collision) & board_of_tile(tile))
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
static struct point contact_offset(struct rect mover, struct rect target) {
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
    struct point offset = contact_offset(mover, target);
    mover.x = target.x + offset.x;
    mover.y = target.y + offset.y;
    struct point gap = rect_gap(mover, target);
    bool overlaps = gap.x == 0 && gap.y == 0, corner_to_corner = gap.x == 1 && gap.y == 1;
    return overlaps || corner_to_corner ? anchor_of(mover) : slide(map, query, anchor_of(mover));
}
