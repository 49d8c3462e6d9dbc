#include "client/lib/view.h"

#include <inttypes.h>

#include "client/lib/base/convert.h"
#include "client/lib/client.h"
#include "client/lib/view_graph.h"
#include "common/grid/walk.h"

struct wend_view {
    struct wend_view *next;
    struct wend_world *world;
    struct view_graph *graph; // NULL until a question needs it
    struct rules rules;
    struct profile definition;
    struct wend_profile profile; // the rules as the game sees them
    struct wend_cost costs[MAX_TERRAINS];
};

static const struct grid *current_grid(const struct wend_world *world) {
    return world && world->core.base.type == &GRID_WORLD ? world->core.current.content : NULL;
}

struct wend_rect wend_world_bounds(const struct wend_world *world) {
    const struct grid *grid = current_grid(world);
    return grid ? public_rect(grid->base->bounds) : (struct wend_rect){0};
}

// NULL unless there is such a tile.
static const struct grid *grid_around(const struct wend_world *world, struct wend_point at) {
    const struct grid *grid = current_grid(world);
    return grid && rect_contains(grid->base->bounds, point_from(at)) ? grid : NULL;
}

const char *wend_terrain_at(const struct wend_world *world, struct wend_point at) {
    const struct grid *grid = grid_around(world, at);
    if (!grid)
        return NULL;
    return grid->base->terrains.terrains[tile_terrain(grid_tile(grid, point_from(at)))].name;
}

enum wend_obstacle wend_obstacle_at(const struct wend_world *world, struct wend_point at) {
    const struct grid *grid = grid_around(world, at);
    if (!grid)
        return WEND_OBSTACLE_SOLID;
    return WEND_OBSTACLE_NONE + tile_obstacle(grid_tile(grid, point_from(at)));
}

void views_free(struct wend_view *views) {
    for (struct wend_view *next; views; views = next) {
        next = views->next;
        view_graph_free(views->graph);
        free(views);
    }
}

static bool find_profile(const struct wend_world *world, const char *name, struct profile *profile,
                         struct problem *problem) {
    if (world->client)
        return channel_find_profile(&world->client->channel, name, profile, problem);
    const struct profile *built_in = profile_find(NULL, 0, name, strlen(name));
    if (!built_in)
        return FAIL(problem, PROBLEM_INVALID, "profile: none is built in as '%s'", name);
    *profile = *built_in;
    return true;
}

static struct wend_view *add_view(struct wend_world *world, const struct profile *profile,
                                  const struct rules *rules) {
    struct wend_view *view = malloc(sizeof *view);
    if (!view)
        return NULL;
    *view = (struct wend_view){
        .next = world->views,
        .world = world,
        .rules = *rules,
        .definition = *profile,
        .profile = {sizeof view->profile, rules->size, rules->moves, view->costs, 0}};
    const struct terrain *terrains = current_grid(view->world)->base->terrains.terrains;
    for (uint32_t i = 0; i < rules->terrain_count; i++)
        if (rules->costs[i].straight)
            view->costs[view->profile.cost_count++] = (struct wend_cost){
                terrains[i].name, rules->costs[i].straight, rules->costs[i].diagonal};
    return world->views = view;
}

static struct wend_view *view_of(struct wend_world *world, const char *name,
                                 const struct wend_profile *definition, bool explosives,
                                 struct problem *problem) {
    if (!name)
        name = BUILT_IN_PROFILES[0].name;
    for (struct wend_view *view = world->views; view && !definition; view = view->next)
        if (view->rules.explosives == explosives && name[0] &&
            strcmp(view->definition.name, name) == 0)
            return view;

    struct profile profile;
    struct rules rules = {0};
    if (!(definition ? profile_from(definition, &profile, problem)
                     : find_profile(world, name, &profile, problem)) ||
        !rules_init(&rules, &profile, explosives, &current_grid(world)->base->terrains, problem))
        return NULL;
    for (struct wend_view *view = world->views; view && definition; view = view->next)
        if (memcmp(&view->rules, &rules, sizeof rules) == 0)
            return view;
    struct wend_view *view = add_view(world, &profile, &rules);
    if (!view)
        (void)FAIL_NO_MEMORY(problem);
    return view;
}

const struct profile *view_named_profile(struct wend_world *world, const char *name,
                                         struct problem *problem) {
    const struct wend_view *view = view_of(world, name, NULL, false, problem);
    return view ? &view->definition : NULL;
}

const struct wend_view *wend_world_view(struct wend_world *world, const char *profile,
                                        const struct wend_profile *inline_profile, bool explosives,
                                        struct wend_error *error) {
    struct problem problem;
    struct wend_view *view = NULL;
    if (client_world_content(core_of(world), &GRID_WORLD, &problem) &&
        check_one_profile(profile, inline_profile, &problem))
        view = view_of(world, profile, inline_profile, explosives, &problem);
    return view ? view : report(error, &problem);
}

const struct wend_profile *wend_view_profile(const struct wend_view *view) {
    return view ? &view->profile : NULL;
}

bool wend_can_stand(const struct wend_view *view, struct wend_point at) {
    return wend_line_is_clear(view, at, at);
}

bool wend_line_is_clear(const struct wend_view *view, struct wend_point from,
                        struct wend_point to) {
    return view && walk_line_is_clear(view->world->core.current.content, &view->rules,
                                      point_from(from), point_from(to));
}

size_t wend_route_walkable(const struct wend_view *view, const struct wend_point *path,
                           size_t count) {
    _Static_assert(sizeof(struct wend_point) == sizeof(struct point), "the points are alike");
    return view ? walk_reachable_waypoints(view->world->core.current.content, &view->rules,
                                           (const struct point *)path, count)
                : 0;
}

static bool update_graph(struct wend_view *view) {
    struct wend_world *world = view->world;
    struct problem ignored;
    struct world *version = local_search_version(&world->search, &world->core, &ignored);
    return version && (view->graph || (view->graph = calloc(1, sizeof *view->graph))) &&
           view_graph_update(view->graph, version, &view->definition, view->rules.explosives);
}

// With every edit so far. NULL for no view, or when memory is short. To the game a view is
// constant, since the graph changes none of its answers.
static struct view_graph *graph_of(const struct wend_view *view) {
    if (!view)
        return NULL;
    bool is_ready = view->graph && view->graph->grid == view->world->core.current.content;
    return is_ready || update_graph((struct wend_view *)view) ? view->graph : NULL;
}

bool wend_reachable(const struct wend_view *view, struct wend_point from, struct wend_point to) {
    const struct view_graph *graph = graph_of(view);
    return graph && view_graph_connects(graph, point_from(from), point_from(to));
}

uint64_t wend_route_cost(const struct wend_view *view, const struct wend_point *path,
                         size_t count) {
    struct view_graph *graph = path && count ? graph_of(view) : NULL;
    return graph ? view_graph_cost(graph, (const struct point *)path, count) : WEND_NO_ROUTE;
}

// What is wrong with a segment, or NULL. Adds its steps to `steps`. `from` is on the map.
static const char *fault_of_segment(const struct wend_view *view, struct wend_point from,
                                    struct wend_point to, enum wend_shape shape, uint64_t *steps) {
    if (!wend_line_is_clear(view, from, to))
        return "the way to it is blocked";
    int32_t across = abs(to.x - from.x), down = abs(to.y - from.y);
    bool eight_ways = view->rules.moves == 8;
    int32_t length = eight_ways ? MAX(across, down) : across + down;
    *steps += (uint64_t)length;
    if (length == 0)
        return "it repeats the point before";
    if (shape == WEND_SHAPE_TILES && length > 1)
        return "it is more than one step from the point before";
    if (shape != WEND_SHAPE_SMOOTH && across && down && !(eight_ways && across == down))
        return "it is not in a direction that the unit can step in";
    return NULL;
}

static bool verify(const struct wend_view *view, const struct wend_point *path, size_t count,
                   enum wend_shape shape, uint32_t max_steps, struct problem *problem) {
    if (!view || !path || !count)
        return FAIL(problem, PROBLEM_INVALID, "there is no %s", view ? "path" : "view");
    if (!check_choice(shape, WEND_SHAPE_SMOOTH + 1, "shape", problem))
        return false;
    uint64_t steps = 0;
    for (size_t i = 0; i < count; i++) {
        const char *fault = i > 0 ? fault_of_segment(view, path[i - 1], path[i], shape, &steps)
                            : wend_can_stand(view, path[0]) ? NULL
                                                            : "the unit can't stand there";
        if (fault)
            return FAIL(problem, PROBLEM_INVALID, "path[%zu] at %d,%d: %s", i, path[i].x, path[i].y,
                        fault);
        if (max_steps && steps > max_steps)
            return FAIL(problem, PROBLEM_TOO_LARGE, "path[%zu]: it is past %" PRIu32 " steps", i,
                        max_steps);
    }
    return true;
}

bool wend_route_verify(const struct wend_view *view, const struct wend_point *path, size_t count,
                       enum wend_shape shape, uint32_t max_steps, struct wend_error *error) {
    struct problem problem;
    return verify(view, path, count, shape, max_steps, &problem) || report(error, &problem);
}
