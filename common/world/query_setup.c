#include "common/world/query_setup.h"

#include "common/graph/surcharges.h"
#include "common/map/derived.h"

bool query_setup_begin(struct query_setup *setup, struct world *world,
                       const struct traveller *traveller, struct quota *layer_quota,
                       struct problem *problem) {
    const struct profile *profile = traveller->profile;
    struct places avoid = traveller->avoid;
    struct map *map = world_map(world);
    const struct tiles *base = map_tiles(map);
    if (!rules_init(&setup->rules, profile, traveller->explosives, &base->terrains, problem))
        return false;
    if (!ARRAY_RESERVE(&setup->avoided, avoid.count))
        return FAIL_NO_MEMORY(problem);
    for (size_t i = 0; i < avoid.count; i++)
        setup->avoided.items[i] =
            positions_over(profile->size, tiles_rect_to_local(base, avoid.items[i]));
    setup->avoided.count = avoid.count;
    setup->world = world;
    setup->layer_quota = layer_quota;
    setup->is_private = false;
    setup->graph = NULL;
    setup->tiles = NULL;
    setup->break_cost = traveller->explosives ? traveller->break_cost : 0;

    struct map_derived *derived = map_derived(map);
    const struct precomputed *precomputed = map_precomputed(map, &setup->rules);
    setup->image_layer = precomputed ? precomputed->layer : NULL;
    setup->place = (struct index_place){&derived->indexes, world_cache_set(world, CACHE_INDEXES),
                                        derived->has_breakables,
                                        .in_image = precomputed ? &precomputed->index : NULL};
    const struct objects *objects = world_grid(world)->objects;
    for (enum aspect aspect = 0; objects && aspect < ASPECT_COUNT; aspect++)
        setup->place.teams[aspect] = objects_representative(objects, traveller->team, aspect);
    return true;
}

// ---- Memory

static bool make_private_quota(struct query_setup *setup, struct problem *problem) {
    return setup->private_quota || (setup->private_quota = quota_new(SIZE_MAX, "a query", NULL)) ||
           FAIL_NO_MEMORY(problem);
}

// After `quota` had no room: evicts a layer, or failing that goes on with layers that are for this
// query alone. False if those had no room either.
static bool make_room(struct query_setup *setup, const struct quota *quota,
                      struct problem *problem) {
    if (setup->is_private)
        return false;
    if (table_cache_evict_layer(setup->place.of_map->cache, quota))
        return true;
    if (setup->layer && !setup->layer->is_built) {
        cache_set_remove(setup->layer_set, &setup->layer->entry);
        layer_release(setup->layer);
        setup->layer = NULL;
    }
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        struct cached_composite *cached = setup->composites[aspect];
        if (!cached || cached->is_built)
            continue;
        cache_set_remove(world_cache_set(setup->world, CACHE_LAYERS), &cached->entry);
        cached_composite_release(cached);
        setup->composites[aspect] = NULL;
    }
    setup->is_private = make_private_quota(setup, problem);
    setup->layer_quota = setup->private_quota;
    return setup->is_private;
}

// ---- Composites

// Another team's, if the world has one that is built.
static struct cached_composite *sibling_composite(struct cache_set *set, struct composite_key key) {
    struct cached_composite *sibling = (struct cached_composite *)cache_set_find_sibling(
        set, &key, sizeof key, offsetof(struct composite_key, team));
    if (sibling && sibling->is_built)
        return sibling;
    cached_composite_release(sibling);
    return NULL;
}

// The next on the way to the wanted one: the world's latest, and then one that is made from that.
// It may be unbuilt.
static struct cached_composite *next_composite(struct query_setup *setup, enum aspect aspect,
                                               struct problem *problem) {
    struct cache_set *set = world_cache_set(setup->world, CACHE_LAYERS);
    struct composite_key key = {aspect, setup->place.teams[aspect]};
    struct cached_composite *earlier = setup->composites[aspect], *next = NULL;
    if (!earlier)
        next = (struct cached_composite *)cache_set_find(set, &key, sizeof key);
    if (next && (next->is_built || !setup->is_private))
        return next;
    cached_composite_release(next);
    struct cached_composite *sibling = sibling_composite(set, key);
    next = cached_composite_new(world_grid(setup->world), key, earlier, sibling, setup->layer_quota,
                                problem);
    cached_composite_release(sibling);
    if (next && !setup->is_private)
        cache_set_put(set, &next->entry);
    return next;
}

static enum progress find_composite(struct query_setup *setup, enum aspect aspect, int64_t *budget,
                                    struct problem *problem) {
    for (struct cached_composite **found = &setup->composites[aspect];;) {
        enum progress progress =
            *found ? cached_composite_build(*found, budget, problem) : PROGRESS_DONE;
        if (progress == PROGRESS_FAILED && make_room(setup, (*found)->entry.quota, problem))
            continue;
        if (progress != PROGRESS_DONE ||
            (*found && cached_composite_fits(*found, world_grid(setup->world))))
            return progress;
        struct cached_composite *next = next_composite(setup, aspect, problem);
        if (next) {
            cached_composite_release(*found);
            *found = next;
        } else if (!make_room(setup, setup->layer_quota, problem)) {
            return PROGRESS_FAILED;
        }
    }
}

// Edited tiles get a composite even if no object changes them. That stays the same grid while
// objects come and go, and holds none of them, so the layers and indexes that keep it don't either.
static enum progress find_composites(struct query_setup *setup, int64_t *budget,
                                     struct problem *problem) {
    struct grid *grid = world_grid(setup->world);
    for (enum aspect aspect = 0; grid->objects && aspect < ASPECT_COUNT; aspect++) {
        bool is_needed = composite_differs(grid, setup->place.teams[aspect], aspect) ||
                         (aspect == ASPECT_TILES && grid->patch_count);
        enum progress progress =
            is_needed ? find_composite(setup, aspect, budget, problem) : PROGRESS_DONE;
        if (progress != PROGRESS_DONE)
            return progress;
    }
    if (setup->composites[ASPECT_TILES])
        grid = setup->composites[ASPECT_TILES]->composite.tiles;
    // The map's own grid stands for every version that has its tiles.
    setup->tiles = grid_is_edited(grid) ? grid : map_derived(world_map(setup->world))->bare;
    return PROGRESS_DONE;
}

// ---- Layers

static struct layer *find_in(struct query_setup *setup, struct cache_set *set,
                             const struct layer_key *key) {
    setup->layer_set = set;
    struct layer *layer = (struct layer *)cache_set_find(set, key, sizeof *key);
    if (!layer || layer->is_built || !setup->is_private)
        return layer;
    layer_release(layer);
    return NULL;
}

static struct layer *put_in(struct query_setup *setup, struct cache_set *set, struct layer *layer) {
    setup->layer_set = set;
    if (layer && !setup->is_private)
        cache_set_put(set, &layer->entry);
    return layer;
}

// From the parent, and sharing with another team's layer if the world has one that is built.
static struct layer *derive_layer(struct query_setup *setup, struct layer *parent,
                                  const struct layer_key *key, struct problem *problem) {
    struct cache_set *set = world_cache_set(setup->world, CACHE_LAYERS);
    struct layer *sibling = NULL;
    if (setup->composites[ASPECT_TILES])
        sibling = (struct layer *)cache_set_find_sibling(set, key, sizeof *key,
                                                         offsetof(struct layer_key, team));
    struct layer *layer = layer_derive(parent, sibling && sibling->is_built ? sibling : NULL,
                                       setup->tiles, key, setup->layer_quota, problem);
    layer_release(sibling);
    return put_in(setup, set, layer);
}

// The next layer on the way to the wanted one: the world's latest, or else the map's, and then one
// that is derived from that. It may be unbuilt.
static struct layer *next_layer(struct query_setup *setup, struct problem *problem) {
    struct map_derived *derived = map_derived(world_map(setup->world));
    struct cache_set *of_world = world_cache_set(setup->world, CACHE_LAYERS);
    struct grid *grid = setup->tiles;
    struct layer_key key = layer_key_of(&setup->rules);
    key.team = setup->place.teams[ASPECT_TILES];
    struct layer *layer =
        !setup->layer && grid_is_edited(grid) ? find_in(setup, of_world, &key) : NULL;
    if (layer)
        return layer;
    struct layer *parent = setup->layer ? setup->layer : setup->image_layer;
    if (parent)
        return derive_layer(setup, parent, &key, problem);
    key.team = NO_TEAM;
    key.explosives &= derived->has_breakables;
    layer = find_in(setup, &derived->layers, &key);
    return layer ? layer
                 : put_in(setup, &derived->layers,
                          layer_new(derived->bare, &derived->census, &key, setup->layer_quota,
                                    problem));
}

static enum progress find_layer(struct query_setup *setup, int64_t *budget,
                                struct problem *problem) {
    struct grid *grid = setup->tiles;
    while (grid_is_edited(grid) || !setup->image_layer) {
        enum progress progress =
            setup->layer ? layer_build(setup->layer, budget, problem) : PROGRESS_DONE;
        if (progress == PROGRESS_FAILED && make_room(setup, setup->layer->quota, problem))
            continue;
        if (progress != PROGRESS_DONE || (setup->layer && setup->layer->grid == grid))
            return progress;
        struct layer *next = next_layer(setup, problem);
        if (next) {
            layer_release(setup->layer);
            setup->layer = next;
        } else if (!make_room(setup, setup->layer_quota, problem)) {
            return PROGRESS_FAILED;
        }
    }
    return PROGRESS_DONE;
}

// ---- Graphs

static void init_graph(struct query_setup *setup, struct graph *graph, struct layer *layer,
                       uint32_t break_cost) {
    const struct cached_composite *costs = setup->composites[ASPECT_COSTS];
    graph_init(graph, layer, &setup->rules);
    if (costs || break_cost)
        graph_set_surcharges(graph, costs ? costs->composite.extra_costs : NULL, break_cost);
    graph->shared = &setup->shared;
    setup->graph = graph;
}

static enum progress block_avoided(struct query_setup *setup, int64_t *budget,
                                   struct problem *problem) {
    struct places avoided = {setup->avoided.items, setup->avoided.count};
    if (!make_private_quota(setup, problem))
        return PROGRESS_FAILED;
    if (!setup->avoiding_layer &&
        !(setup->avoiding_layer =
              layer_block(setup->shared.layer, avoided, setup->private_quota, problem)))
        return PROGRESS_FAILED;
    enum progress progress = layer_build(setup->avoiding_layer, budget, problem);
    if (progress == PROGRESS_DONE) {
        init_graph(setup, &setup->own, setup->avoiding_layer, setup->break_cost);
        setup->own.avoided = avoided;
    }
    return progress;
}

enum progress query_setup_prepare(struct query_setup *setup, int64_t *budget,
                                  struct problem *problem) {
    if (!setup->graph) {
        enum progress progress =
            setup->tiles ? PROGRESS_DONE : find_composites(setup, budget, problem);
        if (progress != PROGRESS_DONE ||
            (progress = find_layer(setup, budget, problem)) != PROGRESS_DONE)
            return progress;
        init_graph(setup, &setup->shared, setup->layer ? setup->layer : setup->image_layer, 0);
    }
    if (setup->avoided.count)
        return block_avoided(setup, budget, problem);
    if (setup->break_cost)
        init_graph(setup, &setup->own, setup->shared.layer, setup->break_cost);
    return PROGRESS_DONE;
}

void query_setup_end(struct query_setup *setup) {
    layer_release(setup->avoiding_layer);
    layer_release(setup->layer);
    setup->avoiding_layer = setup->layer = NULL;
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        cached_composite_release(setup->composites[aspect]);
        setup->composites[aspect] = NULL;
    }
}

size_t query_setup_memory(const struct query_setup *setup) {
    return ARRAY_BYTES(&setup->avoided) + quota_used(setup->private_quota);
}

void query_setup_trim(struct query_setup *setup) {
    ARRAY_FREE(&setup->avoided);
    quota_release(setup->private_quota);
    setup->private_quota = NULL;
}
