// A motion whose ground is the local copy of a libwend world. Nothing else in the module needs the
// rest of libwend.
#include "client/lib/handles.h"
#include "client/motion/motion.h"
#include "client/motion/route_index.h"
#include "common/grid/grid_diff.h"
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

static bool take_link(void *self, uint64_t id, struct point *at, int32_t size, int team) {
    const struct wend_world *world = ((struct watched_world *)self)->world;
    struct wend_rect map = wend_world_bounds(world);
    struct wend_change link = {.struct_size = sizeof link};
    if (!wend_world_object(world, id, &link) || link.id != id || link.kind != WEND_PUT_LINK ||
        (link.max_size && size > link.max_size) ||
        (team != ALL_OBJECTS && (link.has_teams || link.teams) && !(link.teams & WEND_TEAM(team))))
        return false;
    struct point from = {link.from.x - map.x, link.from.y - map.y};
    struct point to = {link.to.x - map.x, link.to.y - map.y};
    bool goes_forward = point_equal(*at, from);
    if (!goes_forward && (link.one_way || !point_equal(*at, to)))
        return false;
    *at = goes_forward ? to : from;
    return true;
}

static void mark_differences(const struct grid *before, const struct grid *after,
                             struct route_index *index) {
    struct grid_diff tiles = grid_diff_begin(before, after);
    for (struct grid_change change; grid_diff_next(&tiles, &change);)
        route_index_mark(index, change.area);
    struct object_diff objects;
    object_diff_begin(&objects, before->objects, after->objects);
    for (struct object_change change; object_diff_next(&objects, &change);)
        if (change.summary && area_summary_shows(change.summary, NO_TEAM, ASPECT_TILES))
            route_index_mark(index, change.summary->bounds);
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

static const struct world_ops WORLD_OPS = {profile, has_extra_cost, take_link, mark_changes,
                                           free_watched};

struct wend_motion *wend_motion_new_on_world(struct wend_world *world,
                                             const struct wend_motion_options *options,
                                             struct wend_error *error) {
    struct wend_ground ground = {
        sizeof ground,   wend_world_bounds(world), world, terrain_at, obstacle_at,
        team_terrain_at, team_obstacle_at,         NULL};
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
