#include "common/landmarks/sketch.h"

enum { MOST_SITES = 6000, LEAST_SPACING = 4 };

// The open position closest to the middle of a square, so that no pattern of walls hides them all.
static bool add_site(struct sketch *sketch, const struct flood_map *map, struct rect square) {
    struct point middle = {square.x + square.width / 2, square.y + square.height / 2};
    uint32_t best = 0;
    int32_t best_steps = INT32_MAX;
    for (struct point at = {0, square.y}; at.y < square.y + square.height; at.y++) {
        for (at.x = square.x; at.x < square.x + square.width; at.x++) {
            uint32_t index = flood_index(map, at);
            if (map->moves[index] && steps_between(at, middle) < best_steps) {
                best = index;
                best_steps = steps_between(at, middle);
            }
        }
    }
    // Sites start later the lower they are, so that the flood goes down the map as one narrow wave
    // and not as thousands at once, which would miss the cache at every step.
    uint64_t delay = (uint64_t)square.y * MIN(map->cheapest.straight, map->cheapest.diagonal) / 3;
    return best_steps == INT32_MAX ||
           ARRAY_PUSH(&sketch->sites,
                      (struct flood_source){best, (uint32_t)MIN(delay, UNFLOODED / 2)});
}

static bool add_sites(struct sketch *sketch, const struct flood_map *map) {
    int32_t spacing = LEAST_SPACING;
    while (map->width * map->height > spacing * spacing * MOST_SITES)
        spacing++;
    struct rect whole = {0, 0, map->width, map->height};
    for (int32_t y = 0; y < map->height; y += spacing)
        for (int32_t x = 0; x < map->width; x += spacing)
            if (!add_site(sketch, map, rect_overlap((struct rect){x, y, spacing, spacing}, whole)))
                return false;
    return true;
}

// Keeps the shortest edge between two sites.
static bool add_edge(struct sketch *sketch, uint32_t from, uint32_t to, uint64_t length) {
    for (uint32_t link = sketch->last_edge[from]; link; link = sketch->edges.items[link].earlier) {
        struct sketch_edge *known = &sketch->edges.items[link];
        if (known->to == to) {
            known->length = MIN(known->length, length);
            return true;
        }
    }
    if (!ARRAY_PUSH(&sketch->edges, (struct sketch_edge){to, sketch->last_edge[from], length}))
        return false;
    sketch->last_edge[from] = (uint32_t)sketch->edges.count - 1;
    return true;
}

// Two sites are joined where the positions nearest to each of them touch.
static bool add_edges(struct sketch *sketch, const struct flood_map *map, const uint32_t *distances,
                      const uint32_t *nearest) {
    sketch->last_edge = calloc(sketch->sites.count + 1, sizeof *sketch->last_edge);
    bool good = sketch->last_edge && ARRAY_PUSH(&sketch->edges, (struct sketch_edge){0});
    for (uint32_t from = 0; good && from < flood_map_size(map); from++) {
        unsigned moves = distances[from] == UNFLOODED ? 0 : map->moves[from];
        for (; good && moves; moves &= moves - 1) {
            uint32_t to = flood_neighbour(map, from, lowest_bit(moves));
            if (nearest[from] == nearest[to])
                continue;
            uint64_t length =
                (uint64_t)(distances[from] - sketch->sites.items[nearest[from]].delay) +
                (distances[to] - sketch->sites.items[nearest[to]].delay) +
                flood_step(map, from, to, lowest_bit(moves));
            good = add_edge(sketch, nearest[from], nearest[to], length);
        }
    }
    return good;
}

bool sketch_init(struct sketch *sketch, const struct flood_map *map,
                 const struct flood_watch *watch) {
    *sketch = (struct sketch){0};
    uint32_t *distances = flood_numbers_new(map);
    uint32_t *nearest = flood_numbers_new(map);
    bool good = distances && nearest && add_sites(sketch, map) &&
                flood(map, &sketch->sites, distances, nearest, watch) &&
                add_edges(sketch, map, distances, nearest);
    flood_numbers_free(map, distances);
    flood_numbers_free(map, nearest);
    return good;
}

void sketch_free(struct sketch *sketch) {
    ARRAY_FREE(&sketch->sites);
    ARRAY_FREE(&sketch->edges);
    free(sketch->last_edge);
}
