#include "client/cli/draw/tile_style.h"

#include <math.h>
#include <string.h>

#include "common/grid/tiles.h"

static const struct cell TERRAIN_LOOKS[TERRAIN_BUILT_IN_COUNT] = {
    [TERRAIN_OPEN] = {.colour = 0xD9E8C5, .letter = '.'},
    [TERRAIN_ROAD] = {.colour = 0xD8BE8A, .letter = '='},
    [TERRAIN_BRIDGE] = {.colour = 0xB0844C, .letter = 'B'},
    [TERRAIN_WATER] = {.colour = 0x8CC4EC, .letter = '~'},
    [TERRAIN_SWAMP] = {.colour = 0x8FAE7C, .letter = ','},
    [TERRAIN_DEEP] = {.colour = 0x3674B8, .letter = 'W'},
    [TERRAIN_WALL] = {.colour = 0x42464D, .letter = '#'},
};

static const struct cell OBSTACLE_LOOKS[OBSTACLE_COUNT] = {
    [OBSTACLE_BREAKABLE] = {.colour = 0x9A9088, .letter = 'r'},
    [OBSTACLE_SOLID] = {.colour = 0x5C4033, .letter = '@'},
};

// Dearer ground is browner.
static struct cell scaled_style(double factor) {
    double share = CLAMP(0.25 + log2(factor) / 5, 0, 1);
    return (struct cell){.colour = colour_mix(0xEEF6E0, 0x9C6B2F, share),
                         .letter = factor < 1 ? '-' : '+'};
}

struct cell tile_style(const char *terrain, int obstacle) {
    if (obstacle != OBSTACLE_NONE)
        return OBSTACLE_LOOKS[obstacle];
    for (int i = 0; i < TERRAIN_BUILT_IN_COUNT; i++)
        if (!strcmp(terrain, TERRAIN_NAMES[i]))
            return TERRAIN_LOOKS[i];
    uint32_t factor = terrain_factor_of(terrain);
    if (factor)
        return scaled_style((double)factor / COST_FACTOR_ONE);
    uint32_t hue = (uint32_t)hash_bytes(terrain, strlen(terrain)).low & 0xFFFFFF;
    return (struct cell){.colour = colour_mix(hue, 0xFFFFFF, 0.45), .letter = terrain[0]};
}

struct cell style_of_map_tile(const void *tiles, struct point at) {
    const struct tiles *map = tiles;
    struct point local = tiles_to_local(map, at);
    uint8_t tile = map->cells[(size_t)local.y * (size_t)map->bounds.width + (size_t)local.x];
    return tile_style(map->terrains.terrains[tile_terrain(tile)].name, tile_obstacle(tile));
}
