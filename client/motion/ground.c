#include "client/motion/ground.h"

#include <assert.h>
#include <string.h>

void ground_init(struct motion_ground *ground, const struct wend_ground *source) {
    *ground = (struct motion_ground){.source = *source};
    terrain_table_init(&ground->terrains);
}

int ground_add_terrain(struct motion_ground *ground, const char *name, struct problem *problem) {
    memset(ground->recent, 0, sizeof ground->recent);
    return terrain_add(&ground->terrains, name, strlen(name), problem);
}

static uint8_t terrain_named(const struct motion_ground *ground, const char *name) {
    if (terrain_factor_of(name))
        return TERRAIN_OPEN;
    int terrain = terrain_find(&ground->terrains, name, strlen(name));
    return terrain < 0 ? TERRAIN_WALL : (uint8_t)terrain;
}

int ground_terrain(struct motion_ground *ground, struct point local, int team) {
    assert(ground_contains(ground, local));
    const struct wend_ground *source = &ground->source;
    struct wend_point at = ground_from_local(ground, local);
    const char *name = team != ALL_OBJECTS && source->team_terrain_at
                           ? source->team_terrain_at(source->context, at, (uint32_t)team)
                           : source->terrain_at(source->context, at);
    if (!name)
        return TERRAIN_WALL;
    size_t slot = (uintptr_t)name / 4 % COUNT_OF(ground->recent);
    if (ground->recent[slot].name != name) {
        ground->recent[slot].name = name;
        ground->recent[slot].terrain = terrain_named(ground, name);
    }
    return ground->recent[slot].terrain;
}

static enum wend_obstacle obstacle_at(const struct wend_ground *source, struct wend_point at,
                                      int team) {
    if (team != ALL_OBJECTS && source->team_obstacle_at)
        return source->team_obstacle_at(source->context, at, (uint32_t)team);
    return source->obstacle_at ? source->obstacle_at(source->context, at) : WEND_OBSTACLE_NONE;
}

uint8_t ground_tile(struct motion_ground *ground, struct point local, int team) {
    enum wend_obstacle obstacle =
        obstacle_at(&ground->source, ground_from_local(ground, local), team);
    return tile_make(ground_terrain(ground, local, team),
                     obstacle == WEND_OBSTACLE_SOLID       ? OBSTACLE_SOLID
                     : obstacle == WEND_OBSTACLE_BREAKABLE ? OBSTACLE_BREAKABLE
                                                           : OBSTACLE_NONE);
}

bool ground_has_fences(const struct motion_ground *ground, int team) {
    const struct ground_world *world = &ground->world;
    return world->ops ? world->ops->has_fences(world->self, team)
                      : ground->source.is_fenced != NULL;
}

bool ground_is_fenced(const struct motion_ground *ground, struct point from, struct point to,
                      int team) {
    const struct wend_ground *source = &ground->source;
    return ground_contains(ground, from) && ground_contains(ground, to) &&
           source->is_fenced(source->context, ground_from_local(ground, from),
                             ground_from_local(ground, to), team);
}

const struct link_end *ground_find_link(const struct motion_ground *ground, struct point from,
                                        int32_t size, int team, uint64_t id, struct point to) {
    const struct ground_world *world = &ground->world;
    struct link_ends ends =
        world->ops ? world->ops->links_at(world->self, from, team) : (struct link_ends){0};
    for (const struct link_end *end = ends.first; end != ends.past; end++)
        if (link_end_serves(end, LINK_LEAVES, (uint32_t)size) &&
            (id ? end->id == id : point_equal(end->other, to)))
            return end;
    return NULL;
}

bool ground_to_local(const struct motion_ground *ground, struct wend_point point, const char *field,
                     struct point *local, struct problem *problem) {
    struct wend_rect bounds = ground->source.bounds;
    if (!rect_contains(rect_from(bounds), point_from(point)))
        return FAIL(problem, PROBLEM_INVALID,
                    "%s: %d,%d is outside the map, which is %dx%d from %d,%d", field, point.x,
                    point.y, bounds.width, bounds.height, bounds.x, bounds.y);
    *local = (struct point){point.x - bounds.x, point.y - bounds.y};
    return true;
}
