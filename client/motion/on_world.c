// A motion whose ground is the local copy of a libwend world. Nothing else in the module needs the
// rest of libwend.
#include "client/lib/handles.h"
#include "client/motion/motion.h"
#include "client/motion/route_index.h"
#include "common/grid/fences.h"
#include "common/grid/grid_diff.h"
#include "common/grid/map_passages.h"
#include "common/grid/sweep.h"

struct watched_world {
    struct wend_world *world;
    struct grid *seen; // at the last look for changes, or NULL. Its map may be gone
    struct hash map;   // of that map
};

static const char *terrain_at(void *world, struct wend_point at) {
    return wend_terrain_at(world, at);
}

static enum wend_obstacle obstacle_at(void *world, struct wend_point at) {
    return wend_obstacle_at(world, at);
}

static const char *team_terrain_at(void *world, struct wend_point at, uint32_t team) {
    return wend_team_terrain_at(world, at, team);
}

static enum wend_obstacle team_obstacle_at(void *world, struct wend_point at, uint32_t team) {
    return wend_team_obstacle_at(world, at, team);
}

static const struct wend_profile *profile(void *self, const char *name, struct problem *problem) {
    struct wend_error error;
    const struct wend_view *view =
        wend_world_view(((struct watched_world *)self)->world, name, NULL, false, &error);
    if (!view)
        problem_set(problem, (enum problem_code)(error.code - WEND_CODE_INVALID), "%s",
                    error.message);
    return wend_view_profile(view);
}

static team_set team_of(int team) {
    return team == ALL_OBJECTS ? NO_TEAM : TEAM_BIT(team);
}

// The rows of a line's sweep move one way, so the first and the last row of a rectangle decide.
static bool line_meets(struct point from, struct point to, int32_t size, struct rect tiles) {
    int32_t top = MAX(tiles.y - size + 1, MIN(from.y, to.y));
    int32_t bottom = MIN(tiles.y + tiles.height - 1, MAX(from.y, to.y));
    if (top > bottom)
        return false;
    struct span a = sweep_row(from, to, top), b = sweep_row(from, to, bottom);
    return MIN(a.first, b.first) < tiles.x + tiles.width && MAX(a.last, b.last) + size > tiles.x;
}

static bool has_extra_cost(void *self, struct point from, struct point to, int32_t size, int team) {
    const struct grid *grid = grid_of(((struct watched_world *)self)->world);
    struct object_walk walk;
    object_walk_begin(&walk, grid->objects);
    for (const struct area_summary *areas; (areas = object_walk_next(&walk));)
        if (area_summary_shows(areas, team_of(team), ASPECT_COSTS) &&
            line_meets(from, to, size, areas->bounds) && !object_walk_split(&walk))
            return true;
    return false;
}

// NULL when memory is short.
static const struct grid *tiles_for(struct wend_world *world, int team) {
    return visible_tiles_of(&world->visible, grid_of(world), team_of(team));
}

static bool has_fences(void *self, int team) {
    const struct grid *tiles = tiles_for(((struct watched_world *)self)->world, team);
    return tiles && tiles->passages.fences;
}

// The world may have moved to a smaller map.
static bool is_fenced(void *world, struct wend_point from, struct wend_point to, int32_t team) {
    const struct grid *tiles = tiles_for(world, team);
    return tiles && rect_contains(tiles->base->bounds, point_from(from)) &&
           rect_contains(tiles->base->bounds, point_from(to)) &&
           fences_stop_line(tiles->passages.fences, 1,
                            tiles_to_local(tiles->base, point_from(from)),
                            tiles_to_local(tiles->base, point_from(to)));
}

static struct link_ends link_ends_at(void *self, struct point at, int team) {
    const struct grid *tiles = tiles_for(((struct watched_world *)self)->world, team);
    return links_at(tiles ? tiles->passages.links : NULL, at);
}

// Only a link's going can cut a route, and only the coming of a fence. An area may do so either
// way.
static void mark_object(const struct object_change *change, const struct tiles *base,
                        struct route_index *index) {
    if (change->object->kind == EDIT_PUT_LINK) {
        if (change->is_gone)
            route_index_mark(index, rect_of_point(tiles_to_local(base, change->object->link.from)));
    } else if (change->summary->has_fences
                   ? !change->is_gone
                   : area_summary_shows(change->summary, NO_TEAM, ASPECT_TILES)) {
        route_index_mark(index, change->summary->bounds);
    }
}

static void mark_differences(const struct grid *before, const struct grid *after,
                             struct route_index *index) {
    struct grid_diff tiles = grid_diff_begin(before, after);
    for (struct grid_change change; grid_diff_next(&tiles, &change);)
        route_index_mark(index, change.area);
    struct object_diff objects;
    object_diff_begin(&objects, grid_objects(before), grid_objects(after));
    for (struct object_change change; object_diff_next(&objects, &change);)
        if (change.object)
            mark_object(&change, after->base, index);
}

// Comparing versions finds every change, also one that comes of a refused edit being taken back.
static void mark_changes(void *self, struct route_index *index) {
    struct watched_world *watched = self;
    struct grid *grid = grid_of(watched->world);
    struct hash map = watched->world->core.map.base.hash;
    if (grid == watched->seen)
        return;
    if (watched->seen && watched->seen->base == grid->base && hash_equal(watched->map, map))
        mark_differences(watched->seen, grid, index);
    else
        route_index_mark(index, ground_rect(index->units->ground));
    grid_release(watched->seen);
    *watched = (struct watched_world){watched->world, grid_retain(grid), map};
}

static void free_watched(void *self) {
    grid_release(((struct watched_world *)self)->seen);
    free(self);
}

static const struct world_ops WORLD_OPS = {profile,      has_extra_cost, has_fences,
                                           link_ends_at, mark_changes,   free_watched};

struct wend_motion *wend_motion_new_on_world(struct wend_world *world,
                                             const struct wend_motion_options *options,
                                             struct wend_error *error) {
    struct wend_ground ground = {
        sizeof ground,   wend_world_bounds(world), world,    terrain_at, obstacle_at,
        team_terrain_at, team_obstacle_at,         is_fenced};
    if (ground.bounds.width == 0) {
        struct problem problem;
        problem_set(&problem, PROBLEM_INVALID,
                    "the world has no local copy yet: take the result of wend_world_open() first");
        return report(error, &problem);
    }
    struct watched_world *watched = calloc(1, sizeof *watched);
    if (!watched)
        return report_no_memory(error);
    watched->world = world;
    struct wend_motion *motion =
        motion_new(&ground, (struct ground_world){world, &WORLD_OPS, watched}, options, error);
    if (!motion)
        free(watched);
    return motion;
}
