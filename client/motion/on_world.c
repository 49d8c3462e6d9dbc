// A motion whose ground is the local copy of a libwend world. Nothing else in the module needs the
// rest of libwend.
#include "client/lib/base/convert.h"
#include "client/motion/motion.h"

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

struct wend_motion *wend_motion_new_on_world(struct wend_world *world,
                                             const struct wend_motion_options *options,
                                             struct wend_error *error) {
    struct wend_ground ground = {
        sizeof ground, wend_world_bounds(world), world,           terrain_at,
        obstacle_at,   team_terrain_at,          team_obstacle_at};
    if (ground.bounds.width == 0) {
        struct problem problem;
        problem_set(&problem, PROBLEM_INVALID,
                    "the world has no local copy yet: take the result of wend_world_open() first");
        return report(error, &problem);
    }
    return motion_new(&ground, world, options, error);
}
