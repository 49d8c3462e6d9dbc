#include "common/search/sight.h"

#include "common/grid/sweep.h"

static bool line_is_clear(const struct graph *graph, struct point from, struct point to,
                          struct rect a, struct rect b) {
    for (struct point at = from;; at.y += sign_of(to.y - from.y)) {
        struct span span = sweep_row(from, to, at.y);
        for (at.x = span.first; at.x <= span.last; at.x++) {
            uint8_t tile = graph_tile(graph, at);
            bool opaque = tile_terrain(tile) == TERRAIN_WALL || tile_obstacle(tile);
            if (opaque && !rect_contains(a, at) && !rect_contains(b, at))
                return false;
        }
        if (at.y == to.y)
            return true;
    }
}

static struct point closest_tile(struct rect rect, struct point to) {
    return (struct point){CLAMP(to.x, rect.x, rect.x + rect.width - 1),
                          CLAMP(to.y, rect.y, rect.y + rect.height - 1)};
}

bool sight_is_clear(const struct graph *graph, struct rect a, struct rect b) {
    struct rect shared = rect_overlap(a, b);
    if (!rect_is_empty(shared))
        return true;
    for (int32_t i = 0; i < MAX(MAX(shared.width, shared.height), 1); i++) {
        struct point between = {shared.x + (shared.width > 0 ? i : 0),
                                shared.y + (shared.height > 0 ? i : 0)};
        if (line_is_clear(graph, closest_tile(a, between), closest_tile(b, between), a, b))
            return true;
    }
    return false;
}
