#include "common/world/gate.h"

static bool is_cheaper(const struct rules *rules, const struct lens *lens, uint8_t now,
                       uint8_t before) {
    struct step_cost cost = rules->costs[tile_terrain(now)];
    struct step_cost known = rules->costs[tile_terrain(before)];
    return cost.straight && (uint32_t)tile_obstacle(now) <= lens->explosives &&
           (!rules_allow(rules, before) || cost.straight < known.straight ||
            cost.diagonal < known.diagonal);
}

struct areas {
    size_t count;
    struct rect items[MAX_CHUNK_GATES];
};

// Grows the area that it meets, or else starts another while there is room.
static void add_area(struct areas *areas, struct rect rect) {
    size_t i = 0;
    while (i < areas->count && i + 1 < MAX_CHUNK_GATES && !rects_meet(areas->items[i], rect))
        i++;
    areas->items[i] = rect_around(areas->items[i], rect);
    areas->count = MAX(areas->count, i + 1);
}

// The map's regions that have a position in the area. More than `most` if they don't fit.
static size_t list_regions(const struct board *map, struct rect area, uint32_t *regions,
                           size_t most) {
    size_t count = 0;
    for (struct point at = {0, area.y}; at.y < area.y + area.height; at.y++) {
        for (at.x = area.x; at.x < area.x + area.width; at.x++) {
            if (!board_is_open(map, at) ||
                region_set_has((struct region_set){regions, count}, board_region(map, at)))
                continue;
            if (count == most)
                return most + 1;
            regions[count++] = board_region(map, at);
        }
    }
    return count;
}

size_t gates_of_patch(struct beacon gates[MAX_CHUNK_GATES], const struct patch *patch,
                      const struct lens *lens, const struct landmarks *table) {
    const struct board *map = &table->board;
    struct rect changed = patch_changes(patch, NULL, map->base, patch->chunk);
    struct areas areas = {0};
    for (struct point at = {0, changed.y}; at.y < changed.y + changed.height; at.y++)
        for (at.x = changed.x; at.x < changed.x + changed.width; at.x++)
            if (is_cheaper(map->rules, lens, *patch_tile(patch, map->base, at),
                           *patch_tile(NULL, map->base, at)))
                add_area(&areas, rect_overlap(lens_reach(lens, rect_of_point(at)),
                                              tiles_local_bounds(map->base)));

    // Each region has landmarks of its own, and a beacon over two would seem close to everywhere.
    // So an area gets a gate for each, while there is room.
    size_t count = 0;
    for (size_t i = 0; i < areas.count; i++) {
        uint32_t regions[MAX_CHUNK_GATES];
        size_t room = MAX_CHUNK_GATES - count - (areas.count - i - 1);
        size_t region_count = list_regions(map, areas.items[i], regions, room);
        if (region_count == 0 || region_count > room)
            beacon_init(&gates[count++], areas.items[i], table, map, EVERY_REGION);
        else
            for (size_t j = 0; j < region_count; j++)
                beacon_init(&gates[count++], areas.items[i], table, map,
                            (struct region_set){&regions[j], 1});
    }
    return count;
}
