#include "common/grid/walk.h"

#include "common/grid/fences.h"
#include "common/grid/links.h"
#include "common/grid/sweep.h"

// Whether the unit can stand on every tile of a rectangle that starts on the map.
static bool is_free(const struct grid *grid, const struct rules *rules, struct rect local) {
    const struct tiles *base = grid->base;
    int32_t right = local.x + local.width, bottom = local.y + local.height;
    if (right > base->bounds.width || bottom > base->bounds.height)
        return false;
    for (int32_t y = local.y; y < bottom; y++) {
        const struct patch *patch = NULL;
        for (struct point at = {local.x, y}; at.x < right; at.x++) {
            if (at.x == local.x || at.x % CHUNK_SIDE == 0)
                patch = grid_patch(grid, chunk_at(base, at));
            if (!rules_allow(rules, *patch_tile(patch, base, at)))
                return false;
        }
    }
    return true;
}

bool walk_can_stand(const struct grid *grid, const struct rules *rules, struct point at) {
    return walk_line_is_clear(grid, rules, at, at);
}

bool walk_line_is_clear(const struct grid *grid, const struct rules *rules, struct point from,
                        struct point to) {
    if (!rect_contains(grid->base->bounds, from) || !rect_contains(grid->base->bounds, to))
        return false;
    from = tiles_to_local(grid->base, from);
    to = tiles_to_local(grid->base, to);
    int32_t size = (int32_t)rules->size;
    for (int32_t y = MIN(from.y, to.y); y <= MAX(from.y, to.y); y++) {
        struct span span = sweep_row(from, to, y);
        if (!is_free(grid, rules,
                     (struct rect){span.first, y, span.last - span.first + size, size}))
            return false;
    }
    return !grid->passages.fences ||
           !fences_stop_line(grid->passages.fences, rules->size, from, to);
}

bool walk_has_link(const struct grid *grid, const struct rules *rules, struct point from,
                   struct point to) {
    return grid->passages.links && walk_can_stand(grid, rules, from) &&
           walk_can_stand(grid, rules, to) &&
           links_cost(grid->passages.links, rules->size, tiles_to_local(grid->base, from),
                      tiles_to_local(grid->base, to));
}

size_t walk_reachable_waypoints(const struct grid *grid, const struct rules *rules,
                                const struct point *path, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct point from = path[i ? i - 1 : 0];
        if (!walk_line_is_clear(grid, rules, from, path[i]) &&
            !walk_has_link(grid, rules, from, path[i]))
            return i;
    }
    return count;
}
