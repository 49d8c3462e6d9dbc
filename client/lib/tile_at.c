#include "client/lib/tile_at.h"

#include "client/lib/base/convert.h"
#include "client/lib/base/convert_change.h"
#include "client/lib/handles.h"

// A copy of the terrains of one of a world's maps, since the game may keep a name after the world
// has moved. Only a game with terrains of its own needs any.
struct kept_terrains {
    struct kept_terrains *older;
    bool is_outdated;
    struct terrain_table table;
};

const char *world_terrain_name(struct wend_world *world, int terrain) {
    if (terrain < TERRAIN_BUILT_IN_COUNT)
        return TERRAIN_NAMES[terrain];
    if (!world->terrains || world->terrains->is_outdated) {
        struct kept_terrains *kept = malloc(sizeof *kept);
        if (!kept)
            return NULL;
        *kept = (struct kept_terrains){world->terrains, false, grid_of(world)->base->terrains};
        world->terrains = kept;
    }
    return world->terrains->table.terrains[terrain].name;
}

void world_terrains_outdate(struct wend_world *world) {
    if (world->terrains)
        world->terrains->is_outdated = true;
}

void world_terrains_free(struct wend_world *world) {
    for (struct kept_terrains *kept = world->terrains, *older; kept; kept = older) {
        older = kept->older;
        free(kept);
    }
}

struct wend_rect wend_world_bounds(const struct wend_world *world) {
    const struct grid *grid = grid_of(world);
    return grid ? public_rect(grid->base->bounds) : (struct wend_rect){0};
}

// Negative unless there is such a tile. To the game the world is constant, since what it keeps for
// the next question changes no answer.
static int tile_at(const struct wend_world *world, struct wend_point at, team_set team) {
    struct grid *grid = grid_of(world);
    if (!grid || !rect_contains(grid->base->bounds, point_from(at)))
        return -1;
    const struct grid *tiles =
        visible_tiles_of((struct visible_tiles *)&world->visible, grid, team);
    return tiles ? grid_tile(tiles, point_from(at)) : -1;
}

static int team_tile_at(const struct wend_world *world, struct wend_point at, uint32_t team) {
    return team < TEAM_COUNT ? tile_at(world, at, TEAM_BIT(team)) : -1;
}

static const char *public_terrain(const struct wend_world *world, int tile) {
    return tile < 0 ? NULL
                    : world_terrain_name((struct wend_world *)world, tile_terrain((uint8_t)tile));
}

static enum wend_obstacle public_obstacle(int tile) {
    return tile < 0 ? WEND_OBSTACLE_SOLID : WEND_OBSTACLE_NONE + tile_obstacle((uint8_t)tile);
}

const char *wend_terrain_at(const struct wend_world *world, struct wend_point at) {
    return public_terrain(world, tile_at(world, at, NO_TEAM));
}

enum wend_obstacle wend_obstacle_at(const struct wend_world *world, struct wend_point at) {
    return public_obstacle(tile_at(world, at, NO_TEAM));
}

const char *wend_team_terrain_at(const struct wend_world *world, struct wend_point at,
                                 uint32_t team) {
    return public_terrain(world, team_tile_at(world, at, team));
}

enum wend_obstacle wend_team_obstacle_at(const struct wend_world *world, struct wend_point at,
                                         uint32_t team) {
    return public_obstacle(team_tile_at(world, at, team));
}

bool wend_world_object(const struct wend_world *world, uint64_t id, struct wend_change *object) {
    const struct grid *grid = grid_of(world);
    const struct edit *found = grid ? objects_after(grid_objects(grid), id ? id - 1 : 0) : NULL;
    if (!found || object->struct_size <= sizeof object->struct_size)
        return false;
    struct wend_change change = public_change(found);
    if (found->terrain != EDIT_KEEP)
        change.terrain = world_terrain_name((struct wend_world *)world, found->terrain);
    change.struct_size = object->struct_size;
    memset(object, 0, change.struct_size); // the fields of a later release
    memcpy(object, &change, MIN(sizeof change, change.struct_size));
    return true;
}
