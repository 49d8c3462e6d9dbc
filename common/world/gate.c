#include "common/world/gate.h"

static bool is_cheaper(const struct rules *rules, const struct lens *lens, uint8_t now,
                       uint8_t before) {
    struct step_cost cost = rules->costs[tile_terrain(now)];
    struct step_cost known = rules->costs[tile_terrain(before)];
    return cost.straight && (uint32_t)tile_obstacle(now) <= lens->explosives &&
           (!rules_allow(rules, before) || cost.straight < known.straight ||
            cost.diagonal < known.diagonal);
}

bool gate_of_patch(struct beacon *gate, const struct patch *patch, const struct lens *lens,
                   const struct landmarks *table) {
    const struct tiles *base = table->board.base;
    struct rect changed = patch_changes(patch, NULL, base, patch->chunk), cheaper = {0};
    for (struct point at = {0, changed.y}; at.y < changed.y + changed.height; at.y++)
        for (at.x = changed.x; at.x < changed.x + changed.width; at.x++)
            if (is_cheaper(table->board.rules, lens, *patch_tile(patch, base, at),
                           *patch_tile(NULL, base, at)))
                cheaper = rect_around(cheaper, rect_of_point(at));
    if (rect_is_empty(cheaper))
        return false;
    struct rect area = rect_overlap(lens_reach(lens, cheaper), tiles_local_bounds(base));
    beacon_init(gate, area, table, &table->board, EVERY_REGION);
    return true;
}
