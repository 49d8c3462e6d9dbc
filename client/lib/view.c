#include "client/lib/view.h"

#include <inttypes.h>

#include "client/lib/base/convert.h"
#include "client/lib/handles.h"
#include "client/lib/tile_at.h"
#include "client/lib/view_graph.h"
#include "common/base/hash.h"
#include "common/grid/walk.h"

// What a view has besides its profile, as in a struct traveller.
struct view_options {
    team_set team;
    uint32_t break_cost;
    bool explosives;
};

struct wend_view {
    struct hash_node node; // in its world's views, by hash_of()
    struct wend_world *world;
    struct view_graph *graph; // NULL until a question needs it
    struct view_options options;
    bool is_void; // see views_refresh()
    struct rules rules;
    struct profile definition;
    struct wend_profile profile; // the rules as the game sees them
    struct wend_cost costs[MAX_TERRAINS];
};

static struct wend_view *view_at(struct hash_node *node) {
    return node ? CONTAINER_OF(node, struct wend_view, node) : NULL;
}

// The first for NULL, and NULL after the last.
static struct wend_view *view_after(const struct hash_table *views, const struct wend_view *view) {
    return view_at(hash_table_next(views, view ? &view->node : NULL));
}

// The profile is left out, since a world has few, and their rules may change.
static uint64_t hash_of(struct view_options options) {
    const uint64_t words[] = {options.team, options.break_cost};
    return hash_bytes(words, sizeof words).low;
}

void views_free(struct hash_table *views) {
    for (struct wend_view *view = view_after(views, NULL), *next; view; view = next) {
        next = view_after(views, view);
        hash_table_remove(views, &view->node);
        view_graph_free(view->graph);
        free(view);
    }
    hash_table_free(views);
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

// False when memory is short.
static bool set_rules(struct wend_view *view, const struct rules *rules) {
    view->rules = *rules;
    view->profile =
        (struct wend_profile){sizeof view->profile, rules->size, rules->moves, view->costs, 0};
    for (uint32_t i = 0; i < rules->terrain_count; i++) {
        if (!rules->costs[i].straight)
            continue;
        const char *name = world_terrain_name(view->world, (int)i);
        if (!name)
            return false;
        view->costs[view->profile.cost_count++] =
            (struct wend_cost){name, rules->costs[i].straight, rules->costs[i].diagonal};
    }
    return true;
}

static bool refresh(struct wend_view *view) {
    struct problem ignored;
    struct rules rules = {0};
    struct profile profile = view->definition;
    if (profile.name[0] && !find_profile(view->world, view->definition.name, &profile, &ignored))
        return false;
    view->definition = profile;
    return rules_init(&rules, &profile, view->options.explosives,
                      &grid_of(view->world)->base->terrains, &ignored) &&
           set_rules(view, &rules);
}

void views_refresh(struct wend_world *world) {
    for (struct wend_view *view = NULL; (view = view_after(&world->views, view));) {
        view_graph_free(view->graph);
        view->graph = NULL;
        if ((view->is_void = !refresh(view)))
            set_rules(view, &(struct rules){.size = view->rules.size, .moves = view->rules.moves});
    }
}

static struct wend_view *add_view(struct wend_world *world, const struct profile *profile,
                                  const struct rules *rules, struct view_options options) {
    struct wend_view *view = malloc(sizeof *view);
    if (!view)
        return NULL;
    *view = (struct wend_view){.world = world, .options = options, .definition = *profile};
    if (set_rules(view, rules) && hash_table_add(&world->views, &view->node, hash_of(options)))
        return view;
    free(view);
    return NULL;
}

// An inline profile's name is empty.
static bool is_like(const struct wend_view *view, const char *name, struct view_options options) {
    return !view->is_void && view->options.explosives == options.explosives &&
           view->options.team == options.team && view->options.break_cost == options.break_cost &&
           strcmp(view->definition.name, name) == 0;
}

static struct wend_view *view_of(struct wend_world *world, const char *name,
                                 const struct wend_profile *definition, struct view_options options,
                                 struct problem *problem) {
    if (!name)
        name = BUILT_IN_PROFILES[0].name;
    struct hash_node *first = hash_table_find(&world->views, hash_of(options));
    for (struct hash_node *node = first; node && !definition; node = hash_table_find_next(node))
        if (name[0] && is_like(view_at(node), name, options))
            return view_at(node);

    struct profile profile;
    struct rules rules = {0};
    if (!(definition ? profile_from(definition, &profile, problem)
                     : find_profile(world, name, &profile, problem)) ||
        !rules_init(&rules, &profile, options.explosives, &grid_of(world)->base->terrains, problem))
        return NULL;
    for (struct hash_node *node = first; node && definition; node = hash_table_find_next(node)) {
        struct wend_view *view = view_at(node);
        if (is_like(view, "", options) && memcmp(&view->rules, &rules, sizeof rules) == 0)
            return view;
    }
    struct wend_view *view = add_view(world, &profile, &rules, options);
    if (!view)
        (void)FAIL_NO_MEMORY(problem);
    return view;
}

const struct profile *view_named_profile(struct wend_world *world, const char *name,
                                         struct problem *problem) {
    const struct wend_view *view = view_of(world, name, NULL, (struct view_options){0}, problem);
    return view ? &view->definition : NULL;
}

static bool check_objects_members(const struct wend_query *query, struct problem *problem) {
    if (query->team && !query->has_team)
        return FAIL(problem, PROBLEM_INVALID, "team: set has_team with it");
    if (query->team >= TEAM_COUNT)
        return FAIL(problem, PROBLEM_INVALID, "team: %u is not from 0 to %d", query->team,
                    TEAM_COUNT - 1);
    return query->break_cost <= MAX_EXTRA_COST ||
           FAIL(problem, PROBLEM_INVALID, "break_cost: %u is more than %d", query->break_cost,
                MAX_EXTRA_COST);
}

static struct wend_view *view_of_query(const struct wend_query *query, struct problem *problem) {
    if (!client_world_content(core_of(query->world), &GRID_WORLD, problem) ||
        !check_one_profile(query->profile, query->inline_profile, problem) ||
        !check_objects_members(query, problem))
        return NULL;
    struct view_options options = {query->has_team ? TEAM_BIT(query->team) : NO_TEAM,
                                   query->explosives ? query->break_cost : 0, query->explosives};
    return view_of(query->world, query->profile, query->inline_profile, options, problem);
}

const struct wend_view *wend_query_view(const struct wend_query *query, struct wend_error *error) {
    struct problem problem;
    struct wend_query copy;
    struct wend_view *view = COPY_SIZED_UP_TO(reserved, wend_query, &copy, query, &problem)
                                 ? view_of_query(&copy, &problem)
                                 : NULL;
    return view ? view : report(error, &problem);
}

const struct wend_view *wend_world_view(struct wend_world *world, const char *profile,
                                        const struct wend_profile *inline_profile, bool explosives,
                                        struct wend_error *error) {
    struct problem problem;
    struct wend_query query = {.world = world,
                               .profile = profile,
                               .inline_profile = inline_profile,
                               .explosives = explosives};
    struct wend_view *view = view_of_query(&query, &problem);
    return view ? view : report(error, &problem);
}

const struct wend_profile *wend_view_profile(const struct wend_view *view) {
    return view ? &view->profile : NULL;
}

bool wend_can_stand(const struct wend_view *view, struct wend_point at) {
    return wend_line_is_clear(view, at, at);
}

// NULL for no view, or when memory is short.
static const struct grid *tiles_of(const struct wend_view *view) {
    return view ? visible_tiles_of(&view->world->visible, view->world->core.current.content,
                                   view->options.team)
                : NULL;
}

bool wend_line_is_clear(const struct wend_view *view, struct wend_point from,
                        struct wend_point to) {
    const struct grid *tiles = tiles_of(view);
    return tiles && walk_line_is_clear(tiles, &view->rules, point_from(from), point_from(to));
}

size_t wend_route_walkable(const struct wend_view *view, const struct wend_point *path,
                           size_t count) {
    _Static_assert(sizeof(struct wend_point) == sizeof(struct point), "the points are alike");
    const struct grid *tiles = tiles_of(view);
    return tiles ? walk_reachable_waypoints(tiles, &view->rules, (const struct point *)path, count)
                 : 0;
}

static bool update_graph(struct wend_view *view) {
    struct wend_world *world = view->world;
    struct problem ignored;
    struct world *version =
        view->is_void ? NULL : local_search_version(&world->search, &world->core, &ignored);
    struct traveller traveller = {&view->definition, view->options.team, view->options.explosives,
                                  .break_cost = view->options.break_cost};
    return version && (view->graph || (view->graph = calloc(1, sizeof *view->graph))) &&
           view_graph_update(view->graph, version, &traveller);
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
    struct view_graph *graph = graph_of(view);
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
    const struct grid *tiles = tiles_of(view);
    if (tiles && walk_has_link(tiles, &view->rules, point_from(from), point_from(to))) {
        ++*steps;
        return NULL;
    }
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
